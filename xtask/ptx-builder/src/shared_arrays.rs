//! Declares the arrays in shared memory, which Rust cannot.
//!
//! For an array's address gpu-std writes `shared_array(register, bytes)`. The register holds the address
//! of a static that only tells this array from others: on this target `asm!` cannot name a static.

use crate::origin::origin;
use anyhow::{Context, Result};
use std::collections::BTreeSet;

const OPERAND: &str = "shared_array(";

/// Each distinct pair of a marker and a size becomes one array.
pub fn declare(ptx: &str) -> Result<String> {
    let (mut rewritten, mut declarations) = (String::new(), BTreeSet::new());
    for function in ptx.split_inclusive("\n}\n") {
        let mut pieces = function.split(OPERAND);
        rewritten.extend(pieces.next());
        for piece in pieces {
            let (name, bytes, rest) = read(function, piece).with_context(|| {
                let arguments = piece.lines().next().unwrap_or_default();
                format!("cannot tell which array is meant by `{OPERAND}{arguments}`")
            })?;
            // PTX has no empty arrays.
            declarations.insert(format!(".shared .align 16 .b8 {name}[{}];\n", bytes.max(1)));
            rewritten.extend([&name, rest]);
        }
    }
    rewritten.extend(declarations);
    Ok(rewritten)
}

/// The name and size of the array whose arguments start this text, and what follows them.
fn read<'a>(function: &str, text: &'a str) -> Option<(String, usize, &'a str)> {
    let (arguments, rest) = text.split_once(')')?;
    let (register, bytes) = arguments.split_once(',')?;
    let bytes = bytes.trim().parse().ok()?;
    let marker = origin(function, register).filter(|marker| !marker.starts_with('['))?;
    Some((format!("{marker}_{bytes}"), bytes, rest))
}

#[test]
fn each_marker_and_size_is_one_array() {
    let function = |marker, operands: &[&str]| {
        let uses: Vec<_> =
            operands.iter().map(|array| format!("mov.u32 %r1, {array};\n")).collect();
        format!("{{\nmov.b64 %rd1, {marker};\ncvta.global.u64 %rd2, %rd1;\n{}}}\n", uses.concat())
    };
    let (small, large) = ("shared_array(%rd2, 64)", "shared_array(%rd2, 128)");
    let arrays = ["a_128[128]", "a_64[64]", "b_64[64]"];
    assert_eq!(
        declare(&(function("a", &[small, large, small]) + &function("b", &[small]))).unwrap(),
        function("a", &["a_64", "a_128", "a_64"])
            + &function("b", &["b_64"])
            + &arrays.map(|array| format!(".shared .align 16 .b8 {array};\n")).concat()
    );
}

#[test]
fn a_marker_that_is_chosen_at_run_time_is_refused() {
    let ptx = "mov.b64 %rd1, a;\nmov.b64 %rd1, b;\nmov.u32 %r1, shared_array(%rd1, 4);\n";
    assert!(declare(ptx).unwrap_err().to_string().starts_with("cannot tell which array"));
}
