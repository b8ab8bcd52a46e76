//! Finds the runs of a region along which an [`Index`] moves in equal steps.
//!
//! An index is affine wherever none of its quotients jumps and none of its bounds changes. So a region is
//! cut into such **patches**, and the index is worked out once for each, not for each element.

use super::region::{PerSpan, Region, Span};
use crate::planner::task::{Atom, Bound, Index};
use slice_loops::Run;
use smallvec::smallvec;
use std::ops::RangeInclusive;

/// What starting a run costs, and what an element costs in a run that is dense on both sides, that stays
/// within a few cache lines, or that leaps. The unit is about a tenth of a nanosecond.
const RUN_COST: usize = 128;
const DENSE_COST: usize = 1;
const NEAR_COST: usize = 6;
const FAR_COST: usize = 24;
/// The longest stride that stays near.
const NEAR: u64 = 4;

/// Is given each run, and whether all bounds hold along it. Its places are the index's values, which mean
/// nothing if not, and its numbers are those in the region.
pub type Visit<'a> = dyn FnMut(Run, bool) + 'a;

/// Some elements of a region.
#[derive(Clone)]
struct Patch {
    spans: PerSpan<Span>,
    /// The number in the region of its first element, and what that grows by along each span.
    number: usize,
    steps: PerSpan<usize>,
}

/// A value at a patch's first element, and what it grows by along each span.
struct Affine {
    first: i64,
    slopes: PerSpan<i64>,
}

/// How to cut a patch over which an index is not affine.
enum Split {
    /// Into the first `len` values of a span, and the rest.
    After { span: usize, len: usize },
    /// Into the values of a span that are equal modulo `period`.
    Modulo { span: usize, period: usize },
}

/// Visits each element of a region once, in no particular order.
pub fn for_each_run(region: &Region, index: &Index, bounds: &[Bound], visit: &mut Visit) {
    let (mut patch, mut others) = (Patch::of(region), Vec::new());
    loop {
        match patch.locate(index, bounds) {
            Ok(places) => patch.visit_runs(places, visit),
            Err(split) => patch.split(split, &mut others),
        }
        let Some(next) = others.pop() else { return };
        patch = next;
    }
}

/// The first place of a region, if the others follow it one by one and all bounds hold.
pub fn dense_place(region: &Region, index: &Index, bounds: &[Bound]) -> Option<usize> {
    let patch = Patch::of(region);
    let Affine { first, slopes } = patch.locate(index, bounds).ok()??;
    let is_dense = |span: usize| slopes[span] == patch.steps[span] as i64;
    patch.long_spans().all(is_dense).then_some(first as usize)
}

/// A region whose elements are the columns of a matrix, one after another.
pub struct Columns {
    /// The place of the first, and from one row to the next.
    pub place: usize,
    pub pitch: usize,
    pub height: usize,
}

/// There are none unless all bounds hold.
pub fn columns(region: &Region, index: &Index, bounds: &[Bound]) -> Option<Columns> {
    let patch = Patch::of(region);
    let mut spans = patch.long_spans();
    let (Some(across), Some(down), None) = (spans.next(), spans.next(), spans.next()) else {
        return None;
    };
    let Affine { first, slopes } = patch.locate(index, bounds).ok()??;
    let (place, pitch, height) = (first as usize, slopes[down] as usize, patch.spans[down].len);
    (slopes[across] == 1 && slopes[down] > 1).then_some(Columns { place, pitch, height })
}

impl Patch {
    fn of(region: &Region) -> Self {
        let spans = PerSpan::from_slice(region.spans());
        let mut steps: PerSpan<usize> = smallvec![1; spans.len()];
        (1..spans.len()).rev().for_each(|span| steps[span - 1] = steps[span] * spans[span].len);
        Self { spans, number: 0, steps }
    }

    fn long_spans(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.spans.len()).filter(|&span| self.spans[span].len > 1)
    }

    /// The index over the patch, or nothing if a bound fails all over it.
    fn locate(&self, index: &Index, bounds: &[Bound]) -> Result<Option<Affine>, Split> {
        for Bound { index, length } in bounds {
            let values = self.affine(index)?;
            let side = match values.first {
                ..0 => i64::MIN..=-1,
                first if first < *length => 0..=length - 1,
                _ => *length..=i64::MAX,
            };
            self.confine(&values, side)?;
            if !(0..*length).contains(&values.first) {
                return Ok(None);
            }
        }
        self.affine(index).map(Some)
    }

    fn affine(&self, index: &Index) -> Result<Affine, Split> {
        let mut sum = Affine { first: index.constant(), slopes: smallvec![0; self.spans.len()] };
        let add =
            |sum: &mut i64, term: i64, factor| *sum = sum.wrapping_add(term.wrapping_mul(factor));
        for &(ref atom, factor) in index.terms() {
            let term = match atom {
                Atom::Variable(variable, _) => {
                    if let Some(at) = self.spans.iter().position(|span| span.variable == *variable)
                    {
                        add(&mut sum.first, self.spans[at].start as i64, factor);
                        add(&mut sum.slopes[at], self.spans[at].step as i64, factor);
                    }
                    continue;
                }
                Atom::Quotient(dividend, divisor) => self.divide(dividend, *divisor)?.0,
                Atom::Remainder(dividend, divisor) => self.divide(dividend, *divisor)?.1,
            };
            add(&mut sum.first, term.first, factor);
            sum.slopes.iter_mut().zip(term.slopes).for_each(|(sum, slope)| add(sum, slope, factor));
        }
        Ok(sum)
    }

    /// The quotient and the remainder.
    fn divide(&self, dividend: &Index, divisor: i64) -> Result<(Affine, Affine), Split> {
        let Affine { first, mut slopes } = self.affine(dividend)?;
        let nearest = |slope: &i64| slope.wrapping_add(divisor / 2).div_euclid(divisor);
        let quotient = Affine {
            first: first.div_euclid(divisor),
            slopes: slopes.iter().map(nearest).collect(),
        };
        for (slope, whole) in slopes.iter_mut().zip(&quotient.slopes) {
            *slope = slope.wrapping_sub(whole.wrapping_mul(divisor));
        }
        let remainder = Affine { first: first.rem_euclid(divisor), slopes };
        match self.confine(&remainder, 0..=divisor - 1) {
            Ok(()) => Ok((quotient, remainder)),
            Err(split) => {
                // A span that wraps more often than that has fewer residues than it has runs.
                let period = divisor as usize;
                let wraps = |span: usize| {
                    let slope = remainder.slopes[span].unsigned_abs() as usize;
                    self.spans[span].len.saturating_mul(slope) / period
                };
                let restless = self.long_spans().find(|&span| wraps(span) > period);
                Err(restless.map_or(split, |span| Split::Modulo { span, period }))
            }
        }
    }

    /// Checks that values stay in a range which has the first. If not, it cuts across the steepest span,
    /// so that the others stay whole.
    fn confine(&self, values: &Affine, range: RangeInclusive<i64>) -> Result<(), Split> {
        let steepness = |span: &usize| values.slopes[*span].unsigned_abs();
        let Some(steepest) = self.long_spans().max_by_key(steepness) else { return Ok(()) };
        let (mut below, mut above) =
            (values.first.abs_diff(*range.start()), values.first.abs_diff(*range.end()));
        for span in self.long_spans().filter(|&span| span != steepest).chain([steepest]) {
            let room = if values.slopes[span] < 0 { &mut below } else { &mut above };
            let reach = steepness(&span).saturating_mul(self.spans[span].len as u64 - 1);
            if reach > *room {
                let further = if span == steepest { *room / steepness(&span) } else { 0 };
                return Err(Split::After { span: steepest, len: 1 + further as usize });
            }
            *room -= reach;
        }
        Ok(())
    }

    /// Pushes its parts, with the first on top.
    fn split(&self, split: Split, parts: &mut Vec<Self>) {
        match split {
            Split::After { span, len } => {
                let rest = self.spans[span].len - len;
                parts.extend([self.part(span, len, 1, rest), self.part(span, 0, 1, len)]);
            }
            Split::Modulo { span, period } => parts.extend((0..period).rev().map(|residue| {
                self.part(span, residue, period, (self.spans[span].len - residue).div_ceil(period))
            })),
        }
    }

    /// `len` values of one span, from the one numbered `first` on and `every` apart.
    fn part(&self, span: usize, first: usize, every: usize, len: usize) -> Self {
        let (mut part, Span { variable, start, step, .. }) = (self.clone(), self.spans[span]);
        part.spans[span] = Span { variable, start: start + first * step, step: step * every, len };
        part.number += first * self.steps[span];
        part.steps[span] *= every;
        part
    }

    /// Joins the spans that continue each other, and runs along the one that is the cheapest to copy.
    fn visit_runs(&self, places: Option<Affine>, visit: &mut Visit) {
        let (is_inside, place) = (places.is_some(), places.as_ref().map_or(0, |it| it.first));
        let point = Run { place, stride: 1, number: self.number, step: 1, len: 1 };
        let mut edges = PerSpan::<Run>::new();
        for span in self.long_spans().rev() {
            let stride = places.as_ref().map_or(0, |places| places.slopes[span]);
            let (step, len) = (self.steps[span], self.spans[span].len);
            match edges.last_mut() {
                Some(inner)
                    if inner.stride.wrapping_mul(inner.len as i64) == stride
                        && inner.step * inner.len == step =>
                {
                    inner.len *= len
                }
                _ => edges.push(Run { stride, step, len, ..point }),
            }
        }
        let cheapest = (0..edges.len()).min_by_key(|&edge| cost(edges[edge]));
        let run = cheapest.map_or(point, |edge| edges.remove(edge));
        sweep(run, &edges, &mut |run| visit(run, is_inside));
    }
}

/// About what it takes to copy each element of a run.
fn cost(run: Run) -> usize {
    let each = match run.stride.unsigned_abs() {
        0 | 1 if run.step == 1 => DENSE_COST,
        0..=NEAR => NEAR_COST,
        _ => FAR_COST,
    };
    each + RUN_COST / run.len
}

/// Moves a run along some edges of its patch, of which the first is the fastest.
fn sweep(mut run: Run, edges: &[Run], visit: &mut impl FnMut(Run)) {
    let Some((slowest, others)) = edges.split_last() else { return visit(run) };
    for _ in 0..slowest.len {
        if others.is_empty() {
            visit(run)
        } else {
            sweep(run, others, visit)
        }
        (run.place, run.number) =
            (run.place.wrapping_add(slowest.stride), run.number + slowest.step);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::planner::task::Variable;

    const SHAPE: [usize; 3] = [5, 9, 40];

    fn draw(rng: &mut fastrand::Rng, depth: u32) -> Index {
        match rng.u32(..4) {
            _ if depth == 0 => Index::axes(&SHAPE)[rng.usize(..3)].clone(),
            0 => draw(rng, depth - 1).quotient(rng.i64(1..30)),
            1 => draw(rng, depth - 1).remainder(rng.i64(1..30)),
            _ => draw(rng, depth - 1) * rng.i64(-9..9) + draw(rng, depth - 1) + rng.i64(-20..20),
        }
    }

    #[test]
    fn runs_give_each_element_its_place_once() {
        let mut rng = fastrand::Rng::with_seed(1);
        let region = Region::axes(&SHAPE, [1, 0]).with(Variable::Axis(2), 3, 37);
        for _ in 0..500 {
            let (index, bound) = (draw(&mut rng, 3), Bound::new(draw(&mut rng, 2), 12));
            let mut found = Vec::new();
            for_each_run(&region, &index, std::slice::from_ref(&bound), &mut |run, is_inside| {
                found.extend(run.elements().map(|(at, number)| (number, is_inside.then_some(at))));
            });
            found.sort_unstable();
            let expected = (0..region.count()).map(|number| {
                let value_of = |variable| match variable {
                    Variable::Axis(axis) => {
                        [number / 37 % 5, number / 185, number % 37 + 3][axis] as i64
                    }
                    _ => unreachable!(),
                };
                let is_inside = (0..bound.length).contains(&bound.index.at(&value_of));
                (number, is_inside.then(|| index.at(&value_of)))
            });
            assert!(found.into_iter().eq(expected), "{index:?} within {bound:?}");
        }
    }
}
