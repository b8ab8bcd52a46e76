//! Writes the steps of a kernel in which a block holds whole lines, from load to store.

mod cluster;
mod ops;

use super::cluster::Member;
use super::exchange::{Exchange, Side};
use super::footprint::Footprint;
use super::leg::{End, Leg, Taps};
use super::pass::{Arrival, Pass};
use super::round::{Round, each_round};
use super::schedule::Itinerary;
use super::transfer::{Memory, Transfer, Way};
use super::{Limits, Schedule, Sweep, prefetch};
use crate::Real;
use crate::recipe::{Condition, Formula, Grid, Launch, Recipe, Step, Table};
use gpu_kernels::cluster::seek_cluster_line;
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::{Lines, Strands};
use gpu_kernels::mirror::seek_twin_line;
use gpu_kernels::seek::seek_line;
use gpu_kernels::transfer::barrier;
use gpu_std::stage::{Batch, TableId};
use std::marker::PhantomData;

/// Adds a sweep's launch to a recipe.
pub fn add<T: Real>(recipe: &mut Recipe, sweep: &Sweep, schedule: &Schedule, limits: &Limits) {
    let passes = schedule.passes(sweep);
    let footprint = Footprint::padded::<T>(&Itinerary::new(sweep, schedule, &passes), limits);
    let launch = Launch {
        name: sweep.name(),
        grid: Grid { per_item: sweep.units_per_item(), per_block: schedule.units.into() },
        cluster: sweep.cluster.as_ref().map_or(1, |cluster| cluster.blocks),
        threads: schedule.threads,
        shared_bytes: footprint.shared_bytes,
        resident_blocks: Some(footprint.resident_blocks),
        steps: Vec::new(),
    };
    let members = sweep.cluster.as_ref().map_or(&[][..], |cluster| &cluster.members);
    let mut block = Block::<T> {
        recipe,
        launch,
        sweep: sweep.at_end(0),
        member: members.first(),
        passes: &passes,
        budget: footprint.budget,
        shared_in_use: sweep.laps() > 1,
        precision: PhantomData,
    };

    let staged = schedule.flat_load.then(|| block.load_flat());
    block.load(staged, sweep.leg_at(0).0);
    block.take_legs();
    for (member, link) in members.iter().filter_map(|member| Some((member, member.link?))) {
        block.hand_over(member, link);
        block.take_legs();
    }
    if let Some(side) = block.store(&sweep.leg_at(1).0.store) {
        block.store_flat(side);
    }
    prefetch::add::<T>(&mut block.launch, block.recipe, sweep, limits);
    block.recipe.launches.push(block.launch);
}

/// A launch that is being written.
struct Block<'a, T> {
    recipe: &'a mut Recipe,
    launch: Launch,
    /// In a cluster, the member's.
    sweep: &'a Sweep,
    member: Option<&'a Member>,
    /// The pass whose butterflies the threads hold now, and those to come.
    passes: &'a [Pass],
    budget: u32,
    shared_in_use: bool,
    precision: PhantomData<T>,
}

impl<T: Real> Block<'_, T> {
    /// All that lies between the first leg's load and the last one's store.
    fn take_legs(&mut self) {
        let mut legs = self.sweep.legs().map(|(leg, _)| leg).peekable();
        while let Some(leg) = legs.next() {
            leg.ops.iter().for_each(|op| self.apply(op));
            if let Some(next) = legs.peek() {
                let staged = self.store(&leg.store);
                self.load(staged, next);
            }
        }
    }

    fn load(&mut self, staged: Option<Side>, leg: &Leg) {
        match &leg.taps {
            Some(taps) => self.load_filtered(&leg.load, taps),
            None => self.transfer(Way::Load, staged, &leg.load),
        }
    }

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
        let rounds = &self.rounds();
        let shared =
            |side| Transfer { way, memory: Memory::Shared(side), rounds, may_run_out: false };
        self.add(staged.map_or(self.global(way, rounds), shared).pieces::<T>(end));
    }

    fn load_filtered(&mut self, end: &End, taps: &Taps) {
        let table = self.table(taps.table.clone());
        self.add(self.global(Way::Load, &self.rounds()).filtered::<T>(end, taps, table));
    }

    fn flat(&mut self, way: Way) {
        let (image, _) = self.sweep.access[way.end()].dense.expect("a flat pass has dense data");
        let origin = self.sweep.ports[way.end()].origin;
        self.add(self.global(way, &self.rounds()).flat::<T>(
            origin,
            image.grain().into(),
            image.parts == 2,
        ));
    }

    fn global<'b>(&'b self, way: Way<'b>, rounds: &'b [Round]) -> Transfer<'b> {
        let memory = Memory::Global(&self.sweep.ports[way.end()]);
        Transfer { way, memory, rounds, may_run_out: self.may_run_out() }
    }

    fn may_run_out(&self) -> bool {
        if let Some(member) = self.member {
            return member.share * self.launch.cluster > member.units;
        }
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
        let pass = self.passes[0];
        let share = self.member.map_or(self.launch.grid.per_block as u32, |member| member.share);
        let each = pass.lines / share;
        let per_item = self.sweep.units_per_item() * u64::from(each);
        let lines = Lines { per_item, per_block: pass.lines.into() };
        Round::all(pass, self.launch.threads, |deal| match (self.sweep.twins(), self.member) {
            (Some(strands), _) => {
                let pairs = Divisor::new(strands.count.get().div_ceil(2));
                seek_twin_line::bind(deal, lines, strands, pairs, Batch)
            }
            (None, Some(member)) => {
                let blocks = Divisor::new(self.launch.cluster);
                seek_cluster_line::bind(deal, blocks, pass.lines, member.units * each)
            }
            (None, None) => seek_line::bind(deal, lines, Batch),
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
