//! A function of one more axis in front, along which it does the same for each index: PyTorch's `vmap`.

use crate::fuse::function::Function;
use crate::fuse::graph::{Graph, Op, Step, StepId};

impl Function {
    /// The `mapped` inputs and all the results have a first axis of this length.
    pub fn vectorized(&self, mapped: &[usize], count: usize) -> Self {
        let has_axis =
            self.graph.following(|step| step.op.input().is_some_and(|it| mapped.contains(&it)));
        let longer = |shape: &[usize]| [&[count], shape].concat();
        let mut derived = self.rewritten(|graph, id, mut step| {
            if has_axis[id] {
                if matches!(step.op, Op::Map(_) | Op::Broadcast) {
                    let originals = &self.graph.steps[id].operands;
                    for (operand, _) in
                        step.operands.iter_mut().zip(originals).filter(|it| has_axis[*it.1])
                    {
                        *operand = with_rank(graph, *operand, step.shape.len() + 1);
                    }
                }
                step = Step { op: after_new_axis(step.op), shape: longer(&step.shape), ..step };
            }
            graph.add(step)
        });
        for ((id, _), &(original, _)) in derived.results.iter_mut().zip(&self.results) {
            *id = derived.graph.view(Op::Broadcast, *id, longer(self.shape(original)));
        }
        mapped.iter().for_each(|&number| derived.inputs[number].0.insert(0, count));
        derived
    }
}

/// Operands broadcast from their last axes, so the first must be kept apart by some of length 1.
fn with_rank(graph: &mut Graph, x: StepId, rank: usize) -> StepId {
    let mut shape = graph.steps[x].shape.clone();
    shape.splice(1..1, vec![1; rank - shape.len()]);
    graph.view(Op::Reshape, x, shape)
}

fn after_new_axis(op: Op) -> Op {
    let later = |axes: Vec<usize>| axes.into_iter().map(|axis| axis + 1);
    match op {
        Op::Transform(mut transform) => {
            transform.axes = later(transform.axes).collect();
            Op::Transform(transform)
        }
        Op::Reduce(how, axes) => Op::Reduce(how, later(axes).collect()),
        Op::Along(axis, how) => Op::Along(axis + 1, how),
        Op::Permute(order) => Op::Permute([0].into_iter().chain(later(order)).collect()),
        Op::Frames { axis, hop } => Op::Frames { axis: axis + 1, hop },
        Op::OverlapAdd { axis, hop } => Op::OverlapAdd { axis: axis + 1, hop },
        other => other,
    }
}
