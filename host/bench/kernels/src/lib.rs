//! The kernels between cuFFT's calls, in the pipelines that the benchmark times. No plan uses them.
//!
//! Each runs alone, on `units` pieces of 16 bytes: those of its wider side. A thread takes several, a
//! block's width apart, and issues all its loads before its first store.
//!
//! After a change, `cargo xtask build-ptx` brings `kernels.ptx` up to date.

#![no_std]
#![allow(clippy::needless_range_loop, reason = "a kernel's loops index as its formula does")]

use bytemuck::{Pod, Zeroable};
use gpu_kernels::divisor::Divisor;
use gpu_std::{Complex, Global, Real, Table, Times, kernel, thread};

/// These kernels, compiled.
#[cfg(not(target_os = "cuda"))]
pub static PTX: &str = include_str!("../kernels.ptx");

/// The threads of a block.
pub const THREADS: u32 = 256;
/// The units that a thread takes.
pub const SHARE: usize = 4;

/// A unit of complex values.
pub type Pair = [Complex<f32>; 2];

/// The part that two batches of matrices have in common, from the first row and column on.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Corner {
    /// Its height.
    pub rows: Divisor,
    /// Its width, in units.
    pub columns: Divisor,
    /// The height and the width of a matrix of the source.
    pub source: [u32; 2],
    /// Those of the target.
    pub target: [u32; 2],
}

/// Overlapping pieces of a stream, in pairs of samples.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Segments {
    /// The length of each.
    pub length: Divisor,
    /// From the start of one to the start of the next.
    pub hop: u64,
}

/// Multiplies values by a spectrum, which repeats every `period` units.
#[kernel]
pub fn peer_multiply(
    source: Global<Pair>,
    target: Global<Pair>,
    spectrum: Table<Pair>,
    period: Divisor,
    units: u32,
) {
    let product = |unit: u32| times(source.read(unit), spectrum.read(period.div_rem(unit).1));
    for_each(units, product, |unit, pair| target.write(unit, pair));
}

/// Multiplies the first `units` of the source by as many that follow them.
#[kernel]
pub fn peer_product(source: Global<Pair>, target: Global<Pair>, units: u32) {
    let product = |unit: u32| times(source.read(unit), source.read(units + unit));
    for_each(units, product, |unit, pair| target.write(unit, pair));
}

/// Crops matrices, or puts them in the corner of larger ones whose other elements stay as they are.
#[kernel]
pub fn peer_corner(source: Global<Pair>, target: Global<Pair>, corner: Corner, units: u32) {
    let place = |unit: u32, [height, width]: [u32; 2]| {
        let (line, column) = corner.columns.div_rem(unit);
        let (matrix, row) = corner.rows.div_rem(line);
        (matrix * height + row) * width + column
    };
    for_each(
        units,
        |unit| source.read(place(unit, corner.source)),
        |unit, pair| target.write(place(unit, corner.target), pair),
    );
}

/// Cuts signed 8-bit IQ into segments, and converts and windows them.
#[kernel]
pub fn peer_window(
    source: Table<[i8; 4]>,
    target: Global<Pair>,
    window: Table<[f32; 2]>,
    segments: Segments,
    units: u32,
) {
    let windowed = |unit: u32| {
        let (segment, at) = segments.length.div_rem(unit);
        let samples = source.read(u64::from(segment) * segments.hop + u64::from(at));
        add_weighted(Pair::zeroed(), samples, window.read(at))
    };
    for_each(units, windowed, |unit, pair| target.write(unit, pair));
}

/// A polyphase filter on signed 8-bit IQ. It folds `depth` segments of weighted samples into each
/// frame, which it rotates by the frame's place in the stream.
#[kernel]
pub fn peer_fold(
    source: Table<[i8; 4]>,
    target: Global<Pair>,
    taps: Table<[f32; 2]>,
    frames: Segments,
    depth: u32,
    units: u32,
) {
    let folded = |unit: u32| {
        let (frame, phase) = frames.length.div_rem(unit);
        let (start, length) = (frame * frames.hop as u32, frames.length.get() as u32);
        let first = frames.length.div_rem(phase + length - frames.length.div_rem(start).1).1;
        let mut sum = Pair::zeroed();
        for layer in 0..depth {
            let tap = first + layer * length;
            sum = add_weighted(sum, source.read(start + tap), taps.read(tap));
        }
        sum
    };
    for_each(units, folded, |unit, pair| target.write(unit, pair));
}

/// The squared magnitudes of values.
#[kernel]
pub fn peer_power(source: Global<Pair>, target: Global<[f32; 2]>, units: u32) {
    let power = |unit: u32| add_power([0.0; 2], source.read(unit));
    for_each(units, power, |unit, powers| target.write(unit, powers));
}

/// Adds the powers of each `group` of spectra, of `length` units. A thread takes one unit of each of
/// them, and `sums` threads have work. `group` is a multiple of [`SHARE`].
#[kernel]
pub fn peer_sum(
    source: Global<Pair>,
    target: Global<[f32; 2]>,
    length: Divisor,
    group: u32,
    sums: u32,
) {
    let own = thread::index_1d();
    if own >= sums.into() {
        return;
    }
    let ((row, at), length) = (length.div_rem(own as u32), length.get() as u32);
    let mut sum = [0.0; 2];
    for lap in 0..group / SHARE as u32 {
        let mut pairs = [Pair::zeroed(); SHARE];
        for k in 0..SHARE {
            pairs[k] = source.read((row * group + lap * SHARE as u32 + k as u32) * length + at);
        }
        for k in 0..SHARE {
            sum = add_power(sum, pairs[k]);
        }
    }
    target.write(own, sum);
}

/// Past the end a thread loads the last unit again, so that no branch parts its loads.
#[inline(always)]
fn for_each<E: Pod>(units: u32, load: impl Fn(u32) -> E, store: impl Fn(u32, E)) {
    let first = thread::block_idx_x() * THREADS * SHARE as u32 + thread::thread_idx_x();
    let unit = |k: usize| first + k as u32 * THREADS;
    let mut held = [E::zeroed(); SHARE];
    for k in 0..SHARE {
        held[k] = load(unit(k).min(units - 1));
    }
    for k in 0..SHARE {
        if unit(k) < units {
            store(unit(k), held[k]);
        }
    }
}

#[inline(always)]
fn times([a, b]: Pair, [c, d]: Pair) -> Pair {
    [a.times(c), b.times(d)]
}

#[inline(always)]
fn add_weighted([a, b]: Pair, samples: [i8; 4], weights: [f32; 2]) -> Pair {
    let add = |sum: f32, part: usize| f32::from(samples[part]).fma(weights[part / 2], sum);
    [Complex::new(add(a.re, 0), add(a.im, 1)), Complex::new(add(b.re, 2), add(b.im, 3))]
}

#[inline(always)]
fn add_power(sums: [f32; 2], [a, b]: Pair) -> [f32; 2] {
    [a.re.fma(a.re, a.im.fma(a.im, sums[0])), b.re.fma(b.re, b.im.fma(b.im, sums[1]))]
}
