//! Programs that work on each line along one axis, of arrays that they read where they lie.

use crate::error::exception;
use crate::fuse::{Batch, Built, Call, View};
use ptxfft::Format;
use ptxfft::program::{Array, Builder, IntoValue, Value};
use pyo3::prelude::*;
use std::ops::Range;

/// The fields of `ptxfft.signal._lines.Lines`.
#[derive(FromPyObject)]
pub struct Lines {
    /// They have the same lengths along the other axes.
    views: Vec<View>,
    axis: usize,
    pub is_double: bool,
}

/// What the program of an item starts from.
pub struct Item<'p> {
    pub p: &'p Builder,
    pub inputs: Vec<Value<'p>>,
    pub axis: usize,
    pub precision: Format,
}

impl Lines {
    /// The result is in C order. The batch is all the axes before the lines' own that a pitch can step through.
    pub fn built(
        &self,
        apply: impl for<'p> FnOnce(&Item<'p>) -> PyResult<Value<'p>>,
    ) -> PyResult<Built> {
        let (p, precision) =
            (Builder::new(), if self.is_double { Format::F64 } else { Format::F32 });
        let batches = |axes| self.views.iter().map(|view| view.batch(axes)).collect();
        let batches: Vec<Batch> = (0..=self.axis).rev().find_map(batches).unwrap_or_default();
        let inputs = self.views.iter().zip(&batches).map(|(it, &of)| it.input(&p, of, precision));
        let Batch { axes, items, .. } = batches.first().copied().unwrap_or(Batch::ONE);
        let inputs = inputs.collect::<PyResult<_>>()?;
        let y = apply(&Item { p: &p, inputs, axis: self.axis - axes, precision })?;
        p.output_to(Array::new(y.shape(), y.is_complex()), y);
        Ok(Built::new(p.build().map_err(exception)?, precision, items))
    }

    /// The runs of that program.
    pub fn call(
        &self,
        py: Python,
        apply: impl for<'p> FnOnce(&Item<'p>) -> PyResult<Value<'p>>,
    ) -> PyResult<Call> {
        Call::whole(py, self.built(apply)?)
    }
}

/// That of an axis. It is 1 after a fault, which the builder reports.
pub fn length(x: Value, axis: usize) -> usize {
    x.shape().get(axis).copied().unwrap_or(1)
}

/// The shape of `x`, with these lengths in place of some axes.
pub fn shape_with(x: Value, axes: Range<usize>, lengths: &[usize]) -> Vec<usize> {
    let shape = x.shape();
    let (before, after) = (shape.iter().take(axes.start), shape.iter().skip(axes.end));
    before.chain(lengths).chain(after).copied().collect()
}

/// `weights`, whose last axis then meets this one of `x`.
pub fn lined_up<'p>(weights: Value<'p>, x: Value, axis: usize) -> Value<'p> {
    let later = x.shape().len().saturating_sub(axis + 1);
    weights.reshape([weights.shape(), vec![1; later]].concat())
}

/// `x` times real or complex weights, whose last axis meets this one.
pub fn weighted<'p>(x: Value<'p>, axis: usize, weights: Value<'p>) -> Value<'p> {
    let weights = lined_up(weights, x, axis);
    if weights.is_complex() { x * weights } else { x.scale(weights) }
}

/// `x` with a part of each line multiplied by a factor.
pub fn scaled_within(x: Value, axis: usize, part: Range<usize>, factor: f64) -> Value {
    if part.is_empty() {
        return x;
    }
    let excess = (factor - 1.0).beside(x).broadcast([part.len()]);
    weighted(x, axis, 1.0 + excess.pad(0, part.start, length(x, axis).saturating_sub(part.end)))
}

/// `x` with one axis at another place, and the others in their order.
pub fn moved(x: Value, from: usize, to: usize) -> Value {
    let mut order = Vec::from_iter((0..x.shape().len()).filter(|&axis| axis != from));
    order.insert(to.min(order.len()), from);
    x.permute(order)
}
