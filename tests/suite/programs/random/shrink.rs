//! Makes a failing case smaller.

use crate::programs::case::Case;
use crate::programs::step::{Input, Step};
use crate::programs::storage::Storage;

/// Simplifies a case for as long as it `fails`.
pub fn shrink(mut case: Case, fails: impl Fn(&Case) -> bool) -> Case {
    let still_fails = |smaller: &Case| smaller.is_worth_checking() && fails(smaller);
    while let Some(smaller) = simpler(&case).iter().map(evaluated).find(still_fails) {
        case = smaller;
    }
    case
}

/// The case with one change each. Their values are out of date.
fn simpler(case: &Case) -> Vec<Case> {
    let mut cases = Vec::new();
    let mut change = |edit: &dyn Fn(&mut Case)| {
        cases.push(case.clone());
        edit(cases.last_mut().unwrap());
    };
    let plain = |id: usize| {
        let dense = case.expected(id);
        Storage::dense(&dense.shape, dense.complex, case.precision.format())
    };
    for id in (0..case.nodes.len()).filter(|&id| case.outputs != [(plain(id), id)]) {
        change(&|case| case.outputs = vec![(plain(id), id)]);
    }
    for number in (0..case.outputs.len()).filter(|_| case.outputs.len() > 1) {
        change(&|case| drop(case.outputs.remove(number)));
    }
    for (id, node) in case.nodes.iter().enumerate().rev() {
        let input = Step::Input(Input::new(plain(id), id as u64));
        if !matches!(&node.step, Step::Input(input) if input.storage == plain(id)) {
            change(&|case| {
                (case.nodes[id].step, case.nodes[id].operands) = (input.clone(), vec![])
            });
        }
        for &operand in node.operands.iter().filter(|&&operand| plain(operand) == plain(id)) {
            change(&|case| renumber(case, |used| if used == id { operand } else { used }));
        }
    }
    if case.runner_up.is_some() {
        change(&|case| case.runner_up = None);
    }
    if case.batch > 2 {
        change(&|case| case.batch = 2);
    }
    cases
}

/// Evaluated anew, without the nodes that lead to no output.
fn evaluated(case: &Case) -> Case {
    let (used, mut old) = (case.used(), case.clone());
    renumber(&mut old, |id| used[..id].iter().filter(|&&is_used| is_used).count());
    let mut new = Case { nodes: Vec::new(), outputs: old.outputs, ..*case };
    for (node, _) in old.nodes.into_iter().zip(&used).filter(|&(_, &is_used)| is_used) {
        new.add(node.step, &node.operands);
    }
    new
}

fn renumber(case: &mut Case, new: impl Fn(usize) -> usize) {
    let operands = case.nodes.iter_mut().flat_map(|node| &mut node.operands);
    operands.chain(case.outputs.iter_mut().map(|(_, id)| id)).for_each(|id| *id = new(*id));
}
