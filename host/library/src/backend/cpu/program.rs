//! Plans a program: lowers it to tasks, and says what they take and do.

use super::interpreter::Interpreter;
use super::planned::Planned;
use super::tasks;
use crate::backend::signature::Signature;
use crate::planner::lower::lower;
use crate::planner::solvers::portions::Account;
use crate::planner::task::{Task, Work};
use crate::program::{Explained, Explanation, Program};
use crate::recipe::Table;
use crate::{Format, Real, Result};
use std::slice;
use std::sync::Arc;

/// It is not generic, so that this back end is compiled once, here, and not in each crate that uses it.
pub fn plan(program: &Program, precision: Format) -> Result<Planned> {
    match precision {
        Format::F32 => plan_in::<f32>(program),
        _ => plan_in::<f64>(program),
    }
}

fn plan_in<T: Real>(program: &Program) -> Result<Planned> {
    let lowered = lower::<T>(program, true)?;
    let inputs = program.inputs().iter().map(|input| input.layout.extent).collect();
    let outputs = program.outputs().iter().map(|(output, _)| output.layout.extent).collect();
    let signature = Signature {
        scalars: program.scalars().len(),
        ..Signature::new(inputs, outputs, T::FORMAT)
    };
    let interpreter = Interpreter::<T>::new(&lowered, &signature, program.tables().len())?;
    let transforms = lowered.tasks.iter().map(|task| tasks::table_bytes(&task.work, T::FORMAT));
    let account = Account { program, lowered: &lowered, precision: T::FORMAT };
    Ok(Planned {
        signature,
        routine: Arc::new(interpreter),
        explanation: Explanation(lowered.tasks.iter().map(|task| explain(account, task)).collect()),
        table_bytes: transforms.chain(lowered.tables.iter().map(Table::size)).sum(),
    })
}

fn explain(account: Account, task: &Task) -> Explained {
    let name = match task.work {
        Work::Map(..) => "maps",
        Work::Chain(_) => "transforms",
        Work::Reduce(_) => "reductions",
        Work::Sums(_) => "direct sums",
    };
    account.launch(name.into(), &account.portions(slice::from_ref(task), &[]), task.cut)
}
