//! The operations of a traced function, as Python records them.

use super::arrays::Array;
use super::dtype::Dtype;
use super::function::Function;
use super::graph::{Graph, Move, Op};
use super::integers::Range;
use super::ufuncs;
use crate::fft::{Problem, Transform};
use crate::names::named;
use numpy::PyReadonlyArray1;
use ptxfft::program::Reduction::{ArgMax, ArgMin, Max, Mean, Min, Sum};
use ptxfft::program::common_shape;
use ptxfft::{Complex, Format};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyInt, PyTuple};

/// An array of a trace. Python keeps it to the trace that made it.
#[pyclass(frozen, module = "ptxfft._native")]
pub struct Node {
    array: Array,
    shape: Vec<usize>,
}

#[pyclass(module = "ptxfft._native")]
#[derive(Default)]
pub struct Trace {
    graph: Graph,
    /// All of the function but its steps and results.
    sources: Function,
}

#[pymethods]
impl Node {
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.shape)
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        self.array.dtype.name()
    }
}

#[pymethods]
impl Trace {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn input(&mut self, shape: Vec<usize>, dtype: &str) -> PyResult<Node> {
        let (op, stored) = (Op::Input(self.sources.inputs.len()), Dtype::stored(dtype)?);
        self.sources.inputs.push((shape.clone(), stored));
        let dtype = if stored.complex { stored.promote(Dtype::FLOAT32) } else { stored };
        let step = |format| self.graph.source(op, shape, dtype.complex, format);
        let array = Array::given(dtype, Range::of(dtype), step);
        Ok(self.node(array))
    }

    fn scalar(&mut self, dtype: &str, weak: bool, imaginary: bool) -> PyResult<Node> {
        let (op, dtype) = (Op::Scalar(self.sources.imaginary.len()), Dtype::named(dtype)?);
        self.sources.imaginary.push(imaginary);
        let array = Array::given(dtype, Range::of(dtype), |format| {
            let step = self.graph.source(op, Vec::new(), dtype.complex && !imaginary, format);
            if imaginary { self.graph.on_imaginary_axis(step) } else { step }
        });
        Ok(self.node(Array { weak, ..array }))
    }

    fn number(&mut self, value: &Bound<PyAny>) -> PyResult<Node> {
        let dtype = match value {
            _ if value.is_instance_of::<PyBool>() => Dtype::BOOL,
            _ if value.is_instance_of::<PyInt>() => Dtype::INT64,
            _ if value.is_instance_of::<PyComplex>() => Dtype::COMPLEX128,
            _ => Dtype::FLOAT64,
        };
        let Complex { re, im } = value.extract()?;
        let array = self.numbers(&[re, im][..1 + usize::from(dtype.complex)], Vec::new(), dtype);
        Ok(self.node(Array { weak: dtype != Dtype::BOOL, ..array }))
    }

    fn constant(
        &mut self,
        numbers: PyReadonlyArray1<f64>,
        shape: Vec<usize>,
        dtype: &str,
    ) -> PyResult<Node> {
        let (numbers, dtype) = (numbers.as_slice()?, Dtype::named(dtype)?);
        let count = shape.iter().product::<usize>() << usize::from(dtype.complex);
        require(numbers.len() == count, || format!("{shape:?} has {count} numbers"))?;
        let array = self.numbers(numbers, shape, dtype);
        Ok(self.node(array))
    }

    fn cast(&mut self, node: &Node, dtype: &str) -> PyResult<Node> {
        self.graph.cast(node.array, Dtype::named(dtype)?).map(|array| self.node(array))
    }

    fn apply(&mut self, name: &str, operands: Vec<PyRef<Node>>) -> PyResult<Node> {
        let operands: Vec<_> = operands.iter().map(|node| node.array).collect();
        ufuncs::apply(&mut self.graph, name, &operands).map(|array| self.node(array))
    }

    fn reduce(
        &mut self,
        name: &str,
        node: &Node,
        mut axes: Vec<usize>,
        dtype: Option<&str>,
    ) -> PyResult<Node> {
        let how = named(
            "the reduction",
            name,
            &[Sum, Mean, Max, Min, ArgMax, ArgMin].map(|it| (it.name(), it)),
        )?;
        node.check_axes(&axes)?;
        axes.sort_unstable();
        let dtype = dtype.map(Dtype::named).transpose()?;
        self.graph.reduce(how, node.array, axes, dtype).map(|array| self.node(array))
    }

    fn transform(&mut self, node: &Node, problem: Problem) -> PyResult<Node> {
        self.graph.transform(node.array, Transform::new(problem)?).map(|array| self.node(array))
    }

    fn slice(
        &mut self,
        node: &Node,
        axis: usize,
        start: isize,
        step: isize,
        length: usize,
    ) -> PyResult<Node> {
        let step = if length > 1 { step } else { 1 };
        self.along(node, axis, Move::Slice { start: start.max(0) as usize, step }, |_| length)
    }

    fn pad(&mut self, node: &Node, axis: usize, before: usize, after: usize) -> PyResult<Node> {
        self.along(node, axis, Move::Pad { before }, |it| {
            it.saturating_add(before).saturating_add(after)
        })
    }

    fn roll(&mut self, node: &Node, axis: usize, shift: isize) -> PyResult<Node> {
        let length = node.shape.get(axis).map_or(0, |&length| length as isize);
        let shift = shift.checked_rem_euclid(length).unwrap_or(0);
        self.along(node, axis, Move::Roll { shift }, |length| length)
    }

    fn permute(&mut self, node: &Node, order: Vec<usize>) -> PyResult<Node> {
        require(order.len() == node.shape.len(), || "axes don't match array".into())?;
        node.check_axes(&order)?;
        let shape = order.iter().map(|&axis| node.shape[axis]).collect();
        Ok(self.view(node, Op::Permute(order), shape))
    }

    fn reshape(&mut self, node: &Node, shape: Vec<usize>) -> PyResult<Node> {
        let [size, wanted] =
            [&node.shape, &shape].map(|it| it.iter().fold(1, |n, &it| it.saturating_mul(n)));
        require(size == wanted, || {
            format!("cannot reshape array of size {size} into shape {shape:?}")
        })?;
        Ok(self.view(node, Op::Reshape, shape))
    }

    fn broadcast(&mut self, node: &Node, shape: Vec<usize>) -> PyResult<Node> {
        let fits = common_shape(&node.shape, &shape).is_ok_and(|common| common == shape);
        require(fits, || format!("cannot broadcast shape {:?} to {shape:?}", node.shape))?;
        Ok(self.view(node, Op::Broadcast, shape))
    }

    fn frames(&mut self, node: &Node, axis: usize, length: usize, hop: usize) -> PyResult<Node> {
        node.check_axes(&[axis])?;
        let (mut shape, whole) = (node.shape.clone(), node.shape[axis]);
        let message =
            || format!("{whole} elements have no frames of {length} that are {hop} apart");
        require(hop > 0 && (1..=whole).contains(&length), message)?;
        shape.splice(axis..=axis, [(whole - length) / hop + 1, length]);
        Ok(self.view(node, Op::Frames { axis, hop }, shape))
    }

    fn overlap_add(&mut self, node: &Node, axis: usize, hop: usize) -> PyResult<Node> {
        node.check_axes(&[axis, axis + 1])?;
        let (mut shape, count, length) =
            (node.shape.clone(), node.shape[axis], node.shape[axis + 1]);
        let is_valid = hop > 0 && count > 0 && node.array.dtype.is_inexact();
        require(is_valid, || "an overlap-add needs a hop, and frames of floats".into())?;
        shape.splice(axis..=axis + 1, [hop.saturating_mul(count - 1).saturating_add(length)]);
        Ok(self.view(node, Op::OverlapAdd { axis, hop }, shape))
    }

    fn finish(&self, results: Vec<PyRef<Node>>, dtypes: Vec<String>) -> PyResult<Function> {
        let result = |(node, dtype): (&PyRef<Node>, &String)| {
            let array = if node.shape.contains(&0) { node.array } else { node.array.exact()? };
            Ok((array.step, Dtype::stored(dtype)?))
        };
        let results = results.iter().zip(&dtypes).map(result).collect::<PyResult<_>>()?;
        Ok(Function { graph: self.graph.clone(), results, ..self.sources.clone() })
    }
}

impl Trace {
    fn node(&self, array: Array) -> Node {
        Node { array, shape: self.graph.steps[array.step].shape.clone() }
    }

    /// A single element stays a number, which the simplifier can see.
    fn numbers(&mut self, numbers: &[f64], shape: Vec<usize>, dtype: Dtype) -> Array {
        let range = if dtype.is_inexact() {
            Range::of(dtype)
        } else {
            Range::around(numbers.iter().copied())
        };
        let (graph, constants) = (&mut self.graph, &mut self.sources.constants);
        Array::given(dtype, range, |format: Format| match *numbers {
            [value] if shape.is_empty() => graph.number(value),
            [re, im] if shape.is_empty() => {
                let [re, im] = [re, im].map(|part| graph.number(part));
                graph.complex(re, im)
            }
            _ => {
                constants.push(numbers.into());
                graph.source(Op::Constant(constants.len() - 1), shape, dtype.complex, format)
            }
        })
    }

    fn along(
        &mut self,
        node: &Node,
        axis: usize,
        how: Move,
        length: impl Fn(usize) -> usize,
    ) -> PyResult<Node> {
        node.check_axes(&[axis])?;
        let mut shape = node.shape.clone();
        shape[axis] = length(shape[axis]);
        Ok(self.view(node, Op::Along(axis, how), shape))
    }

    fn view(&mut self, node: &Node, op: Op, shape: Vec<usize>) -> Node {
        let step = self.graph.view(op, node.array.step, shape);
        self.node(Array { step, weak: false, ..node.array })
    }
}

impl Node {
    fn check_axes(&self, axes: &[usize]) -> PyResult<()> {
        let is_new =
            |(at, axis): (usize, &usize)| *axis < self.shape.len() && !axes[..at].contains(axis);
        let message = || format!("{axes:?} are not distinct axes of shape {:?}", self.shape);
        require(axes.iter().enumerate().all(is_new), message)
    }
}

fn require(holds: bool, message: impl FnOnce() -> String) -> PyResult<()> {
    if holds { Ok(()) } else { Err(PyValueError::new_err(message())) }
}
