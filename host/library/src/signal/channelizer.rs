//! The polyphase channeliser: one wide stream into many narrow ones.

use super::Grid;
use super::backlog::Backlog;
use super::low_pass::{TAPS_BY_TRANSITION, low_pass};
use crate::runtime::conveyor::Conveyor;
use crate::{
    Bins, Channels, Complex, Device, Error, Plan, Problem, Real, Result, Sample, Samples, Source,
    host_memory,
};
use std::io;
use std::sync::Arc;

/// The default prototype falls from its passband to its stopband within this share of a channel.
const TRANSITION: f64 = 0.5;
const TAPS_PER_CHANNEL: usize = (TAPS_BY_TRANSITION / TRANSITION) as usize;

/// An item has at least this many values, so that it fills a block, and this many frames, so that
/// each channel's row fills whole cache lines. Larger ones would only hold frames back for longer.
const ITEM_VALUES: usize = 1 << 14;
const ITEM_FRAMES: usize = 64;

/// The settings of a [`Channelizer`].
///
/// ```
/// # use ptxfft::FilterBank;
/// let broadcast_band = FilterBank::new(100).rate(20e6);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct FilterBank {
    channels: usize,
    oversampling: usize,
    taps: Option<Arc<[f64]>>,
    rate: f64,
}

impl FilterBank {
    /// So many channels of equal width, oversampled by 2, at a rate of 1. An odd number cannot be
    /// oversampled, and is not.
    pub fn new(channels: usize) -> Self {
        let oversampling = if channels.is_multiple_of(2) { 2 } else { 1 };
        Self { channels, oversampling, taps: None, rate: 1.0 }
    }

    /// Samples each channel so many times faster than its width: 1, 2, 4 or 8. It divides the channels.
    pub fn oversampling(self, oversampling: usize) -> Self {
        Self { oversampling, ..self }
    }

    /// Sets the prototype: a low-pass filter of 1 to 32 taps for each channel, as [`Channels`] has it.
    pub fn taps(self, taps: impl Into<Arc<[f64]>>) -> Self {
        Self { taps: Some(taps.into()), ..self }
    }

    /// Sets the samples in a second of the input.
    pub fn rate(self, rate: f64) -> Self {
        Self { rate, ..self }
    }

    /// The times and frequencies, or what is wrong with the counts or the rate.
    pub fn grid(&self) -> Result<Grid> {
        let Self { channels, oversampling, rate, .. } = *self;
        Channels::check_counts(channels, oversampling)?;
        Error::check_positive("the sample rate", rate)?;
        let span = self.taps.as_ref().map_or(TAPS_PER_CHANNEL * channels, |taps| taps.len());
        Ok(Grid {
            span,
            hop: channels / oversampling,
            middle: (span as f64 - 1.0) / 2.0,
            rate,
            length: channels,
            bins: Bins::Centred,
            span_name: "the filter",
        })
    }

    /// The problem for these samples, or what is wrong with the settings.
    pub fn channels(&self, samples: Samples) -> Result<Channels> {
        let Self { channels, oversampling, .. } = *self;
        let span = self.grid()?.span;
        samples.check()?;
        let taps = self.taps.clone().map_or_else(|| self.prototype(span).map(Into::into), Ok)?;
        Error::check_finite("the filter", &taps)?;
        let least = (ITEM_VALUES / channels).max(ITEM_FRAMES);
        let frames = least.next_multiple_of(Channels::FRAME_GRAIN * oversampling);
        let problem = Channels { samples, channels, oversampling, taps, frames };
        problem.extents().map(|_| problem)
    }

    /// Flat to the channel's edge, if there is room beyond it. Otherwise neighbours cross at −6 dB.
    fn prototype(&self, len: usize) -> Result<Vec<f64>> {
        let cutoff = if self.oversampling > 1 { 0.5 + TRANSITION / 2.0 } else { 0.5 };
        low_pass(len, cutoff / self.channels as f64)
    }
}

/// Splits a stream into channels, from the lowest frequency to the highest, each shifted to 0 Hz.
///
/// A frame is one value of every channel. There is one wherever the whole filter lies in the stream.
///
/// Of N channels, number `N / 2` is centred on 0 Hz. Each one's phase is counted from the stream's first sample. A
/// real cosine of amplitude 1 comes out at 0.5, as its other half is at the negative frequency. The default
/// prototype is a sinc under a Kaiser window of β = 9.2, with a gain of 1.
///
/// After an error in a push, it is as it was before.
#[derive(Clone, Debug)]
pub struct Channelizer<T: Real> {
    bank: Channels,
    grid: Grid,
    conveyor: Conveyor<T>,
    backlog: Backlog,
}

impl<T: Real> Channelizer<T> {
    /// Plans the filter bank.
    pub fn new(device: &Device, samples: Samples, settings: &FilterBank) -> Result<Self> {
        let bank = settings.channels(samples)?;
        let plan = Plan::new(device, bank.clone())?;
        let backlog = Backlog::new::<T>(plan.input());
        Ok(Self { bank, grid: settings.grid()?, conveyor: Conveyor::new(plan), backlog })
    }

    /// The next values of each channel. Frames come in blocks, and [`finish`](Self::finish) has the last.
    pub fn push<S: Sample>(&mut self, chunk: &[S]) -> Result<Vec<Vec<Complex<T>>>> {
        let frames = self.block_len();
        let mut rows = self.rows_with_room(self.backlog.completed_by(chunk.len()) * frames)?;
        self.feed(chunk, |blocks| {
            for block in blocks.chunks(frames * rows.len()) {
                rows.iter_mut().zip(block.chunks(frames)).for_each(|(row, part)| row.extend(part));
            }
            Ok(())
        })?;
        Ok(rows)
    }

    /// As [`push`](Self::push), for a chunk of any length that need not be in memory. The sink gets
    /// whole blocks in order, each with a row of [`block_len`](Self::block_len) values for each channel.
    pub fn feed<S: Sample>(
        &mut self,
        chunk: &(impl Source<S> + ?Sized),
        sink: impl FnMut(&[Complex<T>]) -> io::Result<()>,
    ) -> Result<()> {
        self.backlog.feed(&mut self.conveyor, chunk, sink)
    }

    /// The frames of a block.
    pub fn block_len(&self) -> usize {
        self.bank.frames
    }

    /// The last values of each channel. It is an error if the stream was shorter than the filter.
    pub fn finish(mut self) -> Result<Vec<Vec<Complex<T>>>> {
        if self.backlog.next_item() == 0 {
            self.grid.check_signal(self.backlog.held())?;
        }
        match self.frames_in(self.backlog.held()) {
            0 => self.rows_with_room(0),
            frames => {
                let item = self.backlog.run_tail::<Complex<T>>(&mut self.conveyor, 1)?;
                item.chunks(self.bank.frames)
                    .map(|row| host_memory::concat(&[&row[..frames]]))
                    .collect()
            }
        }
    }

    /// The frames that a stream of `len` samples gives.
    pub fn frames_in(&self, len: usize) -> usize {
        self.grid.frames_in(len)
    }

    /// The middle of each channel, in hertz.
    pub fn frequencies(&self) -> Vec<f64> {
        self.grid.frequencies()
    }

    /// The frames in a second.
    pub fn output_rate(&self) -> f64 {
        self.grid.rate / self.grid.hop as f64
    }

    /// The time of the middle of a frame's filter, in seconds from the start of the stream.
    pub fn time(&self, frame: u64) -> f64 {
        self.grid.time(frame)
    }

    /// The prototype filter.
    pub fn taps(&self) -> &[f64] {
        &self.bank.taps
    }

    /// What it runs, for data that is on the device already.
    pub fn problem(&self) -> Problem {
        self.bank.clone().into()
    }

    fn rows_with_room(&self, frames: usize) -> Result<Vec<Vec<Complex<T>>>> {
        (0..self.bank.channels).map(|_| host_memory::with_room(frames)).collect()
    }
}
