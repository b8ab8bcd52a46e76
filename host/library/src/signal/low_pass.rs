//! The low-pass filter of the channeliser and of the extractor: a sinc under Kaiser's window.

use super::total::sum;
use super::window::{kaiser, sinc};
use crate::fork::in_parallel;
use crate::{Result, host_memory};
use rayon::prelude::*;

/// The taps times the width of the transition, which is a share of the rate.
pub const TAPS_BY_TRANSITION: f64 = 6.0;
/// It leaks −92 dB beyond such a transition. With 9.3, a bank of 4 channels leaks −88 dB.
const BETA: f64 = 9.2;

/// Symmetric taps, whose gain is 1 at 0 Hz and 1/2 at `cutoff` times the rate. There are at least two.
pub fn low_pass(len: usize, cutoff: f64) -> Result<Vec<f64>> {
    let (mut taps, middle) = (host_memory::zeros(len)?, (len - 1) as f64 / 2.0);
    in_parallel(|| {
        taps.par_iter_mut().enumerate().with_min_len(1 << 12).for_each(|(index, tap)| {
            let offset = index as f64 - middle;
            *tap = sinc(2.0 * cutoff * offset) * kaiser(BETA, offset / middle);
        })
    });
    let gain = sum(taps.iter().copied());
    taps.iter_mut().for_each(|tap| *tap /= gain);
    Ok(taps)
}
