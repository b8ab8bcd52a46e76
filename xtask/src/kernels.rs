//! Keeps the committed PTX in step with the kernels' sources.

use crate::{EXAMPLE, workspace};
use anyhow::{Result, ensure};
use ptx_builder::Builder;
use std::fs;
use std::path::{Path, PathBuf};

/// Each crate whose PTX is committed, and the sources that it takes from the other.
const CRATES: [(&str, &[&str]); 2] =
    [("gpu-kernels", &[]), ("host/bench/kernels", &["gpu-kernels/src/divisor.rs"])];

/// The builder of each crate, and the file of its PTX.
fn committed() -> [(Builder, PathBuf); 2] {
    let at = |path: &str| workspace().join(path);
    CRATES.map(|(folder, borrowed)| {
        let builder = Builder::new(at(folder))
            .source(at("gpu-std/src"))
            .ignore(at("gpu-std/src/sim"))
            .source(at("gpu-std/macros/src"))
            .source(at("xtask/ptx-builder/src"))
            .source(at("rust-toolchain.toml"));
        let builder = borrowed.iter().copied().map(at).fold(builder, Builder::source);
        (builder, at(folder).join("kernels.ptx"))
    })
}

fn stale(file: &Path) -> String {
    format!("{} is out of date: run `cargo xtask build-ptx`", file.display())
}

pub fn build() -> Result<()> {
    for (builder, file) in committed() {
        builder.write(&file)?;
        println!("wrote {}", file.display());
    }
    Ok(())
}

pub fn check() -> Result<()> {
    for (builder, file) in committed() {
        ensure!(builder.build()? == fs::read_to_string(&file)?, stale(&file));
        println!("{} is what the sources compile to", file.display());
    }
    Ok(())
}

pub fn clippy() -> Result<()> {
    committed().iter().try_for_each(|(builder, _)| builder.clippy())?;
    Builder::new(workspace().join(EXAMPLE)).clippy()
}

#[test]
fn the_committed_ptx_matches_the_kernel_sources() {
    for (builder, file) in committed() {
        let ptx = fs::read_to_string(&file).unwrap();
        assert!(builder.is_current(&ptx).unwrap(), "{}", stale(&file));
    }
}
