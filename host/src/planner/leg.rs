//! What a block does to each of its lines, from a load to a store, before any radix is chosen.

use super::line::Phase;
use super::piece::Pieces;
use crate::recipe::Formula;
use gpu_kernels::layout::Strands;

/// Its methods chain: `Leg::new(length, load).multiply(..).fft().store(..)`.
#[derive(Clone, Debug)]
pub struct Leg {
    /// The values of a line, with any padding. It is a product of radices.
    pub length: u32,
    pub load: End,
    pub ops: Vec<Op>,
    pub store: End,
}

/// A load or a store.
#[derive(Clone, Debug)]
pub struct End {
    pub pieces: Pieces,
    /// What the pieces' positions mean.
    pub strands: Strands,
    /// Whether the elements in memory are complex.
    pub complex: bool,
}

/// One step of a leg. A `reach` leaves the values from that position on as they are.
#[derive(Clone, Debug)]
pub enum Op {
    /// The forward transform. A second one takes the radices backwards, and so needs no exchange
    /// to start from the first one's values.
    Fft,
    Conjugate,
    /// By the entry at each value's position.
    Multiply {
        table: Formula,
        strands: Strands,
        reach: Option<u32>,
    },
    Turn {
        phase: Phase,
        strands: Strands,
        reach: u32,
    },
    /// The twiddle between two launches. It multiplies element e of strand s by `exp(-2πi·s·e/N)`,
    /// where N is the count of strands times their `length`.
    Twist {
        strands: Strands,
        length: u32,
    },
    /// The mirror step on strands of `length`. It comes `first`, or else after the transform.
    Untangle {
        strands: Strands,
        length: u32,
        first: bool,
    },
}

impl Leg {
    /// A leg that so far stores what it loads.
    pub fn new(length: u32, load: End) -> Self {
        Self { length, store: load.clone(), load, ops: Vec::new() }
    }

    pub fn then(mut self, op: Option<Op>) -> Self {
        self.ops.extend(op);
        self
    }

    pub fn fft(self) -> Self {
        self.then(Some(Op::Fft))
    }

    pub fn conjugate(self) -> Self {
        self.then(Some(Op::Conjugate))
    }

    pub fn multiply(self, table: &Formula, strands: Strands, reach: Option<u32>) -> Self {
        self.then(Some(Op::Multiply { table: table.clone(), strands, reach }))
    }

    /// A single strand needs none.
    pub fn twist(self, strands: Strands, length: u32) -> Self {
        self.then((strands.count.get() > 1).then_some(Op::Twist { strands, length }))
    }

    pub fn store(self, store: End) -> Self {
        Self { store, ..self }
    }

    /// Whether it transforms twice.
    pub fn convolves(&self) -> bool {
        self.ops.iter().filter(|op| matches!(op, Op::Fft)).count() > 1
    }

    /// The strands, the length and the place of its mirror step.
    pub fn mirror(&self) -> Option<(Strands, u32, bool)> {
        self.ops.iter().find_map(|op| match *op {
            Op::Untangle { strands, length, first } => Some((strands, length, first)),
            _ => None,
        })
    }

    /// The complex values that a line takes in shared memory. The mirror step has one at each end.
    pub fn room(&self) -> u32 {
        self.mirror().map_or(self.length, |(_, length, _)| self.length.max(length + 1))
    }
}

impl End {
    /// The real numbers in an element.
    pub fn parts(&self) -> i64 {
        1 + i64::from(self.complex)
    }
}
