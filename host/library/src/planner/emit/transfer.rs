//! Writes the steps that load or store the ranges of a line, in device memory or in shared memory.

use super::round::{Round, each_round, only_if};
use crate::Real;
use crate::planner::kernel::{End, IndexRange, Indexing, Lines, Orientation, Part};
use crate::planner::schedule::exchange::SharedView;
use crate::recipe::{Condition, Step};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::{SharedLayout, Spacing, Subtransforms};
use gpu_kernels::pointwise::zero;
use gpu_kernels::sample::{store_sample, store_sample_part};
use gpu_kernels::seek::{jump, seek, seek_lap, seek_shared};
use gpu_kernels::transfer::*;
use gpu_std::stage::{Bind, Call, lifted_if};

#[derive(Clone, Copy)]
pub enum Direction {
    Load,
    Store,
}

impl Direction {
    /// Which of a kernel's two ends it is.
    pub fn end(self) -> End {
        if matches!(self, Self::Store) { End::Target } else { End::Source }
    }
}

#[derive(Clone, Copy)]
pub enum Memory<'a> {
    Global(&'a Lines),
    Shared(SharedView),
}

/// A load or a store by all the rounds of a pass.
#[derive(Clone, Copy)]
pub struct Transfer<'a> {
    pub direction: Direction,
    pub memory: Memory<'a>,
    pub rounds: &'a [Round],
    /// Whether a block can have lines that are not in this memory.
    pub may_run_out: bool,
}

/// What one instruction moves: a complex value, or the part with this number.
pub type Portion = Option<usize>;

impl Transfer<'_> {
    /// Moves the ranges of a load or a store, without their weights. What a load does not reach is zero.
    pub fn ranges<T: Real>(self, indexing: &Indexing) -> Vec<Step> {
        let joined = indexing.ranges.joined();
        let has_pairs = joined.iter().any(|range| range.part == Part::Pair);
        let is_computed = matches!(self.memory, Memory::Global(Lines { is_computed: true, .. }));
        let rounds = if is_computed { &[] } else { self.rounds };
        let moves = self.by_alignment::<T>(has_pairs, |paired| {
            each_round(rounds, |round| {
                let moves =
                    joined.iter().flat_map(|range| self.moves::<T>(round, indexing, range, paired));
                self.guarded(
                    round,
                    round.locate(indexing.subtransforms).into_iter().chain(moves).collect(),
                )
            })
        });
        if matches!(self.direction, Direction::Load) {
            [self.zeros::<T>(), moves].concat()
        } else {
            moves
        }
    }

    /// Keeps steps from the lines that are past the end of the batch.
    pub fn guarded(self, round: &Round, steps: Vec<Step>) -> Vec<Step> {
        [vec![round.call(round.seek_line.clone())], only_if(self.room_over(0), steps)].concat()
    }

    /// Moves every value of a view as it is.
    pub fn plain<T: Real>(direction: Direction, view: SharedView, rounds: &[Round]) -> Vec<Step> {
        let transfer =
            Transfer { direction, memory: Memory::Shared(view), rounds, may_run_out: false };
        let portion = (view.width == 1).then_some(0);
        let moves = each_round(rounds, |round| {
            let seek = round.call(seek_shared::bind(round.mapping, view.layout));
            [vec![seek], round.each_value(view.step, |step| transfer.access::<T>(portion, step))]
                .concat()
        });
        if matches!(direction, Direction::Load) && portion.is_some() {
            [transfer.zeros::<T>(), moves].concat()
        } else {
            moves
        }
    }

    /// Moves a flat pass's values, each of `width` real numbers, to or from device memory.
    ///
    /// Its rounds are evenly spaced, so all use the first one's cursor. Each lies within the branch of
    /// the one before, which lets them share its address register too.
    pub fn flat<T: Real>(self, origin: i64, width: i64, complex: bool) -> Vec<Step> {
        let moves = self.by_alignment::<T>(width == 2 && !complex, |paired| {
            let (portions, index_reals): (&[Portion], _) = match width {
                1 => (&[Some(0)], 1),
                _ if complex || paired => (&[None], 2),
                _ => (&[Some(0), Some(1)], 1),
            };
            let nested = self.rounds.iter().rfold(Vec::new(), |later, round| {
                let at = (origin + i64::from(round.mapping.runs_done) * width) / index_reals;
                let access = |(&portion, step)| round.call(self.access::<T>(portion, step));
                let steps = portions.iter().zip(at..).map(access).chain(later).collect();
                only_if(round.condition, only_if(self.room_over(round.mapping.runs_done), steps))
            });
            let first = &self.rounds[0];
            let seek = first.call(seek::bind(width / index_reals, 0i64));
            [first.locate(Subtransforms::single()), vec![seek], nested].concat()
        });
        if matches!(self.direction, Direction::Load) {
            [self.zeros::<T>(), moves].concat()
        } else {
            moves
        }
    }

    pub fn zeros<T: Real>(self) -> Vec<Step> {
        let slots = |round: &Round| {
            (0..=round.pass.radix).map(|r| round.call_on(r, zero::bind::<T>())).collect()
        };
        each_round(self.rounds, slots)
    }

    /// `moves` is told whether two neighbouring reals can move as one complex value. A buffer of reals
    /// need not be aligned for that, so the kernel has both kinds of steps, and looks at its address.
    pub fn by_alignment<T>(self, has_pairs: bool, moves: impl Fn(bool) -> Vec<Step>) -> Vec<Step> {
        match self.memory {
            Memory::Shared(view) => moves(view.width == 2 && view.stride == 1),
            Memory::Global(lines) if has_pairs && (lines.has_pairs() || self.is_flat()) => {
                let (buffer, bytes) = (lines.buffer, 2 * lines.real_bytes::<T>());
                let aligned = only_if(Some(Condition::Aligned(buffer, bytes)), moves(true));
                [aligned, only_if(Some(Condition::Misaligned(buffer, bytes)), moves(false))]
                    .concat()
            }
            Memory::Global(_) => moves(false),
        }
    }

    fn is_flat(self) -> bool {
        self.rounds[0].pass.orientation == Orientation::Flat
    }

    fn moves<T: Real>(
        self,
        round: &Round,
        indexing: &Indexing,
        range: IndexRange,
        paired: bool,
    ) -> Vec<Step> {
        let (origin, stride) = match self.memory {
            Memory::Global(lines) => (lines.origin, lines.stride),
            Memory::Shared(view) => (0, view.stride.into()),
        };
        // Each with the real numbers from the element to it.
        let portions: &[(Portion, i64)] = match range.part {
            Part::Whole => &[(None, 0)],
            Part::Pair if paired && range.start % 2 == 0 => &[(None, 0)],
            Part::Pair => &[(Some(0), 0), (Some(1), stride)],
            Part::Re => &[(Some(0), 0)],
            Part::Im => &[(Some(1), indexing.complex.into())],
        };
        let index_reals = if portions[0].0.is_none() { 2 } else { 1 };
        let mut steps = self.seek(round, range.slope * stride / index_reals, index_reals);
        for &(portion, past) in portions {
            steps.extend(round.each_value_in(
                indexing.subtransforms,
                range.from..range.to,
                |offset| {
                    // A sum that wraps here wraps back in the kernel, where the position is added.
                    let element = i128::from(range.start + range.slope * offset);
                    let step = (element * i128::from(stride) + i128::from(origin + past))
                        / i128::from(index_reals);
                    self.access::<T>(portion, step as i64)
                },
            ));
        }
        steps
    }

    /// Puts the cursor `slope` times its position into its line. An index counts `index_reals` real
    /// numbers.
    pub fn seek(self, round: &Round, slope: i64, index_reals: i64) -> Vec<Step> {
        let calls = match self.memory {
            Memory::Shared(view) => {
                let Spacing { group, step, jump } = view.layout.lines;
                let [step, jump] =
                    [step, jump].map(|far| far * view.width as i32 / index_reals as i32);
                let butterflies = Spacing { step: slope as i32, ..view.layout.butterflies };
                let layout = SharedLayout { lines: Spacing { group, step, jump }, butterflies };
                vec![seek_shared::bind(round.mapping, layout)]
            }
            Memory::Global(lines) => {
                let iteration_stride = lines
                    .iteration_stride
                    .map(|iteration_stride| seek_lap::bind(iteration_stride / index_reals));
                let (dimensions, mut group) = (lines.dimensions(), 1);
                let distance = |distance: i64| lifted_if(round.is_shared, distance);
                let jumps = dimensions.windows(2).map(|pair| {
                    group *= pair[0].count;
                    jump::bind(
                        Divisor::new(group),
                        distance((pair[1].stride - pair[0].span()) / index_reals),
                    )
                });
                [seek::bind(distance(dimensions[0].stride / index_reals), slope)]
                    .into_iter()
                    .chain(jumps)
                    .chain(iteration_stride)
                    .collect()
            }
        };
        calls.into_iter().map(|call| round.call(call)).collect()
    }

    pub fn access<T: Real>(self, portion: Portion, step: impl Bind<i64>) -> Call {
        let Memory::Global(&Lines { buffer, encoding, .. }) = self.memory else {
            return match (self.direction, portion) {
                (Direction::Store, None) => store_shared::bind::<T>(step),
                (Direction::Store, Some(part)) => store_shared_part::bind::<T>(part, step),
                (_, None) => load_shared::bind::<T>(step),
                (_, Some(part)) => load_shared_part::bind::<T>(part, step),
            };
        };
        match (self.direction, encoding, portion) {
            (Direction::Load, None, None) => load::bind::<T>(buffer, step),
            (Direction::Load, None, Some(part)) => load_part::bind::<T>(part, buffer, step),
            (Direction::Load, Some(encoding), None) => {
                load_sample::bind::<T>(buffer, encoding, step)
            }
            (Direction::Load, Some(encoding), Some(part)) => {
                load_sample_part::bind::<T>(part, buffer, encoding, step)
            }
            (Direction::Store, None, None) => store::bind::<T>(buffer, step),
            (Direction::Store, None, Some(part)) => store_part::bind::<T>(part, buffer, step),
            (Direction::Store, Some(encoding), None) => {
                store_sample::bind::<T>(buffer, encoding.format, step)
            }
            (Direction::Store, Some(encoding), Some(part)) => {
                store_sample_part::bind::<T>(part, buffer, encoding.format, step)
            }
        }
    }

    fn room_over(self, lines: u32) -> Option<Condition> {
        self.may_run_out.then_some(Condition::RoomOver(lines))
    }
}
