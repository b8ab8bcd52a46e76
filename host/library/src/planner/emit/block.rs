//! A launch that is being written, and the moves of data that its steps are made of.

use super::filtered_load::filtered_load;
use super::round::{Round, each_round};
use super::transfer::{Direction, Memory, Transfer};
use crate::Real;
use crate::planner::kernel::{BlockProgram, End, Indexing, Kernel, Subkernel, Taps};
use crate::planner::limits::Limits;
use crate::planner::schedule::block_schedule::{Schedule, ScheduledKernel};
use crate::planner::schedule::exchange::{Exchange, SharedView};
use crate::planner::schedule::footprint::Footprint;
use crate::planner::schedule::pass::{Handoff, Pass};
use crate::recipe::{Condition, Formula, Grid, Launch, Recipe, Step, Table};
use gpu_kernels::cluster::seek_cluster_line;
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::{LineCounts, Subtransforms};
use gpu_kernels::real::seek_paired_line;
use gpu_kernels::seek::seek_line;
use gpu_kernels::transfer::barrier;
use gpu_std::stage::{Batch, TableId, lifted_if};
use std::marker::PhantomData;

/// A launch that is being written.
pub struct Block<'a, T> {
    pub recipe: &'a mut Recipe,
    pub launch: Launch,
    /// In a cluster, the subkernel's.
    pub kernel: &'a Kernel,
    pub subkernel: Option<&'a Subkernel>,
    /// The pass whose butterflies the threads hold now, and those to come.
    pub passes: &'a [Pass],
    /// The shared memory that padding may bring an exchange to.
    pub budget: u32,
    /// The slots that any pass's values take. As many after them are for a fold's totals.
    pub held_slots: u32,
    pub shared_in_use: bool,
    /// Whether many lengths share it, so that whatever places its lines is lifted.
    pub is_shared: bool,
    pub precision: PhantomData<T>,
}

impl<'a, T: Real> Block<'a, T> {
    /// With no steps yet. The passes are those of the schedule.
    pub fn new(
        recipe: &'a mut Recipe,
        kernel: &'a Kernel,
        schedule: &Schedule,
        passes: &'a [Pass],
        limits: &Limits,
    ) -> Self {
        let footprint =
            Footprint::padded::<T>(&ScheduledKernel::new(kernel, schedule, passes), limits);
        let launch = Launch {
            name: kernel.name(),
            grid: Grid { per_item: kernel.units_per_item(), per_block: schedule.units.into() },
            once: false,
            cluster: kernel.cluster.as_ref().map_or(1, |cluster| cluster.blocks),
            threads: schedule.threads,
            shared_bytes: footprint.shared_bytes,
            resident_blocks: Some(footprint.resident_blocks),
            starts_early: limits.overlaps_launches,
            steps: Vec::new(),
            small_batch: None,
            interleaving: None,
        };
        Self {
            recipe,
            launch,
            kernel: kernel.at_end(End::Source),
            subkernel: kernel.cluster.as_ref().map(|cluster| &cluster.subkernels[0]),
            passes,
            budget: footprint.budget,
            held_slots: passes
                .iter()
                .map(|pass| pass.rounds(schedule.threads) * (pass.radix + 1))
                .fold(0, u32::max),
            shared_in_use: kernel.iterations() > 1,
            is_shared: false,
            precision: PhantomData,
        }
    }

    pub fn load(&mut self, staged: Option<SharedView>, program: &BlockProgram) {
        match &program.taps {
            Some(taps) => self.load_filtered(&program.load, taps),
            None => self.transfer(Direction::Load, staged, &program.load),
        }
    }

    /// Leaves the data in shared memory, in the view that it returns.
    pub fn load_flat(&mut self) -> SharedView {
        self.flat(Direction::Load);
        let Exchange { store, load, .. } = self.open_exchange();
        self.add(Transfer::plain::<T>(Direction::Store, store, &self.rounds()));
        self.close_exchange();
        load
    }

    /// Stores to device memory after the last pass. Before it, returns where the next finds the data.
    pub fn store(&mut self, indexing: &Indexing) -> Option<SharedView> {
        let exchange = (self.passes.len() > 1).then(|| self.open_exchange());
        self.transfer(Direction::Store, exchange.map(|exchange| exchange.store), indexing);
        exchange.inspect(|_| self.close_exchange()).map(|exchange| exchange.load)
    }

    pub fn store_flat(&mut self, view: SharedView) {
        self.add(Transfer::plain::<T>(Direction::Load, view, &self.rounds()));
        self.flat(Direction::Store);
    }

    fn transfer(&mut self, direction: Direction, staged: Option<SharedView>, indexing: &Indexing) {
        let rounds = &self.rounds();
        let shared =
            |view| Transfer { direction, memory: Memory::Shared(view), rounds, may_run_out: false };
        self.add(staged.map_or(self.global(direction, rounds), shared).ranges::<T>(indexing));
    }

    fn load_filtered(&mut self, indexing: &Indexing, taps: &Taps) {
        self.add(filtered_load::<T>(self.global(Direction::Load, &self.rounds()), indexing, taps));
    }

    fn flat(&mut self, direction: Direction) {
        let (matrices, _) =
            self.kernel.access[direction.end()].dense.expect("a flat pass has dense data");
        let origin = self.kernel.lines[direction.end()].origin;
        self.add(self.global(direction, &self.rounds()).flat::<T>(
            origin,
            matrices.grain().into(),
            matrices.parts == 2,
        ));
    }

    fn global<'b>(&'b self, direction: Direction, rounds: &'b [Round]) -> Transfer<'b> {
        let memory = Memory::Global(&self.kernel.lines[direction.end()]);
        Transfer { direction, memory, rounds, may_run_out: self.may_run_out() }
    }

    pub fn first_free_slot(&self) -> u32 {
        self.held_slots * if self.kernel.iterations() > 1 { 2 } else { 1 }
    }

    pub fn may_run_out(&self) -> bool {
        if let Some(subkernel) = self.subkernel {
            return subkernel.share * self.launch.cluster > subkernel.units;
        }
        let Grid { per_item, per_block } = self.launch.grid;
        per_item % per_block > 0
            || self
                .kernel
                .partners()
                .is_some_and(|subtransforms| subtransforms.count.get() % 2 == 1)
    }

    pub fn next_handoff_is(&self, handoff: Handoff) -> bool {
        self.passes.get(1).is_some_and(|pass| pass.handoff == handoff)
    }

    pub fn open_exchange(&mut self) -> Exchange {
        self.claim_shared();
        Exchange::between::<T>(self.passes[0], self.passes[1], self.budget)
    }

    pub fn close_exchange(&mut self) {
        self.barrier();
        self.passes = &self.passes[1..];
    }

    /// Slower threads may still be reading the last exchange.
    pub fn claim_shared(&mut self) {
        if std::mem::replace(&mut self.shared_in_use, true) {
            self.barrier();
        }
    }

    pub fn barrier(&mut self) {
        self.launch.steps.push(barrier::bind().into());
    }

    pub fn table(&mut self, formula: Formula) -> TableId {
        self.recipe.add_table(Table::of::<T>(formula))
    }

    pub fn rounds(&self) -> Vec<Round> {
        self.rounds_of(self.passes[0])
    }

    /// Those of any pass over the block's units.
    pub fn rounds_of(&self, pass: Pass) -> Vec<Round> {
        let share =
            self.subkernel.map_or(self.launch.grid.per_block as u32, |subkernel| subkernel.share);
        let each = pass.lines / share;
        let units =
            if self.is_shared { self.launch.grid.per_item } else { self.kernel.units_per_item() };
        let per_item = units * u64::from(each);
        let lines = LineCounts { per_item, per_block: pass.lines.into() };
        Round::all(pass, self.launch.threads, self.is_shared, |mapping| {
            match (self.kernel.partners(), self.subkernel) {
                (Some(subtransforms), _) => {
                    let pairs = Divisor::new(subtransforms.count.get().div_ceil(2));
                    seek_paired_line::bind(mapping, lines, subtransforms, pairs, Batch)
                }
                (None, Some(subkernel)) => {
                    let blocks = Divisor::new(self.launch.cluster);
                    seek_cluster_line::bind(mapping, blocks, pass.lines, subkernel.units * each)
                }
                (None, None) => seek_line::bind(mapping, lifted_if(self.is_shared, lines), Batch),
            }
        })
    }

    pub fn located(
        &mut self,
        subtransforms: Subtransforms,
        steps_of: impl Fn(&Round) -> Vec<Step>,
    ) {
        self.each_round(|round| [round.locate(subtransforms), steps_of(round)].concat());
    }

    pub fn each_round(&mut self, steps_of: impl Fn(&Round) -> Vec<Step>) {
        self.add(each_round(&self.rounds(), steps_of));
    }

    /// Steps for the same threads as the last ones go into the same branch.
    pub fn add(&mut self, steps: Vec<Step>) {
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
