//! Long sums, whose error does not grow with their length.

use gpu_std::shared::Shared;
use gpu_std::{Complex, Real, thread};

/// The terms that are added plainly. Their loads are in flight together.
const RUN: u32 = 8;

/// Adds the terms `first`, `first + stride` and so on, below `end`. `add(base, step, sum)` adds term
/// `base + step` to `sum`, where `step` is a constant. Runs are joined by Kahan's method.
#[inline(always)]
pub fn sum<T: Real>(
    first: u32,
    stride: u32,
    end: u32,
    add: impl Fn(u32, u32, Complex<T>) -> Complex<T>,
) -> Complex<T> {
    let zero = Complex::new(T::zero(), T::zero());
    let (mut total, mut lost, mut index) = (zero, zero, first);
    while index + (RUN - 1) * stride < end {
        let mut run = lost;
        for i in 0..RUN {
            run = add(index, i * stride, run);
        }
        let next = total + run;
        (total, lost) = (next, run - (next - total));
        index += RUN * stride;
    }
    while index < end {
        lost = add(index, 0, lost);
        index += stride;
    }
    total + lost
}

/// Adds the values of a power of two of neighbouring threads, in a fixed order. The first gets the sum.
/// The whole block must call it. Each of the other lanes hands its sum down once, through its own `slot`.
#[inline(always)]
#[track_caller]
pub fn tree_sum<T: Real>(
    shared: Shared<Complex<T>>,
    slot: u32,
    lanes: u32,
    mut value: Complex<T>,
) -> Complex<T> {
    let (lane, mut half) = (slot & (lanes - 1), lanes / 2);
    while half > 0 {
        if (half..2 * half).contains(&lane) {
            shared.write(slot, value);
        }
        thread::sync_threads();
        if lane < half {
            value = value + shared.read(slot + half);
        }
        half /= 2;
    }
    value
}

/// A sum of runs of terms, which keeps what each addition lost. Unlike [`sum`], it keeps an infinity too.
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
