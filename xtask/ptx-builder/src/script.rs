//! Building from a build script.

use crate::CudaBuilder;
use crate::rustc::{self, Compiled};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Compiles the crate whose build script calls this to `$OUT_DIR/kernels.ptx`. Cargo does so again
/// when its sources change, or those of a crate that it uses. Needs `rust-src`.
///
/// The file serves ptxfft's fuser, and any CUDA program can load its whole kernels.
pub fn build_script() -> Result<()> {
    let folder = |name| env::var_os(name).map(PathBuf::from).context("call this from build.rs");
    let file = folder("OUT_DIR")?.join("kernels.ptx");
    CudaBuilder::new(folder("CARGO_MANIFEST_DIR")?).copy_to(file).build()?;
    Ok(())
}

/// Whether this is a build script that the build for the GPU has started.
pub fn is_within_gpu_build() -> bool {
    env::var("TARGET").is_ok_and(|target| target == rustc::TARGET)
}

/// Has Cargo run the build script again if this file changes. Does nothing in any other program.
pub fn watch(file: &Path) {
    if env::var_os("CARGO_CFG_TARGET_ARCH").is_some() {
        // With two colons, Cargo would refuse a package that declares an old `rust-version`.
        println!("cargo:rerun-if-changed={}", file.display());
    }
}

/// Watches every source of the crate, and of the local crates that it uses.
pub fn watch_sources(compiled: &Compiled) -> Result<()> {
    let rule = read(&compiled.library.with_extension("d"))?;
    prerequisites(&rule).iter().for_each(|source| watch(source.as_ref()));
    Ok(())
}

fn read(file: &Path) -> Result<String> {
    fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}

/// The files that a Makefile's rule lists after its target.
fn prerequisites(rule: &str) -> Vec<String> {
    let words = rule.replace("\\ ", "\0");
    words.split_ascii_whitespace().skip(1).map(|word| word.replace('\0', " ")).collect()
}

#[test]
fn a_prerequisite_may_have_spaces() {
    let rule = "/my\\ stages/libgate.a: /my\\ stages/src/lib.rs /gpu-std/src/lib.rs\n";
    assert_eq!(prerequisites(rule), ["/my stages/src/lib.rs", "/gpu-std/src/lib.rs"]);
}
