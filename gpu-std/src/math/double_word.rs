//! Double-word arithmetic: twice the precision, with no `f64` in a plan of `f32`.

use super::bits::number;
use crate::Real;
use core::f64::consts;

/// The sum of two numbers, of which `low` is within a few ulps of `high`.
#[derive(Clone, Copy)]
pub struct DoubleWord<T> {
    pub high: T,
    pub low: T,
}

pub const FRAC_PI_2: DoubleWord<f64> =
    DoubleWord { high: consts::FRAC_PI_2, low: 6.123233995736766e-17 };
pub const LN_2: DoubleWord<f64> = DoubleWord { high: consts::LN_2, low: 2.3190468138462996e-17 };
pub const LN_10: DoubleWord<f64> = DoubleWord { high: consts::LN_10, low: -2.1707562233822494e-16 };
pub const LOG2_E: DoubleWord<f64> =
    DoubleWord { high: consts::LOG2_E, low: 2.0355273740931033e-17 };
pub const LOG10_2: DoubleWord<f64> =
    DoubleWord { high: consts::LOG10_2, low: -2.8037281277851704e-18 };
pub const LOG10_E: DoubleWord<f64> =
    DoubleWord { high: consts::LOG10_E, low: 1.098319650216765e-17 };
pub const PI: DoubleWord<f64> = DoubleWord { high: consts::PI, low: 2.0 * FRAC_PI_2.low };
pub const TWO_THIRDS: DoubleWord<f64> = DoubleWord { high: 2.0 / 3.0, low: 3.700743415417188e-17 };

impl DoubleWord<f64> {
    /// A constant in the precision of the arithmetic.
    #[inline(always)]
    pub fn narrow<T: Real>(self) -> DoubleWord<T> {
        let high: T = number(self.high);
        DoubleWord { high, low: number(self.high - high.widen() + self.low) }
    }
}

impl<T: Real> DoubleWord<T> {
    /// `large + small`, exactly. `large` is zero, or has no lower exponent than `small`.
    #[inline(always)]
    pub fn sum(large: T, small: T) -> Self {
        let high = large + small;
        Self { high, low: (large - high) + small }
    }

    /// `a * b`, exactly.
    #[inline(always)]
    pub fn product(a: T, b: T) -> Self {
        let high = a * b;
        Self { high, low: a.fma(b, -high) }
    }

    /// `self` is zero, or has no lower exponent than `small`.
    #[inline(always)]
    pub fn plus(self, small: Self) -> Self {
        let Self { high, low } = Self::sum(self.high, small.high);
        Self { high, low: low + (self.low + small.low) }
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        let Self { high, low } = Self::product(self.high, other.high);
        Self { high, low: self.high.fma(other.low, self.low.fma(other.high, low)) }
    }

    #[inline(always)]
    pub fn scale(self, factor: T) -> Self {
        let Self { high, low } = Self::product(self.high, factor);
        Self { high, low: self.low.fma(factor, low) }
    }
}
