//! Steps with NumPy's types: their conversions, reductions and transforms.

use super::dtype::{Category, Dtype, wider};
use super::graph::{Graph, Op, Step, StepId};
use super::integers::{Integers, Range, too_wide};
use crate::fft::{Sides, Transform};
use ptxfft::Format;
use ptxfft::program::{Map, Reduction};
use pyo3::exceptions::{PyNotImplementedError, PyOverflowError, PyValueError};
use pyo3::prelude::*;

/// What a traced function takes for an array.
#[derive(Clone, Copy, Debug)]
pub struct Array {
    pub step: StepId,
    pub dtype: Dtype,
    /// Whether it is one of Python's own numbers, which take on the precision of the arrays that they meet.
    pub weak: bool,
    /// That of its values, if they are integers.
    pub range: Range,
    /// Whether they are integers of which a float may hold only the nearest.
    pub is_rounded: bool,
}

impl Array {
    pub fn new(step: StepId, dtype: Dtype) -> Self {
        Self { step, dtype, weak: false, range: Range::of(dtype), is_rounded: false }
    }

    pub fn of_integers(Integers { step, range }: Integers, dtype: Dtype) -> Self {
        Self { range, ..Self::new(step, dtype) }
    }

    /// One whose values come from outside, and lie within a range if they are integers.
    pub fn given(dtype: Dtype, range: Range, step: impl FnOnce(Format) -> StepId) -> Self {
        let format = if dtype.is_inexact() { Some(dtype.format) } else { range.format() };
        let step = step(format.unwrap_or(Format::F64));
        Self { range, is_rounded: format.is_none(), ..Self::new(step, dtype) }
    }

    pub fn integers(self) -> Integers {
        Integers { step: self.step, range: self.range }
    }

    pub fn exact(self) -> PyResult<Self> {
        if self.is_rounded { Err(too_wide()) } else { Ok(self) }
    }

    /// The type in which NumPy works on some arrays together.
    pub fn common_dtype(arrays: &[Self]) -> Dtype {
        let dtypes = |weak| arrays.iter().filter(move |it| it.weak == weak).map(|it| it.dtype);
        dtypes(true).fold(dtypes(false).fold(Dtype::BOOL, Dtype::promote), Dtype::promote_weak)
    }
}

impl Graph {
    /// `astype`, which drops an imaginary part.
    pub fn cast(&mut self, x: Array, dtype: Dtype) -> PyResult<Array> {
        let (from, to) = (x.dtype.category(), dtype.category());
        let step = match (from, to) {
            (Category::Bool, Category::Bool) => x.step,
            (_, Category::Bool) => {
                let zero = self.number(0.0);
                self.map(Map::NotEqual, &[x.step, zero], self.steps[x.step].format)
            }
            (Category::Complex, Category::Integer | Category::Float) => {
                let re = self.map(Map::Real, &[x.step], self.steps[x.step].format);
                return self.cast(Array::new(re, Dtype::real(x.dtype.format)), dtype);
            }
            (Category::Float, Category::Integer) => self.truncated(x.step, dtype),
            (_, Category::Integer) => return self.cast_integers(x, dtype),
            (Category::Complex, _) | (_, Category::Float) => self.narrowed(x, dtype.format),
            (_, Category::Complex) => {
                let re = self.narrowed(x, dtype.format);
                self.on_real_axis(re)
            }
        };
        Ok(Array::new(step, dtype))
    }

    fn cast_integers(&mut self, x: Array, dtype: Dtype) -> PyResult<Array> {
        if x.range.is_within(Range::of(dtype)) {
            Ok(Array { dtype, weak: false, ..x })
        } else if x.weak {
            let (value, name) = (x.range.least + x.range.most, dtype.name());
            Err(PyOverflowError::new_err(format!(
                "Python integer {value} out of bounds for {name}"
            )))
        } else if x.range.format().is_none() && !x.is_rounded && dtype.bits() < 64 {
            Ok(Array::new(self.wrap(x.step, dtype, Format::F64).step, dtype))
        } else {
            Ok(Array::of_integers(self.wrapped(x.integers(), dtype)?, dtype))
        }
    }

    /// Short integers wrap round, as NumPy's do on the usual processors. For the others NumPy warns of a
    /// value that is out of range, and has no rule.
    fn truncated(&mut self, x: StepId, dtype: Dtype) -> StepId {
        let format = wider(self.steps[x].format, Format::F32);
        let whole = self.map(Map::Trunc, &[x], format);
        let whole = self.without_negative_zero(whole, format);
        if dtype.bits() < 32 { self.wrap(whole, dtype, format).step } else { whole }
    }

    /// A plan in single precision rounds doubles as it loads them, and must not round them once more.
    fn narrowed(&mut self, x: Array, format: Format) -> StepId {
        let is_double = self.steps[x.step].format == Format::F64 && !x.weak;
        match is_double && format.bytes() < Format::F32.bytes() {
            true => {
                let kept = self.plain_map(Map::Copy, &[x.step], Format::F64);
                self.rounded(kept, format)
            }
            false => self.rounded(x.step, format),
        }
    }

    /// The axes stay, with length 1. A sum or a mean may be given the type to work in.
    pub fn reduce(
        &mut self,
        how: Reduction,
        x: Array,
        axes: Vec<usize>,
        dtype: Option<Dtype>,
    ) -> PyResult<Array> {
        let mut shape = self.steps[x.step].shape.clone();
        let count: usize =
            axes.iter().map(|&axis| std::mem::replace(&mut shape[axis], 1)).product();
        let dtype = dtype.unwrap_or(match how {
            Reduction::Sum => x.dtype.summed(),
            Reduction::Mean => x.dtype.inexact_or_double(),
            _ => x.dtype,
        });
        let (x, name) = (self.cast(x, dtype)?.exact()?, how.name());
        if dtype.complex && !how.adds() || how == Reduction::Mean && !dtype.is_inexact() {
            return Err(PyNotImplementedError::new_err(format!("{name} in {}", dtype.name())));
        } else if count == 0 && !how.adds() {
            return Err(PyValueError::new_err(format!("an empty array has no {name}")));
        }
        let (own, complex) = (self.steps[x.step].format, dtype.complex);
        let mut reduced = |format| {
            let (op, operands) = (Op::Reduce(how, axes.clone()), vec![x.step]);
            self.add(Step { op, operands, shape: shape.clone(), complex, format })
        };
        match how {
            Reduction::Max | Reduction::Min => Ok(Array { step: reduced(own), ..x }),
            Reduction::ArgMax | Reduction::ArgMin => {
                let range = Range::around([count as f64 - 1.0]);
                let step = reduced(wider(own, range.exact_format()?));
                Ok(Array::of_integers(Integers { step, range }, Dtype::INT64))
            }
            Reduction::Mean if count == 0 => {
                let (zero, nan) = (reduced(dtype.format), self.number(f64::NAN));
                Ok(Array::new(self.map(Map::Multiply, &[zero, nan], dtype.format), dtype))
            }
            _ if dtype.is_inexact() => Ok(Array::new(reduced(dtype.format), dtype)),
            _ => {
                let range = Range::around(x.range.ends().map(|end| end * count as f64));
                let step = reduced(range.exact_format()?);
                self.cast(Array::of_integers(Integers { step, range }, dtype.summed()), dtype)
            }
        }
    }

    /// A transform along some axes, with SciPy's types.
    pub fn transform(&mut self, x: Array, transform: Transform) -> PyResult<Array> {
        let Sides { result: shape, has_parts, gives_complex: complex, .. } =
            transform.sides(&self.steps[x.step].shape, x.dtype.complex)?;
        let format = wider(x.dtype.inexact_or_double().format, Format::F32);
        let x = self.cast(x, Dtype { format, ..x.dtype })?.step;
        let operands = vec![if has_parts { x } else { self.without_zero_part(x) }];
        let step =
            self.add(Step { op: Op::Transform(transform), operands, shape, complex, format });
        Ok(Array::new(step, Dtype { format, complex }))
    }
}
