//! Overlap-save: a long signal, or a large image, in blocks that each take one trip.
//!
//! Along the first axis the blocks are sub-transforms, so their ranges place and clip them. Along a
//! second they are groups of lines, and a fence leaves out the lines beyond the image.

use super::convolution::Design;
use super::stretch::Stretch;
use super::trip::Trip;
use crate::planner::kernel::{
    Dimension, Ends, Fence, IndexRange, IndexRanges, Indexing, Kernel, Lines, Part, StridedView,
};
use crate::planner::solvers::real;
use crate::planner::solvers::subproblem::{Core, Subproblem};
use crate::{Convolution, Layout, Real};
use gpu_kernels::layout::Subtransforms;

/// The shortest block along one axis, and along each of two.
const SHORTEST: [u32; 2] = [32, 8];
/// How many sizes of block are costed.
const CHOICES: usize = 6;

/// The blocks that look cheapest by the work for each result that they keep.
pub fn choices(
    problem: &Convolution,
    axes: &[usize],
    result: &Layout,
    capacity: u32,
) -> Vec<Vec<Stretch>> {
    let most = if result.extent.complex { capacity } else { 2 * (capacity - 1) };
    let size = |stretches: &[Stretch]| {
        stretches.iter().map(|stretch| u64::from(stretch.length)).product::<u64>()
    };
    let mut choices = vec![Vec::new()];
    for &axis in axes {
        let lengths = (SHORTEST[axes.len() - 1].ilog2()..=most.ilog2()).map(|bits| 1 << bits);
        let blocks: Vec<_> = lengths
            .filter_map(|length| Stretch::blocks(problem, axis, result.shape[axis], length))
            .collect();
        let longer = |earlier: Vec<Stretch>| {
            blocks.iter().map(move |&next| [&earlier[..], &[next]].concat())
        };
        choices = choices
            .into_iter()
            .flat_map(longer)
            .filter(|choice| size(choice) <= most.into())
            .collect();
    }
    choices.sort_by_key(|choice| {
        let blocks: u64 = choice.iter().map(|stretch| u64::from(stretch.count())).product();
        u128::from(blocks) * u128::from(size(choice) * u64::from(size(choice).ilog2()))
    });
    choices.truncate(CHOICES);
    choices
}

/// The one kernel, if its block fits.
pub fn kernel<T: Real>(design: &Design, capacity: u32) -> Option<Kernel> {
    let mut trip = design.trip(capacity);
    let (along, across) = (design.stretches[0], design.stretches.get(1).copied());
    if let Some(across) = across {
        // Every line of a block is loaded, as zeros if it is beyond the image.
        let centre = &mut trip.forward[1];
        centre.load = [IndexRange::plain(Part::Whole, 0..across.length.into())].into();
        trip.forward[0].counts[across.axis] = across.length.into();
    }
    let blocks: u64 = design.stretches.iter().map(|stretch| u64::from(stretch.count())).product();
    trip.forward
        .iter_mut()
        .chain(&mut trip.back)
        .for_each(|subproblem| subproblem.order.blocks = blocks);

    let arrays: Ends<&StridedView> = Ends::new(&trip.input, &trip.output);
    let whole = match across {
        Some(_) => trip.tile::<T>(capacity)?,
        None => {
            let pair = trip.centre(arrays, None)?;
            let Ends { source, target } = arrays.map(|array| pair[0].order.lines_in(array));
            Kernel::of_lines(source, Trip::turn::<T>(&pair), target)
        }
    };
    let (first, last) =
        (real::halved(&trip.forward[0]), real::halved(&trip.back[trip.back.len() - 1]));
    let (Ends { mut source, mut target }, mut programs) = whole.into_parts();
    let signal = along.signal_ranges(if first.complex.source { Part::Whole } else { Part::Re });
    let result = [IndexRange::plain(
        if last.complex.target { Part::Whole } else { Part::Re },
        0..along.result,
    )];
    programs[0].0.load = end(&first, &source, along, signal, first.complex.source);
    let store = end(&first, &target, along, result.into(), last.complex.target);
    programs.last_mut()?.0.store =
        Indexing { kept: Some(store.subtransforms.subtransform_step), ..store };
    if let Some(across) = across {
        fence(&mut source, [along, across], across.lead, across.signal);
        fence(&mut target, [along, across], 0, across.result);
    }
    Some(Kernel::new(Ends { source, target }, programs)).filter(|kernel| kernel.fits(capacity))
}

/// The blocks of a line as sub-transforms, whose positions count values: pairs, if the line is halved.
fn end(
    line: &Subproblem,
    lines: &Lines,
    along: Stretch,
    ranges: IndexRanges,
    complex: bool,
) -> Indexing {
    let (ranges, step) = match line.core {
        Core::FromPairs => (ranges.packed(), along.kept / 2),
        _ => (ranges, along.kept),
    };
    Indexing::new(ranges, Subtransforms::consecutive(lines.apart(), along.count(), step), complex)
}

/// Spreads a port's blocks across an image of `height` lines, whose first is line `lead` of block 0.
fn fence(lines: &mut Lines, [along, across]: [Stretch; 2], lead: i64, height: i64) {
    let (rows, apart) = (lines.inner[0], lines.apart());
    let blocks = [
        Dimension::new(along.count(), 0),
        Dimension::new(across.count(), i64::from(across.kept) * rows.stride),
    ];
    lines.outer.splice(..1, blocks);
    lines.origin -= lead * rows.stride;
    lines.fence = Some(Fence {
        within: Subtransforms::interleaved(1, rows.count as u32),
        blocks: Subtransforms::consecutive(
            apart * u64::from(along.count()),
            across.count(),
            across.kept,
        ),
        lines: [lead as u32, (lead + height) as u32],
    });
}
