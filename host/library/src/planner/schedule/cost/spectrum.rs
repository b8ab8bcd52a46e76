//! How a kernel reads the spectrum of a filter.

use crate::planner::kernel::{Kernel, Op, Orientation, Visit};
use crate::planner::limits::{CACHE_LINE_BYTES, WARP, element_bytes};
use crate::planner::schedule::block_schedule::ScheduledKernel;
use crate::planner::schedule::pass::Handoff;

/// The real numbers of the spectrum that a kernel multiplies by, if it does.
pub fn spectrum_reals(kernel: &Kernel) -> i64 {
    let reals = |op: &Op| match op {
        Op::Visit { visit: Visit::Multiply, lines, indexing } => lines
            .inner
            .iter()
            .chain(&lines.outer)
            .map(|dimension| dimension.span())
            .fold(lines.stride * indexing.ranges.elements(), i64::max),
        _ => 0,
    };
    kernel.programs().flat_map(|(program, _)| &program.ops).map(reals).sum()
}

/// The orientation in which that spectrum's values are neighbours.
fn spectrum_orientation(kernel: &Kernel) -> Option<Orientation> {
    kernel.programs().flat_map(|(program, _)| &program.ops).find_map(|op| match op {
        Op::Visit { visit: Visit::Multiply, lines, indexing } => {
            let is_columns = !indexing.by_subtransform
                && lines.inner.first().is_some_and(|dimension| dimension.stride < lines.stride);
            Some(if is_columns { Orientation::Columns } else { Orientation::Rows })
        }
        _ => None,
    })
}

/// The further cache lines that a warp touches for each that it needs of a filter's spectrum.
pub fn scattered_spectrum<T>(scheduled: &ScheduledKernel) -> f64 {
    let meeting = scheduled.passes.windows(2).find(|pair| pair[1].handoff == Handoff::InRegisters);
    let Some(&[pass, _]) = meeting else { return 0.0 };
    let Some(orientation) = spectrum_orientation(scheduled.kernel) else { return 0.0 };
    let run = if pass.orientation == Orientation::Columns {
        pass.lines
    } else {
        pass.butterflies_per_line()
    };
    let neighbours =
        if orientation == pass.orientation { run.min(WARP) } else { WARP.div_ceil(run) };
    (f64::from(CACHE_LINE_BYTES) / f64::from(neighbours * element_bytes::<T>()) - 1.0).max(0.0)
}
