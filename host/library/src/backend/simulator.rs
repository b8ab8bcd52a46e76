//! The simulator back end: walks a recipe's steps, calling the stages as Rust functions.

use crate::bindings::Bindings;
use crate::buffer::Storage;
use crate::item::Item;
use crate::recipe::{Condition, Recipe, Step, Table};
use crate::{Element, Error, Extent, Real, Result, Sample, host_memory};
use bytemuck::{cast_slice, cast_slice_mut};
use gpu_std::sim::{self, Cause, Fault, Memory, Slots, Traffic};
use gpu_std::stage::{Argument, Buffer, Call, Stage, Variable};
use gpu_std::{cursor, thread};
use std::panic::resume_unwind;

/// Fills scratch, so that a kernel that reads what none wrote gets NaN.
const POISON: u8 = 0xff;
const OUTPUT: &str = "the output";

/// Runs any recipe in the simulator, in place if there is no `input`. A wrong recipe is an
/// [`Error::Fault`]. Bank conflicts and sectors are added to `traffic`, which takes several times longer.
///
/// A slice of real samples that does not start at a multiple of the size of two is just as misaligned
/// in the simulator. The first item is number 0, and any operand is zeros.
pub fn simulate<I: Sample, O: Element>(
    recipe: &Recipe,
    input: Option<&[I]>,
    output: &mut [O],
    traffic: Option<&mut Traffic>,
) -> Result<()> {
    let zeros = crate::Buffer(Storage::Host(host_memory::zeros(recipe.operand_len)?));
    let bindings = Bindings { operand: Some(zeros.into()), ..Bindings::NONE };
    run(recipe, &bindings, input, output, traffic)
}

/// As [`simulate`], with a plan's bindings.
pub fn run<I: Sample, O: Element>(
    recipe: &Recipe,
    bindings: &Bindings<O::Real>,
    input: Option<&[I]>,
    output: &mut [O],
    traffic: Option<&mut Traffic>,
) -> Result<()> {
    let batch = Item::of::<O::Real>(recipe).batch::<I, O>(input.map(<[_]>::len), output.len())?;
    run_bytes(recipe, bindings, input.map(cast_slice), cast_slice_mut(output), batch, traffic)
}

/// As [`run`], on the bytes of so many items.
pub fn run_bytes<T: Real>(
    recipe: &Recipe,
    bindings: &Bindings<T>,
    input: Option<&[u8]>,
    output: &mut [u8],
    batch: usize,
    mut traffic: Option<&mut Traffic>,
) -> Result<()> {
    let (item, mut memory) = (Item::of::<T>(recipe), Memory::default());
    let [input_size, output_size] = item.element_bytes();
    let lead = lead_of(output, item.output, output_size);
    let output_at = add_after(&mut memory, OUTPUT, lead, output, true)?;
    let input_at = input.map_or(Ok(output_at), |input| {
        add_after(&mut memory, "the input", lead_of(input, item.input, input_size), input, false)
    })?;
    let [.., scratch_bytes] = item.bytes(batch);
    let (batch, mut scratch) = (batch as u64, host_memory::zeros(scratch_bytes)?);
    scratch.fill(POISON);
    let scratch_at = add(&mut memory, "scratch", scratch, true)?;
    let add_table = |table: &Table| {
        add(&mut memory, "a table", host_memory::concat(&[&table.bytes()?])?, false)
    };
    let tables_at: Vec<u64> = recipe.tables.iter().map(add_table).collect::<Result<_>>()?;
    let operand_at =
        add_after(&mut memory, "the operand", 0, cast_slice(bindings.host_operand()?), false)?;
    let value_of = |variable| match variable {
        Variable::Buffer(Buffer::Input) => input_at,
        Variable::Buffer(Buffer::Output) => output_at,
        Variable::Buffer(Buffer::Scratch) => scratch_at,
        Variable::Table(table) => tables_at.get(table.0).copied().unwrap_or(0),
        Variable::Batch => batch,
        Variable::Buffer(Buffer::Operand) => operand_at,
        Variable::Start => bindings.start,
    };

    for launch in &recipe.launches {
        launch.check()?;
        let operations = resolve(&launch.steps, &value_of, &mut 0);
        let shape = sim::Launch {
            name: &launch.name,
            blocks: launch.grid.blocks(batch)?,
            cluster: launch.cluster,
            threads: launch.threads,
            shared_bytes: launch.shared_bytes,
        };
        // A thread that unwinds ends the launch.
        let kernel = || match bindings.stop().check() {
            Ok(()) => perform(&operations),
            Err(stopped) => resume_unwind(Box::new(stopped)),
        };
        let outcome = sim::launch(shape, &mut memory, traffic.as_deref_mut(), &kernel);
        bindings.stop().check()?;
        outcome.and_then(|()| check_lead(&launch.name, memory.contents(output_at), lead)).map_err(
            |fault| match fault.cause {
                Cause::NoStack { bytes } | Cause::NoHistory { bytes } => {
                    host_memory::no_room(bytes)
                }
                _ => Error::Fault(Box::new(fault)),
            },
        )?;
    }
    output.copy_from_slice(&memory.contents(output_at)[lead..]);
    Ok(())
}

/// The bytes of poison before a slice that misalign it as it is on the host.
fn lead_of(slice: &[u8], extent: Extent, element_bytes: usize) -> usize {
    if extent.complex { 0 } else { slice.as_ptr().addr() % (2 * element_bytes) }
}

fn add(memory: &mut Memory, name: &'static str, bytes: Vec<u8>, writable: bool) -> Result<u64> {
    let len = bytes.len();
    memory.add(name, bytes, writable).ok_or(host_memory::no_room(len))
}

/// Copies a slice into simulated memory after a lead, and returns its address there.
fn add_after(
    memory: &mut Memory,
    name: &'static str,
    lead: usize,
    slice: &[u8],
    writable: bool,
) -> Result<u64> {
    let bytes = host_memory::concat(&[&vec![POISON; lead], slice])?;
    Ok(add(memory, name, bytes, writable)? + lead as u64)
}

/// To the simulator the output's lead is in bounds, so a write to it shows only after the launch.
fn check_lead(kernel: &str, output: &[u8], lead: usize) -> Result<(), Fault> {
    if output[..lead].iter().all(|&byte| byte == POISON) {
        return Ok(());
    }
    let (offset, length) = (-(lead as i64), output.len() - lead);
    let cause = Cause::OutOfBounds { memory: OUTPUT, offset, size: lead, length };
    Err(Fault {
        kernel: kernel.into(),
        stage: "unknown, as are the block and thread",
        block: 0,
        thread: 0,
        cause,
    })
}

/// A step, with its variables filled in.
enum Operation {
    Call { site: u32, stage: &'static Stage, slots: Slots, arguments: Vec<u8> },
    If(Box<dyn Fn() -> bool>, Vec<Operation>),
    Repeat(u32, Vec<Operation>),
}

fn resolve(steps: &[Step], value_of: &dyn Fn(Variable) -> u64, sites: &mut u32) -> Vec<Operation> {
    let operation = |step: &Step| match step {
        Step::If { condition, steps } => {
            let address = |buffer| value_of(Variable::Buffer(buffer));
            Operation::If(test(*condition, address), resolve(steps, value_of, sites))
        }
        Step::Repeat { laps, steps } => Operation::Repeat(*laps, resolve(steps, value_of, sites)),
        Step::Call { call, slot } => resolve_call(call, Slots::From(*slot), value_of, sites),
        Step::Apply { call, slots } => {
            resolve_call(call, Slots::Listed(slots[..].into()), value_of, sites)
        }
    };
    steps.iter().map(operation).collect()
}

fn resolve_call(
    call: &Call,
    slots: Slots,
    value_of: &dyn Fn(Variable) -> u64,
    sites: &mut u32,
) -> Operation {
    let bytes = |argument: &Argument| match argument {
        Argument::Constant(bytes) => bytes.to_vec(),
        Argument::Variable(variable) => value_of(*variable).to_ne_bytes().to_vec(),
    };
    *sites += 1;
    let arguments = call.arguments.iter().flat_map(bytes).collect();
    Operation::Call { site: *sites, stage: call.stage, slots, arguments }
}

fn test(condition: Condition, address: impl Fn(Buffer) -> u64) -> Box<dyn Fn() -> bool> {
    let aligned = |buffer, bytes: u32| address(buffer).is_multiple_of(bytes.into());
    let always = |holds: bool| Box::new(move || holds);
    match condition {
        Condition::ThreadBelow(count) => Box::new(move || thread::thread_idx_x() < count),
        Condition::RoomOver(lines) => Box::new(move || sim::cursor_room() > lines),
        Condition::PositionIn(from, to) => {
            Box::new(move || (from..to).contains(&cursor::position()))
        }
        Condition::Aligned(buffer, bytes) => always(aligned(buffer, bytes)),
        Condition::Misaligned(buffer, bytes) => always(!aligned(buffer, bytes)),
    }
}

fn perform(operations: &[Operation]) {
    for operation in operations {
        match operation {
            Operation::Call { site, stage, slots, arguments } => {
                sim::call(*site, stage, slots, arguments)
            }
            Operation::If(holds, operations) if holds() => perform(operations),
            Operation::If(..) => {}
            Operation::Repeat(laps, operations) => (0..*laps).for_each(|lap| {
                sim::set_lap(lap);
                perform(operations);
            }),
        }
    }
}
