//! A digest of source files, in the header of their PTX, which tells when that is out of date.
//!
//! It is a crate of its own because the benchmark's build script needs it, and not the rest of `ptx-builder`.

mod committed;

pub use committed::{Committed, committed};

use fnv::FnvHasher;
use std::hash::Hasher;
use std::path::{Path, PathBuf};
use std::{fs, io};
use walkdir::WalkDir;

/// What some PTX is compiled from.
#[derive(Clone, Debug)]
pub struct Sources {
    /// Files and folders. The Rust and TOML files among them count.
    pub paths: Vec<PathBuf>,
    /// Files and folders under those that the GPU's build does not read.
    pub ignored: Vec<PathBuf>,
}

impl Sources {
    /// The manifest and the `src` of the crate in this folder.
    pub fn of_crate(folder: &Path) -> Self {
        Self { paths: vec![folder.join("Cargo.toml"), folder.join("src")], ignored: Vec::new() }
    }

    /// The comment that opens their PTX. It depends neither on where they are nor on how their lines end.
    pub fn header(&self) -> io::Result<String> {
        let mut digest = FnvHasher::default();
        for entry in self.paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()) {
            let path = entry?.into_path();
            if self.counts(&path) {
                for line in read(&path)?.lines() {
                    digest.write(line.as_bytes());
                    digest.write(b"\n");
                }
            }
        }
        Ok(format!("// Compiled from Rust. Do not edit.\n// Sources: {:016x}\n", digest.finish()))
    }

    /// Whether this PTX was built from the sources as they are now.
    pub fn is_current(&self, ptx: &str) -> io::Result<bool> {
        let header = self.header()?;
        Ok(ptx.lines().take(header.lines().count()).eq(header.lines()))
    }

    /// Editors and file systems leave hidden files, such as `.#lib.rs`, beside the sources.
    fn counts(&self, path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == "rs" || extension == "toml")
            && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
            && !self.ignored.iter().any(|ignored| path.starts_with(ignored))
    }
}

fn read(file: &Path) -> io::Result<String> {
    let named = |error: io::Error| {
        io::Error::new(error.kind(), format!("cannot read {}: {error}", file.display()))
    };
    fs::read_to_string(file).map_err(named)
}
