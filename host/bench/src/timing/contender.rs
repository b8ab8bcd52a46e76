//! Work on the device that is timed, with an output of its own.

use super::graph;
use super::latency::{Calls, Latency};
use super::median::median_ms;
use anyhow::Result;
use ptxfft::{Buffer, Device, Element, Plan, Sample, Stream};
use std::time::Duration;

/// Runs that start each turn, and are thrown away. They wake the card, and let the host get ahead of it.
pub const WARM_UP: usize = 6;
/// Timed runs in each of a contender's two turns.
pub const RUNS: usize = 5;

type Enqueue<'a, O> = dyn FnMut(&mut Buffer<O>) -> Result<()> + 'a;

pub struct Contender<'a, O> {
    enqueue: Box<Enqueue<'a, O>>,
    pub output: Buffer<O>,
    times: Vec<Duration>,
    calls: Calls,
    /// The device whose context must be current for `enqueue`.
    context: Option<&'a Device>,
}

impl<'a, O: Element> Contender<'a, O> {
    /// Queues a first run, into `len` zeros.
    pub fn new(
        device: &Device,
        len: usize,
        mut enqueue: impl FnMut(&mut Buffer<O>) -> Result<()> + 'a,
    ) -> Result<Self> {
        let mut output = device.zeros(len)?;
        enqueue(&mut output)?;
        Ok(Self {
            enqueue: Box::new(enqueue),
            output,
            times: Vec::new(),
            calls: Calls::default(),
            context: None,
        })
    }

    /// For another library, whose users have the context current and do not pay for it in each call.
    pub fn in_context(
        device: &'a Device,
        len: usize,
        enqueue: impl FnMut(&mut Buffer<O>) -> Result<()> + 'a,
    ) -> Result<Self> {
        Ok(Self {
            context: Some(device),
            ..device.with_context(|| Self::new(device, len, enqueue))??
        })
    }

    /// One of our plans. Its scratch is allocated beforehand, as cuFFT's is.
    pub fn of<I: Sample>(
        device: &Device,
        stream: &'a Stream,
        plan: &'a Plan<O::Real>,
        input: &'a Buffer<I>,
    ) -> Result<Self> {
        let batch = plan.input().batch_in(input.len())?;
        let mut scratch = plan.scratch(batch)?;
        Self::new(device, plan.output().len_of(batch), move |output| {
            Ok(plan.enqueue_with_scratch(stream, input, output, &mut scratch)?)
        })
    }

    /// Queues another run.
    pub fn enqueue(&mut self) -> Result<()> {
        within(self.context, || (self.enqueue)(&mut self.output))
    }

    /// For one that is timed call by call.
    pub fn time_in_a_graph(&mut self, device: &Device, stream: &Stream) -> Result<()> {
        self.calls.graph_us =
            Some(graph::microseconds(device, stream, || (self.enqueue)(&mut self.output))?);
        Ok(())
    }

    /// The median, if it has been timed.
    pub fn ms(&self) -> Option<f64> {
        let by_events = (!self.times.is_empty()).then(|| median_ms(self.times.clone()));
        by_events.or(self.latency().map(|latency| latency.call_us / 1e3))
    }

    /// If it has been timed call by call.
    pub fn latency(&self) -> Option<Latency> {
        self.calls.latency()
    }
}

fn within<R>(context: Option<&Device>, calls: impl FnOnce() -> Result<R>) -> Result<R> {
    match context {
        Some(device) => device.with_context(calls)?,
        None => calls(),
    }
}

/// A contender with any kind of output.
pub trait Timed {
    fn take_turn(&mut self, stream: &Stream) -> Result<()>;
}

impl<O> Timed for Contender<'_, O> {
    fn take_turn(&mut self, stream: &Stream) -> Result<()> {
        self.times
            .extend(within(self.context, || turn(stream, || (self.enqueue)(&mut self.output)))?);
        Ok(())
    }
}

impl<C: Timed> Timed for Option<C> {
    fn take_turn(&mut self, stream: &Stream) -> Result<()> {
        self.iter_mut().try_for_each(|contender| contender.take_turn(stream))
    }
}

/// A contender whose turns are timed call by call.
pub struct ByCall<'c, 'a, O>(pub Option<&'c mut Contender<'a, O>>);

impl<O> Timed for ByCall<'_, '_, O> {
    fn take_turn(&mut self, stream: &Stream) -> Result<()> {
        let Some(Contender { enqueue, output, calls, context, .. }) = &mut self.0 else {
            return Ok(());
        };
        within(*context, || calls.take_turn(stream, || enqueue(output)))
    }
}

/// The timed runs of one turn.
pub fn turn(stream: &Stream, enqueue: impl FnMut() -> Result<()>) -> Result<Vec<Duration>> {
    Ok(stream.time(WARM_UP + RUNS, enqueue)?.split_off(WARM_UP))
}

/// Gives turns there and back, so that a drift in the card's speed favours nobody.
pub fn race(stream: &Stream, contenders: &mut [&mut dyn Timed]) -> Result<()> {
    contenders.iter_mut().try_for_each(|contender| contender.take_turn(stream))?;
    contenders.iter_mut().rev().try_for_each(|contender| contender.take_turn(stream))
}
