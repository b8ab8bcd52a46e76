//! The lanes and the device memory that a card keeps between runs on the host's data.
//!
//! Pinning memory, making a stream and allocating on the card each take longer than a small run.

use crate::Result;
use crate::backend::cuda::per_card::PerCard;
use crate::backend::cuda::{Allocation, Gpu, Lane, check_not_inherited};
use std::convert::Infallible;
use std::mem::take;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// One core copies at about a sixth of the bus's speed, and more slowly into pages that it must fault in.
pub const MOST_LANES: usize = 16;
/// The pinned memory of a lane. It is less on a card that is not 64 times as large, where pieces are too.
const LANE_BYTES: usize = 2 << 20;
const CARD_OVER_LANE: usize = 64;
/// The card has this many times the memory that is kept, as for its scratch.
const CARD_OVER_CAP: usize = 32;

/// All devices of a card share it.
#[derive(Debug)]
pub struct Depot {
    pub gpu: Arc<Gpu>,
    idle: Mutex<Idle>,
}

/// Dropping any of it waits for the card, so that is never done under the lock.
#[derive(Debug, Default)]
struct Idle {
    lanes: Vec<Lane>,
    /// The latest is last. There are several if runs have overlapped.
    memory: Vec<Allocation>,
}

impl Depot {
    pub fn of(gpu: Arc<Gpu>) -> Arc<Self> {
        static OPEN: PerCard<Depot> = PerCard::new();
        let index = gpu.card.index;
        let new = || Ok(Arc::new(Self { gpu, idle: Mutex::default() }));
        let Ok(depot) = OPEN.get_or_make::<Infallible>(index, new);
        depot
    }

    /// The pinned memory of each lane.
    pub fn lane_bytes(&self) -> usize {
        LANE_BYTES.min(self.gpu.card.memory / CARD_OVER_LANE)
    }

    /// The most device memory that it keeps.
    pub fn cap(&self) -> usize {
        self.gpu.card.memory / CARD_OVER_CAP
    }

    /// Lends a lane, and waits for what `work` leaves on it. After a failure, that may be a launch.
    pub fn with_lane(&self, work: impl FnOnce(&mut Lane) -> Result<()>) -> Result<()> {
        let kept = self.lock()?.lanes.pop();
        let mut lane = kept.map_or_else(|| Lane::new(&self.gpu, self.lane_bytes()), Ok)?;
        let outcome = self.gpu.visit(|| work(&mut lane));
        if (outcome.is_err() || !lane.is_idle())
            && let Err(failure) = lane.wait()
        {
            return outcome.and(Err(failure));
        }
        let mut idle = self.lock()?;
        if idle.lanes.len() < MOST_LANES {
            idle.lanes.push(lane);
        }
        outcome
    }

    /// The smallest memory that it keeps of at least so many bytes.
    pub fn take(&self, bytes: usize) -> Result<Option<Allocation>> {
        let memory = &mut self.lock()?.memory;
        let fitting = (0..memory.len()).filter(|&at| memory[at].bytes() >= bytes);
        Ok(fitting.min_by_key(|&at| memory[at].bytes()).map(|at| memory.remove(at)))
    }

    /// Whether it keeps memory of at least so many bytes.
    pub fn holds(&self, bytes: usize) -> Result<bool> {
        Ok(self.lock()?.memory.iter().any(|memory| memory.bytes() >= bytes))
    }

    /// Frees the memory that it has kept the longest, for which a run is about to allocate more.
    pub fn retire_oldest(&self) -> Result<()> {
        let mut idle = self.lock()?;
        let oldest = (!idle.memory.is_empty()).then(|| idle.memory.remove(0));
        drop((idle, oldest));
        Ok(())
    }

    /// Keeps memory that no queued work uses, if it fits the cap.
    pub fn keep(&self, memory: Allocation) {
        if let Ok(mut idle) = self.lock()
            && idle.bytes() + memory.bytes() <= self.cap()
        {
            idle.memory.push(memory);
        }
    }

    /// The bytes of the card that are free to us, which includes all that we keep.
    pub fn free_memory(&self) -> Result<usize> {
        Ok(self.gpu.free_memory()? + self.lock()?.bytes())
    }

    /// Frees all that no run is using.
    pub fn empty(&self) {
        drop(self.lock().map(|mut idle| take(&mut *idle)));
    }

    /// A forked child lacks the thread that may have held the lock.
    fn lock(&self) -> Result<MutexGuard<'_, Idle>> {
        check_not_inherited()?;
        Ok(self.idle.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Idle {
    fn bytes(&self) -> usize {
        self.memory.iter().map(Allocation::bytes).sum()
    }
}
