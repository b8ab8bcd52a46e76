//! Where the elements of an input or an output lie, and how they are rounded to its format.

use super::reference::indices;
use crate::support::Precision;
use bytemuck::{bytes_of, pod_read_unaligned};
use ptxfft::program::{Array, Stored};
use ptxfft::{Bool, Complex, Format, bf16, f16};
use std::ops::Range;

/// Evaluates an expression in which `$N` is the type of a format's numbers.
macro_rules! with_number {
    ($format:expr, $N:ident => $body:expr) => {
        with_number!(
            $format, $N => $body,
            U8: u8, I8: i8, U16: u16, I16: i16, U32: u32, I32: i32, U64: u64, I64: i64,
            F32: f32, F64: f64, BOOL: ptxfft::Bool, F16: ptxfft::f16, BF16: ptxfft::bf16
        )
    };
    ($format:expr, $N:ident => $body:expr, $($name:ident: $type:ty),*) => {
        match $format {
            $(ptxfft::Format::$name => {
                type $N = $type;
                $body
            })*
            other => unreachable!("{other:?}"),
        }
    };
}
pub(super) use with_number;

/// The same as an [`Array`].
#[derive(Clone, Debug, PartialEq)]
pub struct Storage {
    pub shape: Vec<usize>,
    pub complex: bool,
    pub format: Format,
    pub strides: Vec<isize>,
    pub pitch: usize,
}

impl Storage {
    /// In C order, with no gaps.
    pub fn dense(shape: &[usize], complex: bool, format: Format) -> Self {
        let after = |axis: usize| shape[axis..].iter().product::<usize>();
        let strides = (1..=shape.len()).map(|axis| after(axis) as isize).collect();
        Self { shape: shape.to_vec(), complex, format, strides, pitch: after(0) }
    }

    pub fn of(Stored { layout, .. }: &Stored, precision: Precision) -> Self {
        let format = layout.extent.format.unwrap_or(precision.format());
        let dense = Self::dense(&layout.shape, layout.extent.complex, format);
        Self { strides: layout.strides.clone(), pitch: layout.extent.pitch, ..dense }
    }

    /// It leaves out what goes without saying, so that the defaults are checked too.
    pub fn array(&self, precision: Precision) -> Array {
        let mut array = Array::new(self.shape.clone(), self.complex);
        if self.format != precision.format() {
            array = array.format(self.format);
        }
        match *self == Self::dense(&self.shape, self.complex, self.format) {
            true => array,
            false => array.strides(self.strides.clone()).pitch(self.pitch),
        }
    }

    /// From an item's first element in memory to just past its last.
    pub fn span(&self) -> usize {
        1 + self.reaches().map(isize::unsigned_abs).sum::<usize>()
    }

    /// Whether its items lie apart, and each axis steps over all that those of smaller stride cover.
    pub fn may_be_an_output(&self) -> bool {
        let mut axes: Vec<_> = self.strides.iter().zip(self.reaches()).collect();
        axes.sort_by_key(|(stride, reach)| (stride.abs(), reach.abs()));
        let covered = axes.into_iter().try_fold(1, |covered, (stride, reach)| {
            (stride.abs() >= covered).then_some(covered + reach.abs())
        });
        covered.is_some_and(|span| self.pitch >= span as usize)
    }

    pub fn element_bytes(&self) -> usize {
        self.format.bytes() << usize::from(self.complex)
    }

    /// The least memory that holds a batch.
    pub fn bytes(&self, batch: usize) -> usize {
        ((batch - 1) * self.pitch + self.span()) * self.element_bytes()
    }

    /// The bytes of each element of a batch, in C order.
    pub fn places(&self, batch: usize) -> Vec<Range<usize>> {
        let origin = -self.reaches().map(|reach| reach.min(0)).sum::<isize>();
        let place = |index: Vec<isize>| {
            origin + index.iter().zip(&self.strides).map(|(at, stride)| at * stride).sum::<isize>()
        };
        let (item, size) = (Vec::from_iter(indices(&self.shape).map(place)), self.element_bytes());
        let starts = (0..batch).flat_map(|number| {
            item.iter().map(move |&place| (number * self.pitch + place as usize) * size)
        });
        starts.map(|start| start..start + size).collect()
    }

    /// The element in these bytes. A truth value is its byte.
    pub fn decode(&self, bytes: &[u8]) -> Complex<f64> {
        let mut parts = bytes.chunks(self.format.bytes()).map(
            |bytes| with_number!(self.format, N => Number::widen(pod_read_unaligned::<N>(bytes))),
        );
        Complex::new(parts.next().unwrap(), parts.next().unwrap_or(0.0))
    }

    /// Fills the bytes of an element with numbers.
    pub fn encode(&self, bytes: &mut [u8], mut number: impl FnMut() -> f64) {
        for bytes in bytes.chunks_mut(self.format.bytes()) {
            with_number!(self.format, N => bytes.copy_from_slice(bytes_of(&N::nearest(number()))));
        }
    }

    /// From the first element along each axis to the last.
    fn reaches(&self) -> impl Iterator<Item = isize> {
        self.shape.iter().zip(&self.strides).map(|(&length, stride)| (length as isize - 1) * stride)
    }
}

/// What a number becomes in a format, other than that of truth values.
pub fn rounded(number: f64, format: Format) -> f64 {
    with_number!(format, N => Number::widen(N::nearest(number)))
}

trait Number {
    fn widen(self) -> f64;
    fn nearest(number: f64) -> Self;
}

macro_rules! numbers {
    ($($($type:ty),*: $widen:expr, $nearest:expr;)*) => {$($(
        impl Number for $type {
            fn widen(self) -> f64 {
                $widen(self)
            }

            fn nearest(number: f64) -> Self {
                $nearest(number)
            }
        }
    )*)*};
}

numbers! {
    u8, i8, u16, i16, u32, i32, f32, f64: f64::from, |number| number as Self;
    u64, i64: |number| number as f64, |number| number as Self;
    f16, bf16: f64::from, |number| Self::from_f64(to_digits(number, Self::MANTISSA_DIGITS, Self::MIN_EXP));
}

impl Number for Bool {
    fn widen(self) -> f64 {
        self.0.into()
    }

    fn nearest(number: f64) -> Self {
        Self(number as u8)
    }
}

/// Rounds once, which `half` does not always do from an `f64`.
fn to_digits(number: f64, digits: u32, least_exponent: i32) -> f64 {
    let exponent = (number.abs().to_bits() >> 52) as i32 - 1022;
    let step = 2f64.powi(exponent.max(least_exponent) - digits as i32);
    (number / step).round_ties_even() * step
}
