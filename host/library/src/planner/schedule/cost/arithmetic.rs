//! Counts the instructions of a schedule, roughly.

use crate::planner::kernel::Op;
use crate::planner::limits::WARP;
use crate::planner::schedule::block_schedule::ScheduledKernel;
use crate::planner::schedule::radices::LARGEST_COMPOUND;

/// An expression that costs more has functions such as the sine, whose series are twice as long in `f64`.
const PLAIN_ARITHMETIC: u32 = 16;
/// What a butterfly takes for its addresses and for the line's first element, at each end of Rader's algorithm.
const REORDERING: u32 = 25;

/// Those of a block's threads together, with the idle lanes of their warps, and those of its
/// busiest thread.
pub fn instructions<T>(scheduled: &ScheduledKernel) -> [f64; 2] {
    let ScheduledKernel { kernel, passes, units, threads } = *scheduled;
    let (mut instructions, mut busiest_thread) = (0, 0);
    for &pass in passes {
        let (full_rounds, rest) = (pass.butterflies() / threads, pass.butterflies() % threads);
        let lanes = full_rounds * threads.next_multiple_of(WARP) + rest.next_multiple_of(WARP);
        let each = butterfly_instructions(pass.radix, pass.twiddled_span())
            + REORDERING * u32::from(pass.reorders);
        instructions += lanes * each;
        busiest_thread += pass.rounds(threads) * each;
    }
    for (program, lines) in kernel.programs() {
        let each: u32 = program.ops.iter().map(|op| op_instructions::<T>(op, program.length)).sum();
        // A filter reads and converts each sample once, and its taps once for all its frames.
        let each = each
            + program.taps.as_ref().map_or(0, |taps| {
                2 * taps.each * program.length + 6 * (program.length + taps.each) + 2 * taps.each
            });
        instructions += units * lines * each;
        busiest_thread += units * lines * each / threads;
    }
    [instructions, busiest_thread].map(f64::from)
}

/// About how many instructions a step takes on a line, apart from its butterflies.
fn op_instructions<T>(op: &Op, length: u32) -> u32 {
    let of =
        |cost: u32| cost + cost.saturating_sub(PLAIN_ARITHMETIC) * u32::from(size_of::<T>() == 8);
    match *op {
        Op::Fft | Op::Conjugate | Op::Weigh(..) => 0,
        Op::Map { ref positions, .. } => 2 * (positions.len() as u32).min(length),
        Op::Fold { .. } => 3 * length,
        Op::Evaluate(ref evaluation) => of(evaluation.cost) * length,
        Op::Reduce(ref reduction) => {
            (of(reduction.evaluation.cost) + 3 * reduction.reductions.len() as u32) * length
        }
        Op::Multiply { bound, .. } => 6 * bound.unwrap_or(length).min(length),
        // The product, and the places of each element on both sides of two reorderings.
        Op::Rader(rader) => (2 + 4 * rader.each()) * length + 8 * (rader.prime - 1),
        Op::PhaseTwiddle { .. } => 8 * length,
        Op::FourStepTwiddle { length, .. } | Op::RealPostProcess { length, .. } => 10 * length,
    }
}

/// About how many instructions a butterfly and its twiddles take.
pub fn butterfly_instructions(radix: u32, span: u32) -> u32 {
    if radix.is_power_of_two() && radix > 4 {
        // Three for each value and level, and the roots. The first pass has trivial ones.
        let levels = 3 * radix * radix.ilog2();
        return if span > 1 { levels + 2 * radix - 4 } else { levels - 3 * radix + 4 };
    }
    let twiddles = if span > 1 { 7 * (radix - 1) } else { 0 };
    twiddles + const { transform_instructions() }[radix as usize]
}

/// For each radix: 2.5 a value for each factor of 2, and p + 2 for each other prime factor p.
const fn transform_instructions() -> [u32; LARGEST_COMPOUND as usize + 1] {
    let mut table = [0; LARGEST_COMPOUND as usize + 1];
    let mut radix = 2;
    while radix < table.len() {
        let mut prime = 2;
        while radix % prime != 0 {
            prime += 1;
        }
        let first_step = if prime == 2 { radix * 5 / 2 } else { radix * (prime + 2) };
        table[radix] = first_step as u32 + prime as u32 * table[radix / prime];
        radix += 1;
    }
    table
}
