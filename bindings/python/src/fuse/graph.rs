//! The steps of a traced function, on whole arrays of floats. A step that is asked for twice is there once.

use super::dtype::wider;
use crate::fft::Transform;
use ptxfft::Format;
use ptxfft::program::{Map, Reduction, common_shape};
use std::collections::HashMap;

pub type StepId = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub op: Op,
    /// Those of a map broadcast to its shape.
    pub operands: Vec<StepId>,
    pub shape: Vec<usize>,
    pub complex: bool,
    /// The floats that hold its values. A program in a wider precision rounds them to these.
    pub format: Format,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Each of these three has its number in the trace.
    Input(usize),
    Scalar(usize),
    Constant(usize),
    /// The bits of a real number.
    Number(u64),
    Map(Map),
    Transform(Transform),
    Reduce(Reduction, Vec<usize>),
    /// A view that changes one axis.
    Along(usize, Move),
    Permute(Vec<usize>),
    Reshape,
    Broadcast,
    /// Makes an axis two: frames that start `hop` apart, and the elements of each.
    Frames {
        axis: usize,
        hop: usize,
    },
    /// Makes those two axes one again, by adding up the frames where they overlap.
    OverlapAdd {
        axis: usize,
        hop: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Move {
    Slice { start: usize, step: isize },
    Pad { before: usize },
    Roll { shift: isize },
}

#[derive(Clone, Default)]
pub struct Graph {
    pub steps: Vec<Step>,
    known: HashMap<Step, StepId>,
}

impl Step {
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }
}

impl Op {
    /// Its number, if it is an input.
    pub fn input(&self) -> Option<usize> {
        if let Self::Input(number) = *self { Some(number) } else { None }
    }
}

impl Graph {
    /// What has elements, though its operand has none, is zero: a pad, a sum or a padded transform.
    pub fn add(&mut self, step: Step) -> StepId {
        if !step.is_empty() && step.operands.iter().any(|&id| self.steps[id].is_empty()) {
            return self.zeros(step.shape, step.complex);
        }
        *self.known.entry(step).or_insert_with_key(|step| {
            self.steps.push(step.clone());
            self.steps.len() - 1
        })
    }

    /// It is computed anew, even if an equal step is there.
    pub fn add_again(&mut self, step: Step) -> StepId {
        self.known.remove(&step);
        self.add(step)
    }

    pub fn zeros(&mut self, shape: Vec<usize>, complex: bool) -> StepId {
        let zero = self.number(0.0);
        let zero = if complex { self.complex(zero, zero) } else { zero };
        self.view(Op::Broadcast, zero, shape)
    }

    pub fn source(&mut self, op: Op, shape: Vec<usize>, complex: bool, format: Format) -> StepId {
        self.add(Step { op, operands: Vec::new(), shape, complex, format })
    }

    pub fn number(&mut self, value: f64) -> StepId {
        let is_single = f64::from(value as f32) == value || value.is_nan();
        let format = if is_single { Format::F32 } else { Format::F64 };
        self.source(Op::Number(value.to_bits()), Vec::new(), false, format)
    }

    pub fn as_number(&self, id: StepId) -> Option<f64> {
        if let Op::Number(bits) = self.steps[id].op { Some(f64::from_bits(bits)) } else { None }
    }

    /// The operands, if it is this map.
    pub fn as_map(&self, id: StepId, map: Map) -> Option<&[StepId]> {
        (self.steps[id].op == Op::Map(map)).then_some(&self.steps[id].operands)
    }

    pub fn complex(&mut self, re: StepId, im: StepId) -> StepId {
        self.plain_map(Map::Complex, &[re, im], wider(self.steps[re].format, self.steps[im].format))
    }

    /// The caller has checked that the map takes such operands, and that their shapes broadcast.
    pub fn plain_map(&mut self, map: Map, operands: &[StepId], format: Format) -> StepId {
        let kinds: Vec<_> = operands.iter().map(|&id| self.steps[id].complex).collect();
        let complex = map.result_is_complex(&kinds).expect("the map takes them");
        let shape = self.common_shape(operands).expect("they broadcast");
        self.add(Step { op: Op::Map(map), operands: operands.into(), shape, complex, format })
    }

    pub fn view(&mut self, op: Op, operand: StepId, shape: Vec<usize>) -> StepId {
        let Step { complex, format, .. } = self.steps[operand];
        let changes_nothing = match &op {
            Op::Along(_, Move::Slice { step, .. }) => *step == 1,
            Op::Along(_, Move::Roll { shift }) => *shift == 0,
            Op::Permute(order) => order.is_sorted(),
            _ => true,
        };
        if changes_nothing && shape == self.steps[operand].shape {
            return operand;
        }
        self.add(Step { op, operands: vec![operand], shape, complex, format })
    }

    /// With the end of an axis cut off, or padded with zeros.
    pub fn resized(&mut self, x: StepId, axis: usize, length: usize) -> StepId {
        let mut shape = self.steps[x].shape.clone();
        let is_cut = length < std::mem::replace(&mut shape[axis], length);
        let how = if is_cut { Move::Slice { start: 0, step: 1 } } else { Move::Pad { before: 0 } };
        self.view(Op::Along(axis, how), x, shape)
    }

    /// The shape to which some steps broadcast.
    pub fn common_shape(&self, ids: &[StepId]) -> Option<Vec<usize>> {
        ids.iter()
            .try_fold(Vec::new(), |shape, &id| common_shape(&shape, &self.steps[id].shape).ok())
    }

    /// Whether each step leads to one of these.
    pub fn live(&self, results: &[StepId]) -> Vec<bool> {
        let mut live = vec![false; self.steps.len()];
        results.iter().for_each(|&id| live[id] = true);
        for (id, step) in self.steps.iter().enumerate().rev() {
            if live[id] {
                step.operands.iter().for_each(|&operand| live[operand] = true);
            }
        }
        live
    }

    /// Whether each step is one of some, or follows from one.
    pub fn following(&self, is_one: impl Fn(&Step) -> bool) -> Vec<bool> {
        let mut follows = Vec::new();
        for step in &self.steps {
            follows.push(is_one(step) || step.operands.iter().any(|&id| follows[id]));
        }
        follows
    }

    /// Has `add` put each step that leads to some results into another graph, and gives those results there.
    pub fn copy_into<T: Copy>(
        &self,
        other: &mut Self,
        results: &[(StepId, T)],
        add: &mut impl FnMut(&mut Self, StepId, Step) -> StepId,
    ) -> Vec<(StepId, T)> {
        let live = self.live(&Vec::from_iter(results.iter().map(|&(id, _)| id)));
        let mut copies = vec![0; self.steps.len()];
        for (id, step) in self.steps.iter().enumerate().filter(|&(id, _)| live[id]) {
            let operands = step.operands.iter().map(|&operand| copies[operand]).collect();
            copies[id] = add(other, id, Step { operands, ..step.clone() });
        }
        results.iter().map(|&(id, rest)| (copies[id], rest)).collect()
    }
}
