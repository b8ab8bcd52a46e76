//! Reductions along the lines of a kernel.

use super::evaluation::Evaluation;
use super::index_range::IndexRanges;
use super::line_order::LineOrder;
use crate::planner::task::{Access, Expression, FusedReduce, Index, Operation, Variable};
use crate::program::Reduction;
use gpu_kernels::layout::Subtransforms;
use gpu_std::stage::Buffer;

/// Joins the elements of each line, or of each tile, and stores or spreads what comes of it.
#[derive(Clone, Debug)]
pub struct LineReduction {
    /// Its last terms are the elements of the reductions.
    pub evaluation: Evaluation,
    /// Each is a sum or an extreme.
    pub reductions: Vec<Reduction>,
    /// How many neighbouring lines are joined: one, or all of a tile.
    pub lines: u32,
    /// It starts with the joined values, and is in terms of the number of the first of those lines.
    pub epilogue: Expression,
    /// So many of the epilogue's last terms go to all the threads of those lines, for the next operation.
    pub spread: u32,
    /// What another launch must do, if a result has elements in other lines too.
    pub rest: Option<FusedReduce>,
}

impl LineReduction {
    /// For reductions whose axes include that of the lines. Any `partials` go to that scratch array.
    pub fn new(
        reduce: &FusedReduce,
        partials: Buffer,
        order: &LineOrder,
        ranges: IndexRanges,
        subtransforms: Subtransforms,
    ) -> Self {
        let (count, mut left) = (subtransforms.count.get() as usize, reduce.shape.clone());
        left[order.axis] = count;
        let across = order.tile_axis.filter(|axis| reduce.axes.contains(axis));
        let lines = across.map_or(1, |axis| std::mem::replace(&mut left[axis], 1));

        let (epilogue, rest) = if reduce.axes.iter().all(|&axis| left[axis] == 1) {
            (reduce.epilogue.substitute(&|variable| order.coordinate(variable, count)), None)
        } else {
            let each = reduce.reductions.len();
            let places = |number: Index| {
                let index = move |nth| number.clone() * each as i64 + nth as i64;
                (0..each).map(move |nth| Access::plain(partials, true, index(nth)))
            };
            let mut stores = Expression { terms: reduce.epilogue.terms[..each].to_vec() };
            let own = Index::unbounded(Variable::Line).quotient(lines as i64);
            for (held, place) in places(own).enumerate() {
                stores.push(Operation::Write(place), &[held], true);
            }
            let reads = places(order.number(&left));
            (stores, Some(reduce.rest(left, reads)))
        };
        let FusedReduce { expression, shape, reductions, .. } = reduce;
        Self {
            evaluation: Evaluation::new(expression, None, shape, order, ranges, subtransforms),
            reductions: reductions.clone(),
            lines: lines as u32,
            epilogue,
            spread: 0,
            rest,
        }
    }

    /// Whether the elements go to memory too.
    pub fn stores_elements(&self) -> bool {
        self.evaluation.expression.writes().next().is_some()
    }
}
