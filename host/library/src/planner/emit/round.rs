//! One butterfly for each thread, and the steps that reach its values.

use crate::planner::schedule::pass::Pass;
use crate::planner::task::{Index, Variable};
use crate::recipe::{Condition, Step};
use gpu_kernels::layout::{Subtransforms, ThreadMapping};
use gpu_kernels::seek::{seek_butterfly, seek_position};
use gpu_std::stage::Call;
use std::ops::Range;

#[derive(Clone)]
pub struct Round {
    pub pass: Pass,
    /// Its number among the pass's.
    pub number: u32,
    pub mapping: ThreadMapping,
    /// Which threads get a butterfly, if not all do.
    pub condition: Option<Condition>,
    /// Puts the cursor on the thread's line.
    pub seek_line: Call,
    /// As a [`Block`](super::block::Block)'s.
    pub is_shared: bool,
    first_slot: u32,
    /// For a value after the butterfly's last: the one at the end of a real spectrum.
    spare_slot: u32,
    /// The butterflies of a line that it assigns to any thread. Tests of a position often need not be made
    /// for them.
    butterflies: Range<u32>,
    /// How many threads get a butterfly.
    busy: u32,
}

impl Round {
    /// The rounds of a pass.
    pub fn all(
        pass: Pass,
        threads: u32,
        is_shared: bool,
        seek_line: impl Fn(ThreadMapping) -> Call,
    ) -> Vec<Self> {
        let round = |number| {
            let (busy, mapping) =
                (pass.butterflies() - number * threads, pass.mapping(number * threads));
            let condition = (busy < threads).then_some(Condition::ThreadBelow(busy));
            let (first_slot, spare_slot) =
                (number * pass.radix, pass.rounds(threads) * pass.radix + number);
            Self {
                pass,
                number,
                mapping,
                condition,
                seek_line: seek_line(mapping),
                is_shared,
                first_slot,
                spare_slot,
                busy: busy.min(threads),
                butterflies: pass.butterflies_among(number * threads, busy.min(threads)),
            }
        };
        (0..pass.rounds(threads)).map(round).collect()
    }

    /// A call on the butterfly's first value, or on all of them.
    pub fn call(&self, call: Call) -> Step {
        self.call_on(0, call)
    }

    pub fn call_on(&self, value: u32, call: Call) -> Step {
        Step::Call { call, slot: self.slot(value) }
    }

    pub fn slot(&self, value: u32) -> u32 {
        if value < self.pass.radix { self.first_slot + value } else { self.spare_slot }
    }

    /// The thread's line within its block, and its butterfly within that line, as [`ThreadMapping::place`].
    pub fn place(&self) -> (Index, Index) {
        let ThreadMapping { run, runs_done, done, lines_fastest } = self.mapping;
        let number = Index::variable(Variable::Thread, self.busy as usize) + i64::from(done);
        let run = run.get() as i64;
        let (slow, fast) = (number.quotient(run) + i64::from(runs_done), number.remainder(run));
        if lines_fastest == 0 { (slow, fast) } else { (fast, slow) }
    }

    /// Puts the cursor on the thread's line, and on the position of its butterfly.
    pub fn locate(&self, subtransforms: Subtransforms) -> Vec<Step> {
        vec![
            self.call(self.seek_line.clone()),
            self.call(seek_position::bind(self.mapping, subtransforms)),
        ]
    }

    /// A call on some of the butterfly's values.
    pub fn call_on_each(&self, values: impl IntoIterator<Item = u32>, call: Call) -> Step {
        Step::Apply { call, slots: values.into_iter().map(|value| self.slot(value)).collect() }
    }

    /// Steps for the threads that have the first butterfly of a line.
    pub fn at_first_butterfly(&self, steps: Vec<Step>) -> Vec<Step> {
        if self.butterflies.start > 0 {
            return Vec::new();
        }
        let test = (self.butterflies.end > 1).then_some(Condition::PositionIn(0, 1));
        [vec![self.call(seek_butterfly::bind(self.mapping))], only_if(test, steps)].concat()
    }

    /// A call on each value of the butterfly, which is given its distance from the first.
    pub fn each_value(&self, step: u32, stage: impl Fn(i64) -> Call) -> Vec<Step> {
        let call = |r| self.call_on(r, stage(i64::from(r) * i64::from(step)));
        (0..self.pass.radix).map(call).collect()
    }

    /// A call on each value whose position is in a range, which is given its distance from the cursor's
    /// position. A value is tested only if it is in the range for some threads and not for others.
    pub fn each_value_in(
        &self,
        subtransforms: Subtransforms,
        positions: Range<i64>,
        stage: impl Fn(i64) -> Call,
    ) -> Vec<Step> {
        let period = i64::from(self.pass.period(subtransforms));
        // The cursor's position is below `bound(end)` in the butterflies before `end`.
        let element_step = i64::from(subtransforms.element_step);
        let last_subtransform =
            (subtransforms.count.get() as i64 - 1) * i64::from(subtransforms.subtransform_step);
        let bound = |end: u32| last_subtransform + (i64::from(end) - 1) * element_step + 1;
        let (least, most) =
            (i64::from(self.butterflies.start) * element_step, bound(self.butterflies.end));
        // Only interleaved sub-transforms have a value after their last.
        let has_spare = bound(self.pass.butterflies_per_line()) == period;
        let value = |r: u32| {
            let offset = i64::from(r) * period;
            let [from, to] =
                [positions.start, positions.end].map(|at| (at - offset).clamp(least, most));
            let test =
                (to - from < most - least).then_some(Condition::PositionIn(from as u32, to as u32));
            let call = || vec![self.call_on(r, stage(offset))];
            (from < to && (r < self.pass.radix || has_spare)).then(|| only_if(test, call()))
        };
        (0..=self.pass.radix).filter_map(value).flatten().collect()
    }
}

pub fn only_if(condition: Option<Condition>, steps: Vec<Step>) -> Vec<Step> {
    match condition {
        Some(condition) if !steps.is_empty() => vec![Step::If { condition, steps }],
        _ => steps,
    }
}

/// The steps of each round, in the threads that have a butterfly in it.
pub fn each_round(rounds: &[Round], steps_of: impl Fn(&Round) -> Vec<Step>) -> Vec<Step> {
    rounds.iter().flat_map(|round| only_if(round.condition, steps_of(round))).collect()
}
