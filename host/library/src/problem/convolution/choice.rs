//! Chooses the blocks of a convolution, and the order of its filter's spectrum.
//!
//! The filter's program and the signal's make the same choice, so they agree on where the spectrum lies.

use super::convolver::Convolver;
use super::geometry::Blocks;
use super::operands::Operands;
use super::options::Method;
use super::spectral::{Order, Spectral};
use super::{overlap_save, whole};
use crate::fork::in_parallel;
use crate::planner::solvers::transform::round_trip::factors;
use crate::planner::{Limits, estimate, has_radices};
use crate::program::Interleaving;
use crate::{Error, Real, Result};
use gpu_kernels::butterfly::butterfly;
use rayon::prelude::*;

/// A filter's spectrum costs about this share of a block's way there and back, with its launches. On an H200, a
/// 2048² image with 65² taps took 66 µs in tiles and 79 to 104 whole, which the model alone would have chosen.
const SPECTRUM_OVER_BLOCK: f64 = 0.5;

/// For a card with these limits, or else for the CPU.
pub fn cheapest<T: Real>(
    operands: &Operands,
    method: Method,
    limits: Option<&Limits>,
) -> Result<Spectral> {
    let candidate = |blocks: Vec<Blocks>, order| {
        let blocks = pruned(operands, blocks);
        let (operands, repeats_signal) = (operands.clone(), limits.is_some());
        Spectral { operands, blocks, order, repeats_signal }
    };
    let may_cut = method != Method::Whole && !operands.is_phase_correlation();
    let Some(limits) = limits else {
        let whole = whole::on_the_cpu(operands);
        let pays = |cut: &Vec<Blocks>| {
            method == Method::Blocks || points(cut) <= points(&whole) * (1.0 + SPECTRUM_OVER_BLOCK)
        };
        let blocks =
            overlap_save::on_the_cpu(operands).filter(|cut| may_cut && pays(cut)).unwrap_or(whole);
        return Ok(candidate(blocks, Order::Natural));
    };

    Error::check_limits(limits)?;
    let capacity = limits.block_capacity::<T>() as u32;
    let cut = if may_cut { overlap_save::on_a_card(operands, capacity) } else { Vec::new() };
    let mut candidates: Vec<_> = cut.into_iter().map(|it| candidate(it, Order::Natural)).collect();
    let mut others =
        if may_cut { overlap_save::long_on_a_card(operands, capacity) } else { Vec::new() };
    if candidates.is_empty() && others.is_empty() || method != Method::Blocks {
        others.extend(whole::on_a_card(operands, capacity));
    }
    for blocks in others {
        let orders = orders(operands, &blocks, capacity);
        candidates.extend(orders.map(|order| candidate(blocks.clone(), order)));
    }
    if candidates.len() == 1 {
        return Ok(candidates.swap_remove(0));
    }
    let cost = |candidate: &Spectral| -> Result<f64> {
        let convolution = estimate::<T>(&Convolver::of(candidate.clone()).program()?, limits)?;
        Ok(convolution * (1.0 + filters_share(candidate, capacity)))
    };
    let costs: Vec<_> = in_parallel(|| candidates.par_iter().map(cost).collect());
    // One whose padding makes it too large comes last, and is refused if all are.
    let cost = |number: usize| costs[number].clone().unwrap_or(f64::INFINITY);
    let best = (0..costs.len()).min_by(|&a, &b| cost(a).total_cmp(&cost(b)));
    Ok(candidates.swap_remove(best.expect("there are several")))
}

/// Those of all the blocks of one signal.
fn points(blocks: &[Blocks]) -> f64 {
    blocks.iter().map(|along| along.length as f64 * along.count() as f64).product()
}

/// What the filter's spectrum adds to the time of one signal. It counts if it is too large for a block.
fn filters_share(Spectral { operands, blocks, .. }: &Spectral, capacity: u32) -> f64 {
    let product =
        |of: &dyn Fn(&Blocks) -> usize| blocks.iter().map(|it| of(it) as f64).product::<f64>();
    let filters = operands.filter.count() as f64 / product(&|it| it.geometry.filter);
    let results = operands.result.count() as f64 / product(&|it| it.geometry.result);
    let values = product(&|it| it.length) / if operands.are_real() { 2.0 } else { 1.0 };
    let is_large = values > capacity.into();
    f64::from(is_large) * SPECTRUM_OVER_BLOCK * filters / (results * product(&|it| it.count()))
}

/// Along several axes, the filter of an array that is transformed whole stays where it is. Real rows are the
/// exception: they are transformed first anyway, and go in pairs that an odd start would part.
fn pruned(operands: &Operands, mut blocks: Vec<Blocks>) -> Vec<Blocks> {
    if blocks.len() > 1 && blocks.iter().all(|along| along.count() == 1) {
        let count = blocks.len() - usize::from(operands.are_real());
        blocks[..count].iter_mut().for_each(|along| *along = along.unturned());
    }
    blocks
}

fn orders(operands: &Operands, blocks: &[Blocks], capacity: u32) -> impl Iterator<Item = Order> {
    let natural =
        interleaving(operands, blocks, capacity).map_or(Order::Natural, Order::Interleaved);
    [natural]
        .into_iter()
        .chain(may_transpose(operands, blocks, capacity).then_some(Order::Transposed))
}

/// If the last axis to be transformed is too long for a block, the operand lies as its sub-transforms read it.
fn interleaving(operands: &Operands, blocks: &[Blocks], capacity: u32) -> Option<Interleaving> {
    let Blocks { geometry, length, .. } = blocks[0];
    let is_halved = operands.are_real() && blocks.len() == 1 && length % 2 == 0;
    let length = if is_halved { length / 2 } else { length };
    let factors = has_radices(length).then(|| factors(length as u32, is_halved, capacity))?;
    let [.., _, rows] = factors[..] else { return None };
    let (count, room) = (length / rows as usize, rows as usize + usize::from(is_halved));
    Some(Interleaving { axis: geometry.axis, count, room })
}

/// A complex tile may take its rows last. If a thread then takes a whole one, neighbouring threads read
/// neighbours in a transposed operand.
fn may_transpose(operands: &Operands, blocks: &[Blocks], capacity: u32) -> bool {
    let [Blocks { length: column, .. }, Blocks { length: row, .. }] = *blocks else { return false };
    let is_tile = column * row <= capacity as usize && has_radices(column);
    is_tile && butterfly::R.contains(&row) && !operands.are_real()
}
