//! How `ptxfft bench` treats cuFFT's two settings, with stand-ins for it and for the driver.

#![cfg(target_os = "linux")]

mod fake;

use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

/// The report, and all that was printed. The stand-in card runs no kernels, so our own result is wrong,
/// and all its events are 1 ms apart.
fn bench(toolkit: &Path, fault: Option<(&str, &str)>) -> (Value, String) {
    let report = toolkit.join("report.json");
    let driver = Path::new(env!("CARGO_TARGET_TMPDIR")).join(env!("CARGO_CRATE_NAME"));
    let libraries = format!("{}:{}", toolkit.display(), driver.display());
    let machine = [("OPENS", "1"), ("LD_LIBRARY_PATH", &libraries[..])].into_iter().chain(fault);
    let arguments =
        format!("bench 1 --mebibytes 1 --skip cpu,transfers,textbook --json {}", report.display());
    let (_, text) = fake::run(env!("CARGO_BIN_EXE_ptxfft"), &Vec::from_iter(machine), &arguments);
    assert_eq!(text.lines().find(|line| line.chars().count() > 100), None);
    (serde_json::from_slice(&std::fs::read(report).expect(&text)).unwrap(), text)
}

fn toolkit(age: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args([
        "--edition=2024",
        "--crate-type=cdylib",
        "-Awarnings",
        "--cfg",
        age,
        "tests/fake/libcufft.rs",
        "-o",
    ]);
    assert!(rustc.arg(folder.path().join("libcufft.so.12")).status().unwrap().success());
    folder
}

fn figures(report: &Value) -> Value {
    let names = ["cufft_setting", "cufft_default_ms", "cufft_patient_jit_ms", "cufft_error"];
    names.into_iter().map(|name| report["cases"][0][name].clone()).collect()
}

#[test]
fn both_settings_are_timed_and_one_that_is_wrong_or_refused_is_left_out() {
    let toolkit = toolkit("new");
    let (report, text) = bench(toolkit.path(), None);
    assert_eq!(figures(&report), json!(["default", 1.0, 1.0, 0.0]), "{text}");
    assert!(report["cufft_patient_jit"] == true && !text.contains("left out"), "{text}");

    for fault in ["WRONG", "REFUSED"] {
        let (report, text) = bench(toolkit.path(), Some((fault, "patient_jit")));
        assert_eq!(figures(&report), json!(["default", 1.0, null, 0.0]), "{text}");
        assert!(text.contains("cuFFT with PATIENT_JIT is left out"), "{text}");

        let (report, text) = bench(toolkit.path(), Some((fault, "default")));
        assert_eq!(figures(&report), json!(["patient_jit", null, 1.0, 0.0]), "{text}");
        assert!(text.contains("cuFFT is left out") && text.contains("+1.00"), "{text}");
    }
}

#[test]
fn a_cufft_without_plan_properties_is_timed_with_its_defaults() {
    let (report, text) = bench(toolkit("old").path(), None);
    assert_eq!(figures(&report), json!(["default", 1.0, null, 0.0]), "{text}");
    assert_eq!(report["cufft_patient_jit"], false);
    assert!(text.contains("11.0.0 without PATIENT_JIT") && !text.contains("left out"), "{text}");
}
