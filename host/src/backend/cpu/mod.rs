//! The CPU back end: rustfft, realfft and rustdct on all cores. It shares no code with the kernels.

mod arrays;
mod permutation;
mod strided;

use crate::item::Item;
use crate::{Complex, Problem, Real, Result};
use std::sync::Arc;

/// A problem, ready to run.
pub trait Program<T>: Send + Sync {
    /// An item's result does not depend on the other items, or on how many there are.
    fn run(&self, run: Run<T>) -> Result<()>;
}

/// The data of a run, which has been checked against the plan.
pub struct Run<'a, T> {
    /// The bytes of a slice of the input's samples. There are none in place.
    pub input: Option<&'a [u8]>,
    /// A complex value takes two places.
    pub output: &'a mut [T],
    pub batch: usize,
    /// The number of the first item in its stream.
    #[allow(dead_code)]
    pub start: u64,
    #[allow(dead_code)]
    pub operand: &'a [Complex<T>],
}

pub fn plan<T: Real>(problem: &Problem) -> Result<(Item, Arc<dyn Program<T>>)> {
    let layouts = problem.layouts()?;
    let item = Item::new::<T>(layouts[0].extent, layouts[1].extent);
    let shape = layouts[0].shape.clone();
    let program = match problem {
        Problem::Fft(fft) => {
            arrays::plan(T::plan(&arrays::job(fft)), layouts, arrays::shape_taken(fft)?)
        }
        Problem::Transpose(transpose) => {
            arrays::plan(permutation::transpose(*transpose), layouts, shape)
        }
        Problem::BitReversal(reversal) => {
            arrays::plan(permutation::bit_reversal(*reversal), layouts, shape)
        }
        _ => todo!(),
    };
    Ok((item, program))
}
