//! The launches of a whole program: each of its tasks goes to the solver for that kind of work.

use super::context::Context;
use super::explanation::Solved;
use super::forms::{interleave, small_batch};
use super::portions::Account;
use super::transform::chain;
use super::{direct, element_wise, polyphase, reduced_chain, reduction, shared};
use crate::planner::emit::launch;
use crate::planner::kernel::Kernel;
use crate::planner::limits::Limits;
use crate::planner::schedule::block_schedule::Schedule;
use crate::planner::schedule::cost::Latency;
use crate::planner::task::{FusedReduce, Lowered, Reducer, Source, Task, Work};
use crate::program::Program;
use crate::recipe::{Launch, Recipe, SmallBatch};
use crate::{Extent, Format, Real};
use gpu_std::stage::Buffer;
use std::ops::Range;

/// One way to compute a program, before its kernels have schedules.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// All but the launches.
    start: Recipe,
    kernels: Vec<Kernel>,
    /// Each launch that is settled, or else the next of the kernels, and whether it runs only once.
    launches: Vec<(Option<Launch>, bool)>,
    /// The kernels that each solver made.
    runs: Vec<Range<usize>>,
    /// A kernel like each of its shared ones, and its schedule, which is settled.
    pub(crate) shared: Vec<(Kernel, Schedule)>,
}

/// One launch of a form for small batches, with one of its schedules.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The number of the form.
    pub form: usize,
    /// The number of the launch in that form.
    pub part: usize,
    /// Its radices are those for a full card.
    pub schedule: Schedule,
    /// What the planner expects it to take.
    pub latency: Latency,
    /// It has this launch alone.
    pub recipe: Recipe,
}

/// What a solver made of some tasks.
struct Solution<'a> {
    tasks: &'a [Task],
    kernels: Vec<Kernel>,
    /// The first of the kernels' own scratch arrays.
    scratch: usize,
    /// The reducing that the kernels leave undone.
    rest: Option<FusedReduce>,
}

impl Candidate {
    pub(crate) fn new<T: Real>(program: &Program, lowered: &Lowered, context: Context) -> Self {
        // Real elements may move in pairs, so they are aligned as complex ones.
        let as_complex = |array: &Extent| {
            let len = (array.span * array.parts()).div_ceil(2);
            Extent { pitch: if array.is_shared() { 0 } else { len }, ..Extent::complex(len) }
        };
        let start = Recipe {
            inputs: program.inputs().iter().map(|input| input.layout.extent).collect(),
            outputs: program.outputs().iter().map(|(output, _)| output.layout.extent).collect(),
            scratch: lowered.intermediates.iter().map(as_complex).collect(),
            scalars: program.scalars().len(),
            tables: lowered.tables.clone(),
            ..Recipe::default()
        };
        let mut candidate = Self {
            start,
            kernels: Vec::new(),
            launches: Vec::new(),
            runs: Vec::new(),
            shared: Vec::new(),
        };
        let mut tasks = &lowered.tasks[..];
        while !tasks.is_empty() {
            let context = Context { scratch: candidate.start.scratch.len(), ..context };
            let Solution { tasks: done, kernels, scratch, rest } =
                solve::<T>(&mut candidate, tasks, context);
            let (first_kernel, first_launch) = (candidate.kernels.len(), candidate.launches.len());
            candidate.add(done, context.clustered::<T>(&kernels), scratch);
            if let Some(rest) = rest {
                let scratch = candidate.start.scratch.len();
                reduction::add::<T>(&mut candidate.start, &rest, context.limits);
                candidate.add(done, Vec::new(), scratch);
            }
            tasks = &tasks[done.len()..];
            // What tasks that are solved together pass to each other stays on the chip.
            for target in done[..done.len() - 1].iter().flat_map(|task| task.work.targets()) {
                if let Buffer::Scratch(between) = target
                    && !Task::any_needs(tasks, Source::Buffer(target))
                {
                    candidate.start.scratch[between] = Extent::complex(0);
                }
            }

            let solved = Solved {
                tasks: done,
                kernels: &candidate.kernels[first_kernel..],
                settled: candidate.launches[first_launch..].iter().flat_map(|it| &it.0).collect(),
                scratch: &candidate.start.scratch,
                first_scratch: context.scratch,
            };
            let explained =
                solved.explain::<T>(Account { program, lowered, precision: T::FORMAT }, tasks);
            candidate.start.explanation.0.extend(explained);
        }
        candidate
    }

    /// What the cost model makes of the tasks' kernels, in no unit. It leaves out the other launches.
    pub(crate) fn estimate<T: Real>(lowered: &Lowered, context: Context) -> f64 {
        let context = Context { scratch: lowered.intermediates.len(), ..context };
        let cost = |task: &Task| match &task.work {
            Work::Chain(chain) => context.cost::<T>(&chain::solve::<T>(context, chain)),
            _ => 0.0,
        };
        lowered.tasks.iter().map(cost).sum()
    }

    /// Those of its launches that need a schedule.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The kernels that each solver made. Only those may be interleaved with each other.
    pub(crate) fn runs(&self) -> &[Range<usize>] {
        &self.runs
    }

    /// Its recipe, but for the launches.
    pub(crate) fn start(&self) -> &Recipe {
        &self.start
    }

    /// Its recipe, with one of the [`ranked`](crate::planner::ranked) schedules for each kernel.
    ///
    /// # Panics
    /// May panic if a schedule is not one for its kernel.
    pub fn recipe<T: Real>(&self, schedules: &[Schedule], limits: &Limits) -> Recipe {
        self.recipe_in(T::FORMAT, schedules, limits)
    }

    /// It is not generic, so that only this crate compiles the code that emits kernels.
    fn recipe_in(&self, precision: Format, schedules: &[Schedule], limits: &Limits) -> Recipe {
        let write = if precision == Format::F32 { Self::write::<f32> } else { Self::write::<f64> };
        write(self, schedules, limits)
    }

    fn write<T: Real>(&self, schedules: &[Schedule], limits: &Limits) -> Recipe {
        let (mut recipe, mut next) = (self.start.clone(), 0);
        for (settled, _) in &self.launches {
            if let Some(launch) = settled {
                recipe.launches.push(launch.clone());
                continue;
            }
            let launch = emit::<T>(&mut recipe, &self.kernels[next], &schedules[next], limits);
            recipe.launches.push(launch);
            next += 1;
            if let Some(run) = self.runs.iter().find(|run| run.end == next) {
                let (kernels, schedules) = (&self.kernels[run.clone()], &schedules[run.clone()]);
                let emit = |recipe: &mut _, number: usize, schedule: &_| {
                    launch::for_small_batches::<T>(recipe, &kernels[number], schedule, limits)
                };
                interleave::add::<T>(&mut recipe, (kernels, schedules), false, limits, emit);
            }
        }
        for (launch, &(_, once)) in recipe.launches.iter_mut().zip(&self.launches) {
            let small = launch.small_batch.iter_mut().flat_map(|small| &mut small.launches);
            let interleaved = launch.interleaving.iter_mut().flat_map(|it| &mut it.launches);
            small.chain(interleaved).for_each(|launch| launch.once = once);
            (launch.once, launch.starts_early) = (once, limits.overlaps_launches);
        }
        recipe
    }

    /// Each launch that might run for a small batch in the place of a kernel with this schedule, for a survey.
    pub fn small_batch_trials(
        &self,
        precision: Format,
        kernel: &Kernel,
        schedule: &Schedule,
        limits: &Limits,
    ) -> Vec<Trial> {
        let (forms, emit) = match precision {
            Format::F32 => (
                small_batch::forms::<f32>(kernel, schedule, limits),
                launch::for_small_batches::<f32> as fn(&mut _, &_, &_, &_) -> _,
            ),
            _ => (
                small_batch::forms::<f64>(kernel, schedule, limits),
                launch::for_small_batches::<f64> as _,
            ),
        };
        let mut trials = Vec::new();
        for (form, small_batch::Form { parts, .. }) in forms.into_iter().enumerate() {
            for (part, (kernel, schedules)) in parts.into_iter().enumerate() {
                for (latency, schedule) in schedules {
                    let mut recipe = self.start.clone();
                    recipe.launches = vec![emit(&mut recipe, &kernel, &schedule, limits)];
                    trials.push(Trial { form, part, schedule, latency, recipe });
                }
            }
        }
        trials
    }

    /// Takes the launches that a solver left in the recipe, and its kernels, whose own scratch arrays
    /// start at `first_scratch`.
    fn add(&mut self, tasks: &[Task], kernels: Vec<Kernel>, first_scratch: usize) {
        let (last, scratch) = (&tasks[tasks.len() - 1], &mut self.start.scratch);
        for lines in kernels.iter().flat_map(|kernel| kernel.lines.iter()) {
            if let Buffer::Scratch(id) = lines.buffer
                && id >= first_scratch
            {
                scratch.resize(first_scratch + chain::SCRATCH_ARRAYS, Extent::complex(0));
                scratch[id] =
                    Extent::complex(scratch[id].span.max((lines.pitch as usize).div_ceil(2)));
            }
        }
        scratch[first_scratch..].iter_mut().for_each(|own| own.pitch *= usize::from(last.batched));

        let settled = std::mem::take(&mut self.start.launches);
        let launches = settled.into_iter().map(Some).chain(kernels.iter().map(|_| None));
        self.launches.extend(launches.map(|launch| (launch, !last.batched)));
        self.runs.push(self.kernels.len()..self.kernels.len() + kernels.len());
        self.kernels.extend(kernels);
    }
}

/// A kernel's launch, with any that are faster for a small batch.
fn emit<T: Real>(
    recipe: &mut Recipe,
    kernel: &Kernel,
    schedule: &Schedule,
    limits: &Limits,
) -> Launch {
    let launch = launch::of::<T>(recipe, kernel, schedule, limits);
    let small_batch = small_batch::fastest::<T>(kernel, schedule, limits).map(|small| {
        let SmallBatch { most_items, runs_in_place, launches } = small;
        let emit = |(kernel, schedule)| {
            let launch = launch::for_small_batches::<T>(recipe, &kernel, &schedule, limits);
            // Blocks that will never be there need no registers.
            let blocks = launch.grid.blocks(most_items).unwrap_or(u32::MAX);
            let most = blocks.div_ceil(limits.multiprocessors.max(1));
            Launch {
                resident_blocks: launch.resident_blocks.map(|blocks| blocks.min(most)),
                ..launch
            }
        };
        SmallBatch { most_items, runs_in_place, launches: launches.into_iter().map(emit).collect() }
    });
    Launch { small_batch, ..launch }
}

/// Solves the first of some tasks, alone or with the next. Launches that need no schedule go into the recipe.
fn solve<'a, T: Real>(
    candidate: &mut Candidate,
    tasks: &'a [Task],
    context: Context,
) -> Solution<'a> {
    let Candidate { start: recipe, shared: settled, .. } = candidate;
    if let [
        Task { work: Work::Reduce(sums), .. },
        Task { work: Work::Chain(chain), .. },
        later @ ..,
    ] = tasks
        && let [Reducer { target, .. }] = &sums.reducers[..]
        && let Source::Buffer(Buffer::Scratch(_)) = target.source
        && let Some(kernels) = polyphase::solve::<T>(context, sums, chain)
        && !later.iter().any(|task| task.work.reads(target.source))
    {
        return Solution { tasks: &tasks[..2], kernels, scratch: context.scratch, rest: None };
    }
    let (partials, scratch) = (Buffer::Scratch(context.scratch), context.scratch + 1);
    if let Some(solved) = reduced_chain::solve::<T>(Context { scratch, ..context }, tasks, partials)
    {
        let array = Extent::complex(solved.partials());
        recipe.scratch.push(if tasks[0].batched { array } else { array.shared() });
        let reduced_chain::Solved { count, kernels, rest } = solved;
        return Solution { tasks: &tasks[..count], kernels, scratch, rest };
    }
    let (mut kernels, mut count) = (Vec::new(), 1);
    match &tasks[0].work {
        // Shared kernels head the list of choices, though a length's own are mostly faster.
        Work::Chain(chain) => match shared::kernels::<T>(context, chain) {
            Some(shared) if context.choice == 0 => {
                settled.extend(shared::add::<T>(recipe, &shared, context.limits))
            }
            shared => {
                let choice = context.choice - usize::from(shared.is_some());
                kernels = chain::solve::<T>(Context { choice, ..context }, chain);
            }
        },
        Work::Map(shape, expression) => {
            recipe.launches.push(element_wise::launch::<T>(shape, expression))
        }
        Work::Reduce(_) => {
            let reduce;
            (reduce, count) = FusedReduce::of_first(tasks).expect("it is there");
            reduction::add::<T>(recipe, &reduce, context.limits)
        }
        Work::Sums(sums) => direct::add::<T>(recipe, sums),
    }
    Solution { tasks: &tasks[..count], kernels, scratch: context.scratch, rest: None }
}
