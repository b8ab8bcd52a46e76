//! Runs a kernel of one's own in the simulator, on copies of its buffers.

use super::memory::{error_of, kept};
use crate::backend::parameters::Parameters;
use crate::program::launch_config::Geometry;
use crate::{Error, Result, host_memory};
use gpu_std::launch::{self, Form, Invocation, Lent};
use gpu_std::sim::{self, Fault, Guarded};
use std::ops::RangeInclusive;

/// On each side of a buffer that raw pointers reach, which has guards of its own size. The least is
/// what a block of the widest elements overruns by, if it lacks its test of the index.
const GUARD_BYTES: RangeInclusive<usize> = 16 << 10..=16 << 20;

/// Where a buffer is during the launch.
enum Place {
    /// At this address of the simulator's memory.
    Checked(u64),
    Unchecked(Guarded),
}

/// The buffers stay as they were if the kernel is at fault.
///
/// # Safety
/// The kernel's raw pointers stay inside their buffers or the guards around them.
#[allow(unsafe_code)]
pub unsafe fn launch(invocation: Invocation, geometry: Geometry) -> Result<()> {
    let Invocation { entry: name, arguments, simulate, .. } = invocation;
    if geometry.block_count() > u32::MAX.into() {
        let (what, given) =
            ("the number of blocks in the simulator", geometry.block_count() as usize);
        return Error::check_range(what, given, 0..=u32::MAX as usize);
    }
    let (mut memory, mut copies) = (sim::Memory::default(), Vec::new());
    let parameters = Parameters::new(arguments, |parameter, form, lent| {
        let (address, copy) = copy_in(&mut memory, parameter, form, &lent)?;
        copies.push((lent, copy));
        Ok(address)
    })?;

    let (pointers, Geometry { blocks, threads, shared_bytes }) = (parameters.pointers(), geometry);
    // SAFETY: the kernel's `call` typed the arguments, and the caller vouches for what it does with them.
    let thread = || unsafe { simulate(launch::Parameters(pointers.iter())) };
    let shape = sim::Launch { name, blocks, cluster: 1, threads, shared_bytes };
    sim::launch(shape, &mut memory, None, &thread).map_err(error_of)?;

    for (_, copy) in &copies {
        if let Place::Unchecked(guarded) = copy {
            guarded.check().map_err(|cause| error_of(Fault::after(name, cause)))?;
        }
    }
    for (lent, copy) in copies {
        match (lent, copy) {
            (Lent::HostMut(bytes), Place::Checked(address)) => {
                bytes.copy_from_slice(memory.contents(address))
            }
            (Lent::HostMut(bytes), Place::Unchecked(mut guarded)) => {
                bytes.copy_from_slice(guarded.bytes())
            }
            _ => {}
        }
    }
    Ok(())
}

/// Also returns the address that the kernel is given.
fn copy_in(
    memory: &mut sim::Memory,
    parameter: &str,
    form: Form,
    lent: &Lent,
) -> Result<(u64, Place)> {
    let (bytes, is_writable) = match lent {
        Lent::Host(bytes) => (*bytes, false),
        Lent::HostMut(bytes) => (&**bytes, form != Form::Table),
        Lent::Card { .. } => return Err(Error::WrongDevice),
    };
    let (name, no_room) = (kept(format!("`{parameter}`")), || host_memory::no_room(bytes.len()));
    if let Form::Global | Form::Table = form {
        let address =
            memory.add(name, host_memory::concat(&[bytes])?, is_writable).ok_or_else(no_room)?;
        return Ok((address, Place::Checked(address)));
    }
    let guard = bytes.len().clamp(*GUARD_BYTES.start(), *GUARD_BYTES.end());
    let mut guarded = Guarded::new(name, bytes.len(), guard).ok_or_else(no_room)?;
    guarded.bytes().copy_from_slice(bytes);
    Ok((guarded.pointer().expose_provenance() as u64, Place::Unchecked(guarded)))
}
