//! Bluestein's algorithm, where the padded length is too long for a block. It reduces the convolution
//! to the kernels of the four-step algorithm, there and back.

use super::{Pruning, Tables, padded_lengths, shortest};
use crate::planner::kernel::{BlockProgram, Ends, Kernel, Lines};
use crate::planner::solvers::transform::four_step::{Intermediate, fewest};
use crate::planner::solvers::transform::real;
use crate::planner::solvers::transform::subproblem::Subproblem;
use gpu_kernels::layout::Subtransforms;
use std::collections::BTreeSet;

/// The rows are a power of two. These many are tried, up to this.
const ROW_CHOICES: u32 = 5;
const LONGEST_ROWS: u32 = 4096;

/// A few padded lengths, with the values in a scratch array.
pub fn candidates(
    subproblem: &Subproblem,
    lines: &Ends<Lines>,
    scratch: usize,
    capacity: u32,
) -> Vec<Vec<Kernel>> {
    let subproblem = real::unhalved(subproblem);
    let (least, longest) = (shortest(subproblem.pruning()), capacity.min(LONGEST_ROWS).ilog2());
    let mut candidates = Vec::new();
    for rows in (longest + 1 - ROW_CHOICES..=longest).map(|bits| 1 << bits) {
        let heights = padded_lengths(least.div_ceil(rows).max(2));
        // The shortest wastes least, and the last is a power of two.
        for height in BTreeSet::from([heights[0], heights[heights.len() - 1]]) {
            let lengths = [fewest(height, capacity), vec![rows]].concat();
            let intermediate = Intermediate::in_scratch(&lines.source, height * rows, scratch);
            candidates.push(kernels(&subproblem, lines, &intermediate, &lengths));
        }
    }
    candidates
}

/// Bluestein's algorithm, padded to the product of `lengths`. Its convolution needs no order, so
/// kernels in place go down to rows by decimation in frequency, and come back the same way. The
/// rows take their last forward step, the filter and their first step back in one launch.
fn kernels(
    subproblem: &Subproblem,
    Ends { source, target }: &Ends<Lines>,
    intermediate: &Intermediate,
    lengths: &[u32],
) -> Vec<Kernel> {
    let pruning @ Pruning { inputs, outputs } = subproblem.pruning();
    let Tables { chirp, filter } = Tables::new(subproblem.length, pruning, lengths.to_vec());
    let down = intermediate.down(source, lengths, |length, subtransforms| {
        subproblem.open(length, subtransforms).multiply(&chirp, subtransforms, Some(inputs))
    });
    let up = intermediate.up(target, lengths, |program, subtransforms| {
        subproblem.close(
            program.conjugate().multiply(&chirp, subtransforms, Some(outputs)),
            subtransforms,
        )
    });
    // The filter's table is in the order of memory, so here the rows are too.
    let (padded, length) = (lengths.iter().product(), lengths[lengths.len() - 1]);
    let (lines, indexing) = intermediate.subtransforms(1, length, padded);
    let order = Subtransforms::consecutive(source.apart(), padded / length, length);
    let rows =
        BlockProgram::new(length, indexing).fft().multiply(&filter, order, None).conjugate().fft();
    [down, vec![Kernel::of_lines(lines.clone(), rows, lines)], up].concat()
}
