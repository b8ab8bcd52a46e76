//! Finds the element-wise nodes that are too much to compute again wherever they are used.

use super::views::Viewed;
use crate::program::{Cut, Node, NodeId, Op, Program, View};
use gpu_std::stage::Argument;

/// The most instructions for one element. A kernel repeats them for each of a thread's values, and the
/// driver's time to compile grows with that.
const MOST_COST: u64 = 600;
/// The most arrays, tables and words of scalars that an element needs. Each is a parameter of its kernel,
/// which may have 512. A kernel has tables of its own, and up to seven such shares: one for each of six
/// reducers, or one before each of four transforms and three for the operands of the last map.
const MOST_PARAMETERS: usize = 60;
/// A value that costs more than a transform is computed only once, if several tasks need it or if it is
/// broadcast so many times.
const COST_OF_A_TRANSFORM: u64 = 128;
const MANY_COPIES: usize = 16;
/// The most quotients and remainders in an index. Each reshape may multiply them by the rank.
const MOST_ATOMS: u64 = 64;
/// How far beyond an array nested pads may point, in multiples of its length. No index then overflows.
const MOST_OVERREACH: u64 = 1 << 20;

/// What computing one element of a node takes, with what it uses twice counted twice.
#[derive(Clone, Copy)]
struct Weight {
    cost: u64,
    parameters: usize,
    atoms: u64,
    overreach: u64,
}

const READ: Weight = Weight { cost: 2, parameters: 1, atoms: 1, overreach: 1 };

/// For each node, why it must go to memory if it must.
pub fn forced_cuts(program: &Program) -> Vec<Option<Cut>> {
    let nodes = program.nodes();
    let (uses, mut ends_a_task) = (program.uses(), vec![false; nodes.len()]);
    let gathering = (0..nodes.len()).filter(|&id| uses[id] > 0 && !nodes[id].is_element_wise());
    let outputs = program.outputs().iter().map(|(_, id)| id);
    gathering
        .flat_map(|id| &nodes[id].operands)
        .chain(outputs)
        .for_each(|&id| ends_a_task[id] = true);
    let (mut cuts, mut weights) = (vec![None; nodes.len()], Vec::<Weight>::new());
    for (id, node) in nodes.iter().enumerate() {
        if let Op::View(view) = &node.op {
            let operand = node.operands[0];
            let viewed = Viewed { view, operand: &nodes[operand].shape, shape: &node.shape };
            let is_hoisted = node.count() / nodes[operand].count() >= MANY_COPIES
                && *view == View::Broadcast
                && weights[operand].cost > COST_OF_A_TRANSFORM;
            let Weight { atoms, overreach, .. } = weights[operand];
            let after = through(viewed, weights[operand]);
            let reaches_further = viewed.pads() || after.overreach > overreach;
            let is_tangled = atoms > 1 && after.atoms > MOST_ATOMS
                || overreach > 1 && reaches_further && after.overreach > MOST_OVERREACH;
            if is_hoisted || is_tangled {
                cuts[operand] = Some(if is_hoisted { Cut::Broadcast } else { Cut::TooLarge });
                weights[operand] = READ;
            }
        }
        let weight = weigh(program, id, &weights);
        cuts[id] = match weight.cost {
            cost if cost > MOST_COST || weight.parameters > MOST_PARAMETERS => Some(Cut::TooLarge),
            cost if cost > COST_OF_A_TRANSFORM && ends_a_task[id] && uses[id] > 1 => {
                Some(Cut::SeveralUses)
            }
            _ => None,
        };
        weights.push(if cuts[id].is_some() { READ } else { weight });
    }
    cuts
}

fn weigh(program: &Program, id: NodeId, weights: &[Weight]) -> Weight {
    let (nodes, node @ Node { op, operands, .. }) = (program.nodes(), &program.nodes()[id]);
    let (cost, parameters) = match op {
        Op::Constant(_) if node.count() == 1 => return Weight { parameters: 0, ..READ },
        Op::Scalar(_) if node.complex => return Weight { parameters: 2, ..READ },
        _ if operands.is_empty() || !nodes[id].is_element_wise() => return READ,
        Op::View(view) => {
            let viewed = Viewed { view, operand: &nodes[operands[0]].shape, shape: &node.shape };
            return through(viewed, weights[operands[0]]);
        }
        Op::Map(map) => {
            (map.cost(&operands.iter().map(|&id| nodes[id].complex).collect::<Vec<_>>()), 0)
        }
        Op::Stage(call) => {
            (1, call.arguments.iter().filter(|it| matches!(it, Argument::Variable(_))).count())
        }
        _ => (1, 0),
    };
    let join = |sum: Weight, operand: NodeId| Weight {
        cost: sum.cost + weights[operand].cost,
        parameters: sum.parameters + weights[operand].parameters,
        atoms: sum.atoms.max(weights[operand].atoms),
        overreach: sum.overreach.max(weights[operand].overreach),
    };
    node.distinct_operands().fold(Weight { cost: cost.max(1).into(), parameters, ..READ }, join)
}

fn through(viewed: Viewed, Weight { cost, parameters, atoms, overreach }: Weight) -> Weight {
    let long = |shape: &[usize]| shape.iter().filter(|&&length| length > 1).copied().collect();
    let (from, to): (Vec<_>, Vec<_>) = (long(viewed.operand), long(viewed.shape));
    let (atoms, factor) = match *viewed.view {
        View::Reshape if from != to => (atoms.saturating_mul(from.len().max(to.len()) as u64), 1),
        View::Shear { axis, .. } => (2 * atoms, viewed.shape[axis]),
        View::Slice { axis, start, .. } => {
            let reach = start.unsigned_abs() + viewed.shape[axis];
            (atoms + 1, if viewed.pads() { reach.div_ceil(viewed.operand[axis]) } else { 1 })
        }
        _ => (atoms, 1),
    };
    Weight { cost: cost + 1, parameters, atoms, overreach: overreach.saturating_mul(factor as u64) }
}
