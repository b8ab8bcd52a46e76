//! Finds the batch of a traced function, so that its program serves any number of items.
//!
//! The batch runs along the first axis of the results. It is followed back to the inputs, and must meet nothing
//! that mixes its items. If it does, the whole arrays are one item.

use super::graph::{Graph, Op, Step, StepId};
use crate::fft::Transform;

pub struct Batch {
    pub items: usize,
    places: Vec<Place>,
}

/// Where a step has the items.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// It leads to no result, or all is one item.
    Nowhere,
    Shared,
    /// Each has an equal part of this axis.
    Along(usize),
}

impl Batch {
    /// `strides` gives those of the input with a number.
    pub fn of<'a>(
        graph: &Graph,
        results: &[StepId],
        strides: impl Fn(usize) -> &'a [isize],
    ) -> Self {
        let single = || Self { items: 1, places: vec![Place::Nowhere; graph.steps.len()] };
        Self::find(graph, results, strides).unwrap_or_else(single)
    }

    pub fn place(&self, id: StepId) -> Place {
        self.places[id]
    }

    /// The shape of one item of a step.
    pub fn shape(&self, id: StepId, step: &Step) -> Vec<usize> {
        let mut shape = step.shape.clone();
        if let Place::Along(axis) = self.places[id] {
            shape[axis] /= self.items;
        }
        shape
    }

    fn find<'a>(
        graph: &Graph,
        results: &[StepId],
        strides: impl Fn(usize) -> &'a [isize],
    ) -> Option<Self> {
        let (mut places, mut items) = (vec![Place::Nowhere; graph.steps.len()], 0);
        results.iter().for_each(|&id| places[id] = Place::Along(0));
        for (id, step) in graph.steps.iter().enumerate().rev() {
            let place = places[id];
            if let Place::Along(axis) = place {
                items = num_integer::gcd(items, *step.shape.get(axis)?);
                match step.op {
                    Op::Input(number) if is_outermost(axis, &step.shape, strides(number)) => {}
                    _ if step.operands.is_empty() => return None,
                    _ => {}
                }
            }
            for &operand in step.operands.iter().filter(|_| place != Place::Nowhere) {
                let needed = match place {
                    Place::Along(axis) => in_operand(step, axis, &graph.steps[operand].shape)?,
                    shared => shared,
                };
                let known = std::mem::replace(&mut places[operand], needed);
                [Place::Nowhere, needed].contains(&known).then_some(())?;
            }
        }
        Some(Self { items, places })
    }
}

/// Whether items along an axis follow each other in memory, or are all the same.
pub fn is_outermost(axis: usize, shape: &[usize], strides: &[isize]) -> bool {
    let others = shape.iter().zip(strides).filter(|&(&length, _)| length > 1);
    shape[axis] == 1
        || strides[axis] == 0
        || others.into_iter().all(|(_, it)| it.abs() <= strides[axis])
}

/// Where an operand has the items that a step has along an axis, unless the step mixes them.
fn in_operand(step: &Step, axis: usize, operand: &[usize]) -> Option<Place> {
    let length = step.shape[axis];
    match &step.op {
        Op::Transform(Transform { axes, .. }) | Op::Reduce(_, axes) if axes.contains(&axis) => None,
        Op::Along(changed, _) if *changed == axis => None,
        &Op::Frames { axis: cut, .. } if (cut..=cut + 1).contains(&axis) => None,
        &Op::Frames { axis: cut, .. } => Some(Place::Along(axis - usize::from(axis > cut))),
        &Op::OverlapAdd { axis: joined, .. } => {
            (axis != joined).then(|| Place::Along(axis + usize::from(axis > joined)))
        }
        Op::Permute(order) => Some(Place::Along(order[axis])),
        Op::Reshape => {
            let before = |shape: &[usize], axis: usize| shape[..axis].iter().product::<usize>();
            let mut starts =
                (0..operand.len()).filter(|&it| before(operand, it) == before(&step.shape, axis));
            match starts.clone().find(|&it| operand[it] == length) {
                Some(same) => Some(Place::Along(same)),
                None if length == 1 => Some(Place::Shared),
                None => starts.next_back().map(Place::Along),
            }
        }
        _ => {
            let own = (axis + operand.len()).checked_sub(step.shape.len());
            Some(own.filter(|&own| operand[own] == length).map_or(Place::Shared, Place::Along))
        }
    }
}
