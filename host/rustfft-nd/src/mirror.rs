//! Completes the spectrum of real values from the half that a real transform gives.

use crate::tasks::for_each_task_at;
use crate::{Number, Result, Stop};
use multiversion::multiversion;
use num_complex::Complex;
use std::ops::Range;

pub struct Mirror {
    /// Those before the halved axis, each with whether it is transformed.
    pub outer: Vec<(usize, bool)>,
    pub length: usize,
    /// The elements after it, along axes that are not transformed.
    pub inner: usize,
    /// Whether the result is conjugated, as that of an inverse transform is.
    pub conjugates: bool,
}

impl Mirror {
    pub fn run<T: Number>(
        &self,
        half: &[Complex<T>],
        whole: &mut [Complex<T>],
        stop: Stop,
    ) -> Result<()> {
        let Self { length, inner, .. } = *self;
        let half_row =
            |row: usize| &half[row * (length / 2 + 1) * inner..][..(length / 2 + 1) * inner];
        for_each_task_at(inner, whole, stop, &|first, mut rest| {
            let (mut row, mut bin) = (first / length, first % length);
            while !rest.is_empty() {
                let (part, later) = rest.split_at_mut(rest.len().min((length - bin) * inner));
                fill(
                    self,
                    half_row(row),
                    half_row(self.image_of(row)),
                    bin..bin + part.len() / inner,
                    part,
                );
                (row, bin, rest) = (row + 1, 0, later);
            }
            Ok(())
        })
    }

    /// The row with the opposite frequencies.
    fn image_of(&self, row: usize) -> usize {
        let (mut image, mut step) = (row, 1);
        for &(length, is_transformed) in self.outer.iter().rev() {
            let place = row / step % length;
            if is_transformed && place > 0 {
                image = image - place * step + (length - place) * step;
            }
            step *= length;
        }
        image
    }
}

/// Some bins of a row, from its own half and that of its image.
#[multiversion(targets("x86_64+avx2"))]
fn fill<T: Number>(
    mirror: &Mirror,
    own: &[Complex<T>],
    image: &[Complex<T>],
    bins: Range<usize>,
    target: &mut [Complex<T>],
) {
    let Mirror { length, inner, conjugates, .. } = *mirror;
    let sign = if conjugates { -T::one() } else { T::one() };
    let middle = (length / 2 + 1).clamp(bins.start, bins.end);
    let (early, late) = target.split_at_mut((middle - bins.start) * inner);
    copy(own.get(bins.start * inner..).unwrap_or_default(), sign, early);
    if inner > 1 {
        for (bin, target) in (middle..).zip(late.chunks_mut(inner)) {
            copy(&image[(length - bin) * inner..], -sign, target);
        }
    } else if let len @ 1.. = late.len() {
        let image = &image[length + 1 - bins.end..][..len];
        for k in 0..len {
            late[k] = Complex::new(image[len - 1 - k].re, image[len - 1 - k].im * -sign);
        }
    }
}

/// Multiplies the imaginary parts by a sign.
#[inline(always)]
fn copy<T: Number>(source: &[Complex<T>], sign: T, target: &mut [Complex<T>]) {
    let source = &source[..target.len()];
    for k in 0..target.len() {
        target[k] = Complex::new(source[k].re, source[k].im * sign);
    }
}
