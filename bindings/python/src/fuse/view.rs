//! An array of Python's as an input of a program, which reads it where it lies.

use super::batch::is_outermost;
use crate::names::loaded;
use ptxfft::Format;
use ptxfft::program::{Array, Builder, Value};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The fields of `ptxfft._programs.View`.
#[derive(FromPyObject)]
pub struct View {
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    pub dtype: String,
    pub is_conjugated: bool,
    pub is_negated: bool,
}

/// The leading axes of an array that are a batch.
#[derive(Clone, Copy)]
pub struct Batch {
    pub axes: usize,
    pub items: usize,
    /// There is none for a single item.
    pub pitch: Option<usize>,
}

impl View {
    /// So many leading axes, if they are one batch.
    pub fn batch(&self, axes: usize) -> Option<Batch> {
        Batch::along(axes, &self.shape, &self.strides)
    }

    /// A copy of a part of this shape, in C order.
    pub fn packed(&self, shape: &[usize]) -> Self {
        Self::in_c_order(shape, &self.dtype)
    }

    pub fn in_c_order(shape: &[usize], dtype: &str) -> Self {
        let stride = |axis: usize| stride_in_c_order(&shape[axis + 1..]);
        let (strides, dtype) = ((0..shape.len()).map(stride).collect(), dtype.into());
        Self { shape: shape.to_vec(), strides, dtype, is_conjugated: false, is_negated: false }
    }

    /// The values of an item.
    pub fn input<'p>(
        &self,
        p: &'p Builder,
        batch: Batch,
        precision: Format,
    ) -> PyResult<Value<'p>> {
        self.check()?;
        let x =
            p.input_from(batch.item(&self.shape, &self.strides, loaded(&self.dtype)?, precision));
        let x = if self.is_conjugated { x.conj() } else { x };
        Ok(if self.is_negated { -x } else { x })
    }

    pub fn check(&self) -> PyResult<()> {
        check_strides(&self.shape, &self.strides)
    }
}

impl Batch {
    /// The whole array.
    pub const ONE: Self = Self { axes: 0, items: 1, pitch: None };

    /// So many leading axes, if one pitch can step through them.
    pub fn along(axes: usize, shape: &[usize], strides: &[isize]) -> Option<Self> {
        (axes <= shape.len() && shape.len() == strides.len()).then_some(())?;
        let long = Vec::from_iter((0..axes).filter(|&axis| shape[axis] > 1));
        let Some(&last) = long.last() else { return Some(Self { axes, ..Self::ONE }) };
        let joins = |pair: &[usize]| {
            strides[pair[1]].checked_mul(shape[pair[1]] as isize) == Some(strides[pair[0]])
        };
        let is_one =
            long.windows(2).all(joins) && is_outermost(0, &shape[last..], &strides[last..]);
        let pitch = usize::try_from(strides[last]).ok().filter(|_| is_one)?;
        Some(Self { axes, items: shape[..axes].iter().product(), pitch: Some(pitch) })
    }

    /// One item of an array. An axis of length 1 may come with any stride, and gets that of C order.
    pub fn item(
        self,
        shape: &[usize],
        strides: &[isize],
        (format, complex): (Format, bool),
        precision: Format,
    ) -> Array {
        let stride = |axis: usize| match shape[axis] {
            1 => stride_in_c_order(&shape[axis + 1..]),
            _ => strides[axis],
        };
        let strides = Vec::from_iter((self.axes..shape.len()).map(stride));
        let array = Array::new(&shape[self.axes..], complex).strides(strides);
        let array = self.pitch.into_iter().fold(array, Array::pitch);
        if format == precision { array } else { array.format(format) }
    }
}

pub fn check_strides(shape: &[usize], strides: &[isize]) -> PyResult<()> {
    let suits = shape.len() == strides.len();
    suits
        .then_some(())
        .ok_or_else(|| PyValueError::new_err("an array needs a stride for each axis"))
}

fn stride_in_c_order(later_lengths: &[usize]) -> isize {
    later_lengths.iter().fold(1, |all, &length| all.saturating_mul(length as isize))
}
