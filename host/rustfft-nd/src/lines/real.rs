//! Real lines and their half spectra.
//!
//! An even length is a complex line of half as many values. An odd one saves about as much by an odd radix, if it has one.

use super::complex::{self, BUTTERFLIES};
use super::roots::{root, table};
use super::{matrix, odd_radix};
use crate::line::{Line, Steps, pass};
use crate::{Number, Result};
use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex;
use rustfft::FftDirection::{Forward, Inverse};

/// An odd line of up to so many bytes takes direct sums. With AVX2 an odd radix drew level with them there.
const DIRECT_BYTES: usize = 400;
/// An odd radix leaves rows that fill a vector. Its sums grow with it, and the rows that it saves approach a half.
/// Over lengths of 105 to 3125, aiming for 5 or 9 was no better on the whole, and for 25 worse.
const LEAST_WIDTH: usize = 8;
const MOST_RADIX: usize = 31;
const BEST_RADIX: usize = 13;

pub fn forward<T: Number>(length: usize) -> Result<Steps<T>> {
    if length.is_multiple_of(2) {
        return Ok(complex::steps(length / 2, Forward)?
            .into_iter()
            .chain([untangle(length)?])
            .collect());
    } else if length > 1 && length * size_of::<T>() <= DIRECT_BYTES {
        return Ok(vec![matrix::direct(length, as_complex(length)?)?]);
    }
    let radices =
        (3..=MOST_RADIX.min(length / LEAST_WIDTH)).filter(|&it| length.is_multiple_of(it));
    // rustfft is slow with the primes that it has only butterflies for.
    match radices.min_by_key(|radix| (!BUTTERFLIES.contains(radix), radix.abs_diff(BEST_RADIX))) {
        Some(radix) => {
            odd_radix::real(radix, length / radix, complex::steps(length / radix, Forward)?)
        }
        None => as_complex(length),
    }
}

/// It ignores the imaginary parts of the first value, and of the last if the length is even.
pub fn inverse<T: Number>(length: usize) -> Result<Steps<T>> {
    Ok(match length.is_multiple_of(2) {
        true => [tangle(length)?].into_iter().chain(complex::steps(length / 2, Inverse)?).collect(),
        // Hartley's transform is its own inverse.
        false => [to_hartley(length)]
            .into_iter()
            .chain(forward(length)?)
            .chain([to_hartley(length)])
            .collect(),
    })
}

/// For an odd length.
fn as_complex<T: Number>(length: usize) -> Result<Steps<T>> {
    let promote = pass(
        [length; 2],
        #[inline(always)]
        |reals: &[T], values: &mut [Complex<T>]| {
            for k in 0..reals.len() {
                values[k] = reals[k].into();
            }
        },
    );
    let halve = pass([length, length / 2 + 1], |whole: &[Complex<T>], half: &mut [Complex<T>]| {
        half.copy_from_slice(&whole[..half.len()]);
        half[0].im = T::zero();
    });
    Ok([promote].into_iter().chain(complex::steps(length, Forward)?).chain([halve]).collect())
}

/// From the spectrum of pairs of real values to half of their own.
fn untangle<T: Number>(length: usize) -> Result<Box<dyn Line<T>>> {
    let twiddles = table::<T>(length / 2, |k| root(k, length, Forward) * -Complex::I)?;
    Ok(pass(
        [length / 2, length / 2 + 1],
        #[inline(always)]
        move |pairs: &[Complex<T>], half: &mut [Complex<T>]| {
            mix(pairs, T::nearest(0.5), &twiddles, half);
            half[0] = (pairs[0].re + pairs[0].im).into();
            half[pairs.len()] = (pairs[0].re - pairs[0].im).into();
        },
    ))
}

/// The reverse.
fn tangle<T: Number>(length: usize) -> Result<Box<dyn Line<T>>> {
    let twiddles = table::<T>(length / 2, |k| root(k, length, Inverse) * Complex::I)?;
    Ok(pass(
        [length / 2 + 1, length / 2],
        #[inline(always)]
        move |half: &[Complex<T>], pairs: &mut [Complex<T>]| {
            mix(half, T::one(), &twiddles, pairs);
            let (first, last) = (half[0].re, half[pairs.len()].re);
            pairs[0] = Complex::new(first + last, first - last);
        },
    ))
}

/// Combines each value but the first with its mirror image. The gain comes first, so that no sum overflows early.
#[inline(always)]
fn mix<T: Number>(
    source: &[Complex<T>],
    gain: T,
    twiddles: &[Complex<T>],
    target: &mut [Complex<T>],
) {
    let len = twiddles.len() - 1;
    let (source, twiddles, target) = (&source[1..][..len], &twiddles[1..], &mut target[1..][..len]);
    let (source, twiddles, target) =
        (cast_slice(source), cast_slice(twiddles), cast_slice_mut(target));
    match len {
        4.. => mix_in_groups::<T, 8>(source, gain, twiddles, target),
        _ => mix_in_groups::<T, 2>(source, gain, twiddles, target),
    }
}

/// It takes so many numbers at a time, in a form that becomes vectors. The last group overlaps the one before it.
#[inline(always)]
fn mix_in_groups<T: Number, const N: usize>(
    source: &[T],
    gain: T,
    twiddles: &[T],
    target: &mut [T],
) {
    let len = target.len();
    for group in 0..len.div_ceil(N) {
        let first = (group * N).min(len - N);
        let load = |numbers: &[T], first: usize| {
            *numbers[first..].first_chunk::<N>().expect("it is in the line")
        };
        let (own, images, twiddles) =
            (load(source, first), load(source, len - N - first), load(twiddles, first));
        let (signs, mut sums, mut differences) = ([T::one(), -T::one()], own, own);
        for k in 0..N {
            let (own, image) = (own[k] * gain, images[(N - 1 - k) ^ 1] * (gain * signs[k % 2]));
            (sums[k], differences[k]) = (own + image, own - image);
        }
        for k in 0..N {
            sums[k] = sums[k]
                + (differences[k] * twiddles[k & !1]
                    - differences[k ^ 1] * (twiddles[k | 1] * signs[k % 2]));
        }
        target[first..][..N].copy_from_slice(&sums);
    }
}

/// From half of the spectrum of an odd number of real values to their Hartley transform.
fn to_hartley<T: Number>(length: usize) -> Box<dyn Line<T>> {
    pass(
        [length / 2 + 1, length],
        #[inline(always)]
        |half: &[Complex<T>], line: &mut [T]| {
            line[0] = half[0].re;
            let (half, len) = (&half[1..], half.len() - 1);
            let (early, late) = line[1..][..2 * len].split_at_mut(len);
            for k in 0..len {
                (early[k], late[len - 1 - k]) = (half[k].re - half[k].im, half[k].re + half[k].im);
            }
        },
    )
}
