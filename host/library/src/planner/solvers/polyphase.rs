//! Reduces a polyphase filter bank to one kernel, whose unit is a tile of frames.
//!
//! The bank is two tasks: a sum over each branch's taps, and a transform of each frame. The kernel's first
//! program goes down the branches. A thread filters one for all the tile's frames, which share most of
//! their samples. The second program transforms each frame. With oversampling, neighbouring tiles take
//! turns in time, so that the frames of one are a whole transform apart.

use super::context::Context;
use super::transform::bluestein::{Pruning, program_lengths};
use super::transform::subproblem::{Boundary, Subproblem};
use crate::planner::kernel::{
    BlockProgram, Dimension, Ends, IndexRange, IndexRanges, Indexing, Kernel, Lines, Part, Taps,
};
use crate::planner::task::{
    Access, Chain, Index, Operation, Reduce, Reducer, Source, Term, Variable,
};
use crate::program::{Map, Reduction, Transform};
use crate::{Kind, Real};
use gpu_kernels::layout::Subtransforms;
use gpu_kernels::sample::Encoding;
use gpu_std::stage::Buffer;

/// The most frames that a thread filters at once.
pub const MOST_FRAMES: usize = 16;
/// A thread holds all the taps of its branch in registers.
pub const MOST_TAPS: usize = 32;
/// The most tiles that take turns.
pub const MOST_OVERSAMPLING: usize = 8;

struct Bank {
    taps: Taps,
    frames: u32,
    samples: Array,
    encoding: Encoding,
    channels: Array,
    /// From one channel to the next in those, and from one frame to the next.
    steps: [i64; 2],
}

#[derive(Clone, Copy)]
struct Array {
    buffer: Buffer,
    complex: bool,
    /// The elements from one item to the next.
    pitch: i64,
}

/// The kernel, if these tasks are a filter bank whose frame fits a block. Only `chain` may read the `sums`.
pub fn solve<T: Real>(context: Context, sums: &Reduce, chain: &Chain) -> Option<Vec<Kernel>> {
    let bank = Bank::recognise::<T>(sums, chain)?;
    let (Taps { branches, oversampling, .. }, capacity) = (bank.taps, context.capacity::<T>());
    let padded = *program_lengths(branches, Pruning::none(branches), capacity).first()?;
    let frames = (0..=MOST_FRAMES.ilog2()).map(|bits| 1 << bits);
    let candidates = frames.filter(|frames| frames * padded <= capacity).map(|frames| {
        let turns = oversampling.min(1 << (capacity / (frames * padded)).ilog2());
        vec![bank.kernel(frames, padded).interleaving(turns)]
    });
    Some(context.choose::<T>(candidates.collect()))
}

impl Bank {
    /// Takes its numbers from the tasks, and compares each of their indices with what those should give.
    fn recognise<T: Real>(sums: &Reduce, chain: &Chain) -> Option<Self> {
        let (&[frames, each, n], [1], [reducer]) =
            (&sums.shape[..], &sums.axes[..], &sums.reducers[..])
        else {
            return None;
        };
        let (samples, taps) = factors(sums, reducer)?;
        let hop = usize::try_from(samples.index.factor(Variable::Axis(0))).ok()?;
        let oversampling = n.checked_div(hop)?;
        let is_in_range = each <= MOST_TAPS
            && oversampling * hop == n
            && MOST_OVERSAMPLING.is_multiple_of(oversampling)
            && frames.is_multiple_of(MOST_FRAMES * oversampling);
        let Source::Table(table) = taps.source else { return None };

        let [frame, lap, branch] = Index::axes(&sums.shape).try_into().ok()?;
        let (count, hop) = (n as i64, hop as i64);
        let tap = lap * count + branch.clone();
        let sheared = (branch.clone() - frame.remainder(count) * hop).remainder(count);
        let centred = (branch + count / 2).remainder(count);
        let read = |variable| (variable == Variable::Axis(2)).then(|| sheared.clone());
        let is_bank = (&taps.index, &taps.bounds[..], taps.encoding) == (&tap, &[], None)
            && chain.shape == [frames, 1, n]
            && only_transforms(chain, &reducer.target.substitute(&read));
        let in_target = |steps @ [down, along]: [i64; 2]| {
            let place = centred.clone() * down + frame.clone() * along;
            Some((Array::at(&chain.target, place)?, steps))
        };
        let (channels, steps) = [[frames as i64, 1], [1, count]].into_iter().find_map(in_target)?;
        let bank = Self {
            taps: Taps {
                table,
                branches: n.try_into().ok()?,
                each: each as u32,
                oversampling: oversampling as u32,
            },
            frames: frames.try_into().ok()?,
            samples: Array::at(samples, frame * hop + tap)?,
            encoding: samples.encoding.unwrap_or(Encoding { format: T::FORMAT, zero: 0.0 }),
            channels,
            steps,
        };
        (is_in_range && is_bank).then_some(bank)
    }

    /// For tiles of so many `frames`, whose transforms have a `padded` length.
    fn kernel(&self, frames: u32, padded: u32) -> Kernel {
        let Self { taps: Taps { branches: n, oversampling: turns, .. }, samples, channels, .. } =
            *self;
        let (complex, line) = (samples.complex, Subtransforms::single());
        let (parts, part) = if complex { (2, Part::Whole) } else { (1, Part::Re) };
        let (hop, [down, along]) = (parts * i64::from(n / turns), self.steps.map(|it| 2 * it));
        let (groups, span) = (self.frames / (turns * frames), i64::from(turns * frames));
        let source = Lines {
            inner: vec![Dimension::new(n, parts)],
            outer: vec![Dimension::new(turns, hop), Dimension::new(groups, span * hop)],
            encoding: Some(self.encoding),
            ..Lines::of_one_line(samples.buffer, parts * i64::from(n), parts * samples.pitch)
        };
        let target = Lines {
            inner: vec![Dimension::new(frames, along * i64::from(turns))],
            outer: vec![Dimension::new(turns, along), Dimension::new(groups, along * span)],
            ..Lines::of_one_line(channels.buffer, down, 2 * channels.pitch)
        };

        let load = Indexing::new([IndexRange::plain(part, 0..frames.into())], line, complex);
        let filter = BlockProgram { taps: Some(self.taps), ..BlockProgram::new(frames, load) };
        let prologue = Boundary { complex, ..Boundary::default() };
        let frame = Subproblem {
            prologue,
            counts: vec![n as usize],
            ..Subproblem::forward(n.into(), false)
        };
        let store = Indexing::new(IndexRanges::centred(Part::Whole, n.into()), line, true);
        let transform = frame.program(padded).store(store);
        Kernel::new(Ends { source, target }, vec![(filter, n), (transform, frames)])
    }
}

impl Array {
    /// That of an access, if it goes to this `place` in each item of a buffer.
    fn at(access: &Access, place: Index) -> Option<Self> {
        let Source::Buffer(buffer) = access.source else { return None };
        let pitch = access.index.factor(Variable::Item);
        let is_there = access.index == Index::unbounded(Variable::Item) * pitch + place;
        let array = Self { buffer, complex: access.complex, pitch };
        (is_there && pitch > 0 && access.bounds.is_empty()).then_some(array)
    }
}

/// What a sum of products reads: its samples, and the real taps that scale them.
fn factors<'a>(sums: &'a Reduce, reducer: &Reducer) -> Option<(&'a Access, &'a Access)> {
    let Term { operation, operands, .. } = &sums.expression.terms[reducer.term];
    let read = |operand: usize| match &sums.expression.terms[operands[operand]].operation {
        Operation::Read(access) => Some(access),
        _ => None,
    };
    match (reducer.reduction, operation) {
        (Reduction::Sum, Operation::Map(Map::Scale)) => read(0).zip(read(1)),
        _ => None,
    }
}

/// Whether a chain is that read, a forward transform along its last axis, and a plain store.
fn only_transforms(chain: &Chain, read: &Access) -> bool {
    let [link] = &chain.links[..] else { return false };
    chain.prologue.result().operation == Operation::Read(read.clone())
        && link.transform == Transform::new(Kind::Complex, [2])
        && link.epilogue.is_identity()
        && chain.target.encoding.is_none()
}
