//! One channel out of a wide stream: shift, filter and decimate.

use super::backlog::{Backlog, whole_items};
use super::low_pass::{TAPS_BY_TRANSITION, low_pass};
use crate::runtime::conveyor::Conveyor;
use crate::{
    Complex, Device, Error, Extraction, Plan, Problem, Real, Result, Sample, Samples, Source,
};
use std::io;

/// The filter falls from its passband to its stopband within this share of the bandwidth. The output's
/// rate exceeds the bandwidth by at least as much, so whatever aliases lands outside the band.
const TRANSITION: f64 = 0.25;

/// The settings of an [`Extractor`].
///
/// The frequency is from −rate/2 to rate/2, and is rounded to a multiple of rate / 2^64. The bandwidth is from
/// rate/327,680 to the rate.
///
/// ```
/// # use ptxfft::Band;
/// let station = Band::new(-300e3, 200e3).rate(2.4e6);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Band {
    frequency: f64,
    bandwidth: f64,
    rate: f64,
    first_sample: u64,
}

impl Band {
    /// From `frequency − bandwidth/2` to `frequency + bandwidth/2`, at a rate of 1.
    pub fn new(frequency: f64, bandwidth: f64) -> Self {
        Self { frequency, bandwidth, rate: 1.0, first_sample: 0 }
    }

    /// Sets the samples in a second of the input.
    pub fn rate(self, rate: f64) -> Self {
        Self { rate, ..self }
    }

    /// Gives the first sample this index. The outputs are those of a stream that started at 0, less
    /// any that need an earlier sample.
    pub fn starting_at(self, first_sample: u64) -> Self {
        Self { first_sample, ..self }
    }

    /// The problem for these samples, or what is wrong with the settings.
    pub fn extraction(&self, samples: Samples) -> Result<Extraction> {
        let Self { frequency, bandwidth, rate, .. } = *self;
        Error::check_positive("the sample rate", rate)?;
        Error::check_between("the frequency", frequency, -rate / 2.0..=rate / 2.0)?;
        Error::check_positive("the bandwidth", bandwidth)?;
        let narrowest = rate / ((1.0 + TRANSITION) * Extraction::MOST_DECIMATION as f64);
        Error::check_between("the bandwidth", bandwidth, narrowest..=rate)?;
        samples.check()?;

        let width = bandwidth / rate;
        let decimation = (rate / bandwidth / (1.0 + TRANSITION)) as usize;
        let taps = match decimation {
            // The band and its transitions fill the whole spectrum.
            0 => vec![1.0],
            _ => {
                let half = (TAPS_BY_TRANSITION / (TRANSITION * width) / 2.0).ceil() as usize;
                low_pass(2 * half + 1, width * (1.0 + TRANSITION) / 2.0)?
            }
        };
        let decimation = decimation.clamp(1, Extraction::MOST_DECIMATION);
        Ok(Extraction {
            samples,
            step: self.step(),
            decimation,
            taps: crate::host_memory::share(taps)?,
        })
    }

    /// `frequency / rate` in 64 bits after the point, of which a division alone would give only 53.
    fn step(&self) -> u64 {
        let (turn, share) = (2f64.powi(64), self.frequency / self.rate);
        let remainder = (-share).mul_add(self.rate, self.frequency) / self.rate;
        let (high, low) = (share * turn, remainder * turn);
        (high as i128 + (high.fract() + low).round() as i128) as u64
    }
}

/// Shifts a band to 0 Hz, filters it and lowers the rate.
///
/// There is an output wherever the whole filter lies in the stream, and starts at a sample whose index
/// is a multiple of the decimation.
/// So two extractors that start at different places in one stream agree, bit for bit, where they overlap. After an
/// error in a push, it is as it was before.
///
/// For a bandwidth B, the decimation is the largest that leaves a rate of at least 1.25·B, and the filter is a
/// Kaiser design of about 24·rate/B taps with a gain of 1. A real cosine of amplitude 1 comes out at 0.5.
#[derive(Clone, Debug)]
pub struct Extractor<T: Real> {
    band: Band,
    extraction: Extraction,
    conveyor: Conveyor<T>,
    backlog: Backlog,
    /// The samples that have been pushed.
    len: usize,
}

impl<T: Real> Extractor<T> {
    /// Designs the filter, and plans.
    pub fn new(device: &Device, samples: Samples, band: &Band) -> Result<Self> {
        let extraction = band.extraction(samples)?;
        let plan = Plan::new(device, extraction.clone())?;
        let backlog = Backlog::new::<T>(plan.input()).starting_at(band.first_sample);
        Ok(Self { band: *band, extraction, conveyor: Conveyor::new(plan), backlog, len: 0 })
    }

    /// The outputs that the chunk completes.
    pub fn push<S: Sample>(&mut self, chunk: &[S]) -> Result<Vec<Complex<T>>> {
        let outputs = self.backlog.collect(&mut self.conveyor, chunk)?;
        self.len = self.len.saturating_add(chunk.len());
        Ok(outputs)
    }

    /// As [`push`](Self::push), for a chunk of any length that need not be in memory. The sink gets
    /// the same results, in order.
    pub fn feed<S: Sample>(
        &mut self,
        chunk: &(impl Source<S> + ?Sized),
        sink: impl FnMut(&[Complex<T>]) -> io::Result<()>,
    ) -> Result<()> {
        self.backlog.feed(&mut self.conveyor, chunk, sink)?;
        self.len = self.len.saturating_add(chunk.len());
        Ok(())
    }

    /// Ends the stream, which is an error if it was too short for any output.
    pub fn finish(self) -> Result<()> {
        let (len, needed) = (self.len, self.skipped() + self.taps().len());
        let unit = match self.skipped() {
            0 => "the filter",
            _ => "the filter with its start aligned to a multiple of the decimation",
        };
        match len < needed {
            true => Err(Error::SignalTooShort { len, needed, unit }),
            false => Ok(()),
        }
    }

    /// The outputs that a stream of `len` samples gives.
    pub fn outputs_in(&self, len: usize) -> usize {
        whole_items(self.decimation(), self.taps().len(), len.saturating_sub(self.skipped()))
    }

    /// The samples of the input for each output.
    pub fn decimation(&self) -> usize {
        self.extraction.decimation
    }

    /// The outputs in a second.
    pub fn output_rate(&self) -> f64 {
        self.band.rate / self.decimation() as f64
    }

    /// The time of the middle of the filter for one of this stream's outputs, in seconds from index 0.
    pub fn time(&self, output: u64) -> f64 {
        let start = (self.first_output() as f64 + output as f64) * self.decimation() as f64;
        (start + (self.taps().len() / 2) as f64) / self.band.rate
    }

    /// The low-pass filter. A band wider than 0.8 of the rate is only shifted, and has one tap of 1.
    pub fn taps(&self) -> &[f64] {
        &self.extraction.taps
    }

    /// What it runs, for data that is on the device already. An item is an output.
    pub fn problem(&self) -> Problem {
        self.extraction.clone().into()
    }

    /// The samples before the first whose index is a multiple of the decimation.
    fn skipped(&self) -> usize {
        let start = self.first_output().wrapping_mul(self.decimation() as u64);
        start.wrapping_sub(self.band.first_sample) as usize
    }

    fn first_output(&self) -> u64 {
        self.band.first_sample.div_ceil(self.decimation() as u64)
    }
}
