//! How a stream is cut into segments, and how their spectra are scaled.

use super::total::sum;
use super::{Grid, Window};
use crate::program::LONGEST;
use crate::{Bins, Error, Measure, Result, Samples, Spectra, host_memory};

/// The settings of a [`Stft`](crate::Stft), its inverse, a [`Spectrogram`](crate::Spectrogram) or
/// [`Welch`](crate::Welch)'s method.
///
/// ```
/// # use ptxfft::{Scaling, Segments, Window};
/// let speech = Segments::new(400).overlap(240).nfft(512).rate(16e3);
/// let tones = Segments::new(4096).window(Window::FlatTop).scaling(Scaling::Spectrum);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Segments {
    len: usize,
    overlap: usize,
    nfft: usize,
    window: Window,
    rate: f64,
    scaling: Option<Scaling>,
    remove_mean: bool,
    bins: Option<Bins>,
}

/// What a power means. A transform's values are scaled by the square root of the same factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Scaling {
    /// Power per hertz, in which the level of noise does not depend on the window.
    Density,
    /// Power, in which the height of a tone does not depend on the window.
    Spectrum,
    /// The windowed transform as it is.
    Unscaled,
}

impl Default for Segments {
    fn default() -> Self {
        Self::new(1024)
    }
}

impl Segments {
    /// Segments of `len` samples that overlap by half, under a Hann window, at a rate of 1.
    pub fn new(len: usize) -> Self {
        Self {
            len,
            overlap: len / 2,
            nfft: len,
            window: Window::default(),
            rate: 1.0,
            scaling: None,
            remove_mean: false,
            bins: None,
        }
    }

    /// Sets the samples that each segment shares with the next.
    pub fn overlap(self, overlap: usize) -> Self {
        Self { overlap, ..self }
    }

    /// Pads each segment with zeros to this length.
    pub fn nfft(self, nfft: usize) -> Self {
        Self { nfft, ..self }
    }

    /// Sets the window.
    pub fn window(self, window: Window) -> Self {
        Self { window, ..self }
    }

    /// Sets the samples in a second.
    pub fn rate(self, rate: f64) -> Self {
        Self { rate, ..self }
    }

    /// Sets the scaling. As in SciPy, it is otherwise `Density` for powers and `Spectrum` for values.
    pub fn scaling(self, scaling: Scaling) -> Self {
        Self { scaling: Some(scaling), ..self }
    }

    /// Says whether each segment's mean is subtracted: SciPy's `detrend="constant"`.
    pub fn remove_mean(self, remove_mean: bool) -> Self {
        Self { remove_mean, ..self }
    }

    /// Sets the frequencies. They are otherwise one-sided for real samples, and centred for complex.
    pub fn bins(self, bins: Bins) -> Self {
        Self { bins: Some(bins), ..self }
    }

    /// The times and frequencies for real or complex samples, or what is wrong with the lengths or the rate.
    pub fn grid(&self, complex: bool) -> Result<Grid> {
        let Self { len, overlap, nfft, rate, .. } = *self;
        Error::check_range("the length of a segment", len, 1..=LONGEST)?;
        Error::check_range("the length of the transform", nfft, len..=LONGEST)?;
        if overlap >= len {
            return Err(Error::OverlapTooLong { overlap, segment: len });
        }
        Error::check_positive("the sample rate", rate)?;
        Ok(Grid {
            span: len,
            hop: len - overlap,
            middle: len as f64 / 2.0,
            rate,
            length: nfft,
            bins: self.bins.unwrap_or(if complex { Bins::Centred } else { Bins::OneSided }),
            span_name: "one segment",
        })
    }

    /// The problem for these samples, or what is wrong with the settings.
    pub fn spectra(&self, samples: Samples, measure: Measure) -> Result<Spectra> {
        let (Grid { hop, length, bins, .. }, remove_mean) =
            (self.grid(samples.complex)?, self.remove_mean);
        samples.check()?;
        let window = host_memory::share(self.scaled_window(measure)?)?;
        let spectra = Spectra { samples, window, length, hop, remove_mean, bins, measure };
        spectra.extents().map(|_| spectra)
    }

    fn scaled_window(&self, measure: Measure) -> Result<Vec<f64>> {
        let mut window = self.window.values(self.len)?;
        let usual = if measure == Measure::Values { Scaling::Spectrum } else { Scaling::Density };
        let gain = match self.scaling.unwrap_or(usual) {
            Scaling::Density => self.rate.sqrt() * sum(window.iter().map(|w| w * w)).sqrt(),
            Scaling::Spectrum => sum(window.iter().copied()).abs(),
            Scaling::Unscaled => 1.0,
        };
        Error::check_positive("the window's gain, by which the scaling divides,", gain)?;
        window.iter_mut().for_each(|value| *value /= gain);
        Ok(window)
    }
}
