//! Logarithms, as `e·ln(2) + ln(1 + f)` for the integer `e` that leaves `1 + f` within √2 of 1.

use super::approx;
use super::arithmetic::Normalised;
use super::bits::{Float, Polynomial, from_integer, number, select};
use super::double_word::{DoubleWord, LN_2, LOG2_E, LOG10_2, LOG10_E, TWO_THIRDS};
use super::inverse_trigonometric::angle;
use super::moderate::has_approximations;
use crate::{Complex, Real};
use bytemuck::cast;
use core::f64::consts::FRAC_1_SQRT_2;

/// `(ln(1 + f) − f)/f²`, for `√½ ≤ 1 + f ≤ √2`.
const LOG_FIT: Polynomial<9, 20> = Polynomial {
    single: [
        -0.49999997,
        0.3333333,
        -0.2500078,
        0.20001234,
        -0.16626646,
        0.14204855,
        -0.13127555,
        0.12722673,
        -0.07673641,
    ],
    double: [
        -0.5,
        0.3333333333333326,
        -0.24999999999992914,
        0.2000000000003205,
        -0.16666666668629757,
        0.1428571428268799,
        -0.1249999978954668,
        0.11111111107647632,
        -0.10000011277649974,
        0.09090921328672855,
        -0.0833299913609137,
        0.076916546465268,
        -0.07148420480023412,
        0.06682375886233116,
        -0.062025600107261776,
        0.05686585537339873,
        -0.05669643772565927,
        0.06444421108963665,
        -0.0594377125876568,
        0.026259864395059444,
    ],
};

/// `(2·artanh(s)/s − 2 − ⅔·s²)/s⁴` as a function of `s²`, up to 0.0295.
const ATANH_FIT: Polynomial<3, 7> = Polynomial {
    single: [0.40000015, 0.28562197, 0.23049964],
    double: [
        0.4000000000000003,
        0.2857142857133739,
        0.2222222227161022,
        0.18181808164729227,
        0.15385580823628317,
        0.1328575731452747,
        0.12916088513173332,
    ],
};

/// The natural logarithm, within 1 ulp.
#[inline(always)]
pub fn ln<T: Real>(x: T) -> T {
    Logarithm::of(x).natural()
}

/// `ln(1 + x)`, within 2 ulps, even near 0.
#[inline(always)]
pub fn ln_1p<T: Real>(x: T) -> T {
    select(x.is_zero(), x, Logarithm::of_one_plus(x).natural())
}

/// The logarithm to base 2, within 1.5 ulps, and exact for a power of 2.
#[inline(always)]
pub fn log2<T: Real>(x: T) -> T {
    Logarithm::of(x).binary()
}

/// The logarithm to base 10, within 1.5 ulps.
#[inline(always)]
pub fn log10<T: Real>(x: T) -> T {
    Logarithm::of(x).decimal()
}

/// The logarithm to any base, within 4 ulps.
#[inline(always)]
pub fn log<T: Real>(x: T, base: T) -> T {
    ln(x) / ln(base)
}

/// The natural logarithm, within 2 ulps.
#[inline(always)]
pub fn complex_log<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(Logarithm::of_abs(z).natural(), angle(z))
}

/// The logarithm to base 10, within 3.5 ulps.
#[inline(always)]
pub fn complex_log10<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(Logarithm::of_abs(z).decimal(), angle(z) * number(LOG10_E.high))
}

/// The logarithm of `((1 + fraction)·2^exponent)^weight`, in a base that is yet to be named.
#[derive(Clone, Copy)]
pub struct Logarithm<T> {
    fraction: T,
    exponent: T,
    weight: T,
    /// The argument if that is not positive and finite, and else any normal number that is.
    class: T,
}

impl<T: Real> Logarithm<T> {
    #[inline(always)]
    pub fn of(x: T) -> Self {
        let (significand, exponent) = x.split_any_exponent(number(FRAC_1_SQRT_2));
        let exponent = from_integer(exponent);
        Self { fraction: significand - T::one(), exponent, weight: T::one(), class: x.lifted().0 }
    }

    /// That of `1 + x`, with the bits that the sum would lose.
    #[inline(always)]
    pub fn of_one_plus(x: T) -> Self {
        let (large, small) = if x > T::one() { (x, T::one()) } else { (T::one(), x) };
        let sum = DoubleWord::sum(large, small);
        let (significand, exponent) = sum.high.split_exponent(number(FRAC_1_SQRT_2));
        let unit = T::power_of_two(exponent.min(T::MAX_EXPONENT - 1).wrapping_neg());
        Self {
            fraction: sum.low.fma(unit, significand - T::one()),
            exponent: from_integer(exponent),
            weight: T::one(),
            class: sum.high,
        }
    }

    /// That of twice the argument, if the condition holds.
    #[inline(always)]
    pub fn of_twice_if(self, condition: bool) -> Self {
        Self { exponent: select(condition, self.exponent + T::one(), self.exponent), ..self }
    }

    /// That of a magnitude. Its square has twice the precision, of which half is left near 1.
    #[inline(always)]
    fn of_abs(z: Complex<T>) -> Self {
        let Normalised { value: Complex { re, im }, exponent: scale, is_infinite } =
            Normalised::new(z);
        let (large, small) = if re.abs() > im.abs() { (re, im) } else { (im, re) };
        let square = DoubleWord::product(large, large).plus(DoubleWord::product(small, small));
        let (significand, exponent) = square.high.split_exponent(number(FRAC_1_SQRT_2));
        Self {
            fraction: square
                .low
                .fma(T::power_of_two(exponent.wrapping_neg()), significand - T::one()),
            exponent: from_integer(exponent.wrapping_add(scale << 1)),
            weight: number(0.5),
            class: if is_infinite { T::infinity() } else { square.high },
        }
    }

    #[inline(always)]
    pub fn natural(self) -> T {
        let ln_2 = LN_2.narrow::<T>();
        let (f, slope) = (self.fraction, self.slope());
        // An `f32` happens to hold ln(2) to a thirtieth of an ulp.
        let small =
            if T::SINGLE { f.fma(slope, f) } else { f.fma(slope, self.exponent * ln_2.low) + f };
        self.finish(self.exponent.fma(ln_2.high, small))
    }

    #[inline(always)]
    fn binary(self) -> T {
        self.in_base(DoubleWord { high: T::one(), low: T::zero() }, LOG2_E.narrow())
    }

    #[inline(always)]
    fn decimal(self) -> T {
        self.in_base(LOG10_2.narrow(), LOG10_E.narrow())
    }

    /// In the base in which 2 and e have these logarithms.
    #[inline(always)]
    fn in_base(self, of_2: DoubleWord<T>, of_e: DoubleWord<T>) -> T {
        let tiny =
            self.fraction.fma(self.slope().fma(of_e.high, of_e.low), self.exponent * of_2.low);
        self.finish(self.exponent.fma(of_2.high, self.fraction.fma(of_e.high, tiny)))
    }

    /// The natural logarithm of a real number with 10 more bits, since a power magnifies its error.
    /// It is `2·artanh(s)` for `s = f/(2 + f)`, whose series is short.
    #[inline(always)]
    pub fn precise(self) -> DoubleWord<T> {
        let two = DoubleWord { high: number::<T>(2.0), low: T::zero() };
        let divisor = DoubleWord::sum(two.high, self.fraction);
        let reciprocal = T::one() / divisor.high;
        let high = self.fraction * reciprocal;
        let remainder = (-high).fma(divisor.low, (-high).fma(divisor.high, self.fraction));
        let s = DoubleWord { high, low: remainder * reciprocal };

        let square = s.times(s);
        let series = TWO_THIRDS.narrow().plus(square.scale(ATANH_FIT.at(square.high)));
        let of_significand = two.plus(square.times(series)).times(s);
        let sum = LN_2.narrow().scale(self.exponent).plus(of_significand);
        DoubleWord { high: self.finish(sum.high), ..sum }
    }

    /// `ln(1 + f)/f − 1`.
    #[inline(always)]
    fn slope(self) -> T {
        self.fraction * LOG_FIT.at(self.fraction)
    }

    #[inline(always)]
    fn finish(self, ordinary: T) -> T {
        if has_approximations::<T>() {
            // One instruction gives each of the limits below.
            let limit: T = cast(approx::log2(cast(self.class)));
            return if limit.is_finite() { ordinary * self.weight } else { limit };
        }
        let at_or_below_zero = if self.class.is_zero() { -T::infinity() } else { number(f64::NAN) };
        let positive = if self.class < T::infinity() { ordinary * self.weight } else { self.class };
        if self.class > T::zero() { positive } else { at_or_below_zero }
    }
}
