//! A polyphase filter bank. A frame is weighted and folded in `f64`, and one transform splits it.

use super::{Unary, UnaryRun, fourier, samples};
use crate::{Channels, Complex, Error, Real, Result, cast, host_memory};
use bytemuck::cast_slice_mut;
use rayon::prelude::*;
use rustfft_nd::{FftDirection, Transform};
use std::sync::Arc;

/// The frames of a task. Every item has a whole number of tasks, so each frame goes the same way.
const TASK_FRAMES: usize = Channels::FRAME_GRAIN;

struct Bank<T> {
    problem: Channels,
    transform: Box<dyn Transform<T>>,
}

pub fn plan<T: Real>(problem: &Channels) -> Result<Arc<dyn Unary<T>>> {
    let transform = fourier(&[problem.channels], &[0], true, FftDirection::Forward)?;
    Ok(Arc::new(Bank { problem: problem.clone(), transform }))
}

impl<T: Real> Unary<T> for Bank<T> {
    fn run(&self, UnaryRun { input, output, stop, .. }: UnaryRun<T>) -> Result<()> {
        let input = input.ok_or(Error::NotInPlace)?;
        let Channels { channels, frames, .. } = self.problem;
        let items = cast_slice_mut::<T, Complex<T>>(output).par_chunks_mut(channels * frames);
        items.enumerate().try_for_each(|(item, rows)| {
            let mut spectra = host_memory::zeros(rows.len())?;
            spectra.par_chunks_mut(TASK_FRAMES * channels).enumerate().try_for_each(
                |(task, spectra)| -> Result<()> {
                    self.fold(input, item * frames + task * TASK_FRAMES, spectra)?;
                    Ok(self.transform.run(None, cast_slice_mut(spectra), stop)?)
                },
            )?;
            rows.par_chunks_mut(frames).enumerate().for_each(|(number, row)| {
                let bin = (number + channels.div_ceil(2)) % channels;
                for (value, spectrum) in row.iter_mut().zip(spectra.chunks(channels)) {
                    *value = spectrum[bin];
                }
            });
            Ok(())
        })
    }
}

impl<T: Real> Bank<T> {
    /// For a task's frames, adds up the weighted samples whose indices are equal modulo N.
    fn fold(&self, input: &[u8], first_frame: usize, frames: &mut [Complex<T>]) -> Result<()> {
        let Channels { samples, channels, ref taps, .. } = self.problem;
        let hop = self.problem.hop();
        let mut values = host_memory::zeros((TASK_FRAMES - 1) * hop + taps.len())?;
        samples::read(samples, input, first_frame * hop, &mut values);
        for (number, frame) in frames.chunks_mut(channels).enumerate() {
            let values = &values[number * hop..];
            for (phase, folded) in frame.iter_mut().enumerate() {
                let terms = (phase..taps.len()).step_by(channels).map(|j| values[j] * taps[j]);
                *folded = cast(terms.sum::<Complex<f64>>());
            }
            frame.rotate_right((first_frame + number) * hop % channels);
        }
        Ok(())
    }
}
