//! The interface of Rust-CUDA's `cuda_builder`.

use crate::rustc::{self, Options};
use crate::{script, tidy};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Compiles a crate of kernels to PTX that any CUDA program can load.
///
/// ```text
/// CudaBuilder::new("../kernels").copy_to("kernels.ptx").build()?;
/// ```
///
/// In a build script, it has Cargo run the script again when the kernels' sources change.
/// Each field is described at the method that sets it.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct CudaBuilder {
    crate_dir: PathBuf,
    pub ptx_file_copy_path: Option<PathBuf>,
    pub arch: NvvmArch,
    pub release: bool,
    pub fast_div: bool,
    pub fast_sqrt: bool,
    pub fma_contraction: bool,
    pub build_args: Vec<String>,
}

/// The oldest compute capability that the PTX runs on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum NvvmArch {
    Compute35 = 35,
    Compute37 = 37,
    Compute50 = 50,
    Compute52 = 52,
    Compute53 = 53,
    Compute60 = 60,
    Compute61 = 61,
    Compute62 = 62,
    Compute70 = 70,
    Compute72 = 72,
    #[default]
    Compute75 = 75,
    Compute80 = 80,
    Compute86 = 86,
    Compute87 = 87,
    Compute89 = 89,
    Compute90 = 90,
    Compute100 = 100,
    Compute120 = 120,
}

/// Why there is no PTX.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CudaBuilderError {
    /// The folder is not there.
    #[error("there is no crate at {0}")]
    CratePathDoesntExist(PathBuf),
    /// The PTX was built, but its file could not be written.
    #[error("cannot write the PTX: {0}")]
    FailedToCopyPtxFile(io::Error),
    /// The reason is on standard error, after the compiler's messages.
    #[error("the kernels did not build, for the reason given above")]
    BuildFailed,
}

impl CudaBuilder {
    /// A builder for the crate in this folder.
    pub fn new(path_to_crate_root: impl AsRef<Path>) -> Self {
        Self {
            crate_dir: path_to_crate_root.as_ref().to_owned(),
            ptx_file_copy_path: None,
            arch: NvvmArch::default(),
            release: true,
            fast_div: false,
            fast_sqrt: false,
            fma_contraction: false,
            build_args: Vec::new(),
        }
    }

    /// Writes the PTX here, and not under `target`. A file that already holds it is not touched.
    pub fn copy_to(self, path: impl AsRef<Path>) -> Self {
        Self { ptx_file_copy_path: Some(path.as_ref().to_owned()), ..self }
    }

    /// The default is 7.5. Below 7.0, the driver refuses some of gpu-std's warp functions and atomics.
    pub fn arch(self, arch: NvvmArch) -> Self {
        Self { arch, ..self }
    }

    /// `false` turns on the crate's `debug_assert!` and overflow checks. It is optimised either way.
    pub fn release(self, release: bool) -> Self {
        Self { release, ..self }
    }

    /// Makes every division of `f32` the card's approximation, those in gpu-std too.
    pub fn fast_div(self, fast_div: bool) -> Self {
        Self { fast_div, ..self }
    }

    /// Makes every square root of `f32` the card's approximation, those in gpu-std too.
    pub fn fast_sqrt(self, fast_sqrt: bool) -> Self {
        Self { fast_sqrt, ..self }
    }

    /// Lets `a * b + c` round once, as CUDA C does. It is off by default, because the simulator
    /// rounds twice, as Rust does everywhere.
    pub fn fma_contraction(self, fma_contraction: bool) -> Self {
        Self { fma_contraction, ..self }
    }

    /// More arguments for Cargo, such as `--features`.
    pub fn build_args(mut self, args: &[impl AsRef<str>]) -> Self {
        self.build_args.extend(args.iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// Compiles the crate, and returns the path of its PTX. Needs `rust-src`.
    pub fn build(self) -> Result<PathBuf, CudaBuilderError> {
        let manifest = self.crate_dir.join("Cargo.toml");
        if !manifest.exists() {
            return Err(CudaBuilderError::CratePathDoesntExist(self.crate_dir));
        }
        script::watch(&manifest);
        // The script of a crate that compiles itself runs again in that build, which it must not wait for.
        if script::is_within_gpu_build() {
            return Ok(self.ptx_file_copy_path.unwrap_or_default());
        }
        let (ptx, default_file) = self.compile().map_err(|error| {
            eprintln!("error: {error:#}");
            CudaBuilderError::BuildFailed
        })?;
        let file = self.ptx_file_copy_path.unwrap_or(default_file);
        write_if_changed(&file, &ptx).map_err(CudaBuilderError::FailedToCopyPtxFile)?;
        Ok(file)
    }

    /// The PTX, and a place for it among Cargo's outputs.
    fn compile(&self) -> anyhow::Result<(String, PathBuf)> {
        let compiled = rustc::compile(&self.crate_dir, &self.options())?;
        script::watch_sources(&compiled)?;
        let ptx = tidy::loadable(&compiled)?;
        Ok((ptx, compiled.library.with_file_name(compiled.crate_name + ".ptx")))
    }

    fn options(&self) -> Options {
        let flags = [
            (!self.release, "-Cdebug-assertions=on"),
            (self.fast_div, "-Cllvm-args=-nvptx-prec-divf32=0"),
            (self.fast_sqrt, "-Cllvm-args=-nvptx-prec-sqrtf32=0"),
            (self.fma_contraction, "-Cllvm-args=-nvptx-fma-level=2"),
        ];
        let rustc_args = flags.into_iter().filter_map(|(is_on, flag)| is_on.then_some(flag));
        let cargo_args = self.build_args.clone();
        Options { arch: self.arch, cargo_args, rustc_args: rustc_args.collect() }
    }
}

/// A new time on the file would make Cargo rebuild the crate that includes it.
fn write_if_changed(file: &Path, text: &str) -> io::Result<()> {
    if fs::read(file).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(file, text)
}

#[test]
fn a_file_is_written_only_if_it_would_change() {
    let folder = tempfile::tempdir().unwrap();
    let (file, long_ago) = (folder.path().join("new/add.ptx"), std::time::UNIX_EPOCH);
    write_if_changed(&file, "one").unwrap();
    fs::File::options().write(true).open(&file).unwrap().set_modified(long_ago).unwrap();
    write_if_changed(&file, "one").unwrap();
    assert_eq!(file.metadata().unwrap().modified().unwrap(), long_ago);
    write_if_changed(&file, "two").unwrap();
    assert_eq!(fs::read_to_string(&file).unwrap(), "two");
}

#[test]
fn a_missing_crate_is_named() {
    let error = CudaBuilder::new("no/such/crate").build().unwrap_err();
    assert_eq!(error.to_string(), "there is no crate at no/such/crate");
}
