//! What a block does to each of its lines, from a load to a store, before any radix is chosen.

use super::evaluation::Evaluation;
use super::index_range::IndexRanges;
use super::line_reduction::LineReduction;
use crate::planner::task::Fold;
use crate::recipe::Formula;
use gpu_kernels::layout::Subtransforms;
use gpu_std::stage::{Call, TableId};
use std::ops::Range;
use std::sync::Arc;

/// Its methods chain: `BlockProgram::new(length, load).multiply(..).fft().store(..)`.
#[derive(Clone, Debug)]
pub struct BlockProgram {
    /// The values of a line, with any padding. It is a product of radices.
    pub length: u32,
    pub load: Indexing,
    /// Makes the load a filter along the line.
    pub taps: Option<Taps>,
    /// Makes its lines these sub-transforms of a longer one, whose first passes another kernel has done. Its
    /// own passes are then that transform's last, with the same twiddles.
    pub resumes: Option<Subtransforms>,
    pub ops: Vec<Op>,
    pub store: Indexing,
    /// The numbers of the portions of its chain that it starts or ends, for the plan's explanation.
    pub portions: Vec<usize>,
}

/// Which element in memory each value of a load or a store is.
#[derive(Clone, Debug)]
pub struct Indexing {
    pub ranges: IndexRanges,
    /// What the ranges' positions mean.
    pub subtransforms: Subtransforms,
    /// Whether the elements in memory are complex.
    pub complex: bool,
}

/// Value i is the sum over p below `each` of element i + p, times tap `branch + p·branches`.
/// The stage `seek_branch` says which branch a line is, given the `oversampling`.
#[derive(Clone, Copy, Debug)]
pub struct Taps {
    pub table: TableId,
    pub branches: u32,
    pub each: u32,
    pub oversampling: u32,
}

/// One step of a program. A `bound` leaves the values from that position on as they are.
#[derive(Clone, Debug)]
pub enum Op {
    /// The forward transform. A second one takes the radices backwards, and so needs no exchange
    /// to start from the first one's values.
    Fft,
    /// The forward transform of a prime length by Rader's algorithm, which takes two of the program's length. Unless
    /// that is padded, the line has one value more.
    Rader(Rader),
    Conjugate,
    /// By the weights of the ranges.
    Weigh(IndexRanges, Subtransforms),
    Map {
        stage: Call,
        subtransforms: Subtransforms,
        positions: Range<u32>,
    },
    /// A prologue, an epilogue, or a store that works out each place.
    Evaluate(Arc<Evaluation>),
    /// Ends an iteration, in which each value is joined to its total. After the last the values are those.
    Fold {
        fold: Fold,
        element: Element,
        bound: u32,
    },
    /// Unless it spreads its results it ends a program, whose own store then moves nothing.
    Reduce(Arc<LineReduction>),
    /// By the entry at each value's position.
    Multiply {
        table: Formula,
        subtransforms: Subtransforms,
        bound: Option<u32>,
    },
    /// The twiddle of a cosine transform, whose angle grows evenly with the position.
    PhaseTwiddle {
        phase: Phase,
        subtransforms: Subtransforms,
        bound: u32,
    },
    /// The twiddle between two launches. It multiplies element e of sub-transform s by `exp(-2πi·s·e/N)`,
    /// where N is the count of sub-transforms times their `length`.
    FourStepTwiddle {
        subtransforms: Subtransforms,
        length: u32,
    },
    /// The real transform's post-processing, on sub-transforms of `length`. An inverse runs the same step
    /// `first`, as its pre-processing.
    RealPostProcess {
        subtransforms: Subtransforms,
        length: u32,
        first: bool,
    },
}

/// A transform of a prime length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rader {
    pub prime: u32,
    /// Whether it is Hartley's transform of real elements, and not Fourier's. Value i then has elements i and
    /// `prime − i` as its parts, and both parts of the result's value 0 are element 0.
    pub is_real: bool,
    /// That of the program.
    pub length: u32,
}

impl Rader {
    /// The elements in a value.
    pub fn each(self) -> u32 {
        1 + u32::from(self.is_real)
    }

    /// The values that hold all elements but the first.
    pub fn values(self) -> u32 {
        (self.prime - 1) / self.each()
    }

    pub fn is_padded(self) -> bool {
        self.length > self.values()
    }
}

/// What a value holds for a fold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    Real,
    Complex,
    /// A real element in each of its parts.
    Pair,
}

/// Multiplies value i by `exp(-2πi·(step·i + offset)/n)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Phase {
    pub step: u64,
    pub offset: u64,
    pub n: u64,
}

impl Op {
    pub fn evaluation(&self) -> Option<&Evaluation> {
        match self {
            Self::Evaluate(evaluation) => Some(evaluation),
            Self::Reduce(reduction) => Some(&reduction.evaluation),
            _ => None,
        }
    }
}

impl BlockProgram {
    /// A program that so far stores what it loads.
    pub fn new(length: u32, load: Indexing) -> Self {
        Self {
            length,
            store: load.clone(),
            load,
            taps: None,
            resumes: None,
            ops: Vec::new(),
            portions: Vec::new(),
        }
    }

    pub fn then(mut self, ops: impl IntoIterator<Item = Op>) -> Self {
        self.ops.extend(ops);
        self
    }

    pub fn within(mut self, portions: impl IntoIterator<Item = usize>) -> Self {
        self.portions.extend(portions);
        self
    }

    pub fn fft(self) -> Self {
        self.then(Some(Op::Fft))
    }

    pub fn conjugate(self) -> Self {
        self.then(Some(Op::Conjugate))
    }

    pub fn multiply(
        self,
        table: &Formula,
        subtransforms: Subtransforms,
        bound: Option<u32>,
    ) -> Self {
        self.then(Some(Op::Multiply { table: table.clone(), subtransforms, bound }))
    }

    /// A single sub-transform needs none.
    pub fn four_step_twiddle(self, subtransforms: Subtransforms, length: u32) -> Self {
        self.then(
            (subtransforms.count.get() > 1)
                .then_some(Op::FourStepTwiddle { subtransforms, length }),
        )
    }

    pub fn store(self, store: Indexing) -> Self {
        Self { store, ..self }
    }

    /// How many times it goes from its load to its total.
    pub fn iterations(&self) -> u32 {
        let laps =
            |op: &Op| if let Op::Fold { fold, .. } = op { Some(fold.laps as u32) } else { None };
        self.ops.iter().find_map(laps).unwrap_or(1)
    }

    /// Whether it has totals, and both parts of each are used.
    pub fn has_complex_totals(&self) -> bool {
        self.ops
            .iter()
            .any(|op| matches!(op, Op::Fold { element, .. } if *element != Element::Real))
    }

    /// The reductions that it ends with.
    pub fn reduction(&self) -> Option<&LineReduction> {
        if let Some(Op::Reduce(reduction)) = self.ops.last() { Some(reduction) } else { None }
    }

    /// The sub-transforms and the length of its post-processing.
    pub fn post_processing(&self) -> Option<(Subtransforms, u32)> {
        self.ops.iter().find_map(|op| match *op {
            Op::RealPostProcess { subtransforms, length, .. } => Some((subtransforms, length)),
            _ => None,
        })
    }

    /// Its transform of a prime length, if it takes Rader's algorithm.
    pub fn rader(&self) -> Option<Rader> {
        self.ops.iter().find_map(|op| if let Op::Rader(rader) = *op { Some(rader) } else { None })
    }

    /// The complex values that a line takes in shared memory. Post-processing needs one more, and Rader's
    /// algorithm keeps another aside.
    pub fn room(&self) -> u32 {
        if self.rader().is_some() {
            return self.length + 2;
        }
        self.post_processing().map_or(self.length, |(_, length)| self.length.max(length + 1))
    }
}

impl Indexing {
    pub fn new(
        ranges: impl Into<IndexRanges>,
        subtransforms: Subtransforms,
        complex: bool,
    ) -> Self {
        Self { ranges: ranges.into(), subtransforms, complex }
    }

    /// The real numbers in an element.
    pub fn parts(&self) -> i64 {
        1 + i64::from(self.complex)
    }
}
