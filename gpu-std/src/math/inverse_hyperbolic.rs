//! The inverse hyperbolic functions, each as a logarithm of `1 + x`, which keeps their precision near 0.

use super::bits::{Float, number, select};
use super::logarithm::{Logarithm, ln_1p};
use crate::Real;

/// The inverse hyperbolic sine, within 3 ulps.
#[inline(always)]
pub fn asinh<T: Real>(x: T) -> T {
    let a = x.abs();
    let excess = a.fma(a / (T::one() + a.fma(a, T::one()).square_root()), a);
    logarithm(a, excess).copysign(x)
}

/// The inverse hyperbolic cosine, within 3 ulps.
#[inline(always)]
pub fn acosh<T: Real>(x: T) -> T {
    let t = x - T::one();
    select(x < T::one(), number(f64::NAN), logarithm(x, t + t.fma(t, t + t).square_root()))
}

/// The inverse hyperbolic tangent, within 3 ulps.
#[inline(always)]
pub fn atanh<T: Real>(x: T) -> T {
    let a = x.abs();
    (ln_1p((a + a) / (T::one() - a)) * number(0.5)).copysign(x)
}

/// `ln(1 + excess)`, which for a large `x` is `ln(2x)`. The excess may have overflowed there.
#[inline(always)]
fn logarithm<T: Real>(x: T, excess: T) -> T {
    let is_large = x > T::power_of_two(T::DIGITS);
    Logarithm::of_one_plus(select(is_large, x, excess)).of_twice_if(is_large).natural()
}
