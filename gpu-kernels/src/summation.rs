//! Long sums, whose error does not grow with their length.

use gpu_std::Real;

/// A sum of runs of terms, which keeps what each addition lost. An infinite sum stays infinite.
#[derive(Clone, Copy, Debug)]
pub struct Total<T> {
    sum: T,
    lost: T,
}

impl<T: Real> Total<T> {
    /// That of no terms.
    #[inline(always)]
    pub fn zero() -> Self {
        Self { sum: T::zero(), lost: T::zero() }
    }

    /// Adds a run.
    #[inline(always)]
    pub fn add(&mut self, run: T) {
        let sum = self.sum + run;
        *self = Self { sum, lost: self.lost + (run - (sum - self.sum)) };
    }

    /// The sum so far.
    #[inline(always)]
    pub fn get(self) -> T {
        let total = self.sum + self.lost;
        if total.partial_cmp(&total).is_some() { total } else { self.sum }
    }
}
