//! Scratch for a run that is given none. It is lent in stream order, so that one plan can run on two
//! streams at once, and some of it is kept for the next run.

use super::driver::capture::{self, Graph};
use super::memory::no_room;
use super::store::Store;
use super::{Allocation, Gpu};
use crate::Result;
use cust::sys::CUstream;
use std::sync::Arc;

const WHAT: &str = "a run's scratch";

/// Gives `run` the address of so many bytes, for the work that it queues on `stream`.
///
/// # Safety
/// The card's context is current, `stream` is one of its streams, and `graph` is what captures that.
pub unsafe fn lend(
    gpu: &Arc<Gpu>,
    bytes: usize,
    stream: CUstream,
    graph: Option<&Graph>,
    run: impl FnOnce(u64) -> Result<()>,
) -> Result<()> {
    if bytes == 0 {
        return run(0);
    }
    if bytes > gpu.card.memory {
        return Err(no_room(gpu, WHAT, bytes));
    }
    capture::aside(|| {
        let lent = match (&*gpu.scratch, graph) {
            // SAFETY: the caller's promise is the same.
            (Store::Pool(pool), _) => unsafe { pool.lend(bytes, stream, run) },
            // SAFETY: as above, and nothing captures the stream.
            (Store::Spare(spare), None) => unsafe { spare.lend(bytes, stream, run) },
            // A graph may run at any time, so it gets memory that nothing else uses.
            (Store::Spare(_), Some(graph)) => {
                let memory = Allocation::unfilled(gpu, WHAT, bytes)?;
                let address = memory.address();
                graph.hold(gpu.card.index, memory).map(|()| run(address))
            }
        };
        match lent {
            Err(error) if error.is_out_of_memory() => Err(no_room(gpu, WHAT, bytes)),
            lent => lent?,
        }
    })
}
