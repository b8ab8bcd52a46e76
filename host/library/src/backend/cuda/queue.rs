//! A CUDA stream.

use super::context::Owned;
use super::driver::error::Attempt;
use super::{Allocation, Gpu};
use crate::program::error::check_same_length;
use crate::{Error, GpuError, Result};
use cust::error::CudaError;
use cust::event::{Event, EventFlags};
use cust::stream::{Stream, StreamFlags};
use cust::sys::{self, CUstream};
use std::sync::Arc;
use std::time::Duration;

#[derive(Debug)]
pub struct Queue(Owned<Stream>);

impl Queue {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self, GpuError> {
        Owned::new(gpu, || Stream::new(StreamFlags::DEFAULT, None).attempting("make a stream"))
            .map(Self)
    }

    pub fn gpu(&self) -> &Arc<Gpu> {
        &self.0.gpu
    }

    pub fn handle(&self) -> CUstream {
        self.0.as_inner()
    }

    /// A stream knows its context, so that is made current only for a driver that insists. It would add 2%
    /// to the time of a small transform.
    pub fn synchronize(&self) -> Result<(), GpuError> {
        const ACTION: &str = "finish its work";
        match self.0.synchronize() {
            Err(CudaError::InvalidContext) => {
                self.gpu().enter(|| self.0.synchronize().attempting(ACTION))
            }
            outcome => outcome.attempting(ACTION),
        }
    }

    pub fn copy(&self, source: &Allocation, target: &mut Allocation) -> Result<()> {
        self.gpu().check_same(source.gpu())?;
        self.gpu().check_same(target.gpu())?;
        check_same_length(source.bytes(), target.bytes())?;
        if source.bytes() == 0 {
            return Ok(());
        }
        Ok(self.gpu().enter(|| {
            // SAFETY: both hold this many bytes, and neither is freed before the card is idle.
            unsafe {
                sys::cuMemcpyDtoDAsync_v2(
                    target.address(),
                    source.address(),
                    source.bytes(),
                    self.handle(),
                )
            }
            .attempting("copy")
        })?)
    }

    /// Times each of `runs` calls of `enqueue` between device events, with no wait between them.
    pub fn time<E: From<Error>>(
        &self,
        runs: usize,
        mut enqueue: impl FnMut() -> Result<(), E>,
    ) -> Result<Vec<Duration>, E> {
        const ACTION: &str = "time its work";
        let events = Owned::new(&self.0.gpu, || {
            (0..=runs)
                .map(|_| Ok(Event::new(EventFlags::DEFAULT).attempting(ACTION)?))
                .collect::<Result<Vec<_>>>()
        })?;
        let record = |event: &Event| {
            self.gpu().enter::<_, Error>(|| Ok(event.record(&self.0).attempting(ACTION)?))
        };
        record(&events[0])?;
        for event in &events[1..] {
            enqueue()?;
            record(event)?;
        }
        Ok(self.gpu().enter(|| {
            self.synchronize()?;
            events
                .windows(2)
                .map(|pair| Ok(pair[1].elapsed(&pair[0]).attempting(ACTION)?))
                .collect::<Result<_>>()
        })?)
    }
}
