//! A step of decimation in frequency by an odd radix, whose butterflies are a product of matrices.
//!
//! A line is a matrix of `radix` rows. Its columns are transformed, and after the twiddles each row is a shorter
//! line. Of real columns, half the rows mirror the others and are left out.

use super::matrix::multiply;
use super::roots::{root, table};
use crate::line::{Line, Steps, pass};
use crate::memory::with_room;
use crate::{Number, Result};
use num_complex::Complex;
use rustfft::FftDirection;

/// For complex lines, given the steps for lines of `width` values. The rows have the frequencies from 0 up, and then from −1 down.
pub fn complex<T: Number>(
    radix: usize,
    width: usize,
    direction: FftDirection,
    rows: Steps<T>,
) -> Result<Steps<T>> {
    let (length, half) = (radix * width, radix / 2);
    let swapped = |row: usize| if row <= half { row } else { radix + half - row };
    let twiddles = table::<T>(length - width, |at| {
        root(swapped(1 + at / width) * (at % width), length, direction)
    })?;
    let twiddle = pass(
        [length; 2],
        #[inline(always)]
        move |sums: &[Complex<T>], rows: &mut [Complex<T>]| {
            rows[..width].copy_from_slice(&sums[..width]);
            let len = half * width;
            let (even, odd) = (&sums[width..][..len], &sums[width + len..][..len]);
            for (first, sign) in [(0, T::one()), (len, -T::one())] {
                let (twiddles, rows) =
                    (&twiddles[first..][..len], &mut rows[width + first..][..len]);
                for k in 0..len {
                    rows[k] =
                        Complex::new(even[k].re - sign * odd[k].im, even[k].im + sign * odd[k].re)
                            * twiddles[k];
                }
            }
        },
    );
    let mut places = with_room(length)?;
    places.extend((0..length).map(|bin| (swapped(bin % radix) * width + bin / radix) as u32));
    let interleave = pass(
        [length; 2],
        #[inline(always)]
        move |rows: &[Complex<T>], line: &mut [Complex<T>]| {
            let places = &places[..line.len()];
            for bin in 0..line.len() {
                line[bin] = rows[places[bin] as usize];
            }
        },
    );
    Ok([columns(radix, 2 * width, direction), twiddle]
        .into_iter()
        .chain(rows)
        .chain([interleave])
        .collect())
}

/// From real lines to half of their spectra, given the forward steps for complex lines of `width` values.
pub fn real<T: Number>(radix: usize, width: usize, rows: Steps<T>) -> Result<Steps<T>> {
    let (length, half, direction) = (radix * width, radix / 2, FftDirection::Forward);
    let twiddles =
        table::<T>(half * width, |at| root((1 + at / width) * (at % width), length, direction))?;
    let twiddle = pass(
        [length, (half + 1) * width],
        #[inline(always)]
        move |sums: &[T], rows: &mut [Complex<T>]| {
            for k in 0..width {
                rows[k] = sums[k].into();
            }
            let (len, twiddles) = (twiddles.len(), &twiddles[..]);
            let (even, odd, rows) =
                (&sums[width..][..len], &sums[width + len..][..len], &mut rows[width..][..len]);
            for k in 0..len {
                rows[k] = Complex::new(even[k], odd[k]) * twiddles[k];
            }
        },
    );
    // Each bin's place, and the sign of its imaginary part.
    let mut places = with_room(length / 2 + 1)?;
    places.extend((0..=length / 2).map(|bin| {
        let (bin, sign) =
            if bin % radix <= half { (bin, T::one()) } else { (length - bin, -T::one()) };
        ((bin % radix * width + bin / radix) as u32, sign)
    }));
    let interleave = pass(
        [(half + 1) * width, places.len()],
        #[inline(always)]
        move |rows: &[Complex<T>], bins: &mut [Complex<T>]| {
            let places = &places[..bins.len()];
            for bin in 0..bins.len() {
                let (value, sign) = (rows[places[bin].0 as usize], places[bin].1);
                bins[bin] = Complex::new(value.re, value.im * sign);
            }
            bins[0].im = T::zero();
        },
    );
    Ok([columns(radix, width, direction), twiddle]
        .into_iter()
        .chain(rows)
        .chain([interleave])
        .collect())
}

/// Sums columns of real numbers: by the cosines of each frequency from 0 to half the radix, and then by the sines from 1 on.
fn columns<T: Number>(radix: usize, width: usize, direction: FftDirection) -> Box<dyn Line<T>> {
    let factor = |at: usize| match (at / radix, at % radix) {
        (row, term) if row <= radix / 2 => root(row * term, radix, direction).re,
        (row, term) => root((row - radix / 2) * term, radix, direction).im,
    };
    let factors: Vec<_> = (0..radix * radix).map(|at| T::nearest(factor(at))).collect();
    pass([radix * width; 2], move |line: &[T], sums: &mut [T]| {
        multiply(&factors, line, [radix, width], sums)
    })
}
