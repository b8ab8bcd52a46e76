//! Keeps the committed PTX in step with the kernels' sources.

use crate::workspace;
use anyhow::{Result, ensure};
use ptx_builder::Builder;
use std::fs;
use std::path::PathBuf;

const STALE: &str = "gpu-kernels/kernels.ptx is out of date: run `cargo xtask build-ptx`";

fn ptx_file() -> PathBuf {
    workspace().join("gpu-kernels/kernels.ptx")
}

pub fn builder() -> Builder {
    ["gpu-std/src", "gpu-std/macros/src", "xtask/ptx-builder/src", "rust-toolchain.toml"]
        .iter()
        .fold(Builder::new(workspace().join("gpu-kernels")), |builder, path| {
            builder.source(workspace().join(path))
        })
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

#[test]
fn the_committed_ptx_matches_the_kernel_sources() {
    let ptx = fs::read_to_string(ptx_file()).unwrap();
    assert!(builder().is_current(&ptx).unwrap(), "{STALE}");
}
