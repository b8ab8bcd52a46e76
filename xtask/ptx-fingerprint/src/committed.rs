//! The PTX that ptxfft commits, so that it builds without `rust-src`.

use crate::{Sources, read};
use std::io;
use std::path::{Path, PathBuf};

/// Each crate whose PTX is committed, and the sources that it takes from the other.
const CRATES: [(&str, &[&str]); 2] =
    [("gpu-kernels", &[]), ("host/bench/kernels", &["gpu-kernels/src/divisor.rs"])];

/// The sources of all PTX.
const COMMON: [&str; 4] =
    ["gpu-std/src", "gpu-std/macros/src", "xtask/ptx-builder/src", "rust-toolchain.toml"];

/// Those among them that only the host compiles.
const HOST_ONLY: [&str; 1] = ["gpu-std/src/sim"];

/// A crate of ptxfft whose PTX is committed.
#[derive(Clone, Debug)]
pub struct Committed {
    /// The crate's folder.
    pub folder: PathBuf,
    /// Its PTX.
    pub file: PathBuf,
    /// What that is compiled from.
    pub sources: Sources,
    /// What to say if the file is out of date.
    pub advice: String,
}

/// Those of the checkout in this folder.
pub fn committed(checkout: &Path) -> [Committed; 2] {
    let at = |path: &&str| checkout.join(path);
    CRATES.map(|(folder, borrowed)| {
        let advice = format!("{folder}/kernels.ptx is out of date: run `cargo xtask build-ptx`");
        let folder = at(&folder);
        let mut sources = Sources::of_crate(&folder);
        sources.paths.extend(COMMON.iter().chain(borrowed).map(at));
        sources.ignored.extend(HOST_ONLY.iter().map(at));
        Committed { file: folder.join("kernels.ptx"), folder, sources, advice }
    })
}

impl Committed {
    /// Whether the file was built from the sources as they are now.
    pub fn is_current(&self) -> io::Result<bool> {
        self.sources.is_current(&read(&self.file)?)
    }
}
