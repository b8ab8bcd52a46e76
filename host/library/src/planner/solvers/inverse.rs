//! Reduces an inverse Fourier transform to a forward one between two conjugations.

use super::real;
use super::subproblem::{Core, Subproblem};
use crate::planner::kernel::{Ends, IndexRange};

/// The unscaled inverse of a forward Fourier transform, with none of its prologue, epilogue or padding.
pub fn inverse(forward: &Subproblem) -> Subproblem {
    let n = i64::from(forward.length);
    let Subproblem { load: signal, store: spectrum, .. } =
        Subproblem::forward(n, forward.core == Core::FromReals);
    let (spectrum, conjugated) =
        (spectrum.map(IndexRange::conjugated), signal.map(IndexRange::conjugated));
    match forward.core {
        Core::FromReals => Subproblem {
            complex: Ends { source: true, target: false },
            ..Subproblem::new(
                n,
                Core::ToReals,
                real::weigh_self_conjugate(&spectrum, n, real::ONLY_REAL),
                signal,
            )
        },
        _ => Subproblem {
            complex: Ends::both(true),
            ..Subproblem::new(n, Core::Complex, spectrum, conjugated)
        },
    }
}
