//! Divides tasks into the portions that a launch may compute, and counts the bytes that those move.
//!
//! A chain's portions are its prologue, and then each transform and its epilogue. Those of reductions and of
//! direct sums are the work on their elements, the joining, and the store. A map has one.

use super::transform::boundary;
use crate::Format;
use crate::planner::task::{
    Access, Chain, Expression, Lowered, Reduce, Source, Strided, Sums, Task, Variable, Work,
};
use crate::program::{Cut, Explained, NodeId, Op, Program};
use gpu_std::stage::{Buffer, TableId};
use std::collections::BTreeSet;
use std::iter::once;

/// A program, its tasks and their precision.
#[derive(Clone, Copy)]
pub struct Account<'a> {
    pub program: &'a Program,
    pub lowered: &'a Lowered,
    pub precision: Format,
}

/// Some nodes, and the memory that they read and write.
pub struct Portion {
    nodes: Vec<NodeId>,
    moves: Vec<Move>,
}

/// What one access reads or writes, for an item or for all of them.
#[derive(Clone, Copy)]
struct Move {
    array: Source,
    writes: bool,
    is_shared: bool,
    bytes: usize,
}

impl Account<'_> {
    /// Those of tasks that are solved together. What they pass on to each other is not read from memory,
    /// and is written there only if the caller or a `later` task needs it.
    pub fn portions(self, tasks: &[Task], later: &[Task]) -> Vec<Portion> {
        let targets: Vec<_> = tasks.iter().flat_map(|task| task.work.targets()).collect();
        let is_made = |it: &Move| match it.array {
            Source::Buffer(buffer) if targets.contains(&buffer) => {
                it.writes && (tasks.len() == 1 || Task::any_needs(later, it.array))
            }
            _ => true,
        };
        let mut portions: Vec<_> = tasks.iter().flat_map(|task| self.of_task(task)).collect();
        portions.iter_mut().for_each(|portion| portion.moves.retain(is_made));
        portions
    }

    /// The launch that computes some portions. However many read an array, they fetch no more than all of it.
    pub fn launch(self, name: String, portions: &[Portion], cut: Cut) -> Explained {
        let nodes: BTreeSet<_> = portions.iter().flat_map(|it| it.nodes.iter().copied()).collect();
        let mut totals = Vec::<Move>::new();
        for next in portions.iter().flat_map(|portion| &portion.moves) {
            match totals.iter_mut().find(|it| (it.array, it.writes) == (next.array, next.writes)) {
                Some(total) => total.bytes = total.bytes.saturating_add(next.bytes),
                None => totals.push(*next),
            }
        }
        let mut launch = Explained::new(name, self.program.named(nodes.into_iter()), cut);
        for Move { array, is_shared, bytes, .. } in totals {
            launch.add_bytes(bytes.min(self.bytes_of(array)), is_shared);
        }
        launch
    }

    fn of_task(self, Task { work, nodes, .. }: &Task) -> Vec<Portion> {
        let joins =
            |&id: &NodeId| matches!(self.program.nodes()[id].op, Op::Reduce(..) | Op::Convolve(_));
        let around_joining = |reads, writes| {
            let (joining, before) = nodes.iter().copied().partition(joins);
            let portions = [(before, reads), (joining, Vec::new()), (Vec::new(), writes)];
            portions.map(|(nodes, moves)| Portion { nodes, moves }).into()
        };
        match work {
            Work::Map(shape, expression) => {
                vec![Portion { nodes: nodes.clone(), moves: self.moves(expression, shape, 1) }]
            }
            Work::Chain(chain) => self.of_chain(chain, nodes),
            Work::Reduce(Reduce { shape, expression, reducers, .. }) => {
                let writes = reducers.iter().map(|it| self.of_access(&it.target, true, shape, 1));
                around_joining(self.moves(expression, shape, 1), writes.collect())
            }
            Work::Sums(Sums { signal, filter, result, .. }) => {
                let whole = |Strided { buffer, layout }: &Strided, writes| Move {
                    array: Source::Buffer(*buffer),
                    writes,
                    is_shared: layout.extent.is_shared(),
                    bytes: layout.count() * layout.extent.element_bytes(self.precision),
                };
                around_joining(
                    vec![whole(signal, false), whole(filter, false)],
                    vec![whole(result, true)],
                )
            }
        }
    }

    fn of_chain(self, chain: &Chain, nodes: &[NodeId]) -> Vec<Portion> {
        let (all, laps) = (self.program.nodes(), chain.fold.map_or(1, |fold| fold.laps));
        let is_link =
            |id: NodeId| matches!(all[id].op, Op::Transform(_)) && !all[id].is_element_wise();
        // The nodes of the task that lead to some, back to a transform.
        let leading_to = |mut wanted: BTreeSet<NodeId>| {
            let leads = |&id: &NodeId| {
                let leads = wanted.contains(&id) && !is_link(id);
                wanted.extend(all[id].operands.iter().filter(|_| leads));
                leads
            };
            nodes.iter().rev().copied().filter(leads).collect()
        };
        let transforms: Vec<_> = nodes.iter().copied().filter(|&id| is_link(id)).collect();
        let later = nodes.iter().copied().filter(|id| Some(id) > transforms.last());
        let ends =
            transforms.iter().map(|&id| [all[id].operands[0]].into()).chain([later.collect()]);
        let epilogues = chain.links.iter().map(|link| (&link.epilogue, &link.shape));
        let expressions = once((&chain.prologue, &chain.shape)).chain(epilogues);

        let mut portions = Vec::new();
        for (number, (end, (expression, shape))) in ends.zip(expressions).enumerate() {
            let mut moves = self.moves(expression, shape, laps);
            let next = transforms.get(number);
            moves.extend(next.is_none().then(|| self.of_access(&chain.target, true, shape, laps)));
            portions.push(Portion { nodes: leading_to(end), moves });
            portions.extend(next.map(|&id| Portion { nodes: vec![id], moves: Vec::new() }));
        }
        portions
    }

    fn moves(self, expression: &Expression, shape: &[usize], laps: usize) -> Vec<Move> {
        let reads = expression.reads().map(|(_, read)| (read, false));
        let accesses = reads.chain(expression.writes().map(|(write, _)| (write, true)));
        accesses.map(|(access, writes)| self.of_access(access, writes, shape, laps)).collect()
    }

    /// For an access over a shape, in each of so many laps.
    fn of_access(self, access: &Access, writes: bool, shape: &[usize], laps: usize) -> Move {
        let inside = boundary::window(shape, &Vec::from_iter(0..shape.len()), &access.bounds);
        let elements = access.elements(&Vec::from_iter(inside.iter().map(ExactSizeIterator::len)));
        let laps = if access.index.depends_on(Variable::Lap) { laps } else { 1 };
        let format = access.encoding.map_or(self.precision, |encoding| encoding.format);
        Move {
            array: access.source,
            writes,
            is_shared: !access.index.depends_on(Variable::Item),
            bytes: elements * laps * access.parts() as usize * format.bytes(),
        }
    }

    fn bytes_of(self, array: Source) -> usize {
        let extent = match array {
            Source::Buffer(Buffer::Input(number)) => self.program.inputs()[number].layout.extent,
            Source::Buffer(Buffer::Output(number)) => {
                self.program.outputs()[number].0.layout.extent
            }
            Source::Buffer(Buffer::Scratch(number)) => self.lowered.intermediates[number],
            Source::Table(TableId(number)) => return self.lowered.tables[number].size(),
        };
        extent.own_bytes(self.precision)
    }
}
