//! Real lines and their half spectra, through realfft.
//!
//! realfft cannot be given the more accurate of rustfft's planners. Where that matters, a line goes
//! through a complex transform of its whole length instead.

use crate::axis::Line;
use crate::memory::{reserved, workspace};
use crate::{Aim, Number, Result, complex};
use num_complex::Complex;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftDirection};
use std::sync::Arc;

const OUT_OF_PLACE: &str = "a real transform has an input of its own";

pub fn forward<T: Number>(length: usize, aim: Aim) -> Result<Box<dyn Line<T, Complex<T>>>> {
    Ok(match complex::avoids_avx(length, aim) {
        true => Box::new(AsComplex(complex::plan(length, FftDirection::Forward, aim)?)),
        false => Box::new(plan(length, RealFftPlanner::plan_fft_forward)?),
    })
}

/// It ignores the imaginary parts of the first value, and of the last if the length is even.
pub fn inverse<T: Number>(length: usize, aim: Aim) -> Result<Box<dyn Line<Complex<T>, T>>> {
    Ok(match complex::avoids_avx(length, aim) {
        true => Box::new(AsComplex(complex::plan(length, FftDirection::Inverse, aim)?)),
        false => Box::new(plan(length, RealFftPlanner::plan_fft_inverse)?),
    })
}

/// realfft takes an even length through a complex transform of half of it, and a quarter as many twiddles.
fn plan<T: Number, P>(length: usize, method: fn(&mut RealFftPlanner<T>, usize) -> P) -> Result<P> {
    let (inner, twiddles) =
        if length.is_multiple_of(2) { (length / 2, length / 4) } else { (length, 0) };
    let len = complex::planning_len(inner, Aim::Speed) + twiddles;
    reserved::<Complex<T>, _>(len, || method(&mut RealFftPlanner::new(), length))
}

impl<T: Number> Line<T, Complex<T>> for Arc<dyn RealToComplex<T>> {
    fn lens(&self) -> [usize; 2] {
        [self.len(), self.complex_len()]
    }

    fn run(&self, input: Option<&[T]>, output: &mut [Complex<T>]) -> Result<()> {
        // realfft overwrites its input.
        let (mut copy, mut scratch) =
            (workspace(self.lens()[0])?, workspace(self.get_scratch_len())?);
        for (signal, half) in pairs(self.lens(), input, output) {
            copy.copy_from_slice(signal);
            self.process_with_scratch(&mut copy, half, &mut scratch).expect("the lengths fit");
        }
        Ok(())
    }
}

impl<T: Number> Line<Complex<T>, T> for Arc<dyn ComplexToReal<T>> {
    fn lens(&self) -> [usize; 2] {
        [self.complex_len(), self.len()]
    }

    fn run(&self, input: Option<&[Complex<T>]>, output: &mut [T]) -> Result<()> {
        let (mut copy, mut scratch) =
            (workspace(self.lens()[0])?, workspace(self.get_scratch_len())?);
        for (half, signal) in pairs(self.lens(), input, output) {
            copy_half_spectrum(half, &mut copy, self.len());
            self.process_with_scratch(&mut copy, signal, &mut scratch).expect("the lengths fit");
        }
        Ok(())
    }
}

struct AsComplex<T>(Arc<dyn Fft<T>>);

impl<T: Number> AsComplex<T> {
    /// Room for a whole line, and scratch.
    fn buffers(&self) -> Result<[Vec<Complex<T>>; 2]> {
        Ok([workspace(self.0.len())?, workspace(self.0.get_inplace_scratch_len())?])
    }
}

impl<T: Number> Line<T, Complex<T>> for AsComplex<T> {
    fn lens(&self) -> [usize; 2] {
        [self.0.len(), self.0.len() / 2 + 1]
    }

    fn run(&self, input: Option<&[T]>, output: &mut [Complex<T>]) -> Result<()> {
        let [mut whole, mut scratch] = self.buffers()?;
        for (signal, half) in pairs(Line::<T, _>::lens(self), input, output) {
            whole.iter_mut().zip(signal).for_each(|(value, &real)| *value = real.into());
            self.0.process_with_scratch(&mut whole, &mut scratch);
            copy_half_spectrum(&whole[..half.len()], half, signal.len());
        }
        Ok(())
    }
}

impl<T: Number> Line<Complex<T>, T> for AsComplex<T> {
    fn lens(&self) -> [usize; 2] {
        [self.0.len() / 2 + 1, self.0.len()]
    }

    fn run(&self, input: Option<&[Complex<T>]>, output: &mut [T]) -> Result<()> {
        let [mut whole, mut scratch] = self.buffers()?;
        for (half, signal) in pairs(Line::<_, T>::lens(self), input, output) {
            let (kept, mirrored) = whole.split_at_mut(half.len());
            copy_half_spectrum(half, kept, signal.len());
            mirrored.iter_mut().rev().zip(&half[1..]).for_each(|(to, from)| *to = from.conj());
            self.0.process_with_scratch(&mut whole, &mut scratch);
            signal.iter_mut().zip(&whole).for_each(|(real, value)| *real = value.re);
        }
        Ok(())
    }
}

/// Each line of the input, with its line of the output.
fn pairs<'a, I, O>(
    [input_len, output_len]: [usize; 2],
    input: Option<&'a [I]>,
    output: &'a mut [O],
) -> impl Iterator<Item = (&'a [I], &'a mut [O])> {
    input.expect(OUT_OF_PLACE).chunks(input_len).zip(output.chunks_mut(output_len))
}

/// Leaves out the imaginary parts that the spectrum of `length` real values cannot have.
fn copy_half_spectrum<T: Number>(source: &[Complex<T>], target: &mut [Complex<T>], length: usize) {
    target.copy_from_slice(source);
    target[0].im = T::zero();
    if length.is_multiple_of(2) {
        target[length / 2].im = T::zero();
    }
}
