//! Writes the steps of a kernel in which a block holds whole lines, from load to store.

use super::exchange::{Exchange, Side};
use super::footprint::Footprint;
use super::leg::{End, Op};
use super::line::Phase;
use super::pass::{Arrival, Pass};
use super::round::{Round, each_round};
use super::schedule::Itinerary;
use super::transfer::{Memory, Transfer, Way};
use super::{Limits, Schedule, Sweep};
use crate::recipe::{Condition, Formula, Grid, Launch, Recipe, Step, Table};
use crate::{Complex, Real};
use gpu_kernels::butterfly::{butterfly, twiddle};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::{Lines, Strands};
use gpu_kernels::mirror::{seek_image, seek_twin_line, untangle};
use gpu_kernels::pointwise::{conjugate, multiply, turn, zero};
use gpu_kernels::roots::{narrow, root};
use gpu_kernels::seek::{seek_line, seek_shared};
use gpu_kernels::transfer::{barrier, load_shared, store_shared};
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
        shared_in_use: false,
        precision: PhantomData,
    };

    let mut staged = schedule.flat_load.then(|| block.load_flat());
    for (leg, _) in sweep.legs() {
        block.transfer(Way::Load, staged, &leg.load);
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
    fn apply(&mut self, op: &Op) {
        let pass = self.passes[0];
        match *op {
            Op::Fft => self.fft(),
            Op::Conjugate => {
                self.each_round(|round| round.each_value(0, |_| conjugate::bind::<T>()))
            }
            Op::Multiply { ref table, strands, reach } => {
                let table = self.table(table.clone());
                let stage = |step| multiply::bind::<T>(table, step);
                self.located(strands, |round| match reach {
                    Some(reach) => round.each_value_in(strands, 0..reach.into(), stage),
                    None => round.each_value(pass.period(strands), stage),
                });
            }
            Op::Turn { phase: Phase { step, offset, n }, strands, reach } => {
                let roots =
                    self.table(Formula::Roots { count: pass.period(strands), step, offset, n });
                let stage = |far| turn::bind::<T>(roots, narrow(root(step * far as u64, n)));
                self.located(strands, |round| round.each_value_in(strands, 0..reach.into(), stage));
            }
            Op::Twist { strands, length } => self.twist(strands, length),
            Op::Untangle { strands, length, first } => self.untangle(strands, length, first),
        }
    }

    fn fft(&mut self) {
        self.butterflies();
        while self.next_arrives(Arrival::Reordered) {
            let Exchange { put, take, .. } = self.open_exchange();
            self.add(Transfer::plain::<T>(Way::Store, put, &self.rounds()));
            self.close_exchange();
            self.add(Transfer::plain::<T>(Way::Load, take, &self.rounds()));
            self.butterflies();
        }
        if self.next_arrives(Arrival::Held) {
            self.passes = &self.passes[1..];
        }
    }

    fn butterflies(&mut self) {
        let (radix, span) = (self.passes[0].radix as usize, self.passes[0].span);
        if span > 1 {
            let (table, span) = (self.twiddle_table(), Divisor::new(span));
            self.each_round(|round| {
                let twiddle = twiddle::bind::<T>(radix, round.deal, span, table);
                vec![round.call(twiddle), round.call(butterfly::bind::<T>(radix))]
            });
        } else if radix > 1 {
            self.each_round(|round| vec![round.call(butterfly::bind::<T>(radix))]);
        }
    }

    /// The rows that the `twiddle` stage documents.
    fn twiddle_table(&mut self) -> TableId {
        let (radix, span) = (u64::from(self.passes[0].radix), u64::from(self.passes[0].span));
        let row = |b| (0..span).map(move |j| narrow(root(j << b, span * radix)));
        let table: Vec<Complex<T>> = (0..=(radix - 1).ilog2()).flat_map(row).collect();
        self.recipe.add_entries(&table)
    }

    /// Element `j + r·step` takes one root for j and one for r, so the tables are far smaller than
    /// the data.
    fn twist(&mut self, strands: Strands, length: u32) {
        let (step, columns) = (self.passes[0].butterflies_per_line(), strands.count.get() as u32);
        let (values, n) = (length.div_ceil(step), u64::from(length) * u64::from(columns));
        let by_butterfly = self.table(Formula::Products { rows: step, columns, factor: 1, n });
        let by_value =
            self.table(Formula::Products { rows: values, columns, factor: step.into(), n });
        self.each_round(|round| {
            let times = |table, r, row| {
                round.call_on(r, multiply::bind::<T>(table, i64::from(row * columns)))
            };
            let mut steps = round.locate(strands);
            steps.extend((0..values).map(|r| times(by_butterfly, r, 0)));
            steps.extend(round.locate(Strands { element_step: 0, ..strands }));
            steps.extend((1..values).map(|r| times(by_value, r, r)));
            steps
        });
    }

    /// Of the M + 1 values of a real spectrum, M go in if the step comes `first`, and else come out.
    /// There, value M starts as a copy of value 0.
    fn untangle(&mut self, strands: Strands, length: u32, first: bool) {
        let pass = self.passes[0];
        let half = i64::from(length) * strands.count.get() as i64;
        let side = Exchange::mirror::<T>(pass, length, self.budget).put;
        let element = i64::from(side.layout.butterflies.step);
        let step = |offset| offset / i64::from(strands.element_step) * element;
        let seek_own = |round: &Round| vec![round.call(seek_shared::bind(round.deal, side.layout))];
        let [inputs, outputs] = if first { [half + 1, half] } else { [half, half + 1] };

        self.claim_shared();
        self.located(strands, |round| {
            let put = round
                .each_value_in(strands, 0..inputs, |offset| store_shared::bind::<T>(step(offset)));
            let again = round.each_value_in(strands, 0..half + 1 - inputs, |_| {
                store_shared::bind::<T>(step(half))
            });
            [seek_own(round), put, again].concat()
        });
        self.barrier();
        let n = 2 * half as u64;
        let roots =
            self.table(Formula::Roots { count: pass.period(strands), step: 1, offset: 0, n });
        self.located(strands, |round| {
            let last = round.each_value_in(strands, half..half + 1, |offset| match first {
                true => zero::bind::<T>(),
                false => load_shared::bind::<T>(step(offset)),
            });
            let seek = seek_image::bind(round.deal, side.layout, strands, length, pass.lines / 2);
            let rest = round.each_value_in(strands, 0..outputs, |offset| {
                let further = root(offset as u64, n) * Complex::new(0.0, -0.5);
                untangle::bind::<T>(-step(offset), roots, narrow(further))
            });
            [seek_own(round), last, vec![round.call(seek)], rest].concat()
        });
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
        let memory = staged.map_or(self.global(way), Memory::Shared);
        self.add(Transfer { way, memory, rounds: &self.rounds() }.pieces::<T>(end));
    }

    fn flat(&mut self, way: Way) {
        let (image, _) = self.sweep.access[way as usize].dense.expect("a flat pass has dense data");
        let origin = self.sweep.ports[way as usize].origin;
        let transfer = Transfer { way, memory: self.global(way), rounds: &self.rounds() };
        self.add(transfer.flat::<T>(origin, image.grain().into(), image.parts == 2));
    }

    fn global(&self, way: Way) -> Memory<'_> {
        let Grid { per_item, per_block } = self.launch.grid;
        let lone_strand = self.sweep.twins().is_some_and(|strands| strands.count.get() % 2 == 1);
        let may_run_out = lone_strand || per_item % per_block > 0;
        Memory::Global { port: &self.sweep.ports[way as usize], may_run_out }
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
