//! A sum of products in which all outputs share the taps, and neighbours share most of their samples.
//!
//! Term by term, each output would convert its samples again and store its products. Here a row of outputs
//! reads one window of samples, and the taps slide over that.

use super::partials::Partials;
use crate::backend::cpu::elements::{Arrays, Region, parts};
use crate::planner::task::{Access, Index, Operation, Reduce, Reducer, Term, Variable};
use crate::program::Map;
use crate::{Real, Result};
use slice_loops::Factors;

pub struct Sliding {
    taps: Access,
    /// The samples by their places, which [`Variable::Position`] counts, and the place of an output's first.
    samples: Access,
    first_place: Index,
    /// What counts the outputs of a row, and the samples from one to the next.
    along_row: Variable,
    hop: usize,
}

impl Sliding {
    pub fn of(Reduce { shape, axes, expression, reducers }: &Reduce) -> Option<Self> {
        let long_axes = (0..shape.len()).filter(|&axis| shape[axis] > 1);
        let (summed, kept): (Vec<_>, Vec<_>) = long_axes.partition(|axis| axes.contains(axis));
        let (&[axis], [Reducer { reduction, term, .. }]) = (&summed[..], &reducers[..]) else {
            return None;
        };
        let read = |operand: usize| match &expression.terms[operand].operation {
            Operation::Read(access) if access.is_strided() => Some(access),
            _ => None,
        };
        let Term {
            operation: Operation::Map(map @ (Map::Multiply | Map::Scale)), operands, ..
        } = &expression.terms[*term]
        else {
            return None;
        };
        let (first, second) = (read(operands[0])?, read(operands[1])?);

        let outputs =
            Vec::from_iter(kept.into_iter().rev().map(Variable::Axis).chain([Variable::Item]));
        let is_shared = |access: &Access| !outputs.iter().any(|&it| access.index.depends_on(it));
        let (taps, samples) = if is_shared(first) { (first, second) } else { (second, first) };
        let hop = usize::try_from(samples.index.factor(outputs[0])).ok()?;
        let slides = reduction.adds()
            && (*map == Map::Scale || taps.complex == samples.complex)
            && is_shared(taps)
            && samples.index.factor(Variable::Axis(axis)) == 1
            && hop <= shape[axis];
        slides.then(|| Self {
            taps: taps.clone(),
            samples: Access { index: Index::unbounded(Variable::Position), ..samples.clone() },
            first_place: samples.index.clone(),
            along_row: outputs[0],
            hop,
        })
    }

    /// Adds the products of a region of the summed axis, for a region of outputs.
    pub fn add<T: Real>(
        &self,
        arrays: &Arrays<T>,
        outputs: &Region,
        summed: &Region,
        partials: &mut Partials,
    ) -> Result<()> {
        let taps = arrays.values(&self.taps, summed)?;
        let taps = Factors { values: &taps, complex: self.taps.complex };
        let len = outputs.span(self.along_row).map_or(1, |span| span.len);
        let numbers = len * parts(self.taps.complex || self.samples.complex);
        for (number, row) in outputs.parts(len).enumerate() {
            let corner = row.by(summed);
            let place =
                self.first_place.at(&|it| corner.span(it).map_or(0, |span| span.start as i64));
            let reach = (len - 1) * self.hop + summed.count();
            let window = Region::default().with(Variable::Position, place as usize, reach);
            let samples = arrays.values(&self.samples, &window)?;
            let samples = Factors { values: &samples, complex: self.samples.complex };
            T::add_products(
                partials.sums(number * numbers..(number + 1) * numbers),
                taps,
                samples,
                self.hop,
            );
        }
        Ok(())
    }
}
