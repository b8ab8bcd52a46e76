//! Has each block ask the L2 cache for the data of a later one.
//!
//! A block's loads then wait for the cache and not for device memory, which goes on working while
//! the blocks compute. On an H200 that saves 1 to 2% where many blocks share a multiprocessor, and about
//! 10% where one has it alone.

use super::limits::CACHE_LINE_BYTES;
use super::pass::Course;
use super::{Limits, Sweep};
use crate::recipe::{Launch, Recipe, Step};
use gpu_kernels::cluster::cluster_rendezvous;
use gpu_kernels::transfer::{Lookahead, barrier, prefetch};
use gpu_std::stage::{Batch, Buffer};

/// A block looks half of the card's resident blocks ahead, but no further than this part of the cache.
/// Twice as far gained nothing on an H200, and at three times the data was gone again: 40% slower.
const CACHE_SHARE: u64 = 6;
/// Of a source with larger gaps, too much would be fetched in vain.
const LEAST_DENSITY: f64 = 0.9;

/// Whether a sweep's blocks read all of their source, in about its own order.
pub fn pays<T>(sweep: &Sweep, limits: &Limits) -> bool {
    let loaded = sweep.access[0].moved * sweep.units_per_item() as f64;
    let is_dense = loaded >= LEAST_DENSITY * sweep.ports[0].pitch as f64;
    sweep.laps() == 1 && is_dense && !has_tall_columns::<T>(sweep, 0, limits)
}

/// Whether one of its ends has columns, of which neighbouring blocks share more than they can look ahead.
pub fn has_tall_columns<T>(sweep: &Sweep, end: usize, limits: &Limits) -> bool {
    let (port, (leg, _)) = (&sweep.ports[end], sweep.leg_at(end));
    let elements = [&leg.load, &leg.store][end].pieces.elements() as u64;
    let slab_bytes = port.stride.unsigned_abs() * elements * u64::from(port.real_bytes::<T>());
    sweep.access[end].course == Course::Down && slab_bytes > furthest(limits)
}

/// Adds the steps after the launch's first barrier, when its own loads have arrived.
pub fn add<T>(launch: &mut Launch, recipe: &Recipe, sweep: &Sweep, limits: &Limits) {
    let (source, grid) = (&sweep.ports[0], launch.grid);
    let span = match source.buffer {
        Buffer::Input => recipe.input.span * recipe.input.parts(),
        Buffer::Output => recipe.output.span * recipe.output.parts(),
        _ => source.pitch as usize,
    };
    let bytes = |reals: u64| reals * u64::from(source.real_bytes::<T>());
    let item_bytes = bytes(source.pitch as u64);
    let block_bytes = item_bytes.saturating_mul(grid.per_block) / grid.per_item;
    let traffic =
        sweep.moved::<T>() * (grid.per_block * u64::from(super::element_bytes::<T>())) as f64;
    let resident =
        u64::from(launch.resident_blocks.unwrap_or(1)) * u64::from(limits.multiprocessors);
    let blocks = (resident / 2).min((furthest(limits) as f64 / traffic) as u64);

    let barriers: [Step; 2] = [barrier::bind().into(), cluster_rendezvous::bind().into()];
    let first_barrier = launch.steps.iter().position(|step| barriers.contains(step));
    let Some(at) = first_barrier.filter(|_| blocks > 0 && pays::<T>(sweep, limits)) else { return };
    let gap_bytes = item_bytes.saturating_sub(bytes(span as u64));
    let ahead = Lookahead { blocks, block_bytes, item_bytes, gap_bytes };
    let rounds = (0..block_bytes as u32).step_by((CACHE_LINE_BYTES * launch.threads) as usize);
    let steps = rounds.map(|first| prefetch::bind(source.buffer, ahead, first, Batch).into());
    launch.steps.splice(at + 1..at + 1, steps);
}

fn furthest(limits: &Limits) -> u64 {
    u64::from(limits.cache_bytes) / CACHE_SHARE
}
