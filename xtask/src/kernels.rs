//! Keeps the committed PTX in step with the kernels' sources.

use crate::{KERNELS, STAGES, workspace};
use anyhow::{Result, ensure};
use ptx_builder::Builder;
use ptx_fingerprint::committed;
use std::fs;

pub fn build() -> Result<()> {
    for ptx in committed(workspace()) {
        Builder::from(&ptx).write(&ptx.file)?;
        println!("wrote {}", ptx.file.display());
    }
    Ok(())
}

pub fn check() -> Result<()> {
    for ptx in committed(workspace()) {
        ensure!(Builder::from(&ptx).build()? == fs::read_to_string(&ptx.file)?, ptx.advice);
        println!("{} is what the sources compile to", ptx.file.display());
    }
    Ok(())
}

pub fn clippy() -> Result<()> {
    committed(workspace()).iter().try_for_each(|ptx| Builder::from(ptx).clippy())?;
    let folders = [STAGES, KERNELS, &format!("{KERNELS}/tests/probes")];
    folders.into_iter().try_for_each(|folder| Builder::new(workspace().join(folder)).clippy())
}

#[test]
fn the_committed_ptx_matches_the_kernel_sources() {
    for ptx in committed(workspace()) {
        assert!(ptx.is_current().unwrap(), "{}", ptx.advice);
    }
}
