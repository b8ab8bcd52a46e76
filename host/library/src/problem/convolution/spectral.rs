//! Convolution as a product of spectra, whole or in blocks. The operand is the filter's spectrum, with the
//! 1/N of the inverse transform.

use super::geometry::Blocks;
use super::operands::Operands;
use super::phase::Levels;
use crate::program::{Array, Interleaving, Transform, Value};
use crate::{Kind, Norm};

#[derive(Clone, Debug)]
pub struct Spectral {
    pub operands: Operands,
    /// For each of their axes.
    pub blocks: Vec<Blocks>,
    pub order: Order,
    /// Whether a signal is transformed anew for each filter of a bank. On a card that saves a launch.
    pub repeats_signal: bool,
}

/// How the operand lies in memory.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    /// C order.
    Natural,
    /// The same, but its slowest axis lies as the four-step algorithm leaves it.
    Interleaved(Interleaving),
    /// The slower of two axes is its fastest.
    Transposed,
}

impl Spectral {
    /// From a signal and the filter's spectrum to the result.
    pub fn convolve<'p>(&self, mut x: Value<'p>, spectrum: Value<'p>) -> Value<'p> {
        let levels = Levels::of(&self.operands, x);
        x = levels.map_or(x, |levels| levels.subtract_offset(x));
        if self.repeats_signal {
            let result = &self.operands.result.shape;
            x = x.broadcast(self.with_lengths(result, |blocks| blocks.geometry.signal));
        }

        let (transform, length) = (self.transform(self.axes_in_blocks()), self.last().length);
        let blocks = self.blocks.iter().rfold(x, |x, blocks| blocks.split(x));
        let spectra = blocks.padded_transform(transform.clone(), length);
        let spectra = levels.map_or(spectra, |levels| levels.whiten(spectra));
        let products = spectra * spectrum;
        let circular = products.padded_transform(transform.inverse().norm(Norm::Forward), length);
        self.blocks.iter().fold(circular, |y, blocks| blocks.join(y))
    }

    pub fn spectrum<'p>(&self, filter: Value<'p>) -> Value<'p> {
        let levels = Levels::of(&self.operands, filter);
        let filter = self.operands.orient(levels.map_or(filter, |it| it.subtract_offset(filter)));

        let axes = self.blocks.iter().map(|blocks| blocks.geometry.axis).collect();
        let placed = self.blocks.iter().fold(filter, |filter, blocks| blocks.place(filter));
        let spectrum = placed.padded_transform(self.transform(axes), self.last().length);
        let spectrum = levels.map_or(spectrum, |levels| levels.whiten(spectrum));
        let gain: f64 = self.blocks.iter().map(|blocks| blocks.length as f64).product();
        spectrum.scale(gain.recip()).reshape(self.bins())
    }

    fn last(&self) -> Blocks {
        self.blocks[self.blocks.len() - 1]
    }

    fn transform(&self, axes: Vec<usize>) -> Transform {
        Transform::new(if self.operands.are_real() { Kind::Real } else { Kind::Complex }, axes)
    }

    /// Where the convolved axes are, once there are others that count blocks.
    fn axes_in_blocks(&self) -> Vec<usize> {
        let moved = |added: &mut usize, blocks: &Blocks| {
            *added += usize::from(blocks.count() > 1);
            Some(blocks.geometry.axis + *added)
        };
        self.blocks.iter().scan(0, moved).collect()
    }

    /// How the filter's spectrum lies.
    pub fn operand(&self) -> Array {
        let (bins, slowest) = (self.bins(), self.axes_in_blocks()[0]);
        let array = Array::new(bins.clone(), true);
        match self.order {
            Order::Interleaved(it) => array.interleaved(Interleaving { axis: slowest, ..it }),
            Order::Transposed => array.strides(strides_with_fastest(&bins, slowest)),
            Order::Natural => array,
        }
    }

    /// The shape of the filter's spectrum, which has length 1 along those other axes.
    fn bins(&self) -> Vec<usize> {
        let is_halved = |blocks| blocks == self.last() && self.operands.are_real();
        let bins = |it: Blocks| if is_halved(it) { it.length / 2 + 1 } else { it.length };
        let mut shape = self.with_lengths(&self.operands.filter.shape, bins);
        let cut = self.blocks.iter().filter(|blocks| blocks.count() > 1);
        cut.rev().for_each(|blocks| shape.insert(blocks.geometry.axis, 1));
        shape
    }

    /// A shape with other lengths along the convolved axes.
    fn with_lengths(&self, shape: &[usize], length: impl Fn(Blocks) -> usize) -> Vec<usize> {
        let mut shape = shape.to_vec();
        self.blocks.iter().for_each(|&blocks| shape[blocks.geometry.axis] = length(blocks));
        shape
    }
}

/// Those of C order, but with one axis moved to the end.
fn strides_with_fastest(shape: &[usize], fastest: usize) -> Vec<isize> {
    let (mut strides, mut next) = (vec![1; shape.len()], shape[fastest]);
    for axis in (0..shape.len()).rev().filter(|&axis| axis != fastest) {
        (strides[axis], next) = (next as isize, next * shape[axis]);
    }
    strides
}
