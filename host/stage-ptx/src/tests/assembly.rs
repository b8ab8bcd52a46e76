//! `ptxas` must make the same of an instruction whether it folds the constants or we do.

use super::{BINDINGS, module, template};
use crate::integer::low_bits;
use crate::print::print;
use crate::simplify::simplify;
use crate::{Body, Slots};
use std::fmt::Write;
use std::process::Command;

const EDGES: [u64; 5] = [3, 0x8001, 0x1_0003, 0x8000_0000, u64::MAX - 6];

/// Each instruction with the widths of its result and its operands.
fn instructions() -> Vec<(String, Vec<u32>)> {
    let mut all = Vec::new();
    for bits in [16, 32, 64] {
        let mut add = |name: String, widths: &[u32]| all.push((name, widths.to_vec()));
        for kind in [format!("u{bits}"), format!("s{bits}")] {
            for stem in ["add", "sub", "mul.lo", "mul.hi", "min", "max"] {
                add(format!("{stem}.{kind}"), &[bits; 3]);
            }
            add(format!("mad.lo.{kind}"), &[bits; 4]);
            add(format!("shr.{kind}"), &[bits, bits, 32]);
            add(format!("setp.lt.{kind}"), &[1, bits, bits]);
            if bits < 64 {
                add(format!("mul.wide.{kind}"), &[2 * bits, bits, bits]);
                add(format!("cvt.u64.{kind}"), &[64, bits]);
            }
        }
        add(format!("shl.b{bits}"), &[bits, bits, 32]);
        add(format!("and.b{bits}"), &[bits; 3]);
        add(format!("or.b{bits}"), &[bits; 3]);
    }
    all
}

fn register(bits: u32, number: usize) -> String {
    let class = ["p", "rs", "r", "rd"][[1, 16, 32, 64].partition_point(|&known| known < bits)];
    format!("%{class}{number}")
}

/// It stores the result. An operand is the constant if its bit of `known` is set, and is otherwise loaded.
fn stage(name: &str, widths: &[u32], known: usize, constant: u64) -> String {
    let registers: Vec<_> = widths.iter().zip(0..).map(|(&bits, at)| register(bits, at)).collect();
    let mut text = "ld.param.b64 %rd8, [gate_param_1];".to_owned();
    for (at, (&bits, operand)) in widths.iter().zip(&registers).skip(1).enumerate() {
        _ = match known >> at & 1 {
            1 => writeln!(text, "mov.b{bits} {operand}, {};", low_bits(constant, bits)),
            _ => writeln!(text, "ld.global.b{bits} {operand}, [%rd8+{}];", 8 * at),
        };
    }
    _ = writeln!(text, "{name} {};", registers.join(", "));
    match widths[0] {
        1 => text + "selp.b32 %r0, 1, 0, %p0; st.global.b32 [%rd8], %r0;",
        bits => text + &format!("st.global.b{bits} [%rd8], {};", registers[0]),
    }
}

/// The machine code of a kernel for each stage.
fn cubin(stages: &[String], is_simplified: bool) -> Vec<u8> {
    let mut ptx = ".version 7.8\n.target sm_75\n.address_size 64\n".to_owned();
    for (number, stage) in stages.iter().enumerate() {
        let (module, mut body) = (module(stage), Body::default());
        body.paste(&template(&module).unwrap(), Slots::From(0), &BINDINGS).unwrap();
        if is_simplified {
            simplify(&mut body);
        }
        _ = writeln!(ptx, ".visible .entry kernel{number}(.param .u64 data) {{");
        print(&mut ptx, &body, &["data".into()]);
        ptx += "ret; }\n";
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("all.ptx"), ptx).unwrap();
    let mut ptxas = Command::new("ptxas");
    ptxas.current_dir(&folder).args(["-arch", "sm_90", "-o", "all.cubin", "all.ptx"]);
    assert!(ptxas.status().expect("ptxas is on the PATH").success());
    std::fs::read(folder.path().join("all.cubin")).unwrap()
}

#[test]
#[ignore = "needs ptxas; CI runs it"]
fn a_folded_constant_gives_the_same_machine_code() {
    let differs = |(name, widths): &(String, Vec<u32>)| {
        // It leaves the high half of 128 bits to the card, even if both factors are known.
        let is_left = name.starts_with("mul.hi") && widths[0] == 64;
        let choices = 1..(1 << (widths.len() - 1)) - usize::from(is_left);
        let stages = choices.flat_map(|known| EDGES.map(|edge| stage(name, widths, known, edge)));
        let stages: Vec<_> = stages.collect();
        cubin(&stages, true) != cubin(&stages, false)
    };
    let different: Vec<_> = instructions().into_iter().filter(differs).collect();
    assert_eq!(different, []);
}
