//! Writes the steps that load or store the pieces of a line, in device memory or in shared memory.

mod filtered;

use super::exchange::Side;
use super::leg::End;
use super::pass::Course;
use super::piece::{Part, Piece};
use super::port::{Fence, Port};
use super::round::{Round, each_round, only_if};
use super::touch::Visit;
use crate::Real;
use crate::recipe::{Condition, Step};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::{SharedLayout, Spacing, Strands};
use gpu_kernels::phase::whiten;
use gpu_kernels::pointwise::{keep_real, multiply_element, zero};
use gpu_kernels::seek::{jump, seek, seek_across, seek_lap, seek_shared, seek_start, step_on};
use gpu_kernels::spectra::subtract_mean;
use gpu_kernels::transfer::*;
use gpu_std::stage::{Call, Start};

#[derive(Clone, Copy)]
pub enum Way<'a> {
    Load,
    Store,
    /// Neither, but something else at each element's place.
    Visit(&'a Visit),
}

impl Way<'_> {
    /// Which of a sweep's two ends it is.
    pub fn end(self) -> usize {
        matches!(self, Self::Store).into()
    }
}

#[derive(Clone, Copy)]
pub enum Memory<'a> {
    Global(&'a Port),
    Shared(Side),
}

/// A load or a store by all the rounds of a pass.
#[derive(Clone, Copy)]
pub struct Transfer<'a> {
    pub way: Way<'a>,
    pub memory: Memory<'a>,
    pub rounds: &'a [Round],
    /// Whether a block can have lines that are not in this memory.
    pub may_run_out: bool,
}

/// What one instruction moves: a complex value, or the part with this number.
type Portion = Option<usize>;

impl Transfer<'_> {
    /// Moves the pieces of an end, without their weights. What a load does not reach is zero.
    pub fn pieces<T: Real>(self, end: &End) -> Vec<Step> {
        let joined = end.pieces.joined();
        let has_pairs = joined.iter().any(|piece| piece.part == Part::Pair);
        let moves = self.by_alignment::<T>(has_pairs, |paired| {
            each_round(self.rounds, |round| {
                let moves = |round: &Round| {
                    let moves =
                        joined.iter().flat_map(|piece| self.moves::<T>(round, end, piece, paired));
                    round.locate(end.strands).into_iter().chain(moves).collect()
                };
                self.guarded(
                    round,
                    end.kept.map_or_else(|| moves(round), |kept| first_values(round, kept, moves)),
                )
            })
        });
        if matches!(self.way, Way::Load) { [self.zeros::<T>(), moves].concat() } else { moves }
    }

    /// Keeps steps from the lines that are past the end of the batch, or beyond a fence.
    fn guarded(self, round: &Round, steps: Vec<Step>) -> Vec<Step> {
        let steps = match self.memory {
            Memory::Global(&Port {
                fence: Some(Fence { within, blocks, lines: [from, to] }),
                ..
            }) => {
                let inside = only_if(Some(Condition::PositionIn(from, to)), steps);
                [vec![round.call(seek_across::bind(within, blocks))], inside].concat()
            }
            _ => steps,
        };
        [vec![round.call(round.seek_line.clone())], only_if(self.room_over(0), steps)].concat()
    }

    /// Moves every value of a side as it is.
    pub fn plain<T: Real>(way: Way, side: Side, rounds: &[Round]) -> Vec<Step> {
        let transfer = Transfer { way, memory: Memory::Shared(side), rounds, may_run_out: false };
        let portion = (side.width == 1).then_some(0);
        let moves = each_round(rounds, |round| {
            let seek = round.call(seek_shared::bind(round.deal, side.layout));
            [vec![seek], round.each_value(side.step, |step| transfer.access::<T>(portion, step))]
                .concat()
        });
        if matches!(way, Way::Load) && portion.is_some() {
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
        if matches!(self.way, Way::Load) { [self.zeros::<T>(), moves].concat() } else { moves }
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
            Memory::Global(port) if has_pairs && (port.has_pairs() || self.is_flat()) => {
                let (buffer, bytes) = (port.buffer, 2 * port.real_bytes::<T>());
                let aligned = only_if(Some(Condition::Aligned(buffer, bytes)), moves(true));
                [aligned, only_if(Some(Condition::Misaligned(buffer, bytes)), moves(false))]
                    .concat()
            }
            Memory::Global(_) => moves(false),
        }
    }

    fn is_flat(self) -> bool {
        self.rounds[0].pass.course == Course::Flat
    }

    fn moves<T: Real>(self, round: &Round, end: &End, piece: Piece, paired: bool) -> Vec<Step> {
        let (origin, stride) = match self.memory {
            Memory::Global(port) => (port.origin, port.stride),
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
        if end.by_strand {
            steps = [round.locate(Strands::single()), steps, round.locate(end.strands)].concat();
        }
        let apart = if end.by_strand { end.strands.element_step.into() } else { 1 };
        for &(portion, past) in portions {
            steps.extend(round.calls_in(end.strands, piece.from..piece.to, |offset| {
                // A sum that wraps here wraps back in the kernel, where the position is added.
                let element = i128::from(piece.start + piece.slope * offset / apart);
                let step =
                    (element * i128::from(stride) + i128::from(origin + past)) / i128::from(unit);
                match self.way {
                    Way::Visit(Visit::Stages(stages)) => {
                        around_stages::<T>(stages, portion, step as i64)
                    }
                    _ => vec![self.access::<T>(portion, step as i64)],
                }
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
            Memory::Global(port) => {
                let lap = port.lap.map(|lap| seek_lap::bind(lap / unit));
                let numbers = matches!(self.way, Way::Visit(Visit::Stages(_)));
                let start = numbers.then(|| seek_start::bind(Start, port.pitch / unit));
                let (digits, mut group) = (port.digits(), 1);
                let jumps = digits.windows(2).map(|pair| {
                    group *= pair[0].count;
                    jump::bind(Divisor::new(group), (pair[1].stride - pair[0].span()) / unit)
                });
                [seek::bind(digits[0].stride / unit, slope)]
                    .into_iter()
                    .chain(jumps)
                    .chain(lap)
                    .chain(start)
                    .collect()
            }
        };
        calls.into_iter().map(|call| round.call(call)).collect()
    }

    fn access<T: Real>(self, portion: Portion, step: i64) -> Call {
        let Memory::Global(&Port { buffer, encoding, .. }) = self.memory else {
            return match (self.way, portion) {
                (Way::Store, None) => store_shared::bind::<T>(step),
                (Way::Store, Some(part)) => store_shared_part::bind::<T>(part, step),
                (_, None) => load_shared::bind::<T>(step),
                (_, Some(part)) => load_shared_part::bind::<T>(part, step),
            };
        };
        match (self.way, encoding, portion) {
            (Way::Load, None, None) => load::bind::<T>(buffer, step),
            (Way::Load, None, Some(part)) => load_part::bind::<T>(part, buffer, step),
            (Way::Load, Some(encoding), None) => load_sample::bind::<T>(buffer, encoding, step),
            (Way::Load, Some(encoding), Some(part)) => {
                load_sample_part::bind::<T>(part, buffer, encoding, step)
            }
            (Way::Store, _, None) => store::bind::<T>(buffer, step),
            (Way::Store, _, Some(part)) => store_part::bind::<T>(part, buffer, step),
            (Way::Visit(&Visit::SubtractMean { pairs }), ..) => {
                subtract_mean::bind::<T>(pairs.into(), buffer, step)
            }
            (Way::Visit(Visit::Whiten), ..) => whiten::bind::<T>(buffer, step),
            (Way::Visit(_), ..) => multiply_element::bind::<T>(buffer, step),
        }
    }

    fn room_over(self, lines: u32) -> Option<Condition> {
        self.may_run_out.then_some(Condition::RoomOver(lines))
    }
}

/// The moves of only the first `kept` values of each line.
fn first_values(round: &Round, kept: u32, moves: impl Fn(&Round) -> Vec<Step>) -> Vec<Step> {
    let period = round.pass.butterflies_per_line();
    let (whole, rest) = (kept / period, kept % period);
    let last = if rest > 0 { moves(&round.only(whole..whole + 1)) } else { Vec::new() };
    let last = only_if(Some(Condition::PositionIn(0, rest)), last);
    [moves(&round.only(0..whole)), round.locate(Strands::single()), last].concat()
}

/// A user's stages, with the cursor on the very element. They see a real one with no imaginary part.
fn around_stages<T: Real>(stages: &[Call], portion: Portion, step: i64) -> Vec<Call> {
    let real = portion.map(|_| keep_real::bind::<T>(T::one()));
    let each = stages.iter().flat_map(|stage| [Some(stage.clone()), real.clone()]);
    let calls = [Some(step_on::bind(step)), real.clone()].into_iter().chain(each);
    calls.flatten().chain([step_on::bind(step.wrapping_neg())]).collect()
}
