//! The numbers that plans take and give.

use crate::{Complex, Format};
use bytemuck::Pod;
use gpu_kernels::number::Bool;
use half::{bf16, f16};
use std::fmt::Debug;

/// What an input or a buffer holds: a [`Number`], or a `Complex` of two.
pub trait Sample: Pod + Debug + Send + Sync + sealed::Sealed {
    /// The type of its numbers.
    const FORMAT: Format;
    /// Whether it has an imaginary part.
    const COMPLEX: bool;
}

/// An integer of 8, 16, 32 or 64 bits, a [`Bool`], [`f16`](struct@f16), [`bf16`], `f32` or `f64`.
pub trait Number: Sample {}

/// What a result holds: a real or a complex value, in either precision.
pub trait Element: Sample {
    /// Its precision.
    type Real: Real;
}

/// `f32` or `f64`: the precision of a plan and its data.
pub trait Real:
    gpu_std::Real + rustfft_nd::Precision + slice_loops::Loops + Number + Element<Real = Self>
{
}
impl Real for f32 {}
impl Real for f64 {}

/// Memory is sized by a sample's format, so no other type may claim one.
mod sealed {
    pub trait Sealed {}
}

macro_rules! numbers {
    ($($type:ty: $format:ident),*) => {$(
        impl sealed::Sealed for $type {}
        impl Number for $type {}
        impl Sample for $type {
            const FORMAT: Format = Format::$format;
            const COMPLEX: bool = false;
        }
    )*

        /// The type that has a format.
        pub(crate) fn type_name(format: Format) -> &'static str {
            match format {
                $(Format::$format => stringify!($type),)*
                _ => "an unknown type",
            }
        }
    };
}
numbers!(
    u8: U8, i8: I8, u16: U16, i16: I16, u32: U32, i32: I32, u64: U64, i64: I64,
    Bool: BOOL, f16: F16, bf16: BF16, f32: F32, f64: F64
);

impl<N: Number> sealed::Sealed for Complex<N> {}

impl<N: Number> Sample for Complex<N> {
    const FORMAT: Format = N::FORMAT;
    const COMPLEX: bool = true;
}

impl Element for f32 {
    type Real = Self;
}

impl Element for f64 {
    type Real = Self;
}

impl<T: Real> Element for Complex<T> {
    type Real = T;
}

/// A complex value in another precision.
pub fn cast<From: Real, To: Real>(value: Complex<From>) -> Complex<To> {
    Complex::new(To::narrow(value.re.widen()), To::narrow(value.im.widen()))
}
