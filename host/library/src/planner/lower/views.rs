//! Carries an element's coordinates through a view, in either direction.

use crate::planner::task::{Bound, Index};
use crate::program::{Edge, View};

/// An element of some node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Element {
    pub coordinates: Vec<Index>,
    /// Where one fails there is no such element, and the coordinates mean nothing.
    pub bounds: Vec<Bound>,
}

/// A view, between the shape of its operand and its own.
#[derive(Clone, Copy)]
pub struct Viewed<'a> {
    pub view: &'a View,
    pub operand: &'a [usize],
    pub shape: &'a [usize],
}

impl Element {
    /// Any element of a shape.
    pub fn any(shape: &[usize]) -> Self {
        Self { coordinates: Index::axes(shape), bounds: Vec::new() }
    }

    fn require(&mut self, index: Index, length: usize) {
        let bound = Bound::new(index, length);
        self.bounds.extend((bound.is_decided() != Some(true)).then_some(bound));
    }
}

impl Viewed<'_> {
    /// The operand's element that one of the view's own shows.
    pub fn source(self, mut element: Element) -> Element {
        let at = &mut element.coordinates;
        match *self.view {
            View::Slice { axis, start, step, edge } => {
                let place = at[axis].clone() * step as i64 + start as i64;
                if edge == Edge::Wrap {
                    at[axis] = place.remainder(self.operand[axis] as i64);
                } else {
                    at[axis] = place.clone();
                    if self.pads() {
                        element.require(place, self.operand[axis]);
                    }
                }
            }
            View::Shear { axis, by, step } => self.shear(at, axis, by, -step),
            View::Permute(ref order) => {
                let own = at.clone();
                order.iter().zip(own).for_each(|(&axis, coordinate)| at[axis] = coordinate);
            }
            View::Reshape => *at = reshape(at, self.shape, self.operand),
            View::Broadcast => {
                at.drain(..self.shape.len() - self.operand.len());
                let repeated = at.iter_mut().zip(self.operand).filter(|&(_, &length)| length == 1);
                repeated.for_each(|(coordinate, _)| *coordinate = Index::default());
            }
            View::Frames { axis, hop } => {
                at[axis] = at.remove(axis) * hop as i64 + at[axis].clone()
            }
        }
        element
    }

    /// Where the view shows an element of its operand. There is no answer if it shows any twice, or
    /// has elements of its own.
    pub fn target(self, mut element: Element) -> Option<Element> {
        let at = &mut element.coordinates;
        match *self.view {
            View::Slice { axis, start, step, edge } => {
                let (length, whole) = (self.shape[axis], self.operand[axis]);
                let (mut gone, pace) =
                    ((at[axis].clone() + -start as i64) * step.signum() as i64, step.abs());
                match edge {
                    Edge::Zero if !self.pads() => {}
                    Edge::Wrap if pace == 1 && length <= whole => {
                        gone = gone.remainder(whole as i64)
                    }
                    _ => return None,
                }
                at[axis] = gone.quotient(pace as i64);
                element.require(gone.remainder(pace as i64), 1);
                element.require(gone, (length - 1) * pace as usize + 1);
            }
            View::Shear { axis, by, step } => self.shear(at, axis, by, step),
            View::Permute(ref order) => *at = order.iter().map(|&axis| at[axis].clone()).collect(),
            View::Reshape => *at = reshape(at, self.operand, self.shape),
            View::Broadcast | View::Frames { .. } => return None,
        }
        Some(element)
    }

    /// Whether some of its elements are zeros from beyond the operand's ends.
    pub fn pads(self) -> bool {
        let View::Slice { axis, start, step, edge: Edge::Zero } = *self.view else { return false };
        let ends = [start, start + step * (self.shape[axis] as isize - 1)];
        !ends.iter().all(|end| (0..self.operand[axis] as isize).contains(end))
    }

    fn shear(self, at: &mut [Index], axis: usize, by: usize, step: isize) {
        let length = self.shape[axis] as i64;
        at[axis] = (at[axis].clone() + at[by].remainder(length) * step as i64).remainder(length);
    }
}

/// Axes that both shapes have in the same place keep their coordinates. Only the others are renumbered.
fn reshape(at: &[Index], from: &[usize], to: &[usize]) -> Vec<Index> {
    let (mut reshaped, mut first) = (Vec::new(), 0);
    let (mut taken, mut given, mut have, mut need) = (0, 0, 1, 1);
    while taken < from.len() || given < to.len() {
        if taken < from.len() && (have <= need || given == to.len()) {
            (have, taken) = (have * from[taken], taken + 1);
        } else {
            (need, given) = (need * to[given], given + 1);
        }
        if have == need {
            let number = Index::flatten(&at[first..taken], &from[first..taken]);
            match &to[reshaped.len()..given] {
                // It takes no remainder, even if a pad lets it pass the end.
                [ones @ .., _] if ones.iter().all(|&length| length == 1) => {
                    reshaped.extend(ones.iter().map(|_| Index::default()).chain([number]));
                }
                axes => reshaped.extend(number.unflatten(axes)),
            }
            first = taken;
        }
    }
    reshaped
}
