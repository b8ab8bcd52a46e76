//! The spectra of segments. Each is windowed in `f64`, and transformed in the plan's precision.

use super::{Unary, UnaryRun, fourier, samples};
use crate::signal::hold_peak;
use crate::{Bins, Complex, Error, Measure, Real, Result, Spectra, cast, host_memory};
use bytemuck::{cast_slice, cast_slice_mut};
use rayon::prelude::*;
use rustfft_nd::{FftDirection, Stop, Transform};
use std::sync::Arc;

struct Analyser<T> {
    spectra: Spectra,
    transform: Box<dyn Transform<T>>,
    /// The real numbers in an item's output.
    output_len: usize,
}

/// What one core works in.
struct Workspace<T> {
    segment: Vec<Complex<f64>>,
    /// The segment, windowed and padded. Its padding is never written.
    padded: Vec<Complex<T>>,
    spectrum: Vec<Complex<T>>,
}

pub fn plan<T: Real>(spectra: &Spectra) -> Result<Arc<dyn Unary<T>>> {
    let [_, output] = spectra.extents()?;
    let transform = fourier(&[spectra.length], &[0], true, FftDirection::Forward)?;
    let output_len = output.span * output.parts();
    Ok(Arc::new(Analyser { spectra: spectra.clone(), transform, output_len }))
}

impl<T: Real> Unary<T> for Analyser<T> {
    fn run(&self, UnaryRun { input, output, stop, .. }: UnaryRun<T>) -> Result<()> {
        let (input, group) = (input.ok_or(Error::NotInPlace)?, self.spectra.group());
        output.par_chunks_mut(self.output_len).enumerate().try_for_each_init(
            || self.workspace(),
            |workspace, (item, output)| {
                let workspace = workspace.as_mut().map_err(|error| error.clone())?;
                for member in 0..group {
                    self.transform_segment(input, item * group + member, workspace, stop)?;
                    self.measure(&workspace.spectrum, member == 0, output);
                }
                Ok(())
            },
        )
    }
}

impl<T: Real> Analyser<T> {
    fn workspace(&self) -> Result<Workspace<T>> {
        Ok(Workspace {
            segment: host_memory::zeros(self.spectra.window.len())?,
            padded: host_memory::zeros(self.spectra.length)?,
            spectrum: host_memory::zeros(self.spectra.length)?,
        })
    }

    /// Leaves a segment's spectrum in the workspace, with its bins in the order of the output.
    fn transform_segment(
        &self,
        input: &[u8],
        number: usize,
        workspace: &mut Workspace<T>,
        stop: Stop,
    ) -> Result<()> {
        let (spectra, Workspace { segment, padded, spectrum }) = (&self.spectra, workspace);
        samples::read(spectra.samples, input, number * spectra.hop, segment);
        let mean = match spectra.remove_mean {
            true => segment.iter().sum::<Complex<f64>>() / segment.len() as f64,
            false => Complex::ZERO,
        };
        for ((windowed, value), weight) in padded.iter_mut().zip(&*segment).zip(&*spectra.window) {
            *windowed = cast((value - mean) * weight);
        }
        self.transform.run(Some(cast_slice(padded)), cast_slice_mut(spectrum), stop)?;
        if spectra.bins == Bins::Centred {
            spectrum.rotate_right(spectra.length / 2);
        }
        Ok(())
    }

    /// Adds a spectrum to its item's output, which holds nothing yet if it is the `first`.
    fn measure(&self, spectrum: &[Complex<T>], first: bool, output: &mut [T]) {
        let Spectra { bins, measure, length, .. } = self.spectra;
        if measure == Measure::Values {
            return output.copy_from_slice(&cast_slice(spectrum)[..output.len()]);
        }
        let (pool, count) = (self.spectra.pooled_bins(), self.spectra.bin_count());
        if first && matches!(measure, Measure::Peak(_) | Measure::Pool { .. }) {
            output.fill(T::zero());
        }
        let power = |bin: usize| {
            let doubled = bins == Bins::OneSided && bin != 0 && 2 * bin != length;
            cast::<T, f64>(spectrum[bin]).norm_sqr() * if doubled { 2.0 } else { 1.0 }
        };
        for (at, result) in output.iter_mut().enumerate() {
            match measure {
                Measure::Decibels => *result = T::narrow(10.0 * power(at).log10()),
                Measure::Sum(_) if !first => *result = T::narrow(result.widen() + power(at)),
                Measure::Peak(_) | Measure::Pool { .. } => (at * pool..count.min((at + 1) * pool))
                    .for_each(|bin| hold_peak(result, T::narrow(power(bin)))),
                _ => *result = T::narrow(power(at)),
            }
        }
    }
}
