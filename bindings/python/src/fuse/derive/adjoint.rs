//! Reverse mode: carries the gradients of the results back through the steps, to the inputs.

use super::arithmetic::Arithmetic;
use super::partial::Partial;
use crate::fft::{Transform, Weights};
use crate::fuse::function::Function;
use crate::fuse::graph::{Move, Op, Step, StepId};
use ptxfft::program::Map;

impl Function {
    /// It also takes the gradients of the `given` results, and its results are those of the `wanted` inputs.
    ///
    /// Its first steps are this function's own, and it computes again those whose values it needs.
    pub fn adjoint(&self, wanted: &[usize], given: &[usize]) -> Self {
        let (mut derived, steps) = (self.clone(), &self.graph.steps);
        let varies =
            self.graph.following(|step| step.op.input().is_some_and(|it| wanted.contains(&it)));
        let mut gradients: Vec<Option<StepId>> = vec![None; steps.len()];
        for &number in given {
            let (id, dtype) = self.results[number];
            let gradient = derived.add_input(self.shape(id).into(), dtype);
            let a = &mut Arithmetic::of(&mut derived.graph, &steps[id]);
            let gradient = a.projected(gradient, steps[id].complex);
            gradients[id] = Some(a.plus(gradients[id], gradient));
        }
        let mut of_inputs = vec![None; self.inputs.len()];
        for (id, step) in steps.iter().enumerate().rev() {
            let Some(gradient) = gradients[id].filter(|_| !step.is_empty()) else { continue };
            let a = &mut Arithmetic::of(&mut derived.graph, step);
            if let Op::Input(number) = step.op {
                of_inputs[number] = Some(a.plus(of_inputs[number], gradient));
            }
            for (at, &operand) in step.operands.iter().enumerate().filter(|it| varies[*it.1]) {
                if let Some(term) = pulled_back(a, id, at, gradient) {
                    gradients[operand] = Some(a.plus(gradients[operand], term));
                }
            }
        }
        let inputs = wanted.iter().map(|&number| (of_inputs[number], &self.inputs[number]));
        derived.results = inputs
            .map(|(gradient, (shape, dtype))| derived.result(gradient, shape, *dtype))
            .collect();
        derived
    }
}

/// What the gradient of a step adds to that of its operand number `at`.
fn pulled_back(a: &mut Arithmetic, id: StepId, at: usize, gradient: StepId) -> Option<StepId> {
    let step = a.graph.steps[id].clone();
    let Step { shape, complex, .. } = a.graph.steps[step.operands[at]].clone();
    let term = match step.op {
        Op::Map(_) | Op::Reduce(..) => {
            Partial::of(a, id, at)?.adjoint(a).apply(a, gradient, complex)
        }
        _ => gradient,
    };
    Some(match step.op {
        Op::Map(_) | Op::Broadcast => a.summed_to(term, &shape),
        Op::Reduce(..) => a.graph.view(Op::Broadcast, term, shape),
        Op::Transform(ref transform) => {
            let term = of_transform(a, transform, &step, term, &shape);
            a.projected(term, complex)
        }
        Op::Along(axis, Move::Slice { start, step }) => of_slice(a, term, axis, start, step, shape),
        Op::Along(axis, Move::Pad { before }) => {
            a.graph.view(Op::Along(axis, Move::Slice { start: before, step: 1 }), term, shape)
        }
        Op::Along(axis, Move::Roll { shift }) => {
            let shift = (-shift).rem_euclid(shape[axis] as isize);
            a.graph.view(Op::Along(axis, Move::Roll { shift }), term, shape)
        }
        Op::Permute(ref order) => {
            let mut back = Vec::from_iter(0..order.len());
            back.sort_by_key(|&axis| order[axis]);
            a.graph.view(Op::Permute(back), term, shape)
        }
        Op::Reshape => a.graph.view(Op::Reshape, term, shape),
        Op::Frames { axis, hop } => a.graph.view(Op::OverlapAdd { axis, hop }, term, shape),
        Op::OverlapAdd { axis, hop } => a.graph.view(Op::Frames { axis, hop }, term, shape),
        Op::Input(_) | Op::Scalar(_) | Op::Constant(_) | Op::Number(_) => {
            unreachable!("it has no operand")
        }
    })
}

/// Puts each element back where it was taken from, with zeros between.
fn of_slice(
    a: &mut Arithmetic,
    mut x: StepId,
    axis: usize,
    start: usize,
    step: isize,
    whole: Vec<usize>,
) -> StepId {
    let (taken, pace) = (a.graph.steps[x].shape.clone(), step.unsigned_abs());
    let (count, graph) = (taken[axis], &mut *a.graph);
    let with = |lengths: &[usize]| [&taken[..axis], lengths, &taken[axis + 1..]].concat();
    let span = (count - 1) * pace + 1;
    if step < 0 {
        x = graph.view(
            Op::Along(axis, Move::Slice { start: count - 1, step: -1 }),
            x,
            taken.clone(),
        );
    }
    if pace > 1 {
        x = graph.view(Op::Reshape, x, with(&[count, 1]));
        x = graph.resized(x, axis + 1, pace);
        x = graph.view(Op::Reshape, x, with(&[count * pace]));
        x = graph.resized(x, axis, span);
    }
    let before = if step < 0 { start + 1 - span } else { start };
    graph.view(Op::Along(axis, Move::Pad { before }), x, whole)
}

/// The opposite transform between two sets of weights, cut or padded to the operand's shape.
fn of_transform(
    a: &mut Arithmetic,
    transform: &Transform,
    step: &Step,
    gradient: StepId,
    operand: &[usize],
) -> StepId {
    let (opposite, [before, after]) = transform.adjoint();
    let weighted = before.iter().fold(gradient, |x, weights| weighed(a, x, weights));
    let sides = opposite.sides(&step.shape, step.complex).expect("it undoes a valid transform");
    let (shape, complex) = (sides.result, sides.gives_complex);
    let x = a.like(&Step { op: Op::Transform(opposite), shape, complex, ..step.clone() }, weighted);
    let x = after.iter().fold(x, |x, weights| weighed(a, x, weights));
    transform.axes.iter().fold(x, |x, &axis| a.graph.resized(x, axis, operand[axis]))
}

/// The weights come from the index alone, so they need no table.
fn weighed(a: &mut Arithmetic, x: StepId, weights: &Weights) -> StepId {
    let Weights { axis, ref within, inside, outside } = *weights;
    let shape = a.graph.steps[x].shape.clone();
    let line = |length: usize| [vec![length], vec![1; shape.len() - axis - 1]].concat();
    let step = a.number(inside - outside);
    let step = a.graph.view(Op::Broadcast, step, line(within.len()));
    let step =
        a.graph.view(Op::Along(0, Move::Pad { before: within.start }), step, line(shape[axis]));
    let factors = a.with(Map::Add, step, outside);
    a.times(x, factors)
}
