//! Reading and changing a number's exponent.

use super::bits::{Float, number};
use crate::Real;

/// `(m, e)` such that `x = m·2ᵉ` and `½ ≤ |m| < 1`. For zero, an infinity or NaN it is `(x, 0)`.
#[inline(always)]
pub fn frexp<T: Real>(x: T) -> (T, i32) {
    let (significand, exponent) = x.abs().split_any_exponent(number(0.5));
    if x.is_ordinary() { (significand.with_sign_bit_of(x), exponent) } else { (x, 0) }
}

/// `x·2ⁿ`, correctly rounded.
#[inline(always)]
pub fn ldexp<T: Real>(x: T, n: i32) -> T {
    let (significand, exponent) = frexp(x);
    let saturation = T::MAX_EXPONENT + T::DIGITS + 2;
    significand.times_power_of_two(exponent.saturating_add(n).clamp(-saturation, saturation))
}

/// `⌊log₂|x|⌋`. It is `i32::MIN` for zero and NaN, and `i32::MAX` for an infinity.
#[inline(always)]
pub fn ilogb<T: Real>(x: T) -> i32 {
    if x.is_ordinary() {
        frexp(x).1 - 1
    } else if x.is_infinite() {
        i32::MAX
    } else {
        i32::MIN
    }
}
