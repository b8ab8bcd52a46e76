//! Gathers what a GPU machine needs to test and time the project without Rust.

use crate::{EXAMPLE, workspace};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

/// A cargo target to take: its kind, its name, and its name in the bundle.
type Program = [&'static str; 3];

const PROGRAMS: [Program; 4] = [
    ["bin", "ptxfft", "ptxfft"],
    ["example", "survey", "survey"],
    ["test", "suite", "test-suite"],
    ["test", "command", "test-command"],
];

const PROGRAMS_OF_THE_EXAMPLE: [Program; 2] =
    [["bin", "dedisperse", "dedisperse"], ["test", "stages", "test-dedisperse"]];

pub fn gather(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    build_into(folder, workspace(), &PROGRAMS)?;
    build_into(folder, &workspace().join(EXAMPLE), &PROGRAMS_OF_THE_EXAMPLE)?;
    fs::copy(workspace().join("xtask/run.sh"), folder.join("run.sh"))?;
    println!("Copy {} to the GPU machine, and run its run.sh.", folder.display());
    Ok(())
}

fn build_into(folder: &Path, project: &Path, programs: &[Program]) -> Result<()> {
    // In our folder, the example finds `core` built for the GPU.
    let target_folder =
        env::var_os("CARGO_TARGET_DIR").unwrap_or(workspace().join("target").into());
    let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .current_dir(project)
        .env("CARGO_TARGET_DIR", target_folder)
        .args(["build", "--workspace", "--message-format=json-render-diagnostics"])
        .args(programs.iter().map(|[kind, target, _]| format!("--{kind}={target}")))
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(output.status.success(), "the build failed");

    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let messages: Vec<Value> = messages.collect::<Result<_, _>>()?;
    for &[_, target, name] in programs {
        let mut built = messages.iter().filter(|message| message["target"]["name"] == target);
        let executable = built.find_map(|message| message["executable"].as_str());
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
