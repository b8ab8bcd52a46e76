//! The four-step algorithm reduces a transform that is too long for a block to one for each factor
//! of its length. Each factor takes a kernel, whose lines are sub-transforms of the whole. The
//! twiddles between kernels ride on a load or a store.

pub mod division;
pub mod transposing;

use super::bluestein::{Pruning, dft, program_lengths};
use super::subproblem::{Core, Subproblem};
use crate::planner::kernel::{
    BlockProgram, Dimension, Ends, IndexRange, Indexing, Kernel, Lines, Part, Strands,
};
use gpu_kernels::layout::Subtransforms;

/// How many splits into each number of factors are worth costing.
const SPLITS: usize = 8;

/// The length of a kernel's sub-transforms, and that of its program, which Bluestein's algorithm
/// makes longer.
#[derive(Clone, Copy, Debug)]
pub struct Factor {
    pub length: u32,
    pub padded: u32,
}

/// Where the values lie between kernels: as complex elements, or as pairs of real ones.
pub struct Intermediate {
    pub lines: Lines,
    pub complex: bool,
}

/// Decimation in time. The first kernel stores each sub-transform's result in one piece, at the
/// place that its number has with the digits reversed. The others then work in place, and end in
/// natural order.
pub fn split(
    subproblem: &Subproblem,
    lines: &Ends<Lines>,
    intermediate: &Intermediate,
    factors: &[Factor],
) -> Vec<Kernel> {
    split_by(subproblem, lines, intermediate, factors, BlockProgram::four_step_twiddle)
}

/// The same, where `start` gives a later kernel's program its twiddles, from its sub-transforms and their length.
pub fn split_by(
    subproblem: &Subproblem,
    Ends { source, target }: &Ends<Lines>,
    intermediate: &Intermediate,
    factors: &[Factor],
    start: fn(BlockProgram, Subtransforms, u32) -> BlockProgram,
) -> Vec<Kernel> {
    let lengths: Vec<u32> = factors.iter().map(|factor| factor.length).collect();
    let done = |number: usize| lengths[..number].iter().product::<u32>();
    let kernel = |(number, &Factor { length, padded }): (usize, &Factor)| {
        if number == 0 {
            let (lines, subtransforms) = interleaved(source, subproblem.length / length);
            let later = (1..lengths.len())
                .rev()
                .map(|later| intermediate.dimension(lengths[later], done(later)));
            let program =
                dft(subproblem.open(padded, subtransforms), length, Pruning::none(length))
                    .store(intermediate.indexing(length, 1));
            return Kernel::of_lines(lines, program, intermediate.lines.cut(later));
        }
        let (lines, indexing) = intermediate.subtransforms(done(number), length, subproblem.length);
        let (last_lines, subtransforms) = interleaved(target, done(number));
        let program = dft(
            start(BlockProgram::new(padded, indexing), subtransforms, length),
            length,
            Pruning::none(length),
        );
        match number + 1 == factors.len() {
            true => Kernel::of_lines(lines, subproblem.close(program, subtransforms), last_lines),
            false => Kernel::of_lines(lines.clone(), program, lines),
        }
    };
    factors.iter().enumerate().map(kernel).collect()
}

/// Marks the two of a [`split`]'s three kernels that may go through rows strand by strand. The first two are better, as
/// only one of them then reaches across the line. Partners lie in different strands.
pub fn mark_strands(kernels: &mut [Kernel], factors: &[Factor]) {
    let &[first, second, third] = factors else { return };
    let (number, count, sweeps) = match kernels[0].partners() {
        None => (0, third.length, [second.length, 1]),
        Some(_) => (1, first.length, [third.length, second.length]),
    };
    let is_plain = |kernel: &Kernel| {
        kernel.partners().is_none() && kernel.lines.iter().all(|lines| lines.apart() == 1)
    };
    if kernels[number..][..2].iter().all(is_plain) {
        kernels[number].strands = Some(Strands { count, sweeps });
    }
}

/// Makes each line a strand, if it takes two plain kernels. They must take the lines in the same order, and at least one
/// of them as columns.
pub fn mark_columns(kernels: &mut [Kernel]) {
    let [first, last] = kernels else { return };
    let (source, target) = (&first.lines.source, &last.lines.target);
    let stays_in_its_strand = source.buffer != target.buffer || source.has_columns_of(target);
    let is_plain = |kernel: &Kernel| kernel.partners().is_none() && !kernel.has_expressions();
    if stays_in_its_strand && is_plain(first) && is_plain(last) {
        // The first of the outer dimensions counts the sub-transforms.
        let sweeps = |it: &Lines| if it.apart() > 1 { it.outer[0].count as u32 } else { 1 };
        let count = u32::try_from(source.apart().max(target.apart())).ok();
        first.strands = count.map(|count| Strands { count, sweeps: [source, target].map(sweeps) });
    }
}

/// Cuts the user's lines into sub-transforms. Their ranges place each value by its position alone.
pub fn interleaved(lines: &Lines, count: u32) -> (Lines, Subtransforms) {
    (lines.cut([Dimension::new(count, 0)]), Subtransforms::interleaved(lines.apart(), count))
}

impl Intermediate {
    /// In a scratch array, with `length` values for each of a source's lines.
    pub fn in_scratch(source: &Lines, length: u32, scratch: usize) -> Self {
        Self { lines: source.in_scratch(length, scratch), complex: true }
    }

    /// In the target's own lines, if they have room for a halved subproblem's values.
    pub fn in_target(halved: &Subproblem, target: &Lines) -> Option<Self> {
        let IndexRange { part, from, to, start, .. } = halved.store.widest();
        let holds_them = (part == Part::Pair || part == Part::Whole && halved.epilogue.complex)
            && (from, start) == (0, 0)
            && to >= halved.length.into();
        holds_them.then(|| Self { lines: target.clone(), complex: part == Part::Whole })
    }

    /// The same places in the array of a `packed` one, so that either array can hold the values. That may take one more
    /// value for each line, as a real spectrum has.
    pub fn imitated(&self, packed: &Self) -> Option<Self> {
        let Lines { origin, stride, pitch, encoding, is_computed, .. } = self.lines;
        let spare = 0..=2 * self.lines.lines_per_item() as i64;
        let is_dense = spare.contains(&(pitch - packed.lines.pitch))
            && origin == 0
            && (self.complex || self.lines.has_pairs())
            && self.elements(1) * stride == packed.lines.stride
            && self.lines.dimensions().iter().all(|dimension| dimension.stride > 0);
        let lines = Lines { buffer: packed.lines.buffer, ..self.lines.clone() };
        (is_dense && encoding.is_none() && !is_computed).then_some(Self { lines, ..*self })
    }

    /// Decimation in frequency, in place, for all but the last of `lengths`. That leaves rows to
    /// transform.
    pub fn down(
        &self,
        source: &Lines,
        lengths: &[u32],
        open: impl Fn(u32, Subtransforms) -> BlockProgram,
    ) -> Vec<Kernel> {
        let kernel = |(number, (lines, program, subtransforms)): (
            usize,
            (Lines, BlockProgram, Subtransforms),
        )| {
            let (length, store) = (program.length, program.store.clone());
            let (from, program) = match number {
                0 => {
                    (interleaved(source, subtransforms.element_step).0, open(length, subtransforms))
                }
                _ => (lines.clone(), program),
            };
            Kernel::of_lines(
                from,
                program.fft().four_step_twiddle(subtransforms, length).store(store),
                lines,
            )
        };
        self.columns(lengths).into_iter().enumerate().map(kernel).collect()
    }

    /// The same steps backwards, which finish a forward transform that starts from the rows.
    pub fn up(
        &self,
        target: &Lines,
        lengths: &[u32],
        close: impl Fn(BlockProgram, Subtransforms) -> BlockProgram,
    ) -> Vec<Kernel> {
        let kernel = |(number, (lines, program, subtransforms)): (
            usize,
            (Lines, BlockProgram, Subtransforms),
        )| {
            let length = program.length;
            let program = program.four_step_twiddle(subtransforms, length).fft();
            match number {
                0 => Kernel::of_lines(
                    lines,
                    close(program, subtransforms),
                    interleaved(target, subtransforms.element_step).0,
                ),
                _ => Kernel::of_lines(lines.clone(), program, lines),
            }
        };
        self.columns(lengths).into_iter().enumerate().rev().map(kernel).collect()
    }

    /// The rows that [`down`](Self::down) leaves, numbered as the sub-transforms of the spectrum
    /// that they give.
    pub fn rows(&self, lengths: &[u32]) -> (BlockProgram, Lines, Subtransforms) {
        let (&length, columns) = lengths.split_last().expect("there are factors");
        let dimension = |(number, &count): (usize, &u32)| {
            self.dimension(count, lengths[number + 1..].iter().product())
        };
        let subtransforms =
            Subtransforms::interleaved(self.lines.apart(), columns.iter().product());
        (
            BlockProgram::new(length, self.indexing(length, 1)),
            self.lines.cut(columns.iter().enumerate().map(dimension)),
            subtransforms,
        )
    }

    fn columns(&self, lengths: &[u32]) -> Vec<(Lines, BlockProgram, Subtransforms)> {
        let columns = |(number, &length): (usize, &u32)| {
            let count = lengths[number + 1..].iter().product();
            let (lines, indexing) = self.subtransforms(count, length, lengths.iter().product());
            (
                lines,
                BlockProgram::new(length, indexing),
                Subtransforms::interleaved(self.lines.apart(), count),
            )
        };
        lengths[..lengths.len() - 1].iter().enumerate().map(columns).collect()
    }

    /// Sub-transforms of `length` values that are `apart`, in lines of `whole` values.
    pub fn subtransforms(&self, apart: u32, length: u32, whole: u32) -> (Lines, Indexing) {
        let span = apart * length;
        (
            self.lines.cut([self.dimension(apart, 1), self.dimension(whole / span, span)]),
            self.indexing(length, apart),
        )
    }

    fn dimension(&self, count: u32, apart: u32) -> Dimension {
        Dimension::new(count, self.elements(apart) * self.lines.stride)
    }

    fn indexing(&self, length: u32, apart: u32) -> Indexing {
        let part = if self.complex { Part::Whole } else { Part::Pair };
        let ranges = [IndexRange::new(part, 0..length.into(), 0, self.elements(apart))];
        Indexing::new(ranges, Subtransforms::single(), self.complex)
    }

    fn elements(&self, values: u32) -> i64 {
        i64::from(values) * if self.complex { 1 } else { 2 }
    }
}

/// The most even split of a product of radices, above 1, into the fewest factors that fit a block.
pub fn fewest(n: u32, capacity: u32) -> Vec<u32> {
    let fitting = |length| (length <= capacity).then_some(length);
    let best = (1..=n.ilog2()).find_map(|count| by_evenness(n, count, &fitting).into_iter().next());
    best.expect("each prime fits a block").iter().map(|factor| factor.length).collect()
}

/// The most even splits into the fewest factors that fit a block, and into three if two would do.
pub fn splits(subproblem: &Subproblem, capacity: u32) -> Vec<Vec<Factor>> {
    let padded = |length| program_lengths(length, Pruning::none(length), capacity).first().copied();
    // The kernel with the post-processing takes two sub-transforms at a time.
    let fits = |factors: &Vec<Factor>| {
        let partners = |factor: &Factor| 2 * factor.padded.max(factor.length + 1) <= capacity;
        match subproblem.core {
            Core::ToPairs => partners(&factors[0]),
            Core::FromPairs => partners(&factors[factors.len() - 1]),
            _ => true,
        }
    };
    let mut splits = Vec::new();
    for count in 2..=subproblem.length.ilog2() {
        splits.extend(
            by_evenness(subproblem.length, count, &padded).into_iter().filter(fits).take(SPLITS),
        );
        if !splits.is_empty() && count > 2 {
            break;
        }
    }
    splits
}

/// The ways to write `n` as `count` factors above 1 that have a `padded` length, from the most even.
fn by_evenness(n: u32, count: u32, padded: &dyn Fn(u32) -> Option<u32>) -> Vec<Vec<Factor>> {
    let small = (1..=n.isqrt()).filter(|&divisor| n.is_multiple_of(divisor));
    let mut divisors: Vec<u32> = small.flat_map(|divisor| [divisor, n / divisor]).collect();
    divisors.sort_unstable();
    divisors.dedup();
    let factor = |&length: &u32| Some(Factor { length, padded: padded(length)? });
    let factors: Vec<_> = divisors[1..].iter().filter_map(factor).collect();
    let largest = factors.last().map_or(0, |factor| u64::from(factor.length));

    let mut partial = vec![(n, Vec::new())];
    for left in (0..count).rev() {
        let mut longer = Vec::new();
        for (rest, chosen) in partial {
            let leaves_room = |factor: &&Factor| {
                rest % factor.length == 0
                    && u64::from(rest / factor.length) <= largest.saturating_pow(left)
            };
            let next = factors.iter().filter(leaves_room);
            longer.extend(
                next.map(|&factor| (rest / factor.length, [&chosen[..], &[factor]].concat())),
            );
        }
        partial = longer;
    }
    let mut splits: Vec<_> = partial.into_iter().map(|(_, factors)| factors).collect();
    splits.sort_by_key(|factors| factors.iter().map(|factor| factor.padded).sum::<u32>());
    splits
}
