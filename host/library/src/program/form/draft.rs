//! A program that is being built, and the checks on each node.

use super::array::Array;
use super::graph::{Constants, Convolve, Node, NodeId, Op, Program, Reduction};
use super::transform::{Kind, Transform};
use super::view::{Edge, View};
use crate::recipe::Table;
use crate::{Error, Layout, Result};
use gpu_kernels::maps::Map;
use gpu_std::stage::{Argument, Call, TableId, Variable};

/// The most nodes in a program. A long loop body has a few hundred.
pub const MOST_NODES: usize = 10_000;

#[derive(Debug, Default)]
pub struct Draft {
    program: Program,
    /// The first fault. Nothing is added after it.
    fault: Option<Error>,
}

impl Draft {
    /// Adds the nodes of one operation, and returns the last. There is none once the draft has a fault.
    pub fn attempt(
        &mut self,
        operation: &'static str,
        add: impl FnOnce(&mut Self) -> Result<NodeId>,
    ) -> Option<NodeId> {
        let outcome = self.fault.is_none().then(|| add(self))?;
        let node = self.program.nodes.len();
        let named = |cause| match cause {
            Error::TooManyNodes { .. } | Error::OutOfMemory { .. } => cause,
            _ => Error::Node { node, operation, cause: Box::new(cause) },
        };
        outcome.map_err(|cause| self.fault = Some(named(cause))).ok()
    }

    pub fn finish(self) -> Result<Program> {
        match self.fault {
            Some(fault) => Err(fault),
            None if self.program.outputs.is_empty() => Err(Error::NoOutput),
            None => Ok(self.program),
        }
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.program.nodes[id]
    }

    /// The length of one of a node's axes.
    pub fn length(&self, id: NodeId, axis: usize) -> Result<usize> {
        let shape = &self.node(id).shape;
        shape.get(axis).copied().ok_or(Error::NoSuchAxis { axis, rank: shape.len() })
    }

    pub fn input(&mut self, array: &Array) -> Result<NodeId> {
        let stored = array.check()?;
        let Layout { shape, extent, .. } = stored.layout.clone();
        let id = self.add(Op::Input(self.program.inputs.len()), &[], shape, extent.complex)?;
        self.program.nodes[id].batched = extent.pitch > 0;
        self.program.inputs.push(stored);
        Ok(id)
    }

    pub fn output(&mut self, array: &Array, id: NodeId) -> Result<NodeId> {
        let stored = array.check()?;
        let Layout { shape, extent, .. } = &stored.layout;
        stored.layout.check_distinct()?;
        let pitches = extent.span..=Layout::MOST_ELEMENTS;
        Error::check_range("the pitch of an output", extent.pitch, pitches)?;
        Error::check_range("the number of outputs", self.program.outputs.len(), 0..=MOST_NODES)?;
        self.check_operands(&[id], extent.complex || !self.node(id).complex)?;
        let id = self.broadcast(id, shape)?;
        self.program.outputs.push((stored, id));
        Ok(id)
    }

    /// The caller has given the array the node's shape.
    pub fn lay_out(&mut self, id: NodeId, array: &Array) -> Result<NodeId> {
        let mut stored = array.check()?;
        stored.layout.extent.pitch *= usize::from(self.node(id).batched);
        self.program.layouts.push((id, stored));
        Ok(id)
    }

    pub fn scalar(&mut self, complex: bool) -> Result<NodeId> {
        self.program.scalars.push(complex);
        self.add(Op::Scalar(self.program.scalars.len() - 1), &[], Vec::new(), complex)
    }

    pub fn constant(&mut self, shape: Vec<usize>, of: Constants, complex: bool) -> Result<NodeId> {
        check_count(&shape, of.0.len() / (1 + usize::from(complex)))?;
        self.add(Op::Constant(of), &[], shape, complex)
    }

    pub fn index(&mut self, length: usize) -> Result<NodeId> {
        self.add(Op::Index, &[], vec![length], false)
    }

    pub fn table(&mut self, table: Table) -> TableId {
        self.program.tables.push(table);
        TableId(self.program.tables.len() - 1)
    }

    pub fn map(&mut self, map: Map, operands: &[NodeId]) -> Result<NodeId> {
        if operands.len() != map.arity() {
            return Err(Error::WrongArity { given: operands.len(), arity: map.arity() });
        }
        let kinds: Vec<_> = operands.iter().map(|&id| self.node(id).complex).collect();
        let complex = map.result_is_complex(&kinds);
        self.check_operands(operands, complex.is_some())?;
        let mut shapes = operands.iter().map(|&id| &self.node(id).shape);
        let shape = shapes.try_fold(Vec::new(), |shape, next| common_shape(&shape, next))?;
        let spread = operands.iter().map(|&id| self.broadcast(id, &shape));
        let operands = spread.collect::<Result<Vec<_>>>()?;
        self.add(Op::Map(map), &operands, shape, complex == Some(true))
    }

    pub fn stage(&mut self, call: Call, operand: NodeId) -> Result<NodeId> {
        let is_missing = |argument: &Argument| match argument {
            Argument::Variable(Variable::Table(id)) => id.0 >= self.program.tables.len(),
            Argument::Variable(Variable::Scalar(word)) => word / 2 >= self.program.scalars.len(),
            _ => false,
        };
        if call.arguments.iter().any(is_missing) {
            let reason = "a stage names a table or a scalar that was not added before it";
            return Err(Error::NotForStages { reason });
        }
        let Node { shape, complex, .. } = self.node(operand).clone();
        let id = self.add(Op::Stage(call), &[operand], shape, complex)?;
        self.program.nodes[id].batched = true;
        Ok(id)
    }

    /// `length` is that of the signal along the transform's last axis.
    pub fn transform(
        &mut self,
        transform: Transform,
        operand: NodeId,
        length: Option<usize>,
    ) -> Result<NodeId> {
        self.add_transform(transform, operand, length, Transform::check)
    }

    /// The same, if the caller has checked its lengths.
    pub fn padded_transform(
        &mut self,
        transform: Transform,
        operand: NodeId,
        length: Option<usize>,
    ) -> Result<NodeId> {
        self.add_transform(transform, operand, length, |_, _| Ok(()))
    }

    fn add_transform(
        &mut self,
        transform: Transform,
        mut operand: NodeId,
        length: Option<usize>,
        check: fn(&Transform, &[usize]) -> Result<()>,
    ) -> Result<NodeId> {
        let Node { mut shape, complex, .. } = self.node(operand).clone();
        let (takes_complex, halved) =
            (transform.kind == Kind::Complex || transform.gives_reals(), transform.halved_axis());
        self.check_operands(&[operand], takes_complex || !complex)?;
        Error::check_axes(&transform.axes, shape.len())?;
        if let Some(axis) = halved.filter(|_| transform.gives_reals()) {
            shape[axis] = length.unwrap_or(2 * (shape[axis] - 1));
            operand = self.slice(operand, axis, 0, 1, Edge::Zero, shape[axis] / 2 + 1)?;
        } else if let Some((&axis, length)) = transform.axes.last().zip(length) {
            shape[axis] = length;
            operand = self.slice(operand, axis, 0, 1, Edge::Zero, length)?;
        }
        check(&transform, &shape)?;
        if let Some(axis) = halved.filter(|_| !transform.gives_reals()) {
            shape[axis] = shape[axis] / 2 + 1;
        }
        let complex = transform.kind == Kind::Complex || halved.is_some() && !takes_complex;
        self.add(Op::Transform(transform), &[operand], shape, complex)
    }

    pub fn reduce(&mut self, how: Reduction, operand: NodeId, axes: &[usize]) -> Result<NodeId> {
        let Node { mut shape, complex, .. } = self.node(operand).clone();
        self.check_operands(&[operand], how.adds() || !complex)?;
        Error::check_axes(axes, shape.len())?;
        let mut axes = axes.to_vec();
        axes.sort_unstable();
        axes.iter().for_each(|&axis| shape[axis] = 1);
        self.add(Op::Reduce(how, axes), &[operand], shape, complex)
    }

    /// The caller has checked the shapes.
    pub fn convolve(&mut self, how: Convolve, of: &[NodeId], shape: Vec<usize>) -> Result<NodeId> {
        let complex = of.iter().any(|&id| self.node(id).complex);
        self.add(Op::Convolve(how), of, shape, complex)
    }

    /// [`View::Slice`], of so many elements.
    pub fn slice(
        &mut self,
        operand: NodeId,
        axis: usize,
        start: isize,
        step: isize,
        edge: Edge,
        length: usize,
    ) -> Result<NodeId> {
        let whole = self.length(operand, axis)?;
        let start = if edge == Edge::Wrap { start.rem_euclid(whole as isize) } else { start };
        let step = if length == 1 { 1 } else { step };
        if (start, step, length) == (0, 1, whole) {
            return Ok(operand);
        }
        let mut shape = self.node(operand).shape.clone();
        shape[axis] = length;
        self.view(View::Slice { axis, start, step, edge }, operand, shape)
    }

    pub fn permute(&mut self, operand: NodeId, order: Vec<usize>) -> Result<NodeId> {
        let shape = self.node(operand).shape.clone();
        if order.len() != shape.len() {
            return Err(Error::WrongRank { what: "axes", given: order.len(), shape });
        }
        Error::check_axes(&order, shape.len())?;
        if order.is_sorted() {
            return Ok(operand);
        }
        let shape = order.iter().map(|&axis| shape[axis]).collect();
        self.view(View::Permute(order), operand, shape)
    }

    pub fn reshape(&mut self, operand: NodeId, shape: Vec<usize>) -> Result<NodeId> {
        check_count(&shape, self.node(operand).count())?;
        if shape == self.node(operand).shape {
            return Ok(operand);
        }
        self.view(View::Reshape, operand, shape)
    }

    pub fn broadcast(&mut self, operand: NodeId, shape: &[usize]) -> Result<NodeId> {
        let from = self.node(operand);
        if common_shape(&from.shape, shape)? != shape {
            return Err(Error::NotBroadcastable {
                first: from.shape.clone(),
                second: shape.into(),
            });
        }
        match Layout::new(shape, None, false)?.count() == from.count() {
            true => self.reshape(operand, shape.into()),
            false => self.view(View::Broadcast, operand, shape.into()),
        }
    }

    /// The caller has checked that the view suits the shapes.
    pub fn view(&mut self, view: View, operand: NodeId, shape: Vec<usize>) -> Result<NodeId> {
        self.add(Op::View(view), &[operand], shape, self.node(operand).complex)
    }

    fn add(&mut self, op: Op, of: &[NodeId], shape: Vec<usize>, complex: bool) -> Result<NodeId> {
        if self.program.nodes.len() == MOST_NODES {
            return Err(Error::TooManyNodes { limit: MOST_NODES });
        }
        Layout::new(&shape, None, complex)?;
        let batched = of.iter().any(|&id| self.node(id).batched);
        self.program.nodes.push(Node { op, operands: of.into(), shape, complex, batched });
        Ok(self.program.nodes.len() - 1)
    }

    pub fn check_operands(&self, operands: &[NodeId], are_allowed: bool) -> Result<()> {
        let kind = |&id: &NodeId| if self.node(id).complex { "complex" } else { "real" };
        let given = || operands.iter().map(kind).collect::<Vec<_>>().join(" and ");
        if are_allowed { Ok(()) } else { Err(Error::WrongOperands { given: given() }) }
    }
}

fn check_count(shape: &[usize], given: usize) -> Result<()> {
    let count = Layout::new(shape, None, false)?.count();
    if count == given {
        Ok(())
    } else {
        Err(Error::WrongCount { shape: shape.into(), count, given })
    }
}

/// The shape to which two broadcast, by NumPy's rule.
pub fn common_shape(first: &[usize], second: &[usize]) -> Result<Vec<usize>> {
    let from_last = |shape: &[usize], back: usize| *shape.iter().rev().nth(back).unwrap_or(&1);
    let length = |back| match (from_last(first, back), from_last(second, back)) {
        (1, length) | (length, 1) => Ok(length),
        (length, other) if length == other => Ok(length),
        _ => Err(Error::NotBroadcastable { first: first.into(), second: second.into() }),
    };
    (0..first.len().max(second.len())).rev().map(length).collect()
}
