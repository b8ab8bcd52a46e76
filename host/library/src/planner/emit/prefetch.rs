//! Has each block ask the L2 cache for the data of a later one.
//!
//! A block's loads then wait for the cache and not for device memory, which goes on working while
//! the blocks compute. On an H200 that saves 1 to 2% where many blocks share a multiprocessor, and about
//! 10% where one has it alone.

use crate::planner::kernel::{Kernel, Side};
use crate::planner::limits::{CACHE_LINE_BYTES, Limits, element_bytes};
use crate::planner::schedule::lookahead::{furthest, is_dense, prefetch_pays};
use crate::recipe::{Grid, Launch, Recipe, Step};
use gpu_kernels::cluster::cluster_rendezvous;
use gpu_kernels::transfer::{Lookahead, barrier, prefetch};
use gpu_std::stage::{Batch, Bind, Buffer, lifted};

/// An array that blocks read in order, with its pitch and the size of its numbers.
type Array = (Buffer, i64, u32);

/// Adds the steps after the launch's first barrier, when its own loads have arrived. `bits` is what its
/// [alternation](super::alternation::add) returned.
pub fn add<T>(launch: &mut Launch, recipe: &Recipe, kernel: &Kernel, bits: u32, limits: &Limits) {
    let Some((at, blocks)) = place::<T>(launch, kernel, limits) else { return };
    let source = &kernel.lines.source;
    let mut arrays = vec![(source.buffer, source.pitch, source.real_bytes::<T>())];
    for operand in kernel.operands().filter(|operand| is_dense(operand.reals as f64, operand.pitch))
    {
        let array = operand.streamed.map(|buffer| (buffer, operand.pitch, operand.bytes::<T>()));
        arrays.extend(array.filter(|array| !arrays.contains(array)));
    }
    let (grid, threads) = (launch.grid, launch.threads);
    let steps = arrays.into_iter().flat_map(|array| {
        let ahead = lookahead(recipe, array, grid, blocks);
        rounds(array.0, ahead, ahead.block_bytes, threads, bits)
    });
    launch.steps.splice(at..at, steps);
}

/// The same for a shared kernel. It has the steps of its representative, which may come to nothing.
pub fn add_lifted<T>(
    launch: &mut Launch,
    recipe: &Recipe,
    representative: &Kernel,
    source @ Side { lines, .. }: &Side,
    bits: u32,
    limits: &Limits,
) {
    let Some((at, blocks)) = place::<T>(launch, representative, limits) else { return };
    let (grid, real_bytes) = (launch.grid, lines.real_bytes::<T>());
    let mut ahead = lookahead(recipe, (lines.buffer, lines.pitch, real_bytes), grid, blocks);
    ahead.block_bytes *= u64::from(is_dense(source.reals(), lines.pitch));
    let most = representative.access.source.moved as u64 * grid.per_block * u64::from(real_bytes);
    launch.steps.splice(at..at, rounds(lines.buffer, lifted(ahead), most, launch.threads, bits));
}

/// Where the steps go, and how many blocks they look ahead, if that pays.
fn place<T>(launch: &Launch, kernel: &Kernel, limits: &Limits) -> Option<(usize, u64)> {
    let barriers: [Step; 2] = [barrier::bind().into(), cluster_rendezvous::bind().into()];
    let first_barrier = launch.steps.iter().position(|step| barriers.contains(step))?;
    let traffic =
        kernel.moved::<T>() * (launch.grid.per_block * u64::from(element_bytes::<T>())) as f64;
    let resident =
        u64::from(launch.resident_blocks.unwrap_or(1)) * u64::from(limits.multiprocessors);
    let blocks = (resident / 2).min((furthest(limits) as f64 / traffic) as u64);
    (blocks > 0 && prefetch_pays::<T>(kernel, limits)).then_some((first_barrier + 1, blocks))
}

fn lookahead(recipe: &Recipe, array: Array, grid: Grid, blocks: u64) -> Lookahead {
    let (buffer, pitch, real_bytes) = array;
    let extent = recipe.extent(buffer);
    let span = if matches!(buffer, Buffer::Scratch(_)) {
        pitch as usize
    } else {
        extent.span * extent.parts()
    };
    let bytes = |reals: u64| reals * u64::from(real_bytes);
    let item_bytes = bytes(pitch as u64);
    let block_bytes = item_bytes.saturating_mul(grid.per_block) / grid.per_item;
    let gap_bytes = item_bytes.saturating_sub(bytes(span as u64));
    Lookahead { blocks, block_bytes, item_bytes, gap_bytes }
}

/// Enough steps for a block of so many threads to ask for so many bytes.
fn rounds(
    buffer: Buffer,
    ahead: impl Bind<Lookahead> + Copy,
    bytes: u64,
    threads: u32,
    bits: u32,
) -> impl Iterator<Item = Step> {
    let firsts = (0..bytes as u32).step_by((CACHE_LINE_BYTES * threads) as usize);
    firsts.map(move |first| prefetch::bind(buffer, ahead, first, bits, Batch).into())
}
