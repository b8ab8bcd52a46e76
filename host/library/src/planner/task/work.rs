//! The parts of a program that each end in device memory.

use super::expression::{Access, Expression, Operation, Source, TermId};
use crate::program::{Convolve, Cut, NodeId, Reduction, Transform};
use crate::recipe::Table;
use crate::{Extent, Layout};
use gpu_kernels::maps::Map;
use gpu_std::stage::Buffer;

/// A program, cut where its values cannot be fused.
#[derive(Clone, Debug, Default)]
pub struct Lowered {
    /// They run one after another.
    pub tasks: Vec<Task>,
    /// The arrays that pass between them, `Buffer::Scratch(0)` and so on. Each is in C order with no gaps,
    /// and in the precision of the plan.
    pub intermediates: Vec<Extent>,
    /// The program's own, and then its constants, as `Formula::Reals`.
    pub tables: Vec<Table>,
}

#[derive(Clone, Debug)]
pub struct Task {
    pub work: Work,
    /// Whether it runs for each item. If not, it runs once, and reads and writes only shared arrays.
    pub batched: bool,
    /// Those that it computes, in ascending order.
    pub nodes: Vec<NodeId>,
    /// Why its result goes to memory.
    pub cut: Cut,
}

/// In each, `Variable::Axis` counts along the axes of the shape that an expression is evaluated over.
#[derive(Clone, Debug)]
pub enum Work {
    /// An expression that ends in a write, for each element of a shape.
    Map(Vec<usize>, Expression),
    Chain(Chain),
    Reduce(Reduce),
    Sums(Sums),
}

/// Transforms with only element-wise work between them.
#[derive(Clone, Debug)]
pub struct Chain {
    /// That of the first transform's operand.
    pub shape: Vec<usize>,
    /// Gives that operand. It may be real though the transform takes complex values.
    pub prologue: Expression,
    pub links: Vec<Link>,
    /// Only for the CPU. A GPU's solvers find their own.
    pub fold: Option<Fold>,
    /// Where each element of the last link goes. No two go to one place, and each place gets one.
    pub target: Access,
    /// Whether the target may hold other values on the way. It may not if it could be an input that is
    /// read after the prologue.
    pub target_is_free: bool,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub transform: Transform,
    /// The shape whose lengths it has, and that of its result.
    pub signal: Vec<usize>,
    pub shape: Vec<usize>,
    /// From its result, which is the held value, to the next link's operand or to what is stored.
    pub epilogue: Expression,
}

/// A reduction that rides on a chain. The chain goes round so many times, which `Variable::Lap` counts,
/// and a map joins its results before they are stored.
#[derive(Clone, Copy, Debug)]
pub struct Fold {
    pub laps: usize,
    pub join: Map,
    /// The number with which the map changes nothing.
    pub identity: f64,
}

/// Reductions along the same axes, which share their reads.
#[derive(Clone, Debug)]
pub struct Reduce {
    pub shape: Vec<usize>,
    /// In ascending order.
    pub axes: Vec<usize>,
    pub expression: Expression,
    pub reducers: Vec<Reducer>,
}

#[derive(Clone, Debug)]
pub struct Reducer {
    pub reduction: Reduction,
    pub term: TermId,
    /// It does not depend on the reduced axes. A real result may go to a complex array.
    pub target: Access,
}

/// A convolution by direct sums. Its arrays have the precision of the plan, and its result is in C order.
#[derive(Clone, Debug)]
pub struct Sums {
    pub convolve: Convolve,
    pub signal: Strided,
    pub filter: Strided,
    pub result: Strided,
}

#[derive(Clone, Debug)]
pub struct Strided {
    pub buffer: Buffer,
    pub layout: Layout,
}

impl Task {
    /// Whether an array must be in memory for some later tasks, or for the caller.
    pub fn any_needs(later: &[Self], source: Source) -> bool {
        !matches!(source, Source::Buffer(Buffer::Scratch(_)))
            || later.iter().any(|task| task.work.reads(source))
    }
}

impl Fold {
    /// The most results that a fold adds up, as its sum is rounded at each step.
    pub const MOST_LAPS: usize = 64;

    /// Only a sum and an extreme have one.
    pub fn new(reduction: Reduction, laps: usize) -> Option<Self> {
        let (join, identity) = match reduction {
            Reduction::Sum => (Map::Add, -0.0),
            Reduction::Max => (Map::Maximum, f64::NEG_INFINITY),
            Reduction::Min => (Map::Minimum, f64::INFINITY),
            _ => return None,
        };
        Some(Self { laps, join, identity })
    }
}

impl Work {
    pub fn reads(&self, source: Source) -> bool {
        matches!(source, Source::Buffer(buffer) if self.sources().contains(&buffer))
    }

    /// The arrays that it reads. One may come twice.
    pub fn sources(&self) -> Vec<Buffer> {
        let expressions = match self {
            Self::Map(_, expression) | Self::Reduce(Reduce { expression, .. }) => vec![expression],
            Self::Chain(Chain { prologue, links, .. }) => {
                links.iter().map(|link| &link.epilogue).chain([prologue]).collect()
            }
            Self::Sums(Sums { signal, filter, .. }) => return vec![signal.buffer, filter.buffer],
        };
        buffers(expressions.into_iter().flat_map(Expression::reads).map(|(_, read)| read))
    }

    /// The arrays that it writes. Those of reducers are in their order.
    pub fn targets(&self) -> Vec<Buffer> {
        match self {
            Self::Map(_, expression) => match &expression.result().operation {
                Operation::Write(target) => buffers([target]),
                _ => unreachable!("a map ends in a write"),
            },
            Self::Chain(chain) => buffers([&chain.target]),
            Self::Reduce(reduce) => buffers(reduce.reducers.iter().map(|reducer| &reducer.target)),
            Self::Sums(sums) => vec![sums.result.buffer],
        }
    }
}

fn buffers<'a>(accesses: impl IntoIterator<Item = &'a Access>) -> Vec<Buffer> {
    let buffer = |access: &Access| match access.source {
        Source::Buffer(buffer) => Some(buffer),
        Source::Table(_) => None,
    };
    accesses.into_iter().filter_map(buffer).collect()
}
