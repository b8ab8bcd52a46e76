//! Reduces the views around a chain to what its first load and its last store can do.
//!
//! A pad or a slice along a transformed axis becomes a window, outside which no line is transformed. Strides
//! and a few seams along the line stay with the kernel's own load and store, which can be flat or paired.
//! Anything else is left to an expression, which works out each element's place.

use super::axes::Window;
use super::subproblem::{Boundary, Segment};
use crate::planner::kernel::StridedView;
use crate::planner::task::{Access, Bound, Expression, Index, Operation, Source, Variable};
use gpu_std::stage::Buffer;

/// The most runs of evenly spaced elements in a line.
const MOST_SEGMENTS: usize = 3;

/// The box in which some bounds can hold, as far as each concerns only one of these axes.
pub fn window(shape: &[usize], axes: &[usize], bounds: &[Bound]) -> Window {
    let along = |(axis, &length): (usize, &usize)| {
        let (mut from, mut to) = (0, length as i64);
        for Bound { index, length } in bounds.iter().filter(|_| axes.contains(&axis)) {
            let (first, end) = match (index.terms().len(), index.factor(Variable::Axis(axis))) {
                (1, 1) => (-index.constant(), length - index.constant()),
                (1, -1) => (index.constant() + 1 - length, index.constant() + 1),
                _ => continue,
            };
            (from, to) = (from.max(first), to.min(end));
        }
        if from < to { from as usize..to as usize } else { 0..length }
    };
    shape.iter().enumerate().map(along).collect()
}

/// Counts each coordinate from the start of a window.
pub fn within(window: &Window) -> impl Fn(Variable) -> Option<Index> {
    |variable| match variable {
        Variable::Axis(axis) => {
            Some(Index::variable(variable, window[axis].len()) + window[axis].start as i64)
        }
        _ => None,
    }
}

/// The lengths of a chain's operand or result in memory, and the axis of the line at that end.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub counts: &'a [usize],
    pub axis: usize,
    /// Whether the transform's elements are complex there.
    pub complex: bool,
}

/// The first load. It brings the prologue's largest read, if it can.
pub fn source(prologue: &Expression, side: Side, fallback: Buffer) -> (StridedView, Boundary) {
    let mut expression = prologue.clone();
    let Some((term, read)) = prologue.main_read(side.counts) else {
        let dense = StridedView::dense(
            fallback,
            side.counts,
            side.complex,
            &vec![0; side.counts.len()],
            None,
        );
        let view = StridedView { pitch: 0, is_computed: true, ..dense };
        return (view, Boundary::of(expression, side.complex));
    };
    match side.as_strided(read, fallback) {
        Some((view, segments)) => {
            expression.terms[term].operation = Operation::Held;
            (view, Boundary { segments, ..Boundary::of(expression, read.complex) })
        }
        None => {
            let view =
                StridedView { is_computed: true, ..StridedView::of(read, side.counts, fallback) };
            (
                view,
                Boundary {
                    main_read: Some(term),
                    ..Boundary::of(expression, side.complex && read.complex)
                },
            )
        }
    }
}

/// The last store.
pub fn target(epilogue: Expression, write: &Access, side: Side) -> (StridedView, Boundary) {
    let Source::Buffer(buffer) = write.source else { unreachable!("no table is written") };
    let boundary = Boundary::of(epilogue, side.complex && write.complex);
    match side.as_strided(write, buffer) {
        Some((view, segments)) => (view, Boundary { segments, ..boundary }),
        None => {
            let view =
                StridedView { is_computed: true, ..StridedView::of(write, side.counts, buffer) };
            (view, Boundary { write: Some(write.clone()), ..boundary })
        }
    }
}

impl Side<'_> {
    /// An access as a view, and as the segments of its lines unless they have only one.
    fn as_strided(self, access: &Access, fallback: Buffer) -> Option<(StridedView, Vec<Segment>)> {
        let view = StridedView::of(access, self.counts, fallback);
        if access.complex && !self.complex || matches!(access.source, Source::Table(_)) {
            return None;
        }
        // A real line may be packed into pairs, which a seam could part.
        if access.is_strided() || !self.complex {
            return access.is_strided().then_some((view, Vec::new()));
        }
        let (variable, count) = (Variable::Axis(self.axis), self.counts[self.axis]);
        let stride = Some(access.stride(variable, count, 1)).filter(|&stride| stride != 0)?;
        let part = |from: usize, to: usize| {
            let coordinate = Index::variable(variable, to - from) + from as i64;
            access.substitute(&|asked| (asked == variable).then(|| coordinate.clone()))
        };
        // For each segment, the index that its element 0 would have.
        let (mut origins, mut from) = (Vec::new(), 0);
        while from < count && origins.len() < MOST_SEGMENTS {
            let to = last_where(from..count + 1, |to| part(from, to).is_strided());
            let even = (to > from).then(|| part(from, to))?;
            let origin = even.index - (Index::variable(variable, to - from) + from as i64) * stride;
            origins.push((from as i64..to as i64, origin));
            from = to;
        }
        let lowest =
            origins.iter().map(|(elements, origin)| origin.clone() + elements.start * stride);
        let lowest = lowest.min_by_key(|index| index.constant() * stride.signum())?;
        let segment = |(elements, origin): (_, Index)| {
            let distance = origin - lowest.clone();
            let is_in_step = distance.terms().is_empty() && distance.constant() % stride == 0;
            is_in_step.then(|| Segment { elements, shift: distance.constant() / stride })
        };
        let segments =
            origins.into_iter().map(segment).collect::<Option<_>>().filter(|_| from == count)?;
        let index = lowest + Index::variable(variable, count) * stride;
        Some((
            StridedView::of(
                &Access { index, bounds: Vec::new(), ..*access },
                self.counts,
                fallback,
            ),
            segments,
        ))
    }
}

/// The last number of a range up to which something holds, as it does for the first, by bisection.
fn last_where(mut range: std::ops::Range<usize>, holds: impl Fn(usize) -> bool) -> usize {
    while range.len() > 1 {
        let middle = range.start + range.len() / 2;
        range = if holds(middle) { middle..range.end } else { range.start..middle };
    }
    range.start
}
