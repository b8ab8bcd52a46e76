//! Extraction and overlap-add, as direct sums in `f64`.

use super::{Unary, UnaryRun, samples};
use crate::signal::sum;
use crate::{Complex, Error, Extraction, OverlapAdd, Real, Result, cast, host_memory};
use bytemuck::cast_slice_mut;
use rayon::prelude::*;
use std::sync::Arc;

/// The outputs of one task. An extraction converts the samples of them all at once.
const OUTPUTS_PER_TASK: usize = 256;
/// A task of an extraction has fewer where they would advance by more samples than this.
const SAMPLES_PER_TASK: usize = 1 << 20;
/// The products that are added plainly, before their sum is added to the others'.
const RUN: usize = 128;

struct BandPass {
    extraction: Extraction,
    taps: Vec<Complex<f64>>,
}

pub fn plan_extraction<T: Real>(extraction: &Extraction) -> Result<Arc<dyn Unary<T>>> {
    Ok(Arc::new(BandPass { extraction: extraction.clone(), taps: extraction.band_pass()? }))
}

impl<T: Real> Unary<T> for BandPass {
    fn run(&self, UnaryRun { input, output, start, stop, .. }: UnaryRun<T>) -> Result<()> {
        let input = input.ok_or(Error::NotInPlace)?;
        let Extraction { samples, decimation, .. } = self.extraction;
        // The taps hold the scale.
        let samples = crate::Samples { scale: 1.0, ..samples };
        let per_task = (SAMPLES_PER_TASK / decimation).min(OUTPUTS_PER_TASK);
        let tasks = cast_slice_mut::<T, Complex<T>>(output).par_chunks_mut(per_task).enumerate();
        tasks.try_for_each(|(task, outputs)| {
            stop.check()?;
            let first = task * per_task;
            let mut values =
                host_memory::zeros((outputs.len() - 1) * decimation + self.taps.len())?;
            samples::read(samples, input, first * decimation, &mut values);
            for (index, output) in outputs.iter_mut().enumerate() {
                let item = start.wrapping_add((first + index) as u64);
                let shift = self.extraction.oscillator(item.wrapping_mul(decimation as u64));
                *output = cast(dot(&self.taps, &values[index * decimation..]) * shift);
            }
            Ok(())
        })
    }
}

/// Sums by halves, so that rounding grows only with the logarithm of the length.
fn dot(taps: &[Complex<f64>], values: &[Complex<f64>]) -> Complex<f64> {
    if taps.len() <= RUN {
        return taps.iter().zip(values).map(|(tap, value)| tap * value).sum();
    }
    let half = taps.len() / 2;
    dot(&taps[..half], values) + dot(&taps[half..], &values[half..])
}

impl<T: Real> Unary<T> for OverlapAdd {
    fn run(&self, UnaryRun { input, output, stop, .. }: UnaryRun<T>) -> Result<()> {
        let input: &[T] = bytemuck::cast_slice(input.ok_or(Error::NotInPlace)?);
        let parts = 1 + usize::from(self.complex);
        let value = |at: usize| match self.complex {
            true => cast(Complex::new(input[2 * at], input[2 * at + 1])),
            false => Complex::from(input[at].widen()),
        };
        let outputs = output.par_chunks_mut(parts).enumerate().with_min_len(OUTPUTS_PER_TASK);
        outputs.try_for_each(|(index, output)| {
            stop.check()?;
            let latest = index / self.hop + self.depth() - 1;
            let places = (index % self.hop..self.weights.len()).step_by(self.hop).enumerate();
            let terms = places.map(|(back, place)| {
                self.weights[place] * value((latest - back) * self.length + place)
            });
            for (part, output) in output.iter_mut().enumerate() {
                *output = T::narrow(sum(terms.clone().map(|term| [term.re, term.im][part])));
            }
            Ok(())
        })
    }
}
