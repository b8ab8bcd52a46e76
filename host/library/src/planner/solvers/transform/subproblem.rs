//! A transform along one axis, of any kind, in terms of a forward complex one.

use super::bluestein::{Pruning, dft};
use super::fold::Folding;
use super::spread::Spreading;
use crate::planner::kernel::{
    BlockProgram, Element, Ends, Evaluation, IndexRange, IndexRanges, Indexing, LineOrder,
    LineReduction, Op, Part, Phase, StridedView,
};
use crate::planner::task::{Access, Expression, FusedReduce, TermId};
use gpu_kernels::layout::Subtransforms;
use gpu_std::stage::Buffer;
use std::ops::Range;
use std::sync::Arc;

/// Each of its lines goes through a load, a prologue, a twiddle, the core, a twiddle, an epilogue
/// and a store.
#[derive(Clone, Debug)]
pub struct Subproblem {
    pub axis: usize,
    /// The lengths of the array's axes as it starts.
    pub counts: Vec<usize>,
    /// That of the core.
    pub length: u32,
    pub core: Core,
    pub load: IndexRanges,
    pub before: Option<Phase>,
    pub after: Option<Phase>,
    pub store: IndexRanges,
    /// Whether it is a Fourier transform, and no cosine or sine one.
    pub is_fourier: bool,
    pub prologue: Boundary,
    pub epilogue: Boundary,
    /// How its kernel numbers the lines, so that a prologue or an epilogue finds its place in any array.
    pub order: LineOrder,
    /// The number of its transform among the portions of its chain.
    pub portion: usize,
}

/// What lies between memory and the elements of a transform, at one end.
#[derive(Clone, Debug, Default)]
pub struct Boundary {
    /// Whether the elements in memory are complex. Real ones may be a complex transform's.
    pub complex: bool,
    /// Where a line's elements lie, unless each is at its own coordinate.
    pub segments: Vec<Segment>,
    /// It follows the load, or comes before the store.
    pub expression: Option<Expression>,
    /// The read that the kernel's source stands for, if the expression must make that read itself.
    pub main_read: Option<TermId>,
    /// It comes before the expression.
    pub rider: Option<Rider>,
    /// The store, if an expression must make it.
    pub write: Option<Access>,
}

/// The reducing that a kernel does at one end of a chain. At the last it has the chain's epilogue in it.
#[derive(Clone, Debug)]
pub enum Rider {
    /// Along its lines, with a scratch array for any partial results.
    Reduce(Arc<FusedReduce>, Buffer),
    /// The same, for the kernel's own use. It is of no use if it leaves partial results.
    Spread(Arc<Spreading>, Buffer),
    Fold(Arc<Folding>),
}

/// Elements of a line that lie so many places further on than their coordinates say.
#[derive(Clone, Debug)]
pub struct Segment {
    pub elements: Range<i64>,
    pub shift: i64,
}

impl Boundary {
    pub fn of(expression: Expression, complex: bool) -> Self {
        Self {
            complex,
            expression: Some(expression).filter(|it| !it.is_identity()),
            ..Self::default()
        }
    }

    /// Whether a view at this end is an array of the plan's numbers, with each element at its own place.
    pub fn is_plain(&self, view: &StridedView) -> bool {
        self.segments.is_empty()
            && self.rider.is_none()
            && !view.is_computed
            && view.encoding.is_none()
    }

    /// The expression, and the store after it. A real element has only half of a slot, so an
    /// expression that makes it complex must store it too.
    fn expression_and_write(&self) -> (Option<Expression>, Option<Expression>) {
        match (self.expression.clone(), self.write.clone()) {
            (Some(expression), Some(write)) if write.complex && !self.complex => {
                (None, Some(expression.writing(write)))
            }
            (expression, write) => {
                (expression, write.map(|write| Expression::held(write.complex).writing(write)))
            }
        }
    }

    /// The load or the store of a transform's elements.
    fn indexing(&self, ranges: &IndexRanges, subtransforms: Subtransforms) -> Indexing {
        let in_memory = |range: IndexRange| match range.part {
            Part::Whole if !self.complex => IndexRange { part: Part::Re, ..range },
            _ => range,
        };
        let cut = |range: IndexRange| {
            self.segments.iter().map(move |it| range.on(it.elements.clone()).shifted(it.shift))
        };
        let ranges = if self.segments.is_empty() {
            ranges.clone()
        } else {
            ranges.iter().flat_map(cut).collect()
        };
        Indexing::new(ranges.map(in_memory), subtransforms, self.complex)
    }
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
    /// Whether a reduction rides on its load or its store.
    pub fn has_rider(&self) -> bool {
        self.prologue.rider.is_some() || self.epilogue.rider.is_some()
    }

    /// The unscaled Fourier transform of complex values, or of real ones to half of their spectrum.
    pub fn forward(n: i64, from_reals: bool) -> Self {
        let whole = |to| [IndexRange::plain(Part::Whole, 0..to)];
        match from_reals {
            true => Self::fourier(
                n,
                Core::FromReals,
                [IndexRange::plain(Part::Re, 0..n)],
                whole(n / 2 + 1),
            ),
            false => Self::fourier(n, Core::Complex, whole(n), whole(n)),
        }
    }

    /// A Fourier transform, whose elements are complex wherever its core's are.
    pub fn fourier(
        n: i64,
        core: Core,
        load: impl Into<IndexRanges>,
        store: impl Into<IndexRanges>,
    ) -> Self {
        let boundary = |complex| Boundary { complex, ..Boundary::default() };
        let (prologue, epilogue) =
            (boundary(core != Core::FromReals), boundary(core != Core::ToReals));
        Self { is_fourier: true, prologue, epilogue, ..Self::new(n, core, load, store) }
    }

    /// Between real elements, with no twiddles. It has no axis and no array yet.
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
            is_fourier: false,
            prologue: Boundary::default(),
            epilogue: Boundary::default(),
            order: LineOrder::default(),
            portion: 0,
        }
    }

    /// The lengths of the array's axes once it is done.
    pub fn counts_after(&self) -> Vec<usize> {
        let mut counts = self.counts.clone();
        counts[self.axis] = self.store.elements() as usize;
        counts
    }

    /// The fold that it ends with.
    pub fn folding(&self) -> Option<&Folding> {
        if let Some(Rider::Fold(folding)) = &self.epilogue.rider { Some(folding) } else { None }
    }

    /// The same in a kernel that goes round for a fold.
    pub fn folded(&self, folding @ &Folding { axis, step, .. }: &Folding) -> Self {
        let mut folded = self.clone();
        folded.counts[axis] /= step;
        let formula = folding.coordinate(folded.counts[axis]);
        let mut expressions = vec![folded.prologue.expression.as_mut()];
        if let Some(Rider::Spread(spreading, _)) = &mut folded.prologue.rider {
            let FusedReduce { shape, expression, epilogue, .. } =
                &mut Arc::make_mut(spreading).reduce;
            shape[axis] /= step;
            expressions.extend([Some(expression), Some(epilogue)]);
        }
        expressions.push(folded.epilogue.expression.as_mut().filter(|_| self.folding().is_none()));
        expressions.into_iter().flatten().for_each(|it| it.substitute_in_place(&formula));
        folded
    }

    /// The order of its lines between two views: from the axis of the smallest stride, or from a tile's
    /// other axis.
    pub fn line_order(&self, views: Ends<&StridedView>, tile_axis: Option<usize>) -> LineOrder {
        let nearness = |axis: usize| {
            let strides = views.iter().map(|view| view.strides[axis].abs());
            strides.filter(|&stride| stride > 0).min()
        };
        let mut others: Vec<_> =
            (0..self.counts.len()).filter(|&axis| self.counts[axis] > 1).collect();
        others.retain(|&axis| axis != self.axis);
        // Where the two ends disagree, a scattered store costs more than a scattered load.
        let is_stored_near = |axis: usize| (1..=2).contains(&views.target.strides[axis].abs());
        others
            .sort_by_key(|&axis| (Some(axis) != tile_axis, !is_stored_near(axis), nearness(axis)));
        let inner = match tile_axis {
            Some(_) => 1,
            None => others.partition_point(|&axis| nearness(axis) < nearness(self.axis)),
        };
        let dimensions =
            |axes: &[usize]| axes.iter().map(|&axis| (axis, self.counts[axis])).collect();
        let (inner, outer) = (dimensions(&others[..inner]), dimensions(&others[inner..]));
        LineOrder { axis: self.axis, tile_axis, inner, outer }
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
        let twiddle = self.before.map(|phase| Op::PhaseTwiddle {
            phase,
            subtransforms,
            bound: self.load.bound(),
        });
        BlockProgram::new(padded, self.prologue.indexing(&self.load, subtransforms))
            .within([
                self.portion.saturating_sub(self.prologue.expression.is_some().into()),
                self.portion,
            ])
            .then(self.work(&self.prologue, &self.counts, &self.load, subtransforms))
            .then([Op::Weigh(self.load.clone(), subtransforms)])
            .then(twiddle)
            .then(self.post_processing(Core::ToPairs, subtransforms))
    }

    /// Ends the last program: all that comes after the complex transform.
    pub fn close(&self, program: BlockProgram, subtransforms: Subtransforms) -> BlockProgram {
        let twiddle = self.after.map(|phase| Op::PhaseTwiddle {
            phase,
            subtransforms,
            bound: self.store.bound(),
        });
        program
            .within([self.portion, self.portion + usize::from(self.epilogue.expression.is_some())])
            .then(self.post_processing(Core::FromPairs, subtransforms))
            .then(twiddle)
            .then([Op::Weigh(self.store.clone(), subtransforms)])
            .then(self.work(&self.epilogue, &self.counts_after(), &self.store, subtransforms))
            .store(self.epilogue.indexing(&self.store, subtransforms))
    }

    /// The whole line as one program of `padded` values.
    pub fn program(&self, padded: u32) -> BlockProgram {
        let program = dft(self.open(padded, Subtransforms::single()), self.length, self.pruning());
        self.close(program, Subtransforms::single())
    }

    /// All that is done to the elements at one end, where the array has these lengths.
    fn work(
        &self,
        end: &Boundary,
        counts: &[usize],
        ranges: &IndexRanges,
        subtransforms: Subtransforms,
    ) -> Vec<Op> {
        let order = &self.order;
        let evaluate = |expression: &Expression, given| {
            let evaluation = Evaluation::new(
                expression,
                end.main_read,
                counts,
                order,
                ranges.clone(),
                subtransforms,
            );
            // Lines past the end of the batch are given nothing.
            let is_batched = evaluation.is_batched || given > 0;
            Op::Evaluate(Evaluation { given, is_batched, ..evaluation }.into())
        };
        let reduce = |reduce, &partials, spread| {
            let reduction =
                LineReduction::new(reduce, partials, order, ranges.clone(), subtransforms);
            Op::Reduce(LineReduction { spread, ..reduction }.into())
        };
        let (mut ops, mut given) = (Vec::new(), 0);
        match &end.rider {
            None => {}
            Some(Rider::Reduce(fused, partials)) => ops.push(reduce(fused, partials, 0)),
            Some(Rider::Spread(spreading, partials)) => {
                given = spreading.results;
                ops.extend(spreading.before.iter().map(|before| evaluate(before, 0)));
                ops.push(reduce(&spreading.reduce, partials, given));
            }
            Some(Rider::Fold(folding)) => {
                let Folding { fold, before, .. } = &**folding;
                let element = match ranges.widest().part {
                    Part::Whole if before.result().complex => Element::Complex,
                    Part::Whole => Element::Real,
                    _ => Element::Pair,
                };
                ops.extend([
                    evaluate(before, 0),
                    Op::Fold { fold: *fold, element, bound: ranges.bound() },
                ]);
            }
        }
        let (expression, write) = end.expression_and_write();
        ops.extend(expression.map(|expression| evaluate(&expression, given)));
        ops.extend(write.map(|write| evaluate(&write, 0)));
        ops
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
