//! Gathers what a GPU machine needs to test and time the project without Rust.

use crate::workspace;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

/// The cargo targets to take, and their names in the bundle.
const PROGRAMS: [(&str, &str); 4] = [
    ("ptxfft", "ptxfft"),
    ("survey", "survey"),
    ("suite", "test-suite"),
    ("command", "test-command"),
];

pub fn gather(folder: &Path) -> Result<()> {
    let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .current_dir(workspace())
        .args(["build", "--workspace", "--message-format=json-render-diagnostics"])
        .args(["--bin=ptxfft", "--example=survey", "--test=suite", "--test=command"])
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(output.status.success(), "the build failed");

    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let messages: Vec<Value> = messages.collect::<Result<_, _>>()?;
    fs::create_dir_all(folder)?;
    for (target, name) in PROGRAMS {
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
    fs::copy(workspace().join("xtask/run.sh"), folder.join("run.sh"))?;
    println!("Copy {} to the GPU machine, and run its run.sh.", folder.display());
    Ok(())
}
