//! The memory in which one piece at a time is read, run and returned.

use super::Batch;
use crate::backend::cuda::{self, Allocation, Pinned, Program, Queue};
use crate::staging::PIECE;
use crate::{Plan, Real, Result, host_memory};
use bytemuck::{cast_slice, cast_slice_mut};
use std::ops::Range;
use std::sync::Arc;

pub struct Lane<T> {
    plan: Plan<T>,
    capacity: usize,
    memory: Memory,
    /// The size of the last piece's results.
    result_bytes: usize,
}

enum Memory {
    /// The input and the output, as words so that they are aligned for any sample.
    Host([Vec<u64>; 2]),
    Card(Box<Card>),
}

struct Card {
    program: Arc<Program>,
    queue: Queue,
    /// The input and the output.
    pinned: [Pinned; 2],
    /// The same, and the scratch.
    allocations: [Allocation; 3],
}

impl<T: Real> Lane<T> {
    /// For pieces of up to so many items, on the first of a plan's devices.
    pub fn new(plan: &Plan<T>, capacity: usize) -> Result<Self> {
        let [input, output, scratch] = plan.item().bytes(capacity);
        let memory = match plan.gpu_program() {
            Some(program) => {
                let gpu = program.gpu();
                let allocate =
                    |bytes| plan.device().making_room(|| Allocation::zeroed(gpu, PIECE, bytes));
                Memory::Card(Box::new(Card {
                    allocations: [allocate(input)?, allocate(output)?, allocate(scratch)?],
                    pinned: [Pinned::zeroed(gpu, input)?, Pinned::zeroed(gpu, output)?],
                    queue: Queue::new(gpu)?,
                    program: program.clone(),
                }))
            }
            None => {
                let words = |bytes: usize| host_memory::zeros(bytes.div_ceil(size_of::<u64>()));
                Memory::Host([words(input)?, words(output)?])
            }
        };
        Ok(Self { plan: plan.clone(), capacity, memory, result_bytes: 0 })
    }

    pub fn holds(&self, items: usize) -> bool {
        items <= self.capacity
    }

    /// Reads and runs some items of a batch, and waits for their results.
    pub fn run(&mut self, batch: Batch, piece: Range<usize>) -> Result<()> {
        let [input_bytes, output_bytes, _] = self.plan.item().bytes(piece.len());
        let read = |input: &mut [u8]| (batch.read)(piece.start * self.plan.input().pitch, input);
        let plan = self.plan.starting_at(batch.start.wrapping_add(piece.start as u64));
        self.result_bytes = output_bytes;
        match &mut self.memory {
            Memory::Host([input, output]) => {
                let input = &mut cast_slice_mut(input)[..input_bytes];
                let output = &mut cast_slice_mut::<_, u8>(output)[..output_bytes];
                read(input)?;
                plan.run_on_the_host(Some(input), cast_slice_mut(output), piece.len())
            }
            Memory::Card(card) => {
                let Card { program, queue, pinned: [input, output], allocations } = &mut **card;
                let [from, to, scratch] = allocations;
                // A forked child may lack the pinned pages.
                cuda::check_not_inherited()?;
                read(&mut input[..input_bytes])?;
                queue.upload(&input[..input_bytes], from)?;
                let (bindings, items) = (plan.bindings(), piece.len());
                program.enqueue(Some(queue), bindings, Some(from), to, Some(scratch), items)?;
                queue.download(to, &mut output[..output_bytes])
            }
        }
    }

    /// The real numbers that the last piece gave.
    pub fn results(&self) -> &[T] {
        let bytes = match &self.memory {
            Memory::Host([_, output]) => cast_slice(output),
            Memory::Card(card) => &*card.pinned[1],
        };
        cast_slice(&bytes[..self.result_bytes])
    }
}
