//! Writes the steps that work out indices and test bounds, each formula once.

use crate::planner::task::{Atom, Bound, Index, Variable};
use crate::recipe::{Condition, MOST_BLOCKS, Step};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::integer::*;
use gpu_std::stage::{Batch, Call};
use std::collections::HashMap;

/// A list of steps that is being written, and the integers that they have left in slots.
#[derive(Default)]
pub struct Integers {
    pub steps: Vec<Step>,
    /// By the terms of a sum.
    known: HashMap<Vec<(Atom, i64)>, u32>,
    next_slot: u32,
}

impl Integers {
    pub fn apply(&mut self, call: Call, slots: &[u32]) {
        self.steps.push(Step::Apply { call, slots: slots.into() });
    }

    /// The slot that has an index less its constant, which a later instruction adds for nothing.
    pub fn base(&mut self, index: &Index) -> u32 {
        self.sum(index.terms())
    }

    /// Puts the cursor's index on that base, and `offset` past it.
    pub fn seek(&mut self, index: &Index, offset: i64) {
        let base = self.base(index);
        self.apply(seek_integer::bind(offset), &[base]);
    }

    /// The steps that `write` adds run only where all the bounds hold.
    pub fn within(&mut self, bounds: &[Bound], write: impl FnOnce(&mut Self)) {
        let opened = self.open(bounds);
        write(self);
        self.close(opened);
    }

    /// Starts steps that run only where all the bounds hold, which must be undecided.
    pub fn open(&mut self, bounds: &[Bound]) -> Vec<Branch> {
        let bases: Vec<_> = bounds.iter().map(|bound| self.base(&bound.index)).collect();
        let test = |(Bound { index, length }, base): (&Bound, u32)| {
            let (call, passing) = match u32::try_from(*length) {
                Ok(length) if is_narrow(index) && length <= 1 << 31 => {
                    (seek_narrow_bound::bind(index.constant()), length)
                }
                _ => (seek_wide_bound::bind(index.constant(), *length as u64), 1),
            };
            self.apply(call, &[base]);
            self.branch(Kind::If(Condition::PositionIn(0, passing)))
        };
        bounds.iter().zip(bases).map(test).collect()
    }

    /// Starts steps that run under a condition, or in a loop.
    pub fn branch(&mut self, kind: Kind) -> Branch {
        Branch { kind, before: std::mem::take(&mut self.steps), first_slot: self.next_slot }
    }

    /// Ends branches, from the last. What they worked out is forgotten.
    pub fn close(
        &mut self,
        branches: impl IntoIterator<Item = Branch, IntoIter: DoubleEndedIterator>,
    ) {
        for Branch { kind, before, first_slot } in branches.into_iter().rev() {
            let steps = std::mem::replace(&mut self.steps, before);
            self.steps.push(match kind {
                Kind::If(condition) => Step::If { condition, steps },
                Kind::Repeat(laps) => Step::Repeat { laps, steps },
            });
            if self.next_slot > first_slot {
                self.known.retain(|_, slot| *slot < first_slot);
                self.next_slot = first_slot;
            }
        }
    }

    fn sum(&mut self, terms: &[(Atom, i64)]) -> u32 {
        if let Some(&slot) = self.known.get(terms) {
            return slot;
        }
        let slot = match terms {
            [] => self.compute(integer_given::bind(0u64), &[]),
            [(atom, 1)] => self.atom(atom),
            [others @ .., (atom, factor)] => {
                let operands = [self.sum(others), self.sum(&[(atom.clone(), 1)])];
                self.compute(add_multiple::bind(*factor), &operands)
            }
        };
        self.known.insert(terms.into(), slot);
        slot
    }

    fn atom(&mut self, atom: &Atom) -> u32 {
        let (dividend, divisor) = match atom {
            Atom::Variable(Variable::Block, _) => return self.compute(integer_block::bind(), &[]),
            Atom::Variable(Variable::Thread, _) => {
                return self.compute(integer_thread::bind(), &[]);
            }
            Atom::Variable(Variable::Line, _) => return self.compute(integer_line::bind(), &[]),
            Atom::Variable(Variable::Lap, _) => return self.compute(integer_lap::bind(), &[]),
            Atom::Variable(Variable::Batch, _) => {
                return self.compute(integer_given::bind(Batch), &[]);
            }
            Atom::Variable(..) => unreachable!("a launch replaces the coordinates"),
            Atom::Quotient(dividend, divisor) | Atom::Remainder(dividend, divisor) => {
                (dividend, *divisor)
            }
        };
        // The stage divides no negative number, so whole divisors lift one.
        let lifts = -(*dividend.range().start()).min(0).div_euclid(divisor.into()) as i64;
        let lifted = Index::clone(dividend) + lifts.wrapping_mul(divisor);
        let (modulo, base) = (matches!(atom, Atom::Remainder(..)), self.base(&lifted));
        let is_narrow = u32::from(is_narrow(&lifted) && divisor < 1 << 31);
        let call = divide_integer::bind(
            modulo.into(),
            lifted.constant(),
            Divisor::new(divisor as u64),
            is_narrow,
        );
        let result = self.compute(call, &[base]);
        if modulo || lifts == 0 {
            return result;
        }
        let lifts = self.compute(integer_given::bind(lifts as u64), &[]);
        self.compute(add_multiple::bind(-1i64), &[result, lifts])
    }

    fn compute(&mut self, call: Call, operands: &[u32]) -> u32 {
        self.next_slot += 1;
        self.apply(call, &[&[self.next_slot - 1], operands].concat());
        self.next_slot - 1
    }
}

/// Steps that have been started and not ended.
pub struct Branch {
    kind: Kind,
    before: Vec<Step>,
    first_slot: u32,
}

pub enum Kind {
    If(Condition),
    Repeat(u32),
}

/// The number of a block in any grid.
pub fn any_block() -> Index {
    Index::variable(Variable::Block, MOST_BLOCKS as usize)
}

/// Whether all its values fit an `i32`.
pub fn is_narrow(index: &Index) -> bool {
    let range = index.range();
    [range.start(), range.end()].into_iter().all(|&end| i32::try_from(end).is_ok())
}
