//! Evaluates an [`Expression`] over a region, a term at a time for each block of it.

use super::arrays::{Arrays, Values, repeat};
use super::parts;
use super::pool::Lease;
use super::region::{PIECE, Region};
use super::runs::for_each_run;
use crate::backend::run::List;
use crate::planner::task::{Access, Expression, Index, Operation, Term, TermId};
use crate::{Complex, Real, Result, cast};
use gpu_kernels::maps::Map;
use slice_loops::Run;
use smallvec::{SmallVec, smallvec};

/// The most elements of a block. A few terms' values stay in L1, and outweigh finding their runs.
pub const BLOCK: usize = 2048;

/// An expression with no write, whose terms take turns in a few registers. A register holds a block.
pub struct Evaluator {
    expression: Expression,
    /// That of each term, and how many there are.
    registers: Vec<usize>,
    count: usize,
}

/// The values of an expression's terms over one block.
pub struct Block<'a, T> {
    evaluator: &'a Evaluator,
    pub region: Region,
    registers: Lease<'a, T>,
    /// The numbers in each register.
    room: usize,
    /// The terms that need no copy, since their values lie in order elsewhere.
    borrowed: SmallVec<[Option<&'a [T]>; 8]>,
}

impl Evaluator {
    /// For an expression whose result is all that is wanted, as a value that is `complex` or not.
    pub fn new(expression: &Expression, complex: bool) -> Self {
        let mut expression = expression.clone();
        if complex && !expression.result().complex {
            let real = expression.terms.len() - 1;
            let zero = expression.push(Operation::Number(Complex::ZERO), &[], false);
            expression.push(Operation::Map(Map::Complex), &[real, zero], true);
        }
        Self::keeping(expression, &[])
    }

    /// For one of which some other terms are wanted too.
    pub fn keeping(expression: Expression, kept: &[TermId]) -> Self {
        let mut last_users = vec![None; expression.terms.len()];
        for (id, term) in expression.terms.iter().enumerate() {
            term.operands.iter().for_each(|&operand| last_users[operand] = Some(id));
        }
        kept.iter().for_each(|&id| last_users[id] = None);
        let (mut registers, mut free, mut count) = (Vec::new(), Vec::new(), 0);
        for (id, term) in expression.terms.iter().enumerate() {
            registers.push(free.pop().unwrap_or(count));
            count = count.max(registers[id] + 1);
            let is_done =
                |&&operand: &&TermId| last_users[operand].take_if(|it| *it == id).is_some();
            free.extend(term.operands.iter().filter(is_done).map(|&operand| registers[operand]));
        }
        Self { expression, registers, count }
    }

    pub fn expression(&self) -> &Expression {
        &self.expression
    }

    /// The results over a region, given its held values. It copies none that it can avoid.
    pub fn results<'a, 's: 'a, T: Real>(
        &self,
        arrays: &Arrays<'s, '_, T>,
        region: &Region,
        held: Values<'a, T>,
    ) -> Result<Values<'a, T>> {
        let Term { operation, complex, .. } = self.expression.result();
        let mut results = match operation {
            Operation::Held => return Ok(held),
            Operation::Read(access) => return arrays.values(access, region),
            _ => arrays.sources.common.lease(region.count() * parts(*complex))?,
        };
        region.zip_in_parallel(PIECE, &held, &mut results, &|piece, held, mut results| {
            self.for_each_block(arrays, piece, held, &mut |block| {
                let own = results.split_off_mut(..block.result().len());
                own.expect("the blocks fill the piece").copy_from_slice(block.result());
                Ok(())
            })
        })?;
        Ok(Values::Owned(results))
    }

    /// Writes the results over a region to the only target.
    pub fn store<T: Real>(
        &self,
        arrays: &Arrays<T>,
        region: &Region,
        held: &[T],
        target: &Access,
    ) -> Result<()> {
        // Whole pieces give the longest runs, if the target has its axes in another order.
        region.zip_in_parallel(PIECE, held, &mut [], &|piece, held, _| {
            arrays.write(0, target, piece, &self.results(arrays, piece, Values::Borrowed(held))?)
        })
    }

    /// Visits the blocks of a region in order, on this thread.
    pub fn for_each_block<T: Real>(
        &self,
        arrays: &Arrays<T>,
        region: &Region,
        mut held: &[T],
        visit: &mut dyn FnMut(&Block<T>) -> Result<()>,
    ) -> Result<()> {
        let (room, held_parts) = (2 * region.count().min(BLOCK), held.len() / region.count());
        let mut block = Block {
            evaluator: self,
            region: Region::default(),
            registers: arrays.sources.common.lease(self.count * room)?,
            room,
            borrowed: smallvec![None; self.registers.len()],
        };
        region.parts(BLOCK).try_for_each(|part| {
            arrays.sources.common.stop.check()?;
            let own = held.split_off(..part.count() * held_parts).expect("each element has one");
            block.region = part;
            (0..self.registers.len()).try_for_each(|id| block.evaluate(id, arrays, own))?;
            visit(&block)
        })
    }
}

impl<'a, T: Real> Block<'a, T> {
    /// Those of the result, or of a term that was to be kept.
    pub fn values(&self, id: TermId) -> &[T] {
        let register = || &self.registers[self.evaluator.registers[id] * self.room..];
        &self.borrowed[id].unwrap_or_else(register)[..self.len_of(id)]
    }

    fn result(&self) -> &[T] {
        self.values(self.borrowed.len() - 1)
    }

    fn len_of(&self, id: TermId) -> usize {
        self.region.count() * parts(self.evaluator.expression.terms[id].complex)
    }

    fn evaluate<'s: 'a>(
        &mut self,
        id: TermId,
        arrays: &Arrays<'s, '_, T>,
        held: &'a [T],
    ) -> Result<()> {
        let Evaluator { expression, registers, .. } = self.evaluator;
        let (term, len) = (&expression.terms[id], self.len_of(id));
        self.borrowed[id] = match &term.operation {
            Operation::Held => Some(held),
            Operation::Read(access) => arrays.sources.borrow(access, &self.region),
            _ => None,
        };
        if self.borrowed[id].is_some() {
            return Ok(());
        }
        let (before, rest) = self.registers.split_at_mut(registers[id] * self.room);
        let (own, after) = rest.split_at_mut(self.room);
        let operand = |&operand: &TermId| Operand {
            complex: expression.terms[operand].complex,
            values: self.borrowed[operand].unwrap_or_else(|| {
                match registers[operand].checked_sub(registers[id] + 1) {
                    Some(later) => &after[later * self.room..],
                    None => &before[registers[operand] * self.room..],
                }
            }),
        };
        let operands: List<_> = term.operands.iter().map(operand).collect();
        compute(term, &operands, arrays, &self.region, &mut own[..len])
    }
}

/// It may have more values than its block.
struct Operand<'a, T> {
    values: &'a [T],
    complex: bool,
}

fn compute<T: Real>(
    &Term { ref operation, complex, .. }: &Term,
    operands: &[Operand<T>],
    arrays: &Arrays<T>,
    region: &Region,
    results: &mut [T],
) -> Result<()> {
    let stages = &arrays.sources.common.stages;
    match operation {
        Operation::Number(number) => fill(results, complex, cast(*number)),
        Operation::Scalar(number) => fill(results, complex, cast(stages.scalars[*number])),
        Operation::Integer(index) => for_each_run(region, index, &[], &mut |run, _| {
            run.elements().for_each(|(integer, at)| results[at] = T::narrow(integer as f64));
        }),
        Operation::Read(access) => arrays.read(access, region, results)?,
        Operation::Map(map) => {
            let (kinds, values): (List<_>, List<_>) =
                operands.iter().map(|operand| (operand.complex, operand.values)).unzip();
            map.over_slices(&kinds, results, &values);
        }
        Operation::Mask(bounds) => {
            results.copy_from_slice(&operands[0].values[..results.len()]);
            for_each_run(region, &Index::default(), bounds, &mut |run, is_inside| {
                if !is_inside {
                    repeat(T::zero().into(), complex, run, results);
                }
            });
        }
        Operation::Stage { call, number, per_item, bounds } => {
            results.copy_from_slice(&operands[0].values[..results.len()]);
            let (first, mut runs) =
                (stages.first_element(arrays.sources.first, *per_item), Vec::new());
            for_each_run(region, number, bounds, &mut |run, is_inside| {
                runs.extend(is_inside.then(|| Run { place: first + run.place, ..run }));
            });
            stages.apply(call, complex, &runs, results)?;
        }
        Operation::Held | Operation::Write(_) => unreachable!("one is borrowed, and one left out"),
    }
    Ok(())
}

fn fill<T: Real>(values: &mut [T], complex: bool, value: Complex<T>) {
    let len = values.len() / parts(complex);
    repeat(value, complex, Run { place: 0, stride: 0, number: 0, step: 1, len }, values);
}
