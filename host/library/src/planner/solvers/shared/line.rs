//! A transform that can share kernels, and what its first load and its last store do.

use crate::planner::kernel::{
    Cut, Dimension, End, Ends, IndexRange, IndexRanges, Lines, Part, SharedOp, Side, Typical,
};
use crate::planner::schedule::radices::has_radices;
use crate::planner::solvers::transform::bluestein::Pruning;
use crate::planner::solvers::transform::subproblem::{Boundary, Core, Subproblem};
use gpu_kernels::layout::Subtransforms;
use std::ops::Range;

/// Shorter lines are few, and need flat passes to keep up with memory.
const SHORTEST: u32 = 257;
/// Each further dimension of the lines takes eight of a kernel's parameters.
const MOST_DIMENSIONS: usize = 8;
/// Times any padded position, this still fits an offset.
const LONGEST_STRIDE: u64 = 1 << 32;

/// A Fourier transform along rows, with no prologue and no epilogue.
pub struct Line {
    pub n: u32,
    /// It is not halved.
    pub core: Core,
    pub ends: Ends<LineEnd>,
}

/// The load or the store of whole lines. Position i is element i.
pub struct LineEnd {
    pub lines: Lines,
    pub part: Part,
    /// How many elements memory has, where the line is padded or cut.
    pub count: u32,
    pub weight: [f64; 2],
    /// As a [`Side`]'s.
    pub filled: Option<u32>,
}

impl Line {
    pub fn of(subproblem: &Subproblem, Ends { source, target }: Ends<Lines>) -> Option<Self> {
        let &Subproblem { length: n, core, .. } = subproblem;
        if !subproblem.is_fourier || n < SHORTEST || has_radices(n as usize) {
            return None;
        }
        let source = LineEnd::of(source, &subproblem.load, &subproblem.prologue, core)?;
        let target = LineEnd::of(target, &subproblem.store, &subproblem.epilogue, core)?;
        // A complex transform of real values does half the work.
        let (core, target) = match (core, source.part) {
            (Core::Complex, Part::Re) if target.is_plain(n) => {
                (Core::FromReals, LineEnd { count: n / 2 + 1, filled: Some(n), ..target })
            }
            _ => (core, target),
        };
        Some(Self { n, core, ends: Ends { source, target } })
    }

    /// The end that has half of a real spectrum.
    pub fn halved_end(&self) -> Option<End> {
        match self.core {
            Core::FromReals => Some(End::Target),
            Core::ToReals => Some(End::Source),
            _ => None,
        }
    }

    /// That of the same kind of transform of any `length`.
    pub fn pruning(&self, length: u32) -> Pruning {
        let count = |end| if self.halved_end() == Some(end) { length / 2 + 1 } else { length };
        Pruning { inputs: count(End::Source), outputs: count(End::Target) }
    }

    /// The most elements at one end, if those at both ends together fit a `padded` length.
    pub fn share_of(&self, padded: u32, end: End) -> u32 {
        match self.halved_end() {
            None => padded.div_ceil(2),
            Some(halved) if halved == end => padded.div_ceil(3),
            Some(_) => (2 * padded).div_ceil(3),
        }
    }

    /// One end, with each line cut into so many interleaved `columns`.
    pub fn side(&self, end: End, columns: u32, elements: Range<u32>) -> Side {
        let LineEnd { ref lines, part, count: bound, filled, .. } = self.ends[end];
        let (across, along) = filled.map_or((1, columns.into()), |_| (0, 1));
        let cut = lines.cut([Dimension::new(columns, across * lines.stride)]);
        Side {
            lines: Lines { stride: along * lines.stride, ..cut },
            filled,
            part,
            cut: Cut::Constant(Subtransforms::interleaved(1, columns)),
            bound,
            typical: Typical { columns, elements: elements.end, is_aligned: false },
            elements,
        }
    }

    /// What follows the first load, or comes before the last store, of a transform that is not halved.
    pub fn ops(&self, end: End, side: &Side) -> Vec<SharedOp> {
        // The missing half would add the conjugate of the sum, but for the values at its two ends.
        let doubles = self.core == Core::ToReals;
        let mut ops = Vec::new();
        if self.halved_end() == Some(end) {
            ops.extend(self.real_bins(side, if doubles { 0.5 } else { 1.0 }));
        }
        let factor = if doubles && end == End::Target { 2.0 } else { 1.0 };
        ops.push(SharedOp::Weigh(self.ends[end].weight.map(|weight| factor * weight)));
        ops
    }

    /// Weighs the values of a real spectrum that are their own conjugate partners. A mirror does so itself.
    pub fn real_bins(&self, Side { cut, elements, .. }: &Side, factor: f64) -> Vec<SharedOp> {
        let Cut::Constant(positions) = *cut else { return Vec::new() };
        let last = self.n.is_multiple_of(2).then_some(self.n / 2);
        let keep =
            |(position, elements)| SharedOp::KeepReal { positions, position, factor, elements };
        let mut ops = vec![keep((Some(0), 0..1))];
        // The kernels of a long line serve both even and odd lengths.
        if last.is_some() || positions != Subtransforms::single() {
            ops.push(keep((last, elements.start.saturating_sub(1)..elements.end)));
        }
        ops
    }
}

impl LineEnd {
    /// Whether it has so many complex elements of the plan's precision, from the start of its array.
    pub fn is_plain(&self, count: u32) -> bool {
        let Lines { origin, encoding, .. } = self.lines;
        (self.part, self.count, origin) == (Part::Whole, count, 0) && encoding.is_none()
    }

    fn of(lines: Lines, ranges: &IndexRanges, boundary: &Boundary, core: Core) -> Option<Self> {
        let (count, first) = (ranges.bound(), ranges.iter().next()?);
        let part = if boundary.complex { Part::Whole } else { Part::Re };
        let is_whole = |range: IndexRange| {
            [part, Part::Whole]
                .map(|part| IndexRange::plain(part, 0..count.into()))
                .contains(&range)
        };
        // The real bins of an inverse have lost their imaginary parts.
        let weights = || ranges.iter().map(|range| range.weight);
        let weight = weights().find(|weight| weight[1] != 0.0).unwrap_or(first.weight);
        let is_even =
            |it: [f64; 2]| it == weight || core == Core::ToReals && it == [weight[0], 0.0];
        let is_plain = boundary.expression.is_none()
            && boundary.segments.is_empty()
            && boundary.rider.is_none()
            && !lines.is_computed
            && lines.inner.is_empty()
            && lines.stride.unsigned_abs() <= LONGEST_STRIDE
            && lines.outer.len() <= MOST_DIMENSIONS
            && ranges.joined().iter().all(is_whole)
            && weights().all(is_even);
        is_plain.then_some(Self { lines, part, count, weight, filled: None })
    }
}
