//! Reduces a long reduction to short ones: each thread takes some elements, and a block joins its threads'
//! partials in a tree. If the results are too few to fill a card, each is cut into parts, and a second
//! launch joins those. None of this depends on the batch, so the order of the terms does not either.

use super::element_wise::{in_batch, is_in_batch};
use crate::planner::emit::evaluator::{Evaluator, Point};
use crate::planner::emit::integers::{Kind, any_block};
use crate::planner::limits::{Limits, WARP, element_bytes};
use crate::planner::task::{
    Access, Bound, Expression, FusedReduce, Index, Operation, TermId, Variable,
};
use crate::program::Reduction;
use crate::recipe::{Grid, Launch, Recipe};
use crate::{Extent, Real};
use gpu_kernels::maps::Map;
use gpu_kernels::pointwise::zero;
use gpu_kernels::reduce::{
    GREATEST, LEAST, SUM, finish_mean, finish_sum, join_lanes, start_partial, take_element,
    take_partial,
};
use gpu_kernels::transfer::barrier;
use gpu_std::stage::Buffer;

const THREADS: usize = 256;
/// The elements whose reads a thread has in flight together.
const UNROLLED: usize = 8;
/// A lane takes at least so many elements, which outweigh its part in the tree, and a part's lane so many,
/// which outweigh a second launch.
const LEAST_PER_LANE: usize = 32;
const LEAST_PER_LANE_OF_A_PART: usize = 64;
/// So many threads fill a large card.
const ENOUGH_THREADS: usize = 1 << 18;
/// The slots of a partial.
const PARTIAL: u32 = 2;

/// One launch. In its expression `Variable::Line` is the number of the result in the batch, and
/// `Variable::Position` that of the element among the result's.
struct Pass {
    expression: Expression,
    /// The kind of each partial, and what it takes.
    partials: Vec<(usize, Intake)>,
    /// The results of an item, and the elements of each.
    results: usize,
    elements: usize,
    /// Whether a result's elements are nearer each other in memory than those of neighbouring results.
    runs_along: bool,
}

/// The terms that a partial takes for each element.
#[derive(Clone, Copy)]
enum Intake {
    Element(TermId),
    /// Two factors. Each product would be rounded anyway, so a few are added plainly, with fused multiply-adds.
    Product([TermId; 2]),
    /// The two values of another partial.
    Partial([TermId; 2]),
}

/// How a pass's elements are dealt to threads.
#[derive(Clone, Copy)]
struct Tiling {
    threads: usize,
    lanes: usize,
    parts: usize,
    unrolled: usize,
    laps: usize,
}

/// Adds the launches, and any scratch between them.
pub fn add<T: Real>(recipe: &mut Recipe, reduce: &FusedReduce, limits: &Limits) {
    let (first, partial_of) = Pass::first(reduce);
    let finish = |evaluator: &mut Evaluator<T>, result: &Index, _: &Index| {
        let finished = |(&reduction, &partial)| {
            finished(evaluator, reduction, PARTIAL * partial, first.elements)
        };
        let results: Vec<_> = reduce.reductions.iter().zip(&partial_of).map(finished).collect();
        let held = evaluator.copies(results);
        let epilogue = reduce.epilogue.substitute(&in_batch(result, &reduce.kept(), &reduce.shape));
        evaluator.evaluate(&epilogue, &[Point { held, ..Point::default() }]);
    };
    let tiling = first.tiling::<T>(limits, true);
    if tiling.parts == 1 {
        return recipe.launches.push(first.launch(tiling, finish));
    }

    let (buffer, values) =
        (Buffer::Scratch(recipe.scratch.len()), PARTIAL as usize * first.partials.len());
    recipe.scratch.push(Extent::complex(first.results * tiling.parts * values));
    let stored = |result: &Index, part: &Index, value: usize| {
        let index =
            (result.clone() * values as i64 + value as i64) * tiling.parts as i64 + part.clone();
        Access::plain(buffer, true, index)
    };
    recipe.launches.push(first.launch::<T>(tiling, |evaluator, result, part| {
        (0..values).for_each(|value| write(evaluator, value as u32, stored(result, part, value)));
    }));

    let (result, part) =
        (Index::unbounded(Variable::Line), Index::variable(Variable::Position, tiling.parts));
    let mut expression = Expression::default();
    for value in 0..values {
        expression.push(Operation::Read(stored(&result, &part, value)), &[], true);
    }
    let partials = first
        .partials
        .iter()
        .enumerate()
        .map(|(at, &(kind, _))| (kind, Intake::Partial([2 * at, 2 * at + 1])));
    let second = Pass {
        expression,
        partials: partials.collect(),
        elements: tiling.parts,
        runs_along: true,
        ..first
    };
    recipe.launches.push(second.launch(second.tiling::<T>(limits, false), finish));
}

impl Pass {
    /// The pass over the operand's elements, and the number of each reduction's partial.
    fn first(
        reduce @ FusedReduce { shape, axes, expression, .. }: &FusedReduce,
    ) -> (Self, Vec<u32>) {
        let (kept, count) = (reduce.kept(), |axes: &[usize]| reduce.count(axes));
        let runs_along = expression.main_read(shape).is_none_or(|(_, read)| {
            let stride = |&axis: &usize| read.stride(Variable::Axis(axis), shape[axis], 1).abs();
            let nearest = |axes: &[usize]| axes.iter().map(stride).filter(|&far| far > 0).min();
            nearest(&kept).is_none_or(|across| nearest(axes).is_some_and(|along| along <= across))
        });

        let element = Index::variable(Variable::Position, count(axes));
        let mut expression = expression.clone();
        let (mut keys, mut partials) = (Vec::new(), Vec::new());
        let partial_of = |(reduction, term): (Reduction, TermId)| {
            let kind = match reduction {
                Reduction::Max => GREATEST,
                Reduction::Min => LEAST,
                _ => SUM,
            };
            keys.iter().position(|&known| known == (kind, term)).unwrap_or_else(|| {
                let is_exact = reduce.elements().any(|it| it == (Reduction::MeanError, term));
                let factors = factors(&expression, term).filter(|_| kind == SUM && !is_exact);
                partials.push((kind, factors.map_or(Intake::Element(term), Intake::Product)));
                keys.push((kind, term));
                keys.len() - 1
            }) as u32
        };
        let partial_of = reduce.elements().map(partial_of).collect();

        let of_result = in_batch(&Index::unbounded(Variable::Line), &kept, shape);
        let of_element = in_batch(&element, axes, shape);
        expression
            .substitute_in_place(&|variable| of_result(variable).or_else(|| of_element(variable)));
        (
            Self { expression, partials, results: count(&kept), elements: count(axes), runs_along },
            partial_of,
        )
    }

    fn tiling<T>(&self, limits: &Limits, may_cut: bool) -> Tiling {
        let threads = THREADS.min(1 << (limits.block_capacity::<T>() / PARTIAL as usize).ilog2());
        let abreast =
            if self.runs_along { 1 } else { self.results.next_power_of_two().min(WARP as usize) };
        let enough_lanes = if self.runs_along { threads } else { ENOUGH_THREADS / self.results };
        let lanes = (self.elements / LEAST_PER_LANE).min(threads / abreast).min(enough_lanes);
        let lanes = 1 << lanes.max(1).ilog2();
        let most_parts =
            if may_cut { self.elements / (lanes * LEAST_PER_LANE_OF_A_PART) } else { 1 };
        let parts = (ENOUGH_THREADS / (self.results * lanes)).min(most_parts).max(1);
        let each = self.elements.div_ceil(parts * lanes);
        let laps = each.div_ceil(UNROLLED);
        let unrolled = each.div_ceil(laps);
        Tiling {
            threads,
            lanes,
            parts: self.elements.div_ceil(laps * unrolled * lanes),
            unrolled,
            laps,
        }
    }

    /// Takes the elements at some points into the partials.
    fn take<T: Real>(&self, evaluator: &mut Evaluator<T>, points: &[Point]) {
        let slots = evaluator.evaluate(&self.expression, points);
        for (&(kind, intake), slot) in self.partials.iter().zip((0..).step_by(PARTIAL as usize)) {
            let (partial, run) = ([slot, slot + 1], evaluator.compute(zero::bind::<T>(), &[]));
            for (at, point) in points.iter().enumerate() {
                let (call, slots) = match intake {
                    Intake::Element(term) => {
                        (take_element::bind::<T>(kind), [&partial[..], &[slots[term][at]]].concat())
                    }
                    Intake::Partial(terms) => (
                        take_partial::bind::<T>(kind),
                        [partial, terms.map(|term| slots[term][at])].concat(),
                    ),
                    Intake::Product(terms) => {
                        let ([a, b], [is_a, is_b]) = (
                            terms.map(|term| slots[term][at]),
                            terms.map(|term| self.expression.terms[term].complex),
                        );
                        (Map::MultiplyAdd.stage::<T>(&[is_a, is_b, is_a]), vec![run, a, b, run])
                    }
                };
                evaluator.integers.within(&point.bounds, |steps| steps.apply(call, &slots));
            }
            if let Intake::Product(_) = intake {
                evaluator.integers.apply(take_element::bind::<T>(kind), &[slot, slot + 1, run]);
            }
        }
    }

    /// `finish` is given the number of the result in the batch and that of its part. The partials are then
    /// in the first slots.
    fn launch<T: Real>(
        &self,
        tiling: Tiling,
        finish: impl Fn(&mut Evaluator<T>, &Index, &Index),
    ) -> Launch {
        let Tiling { threads, lanes, parts, unrolled, laps } = tiling;
        let (thread, per_block) = (Index::variable(Variable::Thread, threads), threads / lanes);
        let (lane, beside, apart) = match self.runs_along {
            true => (thread.remainder(lanes as i64), thread.quotient(lanes as i64), 1),
            false => {
                (thread.quotient(per_block as i64), thread.remainder(per_block as i64), per_block)
            }
        };
        // Units are numbered by item, then by part, and then by result.
        let (unit, results) = (any_block() * per_block as i64 + beside, self.results as i64);
        let part = unit.quotient(results).remainder(parts as i64);
        let result = unit.quotient(results * parts as i64) * results + unit.remainder(results);
        let has_unit = is_in_batch(&unit, self.results * parts, per_block);

        let partials = || self.partials.iter().zip((0..).step_by(PARTIAL as usize));
        let mut evaluator = Evaluator::<T>::new(PARTIAL * self.partials.len() as u32);
        for (&(kind, _), slot) in partials() {
            evaluator.integers.apply(start_partial::bind::<T>(kind), &[slot, slot + 1]);
        }

        let mut branches = evaluator.integers.open(&has_unit);
        branches.extend((laps > 1).then(|| evaluator.integers.branch(Kind::Repeat(laps as u32))));
        let lap = part.clone() * laps as i64 + Index::variable(Variable::Lap, laps);
        let point = |nth: usize| {
            let element =
                (lap.clone() * unrolled as i64 + nth as i64) * lanes as i64 + lane.clone();
            let inside = Some(Bound::new(element.clone(), self.elements));
            let bounds = Vec::from_iter(inside.filter(|bound| bound.is_decided() != Some(true)));
            let variables = vec![(Variable::Line, result.clone()), (Variable::Position, element)];
            Point { variables, bounds, held: 0 }
        };
        self.take(&mut evaluator, &(0..unrolled).map(point).collect::<Vec<_>>());
        evaluator.integers.close(branches);

        for (&(kind, _), slot) in partials().filter(|_| lanes > 1) {
            if slot > 0 {
                evaluator.integers.apply(barrier::bind(), &[]);
            }
            let join = join_lanes::bind::<T>(kind, lanes as u32, apart.ilog2());
            evaluator.integers.apply(join, &[slot, slot + 1]);
        }
        let is_first_lane = (lanes > 1).then(|| Bound::new(lane, 1));
        let branches =
            evaluator.integers.open(&has_unit.into_iter().chain(is_first_lane).collect::<Vec<_>>());
        finish(&mut evaluator, &result, &part);
        evaluator.integers.close(branches);

        let grid = Grid { per_item: (self.results * parts) as u64, per_block: per_block as u64 };
        let shared_bytes =
            if lanes > 1 { PARTIAL * threads as u32 * element_bytes::<T>() } else { 0 };
        Launch::of_steps("reduce", grid, threads as u32, shared_bytes, evaluator.integers.steps)
    }
}

/// The factors of a term, if it is a product that [`Map::MultiplyAdd`] takes in the same way.
fn factors(expression: &Expression, term: TermId) -> Option<[TermId; 2]> {
    let term = &expression.terms[term];
    let is_product = match (&term.operation, &expression.operand_kinds(term)[..]) {
        (Operation::Map(Map::Multiply), [first, second]) => first == second,
        (operation, _) => *operation == Operation::Map(Map::Scale),
    };
    term.operands[..].try_into().ok().filter(|_| is_product)
}

/// The slot with the result of a reduction of so many elements, whose partial starts at a slot.
fn finished<T: Real>(
    evaluator: &mut Evaluator<T>,
    how: Reduction,
    partial: u32,
    count: usize,
) -> u32 {
    match how {
        Reduction::Sum => evaluator.compute(finish_sum::bind::<T>(), &[partial, partial + 1]),
        Reduction::Mean | Reduction::MeanError => {
            let [mean, error] =
                [partial, partial + 1].map(|slot| evaluator.map(Map::Copy, &[true], &[slot]));
            evaluator.integers.apply(finish_mean::bind::<T>(count as f64), &[mean, error]);
            if how == Reduction::MeanError { error } else { mean }
        }
        _ => partial,
    }
}

fn write<T: Real>(evaluator: &mut Evaluator<T>, held: u32, target: Access) {
    let expression = Expression::held(target.complex).writing(target);
    evaluator.evaluate(&expression, &[Point { held, ..Point::default() }]);
}
