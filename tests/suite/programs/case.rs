//! A program as the tests describe it, with its data and the values that its nodes should have.

use super::reference::Dense;
use super::step::{Input, Numbers, Step};
use super::storage::Storage;
use crate::support::{Precision, noise};
use ptxfft::program::{Builder, Edge, Op, Value, View};
use ptxfft::{Complex, Program};
use std::fmt;
use std::sync::Arc;

/// A result is worth checking if its bound, relative to its size, is at most so many epsilons.
const MOST_ERROR: f64 = 4096.0;
/// The square of this fits an f32.
const MOST_MAGNITUDE: f64 = 1e15;

#[derive(Clone)]
pub struct Case {
    pub precision: Precision,
    pub batch: usize,
    /// The number of a candidate to take, with any schedules, as a measured plan might.
    pub runner_up: Option<usize>,
    pub nodes: Vec<Node>,
    /// Each with the number of its node.
    pub outputs: Vec<(Storage, usize)>,
}

#[derive(Clone)]
pub struct Node {
    pub step: Step,
    pub operands: Vec<usize>,
    pub expected: Arc<Dense>,
}

impl Case {
    pub fn new(precision: Precision, batch: usize) -> Self {
        Self { precision, batch, runner_up: None, nodes: Vec::new(), outputs: Vec::new() }
    }

    /// The steps of a program that has no stages, with noise for its inputs and scalars.
    pub fn of(program: &Program, precision: Precision, batch: usize) -> Self {
        let mut case = Self::new(precision, batch);
        for (id, node) in program.nodes().iter().enumerate() {
            case.add(step_of(program, id, precision), &node.operands);
        }
        let outputs = program.outputs().iter();
        case.outputs = outputs.map(|(stored, id)| (Storage::of(stored, precision), *id)).collect();
        case
    }

    /// Adds a node, and returns its number.
    pub fn add(&mut self, step: Step, operands: &[usize]) -> usize {
        let of: Vec<_> = operands.iter().map(|&id| self.expected(id)).collect();
        let expected = step.evaluate(&of, self.precision, self.batch).into();
        self.nodes.push(Node { step, operands: operands.to_vec(), expected });
        self.nodes.len() - 1
    }

    pub fn expected(&self, id: usize) -> &Dense {
        &self.nodes[id].expected
    }

    /// Whether a node is far from overflow, and its bounds are finite.
    pub fn is_bounded(&self, id: usize) -> bool {
        let dense = self.expected(id);
        dense.peak() < MOST_MAGNITUDE && dense.elements.iter().all(|one| one.error.is_finite())
    }

    /// Whether a node is not all zeros, and its bounds are so tight that a wrong result would show.
    pub fn is_precise(&self, id: usize) -> bool {
        self.expected(id).relative_error() <= MOST_ERROR * self.precision.epsilon()
    }

    pub fn is_worth_checking(&self) -> bool {
        (0..self.nodes.len()).all(|id| self.is_bounded(id))
            && self.outputs.iter().all(|&(_, id)| self.is_precise(id))
    }

    /// Whether each node leads to an output.
    pub fn used(&self) -> Vec<bool> {
        let mut used = vec![false; self.nodes.len()];
        self.outputs.iter().for_each(|&(_, id)| used[id] = true);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            node.operands.iter().for_each(|&operand| used[operand] |= used[id]);
        }
        used
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.nodes.iter().filter_map(|node| match &node.step {
            Step::Input(input) => Some(input),
            _ => None,
        })
    }

    pub fn scalars(&self) -> impl Iterator<Item = Complex<f64>> {
        self.nodes.iter().filter_map(|node| match &node.step {
            Step::Scalar(number) => Some(number.values[0]),
            _ => None,
        })
    }

    /// Builds it, and checks the shape and the kind that the builder gives each value.
    pub fn program(&self) -> Program {
        let (p, mut values) = (Builder::new(), Vec::<Value>::new());
        for Node { step, operands, .. } in &self.nodes {
            let of: Vec<_> = operands.iter().map(|&id| values[id]).collect();
            values.push(step.build(&p, &of, self.precision));
        }
        for (storage, id) in &self.outputs {
            p.output_to(storage.array(self.precision), values[*id]);
        }
        let kinds: Vec<_> =
            values.iter().map(|value| (value.shape(), value.is_complex())).collect();
        let program = p.build().unwrap_or_else(|error| panic!("{error}"));
        for (kind, Node { step, expected, .. }) in kinds.into_iter().zip(&self.nodes) {
            assert_eq!(kind, (expected.shape.clone(), expected.complex), "{step:?}");
        }
        program
    }
}

fn step_of(program: &Program, id: usize, precision: Precision) -> Step {
    let (node, seed) = (&program.nodes()[id], id as u64);
    let (shape, complex) = (node.shape.clone(), node.complex);
    match node.op.clone() {
        Op::Input(number) => {
            Step::Input(Input::new(Storage::of(&program.inputs()[number], precision), seed))
        }
        Op::Scalar(_) if complex => Step::Scalar(Numbers { values: noise(1, seed), complex }),
        Op::Scalar(_) => Step::Scalar(Numbers::real([noise(1, seed)[0].re])),
        Op::Constant(numbers) if complex => {
            let values = bytemuck::cast_slice(&numbers.0).to_vec();
            Step::Constant(shape, Numbers { values, complex })
        }
        Op::Constant(numbers) => Step::Constant(shape, Numbers::real(numbers.0.to_vec())),
        Op::Index => Step::Index(shape[0]),
        Op::Map(map) => Step::Map(map),
        Op::Transform(transform) => {
            let axis = transform.halved_axis().filter(|_| transform.gives_reals());
            Step::Transform(transform, axis.map(|axis| shape[axis]))
        }
        Op::Reduce(reduction, axes) => Step::Reduce(reduction, axes),
        Op::View(View::Slice { axis, start, step: 1, edge }) => {
            Step::Window { axis, start, length: shape[axis], edge }
        }
        Op::View(View::Slice { axis, step: -1, .. }) => Step::Flip { axis },
        Op::View(View::Slice { axis, start, step, edge: Edge::Zero }) => {
            let (start, step) = (start as usize, step as usize);
            Step::Slice { axis, range: start..start + (shape[axis] - 1) * step + 1, step }
        }
        Op::View(View::Shear { axis, by, step }) => Step::Shear { axis, by, step },
        Op::View(View::Frames { axis, hop }) => Step::Frames { axis, length: shape[axis + 1], hop },
        Op::View(View::Permute(order)) => Step::Permute(order),
        Op::View(View::Reshape) => Step::Reshape(shape),
        Op::View(View::Broadcast) => Step::Broadcast(shape),
        other => panic!("no step stands for {other:?}"),
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            f,
            "{} items in {:?}, runner-up {:?}",
            self.batch, self.precision, self.runner_up
        )?;
        for (id, Node { step, operands, expected }) in self.nodes.iter().enumerate() {
            writeln!(f, "{id:4} {:?} = {step:?} of {operands:?}", expected.shape)?;
        }
        self.outputs.iter().try_for_each(|(storage, id)| writeln!(f, "{id:4} to {storage:?}"))
    }
}
