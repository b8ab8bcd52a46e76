//! Convolution by direct sums. The operand is the filter itself, as a convolution takes it.

use super::operands::Operands;
use crate::program::{Array, Builder, Convolve};
use crate::{Program, Result};

pub fn program(operands: &Operands) -> Result<Program> {
    let (Operands { signal, filter, result, axes, .. }, p) = (operands, Builder::new());
    let x = p.input_from(signal.clone());
    let taps = p.input_from(Array::from(filter.clone()).shared());
    let how = Convolve {
        axes: axes.iter().map(|along| (along.axis, along.offset)).collect(),
        circular: axes[0].is_circular,
    };
    p.output_to(result.clone(), x.convolve(taps, how, result.shape.clone()));
    p.build()
}

/// Every operand is held as complex values, so real taps go two to each.
pub fn filter_program(operands: &Operands) -> Result<Program> {
    let (count, p) = (operands.filter.count(), Builder::new());
    let mut taps = operands.orient(p.input_from(operands.filter.clone())).reshape([count]);
    if !taps.is_complex() {
        let pairs = count.div_ceil(2);
        let part = |first| taps.resize(0, 2 * pairs).slice_by(0, first..2 * pairs, 2);
        taps = part(0).with_im(part(1));
    }
    p.output_to(Array::new(taps.shape(), true), taps);
    p.build()
}
