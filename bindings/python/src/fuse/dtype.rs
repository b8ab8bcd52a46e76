//! NumPy 2's types of element, and its rules for mixing them.

use crate::names::{all_dtypes, dtype, loaded};
use ptxfft::Format;
use pyo3::exceptions::PyNotImplementedError;
use pyo3::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dtype {
    pub format: Format,
    pub complex: bool,
}

/// Each holds the values of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Category {
    Bool,
    Integer,
    Float,
    Complex,
}

const SIGNED: [Format; 4] = [Format::I8, Format::I16, Format::I32, Format::I64];
const UNSIGNED: [Format; 4] = [Format::U8, Format::U16, Format::U32, Format::U64];

impl Dtype {
    pub const BOOL: Self = Self::real(Format::BOOL);
    pub const INT8: Self = Self::real(Format::I8);
    pub const INT64: Self = Self::real(Format::I64);
    pub const FLOAT32: Self = Self::real(Format::F32);
    pub const FLOAT64: Self = Self::real(Format::F64);
    pub const COMPLEX128: Self = Self { format: Format::F64, complex: true };

    pub const fn real(format: Format) -> Self {
        Self { format, complex: false }
    }

    pub fn named(name: &str) -> PyResult<Self> {
        let found = all_dtypes().find(|(known, _)| *known == name);
        let found = found.map(|(_, (format, complex))| Self { format, complex });
        found.ok_or_else(|| PyNotImplementedError::new_err(format!("an array of {name}")))
    }

    /// An input or a result may also be of PyTorch's `complex32`, which no step has.
    pub fn stored(name: &str) -> PyResult<Self> {
        loaded(name)
            .map(|(format, complex)| Self { format, complex })
            .or_else(|_| Self::named(name))
    }

    pub fn name(self) -> &'static str {
        dtype(self.format, self.complex)
    }

    pub fn category(self) -> Category {
        match self.format {
            _ if self.complex => Category::Complex,
            Format::BOOL => Category::Bool,
            format if SIGNED.contains(&format) || self.is_unsigned() => Category::Integer,
            _ => Category::Float,
        }
    }

    pub fn is_inexact(self) -> bool {
        self.category() >= Category::Float
    }

    pub fn is_unsigned(self) -> bool {
        UNSIGNED.contains(&self.format)
    }

    pub fn bits(self) -> i32 {
        8 * self.format.bytes() as i32
    }

    /// The smallest that holds the values of both, as far as any does.
    pub fn promote(self, other: Self) -> Self {
        let [narrow, wide] =
            if self.bits() <= other.bits() { [self, other] } else { [other, self] };
        match (narrow.category(), wide.category()) {
            _ if self == other => self,
            (Category::Bool, _) => wide,
            (_, Category::Bool) => narrow,
            (Category::Integer, Category::Integer) => promote_integers(narrow, wide),
            _ => {
                let format = wider(self.inexact().format, other.inexact().format);
                Self { format, complex: self.complex || other.complex }
            }
        }
    }

    /// The same with one of Python's own numbers, which raises its category but not its precision.
    pub fn promote_weak(self, weak: Self) -> Self {
        match (self.category(), weak.category()) {
            (own, other) if own >= other => self,
            (Category::Float, _) => Self { format: wider(self.format, Format::F32), complex: true },
            _ => weak,
        }
    }

    /// The type in which a function such as the sine takes it.
    pub fn inexact(self) -> Self {
        match self.bits() {
            _ if self.is_inexact() => self,
            8 => Self::real(Format::F16),
            16 => Self::FLOAT32,
            _ => Self::FLOAT64,
        }
    }

    /// The type in which a quotient, a mean or a transform takes it.
    pub fn inexact_or_double(self) -> Self {
        if self.is_inexact() { self } else { Self::FLOAT64 }
    }

    /// That of a sum.
    pub fn summed(self) -> Self {
        match self {
            _ if self.is_inexact() => self,
            _ if self.is_unsigned() => Self::real(Format::U64),
            _ => Self::INT64,
        }
    }
}

fn promote_integers(narrow: Dtype, wide: Dtype) -> Dtype {
    if narrow.is_unsigned() == wide.is_unsigned() {
        return wide;
    }
    let [unsigned, signed] = if narrow.is_unsigned() { [narrow, wide] } else { [wide, narrow] };
    let holds_both = |it: &Dtype| it.bits() > unsigned.bits() && it.bits() >= signed.bits();
    SIGNED.map(Dtype::real).into_iter().find(holds_both).unwrap_or(Dtype::FLOAT64)
}

/// The format of floats that holds those of two.
pub fn wider(first: Format, second: Format) -> Format {
    match (first, second) {
        _ if first == second => first,
        (Format::F64, _) | (_, Format::F64) => Format::F64,
        _ => Format::F32,
    }
}
