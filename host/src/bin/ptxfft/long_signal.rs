//! Convolves one long signal as a stream, so that it may have any length and need not fit the card.

use crate::npy::Reader;
use crate::shape::zeros;
use anyhow::Result;
use bytemuck::cast_slice_mut;
use gpu_std::Real as _;
use ptxfft::{Device, Element, Mode, StreamingFilter};
use std::ops::Range;

/// A signal of more values is streamed. A shorter one fits any card.
const STREAMED_ABOVE: usize = 1 << 18;
/// A stream's block is at least this many filters long, and saves nothing if the signal is shorter.
const LEAST_SIGNAL_OVER_FILTER: usize = 4;

/// The convolution or correlation of one long signal with one shorter filter.
pub struct LongSignal {
    /// The part of the full result that the mode keeps.
    kept: Range<usize>,
    correlate: bool,
}

impl LongSignal {
    /// `None` unless both arrays are one line along the axis, and their lengths and the mode suit a stream.
    pub fn new(
        signal: &[usize],
        filter: &[usize],
        axis: usize,
        mode: Mode,
        correlate: bool,
    ) -> Option<Self> {
        let (n, m) = (signal[axis], filter[axis]);
        let are_lines =
            (0..signal.len()).all(|at| at == axis || [signal[at], filter[at]] == [1; 2]);
        if !are_lines || n <= STREAMED_ABOVE || !(1..=n / LEAST_SIGNAL_OVER_FILTER).contains(&m) {
            return None;
        }
        let kept = match mode {
            Mode::Full => 0..n.checked_add(m - 1)?,
            Mode::Same => (m - 1) / 2..n.checked_add((m - 1) / 2)?,
            Mode::Valid => m - 1..n,
            Mode::Circular => return None,
        };
        Some(Self { kept, correlate })
    }

    pub fn result_len(&self) -> usize {
        self.kept.len()
    }

    pub fn run<S, F, O>(&self, device: &Device, signal: Reader, filter: Reader) -> Result<Vec<O>>
    where
        S: Element<Real = O::Real>,
        F: Element<Real = O::Real>,
        O: Element,
    {
        let mut taps = filter.read::<F>()?;
        if self.correlate {
            taps.reverse();
            conjugate(&mut taps);
        }
        let mut stream = StreamingFilter::<S, O>::new(device, &taps)?;
        let blocks = stream.push(&signal.read::<S>()?)?;
        let kept = blocks.into_iter().chain(stream.finish()?).skip(self.kept.start);
        let mut result = zeros(&[self.result_len()])?;
        result.iter_mut().zip(kept).for_each(|(place, value)| *place = value);
        Ok(result)
    }
}

fn conjugate<E: Element>(values: &mut [E]) {
    if E::COMPLEX {
        for imaginary in cast_slice_mut::<E, E::Real>(values).iter_mut().skip(1).step_by(2) {
            *imaginary = E::Real::narrow(-imaginary.widen());
        }
    }
}
