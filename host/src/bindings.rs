//! What a plan's runs are given besides their data.

use crate::{Buffer, Complex, Real, Result};
use std::sync::Arc;

#[derive(Clone)]
pub struct Bindings<T> {
    /// The number of a run's first item in its stream. It wraps around.
    pub start: u64,
    /// Values that all items share.
    pub operand: Option<Arc<Buffer<Complex<T>>>>,
}

impl<T: Real> Bindings<T> {
    pub const NONE: Self = Self { start: 0, operand: None };

    /// Those of a run that starts so many items later.
    pub fn after(&self, items: usize) -> Self {
        Self { start: self.start.wrapping_add(items as u64), ..self.clone() }
    }

    /// The operand, which is empty if there is none, for the CPU or the simulator.
    pub fn host_operand(&self) -> Result<&[Complex<T>]> {
        self.operand.as_deref().map_or(Ok(&[]), Buffer::host_slice)
    }
}
