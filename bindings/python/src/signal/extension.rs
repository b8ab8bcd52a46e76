//! What lies beyond the ends of a signal, under the names of SciPy's `upfirdn`.

use super::lines::{Lines, length, lined_up, shape_with};
use crate::fuse::Call;
use crate::names::named;
use ptxfft::Complex;
use ptxfft::program::{Builder, Edge, IntoValue, Value};
use pyo3::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Extension {
    Constant(Complex<f64>),
    Wrap,
    Edge,
    /// On along the line through the last two samples.
    Smooth,
    /// On along the line through the first and the last.
    Line,
    /// Mirrored about a point just beyond the last sample.
    Symmetric,
    Antisymmetric,
    /// Mirrored about the last sample.
    Reflect,
    Antireflect,
}

/// The fields of `ptxfft.signal._rows.Margins`.
#[derive(Clone, FromPyObject)]
pub struct Margins {
    extension: String,
    /// The samples that it adds at each end, and the zeros that follow.
    width: usize,
    zeros: usize,
}

impl Margins {
    pub fn around<'p>(&self, p: &'p Builder, x: Value<'p>, axis: usize) -> PyResult<Value<'p>> {
        let extension = Extension::named(&self.extension, Complex::ZERO)?;
        Ok(extension.of(p, x, axis, [self.width; 2]).pad(axis, 0, self.zeros))
    }
}

/// The run that copies lines with their margins.
#[pyfunction]
pub fn call_of_margins(py: Python, lines: Lines, margins: Margins) -> PyResult<Call> {
    lines.call(py, |item| margins.around(item.p, item.inputs[0], item.axis))
}

impl Extension {
    pub fn named(name: &str, constant: Complex<f64>) -> PyResult<Self> {
        let extensions = [
            ("constant", Self::Constant(constant)),
            ("wrap", Self::Wrap),
            ("edge", Self::Edge),
            ("smooth", Self::Smooth),
            ("line", Self::Line),
            ("symmetric", Self::Symmetric),
            ("antisymmetric", Self::Antisymmetric),
            ("reflect", Self::Reflect),
            ("antireflect", Self::Antireflect),
        ];
        named("the extension", name, &extensions)
    }

    /// `x` with so many more samples before an axis, and after it.
    pub fn of<'p>(
        self,
        p: &'p Builder,
        mut x: Value<'p>,
        axis: usize,
        [mut before, mut after]: [usize; 2],
    ) -> Value<'p> {
        let n = length(x, axis);
        let period = match self {
            Self::Constant(Complex::ZERO) => return x.pad(axis, before, after),
            Self::Wrap => {
                return x.window(axis, -(before as isize), before + n + after, Edge::Wrap);
            }
            Self::Smooth | Self::Line | Self::Reflect | Self::Antireflect if n == 1 => {
                return Self::Edge.of(p, x, axis, [before, after]);
            }
            Self::Symmetric | Self::Antisymmetric => Some(n),
            Self::Reflect | Self::Antireflect => Some(n - 1),
            _ => None,
        };
        // A mirror image is no longer than its original. Whole periods end where the next mirror stands.
        let mut reached = n;
        while before + after > 0 {
            let most = period.map_or(usize::MAX, |it| (reached - (n - it)) / it * it);
            let (left, right, inner) = (before.min(most), after.min(most), x);
            x = inner.pad(axis, left, right);
            if left > 0 {
                let start = self.beyond(p, inner.flip(axis), axis, left).flip(axis);
                x = x + start.pad(axis, 0, reached + right);
            }
            if right > 0 {
                x = x + self.beyond(p, inner, axis, right).pad(axis, left + reached, 0);
            }
            (before, after, reached) = (before - left, after - right, left + reached + right);
        }
        x
    }

    /// So many samples after the last.
    fn beyond<'p>(self, p: &'p Builder, x: Value<'p>, axis: usize, count: usize) -> Value<'p> {
        let (n, backwards) = (length(x, axis), x.flip(axis));
        let back = |from: usize, count: usize| backwards.slice(axis, from..from + count);
        let line = |run: usize| {
            let steps = lined_up((p.index(count) + 1.0) / run as f64, x, axis);
            back(0, 1) + (back(0, 1) - back(run, 1)).scale(steps)
        };
        let samples = match self {
            Self::Constant(value) if x.is_complex() => value.beside(x),
            Self::Constant(value) => value.re.beside(x),
            Self::Wrap => x.window(axis, 0, count, Edge::Wrap),
            Self::Edge => back(0, 1),
            Self::Smooth => line(1),
            Self::Line => line(n.saturating_sub(1)),
            Self::Symmetric => back(0, count),
            Self::Antisymmetric => -back(0, count),
            Self::Reflect => back(1, count),
            Self::Antireflect => back(0, 1).scale(2.0) - back(1, count),
        };
        samples.broadcast(shape_with(x, axis..axis + 1, &[count]))
    }
}
