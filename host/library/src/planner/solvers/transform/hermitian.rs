//! Reduces a complex transform of real values to a real transform, which does half the work.
//!
//! Its result is Hermitian: the value at −k is the conjugate of that at k. So the epilogue runs a second time on
//! each conjugate, and stores it in the half that is not computed. That needs the transform to be the last of its chain.

use super::axes;
use crate::planner::kernel::{Ends, Kernel, Orientation};
use crate::planner::task::{Bound, Chain, Expression, Index, Link, Operation, Variable};
use crate::program::Transform;
use crate::{Direction, Kind, Norm};
use gpu_kernels::maps::Map;

/// What mirrored stores take beside aligned ones. They start one element into a sector, and in columns the rest of it is
/// another block's. The second is from images of 1024×1024 on an H100.
const MIRRORED_ROWS: f64 = 1.4;
const MIRRORED_COLUMNS: f64 = 3.5;

/// A chain with the same results, if its last transform is such a one. It halves the axis of the largest stride, so
/// that it can end with rows.
pub fn halved(chain: &Chain) -> Option<Chain> {
    let (last, earlier) = chain.links.split_last()?;
    let operand = earlier.last().map_or(&chain.prologue, |link| &link.epilogue).result();
    let Link { transform, shape, epilogue, .. } = last;
    if operand.complex || transform.kind != Kind::Complex || !chain.target.bounds.is_empty() {
        return None;
    }
    let stride = |(axis, &count)| chain.target.stride(Variable::Axis(axis), count, 1);
    let axes = axes::changed(last, &Vec::from_iter(shape.iter().enumerate().map(stride)));
    let halved = *axes.last().filter(|&&axis| shape[axis] > 2)?;
    let mut half = shape.clone();
    half[halved] = shape[halved] / 2 + 1;

    let own = Index::axes(&half);
    let negated = |(axis, at): (usize, &Index)| {
        let rest = Index::from(shape[axis] as i64) - at.clone();
        match axes.contains(&axis) {
            true if axis == halved => rest,
            true => rest.remainder(shape[axis] as i64),
            false => at.clone(),
        }
    };
    let opposite: Vec<_> = own.iter().enumerate().map(negated).collect();
    // Frequency 0 along that axis, and n/2 if there is one, are their own opposites.
    let has_opposite = [Bound::new(own[halved].clone() + -1, (shape[halved] - 1) / 2)];
    let mut mirrored =
        epilogue.clone().writing(chain.target.clone()).substitute(&Variable::each_axis(&opposite));
    mirrored.terms.iter_mut().for_each(|term| term.operation.restrict(&has_opposite));

    // An inverse transform of real values is the conjugate of the forward one.
    let mut both = Expression::held(true);
    let mut values = [both.push(Operation::Map(Map::Conjugate), &[0], true), 0];
    values.rotate_left(usize::from(transform.direction == Direction::Inverse));
    let mut result = 0;
    for (half, value) in
        [mirrored, epilogue.substitute(&Variable::each_axis(&own))].iter().zip(values)
    {
        result = both.append(half, |_, term| (term.operation == Operation::Held).then_some(value));
    }
    both.copy(result);

    let norm = match (transform.direction, transform.norm) {
        (Direction::Inverse, Norm::Backward) => Norm::Forward,
        (Direction::Inverse, Norm::Forward) => Norm::Backward,
        (_, norm) => norm,
    };
    let transform = Transform::new(Kind::Real, axes).norm(norm);
    both.is_small().then(|| Chain {
        links: [
            earlier,
            &[Link { transform, signal: last.signal.clone(), shape: half, epilogue: both }],
        ]
        .concat(),
        target: chain.target.substitute(&Variable::each_axis(&own)),
        ..chain.clone()
    })
}

/// The time of the mirrored stores in a halved chain's kernels, which the cost model does not see. Storing half of the
/// values is a quarter of copying them.
pub fn mirroring(whole: &Chain, kernels: &[Kernel]) -> f64 {
    let values: usize = Ends::of_chain(&whole.links).target.shape.iter().product();
    let last = Ends::of_chain(kernels).target;
    // A block that has each sub-transform's partner also has its mirror image.
    let has_columns =
        last.access.target.orientation == Orientation::Columns && last.partners().is_none();
    values as f64 / 4.0 * if has_columns { MIRRORED_COLUMNS } else { MIRRORED_ROWS }
}
