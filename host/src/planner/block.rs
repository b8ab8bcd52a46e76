//! Writes the steps of a kernel in which a block holds whole lines, from load to store.

use super::exchange::{Exchange, Side};
use super::footprint::Footprint;
use super::pass::{Course, Pass};
use super::{Limits, Schedule, Sweep};
use crate::recipe::{Condition, Grid, Launch, Recipe, Step};
use crate::{Complex, Real};
use gpu_kernels::butterfly::{butterfly, twiddle};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::{Deal, GlobalLayout};
use gpu_kernels::pointwise::zero;
use gpu_kernels::roots::{narrow, root};
use gpu_kernels::transfer::{barrier, load, load_shared, seek, seek_shared, store, store_shared};
use gpu_std::stage::{Batch, Buffer, Call, TableId};
use std::marker::PhantomData;

/// A launch that is being written. Its methods chain: `block.load(..).fft().store(..)`.
pub struct Block<'a, T> {
    recipe: &'a mut Recipe,
    launch: Launch,
    sweep: Sweep,
    /// The pass whose butterflies the threads hold now.
    pass: Pass,
    /// Each leads to the next pass.
    exchanges: Vec<Exchange>,
    precision: PhantomData<T>,
}

/// One butterfly for each thread.
#[derive(Clone, Copy)]
struct Round {
    deal: Deal,
    /// Which threads get one, if not all do.
    condition: Option<Condition>,
    first_slot: u32,
    radix: u32,
}

impl Round {
    fn call(self, call: Call) -> Step {
        Step::Call { call, slot: self.first_slot }
    }

    /// A call on each value of the butterfly, which is given its distance from the first.
    fn each_value(self, step: i64, stage: impl Fn(i64) -> Call) -> Vec<Step> {
        let call = |r| Step::Call { call: stage(i64::from(r) * step), slot: self.first_slot + r };
        (0..self.radix).map(call).collect()
    }
}

impl<'a, T: Real> Block<'a, T> {
    pub fn new(recipe: &'a mut Recipe, sweep: Sweep, schedule: &Schedule, limits: &Limits) -> Self {
        let Footprint { exchanges, shared_bytes, resident_blocks, .. } =
            Footprint::padded::<T>(schedule, limits);
        let pass = schedule.passes().next().expect("a schedule has a pass");
        let per_item = (recipe.input.pitch / sweep.unit_len() as usize) as u64;
        let launch = Launch {
            name: sweep.name(),
            grid: Grid { per_item, per_block: schedule.units.into() },
            threads: schedule.threads,
            shared_bytes,
            resident_blocks: Some(resident_blocks),
            steps: Vec::new(),
        };
        Self { recipe, launch, sweep, pass, exchanges, precision: PhantomData }
    }

    /// Reads the block's lines. Past the end of the batch, threads carry zeros.
    pub fn load(mut self, source: Buffer) -> Self {
        if self.may_run_out() {
            self = self.map(zero::bind::<T>());
        }
        self.transfer(|step| load::bind::<T>(source, step));
        self
    }

    /// Runs a stage on every value.
    pub fn map(mut self, stage: Call) -> Self {
        self.each_round(|round| round.each_value(0, |_| stage.clone()));
        self
    }

    /// The forward transform.
    pub fn fft(mut self) -> Self {
        self.butterflies();
        for (number, exchange) in std::mem::take(&mut self.exchanges).into_iter().enumerate() {
            if number > 0 {
                // Slower threads may still be reading the last exchange.
                self.barrier();
            }
            self.exchange(exchange);
            self.butterflies();
        }
        self
    }

    /// Writes the block's lines, and adds the launch to the recipe.
    pub fn store(mut self, target: Buffer) {
        self.transfer(|step| store::bind::<T>(target, step));
        self.recipe.launches.push(self.launch);
    }

    fn butterflies(&mut self) {
        let (radix, span) = (self.pass.radix as usize, self.pass.span);
        if self.pass.course == Course::Flat {
            return;
        }
        let table = (span > 1).then(|| self.twiddle_table());
        self.each_round(|round| {
            let twiddle =
                table.map(|table| twiddle::bind::<T>(radix, round.deal, Divisor::new(span), table));
            twiddle
                .into_iter()
                .chain([butterfly::bind::<T>(radix)])
                .map(|call| round.call(call))
                .collect()
        });
    }

    /// The rows that the `twiddle` stage documents.
    fn twiddle_table(&mut self) -> TableId {
        let (radix, span) = (u64::from(self.pass.radix), u64::from(self.pass.span));
        let row = |b| (0..span).map(move |j| narrow(root(j << b, span * radix)));
        let table: Vec<Complex<T>> = (0..=(radix - 1).ilog2()).flat_map(row).collect();
        self.recipe.add_entries(&table)
    }

    /// Hands the values to the threads of the next pass, through shared memory.
    fn exchange(&mut self, exchange: Exchange) {
        self.transfer_shared(exchange.put, store_shared::bind::<T>);
        self.barrier();
        self.pass = exchange.take.pass;
        self.transfer_shared(exchange.take, load_shared::bind::<T>);
    }

    fn barrier(&mut self) {
        self.launch.steps.push(barrier::bind().into());
    }

    fn transfer_shared(&mut self, side: Side, stage: impl Fn(i64) -> Call) {
        self.each_round(|round| {
            let mut steps = vec![round.call(seek_shared::bind(round.deal, side.layout))];
            steps.extend(round.each_value(side.step.into(), &stage));
            steps
        });
    }

    fn transfer(&mut self, stage: impl Fn(i64) -> Call) {
        let (layout, may_run_out) = (self.global_layout(), self.may_run_out());
        let seek = |round: Round| round.call(seek::bind(round.deal, layout, Batch));
        let within =
            |lines, steps| only_if(may_run_out.then_some(Condition::RoomOver(lines)), steps);
        if self.pass.course == Course::Flat {
            // Flat rounds are evenly spaced, so all use the first one's cursor. Each lies within the
            // branch of the one before, which lets them share its address register too.
            let rounds = self.rounds();
            let nested = rounds.iter().rfold(Vec::new(), |later, round| {
                let dealt = round.deal.dealt;
                let steps = [vec![round.call(stage(dealt.into()))], later].concat();
                only_if(round.condition, within(dealt, steps))
            });
            self.launch.steps.extend([vec![seek(rounds[0])], nested].concat());
        } else {
            let step = i64::from(self.pass.butterflies_per_line()) * layout.element_stride;
            self.each_round(|round| {
                [vec![seek(round)], within(0, round.each_value(step, &stage))].concat()
            });
        }
    }

    fn global_layout(&self) -> GlobalLayout {
        let stride = match self.sweep {
            Sweep::Columns { stride, .. } => stride,
            Sweep::Tile { width, .. } if self.pass.course == Course::Down => width.into(),
            Sweep::Tile { .. } | Sweep::Rows { .. } => 1,
        };
        let length = u64::from(self.pass.length);
        GlobalLayout {
            lines_per_slab: Divisor::new(stride),
            slab_stride: (length * stride) as i64,
            element_stride: stride as i64,
            lines_per_item: self.recipe.input.pitch as u64 / length,
            lines_per_block: self.pass.lines.into(),
        }
    }

    /// Whether some batch leaves the last block with fewer lines than it takes.
    fn may_run_out(&self) -> bool {
        !self.launch.grid.per_item.is_multiple_of(self.launch.grid.per_block)
    }

    fn rounds(&self) -> Vec<Round> {
        let (pass, threads) = (self.pass, self.launch.threads);
        let round = |number| {
            let busy = pass.butterflies() - number * threads;
            Round {
                deal: pass.deal(number * threads),
                condition: (busy < threads).then_some(Condition::ThreadBelow(busy)),
                first_slot: number * pass.radix,
                radix: pass.radix,
            }
        };
        (0..pass.rounds(threads)).map(round).collect()
    }

    /// Adds steps for each round of the current pass, within the last branch if that is the same.
    fn each_round(&mut self, steps_of: impl Fn(Round) -> Vec<Step>) {
        for round in self.rounds() {
            match self.launch.steps.last_mut() {
                Some(Step::If { condition, steps }) if Some(*condition) == round.condition => {
                    steps.extend(steps_of(round))
                }
                _ => self.launch.steps.extend(only_if(round.condition, steps_of(round))),
            }
        }
    }
}

fn only_if(condition: Option<Condition>, steps: Vec<Step>) -> Vec<Step> {
    match condition {
        Some(condition) => vec![Step::If { condition, steps }],
        None => steps,
    }
}
