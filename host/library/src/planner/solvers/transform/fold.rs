//! Reduces a sum or an extreme over lines to a kernel that transforms several in turn, and keeps their totals.

use crate::planner::task::{
    Access, Bound, Chain, Expression, Fold, FusedReduce, Index, Operation, Variable,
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
    /// From the first line of one group to that of the next. If that is less than the laps, the groups
    /// overlap, so that the last reaches the end of an axis of any length.
    pub step: usize,
    pub fold: Fold,
    /// From the transform's result to what is joined.
    pub before: Expression,
    /// What is done with the total. It ends in a write.
    pub after: Expression,
}

impl Folding {
    /// The formula for a line's coordinate along the axis, which has so many `groups`.
    pub fn coordinate(&self, groups: usize) -> impl Fn(Variable) -> Option<Index> + use<> {
        let (axis, lap) =
            (Variable::Axis(self.axis), Index::variable(Variable::Lap, self.fold.laps));
        let coordinate = Index::variable(axis, groups) * self.step as i64 + lap;
        move |variable| (variable == axis).then(|| coordinate.clone())
    }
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
    let step = |axis: &usize| step(&reduce.shape, *axis);
    let axis = reduce.axes.iter().copied().filter(is_apart).max_by_key(step)?;
    let (mut shape, step) = (reduce.shape.clone(), step(&axis));
    let fold = Fold::new(reduction, step + shape[axis] % step)?;
    if reduce.expression.writes().next().is_some() {
        return None;
    }
    shape[axis] /= step;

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
    let mut folding = Folding { axis, step, fold, before: Expression::default(), after };
    let mut before = reduce.expression.substitute(&folding.coordinate(shape[axis]));
    if reduction.adds() && fold.laps > step {
        // Each group but the last must leave out the lines that it shares with the next.
        let (groups, laps) = (shape[axis], fold.laps as i64);
        let is_last = Index::variable(Variable::Axis(axis), groups).quotient(groups as i64 - 1);
        let lap = Index::variable(Variable::Lap, fold.laps) + laps - is_last * laps;
        let is_own = Operation::Mask(vec![Bound::new(lap, step + fold.laps)]);
        before.push(is_own, &[before.terms.len() - 1], complex);
    }
    folding.before = before;
    Some((folding, rest))
}

/// From the first line of one group along an axis to that of the next.
///
/// The planner does not know the batch, but an item that is reduced along its first axis, or along a long
/// one, is often all of it. That must still fill a card.
fn step(shape: &[usize], axis: usize) -> usize {
    let length = shape[axis];
    let enough = match axis == 0 || length > Fold::MOST_LAPS {
        true => (shape.iter().product::<usize>() / ENOUGH_VALUES).max(ENOUGH_LAPS),
        false => Fold::MOST_LAPS,
    };
    if length < 2 * enough && length <= Fold::MOST_LAPS {
        return length;
    }
    // A group's partial result costs about as much as a line that is taken twice.
    let waste = |&step: &usize| (length % step + 1) as f64 / step as f64;
    let steps = (2..=enough.min(length / 2).min(Fold::MOST_LAPS)).rev();
    let steps = steps.filter(|step| step + length % step <= Fold::MOST_LAPS);
    steps.min_by(|a, b| waste(a).total_cmp(&waste(b))).expect("pairs will do")
}
