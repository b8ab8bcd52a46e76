//! Writes the load of a polyphase filter bank, in which each value is a sum over taps.

use super::{Memory, Transfer};
use crate::Real;
use crate::planner::leg::{End, Taps};
use crate::planner::port::{Digit, Port};
use crate::planner::round::{Round, each_round};
use crate::recipe::Step;
use gpu_kernels::divisor::Divisor;
use gpu_kernels::spectra::{add_tap, seek_branch};
use gpu_std::stage::TableId;

impl Transfer<'_> {
    /// The taps are added in the order of the samples.
    pub fn filtered<T: Real>(self, end: &End, taps: &Taps, table: TableId) -> Vec<Step> {
        let Memory::Global(port @ &Port { encoding: Some(encoding), .. }) = self.memory else {
            unreachable!("a filter reads samples");
        };
        let (parts, &Taps { branches, each, turns, .. }) = (end.parts(), taps);
        // The branch is the cursor's position, in the samples as in the taps.
        let port = &Port { inner: vec![Digit::new(branches, 0)], ..port.clone() };
        let frames = Transfer { memory: Memory::Global(port), ..self };
        let branch =
            seek_branch::bind(Divisor::new(branches), Divisor::new(turns), branches / turns);
        let add = |round: &Round, sample: u32, frame: u32| {
            let step = i64::from(sample) * port.stride / parts;
            let tap = i64::from((sample - frame) * branches);
            round.call_on(
                frame,
                add_tap::bind::<T>(parts as usize, port.buffer, encoding, step, table, tap),
            )
        };
        let sums = each_round(self.rounds, |round| {
            let mut steps =
                [vec![round.call(branch.clone())], frames.seek(round, 1, parts)].concat();
            for sample in 0..round.pass.radix + each - 1 {
                let reached = (sample + 1).saturating_sub(each)..round.pass.radix.min(sample + 1);
                steps.extend(reached.map(|frame| add(round, sample, frame)));
            }
            self.guarded(round, steps)
        });
        [self.zeros::<T>(), sums].concat()
    }
}
