//! Writes the steps that load or store the pieces of a line, in device memory or in shared memory.

use super::exchange::Side;
use super::leg::End;
use super::pass::Course;
use super::piece::{Part, Piece};
use super::port::Port;
use super::round::{Round, each_round, only_if};
use crate::Real;
use crate::recipe::{Condition, Step};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::{SharedLayout, Spacing, Strands};
use gpu_kernels::pointwise::{conjugate, keep_real, scale, zero};
use gpu_kernels::seek::{jump, seek, seek_shared};
use gpu_kernels::transfer::*;
use gpu_std::stage::Call;

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Load,
    Store,
}

#[derive(Clone, Copy)]
pub enum Memory<'a> {
    /// It `may_run_out` if a block can have lines that the batch does not.
    Global {
        port: &'a Port,
        may_run_out: bool,
    },
    Shared(Side),
}

/// A load or a store by all the rounds of a pass.
#[derive(Clone, Copy)]
pub struct Transfer<'a> {
    pub way: Way,
    pub memory: Memory<'a>,
    pub rounds: &'a [Round],
}

/// What one instruction moves: a complex value, or the part with this number.
type Portion = Option<usize>;

impl Transfer<'_> {
    /// Moves and weighs the pieces of an end. What a load does not reach is zero.
    pub fn pieces<T: Real>(self, end: &End) -> Vec<Step> {
        let weights = each_round(self.rounds, |round| weigh::<T>(round, end));
        let joined = end.pieces.joined();
        let has_pairs = end.pieces.iter().any(|piece| piece.part == Part::Pair);
        let moves = self.by_alignment::<T>(has_pairs, |paired| {
            each_round(self.rounds, |round| {
                let moves =
                    joined.iter().flat_map(|piece| self.moves::<T>(round, end, piece, paired));
                [round.locate(end.strands), only_if(self.room_over(0), moves.collect())].concat()
            })
        });
        match self.way {
            Way::Load => [self.zeros::<T>(), moves, weights].concat(),
            Way::Store => [weights, moves].concat(),
        }
    }

    /// Moves every value of a side as it is.
    pub fn plain<T: Real>(way: Way, side: Side, rounds: &[Round]) -> Vec<Step> {
        let transfer = Transfer { way, memory: Memory::Shared(side), rounds };
        let portion = (side.width == 1).then_some(0);
        let moves = each_round(rounds, |round| {
            let seek = round.call(seek_shared::bind(round.deal, side.layout));
            [vec![seek], round.each_value(side.step, |step| transfer.access::<T>(portion, step))]
                .concat()
        });
        if way == Way::Load && portion.is_some() {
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
            let (portions, unit): (&[Portion], _) = match width {
                1 => (&[Some(0)], 1),
                _ if complex || paired => (&[None], 2),
                _ => (&[Some(0), Some(1)], 1),
            };
            let nested = self.rounds.iter().rfold(Vec::new(), |later, round| {
                let at = (origin + i64::from(round.deal.runs_dealt) * width) / unit;
                let access = |(&portion, step)| round.call(self.access::<T>(portion, step));
                let steps = portions.iter().zip(at..).map(access).chain(later).collect();
                only_if(round.condition, only_if(self.room_over(round.deal.runs_dealt), steps))
            });
            let first = &self.rounds[0];
            let seek = first.call(seek::bind(width / unit, 0i64));
            [first.locate(Strands::single()), vec![seek], nested].concat()
        });
        if self.way == Way::Load { [self.zeros::<T>(), moves].concat() } else { moves }
    }

    fn zeros<T: Real>(self) -> Vec<Step> {
        let slots = |round: &Round| {
            (0..=round.pass.radix).map(|r| round.call_on(r, zero::bind::<T>())).collect()
        };
        each_round(self.rounds, slots)
    }

    /// `moves` is told whether two neighbouring reals can move as one complex value. A buffer of reals
    /// need not be aligned for that, so the kernel has both kinds of steps, and looks at its address.
    fn by_alignment<T>(self, has_pairs: bool, moves: impl Fn(bool) -> Vec<Step>) -> Vec<Step> {
        match self.memory {
            Memory::Shared(side) => moves(side.width == 2 && side.stride == 1),
            Memory::Global { port, .. } if has_pairs && (port.has_pairs() || self.is_flat()) => {
                let (buffer, bytes) = (port.buffer, super::element_bytes::<T>());
                let aligned = only_if(Some(Condition::Aligned(buffer, bytes)), moves(true));
                [aligned, only_if(Some(Condition::Misaligned(buffer, bytes)), moves(false))]
                    .concat()
            }
            Memory::Global { .. } => moves(false),
        }
    }

    fn is_flat(self) -> bool {
        self.rounds[0].pass.course == Course::Flat
    }

    fn moves<T: Real>(self, round: &Round, end: &End, piece: Piece, paired: bool) -> Vec<Step> {
        let (origin, stride) = match self.memory {
            Memory::Global { port, .. } => (port.origin, port.stride),
            Memory::Shared(side) => (0, side.stride.into()),
        };
        // Each with the real numbers from the element to it.
        let portions: &[(Portion, i64)] = match piece.part {
            Part::Whole => &[(None, 0)],
            Part::Pair if paired && piece.start % 2 == 0 => &[(None, 0)],
            Part::Pair => &[(Some(0), 0), (Some(1), stride)],
            Part::Re => &[(Some(0), 0)],
            Part::Im => &[(Some(1), end.complex.into())],
        };
        let unit = if portions[0].0.is_none() { 2 } else { 1 };
        let mut steps = self.seek(round, piece.slope * stride / unit, unit);
        for &(portion, past) in portions {
            steps.extend(round.each_value_in(end.strands, piece.from..piece.to, |offset| {
                // A sum that wraps here wraps back in the kernel, where the position is added.
                let element = i128::from(piece.start + piece.slope * offset);
                let step =
                    (element * i128::from(stride) + i128::from(origin + past)) / i128::from(unit);
                self.access::<T>(portion, step as i64)
            }));
        }
        steps
    }

    /// Puts the cursor `slope` times its position into its line. An index counts `unit` real numbers.
    fn seek(self, round: &Round, slope: i64, unit: i64) -> Vec<Step> {
        let calls = match self.memory {
            Memory::Shared(side) => {
                let Spacing { group, step, jump } = side.layout.lines;
                let [step, jump] = [step, jump].map(|far| far * side.width as i32 / unit as i32);
                let butterflies = Spacing { step: slope as i32, ..side.layout.butterflies };
                let layout = SharedLayout { lines: Spacing { group, step, jump }, butterflies };
                vec![seek_shared::bind(round.deal, layout)]
            }
            Memory::Global { port, .. } => {
                let (digits, mut group) = (port.digits(), 1);
                let jumps = digits.windows(2).map(|pair| {
                    group *= pair[0].count;
                    jump::bind(Divisor::new(group), (pair[1].stride - pair[0].span()) / unit)
                });
                [seek::bind(digits[0].stride / unit, slope)].into_iter().chain(jumps).collect()
            }
        };
        calls.into_iter().map(|call| round.call(call)).collect()
    }

    fn access<T: Real>(self, portion: Portion, step: i64) -> Call {
        let buffer = match self.memory {
            Memory::Global { port, .. } => Some(port.buffer),
            Memory::Shared(_) => None,
        };
        match (self.way, buffer, portion) {
            (Way::Load, Some(buffer), None) => load::bind::<T>(buffer, step),
            (Way::Store, Some(buffer), None) => store::bind::<T>(buffer, step),
            (Way::Load, Some(buffer), Some(part)) => load_part::bind::<T>(part, buffer, step),
            (Way::Store, Some(buffer), Some(part)) => store_part::bind::<T>(part, buffer, step),
            (Way::Load, None, None) => load_shared::bind::<T>(step),
            (Way::Store, None, None) => store_shared::bind::<T>(step),
            (Way::Load, None, Some(part)) => load_shared_part::bind::<T>(part, step),
            (Way::Store, None, Some(part)) => store_shared_part::bind::<T>(part, step),
        }
    }

    fn room_over(self, lines: u32) -> Option<Condition> {
        matches!(self.memory, Memory::Global { may_run_out: true, .. })
            .then_some(Condition::RoomOver(lines))
    }
}

fn weigh<T: Real>(round: &Round, end: &End) -> Vec<Step> {
    let weighed = end.pieces.iter().filter(|piece| piece.weight != [1.0; 2]);
    let steps = weighed.flat_map(|piece| {
        round.each_value_in(end.strands, piece.from..piece.to, |_| match piece.weight {
            [1.0, -1.0] => conjugate::bind::<T>(),
            [re, 0.0] => keep_real::bind::<T>(T::narrow(re)),
            [re, im] => scale::bind::<T>(T::narrow(re), T::narrow(im)),
        })
    });
    match steps.collect::<Vec<_>>() {
        steps if steps.is_empty() => steps,
        steps => [round.locate(end.strands), steps].concat(),
    }
}
