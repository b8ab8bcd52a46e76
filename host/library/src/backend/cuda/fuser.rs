//! Strings a recipe's stages together into PTX, with one kernel for each launch.
//!
//! Each stage's body is pasted in, because `ptxas` does not inline calls. Its constant arguments
//! become numbers, and what follows from them is worked out. The result is what a kernel written for
//! that one size would compile to.
//!
//! The PTX declares version 7.8 and target `sm_75`, which need driver 520. A recipe with clusters or early starts
//! declares 8.0 and `sm_90`. It is planned only for a Hopper card, with driver 525 for clusters and 545 for early
//! starts.

use super::identity::{Identity, Words};
use crate::fork::in_parallel;
use crate::recipe::{Arm, Condition, Launch, Recipe, Step};
use crate::{Error, Result};
use gpu_std::stage::{Argument, Buffer, Call, Stage, Variable};
use rayon::prelude::*;
use stage_ptx::{
    Binding, Body, CLUSTER_TARGET, Caching, Carried, Guard, Item, Module, Operand, Register, Slots,
    Steady, Template,
};
use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

/// The oldest compute capability that the stages are compiled for.
pub const OLDEST_TARGET: u32 = 75;

/// Waits until what the kernel before has stored can be seen.
///
/// No kernel lets the next start before its own blocks end, with `launch_dependents`. The next one's blocks
/// would crowd onto the first multiprocessors to come free, which on an H200 took up to twice as long.
const EARLY_START: &str = "\tgriddepcontrol.wait;\n";

/// A recipe as PTX.
#[derive(Clone, Debug)]
pub struct Fused {
    /// A module for the driver to compile.
    pub ptx: String,
    /// One for each of the recipe's [launches](Recipe::every_launch_and_interleaving).
    pub kernels: Vec<Kernel>,
}

/// How to call a fused kernel.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The name of its entry point.
    pub name: String,
    /// Its parameters, each of 64 bits. A table may come more than once.
    pub parameters: Vec<Variable>,
    /// Whether it waits for the kernel before it by itself, and so may be launched to start early.
    pub starts_early: bool,
}

/// Fuses every launch of a recipe.
pub fn fuse(recipe: &Recipe) -> Result<Fused> {
    fuse_launches(&Vec::from_iter(recipe.every_launch_and_interleaving()))
}

/// Whether two launches run the same compiled kernel, if they have lifted arguments.
pub fn share_a_kernel(one: &Launch, other: &Launch) -> bool {
    Identity::of(one).key == Identity::of(other).key
}

pub(super) fn fuse_launches(launches: &[&Launch]) -> Result<Fused> {
    let entry = |(number, launch): (usize, &&Launch)| {
        let mut draft = Draft::new();
        draft.add(&launch.steps)?;
        Ok(draft.finish(format!("{}_{number}", launch.name), launch))
    };
    let entries: Vec<Entry> =
        in_parallel(|| launches.par_iter().enumerate().map(entry).collect::<Result<_>>())?;
    let stages = || entries.iter().flat_map(|entry| &entry.stages);

    let needs_hopper = launches.iter().any(|launch| launch.cluster > 1 || launch.starts_early);
    let least = if needs_hopper { CLUSTER_TARGET } else { OLDEST_TARGET };
    let target = stages().map(|stage| stage.module.target).fold(least, u32::max);
    let version = stages().map(|stage| stage.module.version).fold(0, u32::max);
    let items: Vec<_> = stages().flat_map(|stage| &stage.items).copied().collect();
    let mut ptx = stage_ptx::preamble(version, target, &items);
    ptx.extend(entries.iter().map(|entry| entry.ptx.as_str()));
    Ok(Fused { ptx, kernels: entries.into_iter().map(|entry| entry.kernel).collect() })
}

/// A finished kernel.
struct Entry {
    ptx: String,
    kernel: Kernel,
    stages: Vec<&'static Compiled>,
}

/// A kernel's instructions, and what they need declared.
struct Draft {
    body: Body<'static>,
    thread: Register,
    parameters: Vec<Variable>,
    /// How many of those it had at the last barrier.
    parameters_at_barrier: usize,
    lifted: Words,
    /// Whether it may read an array through the read-only cache. `griddepcontrol.wait` does not order such loads.
    reads_an_array_as_a_table: bool,
    /// The arrays that the current arm streams, if it is in one.
    streamed: Option<Vec<Buffer>>,
    /// In order of first use, so that the driver's cache knows the text next time.
    stages: Vec<&'static Compiled>,
}

impl Draft {
    fn new() -> Self {
        let mut body = Body::default();
        let (shared, thread) = (body.carried(Carried::SHARED), body.register(32));
        // Taken once: on sm_90 this address is several instructions, which ptxas would repeat for each use.
        body.compute("mov.u32", shared, &[Operand::Steady(Steady::SharedMemory)]);
        body.compute("mov.u32", thread, &[Operand::Steady(Steady::Thread)]);
        let (parameters, lifted, stages) = Default::default();
        Self {
            body,
            thread,
            parameters,
            parameters_at_barrier: 0,
            lifted,
            reads_an_array_as_a_table: false,
            streamed: None,
            stages,
        }
    }

    fn add(&mut self, steps: &[Step]) -> Result<()> {
        for step in steps {
            match step {
                Step::Call { call, slot } => self.add_call(call, Slots::From(*slot))?,
                Step::Apply { call, slots } => self.add_call(call, Slots::Listed(slots))?,
                Step::If { condition, steps } => {
                    let holds = self.test(*condition);
                    let end = self.body.skip(Guard(holds, false));
                    self.add(steps)?;
                    self.body.place(end);
                }
                Step::Select(arms) => self.add_arms(arms)?,
                Step::Repeat { laps, steps } => {
                    let lap = self.body.carried(Carried::LAP);
                    self.body.compute("mov.u32", lap, &[Operand::Number(0)]);
                    let start = self.body.start_loop();
                    self.add(steps)?;
                    self.body.compute(
                        "add.u32",
                        lap,
                        &[Operand::Register(lap), Operand::Number(1)],
                    );
                    let again = self.apply("setp.lt.u32", lap, *laps);
                    self.body.end_loop(start, Guard(again, true));
                }
            }
        }
        Ok(())
    }

    fn add_arms(&mut self, arms: &[Arm]) -> Result<()> {
        let mut ends = Vec::new();
        for (number, Arm { steps, streamed }) in (0..).zip(arms) {
            let is_chosen = self.test(Condition::PositionIn(number, number + 1));
            let next = self.body.skip(Guard(is_chosen, false));
            self.streamed = Some(streamed.clone());
            self.add(steps)?;
            ends.push(self.body.leave());
            self.body.place(next);
        }
        self.streamed = None;
        ends.into_iter().for_each(|end| self.body.place(end));
        Ok(())
    }

    /// The predicate that says whether a condition holds.
    fn test(&mut self, condition: Condition) -> Register {
        let (comparison, tested, limit) = match condition {
            Condition::ThreadBelow(count) => ("setp.lt.u32", self.thread, count),
            Condition::RoomOver(lines) => ("setp.gt.u32", self.body.carried(Carried::ROOM), lines),
            Condition::PositionIn(from, to) => {
                let position = self.body.carried(Carried::POSITION);
                ("setp.lt.u32", self.apply("sub.u32", position, from), to.saturating_sub(from))
            }
            Condition::Aligned(buffer, bytes) => ("setp.eq.u32", self.excess(buffer, bytes), 0),
            Condition::Misaligned(buffer, bytes) => ("setp.ne.u32", self.excess(buffer, bytes), 0),
        };
        self.apply(comparison, tested, limit)
    }

    /// How far a buffer's address is past a multiple of so many bytes.
    fn excess(&mut self, buffer: Buffer, bytes: u32) -> Register {
        let (number, address) = (self.parameter(Variable::Buffer(buffer)), self.body.register(32));
        let parameter = Operand::Parameter { number, offset: 0, size: 4, signed: false };
        self.body.compute("mov.u32", address, &[parameter]);
        self.apply("and.b32", address, bytes - 1)
    }

    /// A new register with the result of an operation on 32 bits.
    fn apply(&mut self, operation: &'static str, register: Register, number: u32) -> Register {
        let result = self.body.register(if operation.starts_with("setp") { 1 } else { 32 });
        let operands = [Operand::Register(register), Operand::Number(number.into())];
        self.body.compute(operation, result, &operands);
        result
    }

    /// The number of a variable, which the kernel now takes.
    ///
    /// After a barrier a table is passed anew. Else `ptxas` would see that an entry was read before,
    /// hold it in a register all the while, and spill: up to 660 bytes a thread in Bluestein's kernels.
    fn parameter(&mut self, variable: Variable) -> usize {
        let first = if let Variable::Table(_) = variable { self.parameters_at_barrier } else { 0 };
        if !self.parameters[first..].contains(&variable) {
            self.parameters.push(variable);
        }
        self.parameters.iter().rposition(|known| *known == variable).expect("it is there now")
    }

    fn add_call(&mut self, call: &Call, slots: Slots) -> Result<()> {
        let stage @ Compiled { template, .. } = compiled(call.stage)?;
        if !self.stages.iter().any(|&known| std::ptr::eq(known, stage)) {
            self.stages.push(stage);
        }
        let bindings = call.arguments.iter().enumerate().map(|(number, argument)| match argument {
            Argument::Constant(bytes) => Binding::Constant(bytes),
            Argument::Lifted(bytes) => {
                let word = self.lifted.place(call.stage, number, bytes);
                let words = word..word + bytes.len().div_ceil(size_of::<u64>());
                let first = words.map(|word| self.parameter(Variable::Lifted(word))).min();
                Binding::Parameters { first: first.unwrap_or(0), size: bytes.len() }
            }
            Argument::Variable(variable) => Binding::Parameter(self.parameter(*variable)),
        });
        let bindings: Vec<_> = bindings.collect();
        self.body.paste(template, slots, &bindings)?;
        let arrays = || {
            call.arguments.iter().filter_map(|argument| match *argument {
                Argument::Variable(Variable::Buffer(array)) => Some(array),
                _ => None,
            })
        };
        self.reads_an_array_as_a_table |= template.reads_tables && arrays().next().is_some();
        if let Some(streamed) = &self.streamed {
            let is_table = |it: &Argument| matches!(it, Argument::Variable(Variable::Table(_)));
            self.body.set_caching(Caching {
                is_coherent: arrays().any(|array| !matches!(array, Buffer::Input(_))),
                streams: arrays().next().is_some()
                    && arrays().all(|array| streamed.contains(&array))
                    && !call.arguments.iter().any(is_table),
            });
        }
        if template.has_barrier {
            self.parameters_at_barrier = self.parameters.len();
        }
        Ok(())
    }

    fn finish(self, name: String, launch: &Launch) -> Entry {
        let names: Vec<_> = self.parameters.iter().enumerate().map(parameter_name).collect();
        let parameters: Vec<_> = names.iter().map(|name| format!(".param .u64 {name}")).collect();
        let mut ptx = format!("\n.visible .entry {name}({})\n", parameters.join(", "));
        _ = writeln!(ptx, ".maxntid {}, 1, 1", launch.threads);
        if launch.cluster > 1 {
            _ = writeln!(ptx, ".reqnctapercluster {}, 1, 1", launch.cluster);
        }
        if let Some(blocks) = launch.resident_blocks {
            _ = writeln!(ptx, ".minnctapersm {blocks}");
        }
        ptx += "{\n";
        let starts_early = launch.starts_early && !self.reads_an_array_as_a_table;
        if starts_early {
            ptx += EARLY_START;
        }
        self.body.write(&mut ptx, &names);
        ptx += "\tret;\n}\n";
        let kernel = Kernel { name, parameters: self.parameters, starts_early };
        Entry { ptx, kernel, stages: self.stages }
    }
}

fn parameter_name((number, variable): (usize, &Variable)) -> String {
    match variable {
        Variable::Buffer(Buffer::Input(input)) => format!("input{input}"),
        Variable::Buffer(Buffer::Output(output)) => format!("output{output}"),
        Variable::Buffer(Buffer::Scratch(array)) => format!("scratch{array}"),
        Variable::Scalar(word) => format!("scalar{word}"),
        Variable::Table(table) => format!("table{}_{number}", table.0),
        Variable::Lifted(word) => format!("lifted{word}"),
        Variable::Counters => "counters".to_owned(),
        Variable::Batch => "batch".to_owned(),
        Variable::Start => "start".to_owned(),
    }
}

/// A stage's PTX.
struct Compiled {
    module: &'static Module<'static>,
    template: Template<'static>,
    /// The statics and functions that it reaches.
    items: Vec<Item<'static>>,
}

/// Each stage is parsed once. Stages are statics, so what is kept here is bounded.
fn compiled(stage: &'static Stage) -> Result<&'static Compiled> {
    if stage.module.is_empty() {
        return Err(Error::NoPtx(stage.name));
    }
    static PARSED: Mutex<Vec<(&Stage, &Compiled)>> = Mutex::new(Vec::new());
    let mut parsed = PARSED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&(_, compiled)) = parsed.iter().find(|(known, _)| *known == stage) {
        return Ok(compiled);
    }
    let module = match parsed.iter().find(|(known, _)| std::ptr::eq(known.module, stage.module)) {
        Some((_, compiled)) => compiled.module,
        None => Box::leak(Box::new(Module::parse(stage.module)?)),
    };
    let entry =
        module.entry(stage.name).map_err(|_| stage_ptx::Error::Stale(stage.name.to_owned()))?;
    let (template, items) = (Template::parse(entry)?, module.reached(&[entry]));
    let compiled = Box::leak(Box::new(Compiled { module, template, items }));
    parsed.push((stage, compiled));
    Ok(compiled)
}
