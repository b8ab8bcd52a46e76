//! The four-step algorithm in shared kernels. Each factor takes Bluestein's algorithm, padded to a power of
//! two, so a kernel depends on nothing but that.
//!
//! The passes go from the signal to the spectrum by decimation in frequency, in Stockham's order. For a real
//! signal the first keeps only the lower half of its results, which halves the others. The last then has
//! values from both halves of the spectrum, and mirrors those of the upper. The inverse real transform is
//! the transpose of all that: the same passes backwards.

use super::line::{Line, LineEnd};
use super::padded::convolution;
use crate::planner::kernel::{
    Cut, End, Ends, Lines, Mirror, Part, SharedKernel, SharedOp, Side, Typical,
};
use crate::planner::solvers::context::Context;
use crate::planner::solvers::transform::bluestein::Pruning;
use crate::planner::solvers::transform::subproblem::Core;
use gpu_kernels::any_length::{Digits, Steps};
use gpu_kernels::layout::Subtransforms;

/// The bounds of a padded length. On an H200, 2048 was as often slower as faster than the other choices.
const SHORTEST: u32 = 64;
const LONGEST: u32 = 1024;
/// A block must have room for so many of each row's bytes.
const LEAST_COLUMN_BYTES: u32 = 64;
/// What a pass takes at the least, in copies, and what its arithmetic takes for each padded value and each
/// level of a transform. They are fitted to 127·251, 241·251 and 251·509 on an H100.
const LEAST_COPIES: f64 = 1.15;
const LEVEL_COPIES: f64 = 0.07;
/// The columns that the search assumes. Their rows are not aligned.
const COLUMNS: u32 = 511;
/// Each element is at its own number.
const IN_ORDER: Steps = Steps { high: 0, low: 0, element: 1 };

/// The factors of a line, from the signal's end.
pub struct Split {
    factors: Vec<Factor>,
    /// In complex values copied.
    pub cost: f64,
}

#[derive(Clone, Copy)]
struct Factor {
    length: u32,
    /// How many of its results are kept.
    kept: u32,
    padded: u32,
}

impl Split {
    /// Into two factors or three.
    pub fn cheapest(line: &Line, context: Context) -> Option<Self> {
        let is_plain = |end: End| line.ends[end].is_plain(line.n / 2 + 1);
        let are_evenly_spaced = line.ends.iter().all(|end| end.lines.dimensions().len() == 1);
        if !are_evenly_spaced || !line.halved_end().is_none_or(is_plain) {
            return None;
        }
        let longest = LONGEST.min(context.limits.shared_per_block / LEAST_COLUMN_BYTES);
        let divisors = Vec::from_iter((2..longest).filter(|&it| line.n.is_multiple_of(it)));
        let starting_with = |&first: &u32| {
            let rest = line.n / first;
            let seconds = divisors.iter().filter(move |&&it| it < rest && rest.is_multiple_of(it));
            seconds.map(move |&it| vec![first, it, rest / it]).chain([vec![first, rest]])
        };
        let splits = divisors.iter().flat_map(starting_with).map(|it| Self::new(line, &it));
        let fits =
            |split: &Self| split.factors.iter().all(|it| it.length > 1 && it.padded <= longest);
        splits.filter(fits).min_by(|a, b| a.cost.total_cmp(&b.cost))
    }

    fn new(line: &Line, lengths: &[u32]) -> Self {
        let factor = |(number, &length): (usize, &u32)| {
            let is_halved = number == 0 && line.halved_end().is_some();
            let kept = if is_halved { length / 2 + 1 } else { length };
            Factor { length, kept, padded: (length + kept).next_power_of_two().max(SHORTEST) }
        };
        let factors: Vec<_> = lengths.iter().enumerate().map(factor).collect();
        let values = f64::from(values(&factors));
        let cost = |&Factor { kept, padded, .. }: &Factor| {
            let levels = f64::from(padded) * f64::from(padded.ilog2()) / f64::from(kept);
            values * LEAST_COPIES.max(LEVEL_COPIES * levels)
        };
        Self { cost: factors.iter().map(cost).sum(), factors }
    }

    /// Between them the values lie in scratch arrays, from the one with this number.
    pub fn kernels(&self, line: &Line, scratch: usize) -> Vec<SharedKernel> {
        let (count, is_backwards) = (self.factors.len(), line.core == Core::ToReals);
        let after = |number: usize| {
            let array = scratch + if is_backwards { count - 2 - number } else { number };
            line.ends.source.lines.in_scratch(values(&self.factors), array)
        };
        let mut kernels: Vec<_> = (0..count).map(|number| self.pass(line, number, after)).collect();
        if is_backwards {
            kernels.reverse();
        }
        let ops = line.ops(End::Source, &kernels[0].sides.source);
        kernels[0].ops.splice(..0, ops);
        let ops = line.ops(End::Target, &kernels[count - 1].sides.target);
        kernels[count - 1].ops.extend(ops);
        kernels
    }

    /// It takes element e of line (s, k) from `(e·rest + s)·done + k`, and leaves its result r at
    /// `(s·kept + r)·done + k`, in the array that comes `after` it.
    fn pass(&self, line: &Line, number: usize, after: impl Fn(usize) -> Lines) -> SharedKernel {
        let Factor { length, kept, padded } = self.factors[number];
        let (done, rest) = (values(&self.factors[..number]), values(&self.factors[number + 1..]));
        let is_backwards = line.core == Core::ToReals;
        let [signal, spectrum] =
            if is_backwards { [End::Target, End::Source] } else { [End::Source, End::Target] };
        let most = |end| if number == 0 { line.share_of(padded, end) } else { padded / 2 };
        let (lines, next, first) = (done * rest, self.factors.get(number + 1), self.factors[0]);
        let is_mirrored = next.is_none() && line.halved_end().is_some();
        let low = if number == 0 { lines } else { first.kept };
        let digits = Digits::new(lines, low);
        let in_scratch = |end, lines, places, bound| Side {
            lines,
            part: Part::Whole,
            filled: None,
            cut: Cut::Lifted { digits, places, positions: IN_ORDER, mirror: None },
            bound,
            elements: 0..most(end),
            typical: Typical { columns: COLUMNS, elements: most(end), is_aligned: false },
        };
        let at_end = |end: End, places, mirror| {
            let LineEnd { ref lines, part, count, filled, .. } = line.ends[end];
            let cut = Cut::Lifted { digits, places, positions: places, mirror };
            Side { part, cut, filled, ..in_scratch(end, lines.clone(), places, count) }
        };

        let columns = Steps { high: low, low: 1, element: lines };
        let near = match number {
            0 => at_end(signal, columns, None),
            _ => in_scratch(signal, after(number - 1), columns, length),
        };
        let far = if is_mirrored {
            // The lines skip the results that the first pass has dropped.
            let places = Steps { high: first.length, low: 1, element: line.n / length };
            at_end(spectrum, places, Some(Mirror { n: line.n, period: first.length }))
        } else if next.is_none() {
            at_end(spectrum, columns, None)
        } else if number == 0 {
            let rows = in_scratch(spectrum, after(0), Steps { low: kept, ..IN_ORDER }, kept);
            Side { typical: Typical { columns: 1, ..rows.typical }, ..rows }
        } else {
            let places = Steps { high: kept * done, low: 1, element: done };
            in_scratch(spectrum, after(number), places, kept)
        };

        let positions = Subtransforms::single();
        let chirp = |end| SharedOp::Chirp { n: length, positions, elements: most(end) };
        let twiddle = |&Factor { length: next, .. }: &Factor| SharedOp::ChirpTwiddle {
            length,
            next,
            rows: rest,
            done,
            elements: most(spectrum),
        };
        // A later pass's first chirp is in the twiddles of the one before.
        let near_ops = Vec::from_iter((number == 0).then(|| chirp(signal)));
        let far_ops = vec![next.map_or_else(|| chirp(spectrum), twiddle)];
        let convolution =
            |inputs, outputs| convolution(length, Pruning { inputs, outputs }, padded);
        let (sides, ops) = match is_backwards {
            false => (Ends::new(near, far), [near_ops, convolution(length, kept), far_ops]),
            true => (Ends::new(far, near), [far_ops, convolution(kept, length), near_ops]),
        };
        // Each round of a load or a store finds its own place, so both radices are large.
        let smaller = 1 << (padded.ilog2() / 2);
        SharedKernel {
            length: padded,
            radices: Some(vec![smaller, padded / smaller]),
            sides,
            ops: ops.concat(),
        }
    }
}

/// How many values these factors make of a line.
fn values(factors: &[Factor]) -> u32 {
    factors.iter().map(|factor| factor.kept).product()
}
