//! NumPy's element-wise functions, in terms of the library's maps.

use super::arrays::Array;
use super::dtype::{Category, Dtype, wider};
use super::graph::{Graph, StepId};
use super::integers::{Integers, Range, too_wide};
use ptxfft::Format;
use ptxfft::program::Map;
use pyo3::exceptions::{PyNotImplementedError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use std::f64::consts::{LN_2, PI};

/// One call, and the graph that it adds to.
pub struct Ufunc<'a> {
    graph: &'a mut Graph,
    name: &'a str,
}

type Rule = fn(&mut Ufunc, &[Array]) -> PyResult<Array>;

/// Each with its number of operands.
pub const UFUNCS: &[(&str, usize, Rule)] = &[
    ("add", 2, |f, x| f.arithmetic(Map::Add, x)),
    ("subtract", 2, |f, x| f.arithmetic(Map::Subtract, x)),
    ("multiply", 2, |f, x| f.arithmetic(Map::Multiply, x)),
    ("divide", 2, |f, x| f.map(Map::Divide, x, Array::common_dtype(x).inexact_or_double())),
    ("remainder", 2, |f, x| f.divide_with_remainder(x).map(|[_, remainder]| remainder)),
    ("floor_divide", 2, |f, x| f.divide_with_remainder(x).map(|[quotient, _]| quotient)),
    ("power", 2, |f, x| f.power(x)),
    ("positive", 1, |f, x| f.numeric(x[0])),
    ("negative", 1, |f, x| f.negative(x[0])),
    ("absolute", 1, |f, x| f.absolute(x[0])),
    ("fabs", 1, |f, x| f.of_reals(x).and_then(|f| f.inexact(Map::Abs, x))),
    ("sign", 1, |f, x| f.sign(x[0])),
    ("square", 1, |f, x| f.at_least_int8(x[0]).and_then(|x| f.arithmetic(Map::Multiply, &[x, x]))),
    ("reciprocal", 1, |f, x| f.reciprocal(x[0])),
    ("minimum", 2, |f, x| f.choice(Map::Minimum, None, x)),
    ("maximum", 2, |f, x| f.choice(Map::Maximum, None, x)),
    ("clip", 3, |f, x| f.clip(x)),
    ("where", 3, |f, x| f.choice(Map::Where, Some(x[0]), &x[1..])),
    ("floor", 1, |f, x| f.whole(Map::Floor, x[0])),
    ("trunc", 1, |f, x| f.whole(Map::Trunc, x[0])),
    ("ceil", 1, |f, x| f.ceil(x[0])),
    ("rint", 1, |f, x| f.inexact(Map::Rint, x)),
    ("less", 2, |f, x| f.compare(Map::Less, x[0], x[1])),
    ("less_equal", 2, |f, x| f.compare(Map::LessEqual, x[0], x[1])),
    ("greater", 2, |f, x| f.compare(Map::Less, x[1], x[0])),
    ("greater_equal", 2, |f, x| f.compare(Map::LessEqual, x[1], x[0])),
    ("equal", 2, |f, x| f.compare(Map::Equal, x[0], x[1])),
    ("not_equal", 2, |f, x| f.compare(Map::NotEqual, x[0], x[1])),
    ("isnan", 1, |f, x| f.is_nan(x[0])),
    ("isfinite", 1, |f, x| f.is_finite(x[0])),
    ("logical_and", 2, |f, x| f.logic(Map::Multiply, x)),
    ("logical_or", 2, |f, x| f.logic(Map::Maximum, x)),
    ("logical_xor", 2, |f, x| f.logic(Map::NotEqual, x)),
    ("logical_not", 1, |f, x| f.not(x[0])),
    ("bitwise_and", 2, |f, x| f.of_truths(x)?.logic(Map::Multiply, x)),
    ("bitwise_or", 2, |f, x| f.of_truths(x)?.logic(Map::Maximum, x)),
    ("bitwise_xor", 2, |f, x| f.of_truths(x)?.logic(Map::NotEqual, x)),
    ("invert", 1, |f, x| f.of_truths(x)?.not(x[0])),
    ("real", 1, |f, x| f.part(Map::Real, x[0])),
    ("imag", 1, |f, x| f.part(Map::Imag, x[0])),
    ("conjugate", 1, |f, x| f.at_least_int8(x[0]).and_then(|x| f.part(Map::Conjugate, x))),
    ("angle", 1, |f, x| f.angle(x[0])),
    ("hypot", 2, |f, x| f.hypot(x)),
    ("sqrt", 1, |f, x| f.inexact(Map::Sqrt, x)),
    ("exp", 1, |f, x| f.inexact(Map::Exp, x)),
    ("log", 1, |f, x| f.inexact(Map::Log, x)),
    ("log10", 1, |f, x| f.inexact(Map::Log10, x)),
    ("log2", 1, |f, x| f.log2(x[0])),
    ("sin", 1, |f, x| f.inexact(Map::Sin, x)),
    ("cos", 1, |f, x| f.inexact(Map::Cos, x)),
    ("tan", 1, |f, x| f.inexact(Map::Tan, x)),
    ("arcsin", 1, |f, x| f.inexact(Map::Arcsin, x)),
    ("arccos", 1, |f, x| f.inexact(Map::Arccos, x)),
    ("arctan", 1, |f, x| f.inexact(Map::Arctan, x)),
    ("arctan2", 2, |f, x| f.inexact(Map::Arctan2, x)),
    ("sinh", 1, |f, x| f.inexact(Map::Sinh, x)),
    ("cosh", 1, |f, x| f.inexact(Map::Cosh, x)),
    ("tanh", 1, |f, x| f.inexact(Map::Tanh, x)),
    ("deg2rad", 1, |f, x| f.of_reals(x)?.times(x[0], PI / 180.0)),
    ("rad2deg", 1, |f, x| f.of_reals(x)?.times(x[0], 180.0 / PI)),
];

pub fn apply(graph: &mut Graph, name: &str, operands: &[Array]) -> PyResult<Array> {
    let is_it =
        |&&(known, arity, _): &&(&str, usize, Rule)| (known, arity) == (name, operands.len());
    let (.., rule) =
        UFUNCS.iter().find(is_it).ok_or(PyNotImplementedError::new_err(name.to_owned()))?;
    if graph.common_shape(&steps(operands)).is_none() {
        let shapes: Vec<_> = operands.iter().map(|x| &graph.steps[x.step].shape).collect();
        let message = format!("operands could not be broadcast together with shapes {shapes:?}");
        return Err(PyValueError::new_err(message));
    }
    rule(&mut Ufunc { graph, name }, operands)
}

fn steps(arrays: &[Array]) -> Vec<StepId> {
    arrays.iter().map(|x| x.step).collect()
}

/// The type in which a function of floats takes its operands.
fn inexact_dtype(x: &[Array]) -> Dtype {
    let smallest = x.iter().filter(|x| !x.weak).map(|x| x.dtype.inexact()).reduce(Dtype::promote);
    match (Array::common_dtype(x), smallest) {
        (common, Some(smallest)) if !common.is_inexact() && x.iter().all(|x| !x.weak) => smallest,
        (common, _) => common.inexact(),
    }
}

/// What the rules are made of.
impl Ufunc<'_> {
    fn unsupported(&self, dtype: Dtype) -> PyErr {
        PyNotImplementedError::new_err(format!("{} of {}", self.name, dtype.name()))
    }

    fn of_reals(&mut self, x: &[Array]) -> PyResult<&mut Self> {
        let dtype = Array::common_dtype(x);
        if dtype.complex { Err(self.unsupported(dtype)) } else { Ok(self) }
    }

    fn of_truths(&mut self, x: &[Array]) -> PyResult<&mut Self> {
        let dtype = Array::common_dtype(x);
        if dtype == Dtype::BOOL { Ok(self) } else { Err(self.unsupported(dtype)) }
    }

    fn numeric(&self, x: Array) -> PyResult<Array> {
        let refusal = || PyTypeError::new_err(format!("NumPy has no {} of booleans", self.name));
        (x.dtype != Dtype::BOOL).then_some(x).ok_or_else(refusal)
    }

    fn at_least_int8(&mut self, x: Array) -> PyResult<Array> {
        self.graph.cast(x, if x.dtype == Dtype::BOOL { Dtype::INT8 } else { x.dtype })
    }

    fn cast_all(&mut self, x: &[Array], dtype: Dtype) -> PyResult<Vec<Array>> {
        x.iter().map(|&x| self.graph.cast(x, dtype)).collect()
    }

    /// One of Python's own numbers.
    fn number(&mut self, value: f64) -> Array {
        let dtype = if value.fract() == 0.0 { Dtype::INT64 } else { Dtype::FLOAT64 };
        let range = Range::around([value]);
        Array { weak: true, range, ..Array::new(self.graph.number(value), dtype) }
    }

    /// The format that holds the values of them all.
    fn format_of(&self, x: &[Array]) -> Format {
        x.iter().map(|x| self.graph.steps[x.step].format).fold(Format::F32, wider)
    }

    /// A map in a type of floats.
    fn map(&mut self, map: Map, x: &[Array], dtype: Dtype) -> PyResult<Array> {
        let complex = map.result_is_complex(&vec![dtype.complex; x.len()]);
        let complex = complex.ok_or_else(|| self.unsupported(dtype))?;
        let operands = steps(&self.cast_all(x, dtype)?);
        Ok(Array::new(self.graph.map(map, &operands, dtype.format), Dtype { complex, ..dtype }))
    }

    fn inexact(&mut self, map: Map, x: &[Array]) -> PyResult<Array> {
        self.map(map, x, inexact_dtype(x))
    }

    fn times(&mut self, x: Array, factor: f64) -> PyResult<Array> {
        let factor = self.number(factor);
        self.map(Map::Multiply, &[x, factor], x.dtype.inexact())
    }
}

/// The rules.
impl Ufunc<'_> {
    fn arithmetic(&mut self, map: Map, x: &[Array]) -> PyResult<Array> {
        let dtype = Array::common_dtype(x);
        match (dtype.category(), map) {
            (Category::Bool, Map::Add) => self.logic(Map::Maximum, x),
            (Category::Bool, Map::Multiply) => self.logic(map, x),
            (Category::Bool, _) => self.numeric(x[0]),
            (Category::Integer, _) => {
                let x = self.cast_all(x, dtype)?;
                let result = self.graph.arithmetic(map, x[0].integers(), x[1].integers(), dtype)?;
                Ok(Array::of_integers(result, dtype))
            }
            _ => self.map(map, x, dtype),
        }
    }

    fn negative(&mut self, x: Array) -> PyResult<Array> {
        if self.numeric(x)?.dtype.is_inexact() {
            return self.inexact(Map::Negative, &[x]);
        }
        let zero = self.number(0.0);
        self.arithmetic(Map::Subtract, &[zero, x])
    }

    fn absolute(&mut self, x: Array) -> PyResult<Array> {
        if x.dtype.is_inexact() {
            return self.inexact(Map::Abs, &[x]);
        }
        let range = Range::around(x.range.ends().map(f64::abs));
        let step = self.graph.map(Map::Abs, &[x.step], range.exact_format()?);
        Ok(Array::of_integers(self.graph.wrapped(Integers { step, range }, x.dtype)?, x.dtype))
    }

    fn sign(&mut self, x: Array) -> PyResult<Array> {
        let [zero, one, minus_one] = [0.0, 1.0, -1.0].map(|value| self.number(value));
        let is_zero = self.compare(Map::Equal, self.numeric(x)?, zero)?;
        let unit = if x.dtype.complex {
            let magnitude = self.absolute(x)?;
            let step = self.graph.map(Map::Unscale, &[x.step, magnitude.step], x.dtype.format);
            Array::new(step, x.dtype)
        } else if x.dtype.is_unsigned() {
            self.graph.cast(one, x.dtype)?
        } else {
            let is_positive = self.compare(Map::Less, zero, x)?;
            let is_negative = self.compare(Map::Less, x, zero)?;
            // What is neither, and not zero, is NaN.
            let rest = if x.dtype.is_inexact() { x } else { self.graph.cast(zero, x.dtype)? };
            let below = self.choice(Map::Where, Some(is_negative), &[minus_one, rest])?;
            self.choice(Map::Where, Some(is_positive), &[one, below])?
        };
        self.choice(Map::Where, Some(is_zero), &[zero, unit])
    }

    fn reciprocal(&mut self, x: Array) -> PyResult<Array> {
        match x.dtype.is_inexact() {
            true => Ok(Array::new(self.graph.reciprocal(x.step, x.dtype.format), x.dtype)),
            false => Err(self.unsupported(x.dtype)),
        }
    }

    fn power(&mut self, x: &[Array]) -> PyResult<Array> {
        let dtype = Array::common_dtype(x);
        if dtype.is_inexact() {
            return self.map(Map::Power, x, dtype);
        }
        let dtype = if dtype == Dtype::BOOL { Dtype::INT8 } else { dtype };
        let (x, one) = (self.cast_all(x, dtype)?, self.number(1.0));
        let exponent = self.graph.as_number(x[1].step).ok_or_else(|| self.unsupported(dtype))?;
        if exponent < 0.0 {
            return Err(PyValueError::new_err(
                "Integers to negative integer powers are not allowed.",
            ));
        } else if exponent == 0.0 {
            let is_itself = self.compare(Map::Equal, x[0].exact()?, x[0])?;
            return self.graph.cast(is_itself, dtype);
        }
        let exponent = exponent as u64;
        (0..=exponent.ilog2()).rev().try_fold(self.graph.cast(one, dtype)?, |power, bit| {
            let square = self.arithmetic(Map::Multiply, &[power, power])?;
            let is_set = exponent >> bit & 1 == 1;
            if is_set { self.arithmetic(Map::Multiply, &[square, x[0]]) } else { Ok(square) }
        })
    }

    /// Integers give 0 for a divisor of 0.
    fn divide_with_remainder(&mut self, x: &[Array]) -> PyResult<[Array; 2]> {
        let dtype = Array::common_dtype(x);
        let dtype = if dtype == Dtype::BOOL { Dtype::INT8 } else { dtype };
        let x = self.of_reals(x)?.cast_all(x, dtype)?;
        let range =
            Range::around(x.iter().flat_map(|x| x.range.ends()).flat_map(|end| [end, -end]));
        let twice = Range::around([2.0 * range.most]);
        let format = if dtype.is_inexact() { dtype.format } else { twice.exact_format()? };
        let (graph, [a, b], wide) =
            (&mut *self.graph, [x[0].step, x[1].step], wider(format, Format::F32));
        let remainder = graph.map(Map::Remainder, &[a, b], wide);
        let multiple = graph.map(Map::Subtract, &[a, remainder], wide);
        let quotient = graph.map(Map::Divide, &[multiple, b], wide);
        let quotient = graph.map(Map::Rint, &[quotient], format);
        if dtype.is_inexact() {
            // A remainder is infinite only where the divisor is, and the quotient is just below 0.
            let [most, minus_one] = [f64::INFINITY, -1.0].map(|it| graph.number(it));
            let size = graph.map(Map::Abs, &[remainder], wide);
            let is_infinite = graph.map(Map::Equal, &[size, most], wide);
            let quotient = graph.map(Map::Where, &[is_infinite, minus_one, quotient], format);
            let infinite = graph.map(Map::Divide, &[a, b], format);
            let quotient = graph.map(Map::Where, &[b, quotient, infinite], format);
            return Ok([quotient, graph.rounded(remainder, format)].map(|it| Array::new(it, dtype)));
        }
        let [quotient, remainder] = [quotient, remainder].map(|step| {
            let (zero, step) = (graph.number(0.0), graph.without_negative_zero(step, format));
            graph.map(Map::Where, &[b, step, zero], format)
        });
        let range = if dtype.is_unsigned() { x[0].range } else { range };
        let quotient = graph.wrapped(Integers { step: quotient, range }, dtype)?;
        let remainder = Integers { step: remainder, range: x[1].range };
        Ok([quotient, remainder].map(|it| Array::of_integers(it, dtype)))
    }

    /// A map that gives one of two operands, and may take a condition before them.
    fn choice(&mut self, map: Map, condition: Option<Array>, x: &[Array]) -> PyResult<Array> {
        let dtype = Array::common_dtype(x);
        if condition.is_none() {
            self.of_reals(x)?;
        }
        let x = self.cast_all(x, dtype)?;
        let condition = condition.map(|it| self.graph.cast(it, Dtype::BOOL)).transpose()?;
        let operands = [steps(condition.as_slice()), steps(&x)].concat();
        let step = self.graph.map(map, &operands, self.format_of(&x));
        let range = Range::around(x.iter().flat_map(|x| x.range.ends()));
        Ok(Array { range, is_rounded: x.iter().any(|x| x.is_rounded), ..Array::new(step, dtype) })
    }

    fn clip(&mut self, x: &[Array]) -> PyResult<Array> {
        let values = self.graph.cast(x[0], Array::common_dtype(x))?;
        let raised = self.choice(Map::Maximum, None, &[values, x[1]])?;
        self.choice(Map::Minimum, None, &[raised, x[2]])
    }

    fn whole(&mut self, map: Map, x: Array) -> PyResult<Array> {
        if x.dtype.is_inexact() { self.inexact(map, &[x]) } else { Ok(x) }
    }

    fn ceil(&mut self, x: Array) -> PyResult<Array> {
        let maps = [Map::Negative, Map::Floor, Map::Negative];
        maps.into_iter().try_fold(x, |x, map| self.whole(map, x))
    }

    /// Integers are compared as they are, which is right unless both may have been rounded.
    fn compare(&mut self, map: Map, a: Array, b: Array) -> PyResult<Array> {
        let (dtype, is_wide) =
            (Array::common_dtype(&[a, b]), |x: Array| x.range.format().is_none());
        let step = if a.dtype.is_inexact() || b.dtype.is_inexact() {
            self.map(map, &[a, b], dtype)?.step
        } else if a.is_rounded && is_wide(b) || b.is_rounded && is_wide(a) {
            return Err(too_wide());
        } else {
            self.graph.map(map, &[a.step, b.step], self.format_of(&[a, b]))
        };
        Ok(Array::new(step, Dtype::BOOL))
    }

    fn is_nan(&mut self, x: Array) -> PyResult<Array> {
        let x = self.graph.cast(x, x.dtype.inexact())?;
        self.compare(Map::NotEqual, x, x)
    }

    fn is_finite(&mut self, x: Array) -> PyResult<Array> {
        let difference = self.inexact(Map::Subtract, &[x, x])?;
        self.not(difference)
    }

    fn logic(&mut self, map: Map, x: &[Array]) -> PyResult<Array> {
        let truths = steps(&self.cast_all(x, Dtype::BOOL)?);
        Ok(Array::new(self.graph.map(map, &truths, Format::F32), Dtype::BOOL))
    }

    fn not(&mut self, x: Array) -> PyResult<Array> {
        let zero = self.number(0.0);
        self.compare(Map::Equal, x, zero)
    }

    /// The real part, the imaginary part or the conjugate.
    fn part(&mut self, map: Map, x: Array) -> PyResult<Array> {
        match map {
            _ if x.dtype.complex => self.inexact(map, &[x]),
            Map::Imag => {
                let step = self.graph.map(map, &[x.step], Format::F32);
                Ok(Array::of_integers(Integers { step, range: Range::TRUTH }, x.dtype))
            }
            _ => Ok(x),
        }
    }

    /// NumPy takes that of a real value as `arctan2(0, x)`, in which a boolean becomes a double.
    fn angle(&mut self, x: Array) -> PyResult<Array> {
        self.map(
            Map::Angle,
            &[x],
            if x.dtype == Dtype::BOOL { Dtype::FLOAT64 } else { x.dtype.inexact() },
        )
    }

    fn hypot(&mut self, x: &[Array]) -> PyResult<Array> {
        let dtype = inexact_dtype(x);
        let x = self.of_reals(x)?.cast_all(x, dtype)?;
        let point = self.graph.complex(x[0].step, x[1].step);
        Ok(Array::new(self.graph.map(Map::Abs, &[point], dtype.format), dtype))
    }

    fn log2(&mut self, x: Array) -> PyResult<Array> {
        let dtype = x.dtype.inexact();
        let natural = self.map(Map::Log, &[x], dtype.promote(Dtype::FLOAT32))?;
        let scaled = self.times(natural, LN_2.recip())?;
        self.graph.cast(scaled, dtype)
    }
}
