//! A shift in frequency, a low-pass filter and a decimation.

use crate::program::{Array, Builder};
use crate::{Complex, Error, Extent, Program, Real, Result, Samples, host_memory};
use gpu_kernels::oscillator::rotate;
use gpu_std::stage::Start;
use std::f64::consts::TAU;
use std::sync::Arc;

const MOST_TAPS: usize = 1 << 24;

/// With a decimation of D, item m is the one value
///
/// `Σ taps[j]·x[m·D + j]·exp(-2πi·step·(m·D + j)/2^64)`.
///
/// Items overlap, and [`Plan::starting_at`](crate::Plan::starting_at) gives the first its m.
#[derive(Clone, Debug, PartialEq)]
pub struct Extraction {
    /// The input.
    pub samples: Samples,
    /// The frequency that is shifted to 0, in units of 2^-64 of the rate. A negative one wraps.
    pub step: u64,
    /// D.
    pub decimation: usize,
    /// The low-pass filter.
    pub taps: Arc<[f64]>,
}

impl Extraction {
    /// The largest decimation. An [`Extractor`](crate::Extractor)'s filter then has 8 million taps.
    pub const MOST_DECIMATION: usize = 1 << 18;

    /// The memory of one item's input and output, or what is wrong with the problem.
    pub fn extents(&self) -> Result<[Extent; 2]> {
        Error::check_range("the decimation", self.decimation, 1..=Self::MOST_DECIMATION)?;
        Error::check_range("the number of taps", self.taps.len(), 1..=MOST_TAPS)?;
        Ok([Extent::samples(self.samples, self.decimation, self.taps.len()), Extent::complex(1)])
    }

    /// A band-pass filter at the output's rate, and then a rotation to 0 Hz.
    #[allow(unsafe_code)]
    pub(crate) fn program<T: Real>(&self) -> Result<Program> {
        let ([input, _], p) = (self.extents()?, Builder::new());
        let samples = p.input_from(Array::samples(self.samples, input.span).pitch(input.pitch));
        let taps = p.constant([input.span], &self.band_pass()?);
        let products = if self.samples.complex { taps * samples } else { taps.scale(samples) };
        let advance = self.step.wrapping_mul(self.decimation as u64);
        // SAFETY: the stage touches only its value, and has no barrier.
        let shifted = unsafe { products.sum([0]).stage(rotate::bind::<T>(advance, Start)) };
        p.output_to(Array::new([1], true), shifted);
        p.build()
    }

    /// What the sample with this index is multiplied by.
    fn oscillator(&self, index: u64) -> Complex<f64> {
        Complex::cis(-TAU * (self.step.wrapping_mul(index) as i64 as f64 / 2f64.powi(64)))
    }

    /// The taps, shifted to the frequency and scaled for the samples. What is left of the shift is the
    /// same for a whole item.
    fn band_pass(&self) -> Result<Vec<Complex<f64>>> {
        let mut shifted = host_memory::zeros(self.taps.len())?;
        for ((shifted, tap), index) in shifted.iter_mut().zip(self.taps.iter()).zip(0..) {
            *shifted = self.oscillator(index) * (tap * self.samples.scale);
        }
        Ok(shifted)
    }
}
