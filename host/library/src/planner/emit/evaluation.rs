//! Writes the steps of a prologue or an epilogue, on the values that each thread holds.

use super::block::Block;
use super::evaluator::{Evaluator, Point};
use super::integers::Integers;
use super::round::{Round, only_if};
use crate::Real;
use crate::planner::kernel::{Evaluation, IndexRange, Part};
use crate::planner::task::{Bound, Index, Operation, Variable};
use crate::recipe::{Condition, Step};
use gpu_kernels::layout::Subtransforms;
use gpu_kernels::maps::Map;

/// The values whose reads are in flight together. More would take more registers.
const GROUP: usize = 8;

/// One of a thread's values.
struct Value {
    slot: u32,
    /// Its position in the transform.
    position: Index,
}

pub fn evaluate<T: Real>(block: &mut Block<T>, evaluation: &Evaluation) {
    let has_line = (evaluation.is_batched && block.may_run_out()).then_some(Condition::RoomOver(0));
    let first_free = block.first_free_slot();
    block.each_round(|round| {
        let steps = only_if(has_line, of_round::<T>(round, evaluation, first_free));
        [round.locate(Subtransforms::single()), steps].concat()
    });
}

fn of_round<T: Real>(round: &Round, evaluation: &Evaluation, first_free: u32) -> Vec<Step> {
    let mut evaluator = Evaluator::<T>::new(Integers::after(Vec::new()), first_free);
    let only_moves = evaluation.expression.terms.iter().all(|term| {
        matches!(term.operation, Operation::Held | Operation::Read(_) | Operation::Write(_))
    });
    for range in evaluation.ranges.joined().iter() {
        let mut sure = Vec::new();
        for value in values(round, evaluation.subtransforms) {
            let length = (range.to - range.from) as usize;
            let inside = Bound::new(value.position.clone() + -range.from, length);
            match inside.is_decided() {
                Some(true) => sure.push(value),
                Some(false) => {}
                None => {
                    let branches = evaluator.integers.open(&[inside]);
                    of_values(&mut evaluator, evaluation, range, &[value]);
                    evaluator.integers.close(branches);
                }
            }
        }
        for group in sure.chunks(if only_moves { usize::MAX } else { GROUP }) {
            of_values(&mut evaluator, evaluation, range, group);
        }
    }
    evaluator.integers.steps
}

/// Those of a butterfly, and the one after them that ends a real spectrum.
fn values(round: &Round, subtransforms: Subtransforms) -> impl Iterator<Item = Value> {
    let Subtransforms { apart, count, subtransform_step, element_step } = subtransforms;
    let line = Index::unbounded(Variable::Line);
    let subtransform = line.quotient(apart.get() as i64).remainder(count.get() as i64);
    let butterfly = Index::variable(Variable::Position, round.butterflies.end as usize);
    let first = subtransform * subtransform_step.into() + butterfly * element_step.into();
    let period = i64::from(round.pass.period(subtransforms));
    (0..=round.pass.radix).map(move |r| Value {
        slot: round.slot(r),
        position: first.clone() + i64::from(r) * period,
    })
}

fn of_values<T: Real>(
    evaluator: &mut Evaluator<T>,
    Evaluation { expression, axis, .. }: &Evaluation,
    range: IndexRange,
    values: &[Value],
) {
    let first_free = evaluator.next_slot;
    // The maps that take a value's elements out of it.
    let elements: &[Map] = match range.part {
        Part::Whole => &[Map::Copy],
        Part::Re => &[Map::Real],
        Part::Im => &[Map::Imag],
        Part::Pair => &[Map::Real, Map::Imag],
    };
    let mut points = Vec::new();
    for Value { slot, position } in values {
        for (&part, next) in elements.iter().zip(0..) {
            let coordinate = position.clone() * range.slope + (range.start + next);
            let held = evaluator.map(part, &[true], &[*slot]);
            points.push(Point {
                variables: vec![(Variable::Axis(*axis), coordinate)],
                bounds: Vec::new(),
                held,
            });
        }
    }
    let results = evaluator.evaluate(expression, &points).pop().expect("it has a result");
    for (&Value { slot, .. }, results) in values.iter().zip(results.chunks(elements.len())) {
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
