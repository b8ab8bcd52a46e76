//! A stream with pinned memory, through which one thread moves the host's data to a card and back.

use super::driver::error::Attempt;
use super::driver::loader::check_not_inherited;
use super::pinned::Pinned;
use super::{Allocation, Gpu, Queue};
use crate::Result;
use cust::sys;
use std::ops::Range;
use std::sync::Arc;

/// What is sent starts at a multiple of this in the pinned memory, so it is aligned for any number.
const ALIGNMENT: usize = 64;

/// Its copies are queued one after another in its pinned memory, and it waits only when that is full.
#[derive(Debug)]
pub struct Lane {
    queue: Queue,
    pinned: Pinned,
    /// How far the pinned memory may still be read by the card, and how far written.
    sending: usize,
    fetching: usize,
}

impl Lane {
    /// With so many bytes of pinned memory.
    pub fn new(gpu: &Arc<Gpu>, capacity: usize) -> Result<Self> {
        let (queue, pinned) = (Queue::new(gpu)?, Pinned::zeroed(gpu, capacity)?);
        Ok(Self { queue, pinned, sending: 0, fetching: 0 })
    }

    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// The most that it sends at once, or fetches between two waits.
    pub fn capacity(&self) -> usize {
        self.pinned.len()
    }

    /// What it can still fetch before it must [`wait`](Self::wait).
    pub fn room_to_fetch(&self) -> usize {
        self.capacity() - self.fetching
    }

    /// Queues a copy to some bytes of `target`, of what `fill` puts in the pinned memory.
    pub fn send(
        &mut self,
        target: &Allocation,
        range: Range<usize>,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        // A forked child may lack the pinned pages.
        check_not_inherited()?;
        let (to, len) = (self.address(target, &range)?, range.len());
        if self.fetching > 0 || self.sending + len > self.capacity() {
            self.wait()?;
        }
        // SAFETY: the card uses only what lies before `sending`.
        let bytes = unsafe { self.pinned.bytes_mut(self.sending..self.sending + len) };
        fill(bytes)?;
        self.sending = (self.sending + len).next_multiple_of(ALIGNMENT);
        let (from, stream) = (bytes.as_ptr().cast(), self.queue.handle());
        // SAFETY: both hold this many bytes, and neither is freed before the card is idle.
        let copy = || unsafe { sys::cuMemcpyHtoDAsync_v2(to, from, len, stream) };
        Ok(self.queue.gpu().visit(|| copy().attempting("take data from the host"))?)
    }

    /// Queues a copy of some bytes of `source`. It may overwrite what was sent, as the stream keeps its order.
    pub fn fetch(&mut self, source: &Allocation, range: Range<usize>) -> Result<()> {
        let (from, len) = (self.address(source, &range)?, range.len());
        let to = self.pinned.address(self.fetching..self.fetching + len).cast();
        self.fetching += len;
        // SAFETY: both hold this many bytes, and neither is freed before the card is idle.
        let copy = || unsafe { sys::cuMemcpyDtoHAsync_v2(to, from, len, self.queue.handle()) };
        Ok(self.queue.gpu().visit(|| copy().attempting("return the data"))?)
    }

    /// Waits for its stream alone. Returns all that was fetched since the last wait, end to end.
    pub fn wait(&mut self) -> Result<&[u8]> {
        self.queue.synchronize()?;
        let fetched = 0..self.fetching;
        (self.sending, self.fetching) = (0, 0);
        // SAFETY: no copy is queued, and none can be while the result is borrowed.
        Ok(unsafe { self.pinned.bytes_mut(fetched) })
    }

    /// Whether it has queued no copy since its last wait.
    pub fn is_idle(&self) -> bool {
        self.sending == 0 && self.fetching == 0
    }

    fn address(&self, memory: &Allocation, range: &Range<usize>) -> Result<u64> {
        self.queue.gpu().check_same(memory.gpu())?;
        assert!(range.end <= memory.bytes());
        Ok(memory.address() + range.start as u64)
    }
}
