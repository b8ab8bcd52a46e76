//! Convolution on the CPU, by each [`Method`](crate::Method).

mod direct;
mod overlap_save;
mod phase;
mod region;
mod whole;

use super::Unary;
use crate::backend::cpu::unary::Item;
use crate::{Convolution, Real, Result};
use overlap_save::Blocks;
use std::ops::Range;
use std::sync::Arc;

type Planned<T> = Result<(Item, Arc<dyn Unary<T>>)>;

pub fn plan<T: Real>(problem: &Convolution) -> Planned<T> {
    if problem.is_direct() {
        return direct::plan(problem);
    }
    match Blocks::of(problem)? {
        Some(blocks) => blocks.plan(),
        None => whole::plan(problem),
    }
}

/// The plan of a [`Problem::FilterSpectrum`](crate::Problem::FilterSpectrum).
pub fn plan_filter<T: Real>(problem: &Convolution) -> Planned<T> {
    if problem.is_direct() {
        return direct::plan_filter(problem);
    }
    match Blocks::of(problem)? {
        Some(blocks) => whole::plan_filter(&blocks.each),
        None => whole::plan_filter(problem),
    }
}

/// The real numbers of a range of elements.
fn scaled(elements: Range<usize>, parts: usize) -> Range<usize> {
    elements.start * parts..elements.end * parts
}
