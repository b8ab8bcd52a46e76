//! A convolution that has been checked, as each method takes it.

use super::geometry::Geometry;
use super::options::Operation;
use crate::program::Value;
use crate::{Format, Layout};

#[derive(Clone, Debug)]
pub struct Operands {
    pub signal: Layout,
    pub filter: Layout,
    pub result: Layout,
    /// Those along which there is anything to add up, in ascending order. There is at least one.
    pub axes: Vec<Geometry>,
    pub operation: Operation,
    pub precision: Format,
}

impl Operands {
    /// Whether the transforms are real. They then halve the last of the axes.
    pub fn are_real(&self) -> bool {
        !self.result.extent.complex
    }

    pub fn is_phase_correlation(&self) -> bool {
        self.operation == Operation::PhaseCorrelate
    }

    /// A correlation is a convolution with the filter reversed and conjugated.
    pub fn orient<'p>(&self, filter: Value<'p>) -> Value<'p> {
        if self.operation == Operation::Convolve {
            return filter;
        }
        let reversed = self.axes.iter().fold(filter, |filter, along| filter.flip(along.axis));
        if filter.is_complex() { reversed.conj() } else { reversed }
    }
}
