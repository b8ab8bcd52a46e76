//! Reduces a transform of any kind and rank to a subproblem along each axis, and puts those in order.

use super::cosine;
use super::inverse::inverse;
use super::subproblem::Subproblem;
use crate::planner::kernel::{Ends, IndexRange, StridedView};
use crate::planner::task::Link;
use crate::program::Transform;
use crate::{Direction, Kind, Norm, Type};
use std::ops::Range;

/// For each axis, the coordinates at which an operand may not be zero, or at which a result is wanted.
/// Memory holds only those, from coordinate 0 on.
pub type Window = Vec<Range<usize>>;

/// The axes along which a link changes anything, from the smallest stride.
pub fn changed(Link { transform, signal, .. }: &Link, strides: &[i64]) -> Vec<usize> {
    let changes = |&axis: &usize| signal[axis] > 1 || kind_along(transform, axis) != Kind::Complex;
    let mut axes: Vec<_> = transform.axes.iter().copied().filter(changes).collect();
    axes.sort_by_key(|&axis| strides[axis].abs());
    axes
}

/// If the first kernel's two ends have different fastest axes, it can move both in runs only along one of those.
pub fn start_with_turn(axes: &mut [usize], strides: Ends<&[i64]>) {
    let fastest = strides.map(StridedView::fastest_axis);
    let (Some(source), Some(target)) = (fastest.source, fastest.target) else { return };
    let places = [source, target].map(|fastest| axes.iter().position(|&axis| axis == fastest));
    let turn = places[0].or(places[1]).filter(|_| source != target && !places.contains(&Some(0)));
    if let Some(place) = turn {
        axes[..=place].rotate_right(1);
    }
}

/// A real transform must take its halved axis first, and its inverse last.
pub fn with_halved_in_place(transform: &Transform, mut axes: Vec<usize>) -> Vec<usize> {
    let is_halved = |axis: usize| Some(axis) == transform.halved_axis();
    axes.sort_by_key(|&axis| is_halved(axis) == transform.gives_reals());
    axes
}

/// A subproblem for each of a link's axes, in this order.
pub fn subproblems(link: &Link, axes: &[usize], windows: Ends<&Window>) -> Vec<Subproblem> {
    let Link { transform, signal, .. } = link;
    let mut counts: Vec<_> = windows.source.iter().map(Range::len).collect();
    let along = |(number, &axis): (usize, &usize)| {
        let (is_first, is_last) = (number == 0, number + 1 == axes.len());
        let Subproblem { load, store, .. } = &of_kind(transform, axis, signal[axis] as i64);
        // Between two axes of an inverse, the conjugation after one and that before the next cancel.
        let cancels = transform.direction == Direction::Inverse
            && matches!(transform.kind, Kind::Complex | Kind::Real);
        let conjugated_if = |range: IndexRange, does| if does { range.conjugated() } else { range };
        let scale = if is_last { transform.scale(signal) } else { 1.0 };
        let subproblem = Subproblem {
            axis,
            counts: counts.clone(),
            load: load.map(|range| {
                conjugated_if(range, cancels && !is_first).windowed(&windows.source[axis])
            }),
            store: store.map(|range| {
                conjugated_if(range, cancels && !is_last)
                    .times(scale)
                    .windowed(&windows.target[axis])
            }),
            ..of_kind(transform, axis, signal[axis] as i64)
        };
        counts = subproblem.counts_after();
        subproblem
    };
    axes.iter().enumerate().map(along).collect()
}

/// A real transform is complex along all its axes but one.
fn kind_along(transform: &Transform, axis: usize) -> Kind {
    let is_other = transform.halved_axis().is_some_and(|halved| halved != axis);
    if is_other { Kind::Complex } else { transform.kind }
}

/// The unscaled transform of length `n` along one of the axes.
pub fn of_kind(transform: &Transform, axis: usize, n: i64) -> Subproblem {
    let (forward, ortho) =
        (transform.direction == Direction::Forward, transform.norm == Norm::Ortho);
    let directed = |of_type: Type| if forward { of_type } else { of_type.inverse() };
    match kind_along(transform, axis) {
        kind @ (Kind::Complex | Kind::Real) if forward => {
            Subproblem::forward(n, kind == Kind::Real)
        }
        kind @ (Kind::Complex | Kind::Real) => inverse(&Subproblem::forward(n, kind == Kind::Real)),
        Kind::Cosine(of_type) => cosine::cosine(directed(of_type), n, ortho),
        Kind::Sine(of_type) => cosine::sine(directed(of_type), n, ortho),
    }
}
