//! Decides which maps and views ride on each transform's store, and which transforms follow each other.
//!
//! A transform takes its users with it, in order, for as long as each can be computed from one of its
//! elements. It may stop at any node through which all that it has taken passes.

use super::views::{Element, Viewed};
use crate::program::{Cut, NodeId, Op, Program};
use std::collections::{BTreeMap, BTreeSet};

/// The most nodes after one transform, and the most transforms in a chain. They bound a kernel's size.
const MOST_RIDERS: usize = 256;
const MOST_LINKS: usize = 4;

/// A transform and its epilogue.
#[derive(Clone, Debug)]
pub struct Span {
    pub transform: NodeId,
    /// The nodes of the epilogue, in order.
    pub riders: Vec<NodeId>,
    /// The element of the last that each element of the transform becomes.
    pub element: Element,
    /// Why it goes no further.
    pub cut: Cut,
}

/// Who uses each node.
pub struct Users {
    nodes: Vec<Vec<NodeId>>,
    /// The number of the first output that it is.
    pub output: Vec<Option<usize>>,
    /// As [`Program::uses`].
    pub count: Vec<usize>,
}

impl Span {
    pub fn last(&self) -> NodeId {
        self.riders.last().copied().unwrap_or(self.transform)
    }
}

impl Users {
    pub fn new(program: &Program) -> Self {
        let count = program.uses();
        let (mut nodes, mut output) = (vec![Vec::new(); count.len()], vec![None; count.len()]);
        for (id, node) in program.nodes().iter().enumerate().filter(|&(id, _)| count[id] > 0) {
            node.distinct_operands().for_each(|operand| nodes[operand].push(id));
        }
        for (number, &(_, id)) in program.outputs().iter().enumerate().rev() {
            output[id] = Some(number);
        }
        Self { nodes, output, count }
    }

    /// The node that uses it, if nothing else does.
    pub fn only(&self, id: NodeId) -> Option<NodeId> {
        self.nodes[id].first().copied().filter(|_| self.count[id] == 1)
    }
}

/// The program's transforms in chains, by the last node of each.
pub fn chains(
    program: &Program,
    users: &Users,
    cuts: &[Option<Cut>],
) -> BTreeMap<NodeId, Vec<Span>> {
    let nodes = program.nodes();
    let is_transform = |&id: &NodeId| {
        users.count[id] > 0
            && matches!(nodes[id].op, Op::Transform(_))
            && !nodes[id].is_element_wise()
    };
    // Where two transforms meet in a map, the later takes it.
    let (mut taken, mut by_first) = (vec![false; nodes.len()], BTreeMap::<_, Vec<Span>>::new());
    for id in (0..nodes.len()).rev().filter(is_transform) {
        let mut span = follow(program, users, cuts, &taken, id);
        span.riders.iter().for_each(|&rider| taken[rider] = true);
        let last = span.last();
        let is_in_order =
            span.element == Element::any(&nodes[id].shape) && nodes[last].shape == nodes[id].shape;
        let next = users.only(last).filter(|next| by_first.contains_key(next));
        let later = match next {
            Some(_) if !is_in_order => Vec::new(),
            Some(next) if cuts[last].is_none() && by_first[&next].len() < MOST_LINKS => {
                by_first.remove(&next).expect("it is there")
            }
            Some(_) => {
                span.cut = Cut::TooLarge;
                Vec::new()
            }
            None => Vec::new(),
        };
        by_first.insert(id, [vec![span], later].concat());
    }
    by_first.into_values().map(|spans| (spans[spans.len() - 1].last(), spans)).collect()
}

fn follow(
    program: &Program,
    users: &Users,
    cuts: &[Option<Cut>],
    taken: &[bool],
    transform: NodeId,
) -> Span {
    let nodes = program.nodes();
    let mut element = Element::any(&nodes[transform].shape);
    let mut span =
        Span { transform, riders: Vec::new(), element: element.clone(), cut: Cut::Output };
    let (mut members, mut waiting) = (vec![transform], BTreeSet::<NodeId>::new());
    let reason = loop {
        let latest = members[members.len() - 1];
        let is_alone = waiting.is_empty();
        if is_alone {
            (span.riders, span.element) = (members[1..].to_vec(), element.clone());
        }
        if users.output[latest].is_some() {
            break Cut::Output;
        }
        if cuts[latest].is_some() || members.len() + users.count[latest] > MOST_RIDERS {
            break cuts[latest].unwrap_or(Cut::TooLarge);
        }
        waiting.extend(&users.nodes[latest]);
        let id = waiting.pop_first().expect("a node that is no output has a user");
        let node = &nodes[id];
        match &node.op {
            _ if node.batched != nodes[transform].batched => break Cut::Shared,
            _ if taken[id] => break Cut::MeetsTransform(id),
            Op::View(view) if waiting.is_empty() => {
                // An earlier member is the operand only if the latest has no user, and that cannot be.
                let viewed = Viewed { view, operand: &nodes[latest].shape, shape: &node.shape };
                match viewed.target(element) {
                    Some(moved) => element = moved,
                    None => break Cut::Spreads(id),
                }
            }
            Op::View(_) => break Cut::SeveralUses,
            _ if nodes[id].is_element_wise() => {}
            _ => break Cut::Gathers(id),
        }
        members.push(id);
    };
    let stopped_here = members.len() == 1 + span.riders.len() && users.count[span.last()] == 1;
    Span { cut: if stopped_here { reason } else { Cut::SeveralUses }, ..span }
}
