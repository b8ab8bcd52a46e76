//! Reductions together with the element-wise work on their results, as a GPU's launches take them.

use super::expression::{Access, Expression, Operation, Source, Term, TermId};
use super::index::{Index, Variable};
use super::work::{Reduce, Reducer, Task, Work};
use crate::Complex;
use crate::program::Reduction;
use gpu_kernels::maps::Map;

/// Reductions along the same axes, with an epilogue.
///
/// None of them gives a place. An extreme of complex elements compares their real parts, and their
/// imaginary parts are their places.
#[derive(Clone, Debug)]
pub struct FusedReduce {
    pub shape: Vec<usize>,
    /// In ascending order.
    pub axes: Vec<usize>,
    /// It ends with a copy of each reduction's element.
    pub expression: Expression,
    pub reductions: Vec<Reduction>,
    /// It starts with each reduction's result as a held value, and does not depend on the reduced axes.
    pub epilogue: Expression,
}

impl FusedReduce {
    /// The first of some tasks if it is reductions, with the maps after it that can ride on them, and how
    /// many tasks that is.
    pub fn of_first(tasks: &[Task]) -> Option<(Self, usize)> {
        let Task { work: Work::Reduce(reduce), batched, .. } = tasks.first()? else { return None };
        let (mut fused, mut count) = (Self::new(reduce), 1);
        while let Some(next @ Task { work: Work::Map(shape, map), .. }) = tasks.get(count)
            && next.batched == *batched
            && let Some(longer) = fused.then(shape, map).filter(|it| it.epilogue.is_small())
        {
            (fused, count) = (longer, count + 1);
        }
        Some((fused.writing_only(|source| Task::any_needs(&tasks[count..], source)), count))
    }

    fn new(Reduce { shape, axes, expression, reducers }: &Reduce) -> Self {
        let (mut expression, mut joins) = (expression.clone(), Vec::new());
        let (coordinates, lengths): (Vec<_>, Vec<_>) =
            axes.iter().map(|&axis| (Index::axes(shape)[axis].clone(), shape[axis])).unzip();
        let extreme = |reduction| match reduction {
            Reduction::ArgMax => Reduction::Max,
            Reduction::ArgMin => Reduction::Min,
            other => other,
        };
        let join_of = |reducer: &Reducer| (extreme(reducer.reduction), reducer.term);
        for join in reducers.iter().map(join_of) {
            joins.extend((!joins.contains(&join)).then_some(join));
        }
        let element = |&join @ (reduction, term): &(Reduction, TermId)| {
            if !reducers.iter().any(|it| join_of(it) == join && it.reduction != reduction) {
                return term;
            }
            let place = Operation::Integer(Index::flatten(&coordinates, &lengths));
            let place = expression.push(place, &[], false);
            expression.push(Operation::Map(Map::Complex), &[term, place], true)
        };
        let elements: Vec<_> = joins.iter().map(element).collect();

        let mut epilogue = Expression::default();
        for element in elements {
            expression.copy(element);
            epilogue.push(Operation::Held, &[], expression.terms[element].complex);
        }
        for reducer @ Reducer { reduction, target, .. } in reducers {
            let held =
                joins.iter().position(|&join| join == join_of(reducer)).expect("it is there");
            let part = if extreme(*reduction) == *reduction { Map::Real } else { Map::Imag };
            let result = match reduction.adds() {
                true => held,
                false => epilogue.push(Operation::Map(part), &[held], false),
            };
            epilogue.push(Operation::Write(target.clone()), &[result], target.complex);
        }
        let reductions = joins.into_iter().map(|(reduction, _)| reduction).collect();
        Self { shape: shape.clone(), axes: axes.clone(), expression, reductions, epilogue }
    }

    /// Each reduction, and the term with its element.
    pub fn elements(&self) -> impl Iterator<Item = (Reduction, TermId)> {
        let copies = &self.expression.terms[self.expression.terms.len() - self.reductions.len()..];
        self.reductions.iter().copied().zip(copies.iter().map(|copy| copy.operands[0]))
    }

    /// The axes that are not reduced.
    pub fn kept(&self) -> Vec<usize> {
        (0..self.shape.len()).filter(|axis| !self.axes.contains(axis)).collect()
    }

    /// The elements of an item along some axes.
    pub fn count(&self, axes: &[usize]) -> usize {
        axes.iter().map(|&axis| self.shape[axis]).product()
    }

    /// With a map over a `shape` in its epilogue, if each element of that follows from one result.
    fn then(&self, shape: &[usize], map: &Expression) -> Option<Self> {
        let mut results = self.shape.clone();
        self.axes.iter().for_each(|&axis| results[axis] = 1);
        if results.iter().product::<usize>() != shape.iter().product() {
            return None;
        }
        let at = Index::flatten(&Index::axes(&results), &results).unflatten(shape);
        let map = map.substitute(&Variable::each_axis(&at));

        let (given, mut epilogue) = (self.results_in(&map)?, self.epilogue.clone());
        epilogue.append(&map, |id, _| given.iter().find(|it| it.0 == id).map(|it| it.1));
        Some(Self { epilogue, ..self.clone() })
    }

    /// Each of an expression's reads of what the epilogue writes, with the term that is written. There must
    /// be one, and each must be for the element's own result.
    pub fn results_in(&self, reader: &Expression) -> Option<Vec<(TermId, TermId)>> {
        let result = |(id, read): (TermId, &Access)| {
            let (write, term) = self.epilogue.writes().find(|it| it.0.source == read.source)?;
            let is_exact = read == write && self.epilogue.terms[term].complex == read.complex;
            Some(is_exact.then_some((id, term)))
        };
        reader.reads().filter_map(result).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
    }

    /// The same for a kernel that has the elements in another `shape`, given each one's `number` in C order.
    /// Each axis of that must be all reduced or all kept.
    pub fn over(&self, shape: Vec<usize>, number: &Index) -> Option<Self> {
        let at = number.unflatten(&self.shape);
        let moves =
            |axis, axes: &[usize]| axes.iter().any(|&to| at[to].depends_on(Variable::Axis(axis)));
        let axes: Vec<_> = (0..shape.len()).filter(|&axis| moves(axis, &self.axes)).collect();
        let suits = shape.iter().product::<usize>() == self.shape.iter().product()
            && !axes.iter().any(|&axis| moves(axis, &self.kept()))
            && self.expression.is_small()
            && self.epilogue.is_small();
        let [expression, epilogue] =
            [&self.expression, &self.epilogue].map(|it| it.substitute(&Variable::each_axis(&at)));
        let reductions = self.reductions.clone();
        suits.then_some(Self { shape, axes, expression, reductions, epilogue })
    }

    /// Without the writes to arrays that are not needed.
    pub fn writing_only(self, is_needed: impl Fn(Source) -> bool) -> Self {
        let mut epilogue = Expression::default();
        // No term uses a write, so any other may stand for it.
        epilogue.append(&self.epilogue, |_, term| {
            matches!(&term.operation, Operation::Write(to) if !is_needed(to.source)).then_some(0)
        });
        Self { epilogue, ..self }
    }

    /// With only sums and extremes, which may be taken in parts. A mean's error needs all of its elements.
    pub fn divisible(&self) -> Option<Self> {
        let (mut reductions, mut epilogue) = (self.reductions.clone(), Expression::default());
        epilogue.terms.extend_from_slice(&self.epilogue.terms[..reductions.len()]);
        let mut results: Vec<_> = (0..reductions.len()).collect();
        for (reduction, result) in reductions.iter_mut().zip(&mut results) {
            if *reduction == Reduction::Mean {
                let count = Operation::Number(Complex::from(self.count(&self.axes) as f64));
                let (count, complex) =
                    (epilogue.push(count, &[], false), epilogue.terms[*result].complex);
                *result = epilogue.push(Operation::Map(Map::Unscale), &[*result, count], complex);
                *reduction = Reduction::Sum;
            }
        }
        epilogue.append(&self.epilogue, |id, _| results.get(id).copied());
        let is_divisible = !reductions.contains(&Reduction::MeanError);
        is_divisible.then(|| Self { reductions, epilogue, ..self.clone() })
    }

    /// What is left to do once the partial results, which have this shape, are in memory.
    pub fn rest(&self, shape: Vec<usize>, partials: impl IntoIterator<Item = Access>) -> Self {
        let (mut expression, mut elements) = (Expression::default(), Vec::new());
        for (read, &Term { complex, .. }) in partials.into_iter().zip(&self.epilogue.terms) {
            let (part, is_complex) = (if complex { Map::Copy } else { Map::Real }, read.complex);
            let read = expression.push(Operation::Read(read), &[], is_complex);
            elements.push(expression.push(Operation::Map(part), &[read], complex));
        }
        elements.into_iter().for_each(|element| expression.copy(element));
        Self { shape, expression, ..self.clone() }
    }
}
