//! Routines from one input to one output, with at most an operand besides.

use super::Routine;
use crate::backend::run::{Input, Run};
use crate::backend::signature::Signature;
use crate::{Complex, Extent, Real, Result};
use bytemuck::{cast_slice, cast_slice_mut};
use rustfft_nd::Stop;
use std::sync::Arc;

pub trait Unary<T>: Send + Sync {
    fn run(&self, run: UnaryRun<T>) -> Result<()>;
}

pub struct UnaryRun<'a, T> {
    /// The bytes of a slice of the input's samples. There are none in place.
    pub input: Option<&'a [u8]>,
    /// A complex value takes two places.
    pub output: &'a mut [T],
    pub batch: usize,
    pub start: u64,
    /// The values that all items share.
    pub operand: &'a [Complex<T>],
    pub stop: Stop<'a>,
}

/// The memory of one item.
pub struct Item {
    input: Extent,
    output: Extent,
    pub operand_len: usize,
}

impl Item {
    pub fn new(input: Extent, output: Extent) -> Self {
        Self { input, output, operand_len: 0 }
    }
}

pub fn routine<T: Real>((item, unary): (Item, Arc<dyn Unary<T>>)) -> (Signature, Arc<dyn Routine>) {
    let mut inputs = vec![item.input];
    inputs.extend((item.operand_len > 0).then_some(Extent::complex(item.operand_len).shared()));
    (Signature::new(inputs, vec![item.output], T::FORMAT), Arc::new(unary))
}

impl<T: Real> Routine for Arc<dyn Unary<T>> {
    fn run(&self, Run { inputs, mut outputs, batch, start, stop, .. }: Run) -> Result<()> {
        let apart = |number| match inputs.get(number) {
            Some(&Input::Apart(bytes)) => Some(bytes),
            _ => None,
        };
        let (input, operand) = (apart(0), apart(1).map_or(&[][..], cast_slice));
        let output = cast_slice_mut(outputs[0]);
        Unary::run(&**self, UnaryRun { input, output, batch, start, operand, stop })
    }
}
