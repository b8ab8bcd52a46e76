//! The exponential, as `2^n·exp(r)` for the integer `n` that leaves `|r| ≤ ln(2)/2`.

use super::bits::{Float, Polynomial, from_integer, number, select};
use super::double_word::{DoubleWord, LN_2, LN_10};
use super::reduction::Angles;
use super::trigonometric::cis;
use crate::{Complex, Real};
use core::f64::consts::LOG2_E;

/// `(exp(r) − 1 − r)/r²`, for `|r| ≤ 0.35`.
const EXP_FIT: Polynomial<6, 11> = Polynomial {
    single: [0.5, 0.16666667, 0.041666456, 0.0083333105, 0.0013934532, 0.0001989197],
    double: [
        0.5,
        0.1666666666666667,
        0.04166666666666667,
        0.008333333333325551,
        0.0013888888888883332,
        0.00019841269876840357,
        2.480158732699005e-05,
        2.755725286336732e-06,
        2.755727183153613e-07,
        2.5106262550879078e-08,
        2.0915433598076e-09,
    ],
};

/// `eˣ`, within 1 ulp.
#[inline(always)]
pub fn exp<T: Real>(x: T) -> T {
    let x = x.within(saturation::<T>(1));
    let (ln_2, (n, exponent)) = (LN_2.narrow::<T>(), x.rounded_product(number(LOG2_E)));
    let r = n.fma(-ln_2.low, n.fma(-ln_2.high, x));
    EXP_FIT.at(r).fma(r, T::one()).fma(r, T::one()).times_power_of_two(exponent)
}

/// `2ˣ`, within 1 ulp, and exact for an integer.
#[inline(always)]
pub fn exp2<T: Real>(x: T) -> T {
    let x = x.within(from_integer(T::MAX_EXPONENT + T::DIGITS + 2));
    let (n, exponent) = x.rounded_product(T::one());
    let DoubleWord { high, low } = LN_2.narrow().scale(x - n);
    let exponential = Exponential::reduced(high, low, exponent);
    exponential.scale(T::one() + exponential.excess())
}

/// `10ˣ`, within 1 ulp.
#[inline(always)]
pub fn exp10<T: Real>(x: T) -> T {
    exp_of_double_word(LN_10.narrow().scale(x))
}

/// `eˣ − 1`, within 2 ulps, even near 0.
#[inline(always)]
pub fn exp_m1<T: Real>(x: T) -> T {
    let rounds_to_minus_one = from_integer(-T::DIGITS);
    let exponential = Exponential::of(
        select(x < rounds_to_minus_one, rounds_to_minus_one, x.within(saturation(1))),
        None,
    );
    let whole = exponential.scale(T::one() + exponential.excess());
    select(exponential.exponent > T::DIGITS + 2, whole, exponential.less_one()).copysign(x)
}

/// The exponential, with little more error than that of its one rounding.
#[inline(always)]
pub fn exp_of_double_word<T: Real>(x: DoubleWord<T>) -> T {
    let high = x.high.within(saturation::<T>(1));
    let exponential = Exponential::of(high, Some(if high == x.high { x.low } else { T::zero() }));
    let sum = DoubleWord::sum(T::one(), exponential.head);
    exponential.scale(sum.high + (sum.low + exponential.tail))
}

/// The exponential, within 3.5 ulps.
#[inline(always)]
pub fn complex_exp<T: Real>(z: Complex<T>, angles: Angles) -> Complex<T> {
    let exponential = Exponential::of(z.re.within(saturation::<T>(2)), None);
    let magnitude = Unbounded::new(T::one() + exponential.excess(), exponential.exponent);
    let direction = cis(z.im, angles);
    let (re, im) = (magnitude.times(direction.re), magnitude.times(direction.im));
    // An infinite real part decides the magnitude, even if there is no direction.
    let is_limit = z.re.is_infinite() & !z.im.is_finite();
    let vanishes = is_limit & (z.re < T::zero());
    Complex::new(
        select(is_limit, select(vanishes, T::zero(), z.re), re),
        select(vanishes | z.im.is_zero(), T::zero().copysign(z.im), im),
    )
}

/// From here on a product of so many `factors`, of which one is an exponential, overflows or is zero.
#[inline(always)]
pub fn saturation<T: Real>(factors: i32) -> T {
    number(f64::from(factors * T::MAX_EXPONENT + T::DIGITS + 2) * LN_2.high)
}

/// `(1 + head + tail)·2^exponent`.
#[derive(Clone, Copy)]
pub struct Exponential<T> {
    head: T,
    tail: T,
    pub exponent: i32,
}

impl<T: Real> Exponential<T> {
    /// That of `x + correction`, where `x` is within a [`saturation`] and the correction is far below 1.
    #[inline(always)]
    pub fn of(x: T, correction: Option<T>) -> Self {
        let (ln_2, (n, exponent)) = (LN_2.narrow::<T>(), x.rounded_product(number(LOG2_E)));
        // This difference is exact.
        let head = n.fma(-ln_2.high, x);
        let rest = correction.map_or(n * -ln_2.low, |correction| n.fma(-ln_2.low, correction));
        Self::reduced(head, rest, exponent)
    }

    /// `exp(head + rest)·2^exponent`, where the rest is far below 1.
    #[inline(always)]
    fn reduced(head: T, rest: T, exponent: i32) -> Self {
        let r = head + rest;
        Self { head, tail: (r * r).fma(EXP_FIT.at(r), rest), exponent }
    }

    /// `exp(r) − 1`, which keeps its precision near 0.
    #[inline(always)]
    pub fn excess(self) -> T {
        self.head + self.tail
    }

    /// The exponential less 1, if `2^exponent` is a normal number.
    #[inline(always)]
    pub fn less_one(self) -> T {
        let power = T::power_of_two(self.exponent);
        self.excess().fma(power, power - T::one())
    }

    #[inline(always)]
    fn scale(self, significand: T) -> T {
        significand.times_power_of_two(self.exponent)
    }
}

/// A number that may be out of range although its product with a sine is not. It is `factor·rest²`.
#[derive(Clone, Copy)]
pub struct Unbounded<T> {
    factor: T,
    rest: T,
}

impl<T: Real> Unbounded<T> {
    /// `significand·2^exponent`, for a significand below 4 and an exponent of up to thrice the range.
    #[inline(always)]
    pub fn new(significand: T, exponent: i32) -> Self {
        let most = T::MAX_EXPONENT - 4;
        let half_rest = exponent.wrapping_sub(exponent.clamp(-most, most)) >> 1;
        let factor = significand * T::power_of_two(exponent.wrapping_sub(half_rest << 1));
        Self { factor, rest: T::power_of_two(half_rest) }
    }

    #[inline(always)]
    pub fn times(self, x: T) -> T {
        x * self.factor * self.rest * self.rest
    }
}
