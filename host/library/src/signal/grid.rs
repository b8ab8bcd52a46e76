//! The two axes of a short-time analysis: time and frequency.

use super::backlog::whole_items;
use crate::{Bins, Error, Result};
use std::ops::{Add, Div, Mul, Range};

/// The most frames in a group, and the most points in their transforms.
const LARGEST_GROUP: usize = 32;
const GROUP_POINTS: usize = LARGEST_GROUP << 17;
/// The sums of such groups must have so many points to fill a card. With fewer, small groups keep it busier.
const ENOUGH_POINTS: usize = 1 << 22;
const SMALL_GROUP: usize = 8;
/// So few frames are one group, which saves the launches that would join several.
const LARGEST_LONE_GROUP: usize = 16;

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

/// A batch for the [`Spectra`](crate::Spectra) that sums the powers of each group of frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Groups {
    /// The sample at which the first starts.
    pub start: usize,
    /// The frames of each.
    pub frames: usize,
    /// How many there are.
    pub count: usize,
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
        self.seconds().at(frame as f64)
    }

    /// From a frame's number to its [`time`](Self::time).
    pub fn seconds(&self) -> Ramp {
        Ramp { step: self.hop as f64, offset: self.middle, divisor: self.rate }
    }

    /// From one of the [`harmonics`](Self::harmonics) to its frequency.
    pub fn hertz(&self) -> Ramp {
        Ramp { step: self.rate, offset: 0.0, divisor: self.length as f64 }
    }

    /// From one frequency to the next, in hertz.
    pub fn bin_width(&self) -> f64 {
        self.hertz().at(1.0)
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
        self.harmonics().into_iter().flatten().map(|k| self.hertz().at(k as f64)).collect()
    }

    /// The frames whose powers [`Welch`](crate::Welch) reduces on the chip. Long transforms come in
    /// smaller groups, which bounds an item's memory.
    pub fn group(&self) -> usize {
        (GROUP_POINTS / self.length).clamp(1, LARGEST_GROUP)
    }

    /// The batches that take in each frame once, for Welch's method on `len` samples that are on a device:
    /// whole groups, and then any single frames.
    pub fn groups_in(&self, len: usize) -> Vec<Groups> {
        let (frames, largest) = (self.frames_in(len), self.group());
        let group = match frames {
            _ if frames <= LARGEST_LONE_GROUP.min(largest) => frames.max(1),
            _ if frames / largest < ENOUGH_POINTS / self.length => SMALL_GROUP.min(largest),
            _ => largest,
        };
        let count = frames / group;
        let grouped = count * group;
        let whole = Groups { start: 0, frames: group, count };
        let start = grouped.saturating_mul(self.hop);
        let singles = Groups { start, frames: 1, count: frames - grouped };
        [whole, singles].into_iter().filter(|batch| batch.count > 0).collect()
    }
}

/// Evenly spaced times or frequencies: number k has the value `(k * step + offset) / divisor`. With the
/// division last, a time such as 3/10 of a second is correctly rounded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ramp {
    /// From one dividend to the next.
    pub step: f64,
    /// The dividend of number 0.
    pub offset: f64,
    /// The same for all.
    pub divisor: f64,
}

impl Ramp {
    /// The value of an `f64`, or those of a program's [`Value`](crate::program::Value).
    pub fn at<K>(&self, k: K) -> K
    where
        K: Mul<f64, Output = K> + Add<f64, Output = K> + Div<f64, Output = K>,
    {
        (k * self.step + self.offset) / self.divisor
    }
}
