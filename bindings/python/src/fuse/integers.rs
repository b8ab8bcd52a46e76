//! Integer arithmetic in floats. The range of each value shows which precision holds it exactly, and whether
//! it may wrap round as NumPy's integers do.

use super::dtype::Dtype;
use super::graph::{Graph, StepId};
use ptxfft::Format;
use ptxfft::program::Map;
use pyo3::exceptions::PyNotImplementedError;
use pyo3::prelude::*;

/// A product of two 32-bit integers is taken in two parts, of which one factor has so many bits.
const HALF_WORD: Dtype = Dtype::real(Format::U16);

/// A step whose values are whole numbers within a range.
#[derive(Clone, Copy, Debug)]
pub struct Integers {
    pub step: StepId,
    pub range: Range,
}

#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub least: f64,
    pub most: f64,
}

impl Range {
    pub const TRUTH: Self = Self { least: 0.0, most: 1.0 };

    /// That of a type. One of floats has no ends.
    pub fn of(dtype: Dtype) -> Self {
        let count = 2f64.powi(dtype.bits());
        match dtype {
            Dtype::BOOL => Self::TRUTH,
            _ if dtype.is_inexact() => Self::around([f64::NEG_INFINITY, f64::INFINITY]),
            _ if dtype.is_unsigned() => Self::around([0.0, count - 1.0]),
            _ => Self::around([-count / 2.0, count / 2.0 - 1.0]),
        }
    }

    /// The least that has these values, and 0.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let widen = |it: Self, value| Self { least: it.least.min(value), most: it.most.max(value) };
        values.into_iter().fold(Self { least: 0.0, most: 0.0 }, widen)
    }

    pub fn ends(self) -> [f64; 2] {
        [self.least, self.most]
    }

    pub fn is_within(self, other: Self) -> bool {
        other.least <= self.least && self.most <= other.most
    }

    /// The narrower format that holds each of its values, if either does.
    pub fn format(self) -> Option<Format> {
        let digits = [(Format::F32, f32::MANTISSA_DIGITS), (Format::F64, f64::MANTISSA_DIGITS)];
        let holds = |&(_, digits): &(_, u32)| self.most.max(-self.least) < 2f64.powi(digits as i32);
        digits.into_iter().find(holds).map(|(format, _)| format)
    }

    pub fn exact_format(self) -> PyResult<Format> {
        self.format().ok_or_else(too_wide)
    }
}

pub fn too_wide() -> PyErr {
    PyNotImplementedError::new_err(
        "work on integers that may pass 2**53 (convert them to int32 or to floats first)",
    )
}

impl Graph {
    /// A sum, a difference or a product in a type of integers.
    pub fn arithmetic(
        &mut self,
        map: Map,
        a: Integers,
        b: Integers,
        dtype: Dtype,
    ) -> PyResult<Integers> {
        if map == Map::Multiply && dtype.bits() == 32 && range_of(map, a, b).format().is_none() {
            let low = self.wrapped(b, HALF_WORD)?;
            let high = self.unwrapped(Map::Subtract, b, low)?;
            // This product has 16 bits of zeros at its end, so a float holds it too.
            let step = self.map(map, &[a.step, high.step], Format::F64);
            let (high, low) = (self.wrap(step, dtype, Format::F64), self.unwrapped(map, a, low)?);
            return self.arithmetic(Map::Add, high, low, dtype);
        }
        let exact = self.unwrapped(map, a, b)?;
        self.wrapped(exact, dtype)
    }

    /// As a type of integers holds them.
    pub fn wrapped(&mut self, value: Integers, dtype: Dtype) -> PyResult<Integers> {
        if value.range.is_within(Range::of(dtype)) {
            return Ok(value);
        }
        let both = Range::around([value.range.ends(), Range::of(dtype).ends()].concat());
        Ok(self.wrap(value.step, dtype, both.exact_format()?))
    }

    /// Whole numbers of any size, modulo the count of a type's values. The format must hold those.
    pub fn wrap(&mut self, x: StepId, dtype: Dtype, format: Format) -> Integers {
        let (count, range) = (2f64.powi(dtype.bits()), Range::of(dtype));
        let [share, down, most] = [count.recip(), -count, range.most].map(|it| self.number(it));
        let laps = self.map(Map::Multiply, &[x, share], format);
        let laps = self.map(Map::Floor, &[laps], format);
        let mut step = self.map(Map::MultiplyAdd, &[laps, down, x], format);
        if !dtype.is_unsigned() {
            let is_over = self.map(Map::Less, &[most, step], format);
            step = self.map(Map::MultiplyAdd, &[is_over, down, step], format);
        }
        Integers { step, range }
    }

    fn unwrapped(&mut self, map: Map, a: Integers, b: Integers) -> PyResult<Integers> {
        let range = range_of(map, a, b);
        let all = Range::around([a.range.ends(), b.range.ends(), range.ends()].concat());
        let format = all.exact_format()?;
        let mut step = self.map(map, &[a.step, b.step], format);
        if map == Map::Multiply && all.least < 0.0 {
            step = self.without_negative_zero(step, format);
        }
        Ok(Integers { step, range })
    }

    /// Integers have none, and a quotient or an angle would show it.
    pub fn without_negative_zero(&mut self, x: StepId, format: Format) -> StepId {
        let zero = self.number(0.0);
        self.map(Map::Add, &[x, zero], format)
    }
}

fn range_of(map: Map, a: Integers, b: Integers) -> Range {
    let at_corner = |x: f64, y: f64| match map {
        Map::Add => x + y,
        Map::Subtract => x - y,
        _ => x * y,
    };
    Range::around(a.range.ends().into_iter().flat_map(|x| b.range.ends().map(|y| at_corner(x, y))))
}
