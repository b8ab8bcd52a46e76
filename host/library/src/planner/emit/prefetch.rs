//! Has each block ask the L2 cache for the data of a later one.
//!
//! A block's loads then wait for the cache and not for device memory, which goes on working while
//! the blocks compute. On an H200 that saves 1 to 2% where many blocks share a multiprocessor, and about
//! 10% where one has it alone.

use crate::Extent;
use crate::planner::kernel::Kernel;
use crate::planner::limits::{CACHE_LINE_BYTES, Limits, element_bytes};
use crate::planner::schedule::lookahead::{furthest, is_dense, prefetch_pays};
use crate::recipe::{Launch, Recipe, Step};
use gpu_kernels::cluster::cluster_rendezvous;
use gpu_kernels::transfer::{Lookahead, barrier, prefetch};
use gpu_std::stage::{Batch, Buffer};

/// Adds the steps after the launch's first barrier, when its own loads have arrived.
pub fn add<T>(launch: &mut Launch, recipe: &Recipe, kernel: &Kernel, limits: &Limits) {
    let barriers: [Step; 2] = [barrier::bind().into(), cluster_rendezvous::bind().into()];
    let first_barrier = launch.steps.iter().position(|step| barriers.contains(step));
    let (source, grid) = (&kernel.lines.source, launch.grid);
    let traffic = kernel.moved::<T>() * (grid.per_block * u64::from(element_bytes::<T>())) as f64;
    let resident =
        u64::from(launch.resident_blocks.unwrap_or(1)) * u64::from(limits.multiprocessors);
    let blocks = (resident / 2).min((furthest(limits) as f64 / traffic) as u64);
    let Some(at) = first_barrier.filter(|_| blocks > 0 && prefetch_pays::<T>(kernel, limits))
    else {
        return;
    };

    // Each with its pitch, and the size of its numbers.
    let mut arrays = vec![(source.buffer, source.pitch, source.real_bytes::<T>())];
    for operand in kernel.operands().filter(|operand| is_dense(operand.reals as f64, operand.pitch))
    {
        let array = operand.streamed.map(|buffer| (buffer, operand.pitch, operand.bytes::<T>()));
        arrays.extend(array.filter(|array| !arrays.contains(array)));
    }
    let threads = launch.threads;
    let steps = arrays.into_iter().flat_map(|(buffer, pitch, real_bytes)| {
        let reals_in = |extent: Extent| extent.span * extent.parts();
        let span = match buffer {
            Buffer::Input(number) => reals_in(recipe.inputs[number]),
            Buffer::Output(number) => reals_in(recipe.outputs[number]),
            Buffer::Scratch(_) => pitch as usize,
        };
        let bytes = |reals: u64| reals * u64::from(real_bytes);
        let item_bytes = bytes(pitch as u64);
        let block_bytes = item_bytes.saturating_mul(grid.per_block) / grid.per_item;
        let gap_bytes = item_bytes.saturating_sub(bytes(span as u64));
        let ahead = Lookahead { blocks, block_bytes, item_bytes, gap_bytes };
        let rounds = (0..block_bytes as u32).step_by((CACHE_LINE_BYTES * threads) as usize);
        rounds.map(move |first| prefetch::bind(buffer, ahead, first, Batch).into())
    });
    launch.steps.splice(at + 1..at + 1, steps);
}
