//! A kernel must do the same before and after it is simplified. The simulator does not run PTX, so
//! these tests run it here, for one thread.

use super::{BINDINGS, module, template};
use crate::integer::low_bits;
use crate::simplify::simplify;
use crate::statement::{Guard, Operand, Piece, Statement};
use crate::{Binding, Body, Module, Slots, Template};
use fastrand::Rng;
use std::hash::{DefaultHasher, Hash, Hasher};

/// A run ends after so many, as a random loop may never.
const MOST_LAPS: u32 = 20;

/// Often small, so that both arms of a branch get their turn.
fn arbitrary(key: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    let hash = hasher.finish();
    if hash >> 63 == 0 { hash % 4 } else { hash }
}

/// Each opaque instruction that runs, with what its registers hold. It then writes all that it may.
fn trace<'a>(body: &Body<'a>, seed: u64) -> Vec<(Vec<&'a str>, Vec<u64>)> {
    let start = |(number, &bits)| low_bits(arbitrary((seed, number)), bits);
    let mut values: Vec<u64> = body.bits.iter().enumerate().map(start).collect();
    let (mut next, mut laps, mut trace) = (0, 0, Vec::new());
    while let Some(statement) = body.statements.get(next).filter(|_| laps < MOST_LAPS) {
        next += 1;
        match statement {
            Statement::Compute { operation, result, operands } => {
                values[result.0] = operation.evaluate(operands.map(|operand| match operand {
                    Operand::Register(register) => values[register.0],
                    Operand::Number(number) => number,
                    _ => arbitrary((seed, operand)),
                }));
            }
            Statement::Opaque(pieces) => {
                let (mut texts, mut seen) = (Vec::new(), Vec::new());
                pieces.iter().for_each(|piece| match *piece {
                    Piece::Text(text) => texts.push(text),
                    Piece::Read(register) | Piece::Touched(register) => {
                        seen.push(values[register.0])
                    }
                });
                for (number, piece) in pieces.iter().enumerate() {
                    if let Piece::Touched(register) = piece {
                        let value = arbitrary((seed, trace.len(), number));
                        values[register.0] = low_bits(value, body.bits[register.0]);
                    }
                }
                trace.push((texts, seen));
            }
            Statement::Branch { guard, to, .. }
                if guard.is_none_or(|Guard(p, taken_if)| (values[p.0] != 0) == taken_if) =>
            {
                let is_target = |it: &Statement| matches!(it, Statement::Label(at) if at == to);
                let target = body.statements.iter().position(is_target).expect("the label stays");
                laps += u32::from(target < next);
                next = target;
            }
            _ => {}
        }
    }
    trace
}

/// Returns how many statements it had, and has.
fn check(body: Body, what: &str) -> [usize; 2] {
    let mut simplified = body.clone();
    simplify(&mut simplified);
    for seed in 0..4 {
        assert_eq!(trace(&simplified, seed), trace(&body, seed), "{what}");
    }
    [body.statements.len(), simplified.statements.len()]
}

/// With few registers and operations, so that they are often replaced and repeated.
fn any_stage(random: &mut Rng) -> String {
    let mut lines: Vec<String> = (0..3).map(|label| format!("$L{label}:")).collect();
    for _ in 0..random.usize(5..40) {
        let mut register = || random.choice(["%r0", "%r1", "%r2", "%r3", "%room"]).unwrap();
        let [result, a, b] = [register(), register(), register()];
        let b = if random.bool() { b } else { random.choice(["0", "1", "-1"]).unwrap() };
        let (p, label) = (random.u8(..2), random.u8(..3));
        lines.push(match random.u8(..18) {
            0..3 => format!("mov.b32 {result}, {b};"),
            3..6 => format!("add.s32 {result}, {a}, {b};"),
            6 => format!("mov.u32 {result}, %tid.x;"),
            7 => format!("ld.param.b32 {result}, [gate_param_{p}];"),
            8..10 => format!("setp.lt.s32 %p{p}, {a}, {b};"),
            10 => format!("selp.b32 {result}, {a}, {b}, %p{p};"),
            11 => format!("@%p{p} mov.b32 {result}, {b};"),
            12 => format!("ld.shared.b32 {result}, [{a}];"),
            13..15 => format!("st.shared.b32 [{a}], {b};"),
            15 => format!("@%p{p} bra $L{label};"),
            16 => format!("@!%p{p} ret;"),
            _ => format!("bra.uni $L{label};"),
        });
    }
    random.shuffle(&mut lines);
    lines.join("\n")
}

#[test]
fn random_stages_do_the_same() {
    for seed in 0..5000 {
        let mut random = Rng::with_seed(seed);
        let modules = [(); 2].map(|()| module(&any_stage(&mut random)));
        let mut body = Body::default();
        for module in &modules {
            body.paste(&template(module).unwrap(), Slots::From(0), &BINDINGS).unwrap();
        }
        check(body, &modules.concat());
    }
}

#[test]
fn our_own_stages_do_the_same_in_any_order_and_with_any_constants() {
    let module = Module::parse(include_str!("../../../../gpu-kernels/kernels.ptx")).unwrap();
    let mut stages: Vec<_> =
        module.entries.iter().map(|&it| Template::parse(it).unwrap()).collect();
    let mut random = Rng::with_seed(0);
    for _ in 0..10 {
        random.shuffle(&mut stages);
        let (mut before, mut after) = (0, 0);
        for some in stages.chunks(8) {
            let mut body = Body::default();
            for stage in some {
                let mut bytes = || arbitrary(random.u64(..)).to_le_bytes();
                let constants = stage.parameters.iter().map(|parameter| {
                    std::iter::repeat_with(&mut bytes).flatten().take(parameter.size).collect()
                });
                let constants: Vec<Vec<u8>> = constants.collect();
                let bindings: Vec<_> = constants.iter().map(|it| Binding::Constant(it)).collect();
                body.paste(stage, Slots::From(random.u32(..2)), &bindings).unwrap();
            }
            let names: Vec<_> = some.iter().map(|stage| stage.name).collect();
            let [had, has] = check(body, &names.join(" "));
            (before, after) = (before + had, after + has);
        }
        assert!(after < before);
    }
}
