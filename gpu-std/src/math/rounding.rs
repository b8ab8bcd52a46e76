//! Rounding to an integer, and remainders. Only a remainder whose sign is changed can be inexact.

use super::bits::{Float, number};
use super::exponent::{ilogb, ldexp};
use crate::Real;
use bytemuck::cast;

/// Each is one instruction on the GPU.
macro_rules! roundings {
    ($($(#[$doc:meta])* $name:ident: $single:ident, $double:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<T: Real>(x: T) -> T {
            #[cfg(target_os = "cuda")]
            let (single, double) = (core::intrinsics::$single, core::intrinsics::$double);
            #[cfg(not(target_os = "cuda"))]
            let (single, double) = (f32::$name, f64::$name);
            if T::SINGLE { cast(single(cast(x))) } else { cast(double(cast(x))) }
        }
    )*};
}

roundings! {
    /// The largest integer that is not above `x`.
    floor: floorf32, floorf64;
    /// The smallest integer that is not below `x`.
    ceil: ceilf32, ceilf64;
    /// The integer part, rounded towards zero.
    trunc: truncf32, truncf64;
    /// The nearest integer, or at a tie the even one.
    round_ties_even: round_ties_even_f32, round_ties_even_f64;
}

/// The nearest integer, or at a tie the one further from zero.
#[inline(always)]
pub fn round<T: Real>(x: T) -> T {
    let just_below_half = number::<T>(0.5) - T::power_of_two(-T::DIGITS - 1);
    trunc(x + just_below_half.with_sign_bit_of(x))
}

/// `x − trunc(x)`.
#[inline(always)]
pub fn fract<T: Real>(x: T) -> T {
    x - trunc(x)
}

/// `x % y`: the exact remainder, with the sign of `x`. It loops once for each 22 bits of the quotient in `f32`,
/// or 51 in `f64`.
#[inline(always)]
pub fn fmod<T: Real>(x: T, y: T) -> T {
    let (mut rest, divisor) = (x.abs(), y.abs());
    if !x.is_finite() | y.is_zero() | y.is_nan() {
        return number(f64::NAN);
    }
    while rest >= divisor {
        // The quotient by this multiple is so small that it is rounded to the right integer, or the next.
        let multiple = if rest < divisor * T::power_of_two(T::DIGITS - 1) {
            divisor
        } else {
            ldexp(divisor, ilogb(rest) - ilogb(divisor) - (T::DIGITS - 2))
        };
        let signed = trunc(rest / multiple).fma(-multiple, rest);
        rest = if signed < T::zero() { signed + multiple } else { signed };
    }
    rest.copysign(x)
}

/// `x − y·⌊x/y⌋`, correctly rounded: the remainder with the sign of `y`, as in Python. Rounding may make it `y`.
#[inline(always)]
pub fn rem_floor<T: Real>(x: T, y: T) -> T {
    let rest = fmod(x, y);
    let is_opposed = !rest.is_zero() & ((rest < T::zero()) != (y < T::zero()));
    if is_opposed { rest + y } else { rest.copysign(y) }
}

/// The remainder of `x / y` that is not negative. Rounding may make it `|y|`.
#[inline(always)]
pub fn rem_euclid<T: Real>(x: T, y: T) -> T {
    let rest = fmod(x, y);
    if rest < T::zero() { rest + y.abs() } else { rest }
}

/// The whole quotient that goes with [`rem_euclid`].
#[inline(always)]
pub fn div_euclid<T: Real>(x: T, y: T) -> T {
    let quotient = trunc(x / y);
    if fmod(x, y) < T::zero() { quotient - T::one().copysign(y) } else { quotient }
}
