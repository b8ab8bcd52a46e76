//! What a plan's launches are, and why there are no fewer.

use super::graph::NodeId;
use std::fmt;

/// The launches of a plan, in order. It displays as a line for each. On the CPU they are passes over
/// a piece of the batch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Explanation(pub Vec<Explained>);

/// One launch.
#[derive(Clone, Debug, PartialEq)]
pub struct Explained {
    /// What profilers call it.
    pub name: String,
    /// The nodes that it computes, alone or with its neighbours, and what each is. Views are left out.
    pub nodes: Vec<(NodeId, &'static str)>,
    /// Why its result goes to device memory.
    pub cut: Cut,
    /// What it reads and writes in device memory for each item. An element that it reads again is counted
    /// once, and tables of twiddles are left out.
    pub bytes: usize,
    /// What it reads and writes there once for the whole batch.
    pub shared_bytes: usize,
}

/// Why a launch goes no further.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each displays as its meaning")]
pub enum Cut {
    Output,
    OffChip,
    SeveralUses,
    Shared,
    MeetsTransform(NodeId),
    Spreads(NodeId),
    Gathers(NodeId),
    Joined,
    Broadcast,
    TooLarge,
    OwnKernel,
}

impl Explained {
    /// One that so far moves nothing.
    pub(crate) fn new(name: String, nodes: Vec<(NodeId, &'static str)>, cut: Cut) -> Self {
        Self { name, nodes, cut, bytes: 0, shared_bytes: 0 }
    }

    pub(crate) fn add_bytes(&mut self, bytes: usize, is_shared: bool) {
        let total = if is_shared { &mut self.shared_bytes } else { &mut self.bytes };
        *total = total.saturating_add(bytes);
    }
}

impl fmt::Display for Cut {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Output => write!(f, "writes an output"),
            Self::OffChip => write!(f, "the next step needs values that other blocks hold"),
            Self::SeveralUses => write!(f, "its result is used in several ways"),
            Self::Shared => write!(f, "all items share its result, which is computed once"),
            Self::MeetsTransform(id) => write!(f, "it meets another transform at node {id}"),
            Self::Spreads(id) => write!(f, "node {id} pads or repeats its result"),
            Self::Gathers(id) => write!(f, "node {id} needs its result in another order"),
            Self::Joined => write!(f, "its result is complete only when it ends"),
            Self::Broadcast => write!(f, "its result is costly, and is read many times"),
            Self::OwnKernel => write!(f, "it is a kernel of its own, and no part of a program"),
            Self::TooLarge => write!(f, "a kernel would be too large with more"),
        }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|Explained { name, nodes, cut, bytes, shared_bytes }| {
            let nodes: Vec<_> = nodes.iter().map(|(id, name)| format!("{id} {name}")).collect();
            let moved = format!("{bytes} bytes an item and {shared_bytes} shared");
            writeln!(f, "{name} [{}], {moved}: {cut}", nodes.join(", "))
        })
    }
}
