//! The program of a single transform, which reads its array where it lies.
//!
//! It needs no trace. Its batch is all the leading axes that one pitch can step through, so arrays that differ
//! only in those have the same program. That of a dense array is the one that the library's `Fft` builds, and
//! a view rounds as that does.

use super::call::Call;
use super::program::Built;
use super::view::{Batch, View};
use crate::error::exception;
use crate::fft::{Problem, Sides, Transform};
use crate::names::loaded;
use ptxfft::program::{Array, Builder};
use ptxfft::{Format, Program};
use pyo3::prelude::*;

/// The runs of a transform on arrays that lie as this one does.
#[pyfunction]
pub fn call_of_fft(py: Python, problem: Problem, view: View, double: bool) -> PyResult<Call> {
    view.check()?;
    let (transform, precision) =
        (Transform::new(problem)?, if double { Format::F64 } else { Format::F32 });
    let stored = loaded(&view.dtype)?;
    let sides = transform.sides(&view.shape, stored.1)?;
    let built = (!sides.result.contains(&0)).then(|| match sides.taken.contains(&0) {
        true => zeros(sides.result, sides.gives_complex, precision),
        false => {
            let (model, _) =
                build(&transform, &sides, &view.packed(&sides.taken), stored, precision)?;
            let (program, items) = build(&transform, &sides, &view, stored, precision)?;
            Ok(Built::new(program.rounding_as(model), precision, items))
        }
    });
    Call::new(py, built.transpose().map_err(exception)?, vec![0], &[])
}

/// The transform of nothing but padding.
fn zeros(shape: Vec<usize>, complex: bool, precision: Format) -> ptxfft::Result<Built> {
    let p = Builder::new();
    p.output_to(Array::new(shape, complex), p.constant([], &[0.0]));
    Ok(Built::new(p.build()?, precision, 1))
}

/// It also gives the number of items.
fn build(
    transform: &Transform,
    &Sides { ref taken, has_parts, .. }: &Sides,
    view: &View,
    (format, complex): (Format, bool),
    precision: Format,
) -> ptxfft::Result<(Program, usize)> {
    // As one more axis of real numbers, both parts go through one kernel.
    let (mut taken, mut strides) = (taken.clone(), view.strides.clone());
    if has_parts {
        strides = strides.iter().map(|stride| stride.saturating_mul(2)).chain([1]).collect();
        taken.push(2);
    }
    let first = transform.axes.iter().copied().min().unwrap_or(0);
    let batch = (1..=first).rev().find_map(|axes| Batch::along(axes, &taken, &strides));
    let batch @ Batch { axes, items, .. } = batch.unwrap_or(Batch::ONE);
    let input = batch.item(&taken, &strides, (format, complex && !has_parts), precision);

    let p = Builder::new();
    let mut x = p.input_from(input);
    if view.is_conjugated {
        x = if has_parts { x * p.constant([2], &[1.0, -1.0]) } else { x.conj() };
    }
    let y = transform.without_leading(axes).apply(if view.is_negated { -x } else { x });
    p.output_to(Array::new(y.shape(), y.is_complex()), y);
    Ok((p.build()?, items))
}
