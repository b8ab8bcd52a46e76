//! Reduces an inverse Fourier transform to a forward one between two conjugations.

use super::real;
use super::subproblem::{Core, Subproblem};
use crate::planner::kernel::IndexRange;

/// The unscaled inverse of a forward Fourier transform, with none of its prologue, epilogue or padding.
pub fn inverse(forward: &Subproblem) -> Subproblem {
    let n = i64::from(forward.length);
    let Subproblem { load: signal, store: spectrum, .. } =
        Subproblem::forward(n, forward.core == Core::FromReals);
    let (spectrum, conjugated) =
        (spectrum.map(IndexRange::conjugated), signal.map(IndexRange::conjugated));
    match forward.core {
        Core::FromReals => {
            let spectrum = real::weigh_self_conjugate(&spectrum, n, real::ONLY_REAL);
            Subproblem::fourier(n, Core::ToReals, spectrum, signal)
        }
        _ => Subproblem::fourier(n, Core::Complex, spectrum, conjugated),
    }
}
