//! Cosine and sine lines, as Fourier transforms of as many real numbers between two passes.

use super::roots::{root, table};
use super::{complex, matrix, real};
use crate::line::{Line, Steps, pass};
use crate::memory::zeros;
use crate::{Number, Result};
use num_complex::Complex;
use rustfft::FftDirection::{Forward, Inverse};
use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

/// A line of up to so many bytes takes direct sums. With AVX2 they drew level with the fast algorithms at 256.
const DIRECT_BYTES: usize = 192;

/// A cosine or sine transform, as SciPy defines the unscaled one.
#[derive(Clone, Copy, Debug)]
pub struct Trigonometric {
    /// Which transform it is.
    pub wave: Wave,
    /// Whether the ends are weighted so that the matrix is orthogonal, but for a factor.
    pub orthogonal: bool,
}

/// The eight cosine and sine transforms. DCT-I needs a length of at least 2.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Wave {
    Dct1,
    Dct2,
    Dct3,
    Dct4,
    Dst1,
    Dst2,
    Dst3,
    Dst4,
}

pub fn steps<T: Number>(which: Trigonometric, length: usize) -> Result<Steps<T>> {
    match length * size_of::<T>() <= DIRECT_BYTES {
        true => Ok(vec![matrix::direct(length, fast(which, length)?)?]),
        false => fast(which, length),
    }
}

fn fast<T: Number>(
    Trigonometric { wave, orthogonal }: Trigonometric,
    n: usize,
) -> Result<Steps<T>> {
    let steps = match wave {
        Wave::Dct1 => dct1(n)?,
        Wave::Dct2 => dct2(n)?,
        Wave::Dct3 => dct3(n)?,
        Wave::Dct4 => dct4(n)?,
        Wave::Dst1 => dst1(n)?,
        Wave::Dst2 => around(alternate(n), dct2(n)?, reverse(n)),
        Wave::Dst3 => around(reverse(n), dct3(n)?, alternate(n)),
        Wave::Dst4 => around(reverse(n), dct4(n)?, alternate(n)),
    };
    let (inputs, outputs) = match wave {
        Wave::Dct1 if orthogonal => (vec![0, n - 1], vec![0, n - 1]),
        Wave::Dct2 if orthogonal => (vec![], vec![0]),
        Wave::Dct3 if orthogonal => (vec![0], vec![]),
        Wave::Dst2 if orthogonal => (vec![], vec![n - 1]),
        Wave::Dst3 if orthogonal => (vec![n - 1], vec![]),
        _ => (vec![], vec![]),
    };
    Ok(weigh(n, inputs, SQRT_2)
        .into_iter()
        .chain(steps)
        .chain(weigh(n, outputs, FRAC_1_SQRT_2))
        .collect())
}

fn around<T>(before: Box<dyn Line<T>>, steps: Steps<T>, after: Box<dyn Line<T>>) -> Steps<T> {
    [before].into_iter().chain(steps).chain([after]).collect()
}

/// The spectrum of the even extension.
fn dct1<T: Number>(n: usize) -> Result<Steps<T>> {
    let extend = pass(
        [n, 2 * (n - 1)],
        #[inline(always)]
        |x: &[T], whole: &mut [T]| {
            let (early, late) = whole.split_at_mut(x.len() - 1);
            early.copy_from_slice(&x[..x.len() - 1]);
            copy_reversed(&x[1..], T::one(), late);
        },
    );
    let project = pass(
        [n; 2],
        #[inline(always)]
        |half: &[Complex<T>], y: &mut [T]| {
            for k in 0..y.len() {
                y[k] = half[k].re;
            }
        },
    );
    Ok(around(extend, real::forward(2 * (n - 1))?, project))
}

/// The spectrum of the odd extension.
fn dst1<T: Number>(n: usize) -> Result<Steps<T>> {
    let extend = pass(
        [n, 2 * (n + 1)],
        #[inline(always)]
        |x: &[T], whole: &mut [T]| {
            let (early, late) = whole.split_at_mut(x.len() + 1);
            (early[0], late[0]) = (T::zero(), T::zero());
            early[1..].copy_from_slice(x);
            copy_reversed(x, -T::one(), &mut late[1..]);
        },
    );
    let project = pass(
        [n + 2, n],
        #[inline(always)]
        |half: &[Complex<T>], y: &mut [T]| {
            let half = &half[1..][..y.len()];
            for k in 0..y.len() {
                y[k] = -half[k].im;
            }
        },
    );
    Ok(around(extend, real::forward(2 * (n + 1))?, project))
}

/// Makhoul's algorithm: the spectrum of the even values, followed by the odd ones in reverse.
fn dct2<T: Number>(n: usize) -> Result<Steps<T>> {
    let reorder = pass(
        [n; 2],
        #[inline(always)]
        |x: &[T], line: &mut [T]| {
            let (pairs, len) = (x.as_chunks::<2>().0, x.len() / 2);
            line[len] = x[x.len() - 1];
            let (early, late) = line.split_at_mut(x.len() - len);
            let (early, late) = (&mut early[..len], &mut late[..len]);
            for k in 0..len {
                early[k] = pairs[k][0];
            }
            for k in 0..len {
                late[len - 1 - k] = pairs[k][1];
            }
        },
    );
    let twiddles = table::<T>(n / 2, |k| 2.0 * root(k + 1, 4 * n, Forward))?;
    let twiddle = pass(
        [n / 2 + 1, n],
        #[inline(always)]
        move |half: &[Complex<T>], y: &mut [T]| {
            y[0] = half[0].re + half[0].re;
            let (len, pairs) = (twiddles.len(), (y.len() - 1) / 2);
            let (early, late) = y[1..].split_at_mut(len);
            if pairs < len {
                early[pairs] = (half[len] * twiddles[pairs]).re;
            }
            let (half, twiddles, early, late) =
                (&half[1..][..pairs], &twiddles[..pairs], &mut early[..pairs], &mut late[..pairs]);
            for k in 0..pairs {
                early[k] = (half[k] * twiddles[k]).re;
            }
            for k in 0..pairs {
                late[pairs - 1 - k] = -(half[k] * twiddles[k]).im;
            }
        },
    );
    Ok(around(reorder, real::forward(n)?, twiddle))
}

/// The steps of type II, backwards.
fn dct3<T: Number>(n: usize) -> Result<Steps<T>> {
    let twiddles = table::<T>(n / 2, |k| root(k + 1, 4 * n, Inverse))?;
    let twiddle = pass(
        [n, n / 2 + 1],
        #[inline(always)]
        move |x: &[T], half: &mut [Complex<T>]| {
            half[0] = x[0].into();
            let len = twiddles.len();
            let (early, late, half) =
                (&x[1..][..len], &x[x.len() - len..][..len], &mut half[1..][..len]);
            for k in 0..len {
                half[k] = Complex::new(early[k], -late[len - 1 - k]) * twiddles[k];
            }
        },
    );
    let reorder = pass(
        [n; 2],
        #[inline(always)]
        |line: &[T], y: &mut [T]| {
            let len = line.len() / 2;
            y[line.len() - 1] = line[len];
            let (early, late, pairs) =
                (&line[..len], &line[line.len() - len..][..len], &mut y.as_chunks_mut().0[..len]);
            for k in 0..len {
                pairs[k] = [early[k], late[len - 1 - k]];
            }
        },
    );
    Ok(around(twiddle, real::inverse(n)?, reorder))
}

/// An even length is a complex line of the even values and the odd ones in reverse.
fn dct4<T: Number>(n: usize) -> Result<Steps<T>> {
    if !n.is_multiple_of(2) {
        return odd_dct4(n);
    }
    let twiddles = table::<T>(n / 2, |k| root(4 * k + 1, 8 * n, Forward))?;
    let before = pass(
        [n / 2; 2],
        #[inline(always)]
        move |x: &[Complex<T>], line: &mut [Complex<T>]| {
            let (len, twiddles) = (x.len(), &twiddles[..x.len()]);
            for k in 0..len {
                line[k] = Complex::new(x[k].re, x[len - 1 - k].im) * twiddles[k];
            }
        },
    );
    let twiddles = table::<T>(n / 2, |k| 2.0 * root(k, 2 * n, Forward))?;
    let after = pass(
        [n / 2; 2],
        #[inline(always)]
        move |line: &[Complex<T>], y: &mut [Complex<T>]| {
            let (len, twiddles) = (line.len(), &twiddles[..line.len()]);
            for k in 0..len {
                let image = len - 1 - k;
                y[k] =
                    Complex::new((line[k] * twiddles[k]).re, -(line[image] * twiddles[image]).im);
            }
        },
    );
    Ok(around(before, complex::steps(n / 2, Forward)?, after))
}

/// The angle of term j in result k is `2π·a·b/8n`, where a is 2j + 1 and b is 2k + 1. As 8 and n are coprime, it
/// splits into eighths of a turn and the angle of a real transform of length n. The cosine's symmetries take
/// each a to one that is 1 modulo 8, so the eighths depend on b alone.
fn odd_dct4<T: Number>(n: usize) -> Result<Steps<T>> {
    let mut sources = zeros::<u32>(n)?;
    for (j, a) in (1..2 * n).step_by(2).enumerate() {
        sources[if a % 4 == 1 { a % n } else { (2 * n - a) % n }] = j as u32;
    }
    let signs = [1.0, -1.0, -1.0, 1.0].map(T::nearest);
    let before = pass(
        [n; 2],
        #[inline(always)]
        move |x: &[T], line: &mut [T]| {
            for (value, &j) in line.iter_mut().zip(&sources) {
                *value = x[j as usize] * signs[j as usize % 4];
            }
        },
    );

    // These are the inverses of n modulo 8, and of 8 modulo n.
    let (eighths, step) = (n % 8, (1 + n * (8 - n % 8)) / 8);
    let bin = |k: usize| (2 * k + 1) * step % n;
    let weights = table::<T>(n, |k| {
        let weight = 2.0 * root((2 * k + 1) * eighths, 8, Forward);
        if bin(k) > n / 2 { weight.conj() } else { weight }
    })?;
    let mut bins = zeros::<u32>(n)?;
    bins.iter_mut().enumerate().for_each(|(k, own)| *own = bin(k).min(n - bin(k)) as u32);
    let after = pass(
        [n / 2 + 1, n],
        #[inline(always)]
        move |half: &[Complex<T>], y: &mut [T]| {
            let (bins, weights) = (&bins[..y.len()], &weights[..y.len()]);
            for k in 0..y.len() {
                y[k] = (half[bins[k] as usize] * weights[k]).re;
            }
        },
    );
    Ok(around(before, real::forward(n)?, after))
}

fn reverse<T: Number>(n: usize) -> Box<dyn Line<T>> {
    pass(
        [n; 2],
        #[inline(always)]
        |x: &[T], y: &mut [T]| copy_reversed(x, T::one(), y),
    )
}

/// Negates the odd values.
fn alternate<T: Number>(n: usize) -> Box<dyn Line<T>> {
    pass(
        [n; 2],
        #[inline(always)]
        |x: &[T], y: &mut [T]| {
            y[x.len() - 1] = x[x.len() - 1];
            let pairs = x.as_chunks::<2>().0;
            let results = &mut y.as_chunks_mut().0[..pairs.len()];
            for k in 0..pairs.len() {
                results[k] = [pairs[k][0], -pairs[k][1]];
            }
        },
    )
}

/// Multiplies the values at some places, if there are any.
fn weigh<T: Number>(n: usize, places: Vec<usize>, weight: f64) -> Option<Box<dyn Line<T>>> {
    (!places.is_empty()).then(|| {
        pass([n; 2], move |x: &[T], y: &mut [T]| {
            y.copy_from_slice(x);
            places.iter().for_each(|&at| y[at] = y[at] * T::nearest(weight));
        })
    })
}

#[inline(always)]
fn copy_reversed<T: Number>(source: &[T], sign: T, target: &mut [T]) {
    let (len, target) = (source.len(), &mut target[..source.len()]);
    for k in 0..len {
        target[k] = source[len - 1 - k] * sign;
    }
}
