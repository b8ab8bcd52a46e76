//! Signs, classes and bounds. `core` has most of these for `f32` and for `f64`, but not for a generic type.

use super::bits::Float;
use crate::Real;

/// The magnitude.
#[inline(always)]
pub fn abs<T: Real>(x: T) -> T {
    x.abs()
}

/// 1 with the sign of `x`, or NaN.
#[inline(always)]
pub fn signum<T: Real>(x: T) -> T {
    if x.is_nan() { x } else { T::one().with_sign_bit_of(x) }
}

/// `x` with the sign of `y`.
#[inline(always)]
pub fn copysign<T: Real>(x: T, y: T) -> T {
    x.with_sign_bit_of(y)
}

/// `1/x`, correctly rounded.
#[inline(always)]
pub fn recip<T: Real>(x: T) -> T {
    T::one() / x
}

/// `x·a + b`, rounded once.
#[inline(always)]
pub fn mul_add<T: Real>(x: T, a: T, b: T) -> T {
    x.fma(a, b)
}

/// The smaller, or the one that is not NaN. Here −0 is below 0, as the card has it. The host's own may be either.
#[inline(always)]
pub fn min<T: Real>(x: T, y: T) -> T {
    if cfg!(not(target_os = "cuda")) && x == y { -max(-x, -y) } else { x.min(y) }
}

/// The larger, or the one that is not NaN. Here 0 is above −0.
#[inline(always)]
pub fn max<T: Real>(x: T, y: T) -> T {
    if cfg!(not(target_os = "cuda")) && x == y {
        return if is_sign_negative(x) { y } else { x };
    }
    x.max(y)
}

/// The nearest value from `least` to `most`, which must be in that order. NaN stays.
#[inline(always)]
pub fn clamp<T: Real>(x: T, least: T, most: T) -> T {
    num_traits::clamp(x, least, most)
}

/// The nearest value from +0 to 1. NaN gives 0.
#[inline(always)]
pub fn saturate<T: Real>(x: T) -> T {
    if x > T::zero() { x.min(T::one()) } else { T::zero() }
}

/// Whether it is NaN.
#[inline(always)]
pub fn is_nan<T: Real>(x: T) -> bool {
    x.is_nan()
}

/// Whether it is an infinity.
#[inline(always)]
pub fn is_infinite<T: Real>(x: T) -> bool {
    x.is_infinite()
}

/// Whether it is neither an infinity nor NaN.
#[inline(always)]
pub fn is_finite<T: Real>(x: T) -> bool {
    x.is_finite()
}

/// Whether its sign bit is set, as that of −0 is.
#[inline(always)]
pub fn is_sign_negative<T: Real>(x: T) -> bool {
    x.is_sign_negative()
}
