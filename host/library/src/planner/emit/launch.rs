//! Writes the launch of a kernel, in which a block holds whole lines from load to store.

use super::block::Block;
use super::cluster::hand_over;
use super::ops::apply;
use super::{alternation, prefetch};
use crate::Real;
use crate::planner::kernel::{End, Kernel};
use crate::planner::limits::Limits;
use crate::planner::schedule::block_schedule::Schedule;
use crate::recipe::{Launch, Recipe};

/// A kernel's launch. Its tables are added to the recipe.
pub fn of<T: Real>(
    recipe: &mut Recipe,
    kernel: &Kernel,
    schedule: &Schedule,
    limits: &Limits,
) -> Launch {
    let mut launch = for_small_batches::<T>(recipe, kernel, schedule, limits);
    let bits = alternation::add::<T>(&mut launch, recipe, false, limits);
    prefetch::add::<T>(&mut launch, recipe, kernel, bits, limits);
    launch
}

/// The same without prefetching or alternation, since most blocks of a small batch start at once.
pub fn for_small_batches<T: Real>(
    recipe: &mut Recipe,
    kernel: &Kernel,
    schedule: &Schedule,
    limits: &Limits,
) -> Launch {
    let passes = schedule.passes(kernel);
    let mut block = Block::<T>::new(recipe, kernel, schedule, &passes, limits);
    let subkernels = kernel.cluster.as_ref().map_or(&[][..], |cluster| &cluster.subkernels);

    let staged = schedule.flat_load.then(|| block.load_flat());
    block.load(staged, kernel.program_at(End::Source).0);
    run_programs(&mut block);
    for (subkernel, transposition) in
        subkernels.iter().filter_map(|subkernel| Some((subkernel, subkernel.transposition?)))
    {
        hand_over(&mut block, subkernel, transposition);
        run_programs(&mut block);
    }
    if let Some(view) = block.store(&kernel.program_at(End::Target).0.store) {
        block.store_flat(view);
    }
    block.launch
}

/// All that lies between the first program's load and the last one's store.
fn run_programs<T: Real>(block: &mut Block<T>) {
    let mut programs = block.kernel.programs().map(|(program, _)| program).peekable();
    while let Some(program) = programs.next() {
        program.ops.iter().for_each(|op| apply(block, op));
        if let Some(next) = programs.peek() {
            let staged = block.store(&program.store);
            block.load(staged, next);
        }
    }
}
