//! Launches whose outputs are each a weighted sum of inputs: extraction and overlap-add.

use crate::planner::limits::{Limits, element_bytes};
use crate::recipe::{Grid, Launch, Recipe, Table};
use crate::{Error, Extraction, OverlapAdd, Real, Result, cast, host_memory};
use bytemuck::{Pod, cast_slice};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::extract::{Tuning, extract};
use gpu_kernels::overlap_add::{Overlap, overlap_add};
use gpu_std::stage::Buffer::{Input, Output};
use gpu_std::stage::{Batch, Start};

const THREADS: u32 = 256;
/// A lane takes at least this many taps, so that they outweigh its part in the tree.
const TAPS_PER_LANE: u32 = 32;

pub fn add_extraction<T: Real>(
    recipe: &mut Recipe,
    extraction: &Extraction,
    limits: &Limits,
) -> Result<()> {
    Error::check_limits(limits)?;
    let Extraction { samples, step, decimation, .. } = *extraction;
    let taps = host_memory::collect(extraction.band_pass()?.into_iter().map(cast::<f64, T>))?;
    let threads = THREADS.min(1 << limits.block_capacity::<T>().ilog2());
    let lane_bits = (taps.len() as u32 / TAPS_PER_LANE).clamp(1, threads).ilog2();
    let tuning = Tuning {
        advance: step.wrapping_mul(decimation as u64),
        decimation: decimation as u32,
        taps: taps.len() as u32,
        lane_bits,
        complex: samples.complex.into(),
        encoding: samples.encoding(),
    };
    let call = extract::bind::<T>(
        Input(0),
        Output(0),
        recipe.add_table(table_of(&taps)?),
        tuning,
        Start,
        Batch,
    );
    let grid = Grid { per_item: 1, per_block: (threads >> lane_bits).into() };
    recipe.launches.push(Launch::of(call, grid, threads, threads * element_bytes::<T>()));
    Ok(())
}

pub fn add_overlap_add<T: Real>(recipe: &mut Recipe, problem: &OverlapAdd) -> Result<()> {
    let parts = problem.weights.iter().map(|weight| [weight.re, weight.im].map(T::narrow));
    let mut weights = host_memory::with_room(problem.weights.len() * recipe.inputs[0].parts())?;
    weights.extend(parts.flat_map(|all| all.into_iter().take(recipe.inputs[0].parts())));
    let weights = recipe.add_table(table_of(&weights)?);
    let overlap = Overlap {
        hop: Divisor::new(problem.hop as u64),
        length: problem.length as u32,
        weighted: problem.weights.len() as u32,
        depth: problem.depth() as u32,
        complex: problem.complex.into(),
    };
    let call = overlap_add::bind::<T>(Input(0), Output(0), weights, overlap, Batch);
    let grid = Grid { per_item: problem.hop as u64, per_block: THREADS.into() };
    recipe.launches.push(Launch::of(call, grid, THREADS, 0));
    Ok(())
}

fn table_of<E: Pod>(entries: &[E]) -> Result<Table> {
    host_memory::concat(&[cast_slice(entries)]).map(Table::Bytes)
}
