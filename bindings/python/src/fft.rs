//! SciPy's Fourier, cosine and sine transforms, as operations on a program's values.

use crate::error::exception;
use crate::names::{self, DTYPES, named};
use ptxfft::program::Value;
use ptxfft::{Direction, Fft, Kind, Norm, Type};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use std::ops::Range;

/// The fields of `ptxfft._problem.Problem`.
#[derive(FromPyObject)]
pub struct Problem {
    kind: String,
    r#type: i64,
    inverse: bool,
    norm: String,
    orthogonalize: Option<bool>,
    conjugates_spectrum: bool,
    axes: Vec<usize>,
    lengths: Vec<usize>,
}

/// A transform along some axes, whatever the lengths of the others.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Transform {
    kind: Kind,
    direction: Direction,
    norm: Norm,
    orthogonalize: Option<bool>,
    conjugates_spectrum: bool,
    pub axes: Vec<usize>,
    /// Those of the signal along each of the axes.
    lengths: Vec<usize>,
}

/// What a transform makes of an array of some shape.
pub struct Sides {
    /// The part of the array that it reads.
    pub taken: Vec<usize>,
    pub result: Vec<usize>,
    /// Whether the array's elements are complex, and their two parts are transformed apart.
    pub has_parts: bool,
    pub gives_complex: bool,
}

/// A factor for the elements within a range along an axis, and another for the rest.
pub struct Weights {
    pub axis: usize,
    pub within: Range<usize>,
    pub inside: f64,
    pub outside: f64,
}

impl Transform {
    pub fn new(problem: Problem) -> PyResult<Self> {
        let Problem { orthogonalize, conjugates_spectrum, axes, lengths, .. } = problem;
        let of_type = |name| match problem.r#type {
            number @ 1..=4 => Ok(Type::ALL[number as usize - 1]),
            other => Err(PyValueError::new_err(format!(
                "invalid {name} type {other}; it must be 1, 2, 3 or 4"
            ))),
        };
        let kind = match problem.kind.as_str() {
            "cosine" => Kind::Cosine(of_type("DCT")?),
            "sine" => Kind::Sine(of_type("DST")?),
            other => named("the kind", other, &[("complex", Kind::Complex), ("real", Kind::Real)])?,
        };
        let norms =
            [("backward", Norm::Backward), ("ortho", Norm::Ortho), ("forward", Norm::Forward)];
        let norm = named("the norm", &problem.norm, &norms)?;
        let direction = if problem.inverse { Direction::Inverse } else { Direction::Forward };
        if axes.len() != lengths.len() {
            return Err(PyValueError::new_err("a transform needs a length for each axis"));
        }
        Ok(Self { kind, direction, norm, orthogonalize, conjugates_spectrum, axes, lengths })
    }

    fn is_trigonometric(&self) -> bool {
        matches!(self.kind, Kind::Cosine(_) | Kind::Sine(_))
    }

    /// The same for an array without its first axes, which it leaves alone.
    pub fn without_leading(&self, count: usize) -> Self {
        Self { axes: self.axes.iter().map(|axis| axis - count).collect(), ..self.clone() }
    }

    /// It also checks the transform.
    pub fn sides(&self, given: &[usize], complex: bool) -> PyResult<Sides> {
        if let Some(axis) = self.axes.iter().find(|&&axis| axis >= given.len()) {
            return Err(PyValueError::new_err(format!("shape {given:?} has no axis {axis}")));
        }
        let [input, output] = self.fft().layouts().map_err(exception)?;
        let (mut taken, mut result) = (given.to_vec(), given.to_vec());
        for &axis in &self.axes {
            (taken[axis], result[axis]) = (given[axis].min(input.shape[axis]), output.shape[axis]);
        }
        let has_parts = complex && self.is_trigonometric();
        if complex && !input.extent.complex && !has_parts {
            return Err(PyTypeError::new_err("x must be a real sequence"));
        }
        Ok(Sides { taken, result, has_parts, gives_complex: output.extent.complex || has_parts })
    }

    /// The transform of a value, which is first padded or cut to fit.
    pub fn apply<'p>(&self, x: Value<'p>) -> Value<'p> {
        if self.is_trigonometric() && x.is_complex() {
            return self.apply(x.re()).with_im(self.apply(x.im()));
        }
        // Only one side of a Hermitian transform is complex, and that is its spectrum.
        let conjugated =
            |z: Value<'p>| if self.conjugates_spectrum && z.is_complex() { z.conj() } else { z };
        let (asked, run) = (self.fft(), self.fft().norm(self.norm_to_run()));
        let y = conjugated(run.apply(conjugated(x)));
        if run == asked { y } else { y * (asked.scale() / run.scale()) }
    }

    /// Its adjoint is the opposite transform with the same scale, between the first weights and the second.
    ///
    /// Those correct for the elements that a transform counts twice: the bins that stand for their mirror
    /// images too, and all but an end of some cosine and sine transforms that are not made orthogonal.
    pub fn adjoint(&self) -> (Self, [Vec<Weights>; 2]) {
        let is_forward = self.direction == Direction::Forward;
        let direction = if is_forward { Direction::Inverse } else { Direction::Forward };
        let norm = match self.norm {
            Norm::Backward => Norm::Forward,
            Norm::Ortho => Norm::Ortho,
            Norm::Forward => Norm::Backward,
        };
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for (&axis, &n) in self.axes.iter().zip(&self.lengths) {
            // The elements that count twice, and whether this transform gives them or takes them.
            let (within, gives, takes) = match self.kind {
                Kind::Real if self.axes.last() == Some(&axis) => {
                    (1..n.div_ceil(2), is_forward, !is_forward)
                }
                _ if self.norm_to_run() == Norm::Ortho => continue,
                Kind::Cosine(Type::I) => (1..n - 1, true, true),
                Kind::Cosine(own @ (Type::II | Type::III))
                | Kind::Sine(own @ (Type::II | Type::III)) => {
                    let gives = (own == Type::II) == is_forward;
                    (
                        if matches!(self.kind, Kind::Cosine(_)) { 1..n } else { 0..n - 1 },
                        gives,
                        !gives,
                    )
                }
                _ => continue,
            };
            // The formula of a cosine or a sine transform has a factor of 2 of its own.
            let outside = if self.kind == Kind::Real { 1.0 } else { 2.0 };
            if gives {
                before.push(Weights {
                    axis,
                    within: within.clone(),
                    inside: outside / 2.0,
                    outside,
                });
            }
            if takes {
                after.push(Weights {
                    axis,
                    within,
                    inside: 2.0 / outside,
                    outside: outside.recip(),
                });
            }
        }
        (Self { direction, norm, ..self.clone() }, [before, after])
    }

    /// The library's transform, with a length of 1 along the other axes up to its last.
    fn fft(&self) -> Fft {
        let mut shape = vec![1; self.axes.iter().max().map_or(0, |last| last + 1)];
        self.axes.iter().zip(&self.lengths).for_each(|(&axis, &length)| shape[axis] = length);
        Fft::of(self.kind, shape).axes(&*self.axes).direction(self.direction).norm(self.norm)
    }

    /// The library orthogonalises under `Ortho`, and only then.
    fn norm_to_run(&self) -> Norm {
        match (self.orthogonalize, self.norm, self.direction) {
            (Some(true), ..) => Norm::Ortho,
            (Some(false), Norm::Ortho, Direction::Forward) => Norm::Backward,
            (Some(false), Norm::Ortho, Direction::Inverse) => Norm::Forward,
            _ => self.norm,
        }
    }
}

/// The part of an array that a transform reads, and the result's shape and dtype. `dtype` is the one that the
/// array is computed in.
#[pyfunction]
pub fn describe_fft(
    problem: Problem,
    shape: Vec<usize>,
    dtype: &str,
) -> PyResult<(Vec<usize>, Vec<usize>, &'static str)> {
    let (format, complex) = named("the dtype", dtype, &DTYPES)?;
    let sides = Transform::new(problem)?.sides(&shape, complex)?;
    Ok((sides.taken, sides.result, names::dtype(format, sides.gives_complex)))
}
