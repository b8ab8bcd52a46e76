//! Reduces a sum or an extreme over lines to a kernel that transforms several in turn, and keeps their totals.

use crate::planner::task::{
    Access, Chain, Expression, Fold, FusedReduce, Index, Operation, Variable,
};
use gpu_std::stage::Buffer;

/// So many values give each multiprocessor of a large card a few blocks.
const ENOUGH_VALUES: usize = 1 << 21;
/// A fold of so many laps leaves little to store, so it is worth taking fewer blocks for.
const ENOUGH_LAPS: usize = 16;

/// A fold along an axis, and the work around it. In each expression that axis is as short as the fold leaves it.
#[derive(Debug)]
pub struct Folding {
    pub axis: usize,
    pub fold: Fold,
    /// From the transform's result to what is joined.
    pub before: Expression,
    /// What is done with the total. It ends in a write.
    pub after: Expression,
}

/// A fold along an axis that the chain leaves alone, and what is then left of the reduction, which is over
/// the last transform's result. Any `partials` go to that scratch array.
pub fn folding(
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
    if fold.laps == 1 || reduce.expression.writes().count() > 0 {
        return None;
    }
    let mut shape = reduce.shape.clone();
    shape[axis] /= fold.laps;

    let is_whole = reduce.axes.iter().all(|&axis| shape[axis] == 1);
    let (after, rest) =
        if is_whole && matches!(reduce.epilogue.result().operation, Operation::Write(_)) {
            (reduce.epilogue.clone(), None)
        } else {
            let item = Index::unbounded(Variable::Item) * shape.iter().product::<usize>() as i64;
            let index = item + Index::flatten(&Index::axes(&shape), &shape);
            let place = Access::plain(partials, complex, index);
            (
                Expression::held(complex).writing(place.clone()),
                Some(reduce.rest(shape.clone(), [place])),
            )
        };
    let before = reduce.expression.substitute(&fold.along(axis, shape[axis]));
    Some((Folding { axis, fold, before, after }, rest))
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
