//! Divides a line among more blocks, for a small batch, and keeps its bits.
//!
//! A line that fits one block is cut between two of its Stockham passes. The first kernel does the earlier passes on
//! interleaved sub-transforms, as in the four-step algorithm. The second does the later ones with the twiddles that
//! they had, so none comes between the two.
//!
//! A plan's scratch does not depend on its batch's form, so the values pass through the target or through a cluster.

use super::{Factor, Intermediate};
use crate::planner::kernel::{BlockProgram, Division, End, Ends, Kernel, Lines};
use crate::planner::schedule::radices::has_radices;
use crate::planner::solvers::transform::subproblem::Subproblem;

/// A block does a shorter line in less time than a second launch takes.
const LEAST_LENGTH: u32 = 2048;
/// No radices leave a shorter factor that is worth a launch.
const LEAST_FACTOR: u32 = 8;

/// What a kernel's target can be used for before it is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// Nothing: it is the source, or not a plain array.
    Taken,
    /// Anything, unless the run has an input there.
    SpareOutOfPlace,
    Spare,
}

/// Those of the kernels that were chosen for a halved subproblem.
pub fn of_line(
    halved: &Subproblem,
    kernels: &[Kernel],
    lines: &Ends<Lines>,
    target: Target,
    scratch: usize,
) -> Vec<Division> {
    if halved.has_rider() || halved.length < LEAST_LENGTH || !has_radices(halved.length as usize) {
        return Vec::new();
    }
    let intermediate = Intermediate::in_target(halved, &lines.target)
        .filter(|_| target != Target::Taken)
        .unwrap_or_else(|| Intermediate::in_scratch(&lines.source, halved.length, scratch));
    let factors =
        |first| [first, halved.length / first].map(|length| Factor { length, padded: length });
    let division = |parts| Division {
        kernels: parts,
        replaces: kernels.len(),
        runs_in_place: target == Target::Spare,
    };
    match kernels {
        [_] => {
            let resume = |program, subtransforms, _| BlockProgram {
                resumes: Some(subtransforms),
                ..program
            };
            let cut =
                |first| super::split_by(halved, lines, &intermediate, &factors(first), resume);
            let firsts = LEAST_FACTOR..=halved.length / LEAST_FACTOR;
            firsts
                .filter(|&first| halved.length.is_multiple_of(first))
                .map(cut)
                .map(division)
                .collect()
        }
        // A cluster that joins these two has no scratch for them to run apart in.
        [first, second] if second.has_four_step_twiddle() => {
            let factors = factors(first.program_at(End::Source).0.length);
            vec![division(super::split(halved, lines, &intermediate, &factors))]
        }
        _ => Vec::new(),
    }
}
