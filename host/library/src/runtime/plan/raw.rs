//! Runs on memory and streams that belong to another CUDA library.

use super::Plan;
use crate::backend::cuda::Addresses;
use crate::{Complex, Error, Real, Result};
use std::ffi::c_void;

/// The widest load of a kernel, in bytes.
const OPERAND_ALIGNMENT: usize = 16;

impl<T: Real> Plan<T> {
    /// Queues a run on memory and a stream that belong to another CUDA library. It is in place if
    /// `input` and `output` are equal. Without `scratch`, it takes its own in stream order.
    ///
    /// An address is the lowest of its data, and a multiple of the size of its elements. Those of
    /// scratch are complex.
    ///
    /// # Safety
    /// `stream` is null or a `CUstream` of the primary context of the plan's card. Until the work is
    /// done, `input` and `output` have `batch` items on that card, and `scratch` has
    /// [`scratch_bytes`](Self::scratch_bytes). No two of them overlap, except in place.
    pub unsafe fn enqueue_raw(
        &self,
        stream: *mut c_void,
        input: u64,
        output: u64,
        scratch: Option<u64>,
        batch: usize,
    ) -> Result<()> {
        let addresses = Addresses { input, output, scratch, operand: None };
        // SAFETY: the caller's promise is the same.
        unsafe { self.enqueue_at(stream, addresses, batch) }
    }

    /// As [`enqueue_raw`](Self::enqueue_raw), with an operand that is the other library's too, at a
    /// multiple of 16 bytes. So one stream can prepare a filter's spectrum and use it, with no wait.
    ///
    /// # Safety
    /// As for `enqueue_raw`. Until the work is done, `operand` also has
    /// [`operand_len`](Self::operand_len) complex values on that card, apart from the output and scratch.
    pub unsafe fn enqueue_raw_with_operand(
        &self,
        stream: *mut c_void,
        input: u64,
        output: u64,
        scratch: Option<u64>,
        operand: u64,
        batch: usize,
    ) -> Result<()> {
        let addresses = Addresses { input, output, scratch, operand: Some(operand) };
        // SAFETY: the caller's promise is the same.
        unsafe { self.enqueue_at(stream, addresses, batch) }
    }

    /// # Safety
    /// As for [`enqueue_raw_with_operand`](Self::enqueue_raw_with_operand).
    unsafe fn enqueue_at(
        &self,
        stream: *mut c_void,
        addresses: Addresses,
        batch: usize,
    ) -> Result<()> {
        let program = self.gpu_program().ok_or(Error::WrongDevice)?;
        let Addresses { input, output, scratch, operand } = addresses;
        let data = [input, output].into_iter().zip(self.item.element_bytes());
        let others =
            [scratch.zip(Some(size_of::<Complex<T>>())), operand.zip(Some(OPERAND_ALIGNMENT))];
        for (address, alignment) in data.chain(others.into_iter().flatten()) {
            if !address.is_multiple_of(alignment as u64) {
                return Err(Error::Misaligned { address, alignment });
            }
        }
        self.check_in_place(input == output && batch > 0)?;
        // SAFETY: the caller's promise is the same.
        self.device.making_room(|| unsafe {
            program.enqueue_raw(stream, &self.bindings, addresses, batch)
        })
    }
}
