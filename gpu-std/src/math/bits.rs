//! The bits of a floating-point number, and polynomials, for either precision.
//!
//! Integers wrap in all of these functions, because a check for overflow would keep a loop from vectorising.

use crate::Real;
use bytemuck::cast;

/// An `if` whose arms are both computed, so that it is no branch.
pub use core::hint::select_unpredictable as select;

/// The nearest value to a constant.
#[inline(always)]
pub fn number<T: Real>(value: f64) -> T {
    T::narrow(value)
}

/// The nearest value to an integer. LLVM converts it in one step.
#[inline(always)]
pub fn from_integer<T: Real>(integer: impl Into<f64>) -> T {
    T::narrow(integer.into())
}

/// What `f32` and `f64` both have, and [`Real`] leaves out.
pub trait Float: Real {
    const SINGLE: bool = size_of::<Self>() == 4;
    /// The bits of the significand, with the leading one.
    const DIGITS: i32 = if Self::SINGLE { 24 } else { 53 };
    /// The exponent of the largest numbers, and the bias of the exponent's field.
    const MAX_EXPONENT: i32 = if Self::SINGLE { 127 } else { 1023 };

    #[inline(always)]
    fn infinity() -> Self {
        number(f64::INFINITY)
    }

    #[inline(always)]
    #[allow(clippy::eq_op)]
    fn is_nan(self) -> bool {
        self != self
    }

    #[inline(always)]
    fn is_infinite(self) -> bool {
        self.abs() == Self::infinity()
    }

    #[inline(always)]
    fn is_finite(self) -> bool {
        self.abs() < Self::infinity()
    }

    /// Whether it is neither zero, infinite nor NaN.
    #[inline(always)]
    fn is_ordinary(self) -> bool {
        self.is_finite() & !self.is_zero()
    }

    #[inline(always)]
    fn is_sign_negative(self) -> bool {
        if Self::SINGLE { cast::<_, i32>(self) < 0 } else { cast::<_, i64>(self) < 0 }
    }

    #[inline(always)]
    fn abs(self) -> Self {
        if Self::SINGLE { cast(cast::<_, f32>(self).abs()) } else { cast(self.widen().abs()) }
    }

    #[inline(always)]
    fn copysign(self, sign: Self) -> Self {
        // The sign of a NaN differs from one processor to another, and must not reach a number.
        let sign = if sign.is_nan() { Self::zero() } else { sign };
        self.with_sign_bit_of(sign)
    }

    #[inline(always)]
    fn with_sign_bit_of(self, sign: Self) -> Self {
        if Self::SINGLE {
            cast(f32::copysign(cast(self), cast(sign)))
        } else {
            cast(f64::copysign(cast(self), cast(sign)))
        }
    }

    #[inline(always)]
    fn negated_if(self, condition: bool) -> Self {
        if condition { -self } else { self }
    }

    /// It is negated if `bits` is negative.
    #[inline(always)]
    fn negated_by(self, bits: i32) -> Self {
        let sign = bits as u32 & 1 << 31;
        if Self::SINGLE {
            cast(cast::<_, u32>(self) ^ sign)
        } else {
            cast(self.bits() ^ u64::from(sign) << 32)
        }
    }

    /// The highest 32 bits, of which the first is the sign.
    #[inline(always)]
    fn high_bits(self) -> i32 {
        if Self::SINGLE { cast(self) } else { (self.bits() >> 32) as i32 }
    }

    /// The larger of the two, or the one that is not NaN. They must not be zeros of opposite signs.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        if Self::SINGLE {
            cast(f32::max(cast(self), cast(other)))
        } else {
            cast(f64::max(cast(self), cast(other)))
        }
    }

    /// The smaller of the two, on the same terms.
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        if Self::SINGLE {
            cast(f32::min(cast(self), cast(other)))
        } else {
            cast(f64::min(cast(self), cast(other)))
        }
    }

    /// The nearest value from `-limit` to `limit`. NaN stays.
    #[inline(always)]
    fn within(self, limit: Self) -> Self {
        if self.abs() > limit { limit.with_sign_bit_of(self) } else { self }
    }

    /// The integer nearest to `self * factor`, and its lowest bits. It must be below `2^(DIGITS - 2)`.
    #[inline(always)]
    fn rounded_product(self, factor: Self) -> (Self, i32) {
        // The last place of this number is 1, so a sum with it is rounded to an integer.
        let shift = number::<Self>(0.75) * Self::power_of_two(Self::DIGITS);
        let sum = self.fma(factor, shift);
        (sum - shift, (sum.bits() as i32).wrapping_sub(shift.bits() as i32))
    }

    #[inline(always)]
    fn bits(self) -> u64 {
        if Self::SINGLE { cast::<_, u32>(self).into() } else { cast(self) }
    }

    /// The significand of a normal number, as an integer.
    #[inline(always)]
    fn significand(self) -> u64 {
        let leading_one = 1 << (Self::DIGITS - 1);
        self.bits() & (leading_one - 1) | leading_one
    }

    /// The exponent's field, with its bias: 0 for a subnormal number.
    #[inline(always)]
    fn biased_exponent(self) -> i32 {
        if Self::SINGLE {
            cast::<_, i32>(self) >> 23 & 0xff
        } else {
            (self.bits() >> 52) as i32 & 0x7ff
        }
    }

    /// A positive normal number as `m·2^e`, where `m` is at least `least` and below twice that.
    #[inline(always)]
    fn split_exponent(self, least: Self) -> (Self, i32) {
        if Self::SINGLE {
            let exponent = cast::<_, i32>(self).wrapping_sub(cast(least)) >> 23;
            (cast(cast::<_, i32>(self).wrapping_sub(exponent << 23)), exponent)
        } else {
            let exponent = cast::<_, i64>(self).wrapping_sub(cast(least)) >> 52;
            (cast(cast::<_, i64>(self).wrapping_sub(exponent << 52)), exponent as i32)
        }
    }

    /// A positive number, which may be subnormal, as a normal one and the power of two that made it so.
    #[inline(always)]
    fn lifted(self) -> (Self, i32) {
        let is_subnormal = self < Self::power_of_two(1 - Self::MAX_EXPONENT);
        if is_subnormal {
            (self * Self::power_of_two(Self::DIGITS), Self::DIGITS)
        } else {
            (self, 0)
        }
    }

    /// As [`split_exponent`](Self::split_exponent), for a number that may be subnormal.
    #[inline(always)]
    fn split_any_exponent(self, least: Self) -> (Self, i32) {
        let (normal, lift) = self.lifted();
        let (significand, exponent) = normal.split_exponent(least);
        (significand, exponent.wrapping_sub(lift))
    }

    /// `self·2^exponent`, in two steps so that it may overflow or be subnormal.
    #[inline(always)]
    fn times_power_of_two(self, exponent: i32) -> Self {
        let half = exponent >> 1;
        self * Self::power_of_two(half) * Self::power_of_two(exponent.wrapping_sub(half))
    }

    /// `2^exponent`, which must be a normal number.
    #[inline(always)]
    fn power_of_two(exponent: i32) -> Self {
        let biased = exponent.wrapping_add(Self::MAX_EXPONENT);
        if Self::SINGLE { cast(biased << 23) } else { cast(i64::from(biased) << 52) }
    }
}

impl<T: Real> Float for T {}

/// The coefficients for each precision, from the constant term up.
///
/// Each polynomial interpolates a function at the Chebyshev points of an interval, which is close to the
/// minimax fit. They come from mpmath's `chebyfit(function, interval, terms)`, with enough terms for
/// about a third of an ulp in the result.
pub struct Polynomial<const SINGLE: usize, const DOUBLE: usize> {
    pub single: [f32; SINGLE],
    pub double: [f64; DOUBLE],
}

impl<const SINGLE: usize, const DOUBLE: usize> Polynomial<SINGLE, DOUBLE> {
    #[inline(always)]
    pub fn at<T: Real>(self, x: T) -> T {
        if T::SINGLE {
            cast(horner(self.single, cast(x)))
        } else {
            cast(horner(self.double, cast(x)))
        }
    }
}

#[inline(always)]
fn horner<T: Real, const TERMS: usize>(coefficients: [T; TERMS], x: T) -> T {
    let mut sum = coefficients[TERMS - 1];
    for power in (0..TERMS - 1).rev() {
        sum = sum.fma(x, coefficients[power]);
    }
    sum
}
