//! The arrays of a simulated run.
//!
//! Each is a buffer of its own, even in scratch, so an overrun never lands in a neighbour. One that is
//! misaligned on the host or in scratch is as misaligned here, behind a *lead* of poison.

use crate::backend::run::{Input, Run};
use crate::backend::signature::Signature;
use crate::recipe::Recipe;
use crate::{Argument, Error, Extent, Result, host_memory};
use gpu_std::sim::{self, Cause, Fault};
use gpu_std::stage::{Buffer, TableId};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// Fills scratch, so that a kernel that reads what none wrote gets NaN.
const POISON: u8 = 0xff;
/// The widest load or store of a kernel, in bytes.
const WIDEST_ACCESS: usize = 16;

pub struct Memory {
    pub simulated: sim::Memory,
    inputs: Vec<Array>,
    outputs: Vec<Array>,
    /// Only those that are live have memory.
    scratch: Vec<Option<Array>>,
    counters: Array,
    tables: Vec<Array>,
}

#[derive(Clone, Copy)]
struct Array {
    name: &'static str,
    /// The address of its lead.
    buffer: u64,
    lead: usize,
}

impl Memory {
    /// Copies of the run's arrays and the recipe's tables.
    pub fn new(recipe: &Recipe, signature: &Signature, run: &Run) -> Result<Self> {
        let mut simulated = sim::Memory::default();
        let mut copy = |name, bytes: &[u8], extent: Extent, writable| {
            let pair = 2 * extent.element_bytes(signature.precision);
            let lead = if extent.complex { 0 } else { bytes.as_ptr().addr() % pair };
            let bytes = host_memory::concat(&[&vec![POISON; lead], bytes])?;
            Array::new(&mut simulated, name, bytes, lead, writable)
        };
        let (mut inputs, mut outputs, mut tables) = (Vec::new(), Vec::new(), Vec::new());
        for (number, (bytes, &extent)) in run.outputs.iter().zip(&recipe.outputs).enumerate() {
            let name = name_among(&recipe.outputs, "the output", Argument::Output(number));
            outputs.push(copy(name, bytes, extent, true)?);
        }
        for (number, (input, &extent)) in run.inputs.iter().zip(&recipe.inputs).enumerate() {
            let name = name_among(&recipe.inputs, "the input", Argument::Input(number));
            inputs.push(match *input {
                Input::Apart(bytes) => copy(name, bytes, extent, false)?,
                Input::InOutput(number) => outputs[number],
            });
        }
        for table in &recipe.tables {
            tables.push(copy("a table", &table.bytes()?, Extent::complex(0), false)?);
        }
        let counters = vec![POISON; signature.scratch.counters(run.batch).len()];
        let counters = Array::new(&mut simulated, "the counters", counters, 0, true)?;
        let scratch = vec![None; recipe.scratch.len()];
        Ok(Self { simulated, inputs, outputs, scratch, counters, tables })
    }

    /// Frees the scratch arrays that some launches no longer need, and poisons those that they are the first to.
    pub fn prepare_scratch(
        &mut self,
        signature: &Signature,
        launches: Range<usize>,
        batch: usize,
    ) -> Result<()> {
        let count = self.scratch.len();
        for (number, array) in self.scratch.iter_mut().enumerate() {
            if !launches.clone().any(|launch| signature.scratch.is_live(number, launch)) {
                array.take().into_iter().for_each(|dead| self.simulated.free(dead.buffer));
            } else if array.is_none() {
                let name = if count == 1 { "scratch" } else { kept(format!("scratch {number}")) };
                let range = signature.scratch.range(number, batch);
                let lead = range.start % WIDEST_ACCESS;
                let mut bytes = host_memory::zeros(lead.saturating_add(range.len()))?;
                bytes.fill(POISON);
                *array = Some(Array::new(&mut self.simulated, name, bytes, lead, true)?);
            }
        }
        Ok(())
    }

    pub fn address(&self, buffer: Buffer) -> u64 {
        match buffer {
            Buffer::Input(number) => self.inputs[number].address(),
            Buffer::Output(number) => self.outputs[number].address(),
            Buffer::Scratch(number) => self.scratch[number].map_or(0, Array::address),
        }
    }

    pub fn counters_address(&self) -> u64 {
        self.counters.address()
    }

    pub fn table_address(&self, TableId(number): TableId) -> u64 {
        self.tables[number].address()
    }

    /// To the simulator a lead is in bounds, so a write to one shows only after the launch.
    pub fn check_leads(&self, kernel: &str) -> Result<(), Box<Fault>> {
        for &Array { name, buffer, lead } in
            self.outputs.iter().chain(self.scratch.iter().flatten())
        {
            let (poison, contents) = self.simulated.contents(buffer).split_at(lead);
            if poison.iter().any(|&byte| byte != POISON) {
                let (offset, length) = (-(lead as i64), contents.len());
                let cause = Cause::OutOfBounds { memory: name, offset, size: lead, length };
                return Err(Fault::after(kernel, cause));
            }
        }
        Ok(())
    }

    pub fn copy_outputs(&self, targets: &mut [&mut [u8]]) {
        for (target, output) in targets.iter_mut().zip(&self.outputs) {
            target.copy_from_slice(&self.simulated.contents(output.buffer)[output.lead..]);
        }
    }
}

impl Array {
    /// The bytes start with the lead.
    fn new(
        memory: &mut sim::Memory,
        name: &'static str,
        bytes: Vec<u8>,
        lead: usize,
        writable: bool,
    ) -> Result<Self> {
        let len = bytes.len();
        let buffer = memory.add(name, bytes, writable).ok_or(host_memory::no_room(len))?;
        Ok(Self { name, buffer, lead })
    }

    fn address(self) -> u64 {
        self.buffer + self.lead as u64
    }
}

/// A lack of memory is not the kernel's fault.
pub fn error_of(fault: Box<Fault>) -> Error {
    match fault.cause {
        Cause::NoStack { bytes } | Cause::NoHistory { bytes } => host_memory::no_room(bytes),
        _ => Error::Fault(fault),
    }
}

/// What faults call an array. The only one of its kind needs no number.
fn name_among(kind: &[Extent], alone: &'static str, argument: Argument) -> &'static str {
    if kind.len() == 1 { alone } else { kept(argument.to_string()) }
}

/// A name that outlives any fault. Each is kept once, so there are no more than recipes and kernels have arrays.
pub fn kept(name: String) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let name = names.get(name.as_str()).copied().unwrap_or_else(|| name.leak());
    names.insert(name);
    name
}
