//! The default algorithm: mixed-radix Stockham, with one launch for each sweep.
//!
//! A block reads all of its lines before it writes any, so every launch can run in place, and there
//! is no scratch.

use super::block::Block;
use super::search::cheapest;
use super::{Limits, Schedule, Sweep};
use crate::recipe::Recipe;
use crate::{Direction, Fft, Real, Result};
use gpu_kernels::pointwise::{scale, swap_parts};
use gpu_std::stage::Buffer::{Input, Output};

pub(super) fn add<T: Real>(recipe: &mut Recipe, fft: &Fft, limits: &Limits) -> Result<()> {
    let sweeps = Sweep::split::<T>(fft, limits)?;
    let inverse = fft.direction == Direction::Inverse;
    for (number, &sweep) in sweeps.iter().enumerate() {
        let (first, last) = (number == 0, number + 1 == sweeps.len());
        let schedule = cheapest::<T>(sweep, limits);
        let source = if first { Input } else { Output };
        let mut block = Block::<T>::new(recipe, sweep, &schedule, limits).load(source);
        if first && inverse {
            block = block.map(swap_parts::bind::<T>());
        }
        block = block.fft();
        if last && inverse {
            block = block.map(swap_parts::bind::<T>());
        }
        if last && fft.scale() != 1.0 {
            block = block.map(scale::bind::<T>(T::narrow(fft.scale())));
        }
        block.store(Output);
    }
    Ok(())
}

/// The forward transform of one sweep, with one of its [`ranked`](super::ranked) schedules in place of the planner's choice.
/// An item is one row, one tile, or one matrix of columns.
///
/// # Panics
/// If the schedule has no pass, no threads, or a radix with no butterfly.
pub fn scheduled<T: Real>(sweep: Sweep, schedule: &Schedule, limits: &Limits) -> Recipe {
    let units = if let Sweep::Columns { stride, .. } = sweep { stride as usize } else { 1 };
    let mut recipe = Recipe::for_items_of(units * sweep.unit_len() as usize);
    Block::<T>::new(&mut recipe, sweep, schedule, limits).load(Input).fft().store(Output);
    recipe
}
