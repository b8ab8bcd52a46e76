//! Writes files so that a failure leaves no half result, and harms no file that was there.

use anyhow::{Context, Result, ensure};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// A place that a result can be written to.
pub struct Output<'a> {
    path: &'a Path,
    /// The file to replace, past any symbolic links. A pipe or a device has none, and is written as it is.
    file: Option<PathBuf>,
}

impl<'a> Output<'a> {
    /// Call this before the work, so that a bad path is refused at once. It leaves nothing behind.
    pub fn check(path: &'a Path) -> Result<Self> {
        let check = || {
            ensure!(!path.is_dir(), "it is a folder");
            if path.try_exists()? {
                if !path.is_file() {
                    return Ok(Self { path, file: None });
                }
                File::options().append(true).open(path)?;
            }
            let mut file = std::path::absolute(path)?;
            while let Ok(target) = fs::read_link(&file) {
                file = folder_of(&file).join(target);
            }
            ensure!(folder_of(&file).is_dir(), "its folder does not exist");
            draft_beside(&file)?;
            Ok(Self { path, file: Some(file) })
        };
        check().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Whether it can be written more than once, as a pipe cannot.
    pub fn is_file(&self) -> bool {
        self.file.is_some()
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        self.file.is_some() && self.file == other.file
    }

    /// Has `fill` write the contents, which take the file's name only when they are complete.
    pub fn write(&self, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
        let write = || {
            let Some(file) = &self.file else {
                return fill(&File::options().write(true).open(self.path)?);
            };
            let draft = draft_beside(file)?;
            if let Ok(replaced) = file.metadata() {
                draft.as_file().set_permissions(replaced.permissions())?;
            }
            fill(draft.as_file())?;
            draft.persist(file)?;
            Ok(())
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

fn draft_beside(file: &Path) -> std::io::Result<NamedTempFile> {
    tempfile::Builder::new()
        .prefix(".ptxfft-")
        .make_in(folder_of(file), |path| File::create_new(path))
}

/// In lower case, and empty if there is none.
pub fn extension(path: &Path) -> String {
    path.extension().and_then(OsStr::to_str).unwrap_or_default().to_ascii_lowercase()
}

/// Tells the user something on standard error. If nobody listens, the work goes on.
pub fn tell(message: std::fmt::Arguments) {
    use std::io::Write;
    _ = writeln!(std::io::stderr(), "{message}");
}
