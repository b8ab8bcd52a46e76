//! Goes through a program in order, and makes a task for each node that must be in memory.

use super::chains::{Span, Users, chains};
use super::cuts::forced_cuts;
use super::inline::{Home, Inliner};
use super::views::Element;
use crate::planner::task::{
    Access, Chain, Expression, Fold, Index, Link, Lowered, Operation, Reduce, Reducer, Source,
    Strided, Sums, Task, Variable, Work,
};
use crate::program::{Convolve, Cut, Node, NodeId, Op, Program, Reduction, Stored};
use crate::recipe::{Formula, Table};
use crate::{Error, Extent, Format, Layout, Real, Result};
use gpu_std::stage::{Buffer, TableId};
use std::collections::BTreeSet;

/// The most reductions that share a task. Each holds registers.
const MOST_REDUCERS: usize = 6;

struct Lowering<'a> {
    program: &'a Program,
    users: Users,
    precision: Format,
    homes: Vec<Option<Home>>,
    /// Whether a task has written each output.
    written: Vec<bool>,
    /// Reductions that later ones may still join, each with the node that it reduces.
    reductions: Vec<NodeId>,
    /// Those, and the nodes so far that follow from them.
    waiting: BTreeSet<NodeId>,
    lowered: Lowered,
}

/// The tasks of a program whose arithmetic is in `T`. With `folds`, chains take what reductions they can.
pub fn lower<T: Real>(program: &Program, folds: bool) -> Result<Lowered> {
    let (nodes, users, cuts) = (program.nodes(), Users::new(program), forced_cuts(program));
    let chains = chains(program, &users, &cuts);
    let mut rides = vec![false; nodes.len()];
    for span in chains.values().flatten() {
        span.riders.iter().chain([&span.transform]).for_each(|&id| rides[id] = true);
    }
    let mut lowering = Lowering {
        program,
        users,
        precision: T::FORMAT,
        homes: vec![None; nodes.len()],
        written: vec![false; program.outputs().len()],
        reductions: Vec::new(),
        waiting: BTreeSet::new(),
        lowered: Lowered { tables: program.tables().to_vec(), ..Lowered::default() },
    };
    for (id, node) in nodes.iter().enumerate() {
        if lowering.users.count[id] == 0 {
            continue;
        }
        let waits = node.operands.iter().any(|operand| lowering.waiting.contains(operand));
        let is_chain = chains.contains_key(&id);
        let gathers = matches!(node.op, Op::Reduce(..) | Op::Convolve(_));
        if is_chain || gathers || cuts[id].is_some() && !rides[id] {
            // A solver can join a chain and its reductions only if nothing comes between them.
            let last = lowering.lowered.tasks.last().map(|task| &task.work);
            if waits || is_chain && matches!(last, Some(Work::Chain(_))) {
                lowering.flush_reductions();
            }
        } else if waits {
            lowering.waiting.insert(id);
        }
        match &node.op {
            _ if is_chain => lowering.chain(&chains[&id], folds),
            _ if rides[id] => {}
            Op::Input(number) => {
                let source = Source::Buffer(Buffer::Input(*number));
                lowering.homes[id] =
                    Some(Home { source, stored: program.inputs()[*number].clone() });
            }
            Op::Constant(numbers) if node.count() > 1 => {
                let source = Source::Table(TableId(lowering.lowered.tables.len()));
                lowering.lowered.tables.push(Table::of::<T>(Formula::Reals(numbers.0.clone())));
                lowering.homes[id] = Some(Home { source, stored: dense(node, &node.shape) });
            }
            Op::Reduce(..) if lowering.homes[id].is_some() => {}
            Op::Reduce(..) => lowering.reduce(id)?,
            Op::Convolve(convolve) => lowering.sums(id, convolve),
            _ => cuts[id].into_iter().for_each(|cut| lowering.store(id, cut)),
        }
    }
    lowering.flush_reductions();
    for (number, &(_, id)) in program.outputs().iter().enumerate() {
        if !lowering.written[number] {
            lowering.map(id, &lowering.output_home(number), Cut::Output);
        }
    }
    Ok(lowering.lowered)
}

impl Lowering<'_> {
    fn inliner(&self) -> Inliner<'_> {
        Inliner::new(self.program, &self.homes, self.precision)
    }

    fn add(&mut self, work: Work, batched: bool, nodes: BTreeSet<NodeId>, cut: Cut) {
        let writes_output = work.targets().iter().any(|target| matches!(target, Buffer::Output(_)));
        // An output that a later task copies from scratch.
        let cut = match cut {
            Cut::Output if !batched => Cut::Shared,
            Cut::Output if !writes_output => Cut::SeveralUses,
            cut => cut,
        };
        self.lowered.tasks.push(Task { work, batched, nodes: nodes.into_iter().collect(), cut });
    }

    fn output_home(&self, number: usize) -> Home {
        let stored = self.program.outputs()[number].0.clone();
        Home { source: Source::Buffer(Buffer::Output(number)), stored }
    }

    fn intermediate(&mut self, id: NodeId, shape: &[usize]) -> Home {
        let named = self.program.layout_of(id).filter(|stored| stored.layout.shape == shape);
        let stored = named.cloned().unwrap_or_else(|| dense(&self.program.nodes()[id], shape));
        self.lowered.intermediates.push(stored.layout.extent);
        let source = Source::Buffer(Buffer::Scratch(self.lowered.intermediates.len() - 1));
        Home { source, stored }
    }

    /// Where a node is to be written: in its output if that `suits`, and else in an intermediate array.
    /// Other tasks read it back from an output only if that rounds nothing.
    fn new_home(&mut self, id: NodeId, suits: impl Fn(&Stored) -> bool) -> Home {
        let node = &self.program.nodes()[id];
        let output = self.users.output[id].filter(|&number| {
            let stored = &self.program.outputs()[number].0;
            let is_exact = self.holds_exactly(stored, node);
            node.batched && suits(stored) && (is_exact || self.users.count[id] == 1)
        });
        match output {
            Some(number) => {
                self.written[number] = true;
                self.output_home(number)
            }
            None => self.intermediate(id, &node.shape),
        }
    }

    fn holds_exactly(&self, stored: &Stored, node: &Node) -> bool {
        let Extent { format, complex, .. } = stored.layout.extent;
        format.is_none_or(|format| format == self.precision) && complex == node.complex
    }

    fn store(&mut self, id: NodeId, cut: Cut) {
        let home = self.new_home(id, |_| true);
        self.map(id, &home, cut);
        self.homes[id] = Some(home);
    }

    fn map(&mut self, id: NodeId, home: &Home, cut: Cut) {
        let (shape, mut inliner) = (&self.program.nodes()[id].shape, self.inliner());
        let target = home.access(Element::any(shape), self.precision);
        let term = inliner.term(id, &Element::any(shape));
        inliner.promote(term, target.complex);
        let (work, nodes) =
            (Work::Map(shape.clone(), inliner.finish().writing(target)), inliner.computed);
        self.add(work, home.stored.layout.extent.pitch > 0, nodes, cut);
    }

    fn chain(&mut self, spans: &[Span], folds: bool) {
        let (nodes, span) = (self.program.nodes(), &spans[spans.len() - 1]);
        let (last, batched) = (span.last(), nodes[span.last()].batched);
        let Some((reduced, axis, fold)) = self.fold(spans).filter(|_| folds) else {
            let home = self.new_home(last, |_| true);
            let (chain, computed) = self.link(spans, &home, None);
            self.add(Work::Chain(chain), batched, computed, span.cut);
            return self.homes[last] = Some(home);
        };

        let mut shape = nodes[last].shape.clone();
        shape[axis] /= fold.laps;
        let is_whole = shape == nodes[reduced].shape;
        let home = match is_whole {
            true => {
                self.new_home(reduced, |stored| stored.layout.extent.complex == nodes[last].complex)
            }
            false => self.intermediate(last, &shape),
        };
        let (chain, mut computed) = self.link(spans, &home, Some((axis, fold)));
        computed.insert(reduced);
        let cut = if is_whole { self.cut_after(reduced) } else { Cut::Gathers(reduced) };
        self.add(Work::Chain(chain), batched, computed, cut);
        // What is left of the reduction takes its operand's shape from this home.
        self.homes[if is_whole { reduced } else { last }] = Some(home);
    }

    /// The reduction that can ride on a chain, the axis along which it does, and how. Each lap then
    /// transforms another line, so the chain must leave that axis alone.
    fn fold(&self, spans: &[Span]) -> Option<(NodeId, usize, Fold)> {
        let (nodes, [span]) = (self.program.nodes(), spans) else { return None };
        let reduced = self.users.only(span.last())?;
        let (Op::Reduce(reduction, axes), Op::Transform(transform)) =
            (&nodes[reduced].op, &nodes[span.transform].op)
        else {
            return None;
        };
        let (own, Element { coordinates, bounds }) =
            (Index::axes(&nodes[span.transform].shape), &span.element);
        let is_apart = |&axis: &usize| {
            let indices = coordinates.iter().chain(bounds.iter().map(|bound| &bound.index));
            !transform.axes.contains(&axis)
                && own.get(axis) == Some(&coordinates[axis])
                && indices.filter(|index| index.depends_on(Variable::Axis(axis))).count() == 1
        };
        let laps = |axis: usize| {
            let length = nodes[span.last()].shape[axis];
            (1..=Fold::MOST_LAPS).rfind(|&laps| length.is_multiple_of(laps)).unwrap_or(1)
        };
        let axis = axes.iter().copied().filter(is_apart).max_by_key(|&axis| laps(axis))?;
        Some((reduced, axis, Fold::new(*reduction, laps(axis)).filter(|fold| fold.laps > 1)?))
    }

    /// The chain, and the nodes that it computes. A fold makes one of its axes so much shorter.
    fn link(
        &self,
        spans: &[Span],
        home: &Home,
        fold: Option<(usize, Fold)>,
    ) -> (Chain, BTreeSet<NodeId>) {
        let (nodes, mut inliner) = (self.program.nodes(), self.inliner());
        let folded = |shape: &[usize]| {
            let mut shape = shape.to_vec();
            fold.iter().for_each(|&(axis, Fold { laps, .. })| shape[axis] /= laps);
            shape
        };
        let element = |shape: &[usize]| {
            let mut element = Element::any(&folded(shape));
            if let Some((axis, Fold { laps, .. })) = fold {
                let coordinate = &mut element.coordinates[axis];
                *coordinate =
                    coordinate.clone() * laps as i64 + Index::variable(Variable::Lap, laps);
            }
            element
        };
        let operand = nodes[spans[0].transform].operands[0];
        inliner.term(operand, &element(&nodes[operand].shape));
        let prologue = inliner.finish();

        let (mut links, mut stored) = (Vec::new(), None);
        for (number, span) in spans.iter().enumerate() {
            let Node { op: Op::Transform(transform), shape, .. } = &nodes[span.transform] else {
                unreachable!("a span starts with a transform")
            };
            stored = Some(inliner.epilogue(span, element(shape)));
            if number + 1 == spans.len() {
                inliner
                    .promote(inliner.expression.terms.len() - 1, home.stored.layout.extent.complex);
            }
            let signal = folded(self.program.signal_shape(span.transform));
            let (transform, shape) = (transform.clone(), folded(shape));
            links.push(Link { transform, signal, shape, epilogue: inliner.finish() });
        }
        let mut stored = stored.expect("a chain has a link");
        if let Some((axis, Fold { laps, .. })) = fold {
            stored.coordinates[axis] = stored.coordinates[axis].quotient(laps as i64);
        }

        let target = home.access(stored, self.precision);
        let may_be_target = |(_, read): (_, &Access)| match (read.source, target.source) {
            (Source::Buffer(Buffer::Input(input)), Source::Buffer(Buffer::Output(output))) => {
                self.program.inputs()[input] == self.program.outputs()[output].0
            }
            _ => false,
        };
        let target_is_free = !links.iter().any(|link| link.epilogue.reads().any(may_be_target));
        let (shape, fold) = (folded(&nodes[operand].shape), fold.map(|(_, fold)| fold));
        (Chain { shape, prologue, links, fold, target, target_is_free }, inliner.computed)
    }

    /// The shape of what a reduction takes, of which a fold may have left less, and its axes.
    fn reduced(&self, id: NodeId) -> (&[usize], &[usize], Reduction) {
        let Node { op: Op::Reduce(reduction, axes), operands, .. } = &self.program.nodes()[id]
        else {
            unreachable!("it is a reduction")
        };
        let whole = &self.program.nodes()[operands[0]].shape;
        let shape =
            self.homes[operands[0]].as_ref().map_or(whole, |home| &home.stored.layout.shape);
        (shape, axes, *reduction)
    }

    fn reduce(&mut self, id: NodeId) -> Result<()> {
        let (nodes, (shape, axes, reduction)) = (self.program.nodes(), self.reduced(id));
        let places: usize = axes.iter().map(|&axis| shape[axis]).product();
        let is_place = matches!(reduction, Reduction::ArgMax | Reduction::ArgMin);
        if is_place && self.precision == Format::F32 && places > 1 << f32::MANTISSA_DIGITS {
            let limit = 1 << f32::MANTISSA_DIGITS;
            let cause = Error::TooLong { length: places, limit, holder: "a place in f32" }.into();
            return Err(Error::Node { node: id, operation: reduction.name(), cause });
        }
        let differs = |&first: &NodeId| {
            let (first_shape, first_axes, _) = self.reduced(first);
            (first_shape, first_axes, nodes[first].batched) != (shape, axes, nodes[id].batched)
        };
        if self.reductions.len() == MOST_REDUCERS || self.reductions.first().is_some_and(differs) {
            self.flush_reductions();
        }
        self.reductions.push(id);
        self.waiting.insert(id);
        Ok(())
    }

    fn flush_reductions(&mut self) {
        let (nodes, ids) = (self.program.nodes(), std::mem::take(&mut self.reductions));
        let Some(&first) = ids.first() else { return };
        let homes: Vec<_> = ids.iter().map(|&id| self.new_home(id, |_| true)).collect();
        let ((shape, axes, _), mut inliner) = (self.reduced(first), self.inliner());
        let reducer = |(&id, home): (&NodeId, &Home)| Reducer {
            reduction: self.reduced(id).2,
            term: inliner.term(nodes[id].operands[0], &Element::any(shape)),
            target: home.access(Element::any(&nodes[id].shape), self.precision),
        };
        let reducers = ids.iter().zip(&homes).map(reducer).collect();
        let (shape, axes, expression) = (shape.to_vec(), axes.to_vec(), inliner.finish());
        let (work, mut computed) = (Reduce { shape, axes, expression, reducers }, inliner.computed);
        computed.extend(&ids);
        self.add(Work::Reduce(work), nodes[first].batched, computed, self.cut_after(first));
        ids.into_iter().zip(homes).for_each(|(id, home)| self.homes[id] = Some(home));

        // The outputs that follow from them come next, from the smallest, so that they can ride on them.
        let waiting = std::mem::take(&mut self.waiting).into_iter();
        let mut outputs: Vec<_> =
            waiting.filter_map(|id| Some((id, self.users.output[id]?))).collect();
        outputs.sort_by_key(|&(id, _)| nodes[id].count());
        for (id, number) in outputs {
            if !std::mem::replace(&mut self.written[number], true) {
                self.map(id, &self.output_home(number), Cut::Output);
            }
        }
    }

    fn sums(&mut self, id: NodeId, convolve: &Convolve) {
        let node = &self.program.nodes()[id];
        let (signal, filter) =
            (self.strided(node.operands[0], id), self.strided(node.operands[1], id));
        let is_plain = self.users.output[id].is_some_and(|number| {
            let stored = &self.program.outputs()[number].0;
            stored.layout.is_c_order() && self.holds_exactly(stored, node)
        });
        let home = self.new_home(id, |_| is_plain);
        self.homes[id] = Some(home);
        let sums =
            Sums { convolve: convolve.clone(), signal, filter, result: self.strided(id, id) };
        self.add(Work::Sums(sums), node.batched, [id].into(), self.cut_after(id));
    }

    /// A node as an array with strides, which `user` needs. It is copied into one unless it is one.
    fn strided(&mut self, id: NodeId, user: NodeId) -> Strided {
        let (shape, mut inliner) = (&self.program.nodes()[id].shape, self.inliner());
        inliner.term(id, &Element::any(shape));
        as_strided(&inliner.finish(), shape).unwrap_or_else(|| {
            let home = self.intermediate(id, shape);
            self.map(id, &home, Cut::Gathers(user));
            self.homes[id] = Some(home);
            self.strided(id, user)
        })
    }

    fn cut_after(&self, id: NodeId) -> Cut {
        if self.users.output[id].is_some() { Cut::Output } else { Cut::Joined }
    }
}

/// A node's elements in C order, in this shape.
fn dense(node: &Node, shape: &[usize]) -> Stored {
    let mut layout = Layout::new(shape, None, node.complex).expect("the builder has checked it");
    layout.extent.pitch *= usize::from(node.batched);
    Stored { layout, zero: 0.0, interleaving: None }
}

fn as_strided(expression: &Expression, shape: &[usize]) -> Option<Strided> {
    let Operation::Read(read @ Access { source: Source::Buffer(buffer), encoding: None, .. }) =
        &expression.result().operation
    else {
        return None;
    };
    let strides = (0..shape.len()).map(|axis| read.index.factor(Variable::Axis(axis)) as isize);
    let mut layout = Layout::new(shape, Some(&strides.collect::<Vec<_>>()), read.complex).ok()?;
    layout.origin = read.index.constant() as usize;
    layout.extent.pitch = read.index.factor(Variable::Item) as usize;
    read.is_strided().then_some(Strided { buffer: *buffer, layout })
}
