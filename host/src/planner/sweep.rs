//! Splits a transform into trips through device memory.

use super::Limits;
use crate::{Error, Fft, Result};
use gpu_kernels::butterfly::butterfly;

/// The axes that one launch transforms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Sweep {
    /// The last axis.
    Rows { length: u32 },
    /// Another axis, whose elements are `stride` apart. A block takes neighbouring columns, so no
    /// transpose is needed.
    Columns { length: u32, stride: u64 },
    /// The last two axes, when both fit one block.
    Tile { height: u32, width: u32 },
}

/// An axis that is transformed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub length: usize,
    /// From one element of a line to the next.
    pub stride: usize,
}

/// The transformed axes, last first. Those of length 1 change nothing, and are left out.
pub(super) fn axes(fft: &Fft) -> Vec<Axis> {
    let axis = |&axis: &usize| Axis {
        length: fft.shape[axis],
        stride: fft.shape[axis + 1..].iter().product(),
    };
    let mut axes: Vec<_> = fft.axes.iter().map(axis).filter(|axis| axis.length > 1).collect();
    axes.sort_by_key(|axis| axis.stride);
    axes
}

impl Sweep {
    /// The sweeps of a transform, in order. There is always one, if only to copy.
    pub(super) fn split<T>(fft: &Fft, limits: &Limits) -> Result<Vec<Self>> {
        limits.check()?;
        let (axes, capacity) = (axes(fft), limits.block_capacity::<T>());
        axes.iter().try_for_each(|axis| check_length::<T>(axis.length, capacity))?;
        let (first, others) = match axes[..] {
            [] => (Some(Self::Rows { length: 1 }), &[][..]),
            [
                Axis { length: width, stride: 1 },
                Axis { length: height, stride },
                ref others @ ..,
            ] if stride == width && height * width <= capacity => {
                (Some(Self::Tile { height: height as u32, width: width as u32 }), others)
            }
            [Axis { length, stride: 1 }, ref others @ ..] => {
                (Some(Self::Rows { length: length as u32 }), others)
            }
            ref others => (None, others),
        };
        let columns =
            |axis: &Axis| Self::Columns { length: axis.length as u32, stride: axis.stride as u64 };
        Ok(first.into_iter().chain(others.iter().map(columns)).collect())
    }

    /// The elements of the smallest part that a block can take: a line, or a tile.
    pub fn unit_len(self) -> u32 {
        match self {
            Self::Rows { length } | Self::Columns { length, .. } => length,
            Self::Tile { height, width } => height * width,
        }
    }

    pub(super) fn name(self) -> String {
        match self {
            Self::Rows { length } => format!("rows_{length}"),
            Self::Columns { length, .. } => format!("columns_{length}"),
            Self::Tile { height, width } => format!("tile_{height}x{width}"),
        }
    }
}

fn check_length<T>(length: usize, limit: usize) -> Result<()> {
    if length > limit {
        return Err(Error::LargerThanBlock { length, limit, bits: 8 * size_of::<T>() });
    }
    if has_radices(length) {
        return Ok(());
    }
    let suggestion = (length..=limit).chain((1..length).rev()).find(|&length| has_radices(length));
    Err(Error::LargePrimeFactor { length, suggestion: suggestion.unwrap_or(1) })
}

/// Whether a length is a product of the butterflies' radices: it has no prime factor above 31.
pub fn has_radices(mut length: usize) -> bool {
    for &radix in butterfly::R {
        while length > 1 && length.is_multiple_of(radix) {
            length /= radix;
        }
    }
    length == 1
}
