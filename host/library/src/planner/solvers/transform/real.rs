//! Reduces a real transform to a complex one.
//!
//! An even length takes a complex transform of half that length, and the post-processing that
//! [`gpu_kernels::real`] explains. An odd length is done as a complex one, since pairing it with another
//! line would let a NaN cross over.

use super::subproblem::{Core, Subproblem};
use crate::planner::kernel::IndexRanges;

/// The weight of a value that can only be real, whatever the input or the rounding has put there.
pub const ONLY_REAL: [f64; 2] = [1.0, 0.0];

/// Makes a real core a complex one, of half the length if it can.
pub fn halved(subproblem: &Subproblem) -> Subproblem {
    let half = Subproblem { length: subproblem.length / 2, ..subproblem.clone() };
    match subproblem.core {
        _ if subproblem.length % 2 == 1 => unhalved(subproblem),
        Core::FromReals => {
            Subproblem { core: Core::FromPairs, load: subproblem.load.packed(), ..half }
        }
        Core::ToReals => {
            let store = subproblem.store.packed().map(|range| range.weighed([2.0, -2.0]));
            Subproblem { core: Core::ToPairs, store, ..half }
        }
        _ => subproblem.clone(),
    }
}

/// Makes a real core a complex one of the same length.
pub fn unhalved(subproblem: &Subproblem) -> Subproblem {
    let n = i64::from(subproblem.length);
    let complex = Subproblem { core: Core::Complex, ..subproblem.clone() };
    match subproblem.core {
        Core::FromReals => {
            Subproblem { store: weigh_self_conjugate(&subproblem.store, n, ONLY_REAL), ..complex }
        }
        // The missing half would add the conjugate of the sum, but for the values at its two ends.
        Core::ToReals => {
            let store = subproblem.store.map(|range| range.times(2.0));
            Subproblem {
                load: weigh_self_conjugate(&subproblem.load, n, [0.5; 2]),
                store,
                ..complex
            }
        }
        _ => subproblem.clone(),
    }
}

/// Weighs the values of a real spectrum that are their own conjugate partners: 0, and n/2 if n is even.
pub fn weigh_self_conjugate(spectrum: &IndexRanges, n: i64, weight: [f64; 2]) -> IndexRanges {
    let spectrum = spectrum.weighed_where(weight, |range| range.at(0..1));
    spectrum.weighed_where(weight, |range| range.at((n + 1) / 2..n / 2 + 1))
}
