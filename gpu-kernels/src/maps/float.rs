//! The bits of a floating-point number, for either precision.

use bytemuck::cast;
use gpu_std::Real;

/// The nearest value to a constant.
#[inline(always)]
pub fn number<T: Real>(value: f64) -> T {
    T::narrow(value)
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
    fn abs(self) -> Self {
        if Self::SINGLE { cast(cast::<_, f32>(self).abs()) } else { cast(self.widen().abs()) }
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

    /// The exponent's field, with its bias: 0 for a subnormal number.
    #[inline(always)]
    fn biased_exponent(self) -> i32 {
        if Self::SINGLE {
            cast::<_, i32>(self) >> 23 & 0xff
        } else {
            (cast::<_, i64>(self) >> 52) as i32 & 0x7ff
        }
    }

    /// `2^exponent`, which must be a normal number.
    #[inline(always)]
    fn power_of_two(exponent: i32) -> Self {
        let biased = exponent.wrapping_add(Self::MAX_EXPONENT);
        if Self::SINGLE { cast(biased << 23) } else { cast(i64::from(biased) << 52) }
    }
}

impl<T: Real> Float for T {}
