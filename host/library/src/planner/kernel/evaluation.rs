//! An expression on the values of a kernel's lines, and what its reads mean to the planner.

use super::index_range::IndexRanges;
use super::line_order::LineOrder;
use super::matrices::Orientation;
use crate::planner::task::{self, Expression, Operation, Source, Variable};
use gpu_kernels::layout::Subtransforms;
use gpu_std::stage::Buffer;

/// Replaces each element by an expression's result, unless that is a write.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// In terms of the number of the line, and of the coordinate along `axis`.
    pub expression: Expression,
    /// So many of its first held values are results that a reduction has just spread.
    pub given: u32,
    pub axis: usize,
    /// Which coordinates each value has.
    pub ranges: IndexRanges,
    pub subtransforms: Subtransforms,
    /// Whether it must keep away from the lines that are past the end of the batch.
    pub is_batched: bool,
    pub cost: u32,
    /// Its reads, but for one that the kernel's source stands for.
    pub operands: Vec<Operand>,
}

/// An array that an expression reads. Lengths count real numbers.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    /// If it has an element for each of the batch's, and so is read from device memory and not from a cache.
    pub streamed: Option<Buffer>,
    pub pitch: i64,
    /// What an item reads of it.
    pub reals: i64,
    /// Those of a number, unless it is the plan's own.
    pub real_bytes: Option<u32>,
    /// The orientation in which its elements are neighbours.
    pub orientation: Orientation,
}

impl Evaluation {
    /// For an expression over axes of these lengths. The kernel's source may stand for one read, the `main`.
    pub fn new(
        expression: &Expression,
        main: Option<task::TermId>,
        counts: &[usize],
        order: &LineOrder,
        ranges: IndexRanges,
        subtransforms: Subtransforms,
    ) -> Self {
        let count = subtransforms.count.get() as usize;
        let is_batched = expression.terms.iter().any(|term| match &term.operation {
            Operation::Read(read) => read.index.depends_on(Variable::Item),
            operation => matches!(operation, Operation::Write(_) | Operation::Stage { .. }),
        });
        let reads = expression.reads().filter(|&(term, _)| Some(term) != main);
        Self {
            expression: expression.substitute(&|variable| order.coordinate(variable, count)),
            given: 0,
            axis: order.axis,
            ranges,
            subtransforms,
            is_batched,
            cost: expression.cost(main),
            operands: reads.map(|(_, read)| Operand::new(read, counts, order, count)).collect(),
        }
    }
}

impl Operand {
    fn new(read: &task::Access, counts: &[usize], order: &LineOrder, subtransforms: usize) -> Self {
        let stride =
            |axis: usize, step| read.stride(Variable::Axis(axis), counts[axis], step).abs();
        let along = stride(order.axis, subtransforms);
        let across = match order.inner.first() {
            Some(&(axis, _)) => stride(axis, 1),
            None => stride(order.axis, 1),
        };
        let (elements, pitch) = (read.elements(counts), read.index.factor(Variable::Item));
        let is_streamed = pitch > 0 && elements == counts.iter().product();
        Self {
            streamed: match read.source {
                Source::Buffer(buffer) if is_streamed => Some(buffer),
                _ => None,
            },
            pitch: read.parts() * pitch,
            reals: read.parts() * elements as i64,
            real_bytes: read.encoding.map(|encoding| encoding.format.bytes() as u32),
            orientation: if across < along { Orientation::Columns } else { Orientation::Rows },
        }
    }

    /// Those of a number, in a plan of precision `T`.
    pub fn bytes<T>(&self) -> u32 {
        self.real_bytes.unwrap_or(size_of::<T>() as u32)
    }
}
