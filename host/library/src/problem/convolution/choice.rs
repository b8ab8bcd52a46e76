//! Chooses the blocks of a convolution, and the order of its filter's spectrum.
//!
//! Both programs make this choice by the convolution's own cost, so they agree on where the spectrum lies.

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

/// For a card with these limits, or else for the CPU.
pub fn cheapest<'a, T: Real>(
    operands: &'a Operands,
    method: Method,
    limits: Option<&Limits>,
) -> Result<Spectral<'a>> {
    let may_cut = method != Method::Whole && !operands.is_phase_correlation();
    let Some(limits) = limits else {
        let cut = overlap_save::on_the_cpu(operands).filter(|_| may_cut);
        let blocks = cut.unwrap_or_else(|| whole::on_the_cpu(operands));
        return Ok(Spectral { operands, blocks, order: Order::Natural, repeats_signal: false });
    };

    Error::check_limits(limits)?;
    let capacity = limits.block_capacity::<T>() as u32;
    let candidate = |blocks, order| Spectral { operands, blocks, order, repeats_signal: true };
    let cut = if may_cut { overlap_save::on_a_card(operands, capacity) } else { Vec::new() };
    let mut candidates: Vec<_> = cut.into_iter().map(|it| candidate(it, Order::Natural)).collect();
    if candidates.is_empty() || method != Method::Blocks {
        for blocks in whole::on_a_card(operands, capacity) {
            let orders = orders(operands, &blocks, capacity);
            candidates.extend(orders.map(|order| candidate(blocks.clone(), order)));
        }
    }
    if candidates.len() == 1 {
        return Ok(candidates.swap_remove(0));
    }
    let cost = |candidate: &Spectral| estimate::<T>(&candidate.program::<T>()?, limits);
    let costs: Vec<_> = in_parallel(|| candidates.par_iter().map(cost).collect());
    // One whose padding makes it too large comes last, and is refused if all are.
    let cost = |number: usize| costs[number].clone().unwrap_or(f64::INFINITY);
    let best = (0..costs.len()).min_by(|&a, &b| cost(a).total_cmp(&cost(b)));
    Ok(candidates.swap_remove(best.expect("there are several")))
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
