//! Overlap-add as a gather: each thread sums one value of the output, from the latest segment back.

use crate::divisor::Divisor;
use crate::summation::sum;
use bytemuck::{Pod, Zeroable};
use gpu_std::{Complex, Global, Real, Table, Times, kernel, thread};

/// How the segments lie.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Overlap {
    /// From one segment to the next in the output.
    pub hop: Divisor,
    /// From one segment to the next in the input.
    pub length: u32,
    /// The values of a segment that have a weight.
    pub weighted: u32,
    /// The most segments that cover one value.
    pub depth: u32,
    /// 1 if the values and the weights are complex, and 0 if real.
    pub complex: u32,
}

/// `target[m·hop + i] = Σ weights[k·hop + i]·source[m + depth − 1 − k][k·hop + i]`.
#[kernel(T = [f32, f64])]
pub fn overlap_add<T: Real>(
    source: Table<T>,
    target: Global<T>,
    weights: Table<T>,
    overlap: Overlap,
    batch: u64,
) {
    let index = thread::index_1d();
    let (item, i) = overlap.hop.div_rem_wide(index);
    if item >= batch {
        return;
    }
    let (hop, length) = (overlap.hop.get(), u64::from(overlap.length));
    let latest = item + u64::from(overlap.depth - 1);
    let oldest_reaches = u64::from(overlap.depth - 1) * hop + i < overlap.weighted.into();
    let value = sum(0, 1, overlap.depth - 1 + u32::from(oldest_reaches), |base, step, sum| {
        let k = u64::from(base + step);
        let place = k * hop + i;
        let at = (latest - k) * length + place;
        if overlap.complex == 1 {
            weights.cast::<Complex<T>>().read(place).times_plus(source.cast().read(at), sum)
        } else {
            Complex::new(weights.read(place).fma(source.read(at), sum.re), T::zero())
        }
    });
    if overlap.complex == 1 {
        target.cast().write(index, value);
    } else {
        target.write(index, value.re);
    }
}
