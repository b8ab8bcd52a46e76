//! Sets `PTXFFT_STALE_PTX` for this crate's build, if a committed PTX file is older than its sources.
//!
//! The answer is compiled in, beside the PTX that it is about, so it holds wherever the program goes.

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Cargo runs this in the crate's folder.
    let committed = ptx_fingerprint::committed(Path::new("../.."));
    let paths = committed.iter().flat_map(|ptx| ptx.sources.paths.iter().chain([&ptx.file]));
    // A missing path would run this at every build.
    for path in paths.filter(|path| path.exists()) {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    // `cargo vendor` takes the crates out of their checkout, and then nothing can be compared.
    if let Some(stale) = committed.iter().find(|ptx| matches!(ptx.is_current(), Ok(false))) {
        println!("cargo::rustc-env=PTXFFT_STALE_PTX={}", stale.advice);
    }
}
