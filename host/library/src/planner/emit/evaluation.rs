//! Writes the steps of a prologue or an epilogue, on the values that each thread holds.

use super::block::Block;
use super::evaluator::{Evaluator, Point};
use super::integers::any_block;
use super::round::{Round, each_round, only_if};
use crate::Real;
use crate::planner::kernel::{Evaluation, IndexRange, Part};
use crate::planner::task::{Bound, Expression, Index, Operation, Term, Variable};
use crate::recipe::{Condition, Step};
use gpu_kernels::layout::Subtransforms;
use gpu_kernels::maps::Map;
use std::ops::Range;

/// The values whose reads are in flight together. Over fused loops on an H200, 4 was up to 24% slower,
/// and 16, which takes more registers, up to 10%.
const GROUP: usize = 8;
/// An expression of up to so many instructions has registers for more, which saves up to 10%.
const LIGHT_COST: u32 = 16;
const LIGHT_GROUP: usize = 12;
/// The same beside a real transform's post-processing. With smaller groups there, ptxas spills in a gated convolution.
const SPECTRUM_GROUP: usize = 16;

/// One of a thread's values.
#[derive(Clone)]
pub struct Value {
    slot: u32,
    /// Its position in the transform.
    position: Index,
}

impl Value {
    pub fn is_in(&self, range: IndexRange) -> Bound {
        Bound::new(self.position.clone() + -range.from, (range.to - range.from) as usize)
    }
}

pub fn evaluate<T: Real>(block: &mut Block<T>, evaluation: &Evaluation) {
    let steps = each_round(&block.rounds(), |round| {
        let given = given_slots(block, round, evaluation.given);
        let evaluator = Evaluator::<T>::new(after_given(block, evaluation.given));
        let steps = of_round(evaluator, round, evaluation, &line(block, round), given);
        guarded(block, round, evaluation.is_batched, steps)
    });
    block.add(steps);
}

/// Where a round has the results that a reduction has spread, if those are so many.
pub fn given_slots<T: Real>(block: &Block<T>, round: &Round, count: u32) -> Range<u32> {
    let first = block.first_free_slot() + round.number * count;
    first..first + count
}

/// The first slot after those of all rounds.
pub fn after_given<T: Real>(block: &Block<T>, count: u32) -> u32 {
    block.first_free_slot() + block.passes[0].rounds(block.launch.threads) * count
}

/// The number of a thread's line. A formula for it shows what all of a block's lines share, which then
/// costs little.
pub fn line<T>(block: &Block<T>, round: &Round) -> Index {
    match block.subkernel.is_none() && block.kernel.partners().is_none() {
        true => any_block() * round.pass.lines.into() + round.place().0,
        false => Index::unbounded(Variable::Line),
    }
}

/// An evaluation's expression on that line.
pub fn on_line(evaluation: &Evaluation, line: &Index) -> Expression {
    evaluation.expression.substitute(&|variable| (variable == Variable::Line).then(|| line.clone()))
}

/// Puts the cursor on the thread's line, and keeps steps that reach the batch's arrays from the lines past its end.
pub fn guarded<T: Real>(
    block: &Block<T>,
    round: &Round,
    is_batched: bool,
    steps: Vec<Step>,
) -> Vec<Step> {
    let has_line = (is_batched && block.may_run_out()).then_some(Condition::RoomOver(0));
    [vec![round.call(round.seek_line.clone())], only_if(has_line, steps)].concat()
}

/// How many of a thread's values an evaluation takes at a time.
pub fn group_size(evaluation: &Evaluation, round: &Round) -> usize {
    if only_moves(&evaluation.expression) {
        usize::MAX
    } else if evaluation.cost > LIGHT_COST {
        GROUP
    } else if round.pass.post_processing.is_some() {
        SPECTRUM_GROUP
    } else {
        LIGHT_GROUP
    }
}

/// Whether an expression is only a load or a store that works out its places.
fn only_moves(expression: &Expression) -> bool {
    matches!(
        expression.terms[..],
        [Term { operation: Operation::Read(_), .. }]
            | [
                Term { operation: Operation::Held, .. },
                Term { operation: Operation::Write(_), .. }
            ]
    )
}

fn of_round<T: Real>(
    mut evaluator: Evaluator<T>,
    round: &Round,
    evaluation: &Evaluation,
    line: &Index,
    given: Range<u32>,
) -> Vec<Step> {
    let (expression, axis) = (&on_line(evaluation, line), evaluation.axis);
    for range in evaluation.ranges.joined().iter() {
        let mut sure = Vec::new();
        for value in values(round, line, evaluation.subtransforms) {
            let inside = value.is_in(range);
            match inside.is_decided() {
                Some(true) => sure.push(value),
                Some(false) => {}
                None => {
                    let branches = evaluator.integers.open(&[inside]);
                    of_values(&mut evaluator, expression, axis, range, &[value], &given);
                    evaluator.integers.close(branches);
                }
            }
        }
        for group in sure.chunks(group_size(evaluation, round)) {
            of_values(&mut evaluator, expression, axis, range, group, &given);
        }
    }
    evaluator.integers.steps
}

/// Those of a butterfly, and the one after them that ends a real spectrum.
pub fn values<'a>(
    round: &'a Round,
    line: &Index,
    subtransforms: Subtransforms,
) -> impl Iterator<Item = Value> + use<'a> {
    let Subtransforms { apart, count, subtransform_step, element_step } = subtransforms;
    let subtransform = line.quotient(apart.get() as i64).remainder(count.get() as i64);
    let (_, butterfly) = round.place();
    let first = subtransform * subtransform_step.into() + butterfly * element_step.into();
    let period = i64::from(round.pass.period(subtransforms));
    (0..=round.pass.radix).map(move |r| Value {
        slot: round.slot(r),
        position: first.clone() + i64::from(r) * period,
    })
}

/// The maps that take a value's elements out of it.
pub fn parts(range: IndexRange) -> &'static [Map] {
    match range.part {
        Part::Whole => &[Map::Copy],
        Part::Re => &[Map::Real],
        Part::Im => &[Map::Imag],
        Part::Pair => &[Map::Real, Map::Imag],
    }
}

/// The elements of some values, along an axis. Each holds what is `given`, and then itself.
pub fn points<T: Real>(
    evaluator: &mut Evaluator<T>,
    axis: usize,
    range: IndexRange,
    values: &[Value],
    given: &Range<u32>,
) -> Vec<Point> {
    let mut points = Vec::new();
    for Value { slot, position } in values {
        for (&part, next) in parts(range).iter().zip(0..) {
            let coordinate = position.clone() * range.slope + (range.start + next);
            let held = evaluator.copies(given.clone());
            evaluator.map(part, &[true], &[*slot]);
            points.push(Point {
                variables: vec![(Variable::Axis(axis), coordinate)],
                bounds: Vec::new(),
                held,
            });
        }
    }
    points
}

fn of_values<T: Real>(
    evaluator: &mut Evaluator<T>,
    expression: &Expression,
    axis: usize,
    range: IndexRange,
    values: &[Value],
    given: &Range<u32>,
) {
    let first_free = evaluator.next_slot;
    let points = points(evaluator, axis, range, values, given);
    let results = evaluator.evaluate(expression, &points).pop().expect("it has a result");
    for (&Value { slot, .. }, results) in values.iter().zip(results.chunks(parts(range).len())) {
        let (map, operands) = match (range.part, results) {
            (Part::Whole, _) => (Map::Copy, results.to_vec()),
            (Part::Re, &[re]) => {
                (Map::Complex, vec![re, evaluator.map(Map::Imag, &[true], &[slot])])
            }
            (Part::Im, &[im]) => {
                (Map::Complex, vec![evaluator.map(Map::Real, &[true], &[slot]), im])
            }
            _ => (Map::Complex, results.to_vec()),
        };
        let call = map.stage::<T>(&vec![map == Map::Copy; operands.len()]);
        evaluator.integers.apply(call, &[vec![slot], operands].concat());
    }
    evaluator.next_slot = first_free;
}
