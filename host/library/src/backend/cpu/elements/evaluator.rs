//! Evaluates an [`Expression`] over a region, a term at a time for each block of it.

use super::arrays::{Arrays, Values, repeat};
use super::parts;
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
/// An expression of up to so many real terms has longer blocks, since finding their runs took as long as its arithmetic.
const FEW_TERMS: usize = 3;
const LONG_BLOCK: usize = 4 * BLOCK;
/// The [cost](Expression::cost) of the elements that outweigh waking a core.
const SHARE_COST: usize = 1 << 20;

/// The results of more elements take the place of their held values. That costs a copy of each block, but
/// saves memory that no cache would hold.
const MOST_APART: usize = 4 * PIECE;

/// An expression with no write, whose terms take turns in a few registers. A register holds a block.
pub struct Evaluator {
    expression: Expression,
    /// That of each term, and how many there are.
    registers: Vec<usize>,
    count: usize,
    /// The elements that are worth a core of their own.
    pub share: usize,
    /// The most in a block.
    pub block: usize,
}

/// The values of an expression's terms over one block.
pub struct Block<'a, T> {
    evaluator: &'a Evaluator,
    pub region: Region,
    registers: &'a mut [T],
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
        let share = (SHARE_COST / (1 + expression.cost(None) as usize)).max(PIECE);
        let is_light =
            registers.len() <= FEW_TERMS && expression.terms.iter().all(|it| !it.complex);
        let block = if is_light { LONG_BLOCK } else { BLOCK };
        Self { expression, registers, count, share, block }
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
        let len = region.count() * parts(*complex);
        match (operation, held) {
            (Operation::Held, held) => Ok(held),
            (Operation::Read(access), _) => arrays.values(access, region),
            (_, Values::Owned(mut values))
                if values.len() == len && region.count() > MOST_APART =>
            {
                self.fill(arrays, region, None, &mut values).map(|()| Values::Owned(values))
            }
            (_, held) => {
                let mut results = arrays.sources.common.lease(len)?;
                self.fill(arrays, region, Some(&held), &mut results)
                    .map(|()| Values::Owned(results))
            }
        }
    }

    /// Puts the results over a region in a slice, which starts with the held values if none are given.
    pub fn fill<T: Real>(
        &self,
        arrays: &Arrays<T>,
        region: &Region,
        held: Option<&[T]>,
        results: &mut [T],
    ) -> Result<()> {
        let (common, last) = (arrays.sources.common, self.registers.len() - 1);
        let (is_in_place, held) = (held.is_none(), held.unwrap_or_default());
        let (held_parts, parts) = (held.len() / region.count(), results.len() / region.count());
        region.zip_in_parallel(self.share, held, results, &|piece, mut held, mut results| {
            let room = self.room(piece);
            let mut registers = common.lease((self.count + usize::from(is_in_place)) * room)?;
            let (registers, spare) = registers.split_at_mut(self.count * room);
            piece.parts(self.block).try_for_each(|part| {
                let results =
                    results.split_off_mut(..part.count() * parts).expect("they fill the piece");
                let mut held =
                    held.split_off(..part.count() * held_parts).expect("each element has one");
                if is_in_place {
                    spare[..results.len()].copy_from_slice(results);
                    held = spare;
                }
                let block = Block::of_terms(self, last, arrays, part, held, registers)?;
                let term = &self.expression.terms[last];
                let operands: List<_> = term.operands.iter().map(|&id| block.operand(id)).collect();
                compute(term, &operands, arrays, &block.region, results)
            })
        })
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

    /// Visits the blocks of a region in order, on this thread. No value is held.
    pub fn for_each_block<T: Real>(
        &self,
        arrays: &Arrays<T>,
        region: &Region,
        visit: &mut dyn FnMut(&Block<T>),
    ) -> Result<()> {
        let mut registers = arrays.sources.common.lease(self.count * self.room(region))?;
        region.parts(self.block).try_for_each(|part| {
            let block =
                Block::of_terms(self, self.registers.len(), arrays, part, &[], &mut registers)?;
            visit(&block);
            Ok(())
        })
    }

    /// The numbers in a register, for the blocks of a region.
    fn room(&self, region: &Region) -> usize {
        2 * region.count().min(self.block)
    }
}

impl<'a, T: Real> Block<'a, T> {
    /// Evaluates the first so many terms.
    fn of_terms<'s: 'a>(
        evaluator: &'a Evaluator,
        terms: usize,
        arrays: &Arrays<'s, '_, T>,
        region: Region,
        held: &'a [T],
        registers: &'a mut [T],
    ) -> Result<Self> {
        arrays.sources.common.stop.check()?;
        let (room, borrowed) = (registers.len() / evaluator.count, smallvec![None; terms]);
        let mut block = Self { evaluator, region, registers, room, borrowed };
        (0..terms).try_for_each(|id| block.evaluate(id, arrays, held))?;
        Ok(block)
    }

    /// Those of the result, or of a term that was to be kept.
    pub fn values(&self, id: TermId) -> &[T] {
        let register = || &self.registers[self.evaluator.registers[id] * self.room..];
        &self.borrowed[id].unwrap_or_else(register)[..self.len_of(id)]
    }

    fn operand(&self, id: TermId) -> Operand<'_, T> {
        Operand { values: self.values(id), complex: self.evaluator.expression.terms[id].complex }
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
