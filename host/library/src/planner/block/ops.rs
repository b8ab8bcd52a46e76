//! Writes the steps of each operation between a leg's load and its store.

use super::Block;
use crate::planner::exchange::Exchange;
use crate::planner::leg::{End, Op};
use crate::planner::line::Phase;
use crate::planner::pass::Arrival;
use crate::planner::piece::Piece;
use crate::planner::round::Round;
use crate::planner::touch::Visit;
use crate::planner::transfer::{Memory, Transfer, Way};
use crate::recipe::{Formula, Step};
use crate::{Complex, Real};
use gpu_kernels::butterfly::{butterfly, twiddle, twiddled_butterfly};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::Strands;
use gpu_kernels::mirror::{seek_image, untangle};
use gpu_kernels::pointwise::{conjugate, keep_real, multiply, scale, turn, zero};
use gpu_kernels::roots::{narrow, root};
use gpu_kernels::seek::seek_shared;
use gpu_kernels::spectra::{start_total, take_total, window, window_pair};
use gpu_kernels::transfer::{load_shared, store_shared};
use gpu_std::stage::{Call, TableId};
use std::ops::Range;

impl<T: Real> Block<'_, T> {
    pub(super) fn apply(&mut self, op: &Op) {
        let pass = self.passes[0];
        match *op {
            Op::Fft => self.fft(),
            Op::Conjugate => {
                self.each_round(|round| round.each_value(0, |_| conjugate::bind::<T>()))
            }
            Op::Weigh(ref end) => self.weigh(end),
            Op::Window { ref table, strands, reach, pairs } => {
                let table = self.table(table.clone());
                let stage = |step| {
                    if pairs {
                        window_pair::bind::<T>(table, step)
                    } else {
                        window::bind::<T>(table, step)
                    }
                };
                self.located(strands, |round| round.each_value_in(strands, 0..reach.into(), stage));
            }
            Op::Map { ref stage, strands, ref positions } => {
                self.map(stage, strands, positions.clone())
            }
            Op::Visit { ref visit, ref port, ref end } => {
                // Every item has the same spectrum, so any line may read it.
                let may_run_out = !matches!(visit, Visit::Multiply) && self.may_run_out();
                let memory = Memory::Global(port);
                self.add(
                    Transfer {
                        way: Way::Visit(visit),
                        memory,
                        rounds: &self.rounds(),
                        may_run_out,
                    }
                    .pieces::<T>(end),
                );
            }
            Op::Total { ref stage, reach, laps } => self.total(stage, reach, laps),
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

    fn weigh(&mut self, end: &End) {
        for Piece { from, to, weight, .. } in end.pieces.iter() {
            let stage = match weight {
                [1.0, 1.0] => continue,
                [1.0, -1.0] => conjugate::bind::<T>(),
                [re, 0.0] => keep_real::bind::<T>(T::narrow(re)),
                [re, im] => scale::bind::<T>(T::narrow(re), T::narrow(im)),
            };
            self.map(&stage, end.strands, from as u32..to as u32);
        }
    }

    fn map(&mut self, stage: &Call, strands: Strands, positions: Range<u32>) {
        let positions = positions.start.into()..positions.end.into();
        self.located(strands, |round| {
            round.each_value_in(strands, positions.clone(), |_| stage.clone())
        });
    }

    /// Makes all the steps so far a lap.
    fn total(&mut self, stage: &Call, reach: u32, laps: u32) {
        self.map(stage, Strands::single(), 0..reach);
        let steps = std::mem::take(&mut self.launch.steps);
        self.map(&start_total::bind::<T>(), Strands::single(), 0..reach);
        self.launch.steps.push(Step::Repeat { laps, steps });
        self.map(&take_total::bind::<T>(), Strands::single(), 0..reach);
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
                if radix.is_power_of_two() {
                    let both = twiddled_butterfly::bind::<T>(radix, round.deal, span, table);
                    return vec![round.call(both)];
                }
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
}
