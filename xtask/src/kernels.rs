//! Keeps the committed PTX in step with the kernels' sources.

use crate::{EXAMPLE, workspace};
use anyhow::{Result, ensure};
use ptx_builder::Builder;
use std::fs;
use std::path::PathBuf;

const STALE: &str = "gpu-kernels/kernels.ptx is out of date: run `cargo xtask build-ptx`";

fn ptx_file() -> PathBuf {
    workspace().join("gpu-kernels/kernels.ptx")
}

fn builder() -> Builder {
    let at = |path| workspace().join(path);
    Builder::new(at("gpu-kernels"))
        .source(at("gpu-std/src"))
        .ignore(at("gpu-std/src/sim"))
        .source(at("gpu-std/macros/src"))
        .source(at("xtask/ptx-builder/src"))
        .source(at("rust-toolchain.toml"))
}

pub fn build() -> Result<()> {
    builder().write(ptx_file())?;
    println!("wrote {}", ptx_file().display());
    Ok(())
}

pub fn check() -> Result<()> {
    ensure!(builder().build()? == fs::read_to_string(ptx_file())?, STALE);
    println!("{} is what the sources compile to", ptx_file().display());
    Ok(())
}

pub fn clippy() -> Result<()> {
    builder().clippy()?;
    Builder::new(workspace().join(EXAMPLE)).clippy()
}

#[test]
fn the_committed_ptx_matches_the_kernel_sources() {
    let ptx = fs::read_to_string(ptx_file()).unwrap();
    assert!(builder().is_current(&ptx).unwrap(), "{STALE}");
}
