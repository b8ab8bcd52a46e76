//! A queue of work on a device.

use super::memory::MemoryMut;
use crate::backend::cuda::{Gpu, OnCard, Queue};
use crate::program::error::check_same_length;
use crate::{Buffer, Error, Result, Sample};
use std::ffi::c_void;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Work on one stream runs in order, and the call that queues it returns at once.
///
/// Work on two streams may overlap, so [`synchronize`](Self::synchronize) one before the other uses a
/// buffer that it writes. On the CPU and in the simulator, work is done before the call returns.
#[derive(Debug)]
pub struct Stream(Option<Queue>);

impl Stream {
    pub(crate) fn new(gpu: Option<&Arc<Gpu>>) -> Result<Self> {
        Ok(Self(gpu.map(Queue::new).transpose()?))
    }

    pub(crate) fn queue(&self) -> Option<&Queue> {
        self.0.as_ref()
    }

    /// Waits for everything that is queued.
    pub fn synchronize(&self) -> Result<()> {
        Ok(self.0.iter().try_for_each(Queue::synchronize)?)
    }

    /// Queues a copy between buffers of one length.
    pub fn copy<E: Sample>(&self, source: &Buffer<E>, target: &mut Buffer<E>) -> Result<()> {
        check_same_length(source.len(), target.len())?;
        match (&self.0, target.memory_mut()) {
            (Some(queue), MemoryMut::Gpu(target)) => {
                queue.copy(source.memory().allocation()?, target)
            }
            (None, MemoryMut::Host(target)) => {
                source.memory().host().map(|source| target.copy_from_slice(source))
            }
            _ => Err(Error::WrongDevice),
        }
    }

    /// How long the work takes that each of `runs` calls of `enqueue` puts on this stream. On a GPU
    /// the calls follow each other without a wait, and device events time them.
    pub fn time<E: From<Error>>(
        &self,
        runs: usize,
        mut enqueue: impl FnMut() -> Result<(), E>,
    ) -> Result<Vec<Duration>, E> {
        if let Some(queue) = &self.0 {
            return queue.time(runs, enqueue);
        }
        let run = |_| {
            let start = Instant::now();
            enqueue().map(|()| start.elapsed())
        };
        (0..runs).map(run).collect()
    }

    /// The `CUstream`, for another library, if the stream is on a GPU.
    pub fn cuda_handle(&self) -> Option<*mut c_void> {
        self.0.as_ref().map(|queue| queue.handle().cast())
    }
}
