//! Builds the stand-in for the driver, and starts programs that load it.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::sync::Once;

/// Runs a program on the machine that the settings describe. Returns whether it succeeded, and all
/// that it printed.
pub fn run(
    program: impl AsRef<OsStr>,
    machine: &[(&str, &str)],
    arguments: &str,
) -> (bool, String) {
    static BUILD: Once = Once::new();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(env!("CARGO_CRATE_NAME"));
    BUILD.call_once(|| {
        std::fs::create_dir_all(&folder).unwrap();
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition=2024", "--crate-type=cdylib", "tests/fake/libcuda.rs", "-o"]);
        assert!(rustc.arg(folder.join("libcuda.so.1")).status().unwrap().success());
    });
    let output = Command::new(program)
        .env_clear()
        .env("LD_LIBRARY_PATH", folder)
        .envs(machine.iter().copied())
        .args(arguments.split_whitespace())
        .output()
        .unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}
