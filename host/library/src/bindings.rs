//! What a plan's runs are given besides their data.

use crate::{Buffer, Complex, Real, Result};
use rustfft_nd::Stop;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

#[derive(Clone)]
pub struct Bindings<T> {
    /// The number of a run's first item in its stream. It wraps around.
    pub start: u64,
    /// Values that all items share.
    pub operand: Option<Arc<Buffer<Complex<T>>>>,
    /// Another thread sets it to end a run on the host's data.
    pub stop: Option<Arc<AtomicBool>>,
}

impl<T: Real> Bindings<T> {
    pub const NONE: Self = Self { start: 0, operand: None, stop: None };

    /// Those of a run that starts so many items later.
    pub fn after(&self, items: usize) -> Self {
        Self { start: self.start.wrapping_add(items as u64), ..self.clone() }
    }

    pub fn stop(&self) -> Stop<'_> {
        Stop(self.stop.as_deref())
    }

    /// The operand, which is empty if there is none, for the CPU or the simulator.
    pub fn host_operand(&self) -> Result<&[Complex<T>]> {
        self.operand.as_deref().map_or(Ok(&[]), Buffer::host_slice)
    }
}
