//! Writes the steps of an expression, for a few elements of a thread at a time.
//!
//! It goes term by term, so that the reads of those elements are in flight together. Each term's result
//! has a slot of its own. The fuser drops the moves between them.

use super::integers::{Integers, Kind, is_narrow};
use crate::Real;
use crate::planner::task::{Access, Bound, Expression, Index, Operation, Source, Term, Variable};
use crate::recipe::Condition;
use gpu_kernels::integer::integer_to_real;
use gpu_kernels::maps::Map;
use gpu_kernels::pointwise::{keep_real, number, zero};
use gpu_kernels::sample::{store_sample, store_sample_part};
use gpu_kernels::seek::seek_start;
use gpu_kernels::transfer::{load_sample, load_sample_part, read, read_real, store, store_part};
use gpu_std::stage::{Buffer, Call, Scalar, Start};
use std::marker::PhantomData;

/// An element that a thread evaluates an expression for.
#[derive(Clone, Default)]
pub struct Point {
    /// The expression's variables in terms of the thread's, where they differ.
    pub variables: Vec<(Variable, Index)>,
    /// Where one fails, it touches no memory.
    pub bounds: Vec<Bound>,
    /// The slot of the value at hand, if there is one. Any others are in the slots after it.
    pub held: u32,
}

pub struct Evaluator<T> {
    pub integers: Integers,
    /// The slots from here on are free.
    pub next_slot: u32,
    precision: PhantomData<T>,
}

impl Point {
    fn operation(&self, term: &Term) -> Operation {
        let formula = |variable| {
            self.variables
                .iter()
                .find(|(known, _)| *known == variable)
                .map(|(_, index)| index.clone())
        };
        let mut operation = term.operation.substitute(&formula);
        operation.restrict(&self.bounds);
        operation
    }
}

impl<T: Real> Evaluator<T> {
    pub fn new(next_slot: u32) -> Self {
        Self { integers: Integers::default(), next_slot, precision: PhantomData }
    }

    /// For each term, its slot at each point.
    pub fn evaluate(&mut self, expression: &Expression, points: &[Point]) -> Vec<Vec<u32>> {
        let (mut slots, mut held) = (Vec::<Vec<u32>>::new(), 0);
        for term in &expression.terms {
            let operations: Vec<_> = points.iter().map(|point| point.operation(term)).collect();
            let operands =
                |at: usize| term.operands.iter().map(|&id| slots[id][at]).collect::<Vec<_>>();
            let results = match &term.operation {
                Operation::Held => {
                    held += 1;
                    points.iter().map(|point| point.held + held - 1).collect()
                }
                Operation::Read(_) => {
                    let zeros: Vec<_> =
                        points.iter().map(|_| self.compute(zero::bind::<T>(), &[])).collect();
                    self.transfer(operations, &zeros);
                    zeros
                }
                Operation::Write(_) => {
                    self.transfer(operations, &slots[term.operands[0]]);
                    Vec::new()
                }
                _ => {
                    let (kinds, each) =
                        (expression.operand_kinds(term), operations.iter().enumerate());
                    each.map(|(at, operation)| self.term(operation, term, &kinds, &operands(at)))
                        .collect()
                }
            };
            slots.push(results);
        }
        slots
    }

    /// A new slot with a stage's result.
    pub fn compute(&mut self, call: Call, operands: &[u32]) -> u32 {
        self.next_slot += 1;
        self.integers.apply(call, &[&[self.next_slot - 1], operands].concat());
        self.next_slot - 1
    }

    /// A new slot with a map's result.
    pub fn map(&mut self, map: Map, kinds: &[bool], operands: &[u32]) -> u32 {
        self.compute(map.stage::<T>(kinds), operands)
    }

    pub fn copy(&mut self, to: u32, from: u32) {
        self.integers.apply(Map::Copy.stage::<T>(&[true]), &[to, from]);
    }

    /// The first of some new slots, which follow each other, with copies of these.
    pub fn copies(&mut self, slots: impl IntoIterator<Item = u32>) -> u32 {
        let first = self.next_slot;
        slots.into_iter().for_each(|slot| _ = self.map(Map::Copy, &[true], &[slot]));
        first
    }

    fn term(
        &mut self,
        operation: &Operation,
        term: &Term,
        kinds: &[bool],
        operands: &[u32],
    ) -> u32 {
        match operation {
            Operation::Number(value) => self.compute(number::bind::<T>(value.re, value.im), &[]),
            Operation::Scalar(k) if term.complex => {
                self.compute(number::bind::<T>(Scalar(2 * k), Scalar(2 * k + 1)), &[])
            }
            Operation::Scalar(k) => self.compute(number::bind::<T>(Scalar(2 * k), 0.0), &[]),
            Operation::Integer(index) => {
                let call =
                    integer_to_real::bind::<T>(index.constant(), u32::from(is_narrow(index)));
                let base = self.integers.base(index);
                self.compute(call, &[base])
            }
            Operation::Map(map) => self.map(*map, kinds, operands),
            Operation::Mask(bounds) => {
                let result = self.compute(zero::bind::<T>(), &[]);
                if !Bound::excludes_all(bounds) {
                    let (copy, slots) =
                        (Map::Copy.stage::<T>(kinds), [&[result], operands].concat());
                    self.integers.within(bounds, |steps| steps.apply(copy, &slots));
                }
                result
            }
            Operation::Stage { call, number, per_item, bounds } => {
                let result = self.map(Map::Copy, kinds, operands);
                if !Bound::excludes_all(bounds) {
                    self.integers.within(bounds, |steps| {
                        steps.seek(number, number.constant());
                        steps.apply(seek_start::bind(Start, *per_item as i64), &[]);
                        steps.apply(call.clone(), &[result]);
                    });
                }
                if !term.complex {
                    self.integers.apply(keep_real::bind::<T>(T::one()), &[result]);
                }
                result
            }
            _ => unreachable!("it is no access"),
        }
    }

    /// Reads into some slots, or writes from them. Bounds that all have are tested once.
    fn transfer(&mut self, operations: Vec<Operation>, slots: &[u32]) {
        let writes = matches!(operations[0], Operation::Write(_));
        let access = |operation| match operation {
            Operation::Read(access) | Operation::Write(access) => access,
            _ => unreachable!("it is an access"),
        };
        let mut accesses: Vec<_> = operations.into_iter().map(access).collect();
        let mut common = accesses[0].bounds.clone();
        common.retain(|bound| accesses.iter().all(|access| access.bounds.contains(bound)));
        if Bound::excludes_all(&common) {
            return;
        }
        accesses.iter_mut().for_each(|access| access.bounds.retain(|it| !common.contains(it)));
        let branches = self.integers.open(&common);
        self.move_all(&accesses.iter().zip(slots.iter().copied()).collect::<Vec<_>>(), writes);
        self.integers.close(branches);
    }

    /// Two neighbouring reals move as one complex value, if their buffer is aligned for that.
    fn move_all(&mut self, moves: &[(&Access, u32)], writes: bool) {
        let (mut pairs, mut singles) = (Vec::new(), Vec::new());
        for couple in moves.chunks(2) {
            match *couple {
                [(first, re), (second, im)] if let Some(pair) = as_pair(first, second) => {
                    pairs.push((pair, [(first, re), (second, im)]));
                }
                _ => singles.extend_from_slice(couple),
            }
        }
        singles.into_iter().for_each(|(access, slot)| self.move_one(access, slot, writes));

        let test = pairs.first().and_then(|(pair, _)| pair_alignment::<T>(pair));
        let aligned = test.map(|(buffer, bytes)| {
            self.integers.branch(Kind::If(Condition::Aligned(buffer, bytes)))
        });
        for &(ref pair, [(_, re), (_, im)]) in &pairs {
            let both = self.map(Map::Complex, &[false; 2], &[re, im]);
            self.move_one(pair, both, writes);
            if !writes {
                self.integers.apply(Map::Real.stage::<T>(&[true]), &[re, both]);
                self.integers.apply(Map::Imag.stage::<T>(&[true]), &[im, both]);
            }
        }
        self.integers.close(aligned);
        if let Some((buffer, bytes)) = test {
            let misaligned = self.integers.branch(Kind::If(Condition::Misaligned(buffer, bytes)));
            let halves = pairs.iter().flat_map(|(_, halves)| halves);
            halves.for_each(|&(access, slot)| self.move_one(access, slot, writes));
            self.integers.close([misaligned]);
        }
    }

    fn move_one(&mut self, access: &Access, slot: u32, writes: bool) {
        let &Access { source, encoding, complex, ref index, ref bounds } = access;
        let (step, format) = (index.constant(), encoding.map(|encoding| encoding.format));
        let call = match source {
            _ if Bound::excludes_all(bounds) => return,
            Source::Buffer(buffer) if writes => match (format, complex) {
                (None, true) => store::bind::<T>(buffer, step),
                (None, false) => store_part::bind::<T>(0, buffer, step),
                (Some(format), true) => store_sample::bind::<T>(buffer, format, step),
                (Some(format), false) => store_sample_part::bind::<T>(0, buffer, format, step),
            },
            _ => match (encoding, complex) {
                (None, true) => read::bind::<T>(source, step),
                (None, false) => read_real::bind::<T>(source, step),
                (Some(encoding), true) => load_sample::bind::<T>(source, encoding, step),
                (Some(encoding), false) => load_sample_part::bind::<T>(0, source, encoding, step),
            },
        };
        self.integers.seek(index, 0);
        self.integers.within(bounds, |steps| steps.apply(call, &[slot]));
    }
}

/// The buffer that must be aligned for two of an access's numbers to move at once, and to how many bytes.
/// A table always is.
fn pair_alignment<T>(access: &Access) -> Option<(Buffer, u32)> {
    let bytes = access.encoding.map_or(size_of::<T>(), |encoding| encoding.format.bytes());
    if let Source::Buffer(buffer) = access.source { Some((buffer, 2 * bytes as u32)) } else { None }
}

/// Two real accesses as one complex one, if they are neighbours from an even place, and no bound parts them.
fn as_pair(first: &Access, second: &Access) -> Option<Access> {
    let is_next =
        |first: &Index, second: &Index| first.is_multiple_of(2) && *second == first.clone() + 1;
    let agree = |(first, second): (&Bound, &Bound)| {
        first == second
            || first.length == second.length
                && first.length % 2 == 0
                && is_next(&first.index, &second.index)
    };
    let is_pair = !first.complex
        && is_next(&first.index, &second.index)
        && first.bounds.len() == second.bounds.len()
        && first.bounds.iter().zip(&second.bounds).all(agree);
    is_pair.then(|| Access { complex: true, index: first.index.quotient(2), ..first.clone() })
}
