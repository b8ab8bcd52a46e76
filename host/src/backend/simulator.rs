//! The simulator back end: walks a recipe's steps, calling the stages as Rust functions.

use crate::error::batch_of;
use crate::recipe::{Condition, Recipe, Step, Table};
use crate::{Complex, Error, Real, Result};
use bytemuck::{cast_slice, cast_slice_mut};
use gpu_std::sim::{self, Memory, Traffic};
use gpu_std::stage::{Argument, Buffer, Stage, Variable};
use gpu_std::thread;

/// Fills scratch, so that a kernel that reads what none wrote gets NaN.
const POISON: u8 = 0xff;

/// Runs any recipe in the simulator, in place if there is no `input`. A wrong recipe is an
/// [`Error::Fault`]. Bank conflicts and sectors are added to `traffic`, which takes several times longer.
pub fn simulate<T: Real>(
    recipe: &Recipe,
    input: Option<&[Complex<T>]>,
    output: &mut [Complex<T>],
    mut traffic: Option<&mut Traffic>,
) -> Result<()> {
    let batch = batch_of(recipe.input.pitch, input.map(<[_]>::len), output.len())?;
    let mut memory = Memory::default();
    let output_at = memory.add("the output", cast_slice(output).to_vec(), true);
    let input_at =
        input.map_or(output_at, |input| memory.add("the input", cast_slice(input).to_vec(), false));
    let scratch = vec![POISON; batch as usize * recipe.scratch_len * size_of::<Complex<T>>()];
    let scratch_at = memory.add("scratch", scratch, true);
    let add = |table: &Table| Ok(memory.add("a table", table.bytes()?.into_owned(), false));
    let tables_at: Vec<u64> = recipe.tables.iter().map(add).collect::<Result<_>>()?;
    let value_of = |variable| match variable {
        Variable::Buffer(Buffer::Input) => input_at,
        Variable::Buffer(Buffer::Output) => output_at,
        Variable::Buffer(Buffer::Scratch) => scratch_at,
        Variable::Table(table) => tables_at.get(table.0).copied().unwrap_or(0),
        Variable::Batch => batch,
    };

    for launch in &recipe.launches {
        launch.check()?;
        let operations = resolve(&launch.steps, &value_of, &mut 0);
        let shape = sim::Launch {
            name: &launch.name,
            blocks: launch.grid.blocks(batch)?,
            threads: launch.threads,
            shared_bytes: launch.shared_bytes,
        };
        sim::launch(shape, &mut memory, traffic.as_deref_mut(), &|| run(&operations))
            .map_err(|fault| Error::Fault(Box::new(fault)))?;
    }
    cast_slice_mut(output).copy_from_slice(memory.contents(output_at));
    Ok(())
}

/// A step, with its variables filled in.
enum Operation {
    Call { site: u32, stage: &'static Stage, slot: u32, arguments: Vec<u8> },
    If(Condition, Vec<Operation>),
}

fn resolve(steps: &[Step], value_of: &dyn Fn(Variable) -> u64, sites: &mut u32) -> Vec<Operation> {
    let operation = |step: &Step| match step {
        Step::If { condition, steps } => Operation::If(*condition, resolve(steps, value_of, sites)),
        Step::Call { call, slot } => {
            let bytes = |argument: &Argument| match argument {
                Argument::Constant(bytes) => bytes.to_vec(),
                Argument::Variable(variable) => value_of(*variable).to_ne_bytes().to_vec(),
            };
            *sites += 1;
            let arguments = call.arguments.iter().flat_map(bytes).collect();
            Operation::Call { site: *sites, stage: call.stage, slot: *slot, arguments }
        }
    };
    steps.iter().map(operation).collect()
}

fn run(operations: &[Operation]) {
    for operation in operations {
        match operation {
            Operation::Call { site, stage, slot, arguments } => {
                sim::call(*site, stage, *slot, arguments)
            }
            Operation::If(condition, operations) => {
                let holds = match *condition {
                    Condition::ThreadBelow(count) => thread::thread_idx_x() < count,
                    Condition::RoomOver(lines) => sim::cursor_room() > lines,
                };
                if holds {
                    run(operations);
                }
            }
        }
    }
}
