//! Reduces a transform of any kind and rank to a subproblem along each axis, and puts those in order.

use super::cosine;
use super::inverse::inverse;
use super::subproblem::Subproblem;
use crate::planner::kernel::StridedView;
use crate::{Direction, Fft, Kind, Layout, Norm};

/// The order of the axes, which puts side by side the two that could be a tile of `view`.
fn order(fft: &Fft, view: &StridedView) -> Vec<usize> {
    let halved = fft.halved_axis();
    let changes = |&axis: &usize| fft.shape[axis] > 1 || kind_along(fft, axis) != Kind::Complex;
    let mut axes: Vec<_> = fft.axes.iter().copied().filter(changes).collect();
    axes.sort_by_key(|&axis| (Some(axis) != halved, view.strides[axis].abs()));
    match (halved, fft.direction) {
        (Some(_), Direction::Inverse) => axes.reverse(),
        // A tile that goes down its columns first loads whole rows.
        (None, _) if axes.len() > 1 => axes.swap(0, 1),
        _ => {}
    }
    axes
}

/// A real transform is complex along all its axes but one.
fn kind_along(fft: &Fft, axis: usize) -> Kind {
    if fft.halved_axis().is_some_and(|halved| halved != axis) { Kind::Complex } else { fft.kind }
}

/// A subproblem for each axis that changes anything. If none does, one along a spare axis makes a copy.
pub fn subproblems(fft: &Fft, input: &Layout, view: &StridedView) -> Vec<Subproblem> {
    let lengths: Vec<_> = fft.shape.iter().chain(&[1]).map(|&n| n as u64).collect();
    let given = StridedView::counts(input);
    let mut counts: Vec<u64> =
        given.iter().zip(&lengths).map(|(&given, &n)| given.min(n)).collect();
    if let (Some(axis), Direction::Inverse) = (fft.halved_axis(), fft.direction) {
        counts[axis] = counts[axis].min(lengths[axis] / 2 + 1);
    }
    let axes = order(fft, view);
    if axes.is_empty() {
        return vec![Subproblem::copy(input.extent.complex).along(fft.shape.len(), counts)];
    }
    let along = |(number, &axis): (usize, &usize)| {
        let scale = if number + 1 == axes.len() { fft.scale() } else { 1.0 };
        let subproblem =
            of_kind(fft, kind_along(fft, axis), lengths[axis] as i64, counts[axis] as i64, scale);
        let subproblem = subproblem.along(axis, counts.clone());
        counts = subproblem.counts_after();
        subproblem
    };
    axes.iter().enumerate().map(along).collect()
}

/// The transform of length `n` that `fft` asks for, on the first `given` elements, times `scale`.
fn of_kind(fft: &Fft, kind: Kind, n: i64, given: i64, scale: f64) -> Subproblem {
    let (forward, ortho) = (fft.direction == Direction::Forward, fft.norm == Norm::Ortho);
    let directed = |of_type: crate::Type| if forward { of_type } else { of_type.inverse() };
    let subproblem = match kind {
        Kind::Complex | Kind::Real if forward => Subproblem::forward(n, kind == Kind::Real),
        Kind::Complex | Kind::Real => inverse(&Subproblem::forward(n, kind == Kind::Real)),
        Kind::Cosine(of_type) => cosine::cosine(directed(of_type), n, ortho),
        Kind::Sine(of_type) => cosine::sine(directed(of_type), n, ortho),
    };
    let load = subproblem.load.map(|range| range.on(0..given));
    Subproblem { load, store: subproblem.store.map(|range| range.times(scale)), ..subproblem }
}
