//! Times plans on noise.

use crate::data::noise::Noise;
use anyhow::{Context, Result, ensure};
use ptxfft::{Buffer, Complex, Device, Extent, Format, Plan, Real, Stream};
use std::time::Duration;

/// Bluestein's padding takes up to this many times the data.
const SCRATCH_BATCHES: usize = 8;
const WARM_UP: usize = 2;
const RUNS: usize = 5;

/// Those of an item of the input, and of the output.
pub fn item_bytes<T>(sides: [Extent; 2]) -> [usize; 2] {
    sides.map(|side| side.pitch * side.parts() * side.format.map_or(size_of::<T>(), Format::bytes))
}

/// Noise on the card: an input, an output and scratch.
pub struct Stopwatch<T: Real> {
    device: Device,
    pub stream: Stream,
    buffers: [Buffer<T>; 3],
    /// The size of the input.
    pub bytes: usize,
    /// The time to copy it.
    copy: Duration,
}

impl<T: Real> Stopwatch<T> {
    pub fn new(device: &Device, bytes: usize) -> Result<Self> {
        let mut noise = Noise::<T>::new(device);
        let [input, output, scratch] = [1, 2, SCRATCH_BATCHES]
            .map(|batches| noise.buffer::<T>(batches * bytes / size_of::<T>()));
        let (input, output, scratch, stream) = (input?, output?, scratch?, device.stream()?);
        let mut target = device.zeros(input.len())?;
        let copy = median(stream.time(4 * RUNS, || stream.copy(&input, &mut target))?);
        Ok(Self { device: device.clone(), stream, buffers: [input, output, scratch], bytes, copy })
    }

    pub fn with_operand(&self, plan: Plan<T>) -> Result<Plan<T>> {
        match plan.operand_len() {
            0 => Ok(plan),
            len => Ok(plan.with_operand(
                self.device.upload(&vec![Complex::new(T::one(), T::one()); len])?.into(),
            )?),
        }
    }

    /// The batch must fit the buffers.
    pub fn enqueue(&self, plan: &Plan<T>, batch: usize) -> Result<()> {
        let [input, output, scratch] =
            self.buffers.each_ref().map(|buffer| buffer.device_address().expect("on a GPU"));
        let stream = self.stream.cuda_handle().context("on a GPU")?;
        // SAFETY: each buffer holds the batch, with an item to spare if they overlap.
        Ok(unsafe { plan.enqueue_raw(stream, input, output, Some(scratch), batch) }?)
    }

    /// The time of a plan, in copies of its input and output.
    pub fn copies(&self, plan: &Plan<T>) -> Result<f64> {
        let [from, to] = item_bytes::<T>([plan.input(), plan.output()]);
        let batch = (self.bytes / from.max(to / 2)
            - usize::from(plan.input().span > plan.input().pitch))
        .min(SCRATCH_BATCHES * self.bytes / plan.scratch_bytes(1).max(1));
        ensure!(batch > 0, "an item is larger than the batch");
        let time = median(self.stream.time(WARM_UP + RUNS, || self.enqueue(plan, batch))?);
        Ok(time.div_duration_f64(self.copy) * (2 * self.bytes) as f64
            / (batch * (from + to)) as f64)
    }
}

/// Of the last runs.
fn median(mut times: Vec<Duration>) -> Duration {
    let mut last = times.split_off(times.len() - RUNS);
    last.sort();
    last[RUNS / 2]
}
