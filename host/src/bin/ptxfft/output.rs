//! Writes files so that a failure leaves no half result, and harms no file that was there.

use anyhow::{Context, Result, ensure};
use std::ffi::OsStr;
use std::fs::File;
use std::path::Path;
use tempfile::NamedTempFile;

/// A file that takes its name only when it is complete.
pub struct Output<'a> {
    path: &'a Path,
    draft: NamedTempFile,
}

impl<'a> Output<'a> {
    /// Call this before the work, so that a bad path is refused at once.
    pub fn create(path: &'a Path) -> Result<Self> {
        ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
        let folder = path.parent().unwrap_or(path);
        ensure!(
            folder.join(".").is_dir(),
            "cannot write {}: its folder does not exist",
            path.display()
        );
        let suffix = format!(".{}", extension(path));
        let draft = tempfile::Builder::new()
            .prefix(".ptxfft-")
            .suffix(&suffix)
            .make_in(folder, |path| File::create_new(path))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { path, draft })
    }

    /// Has `write` fill the file, which has the same extension, and then puts it in place.
    pub fn finish(self, write: impl FnOnce(&NamedTempFile) -> Result<()>) -> Result<()> {
        let Self { path, draft } = self;
        let finish = || {
            write(&draft)?;
            if let Ok(replaced) = path.metadata() {
                draft.as_file().set_permissions(replaced.permissions())?;
            }
            draft.persist(path)?;
            anyhow::Ok(())
        };
        finish().with_context(|| format!("cannot write {}", path.display()))
    }
}

/// In lower case, and empty if there is none.
pub fn extension(path: &Path) -> String {
    path.extension().and_then(OsStr::to_str).unwrap_or_default().to_ascii_lowercase()
}
