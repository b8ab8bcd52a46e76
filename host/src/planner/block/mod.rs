//! Writes the steps of a kernel in which a block holds whole lines, from load to store.

mod ops;

use super::exchange::{Exchange, Side};
use super::footprint::Footprint;
use super::leg::{End, Taps};
use super::pass::{Arrival, Pass};
use super::round::{Round, each_round};
use super::schedule::Itinerary;
use super::transfer::{Memory, Transfer, Way};
use super::{Limits, Schedule, Sweep};
use crate::Real;
use crate::recipe::{Condition, Formula, Grid, Launch, Recipe, Step, Table};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::{Lines, Strands};
use gpu_kernels::mirror::seek_twin_line;
use gpu_kernels::seek::seek_line;
use gpu_kernels::transfer::barrier;
use gpu_std::stage::{Batch, Call, TableId};
use std::marker::PhantomData;

/// Adds a sweep's launch to a recipe.
pub fn add<T: Real>(recipe: &mut Recipe, sweep: &Sweep, schedule: &Schedule, limits: &Limits) {
    let passes = schedule.passes(sweep);
    let footprint = Footprint::padded::<T>(&Itinerary::new(sweep, schedule, &passes), limits);
    let launch = Launch {
        name: sweep.name(),
        grid: Grid { per_item: sweep.units_per_item(), per_block: schedule.units.into() },
        threads: schedule.threads,
        shared_bytes: footprint.shared_bytes,
        resident_blocks: Some(footprint.resident_blocks),
        steps: Vec::new(),
    };
    let mut block = Block::<T> {
        recipe,
        launch,
        sweep,
        passes: &passes,
        budget: footprint.budget,
        shared_in_use: sweep.laps() > 1,
        precision: PhantomData,
    };

    let mut staged = schedule.flat_load.then(|| block.load_flat());
    for (leg, _) in sweep.legs() {
        match &leg.taps {
            Some(taps) => block.load_filtered(&leg.load, taps),
            None => block.transfer(Way::Load, staged, &leg.load),
        }
        leg.ops.iter().for_each(|op| block.apply(op));
        staged = block.store(&leg.store);
    }
    if let Some(side) = staged {
        block.store_flat(side);
    }
    block.recipe.launches.push(block.launch);
}

/// A launch that is being written.
struct Block<'a, T> {
    recipe: &'a mut Recipe,
    launch: Launch,
    sweep: &'a Sweep,
    /// The pass whose butterflies the threads hold now, and those to come.
    passes: &'a [Pass],
    budget: u32,
    shared_in_use: bool,
    precision: PhantomData<T>,
}

impl<T: Real> Block<'_, T> {
    /// Leaves the data in shared memory, on the side that it returns.
    fn load_flat(&mut self) -> Side {
        self.flat(Way::Load);
        let Exchange { put, take, .. } = self.open_exchange();
        self.add(Transfer::plain::<T>(Way::Store, put, &self.rounds()));
        self.close_exchange();
        take
    }

    /// Stores to device memory after the last pass. Before it, returns where the next finds the data.
    fn store(&mut self, end: &End) -> Option<Side> {
        let exchange = (self.passes.len() > 1).then(|| self.open_exchange());
        self.transfer(Way::Store, exchange.map(|exchange| exchange.put), end);
        exchange.inspect(|_| self.close_exchange()).map(|exchange| exchange.take)
    }

    fn store_flat(&mut self, side: Side) {
        self.add(Transfer::plain::<T>(Way::Load, side, &self.rounds()));
        self.flat(Way::Store);
    }

    fn transfer(&mut self, way: Way, staged: Option<Side>, end: &End) {
        let memory = staged.map_or(self.global(way), Memory::Shared);
        self.add(Transfer { way, memory, rounds: &self.rounds() }.pieces::<T>(end));
    }

    fn load_filtered(&mut self, end: &End, taps: &Taps) {
        let table = self.table(taps.table.clone());
        let transfer =
            Transfer { way: Way::Load, memory: self.global(Way::Load), rounds: &self.rounds() };
        self.add(transfer.filtered::<T>(end, taps, table));
    }

    fn flat(&mut self, way: Way) {
        let (image, _) = self.sweep.access[way.end()].dense.expect("a flat pass has dense data");
        let origin = self.sweep.ports[way.end()].origin;
        let transfer = Transfer { way, memory: self.global(way), rounds: &self.rounds() };
        self.add(transfer.flat::<T>(origin, image.grain().into(), image.parts == 2));
    }

    fn global(&self, way: Way) -> Memory<'_> {
        Memory::Global { port: &self.sweep.ports[way.end()], may_run_out: self.may_run_out() }
    }

    fn may_run_out(&self) -> bool {
        let Grid { per_item, per_block } = self.launch.grid;
        per_item % per_block > 0
            || self.sweep.twins().is_some_and(|strands| strands.count.get() % 2 == 1)
    }

    fn next_arrives(&self, arrival: Arrival) -> bool {
        self.passes.get(1).is_some_and(|pass| pass.arrival == arrival)
    }

    fn open_exchange(&mut self) -> Exchange {
        self.claim_shared();
        Exchange::between::<T>(self.passes[0], self.passes[1], self.budget)
    }

    fn close_exchange(&mut self) {
        self.barrier();
        self.passes = &self.passes[1..];
    }

    /// Slower threads may still be reading the last exchange.
    fn claim_shared(&mut self) {
        if std::mem::replace(&mut self.shared_in_use, true) {
            self.barrier();
        }
    }

    fn barrier(&mut self) {
        self.launch.steps.push(barrier::bind().into());
    }

    fn table(&mut self, formula: Formula) -> TableId {
        self.recipe.add_table(Table::of::<T>(formula))
    }

    fn rounds(&self) -> Vec<Round> {
        let (pass, grid) = (self.passes[0], self.launch.grid);
        let per_block = u64::from(pass.lines);
        let lines = Lines { per_item: grid.per_item * (per_block / grid.per_block), per_block };
        Round::all(pass, self.launch.threads, |deal| -> Call {
            let Some(strands) = self.sweep.twins() else {
                return seek_line::bind(deal, lines, Batch);
            };
            let pairs = Divisor::new(strands.count.get().div_ceil(2));
            seek_twin_line::bind(deal, lines, strands, pairs, Batch)
        })
    }

    fn located(&mut self, strands: Strands, steps_of: impl Fn(&Round) -> Vec<Step>) {
        self.each_round(|round| [round.locate(strands), steps_of(round)].concat());
    }

    fn each_round(&mut self, steps_of: impl Fn(&Round) -> Vec<Step>) {
        self.add(each_round(&self.rounds(), steps_of));
    }

    /// Steps for the same threads as the last ones go into the same branch.
    fn add(&mut self, steps: Vec<Step>) {
        for step in steps {
            match (self.launch.steps.last_mut(), step) {
                (
                    Some(Step::If { condition: last @ Condition::ThreadBelow(_), steps }),
                    Step::If { condition, steps: more },
                ) if *last == condition => steps.extend(more),
                (_, step) => self.launch.steps.push(step),
            }
        }
    }
}
