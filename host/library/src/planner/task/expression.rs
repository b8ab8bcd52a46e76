//! The work on one element: a prologue, an epilogue, or what lies between two transforms.

use super::index::{Bound, Index, Variable};
use crate::{Complex, Layout};
use gpu_kernels::maps::Map;
use gpu_kernels::sample::Encoding;
use gpu_std::stage::{self, Argument, Bind, Buffer, Call, TableId};
use std::cmp::Reverse;

/// Reads, maps and writes, whose places are formulas of the element's coordinates. Each term comes
/// after its operands. The result is the last, unless the expression's holder names others.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expression {
    pub terms: Vec<Term>,
}

pub type TermId = usize;

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub operation: Operation,
    pub operands: Vec<TermId>,
    pub complex: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    /// A value that is at hand: a transform's result, what a kernel's own load has brought, or the result
    /// of a reduction. Only the last come in several, in the order of their terms.
    Held,
    Number(Complex<f64>),
    Scalar(usize),
    /// An integer as a real value.
    Integer(Index),
    /// An element of an array, or 0 where a bound fails.
    Read(Access),
    /// Stores its operand, except where a bound fails.
    Write(Access),
    Map(Map),
    /// Its operand, or 0 where a bound fails.
    Mask(Vec<Bound>),
    /// A user's stage on element `number` of the batch, whose items have `per_item` elements. It does
    /// not run where a bound fails.
    Stage {
        call: Call,
        number: Index,
        per_item: usize,
        bounds: Vec<Bound>,
    },
}

/// An element in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    pub source: Source,
    /// That of its numbers, unless they are the plan's own.
    pub encoding: Option<Encoding>,
    pub complex: bool,
    /// It counts elements from the start of the source, through the whole batch.
    pub index: Index,
    pub bounds: Vec<Bound>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Buffer(Buffer),
    Table(TableId),
}

/// About how many instructions a read, a write or the test of a bound takes.
const ACCESS_COST: u32 = 2;
/// What may ride on a launch with its reductions: about so many instructions for an element, and so many
/// arrays and words of scalars, each of which is a parameter of the kernel.
const MOST_COST: u32 = 600;
const MOST_PARAMETERS: usize = 24;
/// No line of evenly spaced elements reaches so far, even if it goes round its array a few times.
const FURTHEST: usize = 4 * Layout::MOST_ELEMENTS;

impl Expression {
    /// The held value as it is.
    pub fn held(complex: bool) -> Self {
        let mut expression = Self::default();
        expression.push(Operation::Held, &[], complex);
        expression
    }

    pub fn push(&mut self, operation: Operation, operands: &[TermId], complex: bool) -> TermId {
        self.terms.push(Term { operation, operands: operands.into(), complex });
        self.terms.len() - 1
    }

    /// The same, and then a write of its result.
    pub fn writing(mut self, target: Access) -> Self {
        let complex = target.complex;
        self.push(Operation::Write(target), &[self.terms.len() - 1], complex);
        self
    }

    /// The opposite of [`writing`](Self::writing), for one that ends in a write.
    pub fn before_write(&self) -> (Self, Access) {
        let mut before = self.clone();
        let Some(Term { operation: Operation::Write(target), operands, .. }) = before.terms.pop()
        else {
            unreachable!("it ends in a write")
        };
        if operands[0] + 1 < before.terms.len() {
            before.copy(operands[0]);
        }
        (before, target)
    }

    /// Adds a copy of a term.
    pub fn copy(&mut self, term: TermId) {
        self.push(Operation::Map(Map::Copy), &[term], self.terms[term].complex);
    }

    /// Adds another's terms, but for those that are `given` as its own, and returns its result.
    pub fn append(
        &mut self,
        other: &Self,
        given: impl Fn(TermId, &Term) -> Option<TermId>,
    ) -> TermId {
        let mut ids = Vec::new();
        for (id, term) in other.terms.iter().enumerate() {
            let operands: Vec<_> = term.operands.iter().map(|&operand| ids[operand]).collect();
            let add = || self.push(term.operation.clone(), &operands, term.complex);
            ids.push(given(id, term).unwrap_or_else(add));
        }
        ids[ids.len() - 1]
    }

    /// With the held value in the place of some reads.
    pub fn holding(&self, is_held: impl Fn(&Access) -> bool) -> Self {
        let ids: Vec<_> =
            self.reads().filter(|(_, read)| is_held(read)).map(|(id, _)| id).collect();
        let (mut marked, mut holding) = (self.clone(), Self::default());
        ids.iter().for_each(|&id| marked.terms[id].operation = Operation::Held);
        holding.append(&marked, |id, _| ids.iter().skip(1).any(|&it| it == id).then(|| ids[0]));
        holding
    }

    pub fn result(&self) -> &Term {
        self.terms.last().expect("an expression has a term")
    }

    /// Whether it leaves the held value as it is.
    pub fn is_identity(&self) -> bool {
        self.result().operation == Operation::Held
    }

    /// The bounds outside which its result is 0.
    pub fn support(&self) -> &[Bound] {
        match &self.result().operation {
            Operation::Read(Access { bounds, .. }) | Operation::Mask(bounds) => bounds,
            _ => &[],
        }
    }

    pub fn reads(&self) -> impl Iterator<Item = (TermId, &Access)> {
        self.terms.iter().enumerate().filter_map(|(id, term)| match &term.operation {
            Operation::Read(access) => Some((id, access)),
            _ => None,
        })
    }

    /// Each with the term that it stores.
    pub fn writes(&self) -> impl Iterator<Item = (&Access, TermId)> {
        self.terms.iter().filter_map(|term| match &term.operation {
            Operation::Write(access) => Some((access, term.operands[0])),
            _ => None,
        })
    }

    /// At most how many parameters it adds to a kernel.
    pub fn parameters(&self) -> usize {
        let parameters = |term: &Term| match &term.operation {
            Operation::Read(_) | Operation::Write(_) => 1,
            Operation::Scalar(_) => 2,
            Operation::Stage { call, .. } => call.arguments.len(),
            _ => 0,
        };
        self.terms.iter().map(parameters).sum()
    }

    /// Whether a launch has room for it, beside what lowering has given it.
    pub fn is_small(&self) -> bool {
        self.cost(None) <= MOST_COST && self.parameters() <= MOST_PARAMETERS
    }

    /// The read that brings the most from device memory, over a shape.
    pub fn main_read(&self, shape: &[usize]) -> Option<(TermId, &Access)> {
        let weight = |&(id, read): &(TermId, &Access)| {
            let bytes = read.encoding.map_or(0, |encoding| encoding.format.bytes());
            let is_batched = read.index.depends_on(Variable::Item);
            (is_batched, read.elements(shape), read.is_strided(), read.complex, bytes, Reverse(id))
        };
        self.reads().max_by_key(weight)
    }

    /// With a formula in the place of each variable that has one. Masks that then hide nothing are gone.
    pub fn substitute(&self, formula: &impl Fn(Variable) -> Option<Index>) -> Self {
        let (mut replaced, mut ids) = (Self::default(), Vec::<TermId>::new());
        for term in &self.terms {
            let operands: Vec<_> = term.operands.iter().map(|&operand| ids[operand]).collect();
            ids.push(match term.operation.substitute(formula) {
                Operation::Mask(bounds) if bounds.is_empty() => operands[0],
                operation => replaced.push(operation, &operands, term.complex),
            });
        }
        replaced
    }

    /// The same, but that each term keeps its number.
    pub fn substitute_in_place(&mut self, formula: &impl Fn(Variable) -> Option<Index>) {
        self.terms.iter_mut().for_each(|term| term.operation = term.operation.substitute(formula));
    }

    /// Whether each operand of a term is complex.
    pub fn operand_kinds(&self, term: &Term) -> Vec<bool> {
        term.operands.iter().map(|&operand| self.terms[operand].complex).collect()
    }

    /// About how many instructions it adds for one element to a kernel, which has a load and a store anyway.
    /// The `main` read is that load.
    pub fn cost(&self, main: Option<TermId>) -> u32 {
        let cost = |(id, term): (TermId, &Term)| match &term.operation {
            _ if main == Some(id) => 0,
            Operation::Held | Operation::Number(_) | Operation::Scalar(_) | Operation::Write(_) => {
                0
            }
            Operation::Map(map) => map.cost(&self.operand_kinds(term)),
            _ => ACCESS_COST,
        };
        self.terms.iter().enumerate().map(cost).sum()
    }
}

impl Operation {
    /// Keeps it from touching memory where one of these fails.
    pub fn restrict(&mut self, further: &[Bound]) {
        if let Self::Read(Access { bounds, .. })
        | Self::Write(Access { bounds, .. })
        | Self::Stage { bounds, .. } = self
        {
            bounds.extend_from_slice(further);
        }
    }

    pub fn substitute(&self, formula: &impl Fn(Variable) -> Option<Index>) -> Self {
        match self {
            Self::Integer(index) => Self::Integer(index.substitute(formula)),
            Self::Read(access) => Self::Read(access.substitute(formula)),
            Self::Write(access) => Self::Write(access.substitute(formula)),
            Self::Mask(bounds) => Self::Mask(Bound::substitute(bounds, formula)),
            Self::Stage { call, number, per_item, bounds } => Self::Stage {
                call: call.clone(),
                number: number.substitute(formula),
                per_item: *per_item,
                bounds: Bound::substitute(bounds, formula),
            },
            other => other.clone(),
        }
    }
}

impl Access {
    /// An element that every thread may reach, in the plan's own numbers.
    pub fn plain(buffer: Buffer, complex: bool, index: Index) -> Self {
        Self { source: Source::Buffer(buffer), encoding: None, complex, index, bounds: Vec::new() }
    }

    pub fn substitute(&self, formula: &impl Fn(Variable) -> Option<Index>) -> Self {
        let bounds = Bound::substitute(&self.bounds, formula);
        Self { index: self.index.substitute(formula), bounds, ..*self }
    }

    /// Its place, counted from the start of its item.
    pub fn in_item(&self) -> Index {
        self.index.clone() - Index::unbounded(Variable::Item) * self.index.factor(Variable::Item)
    }

    /// Whether it takes each element of a shape in C order, from the start of its item.
    pub fn is_in_order(&self, shape: &[usize]) -> bool {
        self.in_item() == Index::flatten(&Index::axes(shape), shape) && self.bounds.is_empty()
    }

    /// Whether strides alone give its place, and it has one for every element.
    pub fn is_strided(&self) -> bool {
        self.index.is_linear() && self.bounds.is_empty()
    }

    /// The real numbers in an element.
    pub fn parts(&self) -> i64 {
        1 + i64::from(self.complex)
    }

    /// The elements of an item that it reaches over a shape, counting twice those that overlap.
    pub fn elements(&self, shape: &[usize]) -> usize {
        let matters = |&(axis, _): &(usize, &usize)| self.index.depends_on(Variable::Axis(axis));
        shape.iter().enumerate().filter(matters).map(|(_, length)| length).product()
    }

    /// How many elements it usually moves by, when a variable that has `count` values grows by `step`.
    /// Of two neighbouring moves it takes the shorter, since one may pass the seam of a roll. A move that
    /// it could not keep up is only a hint, and is shortened so that no multiple of it overflows.
    pub fn stride(&self, variable: Variable, count: usize, step: usize) -> i64 {
        let place =
            |value: usize| self.index.at(&|asked| if asked == variable { value as i64 } else { 0 });
        let moves = [0, step].into_iter().filter(|from| from + step < count);
        let distances = moves.map(|from| place(from + step).wrapping_sub(place(from)));
        let longest = (FURTHEST / count.div_ceil(step)) as i64;
        distances
            .min_by_key(|distance| distance.unsigned_abs())
            .unwrap_or(0)
            .clamp(-longest, longest)
    }
}

impl<E> Bind<gpu_std::Table<E>> for Source {
    fn bind(self) -> Argument {
        Argument::Variable(match self {
            Self::Buffer(buffer) => stage::Variable::Buffer(buffer),
            Self::Table(table) => stage::Variable::Table(table),
        })
    }
}
