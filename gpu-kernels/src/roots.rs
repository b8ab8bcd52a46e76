//! Roots of unity. The butterflies' constants and the host's tables all come from [`root`].

use gpu_std::math::{Angles, complex::cis};
use gpu_std::{Complex, Real};

/// The fixed-point numbers here have this many bits after the point.
const BITS: u32 = 63;
const ONE: u64 = 1 << BITS;
const QUARTER_PI: u64 = 0x6487_ED51_10B4_611A;

/// `exp(-2πi·k/n)`, each part within 2^-61 before it is rounded to `f64`.
///
/// The angle is reduced to an octant as an integer and summed in fixed point. The result is
/// therefore the same on every platform, and exact on the axes.
pub const fn root(k: u64, n: u64) -> Complex<f64> {
    let (eighths, n) = (8 * (k % n) as u128, n as u128);
    let (octant, past) = (eighths / n, eighths % n);
    let from_axis = if octant % 2 == 0 { past } else { n - past };
    let (c, s) = cos_sin(((from_axis * QUARTER_PI as u128 + n / 2) / n) as u64);
    let (cos, sin) = match octant {
        0 => (c, s),
        1 => (s, c),
        2 => (-s, c),
        3 => (-c, s),
        4 => (-c, -s),
        5 => (-s, -c),
        6 => (s, -c),
        _ => (c, -s),
    };
    Complex::new(cos, -sin)
}

/// `exp(-i·(angle + quarters·π/2))`, for a small angle, as a kernel computes it.
#[inline(always)]
pub fn turned(angle: f64, quarters: u64) -> Complex<f64> {
    let Complex { re: cos, im: sin } = cis(angle, Angles::Moderate);
    let turned = if quarters & 1 == 0 { Complex::new(cos, -sin) } else { Complex::new(-sin, -cos) };
    if quarters & 2 == 0 { turned } else { -turned }
}

/// Rounds a root to the precision of a transform.
#[inline(always)]
pub fn narrow<T: Real>(root: Complex<f64>) -> Complex<T> {
    Complex::new(T::narrow(root.re), T::narrow(root.im))
}

/// `exp(-2πi·k/N)`, computed when the kernel is compiled.
#[inline(always)]
pub fn constant<T: Real, const N: usize>(k: usize) -> Complex<T> {
    let roots: &[Complex<f64>; N] = &const {
        let mut roots = [Complex::new(0.0, 0.0); N];
        let mut k = 0;
        while k < N {
            roots[k] = root(k as u64, N as u64);
            k += 1;
        }
        roots
    };
    narrow(roots[k % N])
}

/// Taylor's series by Horner's rule, for an angle of at most π/4.
const fn cos_sin(angle: u64) -> (f64, f64) {
    let square = multiply(angle, angle);
    let (mut cos, mut sinc) = (ONE, ONE);
    let mut power = 18;
    while power > 0 {
        cos = ONE - multiply(square, cos) / (power * (power - 1));
        sinc = ONE - multiply(square, sinc) / (power * (power + 1));
        power -= 2;
    }
    (cos as f64 / ONE as f64, multiply(angle, sinc) as f64 / ONE as f64)
}

const fn multiply(a: u64, b: u64) -> u64 {
    ((a as u128 * b as u128 + ONE as u128 / 2) >> BITS) as u64
}
