//! A spectrum for each segment of a stream: the short-time transform, and its powers.

use super::backlog::Backlog;
use super::{Grid, Segments};
use crate::runtime::conveyor::Conveyor;
use crate::{
    Complex, Device, Element, Measure, Plan, Problem, Real, Result, Sample, Samples, Source,
    Spectra,
};
use std::io;

/// Turns a stream into rows of `O`, one for each whole segment. See [`Stft`] and [`Spectrogram`].
///
/// After an error in a push, it is as it was before.
#[derive(Clone, Debug)]
pub struct ShortTime<O: Element> {
    grid: Grid,
    spectra: Spectra,
    conveyor: Conveyor<O::Real>,
    backlog: Backlog,
}

/// The short-time Fourier transform: `scipy.signal.stft` with `boundary=None, padded=False`.
pub type Stft<T> = ShortTime<Complex<T>>;

/// The power in each segment at each frequency: `scipy.signal.spectrogram`.
pub type Spectrogram<T> = ShortTime<T>;

impl<T: Real> Stft<T> {
    /// Plans the transform.
    pub fn new(device: &Device, samples: Samples, segments: &Segments) -> Result<Self> {
        Self::measuring(device, samples, segments, Measure::Values)
    }
}

impl<T: Real> Spectrogram<T> {
    /// Plans a spectrogram of linear powers.
    pub fn power(device: &Device, samples: Samples, segments: &Segments) -> Result<Self> {
        Self::measuring(device, samples, segments, Measure::Power)
    }

    /// Plans a spectrogram of `10·log10(power)`. A power of zero gives −∞.
    pub fn decibels(device: &Device, samples: Samples, segments: &Segments) -> Result<Self> {
        Self::measuring(device, samples, segments, Measure::Decibels)
    }
}

impl<O: Element> ShortTime<O> {
    fn measuring(
        device: &Device,
        samples: Samples,
        segments: &Segments,
        measure: Measure,
    ) -> Result<Self> {
        let (grid, spectra) =
            (segments.grid(samples.complex)?, segments.spectra(samples, measure)?);
        let plan = Plan::new(device, spectra.clone())?;
        let backlog = Backlog::new::<O::Real>(plan.input());
        Ok(Self { grid, spectra, conveyor: Conveyor::new(plan), backlog })
    }

    /// A row of [`bins`](Self::bins) values for each segment that the chunk completes.
    pub fn push<S: Sample>(&mut self, chunk: &[S]) -> Result<Vec<O>> {
        self.backlog.collect(&mut self.conveyor, chunk)
    }

    /// As [`push`](Self::push), for a chunk of any length that need not be in memory. The sink gets
    /// the same rows, in order and whole.
    pub fn feed<S: Sample>(
        &mut self,
        chunk: &(impl Source<S> + ?Sized),
        sink: impl FnMut(&[O]) -> io::Result<()>,
    ) -> Result<()> {
        self.backlog.feed(&mut self.conveyor, chunk, sink)
    }

    /// Ends the stream, which is an error if it was shorter than one segment.
    pub fn finish(self) -> Result<()> {
        match self.backlog.next_item() {
            0 => self.grid.check_signal(self.backlog.held()),
            _ => Ok(()),
        }
    }

    /// The length of a row.
    pub fn bins(&self) -> usize {
        self.conveyor.plan().output().pitch
    }

    /// The rows that a stream of `len` samples gives.
    pub fn rows_in(&self, len: usize) -> usize {
        self.grid.frames_in(len)
    }

    /// The frequency of each bin, in hertz.
    pub fn frequencies(&self) -> Vec<f64> {
        self.grid.frequencies()
    }

    /// The time of the middle of a row's segment, in seconds from the start of the stream.
    pub fn time(&self, row: u64) -> f64 {
        self.grid.time(row)
    }

    /// What it runs, for data that is on the device already. An item is a segment.
    pub fn problem(&self) -> Problem {
        self.spectra.clone().into()
    }
}
