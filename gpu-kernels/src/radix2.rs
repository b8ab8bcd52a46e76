//! The textbook FFT: after a bit reversal, one launch of this kernel for each level.
//!
//! Every level is a trip through device memory, which is what fusing saves.

use crate::butterfly::Dft;
use bytemuck::{Pod, Zeroable};
use gpu_std::{Complex, Global, Real, Table, Times, kernel, thread};

/// One level of a transform of length N.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Level {
    /// The length of the transforms that this level joins in pairs: 1, 2, 4, up to N/2.
    pub half: u64,
    /// `N / (2·half)`: the level uses every so many of the table's roots.
    pub root_stride: u64,
    /// Half the elements of an item of the batch.
    pub butterflies_per_item: u64,
}

/// Joins pairs of transforms into ones twice as long, in place, and multiplies them by `scale`.
/// Each thread does one butterfly. `roots[k]` is `exp(∓2πi·k/N)`, for k below N/2.
#[kernel(T = [f32, f64])]
pub fn radix2_level<T: Real>(
    data: Global<Complex<T>>,
    roots: Table<Complex<T>>,
    level: Level,
    scale: T,
    batch: u64,
) {
    let butterfly = thread::index_1d();
    if butterfly >= batch * level.butterflies_per_item {
        return;
    }
    let k = butterfly & (level.half - 1);
    let even = 2 * (butterfly - k) + k;
    let odd = even + level.half;

    let w = roots.read(k * level.root_stride);
    let [sum, difference] = [data.read(even), data.read(odd).times(w)].dft();
    data.write(even, sum.scale(scale));
    data.write(odd, difference.scale(scale));
}
