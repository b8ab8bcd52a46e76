//! Copies part of a buffer, so that a batch need not cross the bus.
//!
//! The copies go through the default stream, which waits for the library's streams and they for it.

use anyhow::{Result, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use cust::memory::{CopyDestination, DevicePointer, DeviceSlice};
use ptxfft::{Buffer, Device, Sample};

/// Fills `target` from `start` on, which counts elements of its type.
pub fn download<S: Sample, E: Sample>(
    device: &Device,
    source: &Buffer<S>,
    start: usize,
    target: &mut [E],
) -> Result<()> {
    let (start, target) = (start * size_of::<E>(), cast_slice_mut::<E, u8>(target));
    match bytes_of(source, start, target.len())? {
        Some(part) => device.with_context(|| part.copy_to(target))??,
        None => target.copy_from_slice(&cast_slice(&source.to_vec()?)[start..][..target.len()]),
    }
    Ok(())
}

/// Copies the first bytes of `source` to `target`, as many as both have.
pub fn copy<S: Sample, E: Sample>(
    device: &Device,
    source: &Buffer<S>,
    target: &mut Buffer<E>,
) -> Result<()> {
    let len = (source.len() * size_of::<S>()).min(target.len() * size_of::<E>());
    if let Some((source, mut target)) = bytes_of(source, 0, len)?.zip(bytes_of(target, 0, len)?) {
        return Ok(device.with_context(|| target.copy_from(&source))??);
    }
    let mut values = target.to_vec()?;
    download(device, source, 0, &mut cast_slice_mut::<E, u8>(&mut values)[..len])?;
    Ok(target.upload(&values)?)
}

/// `None` if the buffer is not on a GPU.
fn bytes_of<E: Sample>(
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
