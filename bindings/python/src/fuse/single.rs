//! The program of a single transform, which reads its array where it lies.
//!
//! It needs no trace. Its batch is all the leading axes that one pitch can step through, so arrays that differ
//! only in those have the same program. That of a dense array is the one that the library's `Fft` builds.

use super::batch::is_outermost;
use super::call::Call;
use super::program::Built;
use crate::error::exception;
use crate::fft::{Problem, Sides, Transform};
use crate::names::{loaded_dtypes, named};
use ptxfft::Format;
use ptxfft::program::{Array, Builder};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The fields of `ptxfft._transform.View`.
#[derive(FromPyObject)]
pub struct View {
    shape: Vec<usize>,
    strides: Vec<isize>,
    dtype: String,
    is_conjugated: bool,
    is_negated: bool,
}

/// The leading axes of an array that are a batch.
struct Batch {
    axes: usize,
    items: usize,
    /// There is none for a single item.
    pitch: Option<usize>,
}

/// The runs of a transform on arrays that lie as this one does.
#[pyfunction]
pub fn call_of_fft(py: Python, problem: Problem, view: View, double: bool) -> PyResult<Call> {
    if view.shape.len() != view.strides.len() {
        return Err(PyValueError::new_err("an array needs a stride for each axis"));
    }
    let (transform, precision) =
        (Transform::new(problem)?, if double { Format::F64 } else { Format::F32 });
    let stored = named("the dtype", &view.dtype, &Vec::from_iter(loaded_dtypes()))?;
    let sides = transform.sides(&view.shape, stored.1)?;
    let built = (!sides.result.contains(&0)).then(|| match sides.taken.contains(&0) {
        true => zeros(sides.result, sides.gives_complex, precision),
        false => build(&transform, sides, &view, stored, precision),
    });
    Call::new(py, built.transpose().map_err(exception)?, vec![0], &[])
}

/// The transform of nothing but padding.
fn zeros(shape: Vec<usize>, complex: bool, precision: Format) -> ptxfft::Result<Built> {
    let p = Builder::new();
    p.output_to(Array::new(shape, complex), p.constant([], &[0.0]));
    Ok(Built { program: p.build()?, precision, items: 1, inputs: Vec::new(), scalars: Vec::new() })
}

fn build(
    transform: &Transform,
    Sides { mut taken, has_parts, .. }: Sides,
    view: &View,
    (format, complex): (Format, bool),
    precision: Format,
) -> ptxfft::Result<Built> {
    // As one more axis of real numbers, both parts go through one kernel.
    let mut strides = view.strides.clone();
    if has_parts {
        strides = strides.iter().map(|stride| stride.saturating_mul(2)).chain([1]).collect();
        taken.push(2);
    }
    let first = transform.axes.iter().copied().min().unwrap_or(0);
    let batch = (1..=first).rev().find_map(|axes| Batch::along(axes, &taken, &strides));
    let Batch { axes, items, pitch } = batch.unwrap_or(Batch { axes: 0, items: 1, pitch: None });

    let mut input = item(&taken[axes..], &strides[axes..], complex && !has_parts);
    input = pitch.into_iter().fold(input, Array::pitch);
    input = if format == precision { input } else { input.format(format) };

    let p = Builder::new();
    let mut x = p.input_from(input);
    if view.is_conjugated {
        x = if has_parts { x * p.constant([2], &[1.0, -1.0]) } else { x.conj() };
    }
    let y = transform.without_leading(axes).apply(if view.is_negated { -x } else { x });
    p.output_to(Array::new(y.shape(), y.is_complex()), y);
    Ok(Built { program: p.build()?, precision, items, inputs: vec![0], scalars: Vec::new() })
}

/// An axis of length 1 may come with any stride, and gets that of C order.
fn item(shape: &[usize], strides: &[isize], complex: bool) -> Array {
    let stride = |axis: usize| match shape[axis] {
        1 => shape[axis..].iter().fold(1isize, |all, &it| all.saturating_mul(it as isize)),
        _ => strides[axis],
    };
    Array::new(shape, complex).strides(Vec::from_iter((0..shape.len()).map(stride)))
}

impl Batch {
    /// So many leading axes, if they are one.
    fn along(axes: usize, shape: &[usize], strides: &[isize]) -> Option<Self> {
        let long = Vec::from_iter((0..axes).filter(|&axis| shape[axis] > 1));
        let Some(&last) = long.last() else { return Some(Self { axes, items: 1, pitch: None }) };
        let joins = |pair: &[usize]| {
            strides[pair[1]].checked_mul(shape[pair[1]] as isize) == Some(strides[pair[0]])
        };
        let is_one =
            long.windows(2).all(joins) && is_outermost(0, &shape[last..], &strides[last..]);
        let pitch = usize::try_from(strides[last]).ok().filter(|_| is_one)?;
        Some(Self { axes, items: shape[..axes].iter().product(), pitch: Some(pitch) })
    }
}
