//! The workspace's chores: `cargo xtask --help`.

mod bundle;
mod capture;
mod cargo;
mod dist;
mod kernels;

use anyhow::Result;
use clap::Parser;
use std::path::{Path, PathBuf};

/// A workspace of its own, with stages that use this one from outside.
const STAGES: &str = "examples/dedisperse";
/// Another, with whole kernels.
const KERNELS: &str = "examples/kernels";

/// The chores of the ptxfft workspace.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Compile gpu-kernels, and the kernels of the benchmark's peers, each to its kernels.ptx. Needs rust-src.
    BuildPtx {
        /// Write nothing, and fail unless each file is exactly what would be written.
        #[arg(long)]
        check: bool,
    },
    /// Run Clippy on the kernels, and those of the examples, as the GPU target sees them. Needs rust-src.
    ClippyGpu,
    /// Gather the command, the examples and the tests, with a script that runs them, for a machine
    /// without Rust. Needs rust-src.
    GpuBundle {
        /// The folder to put them in [default: target/gpu-bundle].
        #[arg(long)]
        out: Option<PathBuf>,
    },
    /// Pack the command, the C library, the MATLAB sources and the manual in an archive for this platform.
    Dist {
        /// The folder to put it in [default: target/dist].
        #[arg(long)]
        out: Option<PathBuf>,
        /// The Cargo profile to build in.
        #[arg(long, default_value = "release")]
        profile: String,
    },
    /// Generate a cu8 capture at 2.048 MS/s: noise, FM, chirps, keyed bursts and a frequency hopper.
    Capture {
        /// The file to create. It must not exist.
        out: PathBuf,
        /// Its length. A second takes 4.096 MB.
        #[arg(long, default_value_t = 2.0)]
        seconds: f64,
    },
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

fn main() -> Result<()> {
    match Chore::parse() {
        Chore::BuildPtx { check: false } => kernels::build(),
        Chore::BuildPtx { check: true } => kernels::check(),
        Chore::ClippyGpu => kernels::clippy(),
        Chore::Capture { out, seconds } => capture::write(&out, seconds),
        Chore::Dist { out, profile } => {
            dist::pack(&out.unwrap_or_else(|| workspace().join("target/dist")), &profile)
        }
        Chore::GpuBundle { out } => {
            bundle::gather(&out.unwrap_or_else(|| workspace().join("target/gpu-bundle")))
        }
    }
}
