//! A program, as plain data.

use super::array::Stored;
use super::transform::{Direction, Kind, Transform};
use super::view::View;
use crate::Complex;
use crate::recipe::Table;
use bytemuck::cast_slice;
use gpu_kernels::maps::Map;
use gpu_std::stage::Call;
use std::sync::Arc;

/// What to compute for one item of a batch: a graph over arrays, which a
/// [`Builder`](crate::program::Builder) has checked. The arithmetic has the precision of the plan.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub(super) nodes: Vec<Node>,
    pub(super) inputs: Vec<Stored>,
    pub(super) outputs: Vec<(Stored, NodeId)>,
    pub(super) scalars: Vec<bool>,
    pub(super) tables: Vec<Table>,
    /// Nodes that are not to lie in C order if they go to scratch.
    pub(super) layouts: Vec<(NodeId, Stored)>,
    pub(super) model: Option<Arc<Program>>,
}

/// The number of a node in its program.
pub type NodeId = usize;

/// An array that a program reads or computes.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// What gives it.
    pub op: Op,
    /// Earlier nodes. Those of a map or a stage have this one's shape.
    pub operands: Vec<NodeId>,
    /// That of one item.
    pub shape: Vec<usize>,
    /// Whether its elements are complex. A truth value is the real 0 or 1.
    pub complex: bool,
    /// Whether it may differ from one item of the batch to the next.
    pub batched: bool,
}

/// What gives a node's elements.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// The input with this number.
    Input(usize),
    /// The scalar with this number, which each run gives.
    Scalar(usize),
    /// Elements that are part of the plan, in C order.
    Constant(Constants),
    /// 0, 1, 2 and so on, along its one axis.
    Index,
    /// The operand's elements in other places.
    View(View),
    /// A function of the operands' elements in the same place.
    Map(Map),
    /// A user's stage on each element of the operand, with the cursor's index at its number in the stream.
    Stage(Call),
    /// The operand's transform.
    Transform(Transform),
    /// The operand joined along these axes, in ascending order. They stay, with length 1.
    Reduce(Reduction, Vec<usize>),
    /// The convolution of two operands of the same rank, by direct sums.
    Convolve(Convolve),
}

/// Real numbers, or the two parts of each complex one. They are equal only if their bits are.
#[derive(Clone, Debug)]
pub struct Constants(pub Arc<[f64]>);

/// How elements are joined. The order is fixed, so results repeat bit for bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    /// Their sum.
    Sum,
    /// Their mean.
    Mean,
    /// What rounding took from the mean. Subtracting both leaves no trace of a large offset.
    MeanError,
    /// The greatest of real elements, or NaN if one is.
    Max,
    /// The least, or NaN if one is.
    Min,
    /// The place of the first NaN or else of the first greatest, in C order along the reduced axes.
    ArgMax,
    /// The same for the least.
    ArgMin,
}

/// Along each of `axes`, element i is the sum over j of `filter[j]·signal[offset + i − j]`. Terms beyond
/// the signal's ends are left out, unless it is `circular`. Along other axes the operands broadcast.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Convolve {
    /// In ascending order, each with its offset.
    pub axes: Vec<(usize, usize)>,
    /// Whether the signal repeats.
    pub circular: bool,
}

impl Program {
    /// Each comes after its operands. Some may reach no output.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// In the order in which a run takes them.
    pub fn inputs(&self) -> &[Stored] {
        &self.inputs
    }

    /// In the order in which a run takes them, each with a node of its shape.
    pub fn outputs(&self) -> &[(Stored, NodeId)] {
        &self.outputs
    }

    /// Whether each scalar is complex.
    pub fn scalars(&self) -> &[bool] {
        &self.scalars
    }

    /// Those that its stages read.
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// The same program, whose kernels take the padding, factors and radices of a model's where they can.
    ///
    /// Those otherwise follow the strides. With a model that transforms the same lines, a line has the same
    /// bits however it lies, unless that saves a launch or needs another.
    pub fn rounding_as(self, model: Program) -> Self {
        Self { model: (model != self).then(|| model.into()), ..self }
    }

    pub(crate) fn model(&self) -> Option<&Program> {
        self.model.as_deref()
    }

    /// How a node is to lie in scratch, if its builder said so.
    pub(crate) fn layout_of(&self, id: NodeId) -> Option<&Stored> {
        self.layouts.iter().find(|it| it.0 == id).map(|it| &it.1)
    }

    /// Those of some nodes that are more than views or constants, each with its name, in ascending order.
    pub(crate) fn named(&self, nodes: impl Iterator<Item = NodeId>) -> Vec<(NodeId, &'static str)> {
        let computes = |&id: &NodeId| !matches!(self.nodes[id].op, Op::View(_) | Op::Constant(_));
        let mut named: Vec<_> =
            nodes.filter(computes).map(|id| (id, self.nodes[id].op.name())).collect();
        named.sort_unstable();
        named
    }

    /// What its constants and tables take.
    pub fn table_bytes(&self) -> usize {
        let constants = self.nodes.iter().map(|node| match &node.op {
            Op::Constant(Constants(numbers)) => size_of_val(&**numbers),
            _ => 0,
        });
        let model = self.model().map(Self::table_bytes);
        constants.chain(self.tables.iter().map(Table::size)).chain(model).sum()
    }

    /// The shape whose lengths a transform node has.
    pub fn signal_shape(&self, id: NodeId) -> &[usize] {
        match &self.nodes[id] {
            Node { op: Op::Transform(transform), shape, .. } if transform.gives_reals() => shape,
            node => &self.nodes[node.operands[0]].shape,
        }
    }

    /// How often each node is an output, or the operand of a node that reaches one. A map that takes
    /// it twice counts once.
    pub fn uses(&self) -> Vec<usize> {
        let mut uses = vec![0; self.nodes.len()];
        self.outputs.iter().for_each(|&(_, id)| uses[id] += 1);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if uses[id] > 0 {
                node.distinct_operands().for_each(|operand| uses[operand] += 1);
            }
        }
        uses
    }

    /// Whether an output may be the same memory as an input.
    ///
    /// They must have equal layouts. The input must lead to that output alone, through maps and
    /// transforms, and no path from it may pass by the first of those transforms.
    pub fn runs_in_place(&self, input: usize, output: usize) -> bool {
        self.pairs_in_place().contains(&(input, output))
    }

    /// Each input that [runs in place](Self::runs_in_place), in order, with its output.
    pub(crate) fn pairs_in_place(&self) -> Vec<(usize, usize)> {
        let mut fates: Vec<Option<Fate>> = vec![None; self.nodes.len()];
        let add = |known: &mut Option<Fate>, fate: Fate| {
            *known = Some(known.map_or(fate, |known| known.and(fate)));
        };
        for (output, &(_, id)) in self.outputs.iter().enumerate() {
            add(&mut fates[id], Fate { output: Some(output), first_transform: Some(None) });
        }
        let mut of_inputs = vec![None; self.inputs.len()];
        for (id, node) in self.nodes.iter().enumerate().rev() {
            let Some(mut fate) = fates[id] else { continue };
            match node.op {
                Op::Input(input) => add(&mut of_inputs[input], fate),
                Op::Map(_) | Op::Stage(_) => {}
                Op::Transform(_) => fate.first_transform = Some(Some(id)),
                _ => fate.output = None,
            }
            node.operands.iter().for_each(|&operand| add(&mut fates[operand], fate));
        }
        let pair = |(input, fate): (usize, Option<Fate>)| {
            let output = fate?.first_transform.and(fate?.output)?;
            (self.inputs[input] == self.outputs[output].0).then_some((input, output))
        };
        of_inputs.into_iter().enumerate().filter_map(pair).collect()
    }
}

/// What all paths from a node to the outputs agree on.
#[derive(Clone, Copy)]
struct Fate {
    /// Where they end, if they pass only maps and transforms.
    output: Option<usize>,
    /// The first transform that they pass, or that they pass none.
    first_transform: Option<Option<NodeId>>,
}

impl Fate {
    fn and(self, other: Self) -> Self {
        Self {
            output: self.output.filter(|_| self.output == other.output),
            first_transform: self
                .first_transform
                .filter(|_| self.first_transform == other.first_transform),
        }
    }
}

impl Node {
    /// The elements of an item.
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether its elements each follow from one element of each operand, or from none.
    pub(crate) fn is_element_wise(&self) -> bool {
        match &self.op {
            Op::Transform(transform) => {
                let is_copy =
                    |&axis: &usize| transform.kind == Kind::Complex && self.shape[axis] == 1;
                transform.axes.iter().all(is_copy)
            }
            Op::Reduce(..) | Op::Convolve(_) => false,
            _ => true,
        }
    }

    /// Each operand once.
    pub fn distinct_operands(&self) -> impl Iterator<Item = NodeId> {
        let operands = self.operands.iter().copied().enumerate();
        operands.filter(|&(at, id)| !self.operands[..at].contains(&id)).map(|(_, id)| id)
    }
}

impl Op {
    /// What messages call it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Input(_) => "input",
            Self::Scalar(_) => "scalar",
            Self::Constant(_) => "constant",
            Self::Index => "index",
            Self::View(view) => view.name(),
            Self::Map(map) => map.name(),
            Self::Stage(call) => call.stage.name,
            Self::Transform(Transform { kind, direction, .. }) => {
                let (forward, inverse) = match kind {
                    Kind::Complex => ("fft", "ifft"),
                    Kind::Real => ("rfft", "irfft"),
                    Kind::Cosine(_) => ("dct", "idct"),
                    Kind::Sine(_) => ("dst", "idst"),
                };
                if *direction == Direction::Forward { forward } else { inverse }
            }
            Self::Reduce(reduction, _) => reduction.name(),
            Self::Convolve(_) => "convolve",
        }
    }
}

impl Reduction {
    /// What messages call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Mean => "mean",
            Self::MeanError => "mean_error",
            Self::Max => "max",
            Self::Min => "min",
            Self::ArgMax => "argmax",
            Self::ArgMin => "argmin",
        }
    }

    /// Whether it adds the elements up. The others compare them, and take only real ones.
    pub fn adds(self) -> bool {
        matches!(self, Self::Sum | Self::Mean | Self::MeanError)
    }
}

impl Constants {
    /// The one element, if there is no other.
    pub fn single(&self, complex: bool) -> Option<Complex<f64>> {
        match (&*self.0, complex) {
            (&[re], false) => Some(re.into()),
            (&[re, im], true) => Some(Complex::new(re, im)),
            _ => None,
        }
    }
}

impl PartialEq for Constants {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || cast_slice::<_, u8>(&self.0) == cast_slice(&other.0)
    }
}
