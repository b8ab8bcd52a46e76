//! Scratch for a run that is given none. It is lent in stream order, so that one plan can run on two
//! streams at once, and some of it is kept for the next run.

use super::capture::{self, Graph};
use super::memory::no_room;
use super::pool::Pool;
use super::spare::Spare;
use super::{Allocation, Card, Gpu, GpuError};
use crate::Result;
use cust::sys::{CUdevice, CUstream};
use std::sync::Arc;

/// The card has this many times the memory that we keep between runs. On an H100, that covers the scratch of
/// 2 GiB of data. A run of 2^20 points and a wait take 29 µs with kept scratch, and 135 µs with new.
const CARD_OVER_CAP: usize = 32;

const WHAT: &str = "a run's scratch";

/// Where a card's scratch comes from. Make it, use it and drop it with the card's context current.
#[derive(Debug)]
pub enum Store {
    Pool(Pool),
    Spare(Spare),
}

impl Store {
    /// A card that has pools may still refuse one, as each takes a large range of addresses.
    pub fn new(device: CUdevice, card: &Card) -> Self {
        let cap = card.memory / CARD_OVER_CAP;
        let pool = card.has_pools.then(|| Pool::new(device, cap).ok()).flatten();
        pool.map_or_else(|| Self::Spare(Spare::new(cap)), Self::Pool)
    }

    /// What it keeps for later runs, and the driver does not count as free.
    pub fn idle_bytes(&self) -> Result<usize, GpuError> {
        match self {
            Self::Pool(pool) => capture::aside(|| pool.idle_bytes()),
            Self::Spare(spare) => Ok(spare.idle_bytes()),
        }
    }

    /// Gives all of that back. It may wait for the card.
    pub fn empty(&self) -> Result<(), GpuError> {
        match self {
            Self::Pool(pool) => pool.empty()?,
            Self::Spare(spare) => spare.empty(),
        }
        Ok(())
    }
}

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
                graph.hold(gpu, memory).map(|()| run(address))
            }
        };
        match lent {
            Err(error) if error.is_out_of_memory() => Err(no_room(gpu, WHAT, bytes)),
            lent => lent?,
        }
    })
}
