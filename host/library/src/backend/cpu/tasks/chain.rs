//! Takes a piece at a time through all the transforms of a chain, and the work around them.
//!
//! A **line** is one element of the axes that no link transforms, with all of those that any does. A piece
//! is some lines, end to end in a core's cache. A line that is larger than that takes all cores.

use super::step::Step;
use super::{fourier, plain};
use crate::backend::cpu::elements::{
    Arrays, BLOCK, Evaluator, Lease, PIECE, Region, Sources, Values, parts,
};
use crate::backend::run::List;
use crate::planner::task::{self, Access, Chain, Fold, Variable};
use crate::program::Map;
use crate::{Real, Result};
use bytemuck::cast_slice_mut;
use rustfft_nd::Transform;
use std::ops::Range;

/// A piece may have so many lines of any length if they are neighbours in memory, and share cache lines.
const NEIGHBOURS: usize = 16;
/// Neighbouring lines of up to so many elements stay in a core's cache while they are transposed.
const LONGEST_ABREAST: usize = PIECE / 2;
/// A longer line is gathered in the target, if it can be transformed there.
const LONGEST_APART: usize = 4 * PIECE;

pub struct Piecewise<T> {
    /// The lines of an item, and the most in a piece.
    lines: Region,
    most_lines: usize,
    links: Vec<Link<T>>,
    epilogue: Evaluator,
    fold: Option<Fold>,
    target: Access,
    /// Whether the epilogue's results are the target's elements, in their order.
    ends_in_target: bool,
}

/// A transform, and the work before it.
struct Link<T> {
    prologue: Evaluator,
    transform: Box<dyn Transform<T>>,
    /// A line of its operand, and one of its result.
    operand: Region,
    result: Region,
    /// Whether the elements of each are complex.
    takes_complex: bool,
    gives_complex: bool,
    /// Whether the work around it has the lines side by side, as memory does, and not end to end.
    is_abreast: bool,
}

impl<T: Real> Piecewise<T> {
    pub fn new(chain: &Chain) -> Result<Self> {
        let Chain { shape, fold, target, .. } = chain;
        let is_transformed = |axis: &usize| {
            chain.links.iter().any(|task::Link { transform, .. }| transform.axes.contains(axis))
        };
        let (transformed, others): (Vec<_>, Vec<_>) = (0..shape.len()).partition(is_transformed);
        let line = |shape: &[usize]| Region::axes(shape, transformed.iter().copied());

        let longest = chain.links.iter().map(|link| line(&link.shape).count()).fold(1, usize::max);
        let neighbours = transformed.last().map_or(1, |&last| shape[last + 1..].iter().product());
        let is_abreast = neighbours >= NEIGHBOURS && longest <= LONGEST_ABREAST;
        // So are the lines of a transposed view, where they are read.
        let is_dense_in =
            |axis: usize, read: &Access| read.stride(Variable::Axis(axis), shape[axis], 1) == 1;
        let fastest = others.iter().copied().rfind(|&axis| shape[axis] > 1);
        let turned =
            fastest.filter(|&axis| chain.prologue.reads().any(|(_, read)| is_dense_in(axis, read)));
        let neighbours = turned.map_or(neighbours, |axis| shape[axis].max(neighbours));

        let (mut links, mut before, mut operand) = (Vec::new(), &chain.prologue, shape);
        for link in &chain.links {
            let takes_complex = fourier::takes_complex(&link.transform, before.result().complex);
            links.push(Link {
                prologue: Evaluator::new(before, takes_complex),
                transform: fourier::plan(link, takes_complex, &transformed)?,
                operand: line(operand),
                result: line(&link.shape),
                takes_complex,
                gives_complex: fourier::gives_complex(&link.transform),
                is_abreast,
            });
            (before, operand) = (&link.epilogue, &link.shape);
        }

        let elements = (PIECE / fold.map_or(1, |fold| fold.laps)).max(BLOCK);
        let keeps_order = others
            .iter()
            .all(|&axis| shape[axis] == 1 || transformed.first().is_none_or(|&first| axis < first));
        Ok(Self {
            most_lines: (elements / longest).max(neighbours.min(NEIGHBOURS)),
            ends_in_target: fold.is_none() && keeps_order && plain::is_dense(target, operand),
            lines: Region::axes(shape, others),
            links,
            epilogue: Evaluator::new(before, target.complex),
            fold: *fold,
            target: target.clone(),
        })
    }

    fn last(&self) -> &Link<T> {
        self.links.last().expect("a chain has a link")
    }

    /// What the transform before the last gives, if there is one.
    fn held_for_last<'a>(
        &self,
        arrays: &Arrays<'a, '_, T>,
        lines: &Region,
    ) -> Result<Values<'a, T>> {
        let mut held = Values::Borrowed(&[]);
        for link in &self.links[..self.links.len() - 1] {
            held =
                Values::Owned(link.results(arrays, lines, link.operand(arrays, lines, held)?)?);
        }
        Ok(held)
    }

    /// The results of the last transform.
    fn transformed<'a>(&self, arrays: &Arrays<'a, '_, T>, lines: &Region) -> Result<Lease<'a, T>> {
        let (last, held) = (self.last(), self.held_for_last(arrays, lines)?);
        last.results(arrays, lines, last.operand(arrays, lines, held)?)
    }

    /// The epilogue's results, in their place in the target. Lines that no cache holds are gathered there too, to save memory.
    fn transform_into(&self, arrays: &Arrays<T>, lines: &Region, target: &mut [T]) -> Result<()> {
        if !self.epilogue.expression().is_identity() {
            let (region, held) =
                (self.last().region(lines, &self.last().result), self.transformed(arrays, lines)?);
            return self.epilogue.fill(arrays, &region, Some(&held), target);
        }
        let (last, held, stop) =
            (self.last(), self.held_for_last(arrays, lines)?, arrays.sources.common.stop);
        let is_long =
            last.operand.count() > LONGEST_APART && last.takes_complex == last.gives_complex;
        if is_long && self.links.len() == 1 {
            last.prologue.fill(arrays, &last.region(lines, &last.operand), Some(&held), target)?;
            return Ok(last.transform.run(None, target, stop)?);
        }
        Ok(last.transform.run(Some(&last.operand(arrays, lines, held)?), target, stop)?)
    }

    fn run_piece(&self, arrays: &Arrays<T>, lines: &Region) -> Result<()> {
        let region = self.last().region(lines, &self.last().result);
        let Some(Fold { laps, join, .. }) = self.fold else {
            let held = self.transformed(arrays, lines)?;
            return self.epilogue.store(arrays, &region, &held, &self.target);
        };
        arrays.write(0, &self.target, &region, &self.total(arrays, lines, 0..laps, join)?)
    }

    /// The results of some laps of a fold, which are joined in a tree. Long ones run at once.
    fn total<'a>(
        &self,
        arrays: &Arrays<'a, '_, T>,
        lines: &Region,
        laps: Range<usize>,
        join: Map,
    ) -> Result<Values<'a, T>> {
        let last = self.last();
        if laps.len() == 1 {
            let lines = lines.clone().with(Variable::Lap, laps.start, 1);
            let held = Values::Owned(self.transformed(arrays, &lines)?);
            return self.epilogue.results(arrays, &last.region(&lines, &last.result), held);
        }
        let middle = laps.start + laps.len() / 2;
        let early = || self.total(arrays, lines, laps.start..middle, join);
        let late = || self.total(arrays, lines, middle..laps.end, join);
        let is_long = laps.len() * lines.count() * last.result.count() > PIECE;
        let (early, late) = if is_long { rayon::join(early, late) } else { (early(), late()) };
        let (early, late) = (early?, late?);
        let mut joined = arrays.sources.common.lease(early.len())?;
        join.over_slices(&[self.target.complex; 2], &mut joined, &[&early, &late]);
        Ok(Values::Owned(joined))
    }

    /// Whether an input lies in the target.
    fn is_in_place(&self, sources: Sources<T>) -> bool {
        let mut evaluators = self.links.iter().map(|link| &link.prologue).chain([&self.epilogue]);
        evaluators.any(|evaluator| sources.is_in_place(evaluator.expression()))
    }
}

impl<T: Real> Link<T> {
    /// Some lines of its operand or of its result, in the order of the work around it.
    fn region(&self, lines: &Region, line: &Region) -> Region {
        if self.is_abreast { line.by(lines) } else { lines.by(line) }
    }

    fn operand<'a>(
        &self,
        arrays: &Arrays<'a, '_, T>,
        lines: &Region,
        held: Values<'a, T>,
    ) -> Result<Values<'a, T>> {
        self.prologue.results(arrays, &self.region(lines, &self.operand), held)
    }

    fn results<'a>(
        &self,
        arrays: &Arrays<'a, '_, T>,
        lines: &Region,
        mut operand: Values<'a, T>,
    ) -> Result<Lease<'a, T>> {
        let common = arrays.sources.common;
        let transposed = |values: &[T], rows, complex| -> Result<_> {
            let mut transposed = common.lease(values.len())?;
            T::transpose(
                values,
                values.len() / parts(complex) / rows,
                rows,
                complex,
                &mut transposed,
            );
            Ok(transposed)
        };
        if self.is_abreast {
            operand =
                Values::Owned(transposed(&operand, self.operand.count(), self.takes_complex)?);
        }
        let results = match operand {
            Values::Owned(mut values) if self.takes_complex == self.gives_complex => {
                self.transform.run(None, &mut values, common.stop)?;
                values
            }
            operand => {
                let mut results = common.lease(self.result_len(lines))?;
                self.transform.run(Some(&operand), &mut results, common.stop)?;
                results
            }
        };
        if self.is_abreast {
            transposed(&results, lines.count(), self.gives_complex)
        } else {
            Ok(results)
        }
    }

    fn result_len(&self, lines: &Region) -> usize {
        lines.count() * self.result.count() * parts(self.gives_complex)
    }
}

impl<T: Real> Step<T> for Piecewise<T> {
    fn group(&self) -> usize {
        self.most_lines / self.lines.count()
    }

    fn run(&self, sources: Sources<T>, mut targets: List<&mut [u8]>) -> Result<()> {
        let lines = Region::items(sources.items).by(&self.lines);
        if self.ends_in_target && !self.is_in_place(sources) {
            let arrays = &Arrays::new(sources, [])?;
            let len = lines.count() * self.last().result.count() * parts(self.target.complex);
            let target = &mut cast_slice_mut(targets[0])[..len];
            return lines.zip_in_parallel(self.most_lines, &[], target, &|piece, _, target| {
                self.transform_into(arrays, piece, target)
            });
        }
        let arrays = Arrays::new(sources, targets.into_iter().zip([&self.target]))?;
        lines.in_parallel(self.most_lines, &|piece| self.run_piece(&arrays, piece))
    }
}
