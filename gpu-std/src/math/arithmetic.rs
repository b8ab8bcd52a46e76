//! Quotients and magnitudes of complex values, with no overflow or underflow on the way.

use super::bits::{Float, number};
use super::moderate::{moderate_recip, moderate_sqrt};
use crate::{Complex, Real, Times};

/// The square of the magnitude. It may overflow where the magnitude does not.
#[inline(always)]
pub fn squared_abs<T: Real>(z: Complex<T>) -> T {
    z.re.fma(z.re, z.im * z.im)
}

/// The magnitude of the larger part, or of the one that is not NaN.
#[inline(always)]
fn larger_part<T: Real>(z: Complex<T>) -> T {
    z.re.abs().max(z.im.abs())
}

/// A value as `value·2^exponent`, such that the square of its magnitude is a normal number.
pub struct Normalised<T> {
    pub value: Complex<T>,
    /// It is even, and both `2^exponent` and its reciprocal are normal numbers.
    pub exponent: i32,
    /// Whether either part is, even if the other is NaN.
    pub is_infinite: bool,
}

impl<T: Real> Normalised<T> {
    #[inline(always)]
    pub fn new(z: Complex<T>) -> Self {
        let larger = larger_part(z);
        let exponent = (larger.biased_exponent() & !3) + 1 - T::MAX_EXPONENT;
        Self {
            value: z.scale(T::power_of_two(-exponent)),
            exponent,
            is_infinite: larger == T::infinity(),
        }
    }
}

/// The magnitude, within 1.5 ulps.
#[inline(always)]
pub fn magnitude<T: Real>(z: Complex<T>) -> T {
    let Normalised { value, exponent, is_infinite } = Normalised::new(z);
    // This keeps the square of zero moderate. It is lost in any other square, and its root underflows.
    let least = T::power_of_two(-4 * (T::DIGITS + 1));
    let square = value.re.fma(value.re, value.im.fma(value.im, least));
    let magnitude = moderate_sqrt(square) * T::power_of_two(exponent);
    if is_infinite { T::infinity() } else { magnitude }
}

/// `a / b`, within 3.5 ulps.
#[inline(always)]
pub fn divide<T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    // The product with the reciprocal, and then the same for what that leaves over.
    let square = squared_abs(b);
    let inverse = b.conj().scale(moderate_recip(square));
    let rough = a.times(inverse);
    let quotient = (-rough).times_plus(b, a).times_plus(inverse, rough);

    // A part that is zero may have the wrong sign. An overflow on the way reaches both parts.
    let least = T::power_of_two(-T::MAX_EXPONENT / 2);
    let is_moderate = (square > least) & (square < T::power_of_two(T::MAX_EXPONENT - 2));
    let is_ordinary = (quotient.re.abs() > least) & (quotient.im.abs() > least);
    if is_moderate & is_ordinary & quotient.re.is_finite() { quotient } else { smith(a, b) }
}

/// `a / b` for any values, by Smith's method, which divides through by the larger part of the divisor.
#[inline(always)]
fn smith<T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    // A common factor keeps the sums from overflowing, or else makes subnormal parts normal.
    let lift = T::DIGITS + 2;
    let is_huge = larger_part(a).max(larger_part(b)) > T::power_of_two(T::MAX_EXPONENT - lift - 3);
    let factor = if is_huge { number(0.125) } else { T::power_of_two(lift) };
    let (a, b) = (a.scale(factor), b.scale(factor));

    let is_flat = b.re.abs() >= b.im.abs();
    let (large, small) = if is_flat { (b.re, b.im) } else { (b.im, b.re) };
    let ratio = small / large;
    let (re_weight, im_weight) = if is_flat { (T::one(), ratio) } else { (ratio, T::one()) };
    let product = Complex::new(
        a.re.fma(re_weight, a.im * im_weight),
        a.im.fma(re_weight, -(a.re * im_weight)),
    );
    let quotient = product.scale(T::one() / small.fma(ratio, large));
    if is_flat && large.is_zero() { a.scale(T::infinity()) } else { quotient }
}

/// `√(x² + y²)`, within 1.5 ulps, even if a square is out of range.
#[inline(always)]
pub fn hypot<T: Real>(x: T, y: T) -> T {
    magnitude(Complex::new(x, y))
}
