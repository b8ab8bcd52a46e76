//! One channel out of a stream: a band-pass filter at the output's rate, and a rotation to 0 Hz.
//!
//! Neighbouring threads, the lanes of an output, take neighbouring taps. They add their sums in a tree
//! through shared memory, in a fixed order, and lane 0 rotates and stores the result.

use crate::oscillator::rotation;
use crate::roots::narrow;
use crate::sample::Encoding;
use crate::summation::{sum, tree_sum};
use bytemuck::{Pod, Zeroable};
use gpu_std::shared::dynamic_shared_mem;
use gpu_std::{Complex, Global, Index, Real, Table, Times, kernel, thread};

/// The constants of an extraction.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Tuning {
    /// The phase from one output to the next, in units of 2^-64 of a turn.
    pub advance: u64,
    /// The samples from one output to the next.
    pub decimation: u32,
    /// The length of the filter.
    pub taps: u32,
    /// An output has 2 to this power lanes, which divide a block.
    pub lane_bits: u32,
    /// 1 if the samples are complex, and 0 if real.
    pub complex: u32,
    /// Their numbers.
    pub encoding: Encoding,
}

/// `target[m] = exp(-2πi·advance·(start + m)/2^64)·Σ taps[j]·source[m·decimation + j]`. Each thread has
/// one complex value of shared memory.
#[kernel(T = [f32, f64])]
pub fn extract<T: Real>(
    source: Table<u8>,
    target: Global<Complex<T>>,
    taps: Table<Complex<T>>,
    tuning: Tuning,
    start: u64,
    batch: u64,
) {
    let (thread, lanes) = (thread::thread_idx_x(), 1 << tuning.lane_bits);
    let (output, lane) = (thread::index_1d() >> tuning.lane_bits, thread & (lanes - 1));
    let first = (output * u64::from(tuning.decimation)) as i64;
    let end = if output < batch { tuning.taps } else { 0 };
    let value = sum(lane, lanes, end, |base, step, sum| {
        let tap = taps.read(Index { base: base.into(), step: step.into() });
        let at = Index { base: first + i64::from(base), step: step.into() };
        if tuning.complex == 1 {
            tap.times_plus(tuning.encoding.complex(source, at), sum)
        } else {
            let sample = tuning.encoding.real(source, at);
            Complex::new(tap.re.fma(sample, sum.re), tap.im.fma(sample, sum.im))
        }
    });
    let value = tree_sum(dynamic_shared_mem(), thread, lanes, value);
    if lane == 0 && output < batch {
        let phase = start.wrapping_add(output).wrapping_mul(tuning.advance);
        target.write(output, value.times(narrow(rotation(phase))));
    }
}
