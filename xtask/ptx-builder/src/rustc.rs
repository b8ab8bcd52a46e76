//! Drives rustc's own NVPTX back end. It needs `rust-src`, but no linker and no CUDA.

use crate::{NvvmArch, lowering};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

pub const TARGET: &str = "nvptx64-nvidia-cuda";

/// For the crate and all that it depends on.
const RUSTFLAGS: &[&str] = &[
    // A crate in Rust-CUDA's style leaves this line to its builder. Others then have it twice.
    "-Zcrate-attr=no_std",
    "-Aunused-attributes",
    "-Aclippy::duplicated_attributes",
    // This pass copies a barrier into the arms of a divergent branch.
    "-Zmir-enable-passes=-JumpThreading",
    // Else LLVM does not know that a helper may hold a barrier, and copies its call into the arms of a branch.
    "-Cllvm-args=-force-attribute=convergent",
    // Puts every helper under the threshold for inlining that is set below.
    "-Cllvm-args=-force-attribute=inlinehint",
    // A `match` stays code, not a table in memory. The fuser would refuse a table of branches.
    "-Cjump-tables=n",
    "--check-cfg=cfg(ptx_entry_points)",
];

/// Turns on the entry points that `#[kernel]` writes. A crate's PTX thus has only its own stages, whose
/// names may equal those of a crate that it uses.
const KERNEL_FLAGS: &[&str] = &[
    "--cfg=ptx_entry_points",
    "-Zcrate-attr=feature(abi_ptx)",
    // Rust-CUDA tests for a target that rustc has dropped.
    r#"--check-cfg=cfg(target_arch,values("nvptx"))"#,
];

/// For the crate alone, into which everything else is inlined.
const CODEGEN_FLAGS: &[&str] = &[
    // An array stays in registers only if every loop over it is unrolled. Unlike `-unroll-threshold`,
    // this spares the functions that are to be small.
    "-Cllvm-args=-unroll-threshold-aggressive=100000",
    // A longer loop is over no array that could stay in registers, and unrolled it takes seconds to compile.
    "-Cllvm-args=-unroll-full-max-count=256",
    // The default, which would otherwise grow with that.
    "-Cllvm-args=-unroll-partial-threshold=75",
    // A call passes its arguments through memory, and cannot see the registers that pass between stages.
    "-Cllvm-args=-inlinehint-threshold=10000000",
    "-Cllvm-args=-inline-cold-callsite-threshold=10000000",
    // What has no hint is core's own, and stays a function.
    "-Cllvm-args=-inline-threshold=0",
    // PTX cannot make one entry point an alias of another.
    "-Zmerge-functions=disabled",
];

/// Kept out of the workspace's profiles, which it would slow down. A profile of its own also has its own
/// folder and lock, so a build script can start this build while Cargo holds the lock of another.
const PROFILE: &[&str] = &[
    "--profile=ptx",
    "--config=profile.ptx.inherits='release'",
    "--config=profile.ptx.lto='fat'",
    "--config=profile.ptx.codegen-units=1",
    "--config=profile.ptx.debug=false",
    // A panic names its file. That name must not depend on where the sources are kept.
    "-Ztrim-paths",
    "--config=profile.ptx.trim-paths='object'",
    // The functions of core itself are mostly formatting. With their helpers inlined, `ptxas` takes
    // minutes over a kernel that prints floats.
    "-Zprofile-rustflags",
    "--config=profile.ptx.package.core.rustflags=\
     ['-Cllvm-args=-force-attribute=minsize', '-Cllvm-args=-force-remove-attribute=inlinehint']",
];

/// What a caller may choose.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub arch: NvvmArch,
    pub cargo_args: Vec<String>,
    /// For the crate alone.
    pub rustc_args: Vec<&'static str>,
}

pub struct Compiled {
    pub crate_name: String,
    /// As rustc should have written it.
    pub ptx: String,
    /// The library that Cargo made. The `.d` file beside it lists the sources.
    pub library: PathBuf,
}

pub fn compile(crate_dir: &Path, options: &Options) -> Result<Compiled> {
    // A new path is a new flag, so cargo always runs rustc and the file is always written.
    let folder = tempfile::tempdir()?;
    let [file, ir] = ["stages.ptx", "stages.ll"].map(|name| folder.path().join(name));
    let output = gpu_cargo("rustc", crate_dir, options)
        .args(["--lib", "--crate-type=staticlib", "--message-format=json-render-diagnostics", "--"])
        .args(KERNEL_FLAGS)
        .args(CODEGEN_FLAGS)
        .args(&options.rustc_args)
        .arg(format!("--emit=asm={}", file.display()))
        .arg(format!("--emit=llvm-ir={}", ir.display()))
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(output.status.success(), FAILED);

    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let built =
        messages.flatten().filter(|message| message["reason"] == "compiler-artifact").last();
    let text = |field| built.as_ref().and_then(|artifact| artifact.pointer(field)?.as_str());
    let (name, library) =
        text("/target/name").zip(text("/filenames/0")).context("cargo built nothing")?;
    Ok(Compiled {
        crate_name: name.to_owned(),
        ptx: lowering::mend(&fs::read_to_string(file)?, &fs::read_to_string(ir)?),
        library: library.into(),
    })
}

pub fn clippy(crate_dir: &Path, options: &Options) -> Result<()> {
    let status = gpu_cargo("clippy", crate_dir, options)
        .args(["--lib", "--", "-Dwarnings"])
        .args(KERNEL_FLAGS)
        .status()
        .context("cannot run cargo")?;
    ensure!(status.success(), FAILED);
    Ok(())
}

const FAILED: &str = "the build for the GPU failed. If the message above is about the standard \
    library's source, run `rustup component add rust-src`";

fn gpu_cargo(subcommand: &str, crate_dir: &Path, options: &Options) -> Command {
    let cpu = format!("-Ctarget-cpu=sm_{}", options.arch as u32);
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo
        .current_dir(crate_dir)
        .args([subcommand, "--target", TARGET, "-Zbuild-std=core"])
        .args(PROFILE)
        .args(&options.cargo_args)
        // Lets this one child process use unstable features on the stable compiler.
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", [&[cpu.as_str()], RUSTFLAGS].concat().join("\x1f"))
        .env("CARGO_INCREMENTAL", "0")
        // A build script inherits this from `cargo clippy`.
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    cargo
}
