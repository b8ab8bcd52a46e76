//! Convolution by direct sums. The operand is the filter itself, as a convolution takes it.

use super::operands::Operands;
use crate::program::{Convolve, Value};

/// From a signal and the oriented filter to the result.
pub fn convolve<'p>(operands: &Operands, x: Value<'p>, taps: Value<'p>) -> Value<'p> {
    let Operands { result, axes, .. } = operands;
    let how = Convolve {
        axes: axes.iter().map(|along| (along.axis, along.offset)).collect(),
        circular: axes[0].is_circular,
    };
    x.convolve(taps, how, result.shape.clone())
}

/// A plan holds its operand as complex values, so real taps go two to each.
pub fn packed<'p>(operands: &Operands, filter: Value<'p>) -> Value<'p> {
    let count = operands.filter.count();
    let taps = operands.orient(filter).reshape([count]);
    if taps.is_complex() {
        return taps;
    }
    let pairs = count.div_ceil(2);
    let part = |first| taps.resize(0, 2 * pairs).slice_by(0, first..2 * pairs, 2);
    part(0).with_im(part(1))
}
