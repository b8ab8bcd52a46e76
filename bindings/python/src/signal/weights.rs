//! A window or a filter, as a part of a program or as one of its inputs.

use super::doubles;
use crate::fuse::{Batch, View};
use ptxfft::Format;
use ptxfft::program::{Builder, Value};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

#[derive(FromPyObject)]
pub enum Weights {
    /// The bytes of doubles.
    Values(PyBackedBytes),
    /// An input of the program. Fetching it from a card would wait.
    Input(View),
}

impl Weights {
    /// All items share them.
    pub fn value<'p>(&self, p: &'p Builder, precision: Format) -> PyResult<Value<'p>> {
        match self {
            Self::Values(bytes) => Ok(constant(p, &doubles(bytes)?)),
            Self::Input(view) => view.input(p, Batch { pitch: Some(0), ..Batch::ONE }, precision),
        }
    }
}

/// Equal values need no table, which for a periodogram would be as long as the signal.
pub fn constant<'p>(p: &'p Builder, values: &[f64]) -> Value<'p> {
    match values {
        [first, rest @ ..] if rest.iter().all(|value| value == first) => {
            p.constant([], &[*first]).broadcast([values.len()])
        }
        _ => p.constant([values.len()], values),
    }
}
