//! The two axes of a short-time analysis: time and frequency.

use super::backlog::whole_items;
use crate::{Bins, Error, Result};
use std::ops::Range;

/// The most frames in a group, and the most points in their transforms.
const LARGEST_GROUP: usize = 32;
const GROUP_POINTS: usize = LARGEST_GROUP << 17;

/// Where the frames of a spectrogram or a channeliser lie in time, and their bins in frequency.
///
/// It comes from [`Segments::grid`](crate::Segments::grid) or
/// [`FilterBank::grid`](crate::FilterBank::grid), and needs no device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// The samples that a frame is made of.
    pub span: usize,
    /// The samples from one frame to the next.
    pub hop: usize,
    /// The time of the first frame, in samples.
    pub middle: f64,
    pub(super) rate: f64,
    /// That of each frame's transform.
    pub(super) length: usize,
    pub(super) bins: Bins,
    /// What an error calls the span.
    pub(super) span_name: &'static str,
}

impl Grid {
    /// The frames that lie wholly within `len` samples.
    pub fn frames_in(&self, len: usize) -> usize {
        whole_items(self.hop, self.span, len)
    }

    /// Refuses a signal that is too short for one frame.
    pub fn check_signal(&self, len: usize) -> Result<()> {
        match len < self.span {
            true => Err(Error::SignalTooShort { len, needed: self.span, unit: self.span_name }),
            false => Ok(()),
        }
    }

    /// The samples in a second of the signal.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// The time of a frame's middle, in seconds from the start of the signal.
    pub fn time(&self, frame: u64) -> f64 {
        (frame as f64 * self.hop as f64 + self.middle) / self.rate
    }

    /// From one frequency to the next, in hertz.
    pub fn bin_width(&self) -> f64 {
        self.rate / self.length as f64
    }

    /// The frequencies of the bins in their order, as multiples of the [`bin_width`](Self::bin_width).
    pub fn harmonics(&self) -> [Range<i64>; 2] {
        let n = self.length as i64;
        match self.bins {
            Bins::OneSided => [0..n / 2 + 1, 0..0],
            Bins::Centred => [-(n / 2)..n - n / 2, 0..0],
            Bins::Wrapped => [0..n - n / 2, -(n / 2)..0],
        }
    }

    /// The frequency of each bin, in hertz.
    pub fn frequencies(&self) -> Vec<f64> {
        let hertz = |k| k as f64 * self.rate / self.length as f64;
        self.harmonics().into_iter().flatten().map(hertz).collect()
    }

    /// The frames whose powers [`Welch`](crate::Welch) reduces on the chip. Long transforms come in
    /// smaller groups, which bounds an item's memory.
    pub fn group(&self) -> usize {
        (GROUP_POINTS / self.length).clamp(1, LARGEST_GROUP)
    }
}
