//! The build script of a crate of stages.

use crate::{rustc, tidy};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Compiles the crate whose build script calls this to `$OUT_DIR/kernels.ptx`. Cargo does so again
/// when its sources change, or those of a crate that it uses. Needs `rust-src`.
pub fn build_script() -> Result<()> {
    println!("cargo::rerun-if-changed=Cargo.toml");
    // The build for the GPU, which is started below, runs the script too.
    if env::var("TARGET").is_ok_and(|target| target == rustc::TARGET) {
        return Ok(());
    }
    let folder = |name| env::var_os(name).map(PathBuf::from).context("call this from build.rs");
    let compiled = rustc::compile(&folder("CARGO_MANIFEST_DIR")?)?;
    for source in prerequisites(&read(&compiled.dep_info)?) {
        println!("cargo::rerun-if-changed={source}");
    }
    let ptx = tidy::tidy(&compiled.crate_name, &compiled.ptx)?;
    Ok(fs::write(folder("OUT_DIR")?.join("kernels.ptx"), ptx)?)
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
