//! A sum whose error does not grow with the number of its terms, and a peak.

use crate::Real;
use gpu_kernels::summation::Total;

pub fn sum(terms: impl IntoIterator<Item = f64>) -> f64 {
    let mut total = Total::zero();
    terms.into_iter().for_each(|term| total.add(term));
    total.get()
}

/// Keeps the greater. A NaN counts as the greatest.
pub fn hold_peak<T: Real>(peak: &mut T, power: T) {
    *peak = if power > *peak || power.widen().is_nan() { power } else { *peak };
}
