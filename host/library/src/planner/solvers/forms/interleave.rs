//! Reduces two or three neighbouring launches to one, whose passes meet in the L2 cache and not in device memory.
//!
//! It is chosen for a batch that the cache cannot hold, if that falls into groups that it can: items, or the planes
//! of a volume. The passes keep their radices, and so their bits. [`gpu_kernels::interleave`] has the protocol.

use crate::planner::emit::interleave;
use crate::planner::kernel::{End, Ends, Kernel};
use crate::planner::limits::Limits;
use crate::planner::schedule::block_schedule::Schedule;
use crate::planner::schedule::lockstep::{Lockstep, Passes};
use crate::recipe::{Interleaving, Launch, Recipe};
use crate::{Extent, Real};
use gpu_kernels::interleave::MOST_PASSES;
use gpu_std::stage::{Buffer, Variable};
use std::iter::zip;

/// A group passes on at most this share of the cache. On an H100, 16 MiB still gained.
const CACHE_SHARE: f64 = 0.36;
/// A batch passes on at least this share of the cache. Less stays there between separate launches.
const LEAST_BATCH: f64 = 0.75;
/// The passes of the first group and the last run alone.
const LEAST_GROUPS: f64 = 4.0;
/// It must be expected to take less than this share of the time. A smaller gain is within the error of the cost model.
const CLEAR_WIN: f64 = 0.94;

/// Neighbouring kernels, and their launches.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub kernels: &'a [Kernel],
    pub launches: &'a [Launch],
    /// Whether many lengths share them. Each kernel is then only a representative.
    pub is_shared: bool,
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
    let mut first = 0;
    while first < kernels.len() {
        let cheaper = |end: usize| {
            let run =
                Run { kernels: &kernels[first..end], launches: &launches[first..end], is_shared };
            let (passes, own) =
                (run.is_possible::<T>(limits).then(|| run.passes())?, &schedules[first..end]);
            let best = passes.ranked::<T>(own, limits).into_iter().next()?;
            (best.cost < CLEAR_WIN * passes.cost_apart::<T>(own, limits)).then_some((run, best))
        };
        let Some((run, best)) =
            (first + 2..=kernels.len().min(first + MOST_PASSES)).rev().find_map(cheaper)
        else {
            first += 1;
            continue;
        };
        let passes =
            zip(first.., &best.schedules).map(|(number, it)| emit(recipe, number, it)).collect();
        let interleaving = run.interleaving::<T>(recipe, passes, &best, limits);
        launches[first].interleaving = Some(interleaving.into());
        first += best.schedules.len();
    }
    recipe.launches.extend(launches);
}

impl<'a> Run<'a> {
    pub fn is_possible<T>(self, limits: &Limits) -> bool {
        let is_plain = |kernel: &Kernel| kernel.cluster.is_none() && kernel.iterations() == 1;
        limits.interleaves_passes
            && (2..=MOST_PASSES).contains(&self.kernels.len())
            && self.kernels.iter().all(is_plain)
            && self.passes().passed_on::<T>().sum::<f64>()
                <= CACHE_SHARE * f64::from(limits.cache_bytes)
            && self.keeps_scratch_apart()
    }

    pub fn passes(self) -> Passes<'a> {
        let (kernels, groups) = (self.kernels, u64::from(self.groups()));
        let leaves_scratch = |number: usize| {
            let array = kernels[number].lines.target.buffer;
            let is_overwritten =
                kernels[number + 1..].iter().any(|it| it.lines.target.buffer == array);
            matches!(array, Buffer::Scratch(_)) && !is_overwritten && self.overlay().is_none()
        };
        Passes {
            kernels,
            units: self.launches.iter().map(|launch| launch.grid.per_item / groups).collect(),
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

        let with_streamed = |(number, launch): (usize, Launch)| {
            let later = Vec::from_iter(self.launches[number + 1..].iter().flat_map(arrays));
            let is_done = |array: &Buffer| {
                !later.contains(array) && (groups > 1 || is_of_each_item(extent(recipe, *array)))
            };
            let streamed = arrays(&launch).into_iter().filter(is_done).collect();
            (launch, streamed)
        };
        let launches = launches.into_iter().enumerate().map(with_streamed).collect();
        Interleaving {
            replaces: self.kernels.len(),
            least_items,
            runs_in_place: self.runs_in_place::<T>(recipe),
            overlay: self.overlay(),
            counters: interleave::counters(&order),
            launches: interleave::launches(launches, order, self.is_shared, least_items),
        }
    }

    fn overlay(self) -> Option<(Buffer, Buffer)> {
        let last =
            self.kernels.last().filter(|last| last.overlaid_kernels == self.kernels.len())?;
        Some((last.lines.source.buffer, last.lines.target.buffer))
    }

    /// Whether each two of its scratch arrays are live at once in separate launches too, and so have their own memory.
    fn keeps_scratch_apart(self) -> bool {
        let named: Vec<Vec<_>> = self.launches.iter().map(arrays).collect();
        let scratch = || named.iter().flatten().filter(|it| matches!(it, Buffer::Scratch(_)));
        let born = scratch().map(|array| named.iter().position(|own| own.contains(array))).max();
        let dead = scratch().map(|array| named.iter().rposition(|own| own.contains(array))).min();
        born <= dead
    }

    /// Those of an item: the planes of its slowest dimension, if all passes take the same ones in turn.
    fn groups(self) -> u32 {
        let ends = || {
            self.kernels
                .iter()
                .flat_map(|kernel| [End::Source, End::Target].map(|end| (kernel, end)))
        };
        let planes: Option<Vec<_>> = ends().map(|(kernel, end)| Planes::of(kernel, end)).collect();
        let Some(planes) = planes.filter(|_| !self.is_shared) else { return 1 };
        let agrees = |one: &Planes| {
            one.count == planes[0].count
                && planes.iter().all(|other| other.buffer != one.buffer || other == one)
        };
        if planes.iter().all(agrees) { planes[0].count } else { 1 }
    }

    /// Whether a group has the same place in each input and output. Else a late pass could overwrite what an early one
    /// has yet to read.
    fn runs_in_place<T: Real>(self, recipe: &Recipe) -> bool {
        let named = Vec::from_iter(self.launches.iter().flat_map(arrays));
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
