//! How a kernel reads the spectrum of a filter.

use crate::planner::kernel::{Kernel, Op, Orientation};
use crate::planner::limits::{CACHE_LINE_BYTES, WARP, element_bytes};
use crate::planner::schedule::block_schedule::ScheduledKernel;
use crate::planner::schedule::pass::{Handoff, Pass};

/// The real numbers of the largest array that a kernel's items all read.
pub fn spectrum_reals(kernel: &Kernel) -> i64 {
    let shared = kernel.operands().filter(|operand| operand.streamed.is_none());
    shared.map(|operand| operand.reals).max().unwrap_or(0)
}

/// The orientation of the largest array that is read between two transforms of a program.
fn spectrum_orientation(kernel: &Kernel) -> Option<Orientation> {
    let between = kernel.programs().flat_map(|(program, _)| {
        let parts: Vec<_> = program.ops.split(|op| matches!(op, Op::Fft)).collect();
        parts.get(1).copied().filter(|_| parts.len() > 2).unwrap_or_default()
    });
    let operands = between.filter_map(Op::evaluation).flat_map(|evaluation| &evaluation.operands);
    operands.max_by_key(|operand| operand.reals).map(|operand| operand.orientation)
}

/// The pass whose results meet the spectrum, and then start back in the same registers.
pub fn meeting_pass(passes: &[Pass]) -> Option<Pass> {
    passes.windows(2).find(|pair| pair[1].handoff == Handoff::InRegisters).map(|pair| pair[0])
}

/// The further cache lines that a warp touches for each that it needs of a filter's spectrum.
pub fn scattered_spectrum<T>(scheduled: &ScheduledKernel) -> f64 {
    let Some(pass) = meeting_pass(scheduled.passes) else { return 0.0 };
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
