//! A sum whose error does not grow with the number of its terms, and a peak.

use crate::Real;

/// A running sum, and what rounding has taken from it (Knuth's two-sum).
#[derive(Clone, Copy, Debug, Default, bytemuck::Zeroable)]
pub struct Total {
    sum: f64,
    lost: f64,
}

impl Total {
    pub fn add(&mut self, term: f64) {
        let sum = self.sum + term;
        let taken = sum - self.sum;
        self.lost += (self.sum - (sum - taken)) + (term - taken);
        self.sum = sum;
    }

    pub fn get(self) -> f64 {
        if self.sum.is_finite() { self.sum + self.lost } else { self.sum }
    }
}

pub fn sum(terms: impl IntoIterator<Item = f64>) -> f64 {
    let mut total = Total::default();
    terms.into_iter().for_each(|term| total.add(term));
    total.get()
}

/// Keeps the greater. A NaN counts as the greatest.
pub fn hold_peak<T: Real>(peak: &mut T, power: T) {
    *peak = if power > *peak || power.widen().is_nan() { power } else { *peak };
}
