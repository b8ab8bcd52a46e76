//! Gathers what a GPU machine needs to test and time the project without Rust.

use crate::{KERNELS, STAGES, cargo, workspace};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

/// A cargo target to take: its kind, its name, and its name in the bundle.
type Program = [&'static str; 3];

const PROGRAMS: [Program; 4] = [
    ["bin", "ptxfft", "ptxfft"],
    ["example", "survey", "survey"],
    ["test", "suite", "test-suite"],
    ["test", "command", "test-command"],
];

const PROGRAMS_OF_STAGES: [Program; 2] =
    [["bin", "dedisperse", "dedisperse"], ["test", "stages", "test-dedisperse"]];

const PROGRAMS_OF_KERNELS: [Program; 3] =
    [["bin", "race", "race"], ["lib", "kernels", "test-kernels"], ["lib", "probes", "test-probes"]];

pub fn gather(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    build_into(folder, workspace(), &PROGRAMS)?;
    build_into(folder, &workspace().join(STAGES), &PROGRAMS_OF_STAGES)?;
    build_into(folder, &workspace().join(KERNELS), &PROGRAMS_OF_KERNELS)?;
    fs::copy(workspace().join(KERNELS).join("twins.cu"), folder.join("twins.cu"))?;
    fs::copy(workspace().join("xtask/run.sh"), folder.join("run.sh"))?;
    println!("Copy {} to the GPU machine, and run its run.sh.", folder.display());
    Ok(())
}

fn build_into(folder: &Path, project: &Path, programs: &[Program]) -> Result<()> {
    // No flag names the unit tests of one library.
    let flag = |&[kind, target, _]: &Program| {
        if kind == "lib" { "--tests".into() } else { format!("--{kind}={target}") }
    };
    let flags: BTreeSet<String> = programs.iter().map(flag).chain(["--workspace".into()]).collect();
    let artifacts = cargo::build(project, flags)?;
    for &[_, target, name] in programs {
        let mut built = artifacts.iter().filter(|artifact| artifact["target"]["name"] == target);
        let executable = built.find_map(|artifact| artifact["executable"].as_str());
        let status = Command::new("strip")
            .arg(executable.with_context(|| format!("cargo did not build {target}"))?)
            .arg("-o")
            .arg(folder.join(name))
            .status()
            .context("cannot run `strip`, which comes with binutils")?;
        ensure!(status.success(), "cannot strip {target}");
    }
    Ok(())
}
