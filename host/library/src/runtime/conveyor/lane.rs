//! The memory in which one piece at a time is read, run and returned.

use super::batch::Batch;
use crate::Result;
use crate::backend::cuda::{self, Allocation};
use crate::backend::run::{Input, Run};
use crate::host_memory::Aligned;
use crate::runtime::plan::executor::Executor;
use crate::runtime::staging::Staging;
use smallvec::smallvec;
use std::ops::Range;

pub struct Lane {
    executor: Executor,
    capacity: usize,
    memory: Memory,
}

enum Memory {
    /// With the size of the last piece's results.
    Host {
        input: Aligned,
        output: Aligned,
        result_bytes: usize,
    },
    Card {
        lane: cuda::Lane,
        memory: Allocation,
    },
}

impl Lane {
    /// For pieces of up to so many items, on the first of a plan's devices.
    pub fn new(executor: &Executor, capacity: usize) -> Result<Self> {
        let (input, output) = sizes(executor, capacity);
        let memory = match executor.executable().map(|executable| executable.gpu()) {
            Ok(gpu) => Memory::Card {
                memory: Staging::apart(executor.signature()).allocate(
                    &executor.device,
                    gpu,
                    capacity,
                )?,
                lane: cuda::Lane::new(gpu, input.max(output))?,
            },
            Err(_) => Memory::Host {
                input: Aligned::zeros(input)?,
                output: Aligned::zeros(output)?,
                result_bytes: 0,
            },
        };
        Ok(Self { executor: executor.clone(), capacity, memory })
    }

    pub fn holds(&self, items: usize) -> bool {
        items <= self.capacity
    }

    /// Reads some items of a batch, and runs them. A card only starts to.
    pub fn run(&mut self, batch: Batch, piece: Range<usize>) -> Result<()> {
        let (executor, start) = (&self.executor, batch.start.wrapping_add(piece.start as u64));
        let (input_bytes, output_bytes) = sizes(executor, piece.len());
        let read = |input: &mut [u8]| {
            (batch.read)(piece.start * executor.signature().inputs[0].pitch, input)
        };
        match &mut self.memory {
            Memory::Host { input, output, result_bytes } => {
                *result_bytes = output_bytes;
                let (input, output) = (&mut input[..input_bytes], &mut output[..output_bytes]);
                read(input)?;
                let run = executor.run_of(
                    smallvec![Input::Apart(&*input)],
                    smallvec![output],
                    piece.len(),
                );
                executor.run_on_the_host(Run { start, ..run })
            }
            Memory::Card { lane, memory } => {
                let slot = Staging::apart(executor.signature()).slot(memory, self.capacity, 0);
                lane.send(memory, slot.input(0)..slot.input(0) + input_bytes, read)?;
                let run =
                    Run::<(), ()> { start, ..Run::new(smallvec![], smallvec![], piece.len()) };
                executor.enqueue_in(&slot, lane.queue(), &run)?;
                lane.fetch(memory, slot.output(0)..slot.output(0) + output_bytes)
            }
        }
    }

    /// Waits for what the last piece gives. Ask once.
    pub fn results(&mut self) -> Result<&[u8]> {
        match &mut self.memory {
            Memory::Host { output, result_bytes, .. } => Ok(&output[..*result_bytes]),
            Memory::Card { lane, .. } => lane.wait(),
        }
    }
}

/// The bytes of so many items of the input, and of the output.
fn sizes(executor: &Executor, items: usize) -> (usize, usize) {
    let signature = executor.signature();
    (signature.bytes(signature.inputs[0], items), signature.bytes(signature.outputs[0], items))
}
