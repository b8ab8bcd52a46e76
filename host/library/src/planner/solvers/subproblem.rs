//! A transform along one axis, of any kind, in terms of a forward complex one.

use super::bluestein::{Pruning, dft};
use crate::planner::kernel::{
    BlockProgram, Ends, IndexRange, IndexRanges, Indexing, LineOrder, Lines, Op, Part, Phase,
    StridedView,
};
use crate::planner::lower::touch::Touch;
use gpu_kernels::layout::Subtransforms;

/// Each of its lines goes through a load, a prologue, a twiddle, the core, a twiddle, an epilogue
/// and a store.
#[derive(Clone, Debug)]
pub struct Subproblem {
    pub axis: usize,
    /// The lengths of the array's axes as it starts.
    pub counts: Vec<u64>,
    /// That of the core.
    pub length: u32,
    pub core: Core,
    pub load: IndexRanges,
    pub before: Option<Phase>,
    pub after: Option<Phase>,
    pub store: IndexRanges,
    /// Whether the elements that are loaded are complex, and those that are stored.
    pub complex: Ends<bool>,
    /// What follows the load, and what comes before the store.
    pub prologue: Vec<Touch>,
    pub epilogue: Vec<Touch>,
    /// How its kernel numbers the lines, so that a prologue or an epilogue finds its place in any array.
    pub order: LineOrder,
}

/// The transform in the middle of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Core {
    Complex,
    /// From real values to the lower half of their spectrum.
    FromReals,
    /// From the conjugate of that half to the real values.
    ToReals,
    /// A complex transform, and then the post-processing.
    FromPairs,
    /// The pre-processing, and then a complex transform.
    ToPairs,
}

impl Subproblem {
    /// The unscaled Fourier transform of complex values, or of real ones to half of their spectrum.
    pub fn forward(n: i64, from_reals: bool) -> Self {
        let whole = |to| [IndexRange::plain(Part::Whole, 0..to)];
        let line = match from_reals {
            true => {
                Self::new(n, Core::FromReals, [IndexRange::plain(Part::Re, 0..n)], whole(n / 2 + 1))
            }
            false => Self::new(n, Core::Complex, whole(n), whole(n)),
        };
        Self { complex: Ends { source: !from_reals, target: true }, ..line }
    }

    /// Moves one element.
    pub fn copy(complex: bool) -> Self {
        let one = [IndexRange::plain(if complex { Part::Whole } else { Part::Re }, 0..1)];
        Self { complex: Ends::both(complex), ..Self::new(1, Core::Complex, one, one) }
    }

    /// Between real elements, with no twiddles. It is not yet [`along`](Self::along) any axis.
    pub fn new(
        length: i64,
        core: Core,
        load: impl Into<IndexRanges>,
        store: impl Into<IndexRanges>,
    ) -> Self {
        let (length, load, store) = (length as u32, load.into(), store.into());
        Self {
            axis: 0,
            counts: Vec::new(),
            length,
            core,
            load,
            before: None,
            after: None,
            store,
            complex: Ends::both(false),
            prologue: vec![Touch::Weigh],
            epilogue: vec![Touch::Weigh],
            order: LineOrder::default(),
        }
    }

    /// The same along one axis of an array with these lengths.
    pub fn along(self, axis: usize, counts: Vec<u64>) -> Self {
        Self { axis, counts, ..self }
    }

    /// The lengths of the array's axes once it is done.
    pub fn counts_after(&self) -> Vec<u64> {
        let mut counts = self.counts.clone();
        counts[self.axis] = self.store.elements() as u64;
        counts
    }

    /// Itself with an order of its lines, and where they lie in two views. Lines are numbered from the
    /// axis of the smallest stride, or from a tile's other axis.
    pub fn placed(
        &self,
        views: Ends<&StridedView>,
        tile_axis: Option<usize>,
    ) -> (Self, Ends<Lines>) {
        let nearness = |axis: usize| {
            let strides = views.iter().map(|view| view.strides[axis].abs());
            strides.filter(|&stride| stride > 0).min()
        };
        let mut others: Vec<_> =
            (0..self.counts.len()).filter(|&axis| self.counts[axis] > 1).collect();
        others.retain(|&axis| axis != self.axis);
        others.sort_by_key(|&axis| (Some(axis) != tile_axis, nearness(axis)));
        let inner = match tile_axis {
            Some(_) => 1,
            None => others.partition_point(|&axis| nearness(axis) < nearness(self.axis)),
        };
        let dimensions =
            |axes: &[usize]| axes.iter().map(|&axis| (axis, self.counts[axis])).collect();
        let (inner, outer) = (dimensions(&others[..inner]), dimensions(&others[inner..]));
        let order = LineOrder { axis: self.axis, inner, outer, blocks: self.order.blocks };
        let lines = views.map(|view| order.lines_in(view));
        (Self { order, ..self.clone() }, lines)
    }

    /// That of the complex transform.
    pub fn pruning(&self) -> Pruning {
        match self.core {
            Core::FromPairs => Pruning { inputs: self.load.bound(), outputs: self.length },
            Core::ToPairs => Pruning::none(self.length),
            _ => Pruning { inputs: self.load.bound(), outputs: self.store.bound() },
        }
    }

    /// Starts the first program, of `padded` values: all that comes before the complex transform.
    pub fn open(&self, padded: u32, subtransforms: Subtransforms) -> BlockProgram {
        let load = Indexing::new(self.load.clone(), subtransforms, self.complex.source);
        let steps: Vec<_> = self.prologue.iter().map(|touch| touch.op(self, &load)).collect();
        let twiddle = self.before.map(|phase| Op::PhaseTwiddle {
            phase,
            subtransforms,
            bound: self.load.bound(),
        });
        BlockProgram::new(padded, load)
            .then(steps)
            .then(twiddle)
            .then(self.post_processing(Core::ToPairs, subtransforms))
    }

    /// Ends the last program: all that comes after the complex transform.
    pub fn close(&self, program: BlockProgram, subtransforms: Subtransforms) -> BlockProgram {
        let store = Indexing::new(self.store.clone(), subtransforms, self.complex.target);
        let steps: Vec<_> = self.epilogue.iter().map(|touch| touch.op(self, &store)).collect();
        let twiddle = self.after.map(|phase| Op::PhaseTwiddle {
            phase,
            subtransforms,
            bound: self.store.bound(),
        });
        program
            .then(self.post_processing(Core::FromPairs, subtransforms))
            .then(twiddle)
            .then(steps)
            .store(store)
    }

    /// The whole line as one program of `padded` values.
    pub fn program(&self, padded: u32) -> BlockProgram {
        let program = dft(self.open(padded, Subtransforms::single()), self.length, self.pruning());
        self.close(program, Subtransforms::single())
    }

    fn post_processing(&self, core: Core, subtransforms: Subtransforms) -> Option<Op> {
        let length = self.length / subtransforms.count.get() as u32;
        (self.core == core).then_some(Op::RealPostProcess {
            subtransforms,
            length,
            first: core == Core::ToPairs,
        })
    }
}
