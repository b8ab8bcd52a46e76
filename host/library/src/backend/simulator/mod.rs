//! The simulator back end: walks a recipe's steps, calling the stages as Rust functions.

pub mod kernel;
mod memory;

pub use memory::error_of;

use super::run::{Input, Run};
use super::signature::Signature;
use crate::planner::tabulations;
use crate::recipe::{Condition, Due, Launch, Recipe, SmallBatch, Step, Table, due};
use crate::{Format, Result, host_memory};
use bytemuck::cast_slice;
use gpu_std::sim::{self, Fault, Slots, Traffic};
use gpu_std::stage::{Argument, Buffer, Call, Stage, Variable};
use gpu_std::{cursor, thread};
use memory::Memory;
use smallvec::smallvec;
use std::borrow::Cow;
use std::panic::resume_unwind;

/// Runs a recipe that has passed its check. Bank conflicts and sectors are added to `traffic`.
pub fn run(
    recipe: &Recipe,
    signature: &Signature,
    mut run: Run,
    mut traffic: Option<&mut Traffic>,
) -> Result<()> {
    let mut memory = Memory::new(recipe, signature, &run)?;
    let in_place = run.inputs.iter().any(|input| matches!(input, Input::InOutput(_)));
    let batch = run.batch as u64;
    let items = |launch: &Launch| if launch.once { 1 } else { batch };
    let all = due(&recipe.launches, |launch| {
        match launch.interleaving.as_deref().filter(|it| it.takes(items(launch), in_place)) {
            Some(interleaving) => (&interleaving.launches[..], Some(interleaving)),
            None => {
                (SmallBatch::choose(launch, &launch.small_batch, items(launch), in_place), None)
            }
        }
    });
    for Due { replaced, launches, interleaving } in all {
        let items = items(&recipe.launches[replaced.start]);
        memory.prepare_scratch(signature, replaced, run.batch)?;
        let place_of = |buffer| interleaving.map_or(buffer, |it| it.place_of(buffer, in_place));
        for launch in launches {
            let traffic = traffic.as_deref_mut();
            let outcome = run_launch(launch, items, &mut memory, &place_of, &run, traffic)?;
            run.stop.check()?;
            outcome.and_then(|()| memory.check_leads(&launch.name)).map_err(error_of)?;
        }
    }
    memory.copy_outputs(&mut run.outputs);
    Ok(())
}

/// Replaces formulas with their entries. Those that a card would compute come from its kernels, for equal bits.
pub fn fill_tables(recipe: &mut Recipe) -> Result<()> {
    let tabulations = tabulations(recipe);
    for (table, tabulation) in recipe.tables.iter_mut().zip(tabulations) {
        if let Some(tabulation) = tabulation {
            let mut entries = host_memory::zeros(table.size())?;
            let filling = Run::new(smallvec![Input::InOutput(0)], smallvec![&mut entries[..]], 1);
            run(&tabulation, &Signature::of(&tabulation, Format::F64), filling, None)?;
            *table = Table::Bytes(entries);
        } else if let Cow::Owned(entries) = table.bytes()? {
            *table = Table::Bytes(entries);
        }
    }
    Ok(())
}

/// The bytes of a call's arguments, with its variables filled in.
pub fn arguments(call: &Call, value_of: &dyn Fn(Variable) -> u64) -> Vec<u8> {
    let bytes = |argument: &Argument| match argument {
        Argument::Constant(bytes) | Argument::Lifted(bytes) => bytes.to_vec(),
        Argument::Variable(variable) => value_of(*variable).to_ne_bytes().to_vec(),
    };
    call.arguments.iter().flat_map(bytes).collect()
}

fn run_launch(
    launch: &Launch,
    batch: u64,
    memory: &mut Memory,
    place_of: &dyn Fn(Buffer) -> Buffer,
    run: &Run,
    traffic: Option<&mut Traffic>,
) -> Result<Result<(), Box<Fault>>> {
    let value_of = |variable| match variable {
        Variable::Buffer(buffer) => memory.address(place_of(buffer)),
        Variable::Counters => memory.counters_address(),
        Variable::Table(table) => memory.table_address(table),
        Variable::Scalar(word) => cast_slice(run.scalars)[word],
        Variable::Batch => batch,
        Variable::Start => run.start,
        Variable::Lifted(_) => unreachable!("the check refuses it"),
    };
    let operations = resolve(&launch.steps, &value_of, &mut 0);
    let shape = sim::Launch {
        name: &launch.name,
        blocks: launch.grid.blocks(batch)?.into(),
        cluster: launch.cluster,
        threads: launch.threads.into(),
        shared_bytes: launch.shared_bytes,
    };
    // A thread that unwinds ends the launch.
    let kernel = || match run.stop.check() {
        Ok(()) => perform(&operations),
        Err(stopped) => resume_unwind(Box::new(stopped)),
    };
    Ok(sim::launch(shape, &mut memory.simulated, traffic, &kernel))
}

/// A step, with its variables filled in.
enum Operation {
    Call { site: u32, stage: &'static Stage, slots: Slots, arguments: Vec<u8> },
    If(Box<dyn Fn() -> bool>, Vec<Operation>),
    Repeat(u32, Vec<Operation>),
    Select(Vec<Vec<Operation>>),
}

fn resolve(steps: &[Step], value_of: &dyn Fn(Variable) -> u64, sites: &mut u32) -> Vec<Operation> {
    let operation = |step: &Step| match step {
        Step::If { condition, steps } => {
            let address = |buffer| value_of(Variable::Buffer(buffer));
            Operation::If(test(*condition, address), resolve(steps, value_of, sites))
        }
        Step::Repeat { laps, steps } => Operation::Repeat(*laps, resolve(steps, value_of, sites)),
        Step::Select(arms) => {
            Operation::Select(arms.iter().map(|arm| resolve(&arm.steps, value_of, sites)).collect())
        }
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
    *sites += 1;
    Operation::Call { site: *sites, stage: call.stage, slots, arguments: arguments(call, value_of) }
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
            Operation::Select(arms) => {
                arms.get(cursor::position() as usize).into_iter().for_each(|arm| perform(arm))
            }
            Operation::Repeat(laps, operations) => (0..*laps).for_each(|lap| {
                sim::set_lap(lap);
                perform(operations);
            }),
        }
    }
}
