//! The arithmetic in which derivatives are written. Real and complex values mix freely.

use crate::fuse::dtype::{Dtype, wider};
use crate::fuse::function::Function;
use crate::fuse::graph::{Graph, Op, Step, StepId};
use ptxfft::Format;
use ptxfft::program::{Map, Reduction};

pub struct Arithmetic<'g> {
    pub graph: &'g mut Graph,
    format: Format,
}

impl<'g> Arithmetic<'g> {
    /// For the derivative of a step. That of one in half precision is not rounded until it is stored.
    pub fn of(graph: &'g mut Graph, step: &Step) -> Self {
        Self { graph, format: wider(step.format, Format::F32) }
    }

    pub fn is_complex(&self, x: StepId) -> bool {
        self.graph.steps[x].complex
    }

    pub fn number(&mut self, value: f64) -> StepId {
        let exact = self.graph.number(value);
        self.graph.rounded(exact, self.format)
    }

    /// `value·i`.
    pub fn imaginary(&mut self, value: f64) -> StepId {
        let im = self.number(value);
        self.graph.on_imaginary_axis(im)
    }

    pub fn map(&mut self, map: Map, operands: &[StepId]) -> StepId {
        self.graph.map(map, operands, self.format)
    }

    /// A map of a value and then a number.
    pub fn with(&mut self, map: Map, x: StepId, number: f64) -> StepId {
        let number = self.number(number);
        self.binary(map, x, number)
    }

    /// A real operand beside a complex one is put on the real axis, where the simplifier knows it.
    pub fn binary(&mut self, map: Map, a: StepId, b: StepId) -> StepId {
        let complex = self.is_complex(a) || self.is_complex(b);
        let operands = [a, b].map(|x| self.projected(x, complex));
        self.map(map, &operands)
    }

    pub fn times(&mut self, a: StepId, b: StepId) -> StepId {
        self.binary(Map::Multiply, a, b)
    }

    pub fn over(&mut self, a: StepId, b: StepId) -> StepId {
        self.binary(Map::Divide, a, b)
    }

    /// `numerator / x`.
    pub fn reciprocal(&mut self, numerator: f64, x: StepId) -> StepId {
        let numerator = self.number(numerator);
        self.over(numerator, x)
    }

    /// `1 + sign·x²`.
    pub fn one_plus_square(&mut self, sign: f64, x: StepId) -> StepId {
        let square = self.times(x, x);
        let signed = self.with(Map::Multiply, square, sign);
        self.with(Map::Add, signed, 1.0)
    }

    pub fn conjugate(&mut self, z: StepId) -> StepId {
        match self.graph.as_map(z, Map::Conjugate) {
            Some(&[original]) => original,
            _ if self.is_complex(self.graph.without_zero_part(z)) => self.map(Map::Conjugate, &[z]),
            _ => z,
        }
    }

    /// The value where a condition holds, and elsewhere a number.
    pub fn only_where(&mut self, condition: StepId, x: StepId, elsewhere: f64) -> StepId {
        let elsewhere = self.number(elsewhere);
        self.map(Map::Where, &[condition, x, elsewhere])
    }

    /// As a complex value, or else its real part.
    pub fn projected(&mut self, x: StepId, complex: bool) -> StepId {
        match (self.is_complex(x), complex) {
            (false, true) => self.graph.on_real_axis(x),
            (true, false) => self.map(Map::Real, &[x]),
            _ => x,
        }
    }

    pub fn plus(&mut self, total: Option<StepId>, term: StepId) -> StepId {
        total.map_or(term, |total| self.binary(Map::Add, total, term))
    }

    /// The sum along the axes by which a shape was broadcast to that of a value.
    pub fn summed_to(&mut self, x: StepId, wanted: &[usize]) -> StepId {
        let Step { shape: given, complex, .. } = self.graph.steps[x].clone();
        let shape = [&vec![1; given.len() - wanted.len()], wanted].concat();
        let axes = Vec::from_iter((0..shape.len()).filter(|&axis| shape[axis] != given[axis]));
        let sum = match axes.is_empty() {
            true => x,
            false => {
                let (op, format) = (Op::Reduce(Reduction::Sum, axes), self.format);
                self.graph.add(Step { op, operands: vec![x], shape, complex, format })
            }
        };
        self.graph.view(Op::Reshape, sum, wanted.into())
    }

    /// A linear step like another, of a new operand.
    pub fn like(&mut self, step: &Step, operand: StepId) -> StepId {
        match step.op {
            Op::Transform(_) | Op::Reduce(..) => self.graph.add(Step {
                operands: vec![operand],
                format: self.format,
                ..step.clone()
            }),
            _ => self.graph.view(step.op.clone(), operand, step.shape.clone()),
        }
    }
}

impl Function {
    /// One more input, of floats.
    pub fn add_input(&mut self, shape: Vec<usize>, dtype: Dtype) -> StepId {
        self.inputs.push((shape.clone(), dtype));
        self.graph.source(Op::Input(self.inputs.len() - 1), shape, dtype.complex, dtype.format)
    }

    /// A derivative as a result. One that nothing leads to is zero.
    pub fn result(
        &mut self,
        derivative: Option<StepId>,
        shape: &[usize],
        dtype: Dtype,
    ) -> (StepId, Dtype) {
        (derivative.unwrap_or_else(|| self.graph.zeros(shape.into(), dtype.complex)), dtype)
    }
}
