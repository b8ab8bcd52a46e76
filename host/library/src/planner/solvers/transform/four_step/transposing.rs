//! The four-step algorithm for lines that are columns at one end and rows at the other, as those of a
//! transposed view are.
//!
//! One kernel turns such lines in shared memory, but a block holds few long ones, and so moves narrow columns.
//! Here each kernel numbers the lines in the order of its own end, so every load and store is wide. Two such kernels
//! can be interleaved, a strip of lines at a time.

use super::{Factor, Intermediate};
use crate::planner::kernel::{End, Ends, Kernel, StridedView};
use crate::planner::limits::SECTOR_BYTES;
use crate::planner::solvers::transform::real;
use crate::planner::solvers::transform::subproblem::Subproblem;

/// One kernel does better if it can load, or store, so many bytes of each row. On an H200, lines of 8192 complex
/// singles took 278 µs with loads of 16 bytes against 284 in two kernels, and 612 with such stores against 332.
const LEAST_RUN_BYTES: Ends<usize> = Ends { source: 16, target: 32 };

/// Adds its candidates if the lines turn, and a block has no room for enough of them side by side.
///
/// If the target has more columns than fill a sector, it also drops the other candidates. Those would store the parts
/// of a sector far apart in time, and took 1.5 to 2.1 times as long on an H100.
pub fn revise<T>(
    candidates: &mut Vec<Vec<Kernel>>,
    subproblem: &Subproblem,
    views: Ends<&StridedView>,
    scratch: usize,
    target_is_free: bool,
    capacity: u32,
) {
    let halved = real::halved(subproblem);
    let ends = views.map(|view| Subproblem {
        order: halved.line_order(Ends::both(view), None),
        ..halved.clone()
    });
    let [from_columns, to_columns] =
        [&ends.source, &ends.target].map(|end| !end.order.inner.is_empty());
    let (columns, boundary) = match from_columns {
        true => (End::Source, &halved.prologue),
        false => (End::Target, &halved.epilogue),
    };
    let lines = ends[columns].order.lines_in(views[columns]);
    let element_bytes = lines.real_bytes::<T>() as usize * (1 + usize::from(boundary.complex));
    let held = (capacity / halved.length) as usize;
    let is_narrow =
        held * element_bytes < LEAST_RUN_BYTES[columns] && (held as u64) < lines.apart();
    if from_columns == to_columns || !is_narrow || halved.has_rider() {
        return;
    }
    let splits = super::splits(&halved, capacity).into_iter();
    if to_columns {
        let kernels = splits.filter_map(|factors| from_rows(&ends, views, scratch, &factors));
        let own = Vec::from_iter(kernels.map(|kernels| with_strands(kernels, &ends)));
        if !own.is_empty() && lines.apart() * element_bytes as u64 > SECTOR_BYTES.into() {
            candidates.clear();
        }
        return candidates.extend(own);
    }

    // Only an input that lies as the target does can be in its memory, and the source lies otherwise.
    let target_is_spare = target_is_free
        && views.source.buffer != views.target.buffer
        && halved.epilogue.is_plain(views.target)
        && halved.prologue.expression.iter().all(|it| it.reads().next().is_none());
    let target = ends.target.order.lines_in(views.target);
    let rows = Intermediate::in_target(&halved, &target)
        .filter(|_| target_is_spare)
        .unwrap_or_else(|| Intermediate::in_scratch(&target, halved.length, scratch));
    let kernels = splits.map(|factors| to_rows(&ends, views, &rows, &factors));
    candidates.extend(kernels.map(|kernels| with_strands(kernels, &ends)));
}

fn with_strands(mut kernels: Vec<Kernel>, ends: &Ends<Subproblem>) -> Vec<Kernel> {
    let axes = |end: &Subproblem| [&end.order.inner[..], &end.order.outer].concat();
    if axes(&ends.source) == axes(&ends.target) {
        super::mark_columns(&mut kernels);
    }
    kernels
}

/// Decimation in time. The first kernel turns its sub-transforms, and the others work in the rows.
fn to_rows(
    ends: &Ends<Subproblem>,
    views: Ends<&StridedView>,
    rows: &Intermediate,
    factors: &[Factor],
) -> Vec<Kernel> {
    let split = |end @ Subproblem { order, .. }: &Subproblem| {
        let lines = order.renumbered(&rows.lines, &ends.target.order);
        let intermediate = Intermediate { lines, ..*rows };
        super::split(end, &views.map(|view| order.lines_in(view)), &intermediate, factors)
    };
    let mut kernels = split(&ends.target);
    kernels[0] = split(&ends.source).swap_remove(0);
    kernels
}

/// Decimation in frequency, which takes no padded factor. The last kernel turns its sub-transforms.
fn from_rows(
    Ends { source: first, target: last }: &Ends<Subproblem>,
    views: Ends<&StridedView>,
    scratch: usize,
    factors: &[Factor],
) -> Option<Vec<Kernel>> {
    let length = |&Factor { length, padded }: &Factor| (padded == length).then_some(length);
    let lengths: Vec<_> = factors.iter().map(length).collect::<Option<_>>()?;
    let source = first.order.lines_in(views.source);
    let rows = Intermediate::in_scratch(&source, first.length, scratch);
    let mut kernels = rows.down(&source, &lengths, |length, cut| first.open(length, cut));

    let lines = last.order.renumbered(&rows.lines, &first.order);
    let (program, lines, subtransforms) = Intermediate { lines, ..rows }.rows(&lengths);
    let count = first.length / program.length;
    let (target, _) = super::interleaved(&last.order.lines_in(views.target), count);
    kernels.push(Kernel::of_lines(lines, last.close(program.fft(), subtransforms), target));
    Some(kernels)
}
