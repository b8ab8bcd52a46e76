//! Forward mode: carries a change of the inputs through the steps, to the results.

use super::arithmetic::Arithmetic;
use super::partial::Partial;
use crate::fuse::function::Function;
use crate::fuse::graph::{Graph, Op, StepId};

impl Function {
    /// It also takes the tangents of the `given` inputs, and its results are those of the `wanted` ones.
    pub fn tangent(&self, given: &[usize], wanted: &[usize]) -> Self {
        let mut derived = self.clone();
        let mut of_inputs = vec![None; self.inputs.len()];
        for &number in given {
            let (shape, dtype) = self.inputs[number].clone();
            of_inputs[number] = Some(derived.add_input(shape, dtype));
        }
        let mut tangents: Vec<Option<StepId>> = Vec::new();
        for (id, is_live) in self.live().into_iter().enumerate() {
            tangents.push(match self.graph.steps[id].op {
                _ if !is_live => None,
                Op::Input(number) => of_inputs[number],
                _ => tangent_of(&mut derived.graph, id, &tangents),
            });
        }
        let results = wanted.iter().map(|&number| self.results[number]);
        derived.results = results
            .map(|(id, dtype)| derived.result(tangents[id], self.shape(id), dtype))
            .collect();
        derived
    }
}

fn tangent_of(graph: &mut Graph, id: StepId, tangents: &[Option<StepId>]) -> Option<StepId> {
    let step = graph.steps[id].clone();
    let (a, mut total) = (&mut Arithmetic::of(graph, &step), None);
    for (at, &operand) in step.operands.iter().enumerate() {
        let Some(change) = tangents[operand] else { continue };
        let Some(partial) = Partial::of(a, id, at) else { continue };
        let term = match step.op {
            Op::Map(_) => partial.apply(a, change, step.complex),
            Op::Reduce(..) => {
                let terms = partial.apply(a, change, step.complex);
                a.summed_to(terms, &step.shape)
            }
            _ => a.like(&step, change),
        };
        total = Some(a.plus(total, term));
    }
    total.map(|total| graph.view(Op::Broadcast, total, step.shape))
}
