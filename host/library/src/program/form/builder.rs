//! Where a program starts and ends.

use super::array::Array;
use super::draft::Draft;
use super::graph::{Constants, Program};
use super::value::Value;
use crate::program::host::host_memory;
use crate::recipe::Table;
use crate::{Element, Result, Sample};
use bytemuck::{Pod, cast_slice};
use gpu_std::Real;
use gpu_std::stage::TableId;
use std::cell::RefCell;

/// Builds a [`Program`]. A run takes the inputs, the scalars and the outputs each in the order in which
/// they were added here.
///
/// A program has at most 10,000 nodes, an item at most 2^40 elements, and a transformed axis at most 2^28. In
/// `f32`, `argmax` and `argmin` take at most 2^24 elements for each result. Work on shared inputs alone is done
/// once in a run.
#[derive(Debug, Default)]
pub struct Builder(RefCell<Draft>);

impl Builder {
    /// One with no nodes yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// An input in C order, with an item of this shape for each of the batch.
    pub fn input<E: Sample>(&self, shape: impl Into<Vec<usize>>) -> Value<'_> {
        self.input_from(Array::of::<E>(shape))
    }

    /// An input in C order, which all items of the batch share.
    pub fn shared<E: Sample>(&self, shape: impl Into<Vec<usize>>) -> Value<'_> {
        self.input_from(Array::of::<E>(shape).shared())
    }

    /// An input with any layout.
    pub fn input_from(&self, array: impl Into<Array>) -> Value<'_> {
        Value::new(&self.0, "input", |draft| draft.input(&array.into()))
    }

    /// A real number that each run gives.
    pub fn scalar(&self) -> Value<'_> {
        Value::new(&self.0, "scalar", |draft| draft.scalar(false))
    }

    /// A complex number that each run gives.
    pub fn complex_scalar(&self) -> Value<'_> {
        Value::new(&self.0, "scalar", |draft| draft.scalar(true))
    }

    /// An array that is part of the plan, from its elements in C order.
    pub fn constant<E: Element>(&self, shape: impl Into<Vec<usize>>, elements: &[E]) -> Value<'_> {
        Value::new(&self.0, "constant", |draft| {
            let numbers = cast_slice::<E, E::Real>(elements).iter().map(|number| number.widen());
            let numbers = host_memory::share(host_memory::collect(numbers)?)?;
            draft.constant(shape.into(), Constants(numbers), E::COMPLEX)
        })
    }

    /// The numbers from 0 to below `length`, along one axis. They take no memory.
    pub fn index(&self, length: usize) -> Value<'_> {
        Value::new(&self.0, "index", |draft| draft.index(length))
    }

    /// Adds a table for a [stage](Value::stage) to read.
    pub fn add_table<E: Pod>(&self, entries: &[E]) -> TableId {
        self.table(Table::Bytes(cast_slice(entries).to_vec()))
    }

    pub(crate) fn table(&self, table: Table) -> TableId {
        self.0.borrow_mut().table(table)
    }

    /// An output in C order. A float becomes an integer as with Rust's `as`.
    pub fn output<E: Sample>(&self, value: Value) {
        self.output_to(Array::of::<E>(value.shape()), value);
    }

    /// An output with any layout, to whose shape the value is broadcast. Its gaps stay as they were.
    pub fn output_to(&self, array: impl Into<Array>, value: Value) {
        let add = |draft: &mut Draft| draft.output(&array.into(), value.node_in(&self.0)?);
        self.0.borrow_mut().attempt("output", add);
    }

    /// The program, or its first fault, which names the node.
    pub fn build(self) -> Result<Program> {
        self.0.into_inner().finish()
    }
}
