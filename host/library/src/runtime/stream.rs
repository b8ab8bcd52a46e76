//! A queue of work on a device.

use super::memory::MemoryMut;
use crate::backend::cuda::{self, Gpu, OnCard, Queue};
use crate::backend::simulator;
use crate::program::error::check_same_length;
use crate::{Buffer, Error, LaunchConfig, Result};
use bytemuck::Pod;
use gpu_std::launch::{Argument, Form, Invocation};
use std::ffi::c_void;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Work on one stream runs in order, and the call that queues it returns at once.
///
/// Work on two streams may overlap, so [`synchronize`](Self::synchronize) one before the other uses a
/// buffer that it writes. On the CPU and in the simulator, work is done before the call returns.
///
/// Dropping it waits for the card.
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
    pub fn copy<E: Pod>(&self, source: &Buffer<E>, target: &mut Buffer<E>) -> Result<()> {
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

    /// Queues a kernel of your own, as in `stream.launch(add::call(&a, &b, &mut sums), config)`. The first launch
    /// on a card compiles the kernel's PTX. The devices `sim` and `cpu` run it in the simulator.
    ///
    /// # Safety
    /// With these arguments and this configuration, every access of the kernel stays inside its buffer, writes
    /// only those that are lent as `&mut`, and races with no other. Every thread reaches its barriers. The PTX was
    /// compiled from the kernel.
    ///
    /// The simulator checks this for all but the accesses through slices and raw pointers.
    #[allow(unsafe_code)]
    pub unsafe fn launch(&self, invocation: Invocation, config: LaunchConfig) -> Result<()> {
        let (kernel, geometry) = (invocation.entry, config.checked(invocation.entry)?);
        for (parameter, argument) in &invocation.arguments {
            if let Argument::Array { form: Form::Reference, len: 0, .. } = argument {
                return Err(Error::EmptyReference { kernel, parameter });
            }
        }
        // SAFETY: the caller's promise is the same.
        unsafe {
            match &self.0 {
                Some(queue) => cuda::kernel::launch(queue, invocation, geometry),
                None => simulator::kernel::launch(invocation, geometry),
            }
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
