//! Reduces a convolution to direct sums, for [`Method::Direct`](crate::Method::Direct).
//!
//! It takes one launch. If the outputs are too few to fill a card, several threads share the terms
//! of each, and a second launch adds up their sums.

use crate::planner::task;
use crate::program::Convolve;
use crate::recipe::{Grid, Launch, Recipe};
use crate::{Extent, Layout, Real};
use gpu_kernels::direct::{Axis, Sums, TILE, Tiling, direct_sums, join_parts};
use gpu_kernels::divisor::Divisor;
use gpu_std::stage::{Batch, Buffer, Call};

const THREADS: u32 = 128;
/// The threads that an item should have, to give each multiprocessor of a large card a few warps.
const ENOUGH_THREADS: u64 = 1 << 15;
/// A part has at least so many terms, which outweigh a second launch. That adds up at most so many parts.
const LEAST_SHARE: u64 = 512;
const MOST_PARTS: u64 = 2048;
/// A longer line of outputs, or row of terms, is no more efficient.
const LONG_ENOUGH: usize = 32;

/// The terms of each output, for any back end.
pub struct Terms {
    pub sums: Sums,
    /// The axes other than the inner one, from the fastest.
    pub outer: Vec<Axis>,
    /// Whether the filter is the long array, and the signal the short one.
    pub swapped: bool,
    /// The signal or the filter, and the other.
    pub long: Extent,
    pub short: Extent,
    pub result: Extent,
}

impl Terms {
    pub fn new(task: &task::Sums) -> Self {
        let [signal, filter, result] =
            [&task.signal, &task.filter, &task.result].map(|array| &array.layout);
        let Convolve { axes, circular } = &task.convolve;
        let offset = |axis: usize| axes.iter().find(|pair| pair.0 == axis).map(|pair| pair.1);
        let size = |array: &Layout| axes.iter().map(|&(axis, _)| array.shape[axis]).product();
        let swapped = !circular && usize::gt(&size(filter), &size(signal));
        let (long, short) = if swapped { (filter, signal) } else { (signal, filter) };

        let axis = |axis: usize| {
            let stride = |array: &Layout| match array.shape[axis] {
                1 => 0,
                _ => array.strides[axis] as i64,
            };
            let batch = Axis {
                outputs: Divisor::new(result.shape[axis] as u64),
                taps: Divisor::new(1u64),
                samples: result.shape[axis] as i64,
                offset: 0,
                output_stride: result.shape[axis + 1..].iter().product::<usize>() as i64,
                tap_stride: 0,
                bank_stride: stride(short),
                sample_stride: stride(long),
            };
            match offset(axis) {
                None => batch,
                Some(offset) => Axis {
                    taps: Divisor::new(short.shape[axis] as u64),
                    samples: long.shape[axis] as i64,
                    offset: offset as i64,
                    tap_stride: stride(short),
                    bank_stride: 0,
                    ..batch
                },
            }
        };
        let efficiency = |&axis: &usize| {
            result.shape[axis].min(LONG_ENOUGH) * short.shape[axis].min(LONG_ENOUGH)
        };
        let shares_taps = |&axis: &usize| offset(axis).is_some() || short.shape[axis] == 1;
        let inner = (0..result.shape.len())
            .filter(shares_taps)
            .max_by_key(efficiency)
            .expect("there is one");
        let is_outer =
            |&axis: &usize| axis != inner && (result.shape[axis] > 1 || offset(axis).is_some());
        let outer: Vec<_> = (0..result.shape.len()).rev().filter(is_outer).map(axis).collect();
        let sums = Sums {
            inner: axis(inner),
            first_tap: short.origin as i64,
            first_sample: long.origin as i64,
            outer: outer.len() as u32,
            repeats: (*circular).into(),
        };
        let [long, short, result] = [long, short, result].map(|one| one.extent);
        Self { sums, outer, swapped, long, short, result }
    }

    /// The rows of an output's terms.
    pub fn rows(&self) -> u64 {
        self.outer.iter().map(|axis| axis.taps.get()).product()
    }
}

/// Adds the launches, and any scratch that they need.
pub fn add<T: Real>(recipe: &mut Recipe, task: &task::Sums) {
    let terms @ Terms { sums, long, short, result, .. } = &Terms::new(task);
    let launch = |call, threads| Launch { once: result.is_shared(), ..launch(call, threads) };
    let (length, count) = (sums.inner.outputs.get(), terms.rows() * sums.inner.taps.get());
    let tiles_per_line = length.div_ceil(TILE as u64);
    let tiles = result.span as u64 / length * tiles_per_line;
    let parts = (ENOUGH_THREADS / tiles).min(count / LEAST_SHARE).clamp(1, MOST_PARTS);
    let reals = (result.span * result.parts()) as u64;
    let (target, pitch) = match parts {
        1 => (task.result.buffer, reals),
        _ => (Buffer::Scratch(recipe.scratch.len()), reals.next_multiple_of(2)),
    };
    let tiling = Tiling {
        tiles: Divisor::new(tiles),
        tiles_per_line: Divisor::new(tiles_per_line),
        abreast: Divisor::new(sums.inner.output_stride as u64),
        parts: Divisor::new(parts),
        terms: count,
        share: count.div_ceil(parts),
        output_pitch: pitch / result.parts() as u64,
        tap_pitch: short.pitch as u64,
        sample_pitch: long.pitch as u64,
    };
    let (samples, taps) = match terms.swapped {
        true => (task.filter.buffer, task.signal.buffer),
        false => (task.signal.buffer, task.filter.buffer),
    };
    // No table may be empty.
    let axes = recipe.add_entries(&[&terms.outer[..], &[sums.inner]].concat());
    let (long, short) = (long.parts(), short.parts());
    let call =
        direct_sums::bind::<T>(long, short, samples, taps, target, axes, *sums, tiling, Batch);
    recipe.launches.push(launch(call, tiles * parts));
    if parts > 1 {
        let sums = Extent::complex((parts * pitch / 2) as usize);
        recipe.scratch.push(if result.is_shared() { sums.shared() } else { sums });
        let each = Divisor::new(reals);
        let call = join_parts::bind::<T>(target, task.result.buffer, each, parts, pitch, Batch);
        recipe.launches.push(launch(call, reals));
    }
}

fn launch(call: Call, threads_per_item: u64) -> Launch {
    Launch::of(call, Grid { per_item: threads_per_item, per_block: THREADS.into() }, THREADS, 0)
}
