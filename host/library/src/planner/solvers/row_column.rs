//! The row-column method reduces a transform along several axes to one along each. Two axes that fit a
//! block together make a tile, and take one kernel.

use super::bluestein::program_lengths;
use super::context::Context;
use super::four_step::{self, Intermediate};
use super::subproblem::Subproblem;
use super::{long_bluestein, real};
use crate::planner::kernel::{BlockProgram, Ends, IndexRange, Kernel, Lines, Part, StridedView};
use crate::planner::limits::element_bytes;
use crate::planner::schedule::radices::has_radices;

/// How many of Bluestein's padded lengths are costed.
const PADDINGS: usize = 4;
/// A block that has room for only less than this of each row wastes sectors, and two kernels may win.
const LEAST_COLUMN_BYTES: u32 = 32;
/// The kernels that take an array through its subproblems. It lies in `middle` between them.
pub fn solve<T>(
    context: Context,
    subproblems: &[Subproblem],
    views: Ends<&StridedView>,
    middle: &StridedView,
) -> Vec<Kernel> {
    let ends = |first: usize, count: usize| Ends {
        source: if first == 0 { views.source } else { middle },
        target: if first + count == subproblems.len() { views.target } else { middle },
    };
    let (mut kernels, mut number) = (Vec::new(), 0);
    while let Some(subproblem) = subproblems.get(number) {
        let with = |next| tile(subproblem, next, ends(number, 2), context.capacity::<T>());
        if let Some(tile) = subproblems.get(number + 1).and_then(with) {
            kernels.push(tile);
            number += 2;
        } else {
            let (subproblem, lines) = subproblem.placed(ends(number, 1), None);
            kernels.extend(context.choose::<T>(along_one_axis::<T>(context, &subproblem, &lines)));
            number += 1;
        }
    }
    kernels
}

/// The candidates for one axis, in one kernel or in several. There is at least one.
fn along_one_axis<T>(
    context: Context,
    subproblem: &Subproblem,
    lines: &Ends<Lines>,
) -> Vec<Vec<Kernel>> {
    let (halved, capacity) = (real::halved(subproblem), context.capacity::<T>());
    let Ends { source, target } = lines;
    let lengths = program_lengths(halved.length, halved.pruning(), capacity);
    let programs = lengths.into_iter().map(|padded| halved.program(padded));
    let programs = programs.filter(|program| program.room() <= capacity).take(PADDINGS);
    let kernels: Vec<_> =
        programs.map(|program| Kernel::of_lines(source.clone(), program, target.clone())).collect();
    let cramped = |kernel: &Kernel| {
        kernel.has_columns()
            && kernel.iterations() == 1
            && capacity / kernel.room() * element_bytes::<T>() < LEAST_COLUMN_BYTES
    };

    let mut candidates = Vec::new();
    if kernels.iter().all(cramped) {
        let intermediate = intermediate(&halved, lines, context.reserved);
        let splits = four_step::splits(&halved, capacity).into_iter();
        candidates.extend(
            splits.map(|factors| four_step::split(&halved, lines, &intermediate, &factors)),
        );
        if !has_radices(halved.length as usize) {
            candidates.extend(long_bluestein::candidates(
                subproblem,
                lines,
                context.reserved,
                capacity,
            ));
        }
    }
    candidates.extend(kernels.into_iter().map(|kernel| vec![kernel]));
    candidates
}

/// Scratch, unless that is taken and the target is free. A target that may be the input is not.
fn intermediate(subproblem: &Subproblem, lines: &Ends<Lines>, reserved: i64) -> Intermediate {
    let Ends { source, target } = lines;
    let IndexRange { part, from, to, start, .. } = subproblem.store.widest();
    let holds_it = matches!(part, Part::Whole | Part::Pair)
        && (from, start) == (0, 0)
        && to >= subproblem.length.into();
    if reserved > 0 && source.buffer != target.buffer && holds_it {
        return Intermediate { lines: target.clone(), complex: part == Part::Whole };
    }
    Intermediate::in_scratch(source, subproblem.length, reserved)
}

/// Two axes in one kernel, if they fit a block and hold the array's neighbouring elements.
fn tile(
    first: &Subproblem,
    second: &Subproblem,
    views: Ends<&StridedView>,
    capacity: u32,
) -> Option<Kernel> {
    let (down, Ends { source, .. }) = tile_program(first, second.axis, views, capacity)?;
    let (across, Ends { target, .. }) = tile_program(second, first.axis, views, capacity)?;
    let is_innermost = |lines: &Lines| {
        let nearest = lines.stride.abs().min(lines.inner[0].stride.abs());
        lines
            .outer
            .iter()
            .all(|dimension| dimension.stride == 0 || dimension.stride.abs() >= nearest)
    };
    let is_innermost = is_innermost(&source) && is_innermost(&target);
    let tile = Kernel::new(Ends { source, target }, vec![down, across]);
    (is_innermost && tile.fits(capacity)).then_some(tile)
}

/// A subproblem's program in a tile with another axis, if it needs no padding. With it come the
/// count of its lines, and where they lie.
pub fn tile_program(
    subproblem: &Subproblem,
    other_axis: usize,
    views: Ends<&StridedView>,
    capacity: u32,
) -> Option<((BlockProgram, u32), Ends<Lines>)> {
    let line_count = lines_in_tile(subproblem, other_axis, capacity)?;
    let (subproblem, lines) = subproblem.placed(views, Some(other_axis));
    let subproblem = real::halved(&subproblem);
    has_radices(subproblem.length as usize)
        .then(|| ((subproblem.program(subproblem.length), line_count), lines))
}

/// The lines that a subproblem would have in a tile with another axis, if that could be one.
pub fn lines_in_tile(subproblem: &Subproblem, other_axis: usize, capacity: u32) -> Option<u32> {
    let count = subproblem.counts[other_axis];
    (other_axis != subproblem.axis && (2..=2 * u64::from(capacity)).contains(&count))
        .then_some(count as u32)
}
