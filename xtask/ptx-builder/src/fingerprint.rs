//! A digest of source files, which tells when their PTX is out of date.

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use std::path::PathBuf;
use walkdir::WalkDir;

/// Covers the contents of the Rust and TOML files at or under these paths.
pub fn of(paths: &[PathBuf], ignored: &[PathBuf]) -> Result<String> {
    let mut digest = Sha256::new();
    for entry in paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()) {
        let path = entry?.into_path();
        let is_source =
            path.extension().is_some_and(|extension| extension == "rs" || extension == "toml");
        if is_source && !ignored.iter().any(|ignored| path.starts_with(ignored)) {
            let text =
                std::fs::read_to_string(&path).with_context(|| path.display().to_string())?;
            text.lines().for_each(|line| digest.update(format!("{line}\n")));
        }
    }
    Ok(format!("{:x}", digest.finalize()))
}
