//! What a block does to each of its lines, from a load to a store, before any radix is chosen.

use super::line::Phase;
use super::piece::Pieces;
use super::port::Port;
use super::touch::Visit;
use crate::recipe::Formula;
use gpu_kernels::layout::Strands;
use gpu_std::stage::Call;
use std::ops::Range;

/// Its methods chain: `Leg::new(length, load).multiply(..).fft().store(..)`.
#[derive(Clone, Debug)]
pub struct Leg {
    /// The values of a line, with any padding. It is a product of radices.
    pub length: u32,
    pub load: End,
    /// Makes the load a filter along the line.
    pub taps: Option<Taps>,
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
    /// Whether memory has each strand's values together, so that an element is a place in a strand.
    pub by_strand: bool,
    /// Leaves out the values of each strand from this one on.
    pub kept: Option<u32>,
}

/// Value i is the sum over p below `each` of element i + p, times tap `branch + p·branches`.
/// The stage `seek_branch` says which branch a line is, when frames take `turns`.
#[derive(Clone, Debug)]
pub struct Taps {
    pub table: Formula,
    pub branches: u32,
    pub each: u32,
    pub turns: u32,
}

/// One step of a leg. A `reach` leaves the values from that position on as they are.
#[derive(Clone, Debug)]
pub enum Op {
    /// The forward transform. A second one takes the radices backwards, and so needs no exchange
    /// to start from the first one's values.
    Fft,
    Conjugate,
    /// By the weights of an end's pieces.
    Weigh(End),
    /// By real entries: two to a value, if the values are `pairs` of samples.
    Window {
        table: Formula,
        strands: Strands,
        reach: u32,
        pairs: bool,
    },
    Map {
        stage: Call,
        strands: Strands,
        positions: Range<u32>,
    },
    /// Goes to each value's element in another array.
    Visit {
        visit: Visit,
        port: Box<Port>,
        end: End,
    },
    /// Ends a lap, in which a stage joins each value to its total. After the last the values are those.
    Total {
        stage: Call,
        reach: u32,
        laps: u32,
    },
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
        Self { length, store: load.clone(), load, taps: None, ops: Vec::new() }
    }

    pub fn then(mut self, ops: impl IntoIterator<Item = Op>) -> Self {
        self.ops.extend(ops);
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

    /// How many times it goes from its load to its total.
    pub fn laps(&self) -> u32 {
        self.ops
            .iter()
            .find_map(|op| if let Op::Total { laps, .. } = *op { Some(laps) } else { None })
            .unwrap_or(1)
    }

    /// The strands and the length of its mirror steps.
    pub fn mirror(&self) -> Option<(Strands, u32)> {
        self.ops.iter().find_map(|op| match *op {
            Op::Untangle { strands, length, .. } => Some((strands, length)),
            _ => None,
        })
    }

    /// The complex values that a line takes in shared memory. The mirror step has one at each end.
    pub fn room(&self) -> u32 {
        self.mirror().map_or(self.length, |(_, length)| self.length.max(length + 1))
    }
}

impl End {
    pub fn new(pieces: impl Into<Pieces>, strands: Strands, complex: bool) -> Self {
        Self { pieces: pieces.into(), strands, complex, by_strand: false, kept: None }
    }

    /// The real numbers in an element.
    pub fn parts(&self) -> i64 {
        1 + i64::from(self.complex)
    }
}
