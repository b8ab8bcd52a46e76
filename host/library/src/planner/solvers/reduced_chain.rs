//! Reduces a chain and the reductions of its result to kernels of which the last does some of the reducing.
//!
//! That kernel may join the elements along its lines, or fold several lines into one. A launch of
//! the reductions does what is left. Keeping the two tasks apart is a candidate too.

use super::context::Context;
use super::transform::boundary;
use super::transform::chain;
use super::transform::subproblem::{Folding, Rider};
use crate::Real;
use crate::planner::kernel::{End, Kernel};
use crate::planner::task::{
    Access, Chain, Expression, Fold, FusedReduce, Index, Operation, Variable,
};
use gpu_std::stage::Buffer;
use std::sync::Arc;

/// So many values give each multiprocessor of a large card a few blocks.
const ENOUGH_VALUES: usize = 1 << 21;
/// A fold of so many laps leaves little to store, so it is worth taking fewer blocks for.
const ENOUGH_LAPS: usize = 16;

/// Kernels, and what a launch of reductions must do after them.
pub struct Solved {
    pub kernels: Vec<Kernel>,
    pub rest: Option<FusedReduce>,
}

/// The cheapest way, unless that is to keep the two apart. The chain's result also goes to memory if it
/// `is_needed` there. Any `partials` go to that scratch array.
pub fn solve<T: Real>(
    context: Context,
    chain: &Chain,
    reduce: &FusedReduce,
    is_needed: bool,
    partials: Buffer,
) -> Option<Solved> {
    let fused = Arc::new(on_last_transform(chain, &reduce.divisible()?, is_needed)?);
    let along_lines =
        chain::with_rider::<T>(context, chain, &Rider::Reduce(fused.clone(), partials));
    let along_lines = along_lines.map(|kernels| {
        let reduction = kernels[kernels.len() - 1].program_at(End::Target).0.reduction();
        Solved { rest: reduction.expect("it rides").rest.clone(), kernels }
    });
    let folded = folding(chain, &fused, partials).and_then(|(folding, rest)| {
        Some(Solved {
            kernels: chain::with_rider::<T>(context, chain, &Rider::Fold(folding.into()))?,
            rest,
        })
    });

    let mut candidates: Vec<_> =
        [along_lines, folded].into_iter().filter(Option::is_some).collect();
    candidates.push(None);
    context.choose_by(candidates, |candidate| match candidate {
        Some(Solved { kernels, rest }) => cost::<T>(context, kernels, rest.as_ref()),
        None => cost::<T>(context, &chain::solve::<T>(context, chain), Some(reduce)),
    })
}

/// In complex values copied. A launch of reductions takes as long as its reads, each a quarter of such a copy
/// for a real number.
fn cost<T>(context: Context, kernels: &[Kernel], rest: Option<&FusedReduce>) -> f64 {
    let reals = |FusedReduce { expression, shape, .. }: &FusedReduce| -> usize {
        expression.reads().map(|(_, read)| read.elements(shape) * read.parts() as usize).sum()
    };
    context.time::<T>(&context.clustered::<T>(kernels)) + rest.map_or(0, reals) as f64 / 4.0
}

/// The same reductions over the part of the last transform's result that is wanted, which is the held
/// value. They must take each element of the chain once, and each axis must be all reduced or all kept.
fn on_last_transform(chain: &Chain, reduce: &FusedReduce, stores: bool) -> Option<FusedReduce> {
    let (last, wanted) = (&chain.links[chain.links.len() - 1], chain::wanted(chain));
    let shape: Vec<_> = wanted.iter().map(ExactSizeIterator::len).collect();
    let target = chain.target.substitute(&boundary::within(&wanted));
    let start = Index::unbounded(Variable::Item) * target.index.factor(Variable::Item);
    let in_order = start.clone() + Index::flatten(&Index::axes(&reduce.shape), &reduce.shape);

    let is_target = |&(_, read): &(_, &Access)| read.source == target.source;
    let reads: Vec<_> = reduce.expression.reads().filter(is_target).collect();
    let takes_each_once = !reads.is_empty()
        && reads.iter().all(|(_, read)| read.index == in_order && read.bounds.is_empty())
        && target.bounds.is_empty()
        && shape.iter().product::<usize>() == reduce.shape.iter().product()
        && !reduce.epilogue.reads().any(|read| is_target(&read));
    let at = (target.index.clone() - start).unflatten(&reduce.shape);
    let moves =
        |axis, axes: &[usize]| axes.iter().any(|&to| at[to].depends_on(Variable::Axis(axis)));
    let axes: Vec<_> = (0..shape.len()).filter(|&axis| moves(axis, &reduce.axes)).collect();
    if !takes_each_once || axes.iter().any(|&axis| moves(axis, &reduce.kept())) {
        return None;
    }

    let mut expression = last.epilogue.substitute(&boundary::within(&wanted));
    let result = expression.terms.len() - 1;
    if stores {
        expression = expression.writing(target.clone());
    }
    let formula = Variable::each_axis(&at);
    expression.append(&reduce.expression.substitute(&formula), |_, term| {
        matches!(&term.operation, Operation::Read(read) if read.source == target.source)
            .then_some(result)
    });
    let (reductions, epilogue) = (reduce.reductions.clone(), reduce.epilogue.substitute(&formula));
    (expression.is_small() && epilogue.is_small()).then_some(FusedReduce {
        shape,
        axes,
        expression,
        reductions,
        epilogue,
    })
}

/// A fold along an axis that the chain leaves alone, and what is then left of the reduction.
fn folding(
    chain: &Chain,
    reduce: &FusedReduce,
    partials: Buffer,
) -> Option<(Folding, Option<FusedReduce>)> {
    let (&[reduction], complex) = (&reduce.reductions[..], reduce.expression.result().complex)
    else {
        return None;
    };
    let is_apart = |axis: &usize| chain.links.iter().all(|it| !it.transform.axes.contains(axis));
    let laps = |axis: &usize| laps(&reduce.shape, *axis);
    let axis = reduce.axes.iter().copied().filter(is_apart).max_by_key(laps)?;
    let fold = Fold::new(reduction, laps(&axis))?;
    if fold.laps == 1 || complex && !reduction.adds() || reduce.expression.writes().count() > 0 {
        return None;
    }
    let mut shape = reduce.shape.clone();
    shape[axis] /= fold.laps;

    let is_whole = reduce.axes.iter().all(|&axis| shape[axis] == 1);
    let writes: Vec<_> = reduce.epilogue.writes().collect();
    let (after, target, rest) = match writes[..] {
        [(target, result)] if is_whole => {
            let after = Expression { terms: reduce.epilogue.terms[..=result].to_vec() };
            (after, target.clone(), None)
        }
        _ => {
            let item = Index::unbounded(Variable::Item) * shape.iter().product::<usize>() as i64;
            let index = item + Index::flatten(&Index::axes(&shape), &shape);
            let place = Access::plain(partials, complex, index);
            (Expression::held(complex), place.clone(), Some(reduce.rest(shape.clone(), [place])))
        }
    };
    let before = reduce.expression.substitute(&fold.along(axis, shape[axis]));
    Some((Folding { axis, fold, before, after, target }, rest))
}

/// How many lines along an axis a block folds. The planner does not know the batch, but an item that is
/// reduced along its first axis, or along a long one, is often all of it. That must still fill a card.
fn laps(shape: &[usize], axis: usize) -> usize {
    let most = match axis == 0 || shape[axis] > Fold::MOST_LAPS {
        true => (shape.iter().product::<usize>() / ENOUGH_VALUES).max(ENOUGH_LAPS),
        false => Fold::MOST_LAPS,
    };
    Fold::laps(shape[axis], most)
}

/// The complex values that an item's partial results take, given the `rest` that reads them.
pub fn partials_len(rest: &FusedReduce) -> usize {
    let reals = |(_, read): (_, &Access)| read.index.factor(Variable::Item) * read.parts();
    (rest.expression.reads().next().map_or(0, reals) as usize).div_ceil(2)
}
