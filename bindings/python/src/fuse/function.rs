//! A traced function of whole arrays, however they lie in memory.

use super::call::Call;
use super::dtype::Dtype;
use super::graph::{Graph, Op, Step, StepId};
use super::program::{Built, build};
use super::view::View;
use crate::error::exception;
use bytemuck::cast_slice;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

#[pyclass(frozen, module = "ptxfft._native")]
#[derive(Clone, Default)]
pub struct Function {
    pub graph: Graph,
    /// The shape of each, and the type that it is stored in.
    pub inputs: Vec<(Vec<usize>, Dtype)>,
    /// Whether each scalar is imaginary. The program then takes only that part.
    pub imaginary: Vec<bool>,
    /// The real numbers of each, in C order.
    pub constants: Vec<Arc<[f64]>>,
    pub results: Vec<(StepId, Dtype)>,
}

/// A shape, and the name of a dtype.
type Described = (Vec<usize>, &'static str);

#[pymethods]
impl Function {
    #[getter(inputs)]
    fn described_inputs(&self) -> Vec<Described> {
        self.inputs.iter().map(|(shape, dtype)| (shape.clone(), dtype.name())).collect()
    }

    #[getter(results)]
    fn described_results(&self) -> Vec<Described> {
        let described = |&(id, dtype): &(StepId, Dtype)| (self.shape(id).into(), dtype.name());
        self.results.iter().map(described).collect()
    }

    #[getter]
    fn reads(&self) -> Vec<usize> {
        let live = self.live();
        let steps = self.graph.steps.iter().zip(live).filter(|&(_, is_live)| is_live);
        let numbers = steps.filter_map(|(step, _)| step.op.input());
        BTreeSet::from_iter(numbers).into_iter().collect()
    }

    #[getter]
    fn nbytes(&self) -> usize {
        let constants = self.constants.iter().map(|numbers| size_of_val(&**numbers));
        // The graph also has each step as a key.
        2 * size_of_val(&*self.graph.steps) + constants.sum::<usize>()
    }

    #[getter]
    fn fingerprint(&self) -> u64 {
        let constants = Vec::from_iter(self.constants.iter().map(|it| cast_slice::<_, u8>(it)));
        let (mut hasher, ids) =
            (DefaultHasher::new(), Vec::from_iter(self.results.iter().map(|it| it.0)));
        let sides = [self.described_inputs(), self.described_results()];
        (&self.graph.steps, constants, &self.imaginary, ids, sides).hash(&mut hasher);
        hasher.finish()
    }

    fn taking(&self, taken: Vec<usize>) -> PyResult<Self> {
        check_numbers(&taken, self.inputs.len())?;
        if self.reads().iter().any(|number| !taken.contains(number)) {
            return Err(PyValueError::new_err("a function needs each input that it reads"));
        }
        let inputs = taken.iter().map(|&number| self.inputs[number].clone()).collect();
        Ok(Self {
            inputs,
            ..self.rewritten(|graph, _, mut step| {
                if let Op::Input(number) = &mut step.op {
                    *number = taken.iter().position(|it| it == number).expect("it is read");
                }
                graph.add_again(step)
            })
        })
    }

    #[pyo3(name = "tangent")]
    fn checked_tangent(&self, given: Vec<usize>, wanted: Vec<usize>) -> PyResult<Self> {
        self.check_sides(&given, &wanted)?;
        Ok(self.tangent(&given, &wanted))
    }

    #[pyo3(name = "adjoint")]
    fn checked_adjoint(
        &self,
        py: Python,
        wanted: Vec<usize>,
        given: Vec<usize>,
        kept: Vec<StepId>,
    ) -> PyResult<Self> {
        self.check_sides(&wanted, &given)?;
        check_numbers(&kept, self.graph.steps.len())?;
        Ok(py.detach(|| self.adjoint(&wanted, &given).with_inputs_for(&kept).cheapest_form()))
    }

    #[pyo3(name = "worth_keeping")]
    fn checked_worth_keeping(
        &self,
        py: Python,
        wanted: Vec<usize>,
        given: Vec<usize>,
    ) -> PyResult<Vec<StepId>> {
        self.check_sides(&wanted, &given)?;
        Ok(py.detach(|| self.worth_keeping(&wanted, &given)))
    }

    #[pyo3(name = "keeping")]
    fn checked_keeping(&self, kept: Vec<StepId>) -> PyResult<Self> {
        check_numbers(&kept, self.graph.steps.len())?;
        Ok(self.keeping(&kept))
    }

    #[pyo3(name = "vectorized")]
    fn checked_vectorized(&self, mapped: Vec<usize>, count: usize) -> PyResult<Self> {
        check_numbers(&mapped, self.inputs.len())?;
        Ok(self.vectorized(&mapped, count))
    }

    fn call(&self, py: Python, views: Vec<View>) -> PyResult<Call> {
        views.iter().try_for_each(View::check)?;
        if !views.iter().map(|view| &view.shape).eq(self.inputs.iter().map(|(shape, _)| shape)) {
            return Err(PyValueError::new_err("the arrays lack the shapes that were traced"));
        }
        Call::new(py, self.built(&views).map_err(exception)?, self.filled(), &self.imaginary)
    }
}

impl Function {
    pub fn shape(&self, id: StepId) -> &[usize] {
        &self.graph.steps[id].shape
    }

    /// Whether each step leads to a result.
    pub fn live(&self) -> Vec<bool> {
        self.graph.live(&Vec::from_iter(self.results.iter().map(|&(id, _)| id)))
    }

    /// The program for inputs that lie in these ways. There is none if every result is empty.
    pub fn built(&self, views: &[View]) -> ptxfft::Result<Option<Built>> {
        let results = Vec::from_iter(self.filled().into_iter().map(|at| self.results[at]));
        (!results.is_empty()).then(|| build(self, views, &results)).transpose()
    }

    /// The same with another graph, to which `add` adds each live step once its operands are there.
    pub fn rewritten(&self, mut add: impl FnMut(&mut Graph, StepId, Step) -> StepId) -> Self {
        let mut graph = Graph::default();
        let results = self.graph.copy_into(&mut graph, &self.results, &mut add);
        Self { graph, results, ..self.clone() }
    }

    /// The numbers of the results that have elements.
    fn filled(&self) -> Vec<usize> {
        let is_filled = |&at: &usize| !self.graph.steps[self.results[at].0].is_empty();
        (0..self.results.len()).filter(is_filled).collect()
    }

    fn check_sides(&self, inputs: &[usize], results: &[usize]) -> PyResult<()> {
        check_numbers(inputs, self.inputs.len())?;
        check_numbers(results, self.results.len())
    }
}

fn check_numbers(numbers: &[usize], count: usize) -> PyResult<()> {
    match numbers.iter().find(|&&number| number >= count) {
        Some(number) => Err(PyValueError::new_err(format!("{number} is not below {count}"))),
        None => Ok(()),
    }
}
