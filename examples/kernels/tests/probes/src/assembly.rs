//! What the builder and `ptxas` make of the kernels. The tests that need `ptxas` are ignored unless asked for.

use crate::{maths, messages};
use ptxfft::planner::{self, Limits};
use ptxfft::{Fft, Pipeline, fuser};
use std::process::Command;

/// What it says of each entry point and function.
fn report(ptx: &str, architecture: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("module.ptx"), ptx).unwrap();
    let mut ptxas = Command::new("ptxas");
    let output = ptxas
        .current_dir(&folder)
        .args(["-v", "-arch", architecture, "module.ptx"])
        .output()
        .unwrap();
    let report = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{report}");
    report
}

#[track_caller]
fn assert_no_stack(report: &str, entries: &[&str]) {
    for entry in entries {
        let (_, rest) = report.split_once(&format!("Function properties for {entry}\n")).unwrap();
        let lines: String = rest.lines().take(2).collect();
        assert!(
            lines.trim_start().starts_with("0 bytes stack frame") && !lines.contains("stack size"),
            "{entry}: {lines}"
        );
    }
}

#[test]
#[ignore = "needs ptxas"]
fn the_examples_and_the_maths_have_no_stack_frame() {
    for architecture in ["sm_75", "sm_90"] {
        let examples = ["add", "sum", "histogram", "matrix_product", "warp_fft"];
        assert_no_stack(&report(kernels::PTX, architecture), &examples);
        assert_no_stack(
            &report(crate::PTX, architecture),
            &["exact_f32", "exact_f64", "approximate", "halves"],
        );
        assert_no_stack(
            &report(crate::rust_cuda::PTX, architecture),
            &["wave", "transpose", "totals"],
        );
    }
}

#[test]
#[ignore = "needs ptxas"]
fn the_librarys_own_ptx_loads_as_it_is() {
    assert_no_stack(&report(gpu_kernels::PTX, "sm_75"), &["bit_reverse_f32", "transpose_f64"]);
}

#[test]
#[ignore = "needs ptxas"]
fn stages_that_call_functions_are_fused() {
    let pipeline = Pipeline::new(Fft::new([64]));
    // SAFETY: the stages touch only their values.
    let pipeline = unsafe { pipeline.before(maths::wrap::bind()).after(messages::inspect::bind()) };
    let recipe = planner::plan::<f32>(&pipeline.into(), &Limits::SM_90).unwrap();
    let report = report(&fuser::fuse(&recipe).unwrap().ptx, "sm_90");
    assert_eq!(report.matches("Compiling entry function").count(), 1, "{report}");
}

/// LLVM follows the last step of a remainder with this test, unless the divisor is a constant.
#[test]
fn no_remainder_is_left_inexact() {
    let lines = Vec::from_iter(crate::PTX.lines().map(str::trim));
    let before =
        lines.windows(2).filter(|pair| pair[1].starts_with("testp.infinite")).map(|pair| pair[0]);
    let before = Vec::from_iter(before);
    assert!(before.len() >= 2 && before.iter().all(|line| !line.starts_with("fma.")), "{before:?}");
}
