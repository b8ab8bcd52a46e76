//! Writes the steps of each operation between a program's load and its store.

use super::block::Block;
use super::evaluation::evaluate;
use super::rader;
use super::reduction::fold::fold;
use super::reduction::line::reduce;
use super::round::Round;
use super::transfer::{Direction, Transfer};
use crate::planner::kernel::{End, IndexRange, IndexRanges, Op, Phase};
use crate::planner::schedule::exchange::Exchange;
use crate::planner::schedule::pass::Handoff;
use crate::planner::schedule::radices::compound;
use crate::recipe::Formula;
use crate::{Complex, Real};
use gpu_kernels::butterfly::{butterfly, twiddle, twiddled_butterfly};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::Subtransforms;
use gpu_kernels::pointwise::{conjugate, keep_real, multiply, phase_twiddle, scale, zero};
use gpu_kernels::real::{real_post_process, seek_partner};
use gpu_kernels::roots::{narrow, root};
use gpu_kernels::seek::{seek_butterfly, seek_shared};
use gpu_kernels::transfer::{load_shared, store_shared};
use gpu_std::stage::{Call, TableId};
use std::ops::Range;

pub fn apply<T: Real>(block: &mut Block<T>, op: &Op) {
    let pass = block.passes[0];
    match *op {
        Op::Fft => fft(block),
        Op::Rader(prime) => rader::transform(block, prime, fft),
        Op::Conjugate => block.each_round(|round| round.each_value(0, |_| conjugate::bind::<T>())),
        Op::Weigh(ref ranges, subtransforms) => weigh(block, ranges, subtransforms),
        Op::Map { ref stage, subtransforms, ref positions } => {
            map(block, stage, subtransforms, positions.clone())
        }
        Op::Evaluate(ref evaluation) => evaluate(block, evaluation),
        Op::Fold { fold: how, element, bound } => fold(block, how, element, bound),
        Op::Reduce(ref reduction) => reduce(block, reduction),
        Op::Multiply { ref table, subtransforms, bound } => {
            let table = block.table(table.clone());
            let stage = |step| multiply::bind::<T>(table, step);
            block.located(subtransforms, |round| match bound {
                Some(bound) => round.each_value_in(subtransforms, 0..bound.into(), stage),
                None => round.each_value(pass.period(subtransforms), stage),
            });
        }
        Op::PhaseTwiddle { phase: Phase { step, offset, n }, subtransforms, bound } => {
            let roots =
                block.table(Formula::Roots { count: pass.period(subtransforms), step, offset, n });
            let stage = |far| phase_twiddle::bind::<T>(roots, narrow(root(step * far as u64, n)));
            block.located(subtransforms, |round| {
                round.each_value_in(subtransforms, 0..bound.into(), stage)
            });
        }
        Op::FourStepTwiddle { subtransforms, length } => {
            four_step_twiddle(block, subtransforms, length)
        }
        Op::RealPostProcess { subtransforms, length, first } => {
            post_process(block, subtransforms, length, first)
        }
    }
}

fn weigh<T: Real>(block: &mut Block<T>, ranges: &IndexRanges, subtransforms: Subtransforms) {
    for IndexRange { from, to, weight, .. } in ranges.iter() {
        let stage = match weight {
            [1.0, 1.0] => continue,
            [1.0, -1.0] => conjugate::bind::<T>(),
            [re, 0.0] => keep_real::bind::<T>(T::narrow(re)),
            [re, im] => scale::bind::<T>(T::narrow(re), T::narrow(im)),
        };
        map(block, &stage, subtransforms, from as u32..to as u32);
    }
}

fn map<T: Real>(
    block: &mut Block<T>,
    stage: &Call,
    subtransforms: Subtransforms,
    positions: Range<u32>,
) {
    let positions = positions.start.into()..positions.end.into();
    block.located(subtransforms, |round| {
        round.each_value_in(subtransforms, positions.clone(), |_| stage.clone())
    });
}

fn fft<T: Real>(block: &mut Block<T>) {
    butterflies(block);
    while block.next_handoff_is(Handoff::Stockham) {
        let Exchange { store, load, .. } = block.open_exchange();
        block.add(Transfer::plain::<T>(Direction::Store, store, &block.rounds()));
        block.close_exchange();
        block.add(Transfer::plain::<T>(Direction::Load, load, &block.rounds()));
        butterflies(block);
    }
    if block.next_handoff_is(Handoff::InRegisters) {
        block.passes = &block.passes[1..];
    }
}

fn butterflies<T: Real>(block: &mut Block<T>) {
    let resumes = block.kernel.program_at(End::Source).0.resumes;
    let done = resumes.map_or(1, |subtransforms| subtransforms.element_step);
    let (radix, span) = (block.passes[0].radix as usize, block.passes[0].twiddled_span() * done);
    if span > 1 {
        let (table, span) = (twiddle_table(block, span.into()), Divisor::new(span));
        block.each_round(|round| {
            let mut steps = match resumes {
                Some(subtransforms) => round.locate(subtransforms),
                None => vec![round.call(seek_butterfly::bind(round.mapping))],
            };
            let calls = match radix.is_power_of_two() {
                true => vec![twiddled_butterfly::bind::<T>(radix, span, table)],
                false => vec![twiddle::bind::<T>(radix, span, table), butterfly::bind::<T>(radix)],
            };
            steps.extend(calls.into_iter().map(|call| round.call(call)));
            steps
        });
    } else if let Some(factors) = compound(radix as u32) {
        block.each_round(|round| rader::compound_butterfly::<T>(round, factors));
    } else if radix > 1 {
        block.each_round(|round| vec![round.call(butterfly::bind::<T>(radix))]);
    }
}

/// The rows that the `twiddle` stage documents.
fn twiddle_table<T: Real>(block: &mut Block<T>, span: u64) -> TableId {
    let radix = u64::from(block.passes[0].radix);
    let row = |b| (0..span).map(move |j| narrow(root(j << b, span * radix)));
    let table: Vec<Complex<T>> = (0..=(radix - 1).ilog2()).flat_map(row).collect();
    block.recipe.add_entries(&table)
}

/// Element `j + r·step` takes one root for j and one for r, so the tables are far smaller than
/// the data.
fn four_step_twiddle<T: Real>(block: &mut Block<T>, subtransforms: Subtransforms, length: u32) {
    let (step, columns) =
        (block.passes[0].butterflies_per_line(), subtransforms.count.get() as u32);
    let (values, n) = (length.div_ceil(step), u64::from(length) * u64::from(columns));
    let by_butterfly = block.table(Formula::Products { rows: step, columns, factor: 1, n });
    let by_value = block.table(Formula::Products { rows: values, columns, factor: step.into(), n });
    block.each_round(|round| {
        let times =
            |table, r, row| round.call_on(r, multiply::bind::<T>(table, i64::from(row * columns)));
        let mut steps = round.locate(subtransforms);
        steps.extend((0..values).map(|r| times(by_butterfly, r, 0)));
        steps.extend(round.locate(Subtransforms { element_step: 0, ..subtransforms }));
        steps.extend((1..values).map(|r| times(by_value, r, r)));
        steps
    });
}

/// Of the M + 1 values of a real spectrum, M go in if the step comes `first`, and else come out.
/// There, value M starts as a copy of value 0.
fn post_process<T: Real>(
    block: &mut Block<T>,
    subtransforms: Subtransforms,
    length: u32,
    first: bool,
) {
    let pass = block.passes[0];
    let half = i64::from(length) * subtransforms.count.get() as i64;
    let view = Exchange::post_processing::<T>(pass, length, block.budget).store;
    let element = i64::from(view.layout.butterflies.step);
    let step = |offset| offset / i64::from(subtransforms.element_step) * element;
    let seek_own = |round: &Round| vec![round.call(seek_shared::bind(round.mapping, view.layout))];
    let [inputs, outputs] = if first { [half + 1, half] } else { [half, half + 1] };

    block.claim_shared();
    block.located(subtransforms, |round| {
        let store = round.each_value_in(subtransforms, 0..inputs, |offset| {
            store_shared::bind::<T>(step(offset))
        });
        let again = round.each_value_in(subtransforms, 0..half + 1 - inputs, |_| {
            store_shared::bind::<T>(step(half))
        });
        [seek_own(round), store, again].concat()
    });
    block.barrier();
    let n = 2 * half as u64;
    let roots =
        block.table(Formula::Roots { count: pass.period(subtransforms), step: 1, offset: 0, n });
    block.located(subtransforms, |round| {
        let last = round.each_value_in(subtransforms, half..half + 1, |offset| match first {
            true => zero::bind::<T>(),
            false => load_shared::bind::<T>(step(offset)),
        });
        let seek =
            seek_partner::bind(round.mapping, view.layout, subtransforms, length, pass.lines / 2);
        let rest = round.each_value_in(subtransforms, 0..outputs, |offset| {
            let further = root(offset as u64, n) * Complex::new(0.0, -0.5);
            real_post_process::bind::<T>(-step(offset), roots, narrow(further))
        });
        [seek_own(round), last, vec![round.call(seek)], rest].concat()
    });
}
