//! Quotients and magnitudes of complex values, with no overflow or underflow on the way.

use super::bits::{Float, number};
use crate::{Complex, Real};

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
    let magnitude = squared_abs(value).square_root() * T::power_of_two(exponent);
    if is_infinite { T::infinity() } else { magnitude }
}

/// `a / b`, within 3.5 ulps. It is Smith's method, which divides through by the larger part of the divisor.
#[inline(always)]
pub fn divide<T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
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
