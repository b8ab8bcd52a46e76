//! The memory in which one piece at a time is read, run and returned.

use super::batch::Batch;
use crate::Result;
use crate::backend::cuda::{self, Pinned, Queue};
use crate::backend::run::{Input, Run};
use crate::host_memory::Aligned;
use crate::runtime::plan::executor::Executor;
use crate::runtime::staging::{Staged, Staging};
use smallvec::smallvec;
use std::ops::Range;

pub struct Lane {
    executor: Executor,
    capacity: usize,
    memory: Memory,
    /// The size of the last piece's results.
    result_bytes: usize,
}

enum Memory {
    Host { input: Aligned, output: Aligned },
    Card(Box<Card>),
}

struct Card {
    queue: Queue,
    input: Pinned,
    output: Pinned,
    staged: Staged,
}

impl Lane {
    /// For pieces of up to so many items, on the first of a plan's devices.
    pub fn new(executor: &Executor, capacity: usize) -> Result<Self> {
        let (input, output) = sizes(executor, capacity);
        let memory = match executor.executable().map(|executable| executable.gpu()) {
            Ok(gpu) => Memory::Card(Box::new(Card {
                staged: Staging::apart(executor.signature()).allocate(
                    &executor.device,
                    gpu,
                    capacity,
                )?,
                input: Pinned::zeroed(gpu, input)?,
                output: Pinned::zeroed(gpu, output)?,
                queue: Queue::new(gpu)?,
            })),
            Err(_) => {
                Memory::Host { input: Aligned::zeros(input)?, output: Aligned::zeros(output)? }
            }
        };
        Ok(Self { executor: executor.clone(), capacity, memory, result_bytes: 0 })
    }

    pub fn holds(&self, items: usize) -> bool {
        items <= self.capacity
    }

    /// Reads and runs some items of a batch, and waits for their results.
    pub fn run(&mut self, batch: Batch, piece: Range<usize>) -> Result<()> {
        let (executor, start) = (&self.executor, batch.start.wrapping_add(piece.start as u64));
        let (input_bytes, output_bytes) = sizes(executor, piece.len());
        let read = |input: &mut [u8]| {
            (batch.read)(piece.start * executor.signature().inputs[0].pitch, input)
        };
        self.result_bytes = output_bytes;
        match &mut self.memory {
            Memory::Host { input, output } => {
                let (input, output) = (&mut input[..input_bytes], &mut output[..output_bytes]);
                read(input)?;
                let run = executor.run_of(
                    smallvec![Input::Apart(&*input)],
                    smallvec![output],
                    piece.len(),
                );
                executor.run_on_the_host(Run { start, ..run })
            }
            Memory::Card(card) => {
                let Card { queue, input, output, staged } = &mut **card;
                // A forked child may lack the pinned pages.
                cuda::check_not_inherited()?;
                read(&mut input[..input_bytes])?;
                queue.upload(&input[..input_bytes], staged.input(0))?;
                let (mut run, scratch) = staged.run(piece.len())?;
                run.start = start;
                executor.enqueue_on_the_card(Some(queue), &mut { run }, scratch)?;
                queue.download(staged.output(0), &mut output[..output_bytes])
            }
        }
    }

    /// What the last piece gave.
    pub fn results(&self) -> &[u8] {
        match &self.memory {
            Memory::Host { output, .. } => &output[..self.result_bytes],
            Memory::Card(card) => &card.output[..self.result_bytes],
        }
    }
}

/// The bytes of so many items of the input, and of the output.
fn sizes(executor: &Executor, items: usize) -> (usize, usize) {
    let signature = executor.signature();
    (signature.bytes(signature.inputs[0], items), signature.bytes(signature.outputs[0], items))
}
