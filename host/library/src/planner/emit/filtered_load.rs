//! Writes the load of a polyphase filter bank, in which each value is a sum over taps.

use super::round::{Round, each_round};
use super::transfer::{Memory, Transfer};
use crate::Real;
use crate::planner::kernel::{Dimension, Indexing, Lines, Taps};
use crate::recipe::Step;
use gpu_kernels::divisor::Divisor;
use gpu_kernels::polyphase::{add_tap, seek_branch};
use gpu_kernels::sample::Encoding;

/// The taps are added in the order of the samples.
pub fn filtered_load<T: Real>(transfer: Transfer, indexing: &Indexing, taps: &Taps) -> Vec<Step> {
    let Memory::Global(lines) = transfer.memory else { unreachable!("a filter reads samples") };
    let encoding = lines.encoding.unwrap_or(Encoding { format: T::FORMAT, zero: 0.0 });
    let (parts, &Taps { table, branches, each, oversampling }) = (indexing.parts(), taps);
    // The branch is the cursor's position, in the samples as in the taps.
    let lines = &Lines { inner: vec![Dimension::new(branches, 0)], ..lines.clone() };
    let frames = Transfer { memory: Memory::Global(lines), ..transfer };
    let branch = seek_branch::bind(
        Divisor::new(branches),
        Divisor::new(oversampling),
        branches / oversampling,
    );
    let add = |round: &Round, sample: u32, frame: u32| {
        let step = i64::from(sample) * lines.stride / parts;
        let tap = i64::from((sample - frame) * branches);
        round.call_on(
            frame,
            add_tap::bind::<T>(parts as usize, lines.buffer, encoding, step, table, tap),
        )
    };
    let sums = each_round(transfer.rounds, |round| {
        let mut steps = [vec![round.call(branch.clone())], frames.seek(round, 1, parts)].concat();
        for sample in 0..round.pass.radix + each - 1 {
            let reached = (sample + 1).saturating_sub(each)..round.pass.radix.min(sample + 1);
            steps.extend(reached.map(|frame| add(round, sample, frame)));
        }
        transfer.guarded(round, steps)
    });
    [transfer.zeros::<T>(), sums].concat()
}
