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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Move {
    Slice { start: usize, step: isize },
    Pad { before: usize },
    Roll { shift: isize },
}

#[derive(Default)]
pub struct Graph {
    pub steps: Vec<Step>,
    known: HashMap<Step, StepId>,
}

impl Step {
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }
}

impl Graph {
    /// What has elements, though its operand has none, is zero: a pad, a sum or a padded transform.
    pub fn add(&mut self, step: Step) -> StepId {
        if !step.is_empty() && step.operands.iter().any(|&id| self.steps[id].is_empty()) {
            let zero = self.number(0.0);
            let zero = if step.complex { self.complex(zero, zero) } else { zero };
            return self.view(Op::Broadcast, zero, step.shape);
        }
        *self.known.entry(step).or_insert_with_key(|step| {
            self.steps.push(step.clone());
            self.steps.len() - 1
        })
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
}
