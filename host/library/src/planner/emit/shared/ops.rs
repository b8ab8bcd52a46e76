//! Writes the steps of each operation between a shared kernel's load and its store.

use super::transfer::{count_room, each_value_with_room};
use crate::planner::emit::block::Block;
use crate::planner::emit::ops;
use crate::planner::emit::round::Round;
use crate::planner::kernel::{Op, SharedOp};
use crate::planner::schedule::exchange::Exchange;
use crate::recipe::{Formula, Step};
use crate::{Complex, Real};
use gpu_kernels::any_length::{Counts, Digits, Mirrored, Steps, keep_real_at, seek_cut};
use gpu_kernels::layout::Subtransforms;
use gpu_kernels::pointwise::{multiply, scale};
use gpu_kernels::real::{real_post_process, seek_partner};
use gpu_kernels::roots::{narrow, root};
use gpu_kernels::seek::seek_shared;
use gpu_kernels::transfer::store_shared;
use gpu_std::stage::{Batch, Call, lifted};
use std::ops::Range;

pub fn apply<T: Real>(block: &mut Block<T>, op: &SharedOp) {
    let apart = block.passes[0].butterflies_per_line();
    match *op {
        SharedOp::Plain(ref op) => ops::apply(block, op),
        SharedOp::Weigh([1.0, 1.0]) => {}
        SharedOp::Weigh([1.0, -1.0]) => ops::apply(block, &Op::Conjugate),
        SharedOp::Weigh(weights) => {
            let [re, im] = weights.map(|weight| lifted(T::narrow(weight)));
            block.each_round(|round| round.each_value(0, |_| scale::bind::<T>(re, im)));
        }
        SharedOp::KeepReal { positions, position, factor, ref elements } => {
            let (position, factor) = (lifted(position.unwrap_or(u32::MAX)), T::narrow(factor));
            let stage = |step| keep_real_at::bind::<T>(step, position, factor);
            block.located(positions, |round| each_value(round, positions, elements, stage));
        }
        SharedOp::Chirp { n, positions, elements } => {
            let count = elements.next_multiple_of(apart) * positions.element_step;
            let table = block.table(Formula::Chirp { count, n: n.into() });
            let stage = |step: u32| multiply::bind::<T>(table, i64::from(step));
            block.located(positions, |round| each_value(round, positions, &(0..elements), stage));
        }
        SharedOp::ChirpTwiddle { length, next, rows, done, elements } => {
            let columns = elements.next_multiple_of(apart);
            let table = Formula::ChirpTwiddles { rows, columns, length, next };
            multiply_rows(block, table, [rows, done], columns);
        }
        SharedOp::MultiplyRows { ref table, rows } => {
            multiply_rows(block, table.clone(), [rows, 1], block.passes[0].length)
        }
        SharedOp::RealPostProcess { half, ref elements, .. } => post_process(block, half, elements),
    }
}

/// Multiplies the first `columns` of each line by a table's row. Each of the `rows` is for so many lines.
fn multiply_rows<T: Real>(
    block: &mut Block<T>,
    table: Formula,
    [rows, each]: [u32; 2],
    columns: u32,
) {
    let table = block.table(table);
    let (digits, high, low) = match each {
        1 => (Digits::new(rows, rows), 0, columns),
        _ => (Digits::new(rows * each, each), columns, 0),
    };
    let (positions, unused) = (Steps { high, low, element: 1 }, Steps::default());
    block.each_round(|round| {
        let (counts, mirrored) = (Counts::default(), Mirrored::default());
        let digits = lifted(digits);
        let seek = seek_cut::bind(
            round.mapping,
            digits,
            0i64,
            0i64,
            unused,
            positions,
            counts,
            mirrored,
            Batch,
        );
        let stage = |step: u32| multiply::bind::<T>(table, i64::from(step));
        let products = each_value(round, Subtransforms::single(), &(0..columns), stage);
        [vec![round.call(round.seek_line.clone()), round.call(seek)], products].concat()
    });
}

/// A call on each value that is among the `elements` in any thread, which is given its distance from the
/// cursor's position.
fn each_value(
    round: &Round,
    positions: Subtransforms,
    elements: &Range<u32>,
    stage: impl Fn(u32) -> Call,
) -> Vec<Step> {
    let apart = round.pass.butterflies_per_line();
    let values = elements.start / apart..elements.end.div_ceil(apart);
    values.map(|r| round.call_on(r, stage(r * round.pass.period(positions)))).collect()
}

/// Value `half` is there beside value 0, so every value finds its partner in the same way.
fn post_process<T: Real>(block: &mut Block<T>, half: u32, elements: &Range<u32>) {
    let (pass, line, n) = (block.passes[0], Subtransforms::single(), 2 * u64::from(half));
    let view = Exchange::post_processing::<T>(pass, elements.end, block.budget).store;
    let step = |element: i64| element * i64::from(view.layout.butterflies.step);
    let roots = block.table(Formula::Roots { count: pass.period(line), step: 1, offset: 0, n });

    let lines = block.launch.grid.per_item;

    block.claim_shared();
    block.located(line, |round| {
        let store = |element| store_shared::bind::<T>(step(element));
        let seek = round.call(seek_shared::bind(round.mapping, view.layout));
        [vec![seek], round.each_value_in(line, 0..elements.end.into(), store)].concat()
    });
    block.barrier();
    block.each_round(|round: &Round| {
        let seek =
            seek_partner::bind(round.mapping, view.layout, line, lifted(half), pass.lines / 2);
        let process = |element: u32| {
            let further = narrow::<T>(root(element.into(), n) * Complex::new(0.0, -0.5));
            vec![real_post_process::bind::<T>(-step(element.into()), roots, lifted(further))]
        };
        let values = each_value_with_room(round, elements, false, process);
        [count_room(round, line, half + 1, lines), vec![round.call(seek)], values].concat()
    });
}
