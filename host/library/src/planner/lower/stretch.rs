//! Where a signal, a filter and their result lie in a circular convolution, along one axis.
//!
//! The filter is turned back so far that the result starts at position 0. Its length then need only
//! keep what wraps round out of the part that is kept.

use crate::planner::kernel::{IndexRange, IndexRanges, Part};
use crate::planner::schedule::radices::has_radices;
pub use crate::planner::solvers::padding::cheap_length;
use crate::{Convolution, Mode, Operation};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stretch {
    pub axis: usize,
    /// The length of the transform.
    pub length: u32,
    /// The lengths of the signal, the filter and the result.
    pub signal: i64,
    filter: i64,
    pub result: i64,
    /// The position of the signal's first element.
    pub lead: i64,
    /// The results that one transform gives. With overlap-save, the next block starts so much later.
    pub kept: u32,
    /// Where the result starts in the full convolution.
    offset: i64,
    /// Whether the signal repeats within the transform.
    wraps: bool,
    correlates: bool,
}

impl Stretch {
    /// The whole signal in one transform. `pad` makes the shortest length that would do into a fast one.
    pub fn whole(
        problem: &Convolution,
        axis: usize,
        result: usize,
        pad: impl Fn(u32) -> u32,
    ) -> Self {
        let exact @ Self { signal: n, filter: m, result, offset, .. } =
            Self::exact(problem, axis, result);
        let as_it_is = problem.operation == Operation::PhaseCorrelate || has_radices(n as usize);
        let (lead, least) = match problem.mode {
            Mode::Circular if as_it_is => return Self { wraps: false, ..exact },
            Mode::Circular => (m - 1 - offset, n + m - 1),
            _ => (0, (n + m - 1 - offset).max(offset + result).max(n).max(m)),
        };
        Self { length: pad(least as u32), lead, ..exact }
    }

    /// Overlap-save in blocks of `length`, a power of two, if the filter leaves room in one. Blocks
    /// start at multiples of a few elements, which keeps them on whole sectors.
    pub fn blocks(problem: &Convolution, axis: usize, result: usize, length: u32) -> Option<Self> {
        let exact = Self::exact(problem, axis, result);
        let grain = (length / 64).clamp(2, 16);
        let lead = ((exact.filter - 1 - exact.offset) as u32).next_multiple_of(grain);
        let kept = length.checked_sub(lead + exact.offset as u32)? / grain * grain;
        (kept > 0).then_some(Self { length, lead: lead.into(), kept, ..exact })
    }

    fn exact(problem: &Convolution, axis: usize, result: usize) -> Self {
        Self {
            axis,
            length: problem.signal[axis] as u32,
            signal: problem.signal[axis] as i64,
            filter: problem.filter[axis] as i64,
            result: result as i64,
            lead: 0,
            kept: result as u32,
            offset: problem.offset(axis) as i64,
            wraps: problem.mode == Mode::Circular,
            correlates: problem.operation != Operation::Convolve,
        }
    }

    /// How many transforms the result takes.
    pub fn count(self) -> u32 {
        (self.result as u32).div_ceil(self.kept)
    }

    /// The signal's ranges. Their positions run on through all the blocks.
    pub fn signal_ranges(self, part: Part) -> IndexRanges {
        let Self { signal: n, filter: m, result, .. } = self;
        let blocks = i64::from(self.count() - 1) * i64::from(self.kept) + i64::from(self.length);
        let needed =
            if self.wraps { blocks.min(self.lead + result + self.offset).max(m) } else { blocks };
        let copy = |turns: i64| IndexRange::new(part, 0..needed, turns * n - self.lead, 1).on(0..n);
        if self.wraps { [1, 0, -1].map(copy).into() } else { [copy(0)].into() }
    }

    pub fn filter_ranges(self, part: Part) -> IndexRanges {
        let (m, length, shift) = (self.filter, i64::from(self.length), self.offset + self.lead);
        let placed = |start| IndexRange::new(part, 0..length, start, 1).on(0..m);
        let ranges = IndexRanges::from([shift, shift - length].map(placed));
        if self.correlates { ranges.map(|range| range.reversed(m)) } else { ranges }
    }
}
