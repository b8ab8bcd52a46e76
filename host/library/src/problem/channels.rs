//! A polyphase filter bank, which splits one stream into many.

use crate::planner::solvers::polyphase::{self, MOST_OVERSAMPLING, MOST_TAPS};
use crate::program::{Array, Builder, Value, fft, fftshift};
use crate::{Error, Extent, Program, Result, Samples};
use std::sync::Arc;

/// A block holds a whole frame. This many fit one on every card, with Bluestein's padding, in `f64`.
const MOST_CHANNELS: usize = 2048;
const MOST_FRAMES: usize = 1 << 28;

/// With N channels and a hop of `H = N / oversampling`, frame m of the channel at k/N of the rate is
///
/// `Σ taps[j]·x[m·H + j]·exp(-2πi·k·(m·H + j)/N)`.
///
/// An item's output has a row of `frames` values for each k, from `−(N div 2)` up. Items overlap.
#[derive(Clone, Debug, PartialEq)]
pub struct Channels {
    /// The input.
    pub samples: Samples,
    /// N.
    pub channels: usize,
    /// How many times faster than its width each channel is sampled: 1, 2, 4 or 8. It divides N.
    pub oversampling: usize,
    /// The prototype filter, of a whole number of taps for each channel.
    pub taps: Arc<[f64]>,
    /// The frames of an item: a multiple of [`Self::FRAME_GRAIN`] times the oversampling.
    pub frames: usize,
}

impl Channels {
    /// The most frames that a thread filters at once.
    pub const FRAME_GRAIN: usize = polyphase::MOST_FRAMES;

    /// The samples from one frame to the next.
    pub fn hop(&self) -> usize {
        self.channels / self.oversampling
    }

    /// The memory of one item's input and output, or what is wrong with the problem.
    pub fn extents(&self) -> Result<[Extent; 2]> {
        let Self { channels, oversampling, frames, .. } = *self;
        Self::check_counts(channels, oversampling)?;
        Error::check_multiple(
            "the number of taps",
            self.taps.len(),
            "the number of channels",
            channels,
        )?;
        Error::check_range("the taps for each channel", self.taps.len() / channels, 1..=MOST_TAPS)?;
        Error::check_range("the number of frames", frames, 1..=MOST_FRAMES)?;
        Error::check_multiple(
            "the number of frames",
            frames,
            "a block's",
            Self::FRAME_GRAIN * oversampling,
        )?;
        let span = (frames - 1) * self.hop() + self.taps.len();
        Ok([
            Extent::samples(self.samples, frames * self.hop(), span),
            Extent::complex(channels * frames),
        ])
    }

    pub(crate) fn program(&self) -> Result<Program> {
        let ([input, _], p) = (self.extents()?, Builder::new());
        let samples = p.input_from(Array::samples(self.samples, input.span).pitch(input.pitch));
        let rows = self.apply(&p, samples).permute([2, 1, 0]);
        p.output_to(Array::new(rows.shape(), true), rows);
        p.build()
    }

    /// The same for an item's samples in any program, with the shape `[frames, 1, channels]`.
    ///
    /// The weighted samples whose numbers are equal modulo N are added up, and one transform splits them.
    pub fn apply<'p>(&self, p: &'p Builder, samples: Value<'p>) -> Value<'p> {
        let (n, length) = (self.channels, self.taps.len());
        let hop = n / self.oversampling.max(1);
        let taps: Vec<_> = self.taps.iter().map(|tap| tap * self.samples.scale).collect();
        let weighted = samples.frames(0, length, hop).scale(p.constant([length], &taps));
        let branches = weighted.reshape([self.frames, length / n.max(1), n]).sum([1]);
        fftshift(fft(branches.shear(2, 0, hop as isize)), [2])
    }

    pub(crate) fn check_counts(channels: usize, oversampling: usize) -> Result<()> {
        Error::check_range("the number of channels", channels, 2..=MOST_CHANNELS)?;
        Error::check_range("the oversampling", oversampling, 1..=MOST_OVERSAMPLING)?;
        Error::check_power_of_two("oversampling", oversampling)?;
        Error::check_multiple("the number of channels", channels, "the oversampling", oversampling)
    }
}
