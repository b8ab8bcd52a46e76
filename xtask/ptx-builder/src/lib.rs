//! Compiles a crate of kernels and stages to PTX.
//!
//! The simplest way is a `build.rs` that calls [`build_script`]. [`CudaBuilder`] compiles another
//! crate, as Rust-CUDA's `cuda_builder` does. A crate that must build without `rust-src`
//! commits its PTX instead, as `gpu-kernels` does:
//!
//! ```text
//! Builder::new("my-stages").write("my-stages/kernels.ptx")?;
//! ```
//!
//! On the GPU target, gpu-std's `#[kernel]` puts Rust-CUDA's own attribute on each instance. It does not on the
//! host, where that attribute's `#[no_mangle]` would let a kernel named `pow` replace libm's.

mod cuda_builder;
mod lowering;
mod origin;
mod panics;
mod rustc;
mod script;
mod shared_arrays;
mod tidy;

pub use anyhow::Result;
pub use cuda_builder::{CudaBuilder, CudaBuilderError, NvvmArch};
pub use script::build_script;

use anyhow::Context;
use ptx_fingerprint::{Committed, Sources};
use rustc::Options;
use std::fs;
use std::path::{Path, PathBuf};

/// How to build one crate.
#[derive(Clone, Debug)]
pub struct Builder {
    crate_dir: PathBuf,
    sources: Sources,
}

impl From<&Committed> for Builder {
    fn from(ptx: &Committed) -> Self {
        Self { crate_dir: ptx.folder.clone(), sources: ptx.sources.clone() }
    }
}

impl Builder {
    /// A builder for the crate in this folder.
    pub fn new(crate_dir: impl Into<PathBuf>) -> Self {
        let crate_dir = crate_dir.into();
        Self { sources: Sources::of_crate(&crate_dir), crate_dir }
    }

    /// Counts another file or folder among the sources that [`is_current`](Self::is_current) watches.
    pub fn source(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.paths.push(path.into());
        self
    }

    /// Leaves out a file or folder of the sources that the GPU's build does not read.
    pub fn ignore(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.ignored.push(path.into());
        self
    }

    /// The PTX. It depends on the sources and the compiler, and not on where either is kept.
    pub fn build(&self) -> Result<String> {
        let header = self.sources.header()?;
        let compiled = rustc::compile(&self.crate_dir, &Options::default())?;
        Ok(header + &tidy::loadable(&compiled)?)
    }

    /// Builds the PTX into a file.
    pub fn write(&self, file: impl AsRef<Path>) -> Result<()> {
        let (file, ptx) = (file.as_ref(), self.build()?);
        fs::write(file, ptx).with_context(|| format!("cannot write {}", file.display()))
    }

    /// Whether this PTX was built from the sources as they are now. Needs no compiler.
    pub fn is_current(&self, ptx: &str) -> Result<bool> {
        Ok(self.sources.is_current(ptx)?)
    }

    /// Runs Clippy on the crate as the GPU target sees it, with warnings denied.
    pub fn clippy(&self) -> Result<()> {
        rustc::clippy(&self.crate_dir, &Options::default())
    }
}
