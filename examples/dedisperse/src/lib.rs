//! Stages for coherent dedispersion.
//!
//! The plasma between the stars delays low frequencies more than high ones, which smears a pulsar's
//! pulse. At `f` from a channel's centre `c`, it turns the phase by `K·DM·f² / (c²·(c + f))` turns,
//! where DM is the dispersion measure. Turning each bin of the spectrum back restores the pulse.

#![no_std]

use bytemuck::{Pod, Zeroable};
use core::f64::consts::TAU;
use gpu_kernels::divisor::Divisor;
use gpu_std::{Complex, Real, Times, cursor, kernel, value};

/// These stages, as build.rs compiled them.
#[cfg(not(target_os = "cuda"))]
static PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// The dispersion constant, for frequencies in MHz and a measure in pc/cm³.
pub const K: f64 = 4.148808e9;

/// A receiver's channels, side by side from low to high. Each is a row of complex samples.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Band {
    pub channels: Divisor,
    /// The length of a row.
    pub samples: Divisor,
    /// The centre of the first channel, in MHz.
    pub lowest: f64,
    /// The width of a channel, and so its sample rate, in MHz.
    pub width: f64,
}

/// Undoes the dispersion of one bin. The chirp follows from the bin's index, so it takes no memory.
#[kernel(T = [f32, f64])]
pub fn dechirp<T: Real>(band: Band, measure: f64) {
    let (row, bin) = band.samples.div_rem_wide(cursor::index() as u64);
    let (_, channel) = band.channels.div_rem_wide(row);
    let bins = band.samples.get() as f64;
    let signed_bin = if 2.0 * (bin as f64) < bins { bin as f64 } else { bin as f64 - bins };

    let c = band.lowest + band.width * channel as f64;
    let f = signed_bin * (band.width / bins);
    let turns = K * measure * f * f / (c * c * (c + f));
    value::set(value::get::<T>().times(phasor(-turns)));
}

/// Replaces a sample with its power.
#[kernel(T = [f32, f64])]
pub fn detect<T: Real>() {
    let Complex { re, im } = value::get::<T>();
    value::set(Complex::new(re.fma(re, im * im), T::zero()));
}

/// `exp(2πi·turns)`, by Taylor's series. There may be millions of turns, so it works in `f64`.
#[inline(always)]
fn phasor<T: Real>(turns: f64) -> Complex<T> {
    // A sum this large has no bits left for a fraction.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let angle = TAU * (turns - ((turns + ROUNDER) - ROUNDER));
    let (mut cos, mut sinc) = (1.0, 1.0);
    for term in (1..=14).rev() {
        let power = 2.0 * f64::from(term);
        cos = (angle * angle * (-1.0 / (power * (power - 1.0)))).fma(cos, 1.0);
        sinc = (angle * angle * (-1.0 / (power * (power + 1.0)))).fma(sinc, 1.0);
    }
    Complex::new(T::narrow(cos), T::narrow(angle * sinc))
}
