//! A long sum in one thread, whose error does not grow with its length.

use gpu_std::{Complex, Real};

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
