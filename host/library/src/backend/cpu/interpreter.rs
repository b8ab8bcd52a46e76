//! Runs the tasks of a program in order.
//!
//! Those that all items share run first. The batch is then cut into **groups** of items that fit a
//! core's cache, and each group goes through all the other tasks, with intermediate arrays of its own.

use super::elements::{Common, Lease, PIECE, Sources};
use super::planned::Routine;
use super::tasks::{self, Step};
use crate::backend::run::{Input, List, Run};
use crate::backend::signature::Signature;
use crate::host_memory::Aligned;
use crate::planner::task::{Lowered, Task};
use crate::recipe::Table;
use crate::{Extent, Real, Result};
use bytemuck::{cast_slice, cast_slice_mut};
use gpu_std::stage::Buffer;
use rustfft_nd::threads::{for_each, job_len};
use std::collections::BTreeMap;
use std::mem::take;

pub struct Interpreter<T> {
    /// The tasks that run once, and those that run for each item.
    once: Vec<Pass<T>>,
    batched: Vec<Pass<T>>,
    /// The most items in a group.
    group: usize,
    /// The bytes from one item to the next, in each input and each output.
    input_pitches: Vec<usize>,
    output_pitches: Vec<usize>,
    intermediates: Vec<Extent>,
    tables: Vec<Aligned>,
    /// How many of the tables are the program's own.
    stage_tables: usize,
}

/// A task, and what happens to the arrays around it.
struct Pass<T> {
    step: Box<dyn Step<T>>,
    targets: Vec<Buffer>,
    /// The intermediate arrays that no later task needs.
    frees: Vec<usize>,
}

/// The intermediate arrays that are live, by their numbers.
type Live<'a, T> = BTreeMap<usize, Lease<'a, T>>;

/// Some neighbouring items of a run.
struct Group<'a, 'o, T> {
    common: &'a Common<'a, T>,
    inputs: &'a [Input<&'a [u8]>],
    shared: &'a Live<'a, T>,
    /// Those of its own items.
    outputs: List<&'o mut [u8]>,
    first: usize,
    items: usize,
}

impl<T: Real> Interpreter<T> {
    pub fn new(lowered: &Lowered, signature: &Signature, stage_tables: usize) -> Result<Self> {
        let (once, batched): (Vec<_>, Vec<_>) =
            lowered.tasks.iter().partition(|task| !task.batched);
        let shared_tasks = once.len();
        let mut once = plan_in_order(&[once, batched].concat(), &lowered.intermediates)?;
        let batched = once.split_off(shared_tasks);

        let fitting = lowered.intermediates.iter().filter_map(|it| PIECE.checked_div(it.pitch));
        let groups = batched.iter().map(|task| task.step.group()).chain(fitting);
        let group = groups.min().unwrap_or(usize::MAX).max(1);
        let pitches = |extents: &[Extent]| {
            extents.iter().map(|extent| extent.pitch * extent.element_bytes(T::FORMAT)).collect()
        };
        let filled = |table: &Table| Aligned::copy_of(&table.bytes()?);
        Ok(Self {
            once,
            batched,
            group,
            input_pitches: pitches(&signature.inputs),
            output_pitches: pitches(&signature.outputs),
            intermediates: lowered.intermediates.clone(),
            tables: lowered.tables.iter().map(filled).collect::<Result<_>>()?,
            stage_tables,
        })
    }

    fn run_in_groups(&self, all: Group<T>) -> Result<()> {
        if all.items <= self.group {
            return self.run_tasks(&self.batched, all).map(drop);
        }
        let job = job_len(all.items, self.group);
        for_each(self.cut(all, job), &|job| {
            self.cut(job, self.group)
                .try_for_each(|group| self.run_tasks(&self.batched, group).map(drop))
        })
    }

    /// Into nearly equal parts of at most so many items.
    fn cut<'a, 'o>(
        &self,
        mut whole: Group<'a, 'o, T>,
        most: usize,
    ) -> impl ExactSizeIterator<Item = Group<'a, 'o, T>> {
        (1..whole.items.div_ceil(most) + 1).rev().map(move |left| {
            let (first, items) = (whole.first, whole.items / left);
            (whole.first, whole.items) = (first + items, whole.items - items);
            let own = |(rest, pitch): (&mut &'o mut [u8], &usize)| {
                let len = if left == 1 { rest.len() } else { items * pitch };
                rest.split_off_mut(..len).expect("it holds the items")
            };
            let outputs = whole.outputs.iter_mut().zip(&self.output_pitches).map(own).collect();
            Group { outputs, first, items, ..whole }
        })
    }

    /// Returns the intermediate arrays that are still needed.
    fn run_tasks<'a>(&self, tasks: &[Pass<T>], group: Group<'a, '_, T>) -> Result<Live<'a, T>> {
        let Group { common, inputs, shared, mut outputs, first, items } = group;
        let mut live = Live::new();
        for Pass { step, targets, frees } in tasks {
            let claim = |&buffer: &Buffer| match buffer {
                Buffer::Output(number) => Ok(Target::Output(number, take(&mut outputs[number]))),
                Buffer::Scratch(number) => {
                    let extent = self.intermediates[number];
                    Ok(Target::New(number, common.lease(extent.len_of(items) * extent.parts())?))
                }
                Buffer::Input(_) => unreachable!("no task writes an input"),
            };
            let mut claimed = targets.iter().map(claim).collect::<Result<List<_>>>()?;

            let output = |number: usize| Some(&*outputs[number]).filter(|bytes| !bytes.is_empty());
            let buffers = |buffer| match buffer {
                Buffer::Input(number) => match inputs[number] {
                    Input::Apart(bytes) => Some(&bytes[first * self.input_pitches[number]..]),
                    Input::InOutput(number) => output(number),
                },
                Buffer::Output(number) => output(number),
                Buffer::Scratch(number) => {
                    live.get(&number).or(shared.get(&number)).map(|numbers| cast_slice(numbers))
                }
            };
            let sources = Sources { common, first, items, buffers: &buffers };
            step.run(sources, claimed.iter_mut().map(Target::bytes).collect())?;

            for target in claimed {
                match target {
                    Target::Output(number, bytes) => outputs[number] = bytes,
                    Target::New(number, numbers) => drop(live.insert(number, numbers)),
                }
            }
            frees.iter().for_each(|number| drop(live.remove(number)));
        }
        Ok(live)
    }
}

/// An array while a task writes it, with its number.
enum Target<'a, 'o, T> {
    Output(usize, &'o mut [u8]),
    New(usize, Lease<'a, T>),
}

impl<T: Real> Target<'_, '_, T> {
    fn bytes(&mut self) -> &mut [u8] {
        match self {
            Self::Output(_, bytes) => bytes,
            Self::New(_, numbers) => cast_slice_mut(numbers),
        }
    }
}

fn plan_in_order<T: Real>(tasks: &[&Task], intermediates: &[Extent]) -> Result<Vec<Pass<T>>> {
    let (mut planned, mut last_uses) = (Vec::new(), vec![0; intermediates.len()]);
    for (number, Task { work, .. }) in tasks.iter().enumerate() {
        for buffer in [work.sources(), work.targets()].concat() {
            if let Buffer::Scratch(array) = buffer {
                last_uses[array] = number;
            }
        }
        planned.push(Pass { step: tasks::plan(work)?, targets: work.targets(), frees: Vec::new() });
    }
    last_uses.into_iter().enumerate().for_each(|(array, last)| planned[last].frees.push(array));
    Ok(planned)
}

impl<T: Real> Routine for Interpreter<T> {
    fn run(&self, run: Run) -> Result<()> {
        let (common, none) = (&Common::new(&run, &self.tables, self.stage_tables), Live::new());
        let Run { inputs, outputs, batch, .. } = run;
        let alone = Group {
            common,
            inputs: &inputs,
            shared: &none,
            outputs: List::new(),
            first: 0,
            items: 1,
        };
        let shared = &self.run_tasks(&self.once, alone)?;
        let all = Group { common, inputs: &inputs, shared, outputs, first: 0, items: batch };
        if batch == 0 { Ok(()) } else { self.run_in_groups(all) }
    }
}
