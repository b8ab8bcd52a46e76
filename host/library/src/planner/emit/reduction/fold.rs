//! Makes the steps of a launch so far an iteration, which joins each value to its total.

use super::join::Join;
use crate::Real;
use crate::planner::emit::block::Block;
use crate::planner::emit::evaluator::Evaluator;
use crate::planner::kernel::Element;
use crate::planner::task::Fold;
use crate::recipe::Step;
use gpu_kernels::maps::Map;
use gpu_kernels::pointwise::zero;

/// For the values below the position `bound`. After the last iteration they are the totals.
pub fn fold<T: Real>(block: &mut Block<T>, fold: Fold, element: Element, bound: u32) {
    let join = Join { fold, complex: element == Element::Complex };
    let (totals, free) = (block.held_slots, block.first_free_slot());
    // `write` is given the slot of a value, and that of its total.
    let for_each = |block: &mut Block<T>, write: &dyn Fn(&mut Evaluator<T>, u32, u32)| {
        block.each_round(|round| {
            let mut evaluator = Evaluator::new(free);
            for r in 0..round.pass.radix + u32::from(bound > round.pass.length) {
                write(&mut evaluator, round.slot(r), totals + round.slot(r));
                evaluator.next_slot = free;
            }
            evaluator.integers.steps
        });
    };
    // `write` is given the parts of some slots, if each is an element.
    let by_element = |evaluator: &mut Evaluator<T>,
                      slots: &[u32],
                      write: &dyn Fn(&mut Evaluator<T>, &[u32]) -> u32| {
        if element != Element::Pair {
            return write(evaluator, slots);
        }
        let parts = [Map::Real, Map::Imag].map(|part| {
            let parts: Vec<_> =
                slots.iter().map(|&it| evaluator.map(part, &[true], &[it])).collect();
            write(evaluator, &parts)
        });
        evaluator.map(Map::Complex, &[false; 2], &parts)
    };

    for_each(block, &|evaluator, value, total| {
        let joined =
            by_element(evaluator, &[total, value], &|it, two| join.pair(it, two[0], two[1]));
        evaluator.copy(total, joined);
    });
    let steps = std::mem::take(&mut block.launch.steps);
    for_each(block, &|evaluator, value, total| {
        // Only some threads have a value after their last.
        evaluator.integers.apply(zero::bind::<T>(), &[value]);
        let identity = by_element(evaluator, &[], &|it, _| join.identity(it));
        evaluator.copy(total, identity);
    });
    block.launch.steps.push(Step::Repeat { laps: fold.laps as u32, steps });
    let copy = Map::Copy.stage::<T>(&[element != Element::Real]);
    for_each(block, &|evaluator, value, total| {
        evaluator.integers.apply(copy.clone(), &[value, total])
    });
}
