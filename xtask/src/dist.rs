//! Packs what a machine without Rust needs in order to use ptxfft.

use crate::{cargo, workspace};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;
use std::process::Command;
use walkdir::WalkDir;

/// Each project, the kind of its product, and the archive's folder for that.
const PRODUCTS: [[&str; 3]; 2] = [["host", "bin", "bin"], ["bindings/c", "cdylib", "lib"]];

/// Each file or folder of the checkout that goes in as it is, and its name in the archive.
const SOURCES: [[&str; 2]; 6] = [
    ["bindings/c/include", "include"],
    ["docs", "docs"],
    ["CHANGELOG.md", "CHANGELOG.md"],
    ["LICENSE-APACHE", "LICENSE-APACHE"],
    ["LICENSE-MIT", "LICENSE-MIT"],
    ["README.md", "README.md"],
];

/// How the names of a crate's licence files begin, in capitals.
const LICENCE_NAMES: [&str; 5] = ["LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE"];

pub fn pack(folder: &Path, profile: &str) -> Result<()> {
    let name = format!("ptxfft-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let staging = tempfile::tempdir()?;
    let top = staging.path().join(&name);

    for [project, kind, place] in PRODUCTS {
        let arguments = ["--locked", "--profile", profile].map(String::from);
        let artifacts = cargo::build(&workspace().join(project), arguments)?;
        copy_product(&artifacts, kind, &top.join(place))?;
        for artifact in &artifacts {
            copy_licences(artifact, &top.join("licences"))?;
        }
    }
    for [source, place] in SOURCES {
        copy_files(&workspace().join(source), &top.join(place), |_| true)?;
    }
    // A build in the checkout leaves its products among these.
    copy_files(&workspace().join("bindings/matlab"), &top.join("matlab"), |name| {
        [".m", ".cpp", ".hpp"].iter().any(|extension| name.ends_with(extension))
    })?;

    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let archive = folder.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.arg("-czf").arg(&archive).arg("-C").arg(staging.path()).arg(name);
    let status = tar.status().context("cannot run `tar`")?;
    ensure!(status.success(), "cannot write {}", archive.display());
    println!("{}", archive.display());
    Ok(())
}

/// On Windows a product has several files, such as a DLL and its import library.
fn copy_product(artifacts: &[Value], kind: &str, folder: &Path) -> Result<()> {
    let product = artifacts.iter().find(|artifact| artifact["target"]["kind"][0] == kind);
    let files = product.and_then(|product| product["filenames"].as_array());
    for file in files.with_context(|| format!("cargo built no {kind}"))? {
        let file = Path::new(file.as_str().context("cargo named no file")?);
        copy_files(file, &folder.join(file.file_name().unwrap_or_default()), |_| true)?;
    }
    Ok(())
}

/// The licences of the crates and the font in our binaries ask that their texts go with them.
fn copy_licences(artifact: &Value, folder: &Path) -> Result<()> {
    let package = artifact["manifest_path"].as_str().and_then(|path| Path::new(path).parent());
    let package = package.context("cargo named no manifest")?;
    if artifact["package_id"].as_str().is_some_and(|id| id.starts_with("path+")) {
        return Ok(());
    }
    copy_files(package, &folder.join(package.file_name().unwrap_or_default()), |name| {
        LICENCE_NAMES.iter().any(|start| name.to_uppercase().starts_with(start))
    })
}

/// Copies a file, or those under a folder whose names are wanted.
fn copy_files(source: &Path, target: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
    for entry in WalkDir::new(source) {
        let entry = entry?;
        if entry.file_type().is_file() && is_wanted(&entry.file_name().to_string_lossy()) {
            let mut copy = target.to_owned();
            copy.extend(entry.path().strip_prefix(source)?);
            fs::create_dir_all(copy.parent().unwrap_or(target))?;
            fs::copy(entry.path(), &copy)
                .with_context(|| format!("cannot copy {}", entry.path().display()))?;
        }
    }
    Ok(())
}
