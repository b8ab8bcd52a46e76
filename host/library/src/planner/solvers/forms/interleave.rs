//! Reduces two or three neighbouring launches to one, whose passes meet in the L2 cache and not in device memory.
//!
//! It is chosen for a batch that the cache cannot hold, if that falls into groups that it can: items, or the planes
//! of a volume. The passes keep their radices, and so their bits. [`gpu_kernels::interleave`] has the protocol.

use crate::planner::emit::interleave;
use crate::planner::kernel::{End, Ends, Kernel, Lines};
use crate::planner::limits::Limits;
use crate::planner::schedule::block_schedule::Schedule;
use crate::planner::schedule::lockstep::{Lockstep, Passes};
use crate::planner::schedule::search::{self, Radices};
use crate::recipe::{Interleaving, Launch, Recipe};
use crate::{Extent, Real};
use gpu_kernels::interleave::MOST_PASSES;
use gpu_std::stage::{Buffer, Variable};
use std::iter::zip;
use std::ops::Range;

/// A group passes on at most this share of the cache. On an H100, 16 MiB still gained.
const CACHE_SHARE: f64 = 0.36;
/// A batch passes on at least this share of the cache. Less stays there between separate launches.
const LEAST_BATCH: f64 = 0.75;
/// The passes of the first group and the last run alone.
const LEAST_GROUPS: f64 = 4.0;
/// It must be expected to take less than this share of the time. A smaller gain is within the error of the cost model.
const CLEAR_WIN: f64 = 0.94;

/// Neighbouring kernels.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub kernels: &'a [Kernel],
    /// Their launches, if many lengths share them. Each kernel is then only a representative.
    pub shared: Option<&'a [Launch]>,
}

/// Gives interleavings to the recipe's last launches, which are those of these kernels and schedules. `emit` writes
/// the launch of the kernel with a number, for another schedule.
pub fn add<T: Real>(
    recipe: &mut Recipe,
    (kernels, schedules): (&[Kernel], &[Schedule]),
    is_shared: bool,
    limits: &Limits,
    emit: impl Fn(&mut Recipe, usize, &Schedule) -> Launch,
) {
    let mut launches = recipe.launches.split_off(recipe.launches.len() - kernels.len());
    let run = |at: Range<usize>| Run {
        kernels: &kernels[at.clone()],
        shared: is_shared.then(|| &launches[at]),
    };
    let cheaper = |at: Range<usize>| {
        let own = &schedules[at.clone()];
        let radices = Vec::from_iter(own.iter().map(|it| vec![it.radices.clone()]));
        keeps_scratch_apart(&launches[at.clone()])
            .then(|| run(at).cheaper::<T>(own, &radices, limits))?
    };
    let interleaving = |(at, best): (Range<usize>, Lockstep)| {
        let passes =
            zip(at.clone(), &best.schedules).map(|(number, it)| emit(recipe, number, it)).collect();
        (at.start, run(at).interleaving::<T>(recipe, passes, &best, limits))
    };
    for (first, found) in
        Vec::from_iter(longest_runs(kernels.len(), cheaper).into_iter().map(interleaving))
    {
        launches[first].interleaving = Some(found.into());
    }
    recipe.launches.extend(launches);
}

/// Gives the kernels that will be interleaved the radices that suit that best. They must have the same in any batch.
pub fn choose_radices<T>(kernels: &[Kernel], schedules: &mut [Schedule], limits: &Limits) {
    let cheaper = |at: Range<usize>| {
        let run = Run { kernels: &kernels[at.clone()], shared: None };
        run.cheaper::<T>(&schedules[at], &run.near_radices::<T>(limits)?, limits)
    };
    for (at, best) in longest_runs(kernels.len(), cheaper) {
        for (number, like) in zip(at, &best.schedules) {
            schedules[number] = search::cheapest_like::<T>(&kernels[number], like, limits);
        }
    }
}

/// The time that all these kernels take for an item when they are interleaved, in complex values copied.
pub fn estimate<T>(kernels: &[Kernel], limits: &Limits) -> Option<f64> {
    let run = Run { kernels, shared: None };
    let radices = run.near_radices::<T>(limits)?;
    let moved: f64 = kernels.iter().map(|it| it.moved::<T>() * it.units_per_item() as f64).sum();
    Some(run.passes().ranked::<T>(&radices, limits).first()?.cost * moved)
}

/// From the first of so many kernels on, each longest run that has a lockstep.
fn longest_runs(
    count: usize,
    cheaper: impl Fn(Range<usize>) -> Option<Lockstep>,
) -> Vec<(Range<usize>, Lockstep)> {
    let (mut first, mut runs) = (0, Vec::new());
    while first < count {
        let mut ends = (first + 2..=count.min(first + MOST_PASSES)).rev();
        let longest = ends.find_map(|end| Some((first..end, cheaper(first..end)?)));
        first = longest.as_ref().map_or(first + 1, |(at, _)| at.end);
        runs.extend(longest);
    }
    runs
}

impl<'a> Run<'a> {
    pub fn is_possible<T>(self, limits: &Limits) -> bool {
        let is_plain = |kernel: &Kernel| kernel.cluster.is_none() && kernel.iterations() == 1;
        limits.interleaves_passes
            && (2..=MOST_PASSES).contains(&self.kernels.len())
            && self.kernels.iter().all(is_plain)
            && self.keeps_items_apart::<T>()
            && self.passes().passed_on::<T>().sum::<f64>()
                <= CACHE_SHARE * f64::from(limits.cache_bytes)
    }

    /// Whether an item has one place in each array. A later transform may lay out the same scratch anew.
    fn keeps_items_apart<T>(self) -> bool {
        let ends = || self.kernels.iter().flat_map(|kernel| kernel.lines.iter());
        let pitch = |lines: &Lines| lines.pitch * i64::from(lines.real_bytes::<T>());
        self.shared.is_some()
            || ends().all(|one| {
                ends().all(|other| one.buffer != other.buffer || pitch(one) == pitch(other))
            })
    }

    /// Those of each kernel, if they can be interleaved.
    pub fn near_radices<T>(self, limits: &Limits) -> Option<Vec<Vec<Radices>>> {
        let near = self.kernels.iter().map(|kernel| search::near_radices::<T>(kernel, limits));
        self.is_possible::<T>(limits).then(|| near.collect())
    }

    /// The cheapest lockstep with some radices, if it clearly beats separate launches with these schedules.
    fn cheaper<T>(
        self,
        apart: &[Schedule],
        radices: &[Vec<Radices>],
        limits: &Limits,
    ) -> Option<Lockstep> {
        let passes = self.is_possible::<T>(limits).then(|| self.passes())?;
        let best = passes.ranked::<T>(radices, limits).into_iter().next()?;
        (best.cost < CLEAR_WIN * passes.cost_apart::<T>(apart, limits)).then_some(best)
    }

    pub fn passes(self) -> Passes<'a> {
        let (kernels, groups) = (self.kernels, u64::from(self.groups()));
        let units = |number: usize| {
            self.shared
                .map_or_else(|| kernels[number].units_per_item(), |it| it[number].grid.per_item)
        };
        let leaves_scratch = |number: usize| {
            let array = kernels[number].lines.target.buffer;
            let is_overwritten =
                kernels[number + 1..].iter().any(|it| it.lines.target.buffer == array);
            matches!(array, Buffer::Scratch(_)) && !is_overwritten && self.overlay().is_none()
        };
        Passes {
            kernels,
            units: (0..kernels.len()).map(|number| units(number) / groups).collect(),
            leaves_scratch: (0..kernels.len() - 1).map(leaves_scratch).collect(),
        }
    }

    /// Of launches that have the schedules of a lockstep.
    pub fn interleaving<T: Real>(
        self,
        recipe: &Recipe,
        launches: Vec<Launch>,
        Lockstep { schedules, slack, .. }: &Lockstep,
        limits: &Limits,
    ) -> Interleaving<[Launch; 2]> {
        let (groups, passes) = (self.groups(), self.passes());
        let grids = Vec::from_iter(launches.iter().map(|launch| launch.grid));
        let resident =
            launches.iter().filter_map(|launch| launch.resident_blocks).min().unwrap_or(1);
        let order =
            interleave::order(&grids, groups, slack * passes.wave(schedules, resident, limits));
        let filling = LEAST_BATCH * f64::from(limits.cache_bytes)
            / passes.passed_on::<T>().fold(1.0, f64::max);
        let least_items = (filling.max(LEAST_GROUPS) / f64::from(groups)).ceil() as u64;

        let named = Vec::from_iter(launches.iter().map(arrays));
        let with_streamed = |(number, launch): (usize, Launch)| {
            let later = named[number + 1..].concat();
            let is_done = |array: &Buffer| {
                !later.contains(array) && (groups > 1 || is_of_each_item(extent(recipe, *array)))
            };
            let streamed = named[number].iter().copied().filter(is_done).collect();
            (launch, streamed)
        };
        let launches = launches.into_iter().enumerate().map(with_streamed).collect();
        Interleaving {
            replaces: self.kernels.len(),
            least_items,
            runs_in_place: self.runs_in_place::<T>(recipe, &named.concat()),
            overlay: self.overlay(),
            counters: interleave::counters(&order),
            launches: interleave::launches(launches, order, self.shared.is_some(), least_items),
        }
    }

    fn overlay(self) -> Option<(Buffer, Buffer)> {
        let last =
            self.kernels.last().filter(|last| last.overlaid_kernels == self.kernels.len())?;
        Some((last.lines.source.buffer, last.lines.target.buffer))
    }

    /// Those of an item: the planes of its slowest dimension, if all passes take the same ones in turn.
    fn groups(self) -> u32 {
        let ends = || {
            self.kernels
                .iter()
                .flat_map(|kernel| [End::Source, End::Target].map(|end| (kernel, end)))
        };
        let planes: Option<Vec<_>> = ends().map(|(kernel, end)| Planes::of(kernel, end)).collect();
        let Some(planes) = planes.filter(|_| self.shared.is_none()) else { return 1 };
        let agrees = |one: &Planes| {
            one.count == planes[0].count
                && planes.iter().all(|other| other.buffer != one.buffer || other == one)
        };
        if planes.iter().all(agrees) { planes[0].count } else { 1 }
    }

    /// Whether a group has the same place in each input and output. Else a late pass could overwrite what an early one
    /// has yet to read.
    fn runs_in_place<T: Real>(self, recipe: &Recipe, named: &[Buffer]) -> bool {
        let inputs = named.iter().filter(|it| matches!(it, Buffer::Input(_)));
        let outputs = || named.iter().filter(|it| matches!(it, Buffer::Output(_)));
        let planes = |array: Buffer| {
            let ends = self.kernels.iter().flat_map(|kernel| kernel.lines.iter());
            let lines = ends.filter(|_| self.groups() > 1).find(|lines| lines.buffer == array)?;
            Some(
                [lines.origin, lines.outer.last()?.stride]
                    .map(|it| it * i64::from(lines.real_bytes::<T>())),
            )
        };
        let place = |array: Buffer| {
            let extent = extent(recipe, array);
            (is_of_each_item(extent), extent.pitch * extent.element_bytes(T::FORMAT), planes(array))
        };
        let is_read_once =
            |input: &&Buffer| self.groups() > 1 || !extent(recipe, **input).is_shared();
        inputs
            .filter(is_read_once)
            .all(|&input| outputs().all(|&output| place(input) == place(output)))
    }
}

/// The parts of an item's memory, at one end of a kernel, that its lines go through one after another.
#[derive(PartialEq)]
struct Planes {
    buffer: Buffer,
    origin: i64,
    count: u32,
    stride: i64,
}

impl Planes {
    /// There are none if expressions may read elsewhere, or a unit or another dimension reaches across them.
    fn of(kernel: &Kernel, end: End) -> Option<Self> {
        let (lines, (program, _)) = (&kernel.lines[end], kernel.program_at(end));
        let (slowest, others) = lines.outer.split_last()?;
        let elements = Ends::new(&program.load, &program.store)[end].ranges.elements();
        let others = || lines.inner.iter().chain(others);
        let reach: i64 = others().map(|it| it.span() - it.stride).sum();
        let is_inside = lines.stride > 0
            && others().all(|it| it.stride >= 0)
            && reach + (elements - 1) * lines.stride < slowest.stride;
        let is_plain = !kernel.has_expressions() && kernel.stack.is_none() && !lines.is_computed;
        let count = u32::try_from(slowest.count).ok()?;
        (is_inside && is_plain && kernel.units_per_item().is_multiple_of(slowest.count)).then_some(
            Self { buffer: lines.buffer, origin: lines.origin, count, stride: slowest.stride },
        )
    }
}

/// Whether each two of their scratch arrays are live at once in separate launches too, and so have their own memory.
fn keeps_scratch_apart(launches: &[Launch]) -> bool {
    let named: Vec<Vec<_>> = launches.iter().map(arrays).collect();
    let scratch = || named.iter().flatten().filter(|it| matches!(it, Buffer::Scratch(_)));
    let born = scratch().map(|array| named.iter().position(|own| own.contains(array))).max();
    let dead = scratch().map(|array| named.iter().rposition(|own| own.contains(array))).min();
    born <= dead
}

/// Those that a launch names, once each.
fn arrays(launch: &Launch) -> Vec<Buffer> {
    let mut arrays = Vec::new();
    for variable in launch.variables() {
        if let Variable::Buffer(array) = variable
            && !arrays.contains(&array)
        {
            arrays.push(array);
        }
    }
    arrays
}

fn extent(recipe: &Recipe, array: Buffer) -> Extent {
    match array {
        Buffer::Input(number) => recipe.inputs[number],
        Buffer::Output(number) => recipe.outputs[number],
        Buffer::Scratch(number) => recipe.scratch[number],
    }
}

/// Whether each item has its own part of an array.
fn is_of_each_item(extent: Extent) -> bool {
    extent.span <= extent.pitch
}
