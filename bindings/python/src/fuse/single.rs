//! The program of a single transform, which reads its array and writes its result where they lie.
//!
//! It needs no trace. Its batch is all the leading axes that one pitch can step through, so arrays that differ
//! only in those have the same program. That of a dense array is the one that the library's `Fft` builds, and
//! a view rounds as that does.

use super::call::Call;
use super::program::Built;
use super::view::{Batch, View, check_strides};
use crate::error::exception;
use crate::fft::{Problem, Sides, Transform};
use crate::names::loaded;
use ptxfft::program::Builder;
use ptxfft::{Format, Program};
use pyo3::prelude::*;

/// The runs of a transform on arrays that lie as this one does. The result is in C order, unless it has strides.
#[pyfunction]
#[pyo3(signature = (problem, view, double, result_strides=None))]
pub fn call_of_fft(
    py: Python,
    problem: Problem,
    view: View,
    double: bool,
    result_strides: Option<Vec<isize>>,
) -> PyResult<Call> {
    view.check()?;
    let (transform, precision) =
        (Transform::new(problem)?, if double { Format::F64 } else { Format::F32 });
    let stored = loaded(&view.dtype)?;
    let sides = transform.sides(&view.shape, stored.1)?;
    let dense = view.packed(&sides.result).strides;
    let target = result_strides.as_ref().unwrap_or(&dense);
    check_strides(&sides.result, target)?;
    let built = (!sides.result.contains(&0)).then(|| match sides.taken.contains(&0) {
        true => zeros(&sides, target, precision),
        false => {
            let (model, _) =
                build(&transform, &sides, &view.packed(&sides.taken), &dense, stored, precision)?;
            let (program, items) = build(&transform, &sides, &view, target, stored, precision)?;
            Ok(Built::new(program.rounding_as(model), precision, items))
        }
    });
    Call::new(py, built.transpose().map_err(exception)?, vec![0], &[])
}

/// The transform of nothing but padding.
fn zeros(sides: &Sides, target: &[isize], precision: Format) -> ptxfft::Result<Built> {
    let p = Builder::new();
    let output =
        Batch::ONE.item(&sides.result, target, (precision, sides.gives_complex), precision);
    p.output_to(output, p.constant([], &[0.0]));
    Ok(Built::new(p.build()?, precision, 1))
}

/// `target` has the result's strides. It also gives the number of items.
fn build(
    transform: &Transform,
    &Sides { ref taken, ref result, has_parts, .. }: &Sides,
    view: &View,
    target: &[isize],
    (format, complex): (Format, bool),
    precision: Format,
) -> ptxfft::Result<(Program, usize)> {
    // As one more axis of real numbers, both parts go through one kernel.
    let with_parts = |shape: &[usize], strides: &[isize]| match has_parts {
        true => {
            let strides = strides.iter().map(|stride| stride.saturating_mul(2)).chain([1]);
            ([shape, &[2]].concat(), strides.collect())
        }
        false => (shape.to_vec(), strides.to_vec()),
    };
    let ((taken, strides), (result, target)) =
        (with_parts(taken, &view.strides), with_parts(result, target));
    let first = transform.axes.iter().copied().min().unwrap_or(0);
    let of_both =
        |axes| Batch::along(axes, &taken, &strides).zip(Batch::along(axes, &result, &target));
    let (batch @ Batch { axes, items, .. }, of_result) =
        (1..=first).rev().find_map(of_both).unwrap_or((Batch::ONE, Batch::ONE));
    let input = batch.item(&taken, &strides, (format, complex && !has_parts), precision);

    let p = Builder::new();
    let mut x = p.input_from(input);
    if view.is_conjugated {
        x = if has_parts { x * p.constant([2], &[1.0, -1.0]) } else { x.conj() };
    }
    let y = transform.without_leading(axes).apply(if view.is_negated { -x } else { x });
    p.output_to(of_result.item(&result, &target, (precision, y.is_complex()), precision), y);
    Ok((p.build()?, items))
}
