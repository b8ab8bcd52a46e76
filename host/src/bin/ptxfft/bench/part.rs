//! Copies part of a buffer, so that a batch need not cross the bus.
//!
//! The copies go through the default stream, which waits for the library's streams and they for it.

use anyhow::{Result, ensure};
use bytemuck::cast_slice_mut;
use cust::memory::{CopyDestination, DevicePointer, DeviceSlice};
use ptxfft::{Buffer, Device, Element};

/// Fills `target` with the elements from `start` on.
pub fn download<E: Element>(
    device: &Device,
    source: &Buffer<E>,
    start: usize,
    target: &mut [E],
) -> Result<()> {
    match bytes_of(source, start * size_of::<E>(), size_of_val(target))? {
        Some(part) => device.with_context(|| part.copy_to(cast_slice_mut::<E, u8>(target)))??,
        None => target.copy_from_slice(&source.to_vec()?[start..][..target.len()]),
    }
    Ok(())
}

/// Fills `target` from the start of `source`. Both are on the GPU.
pub fn copy<S: Element, E: Element>(
    device: &Device,
    source: &Buffer<S>,
    target: &mut Buffer<E>,
) -> Result<()> {
    let len = target.len() * size_of::<E>();
    let parts = bytes_of(source, 0, len)?.zip(bytes_of(target, 0, len)?);
    let (source, mut target) = parts.ok_or(ptxfft::Error::WrongDevice)?;
    Ok(device.with_context(|| target.copy_from(&source))??)
}

/// `None` if the buffer is not on a GPU.
fn bytes_of<E: Element>(
    buffer: &Buffer<E>,
    start: usize,
    len: usize,
) -> Result<Option<DeviceSlice<u8>>> {
    ensure!(start + len <= buffer.len() * size_of::<E>(), "a copy passes the end of its buffer");
    let first =
        buffer.device_address().map(|address| DevicePointer::from_raw(address + start as u64));
    // SAFETY: the bytes are within the buffer, which each caller borrows for as long as it has them.
    Ok(first.map(|first| unsafe { DeviceSlice::from_raw_parts(first, len) }))
}
