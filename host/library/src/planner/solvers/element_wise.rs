//! An expression with no transform to ride on takes a launch of its own, with a few elements for each thread.

use crate::Real;
use crate::planner::emit::evaluator::{Evaluator, Point};
use crate::planner::emit::integers::any_block;
use crate::planner::task::{Bound, Expression, Index, Operation, Variable};
use crate::recipe::{Grid, Launch};
use std::cmp::Reverse;

const THREADS: usize = 256;
/// The elements of a thread, whose reads are in flight together.
const ELEMENTS: usize = 4;

/// Neighbouring threads take the elements that are neighbours in the target.
pub fn launch<T: Real>(shape: &[usize], expression: &Expression) -> Launch {
    let Operation::Write(target) = &expression.result().operation else {
        unreachable!("it ends in a write")
    };
    let mut axes: Vec<_> = (0..shape.len()).collect();
    axes.sort_by_key(|&axis| Reverse(target.stride(Variable::Axis(axis), shape[axis], 1).abs()));
    let number = Index::unbounded(Variable::Line);
    let expression = expression.substitute(&in_batch(&number, &axes, shape));

    let (count, per_block) = (shape.iter().product::<usize>(), THREADS * ELEMENTS);
    let first = any_block() * per_block as i64 + Index::variable(Variable::Thread, THREADS);
    let point = |nth: usize| {
        let number = first.clone() + (nth * THREADS) as i64;
        let bounds = is_in_batch(&number, count, per_block);
        Point { variables: vec![(Variable::Line, number)], bounds, held: 0 }
    };
    let mut evaluator = Evaluator::<T>::new(0);
    evaluator.evaluate(&expression, &(0..ELEMENTS).map(point).collect::<Vec<_>>());
    let grid = Grid { per_item: count as u64, per_block: per_block as u64 };
    Launch::of_steps("map", grid, THREADS as u32, 0, evaluator.integers.steps)
}

/// The item and the coordinates along some axes, from the slowest, of the batch's element `number`.
pub fn in_batch(
    number: &Index,
    axes: &[usize],
    shape: &[usize],
) -> impl Fn(Variable) -> Option<Index> + use<> {
    let lengths: Vec<_> = axes.iter().map(|&axis| shape[axis]).collect();
    let item = number.quotient(lengths.iter().product::<usize>() as i64);
    let coordinates: Vec<_> = axes.iter().copied().zip(number.unflatten(&lengths)).collect();
    move |variable| match variable {
        Variable::Item => Some(item.clone()),
        Variable::Axis(axis) => coordinates.iter().find(|it| it.0 == axis).map(|it| it.1.clone()),
        _ => None,
    }
}

/// The bound that keeps a unit's number within the batch, unless every block is full.
pub fn is_in_batch(number: &Index, per_item: usize, per_block: usize) -> Vec<Bound> {
    let left = Index::unbounded(Variable::Batch) * per_item as i64 - number.clone() + -1;
    Vec::from_iter((!per_item.is_multiple_of(per_block)).then(|| Bound::new(left, 1 << 62)))
}
