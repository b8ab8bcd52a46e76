//! Launches a kernel of one's own on a card.

use super::Queue;
use super::driver::capture::Graph;
use super::driver::launch;
use crate::backend::parameters::Parameters;
use crate::program::launch_config::Geometry;
use crate::{Error, Result};
use gpu_std::launch::{Invocation, Lent};

/// # Safety
/// The kernel is sound with these arguments and this geometry, and its PTX was compiled from it.
pub unsafe fn launch(queue: &Queue, invocation: Invocation, geometry: Geometry) -> Result<()> {
    let (gpu, Invocation { entry, ptx, arguments, .. }) = (queue.gpu(), invocation);
    let parameters = Parameters::new(arguments, |_, _, lent| match lent {
        Lent::Card { card, address } if card == gpu.card.index => Ok(address),
        _ => Err(Error::WrongDevice),
    })?;
    let most_shared = gpu.card.limits.shared_per_block as usize;
    Error::check_range(
        "a block's dynamic shared memory on this card",
        geometry.shared_bytes as usize,
        0..=most_shared,
    )?;
    if geometry.block_count() == 0 {
        return Ok(());
    }
    gpu.visit(|| {
        let sizes = parameters.sizes().collect();
        let function =
            gpu.loaded.function(&gpu.driver, (ptx, entry), sizes, geometry.shared_bytes)?;
        // SAFETY: the stream belongs to the context, which is current to the end of the closure.
        if let Some(graph) = unsafe { Graph::capturing(queue.handle()) }? {
            graph.hold(gpu.card.index, gpu.clone())?;
        }
        let pointers = parameters.pointers();
        // SAFETY: the parameters have the sizes that the function takes, and the caller vouches for the rest.
        Ok(unsafe {
            launch::in_turn(function, geometry, queue.handle(), pointers.as_ptr().cast())
        }?)
    })
}
