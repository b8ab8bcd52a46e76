//! Reductions, in an order that follows from the shape of an item alone.
//!
//! The reduced axes are halved down to segments, whose results are joined in that tree. A segment goes
//! **along** its elements where they are many and the fastest, and else **across** many outputs at once.

use super::partials::Partials;
use super::sliding::Sliding;
use super::step::Step;
use crate::backend::cpu::elements::{Arrays, BLOCK, Evaluator, PIECE, Region, Sources, parts};
use crate::backend::run::List;
use crate::planner::task::{Reduce, Reducer};
use crate::{Real, Result};

/// Going along takes at least so many elements for each output, which outweigh joining its lanes.
const LEAST_ALONG: usize = 32;
/// Going across is better once so many outputs are neighbours in memory. It takes up to so many at once.
const LEAST_ACROSS: usize = 16;
const MOST_ACROSS: usize = BLOCK;
/// The most outputs that share a window of samples.
const MOST_SLIDING: usize = BLOCK / 4;
/// An element takes about so many times less work here than in a transform.
const LIGHTNESS: usize = 16;
/// The elements that a core takes at a time.
const SHARE: usize = LIGHTNESS * PIECE;

pub struct Reducing {
    evaluator: Evaluator,
    reducers: Vec<Reducer>,
    /// Takes the place of the evaluator where it can.
    sliding: Option<Sliding>,
    /// The outputs of an item, and the elements of each.
    outputs: Region,
    reduced: Region,
    goes_along: bool,
    /// Whether it goes across, though too few outputs are neighbours for a run.
    is_narrow: bool,
    /// The most outputs that are taken at once, and the most elements of each in a segment.
    abreast: usize,
    segment: usize,
}

impl Reducing {
    pub fn new(reduce @ Reduce { shape, axes, expression, reducers }: &Reduce) -> Self {
        let outputs = Region::axes(shape, (0..shape.len()).filter(|axis| !axes.contains(axis)));
        let reduced = Region::axes(shape, axes.iter().copied());
        let fastest = axes.iter().rfind(|&&axis| shape[axis] > 1);
        let neighbours: usize = fastest.map_or(1, |&axis| shape[axis + 1..].iter().product());
        let goes_along = reduced.count() >= LEAST_ALONG && neighbours < LEAST_ACROSS;
        let sliding = Sliding::of(reduce).filter(|_| goes_along);
        let kept: Vec<_> = reducers.iter().map(|reducer| reducer.term).collect();
        let evaluator = Evaluator::keeping(expression.clone(), &kept);
        let (abreast, segment) = match goes_along {
            true if sliding.is_some() => ((SHARE / reduced.count()).clamp(1, MOST_SLIDING), SHARE),
            true => ((evaluator.block / reduced.count()).max(1), SHARE),
            false => (MOST_ACROSS, SHARE / outputs.count().clamp(LEAST_ACROSS, MOST_ACROSS)),
        };
        Self {
            evaluator,
            reducers: reducers.clone(),
            sliding,
            outputs,
            reduced,
            goes_along,
            is_narrow: !goes_along && neighbours < LEAST_ACROSS,
            abreast,
            segment,
        }
    }

    fn write<T: Real>(&self, arrays: &Arrays<T>, outputs: Region) -> Result<()> {
        let outputs = &if self.is_narrow { outputs.longest_last() } else { outputs };
        let partials = self.partials(arrays, outputs, &self.reduced, 0)?;
        for (number, (Reducer { target, .. }, partials)) in
            self.reducers.iter().zip(partials).enumerate()
        {
            let mut results =
                arrays.sources.common.lease(outputs.count() * parts(target.complex))?;
            partials.finish(self.reduced.count(), &mut results);
            arrays.write(number, target, outputs, &results)?;
        }
        Ok(())
    }

    /// Those of each reducer, over some of the reduced elements. The first of them has this place.
    fn partials<T: Real>(
        &self,
        arrays: &Arrays<T>,
        outputs: &Region,
        reduced: &Region,
        first: usize,
    ) -> Result<Vec<Partials>> {
        if reduced.count() <= self.segment {
            return self.of_segment(arrays, outputs, reduced, first);
        }
        let (early, late) = reduced.halves();
        let (early, late) = rayon::join(
            || self.partials(arrays, outputs, &early, first),
            || self.partials(arrays, outputs, &late, first + early.count()),
        );
        let mut joined = early?;
        joined.iter_mut().zip(&late?).for_each(|(early, late)| early.join(late));
        Ok(joined)
    }

    /// Each block has all the outputs, since they are few enough for that.
    fn of_segment<T: Real>(
        &self,
        arrays: &Arrays<T>,
        outputs: &Region,
        reduced: &Region,
        mut place: usize,
    ) -> Result<Vec<Partials>> {
        let terms = &self.evaluator.expression().terms;
        let empty =
            |it: &Reducer| Partials::new(it.reduction, terms[it.term].complex, outputs.count());
        let mut all: Vec<_> = self.reducers.iter().map(empty).collect();
        if let Some(sliding) = &self.sliding {
            return sliding.add(arrays, outputs, reduced, &mut all[0]).map(|()| all);
        }
        let region = if self.goes_along { outputs.by(reduced) } else { reduced.by(outputs) };
        let take = if self.goes_along { Partials::take_along } else { Partials::take_across };
        self.evaluator.for_each_block(arrays, &region, &mut |block| {
            for (partials, reducer) in all.iter_mut().zip(&self.reducers) {
                take(partials, block.values(reducer.term), place);
            }
            place += block.region.count() / outputs.count();
        })?;
        Ok(all)
    }
}

impl<T: Real> Step<T> for Reducing {
    fn group(&self) -> usize {
        PIECE / (self.outputs.count() * self.reduced.count().div_ceil(LIGHTNESS))
    }

    fn run(&self, sources: Sources<T>, targets: List<&mut [u8]>) -> Result<()> {
        let accesses = self.reducers.iter().map(|reducer| &reducer.target);
        let arrays = Arrays::new(sources, targets.into_iter().zip(accesses))?;
        let most = (SHARE / self.reduced.count()).clamp(self.abreast, PIECE);
        Region::items(sources.items).by(&self.outputs).in_parallel(most, &|piece| {
            piece.parts(self.abreast).try_for_each(|outputs| self.write(&arrays, outputs))
        })
    }
}
