//! Writes the launch of a kernel that many lengths share. Its steps follow from the representative alone,
//! and every number that depends on the length is a lifted argument.

mod ops;
mod transfer;

use super::block::Block;
use super::transfer::Direction;
use super::{alternation, prefetch};
use crate::Real;
use crate::planner::kernel::{Kernel, SharedKernel};
use crate::planner::limits::Limits;
use crate::planner::schedule::block_schedule::Schedule;
use crate::recipe::{Launch, Recipe};

/// A shared kernel's launch, with a schedule of its representative. Its tables are added to the recipe.
pub fn launch<T: Real>(
    recipe: &mut Recipe,
    kernel: &SharedKernel,
    representative: &Kernel,
    schedule: &Schedule,
    limits: &Limits,
) -> Launch {
    let mut launch = for_small_batches::<T>(recipe, kernel, representative, schedule, limits);
    let bits = alternation::add::<T>(&mut launch, recipe, true, limits);
    prefetch::add_lifted::<T>(
        &mut launch,
        recipe,
        representative,
        &kernel.sides.source,
        bits,
        limits,
    );
    launch
}

/// The same without prefetching or alternation.
pub fn for_small_batches<T: Real>(
    recipe: &mut Recipe,
    kernel: &SharedKernel,
    representative: &Kernel,
    schedule: &Schedule,
    limits: &Limits,
) -> Launch {
    let (passes, source) = (schedule.passes(representative), &kernel.sides.source);
    let mut block = Block::<T>::new(recipe, representative, schedule, &passes, limits);
    block.is_shared = true;
    block.launch.grid.per_item = source.lines_per_item();

    transfer::transfer(&mut block, Direction::Load, source);
    kernel.ops.iter().for_each(|op| ops::apply(&mut block, op));
    transfer::transfer(&mut block, Direction::Store, &kernel.sides.target);
    block.launch
}
