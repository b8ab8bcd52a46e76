//! Has each block ask the L2 cache for the data of a later one.
//!
//! A block's loads then wait for the cache and not for device memory, which goes on working while
//! the blocks compute. On an H200 that saves 1 to 2% where many blocks share a multiprocessor, and about
//! 10% where one has it alone.

use crate::Extent;
use crate::planner::kernel::Kernel;
use crate::planner::limits::{CACHE_LINE_BYTES, Limits, element_bytes};
use crate::planner::schedule::lookahead::{furthest, prefetch_pays};
use crate::recipe::{Launch, Recipe, Step};
use gpu_kernels::cluster::cluster_rendezvous;
use gpu_kernels::transfer::{Lookahead, barrier, prefetch};
use gpu_std::stage::{Batch, Buffer};

/// Adds the steps after the launch's first barrier, when its own loads have arrived.
pub fn add<T>(launch: &mut Launch, recipe: &Recipe, kernel: &Kernel, limits: &Limits) {
    let (source, grid) = (&kernel.lines.source, launch.grid);
    let reals_in = |extent: Extent| extent.span * extent.parts();
    let span = match source.buffer {
        Buffer::Input(number) => reals_in(recipe.inputs[number]),
        Buffer::Output(number) => reals_in(recipe.outputs[number]),
        Buffer::Scratch(_) => source.pitch as usize,
    };
    let bytes = |reals: u64| reals * u64::from(source.real_bytes::<T>());
    let item_bytes = bytes(source.pitch as u64);
    let block_bytes = item_bytes.saturating_mul(grid.per_block) / grid.per_item;
    let traffic = kernel.moved::<T>() * (grid.per_block * u64::from(element_bytes::<T>())) as f64;
    let resident =
        u64::from(launch.resident_blocks.unwrap_or(1)) * u64::from(limits.multiprocessors);
    let blocks = (resident / 2).min((furthest(limits) as f64 / traffic) as u64);

    let barriers: [Step; 2] = [barrier::bind().into(), cluster_rendezvous::bind().into()];
    let first_barrier = launch.steps.iter().position(|step| barriers.contains(step));
    let Some(at) = first_barrier.filter(|_| blocks > 0 && prefetch_pays::<T>(kernel, limits))
    else {
        return;
    };
    let gap_bytes = item_bytes.saturating_sub(bytes(span as u64));
    let ahead = Lookahead { blocks, block_bytes, item_bytes, gap_bytes };
    let rounds = (0..block_bytes as u32).step_by((CACHE_LINE_BYTES * launch.threads) as usize);
    let steps = rounds.map(|first| prefetch::bind(source.buffer, ahead, first, Batch).into());
    launch.steps.splice(at + 1..at + 1, steps);
}
