//! What the numbers of a stream are, and what they stand for.

pub use gpu_kernels::sample::Format;

use crate::{Error, Result, Sample};
use gpu_kernels::sample::Encoding;

/// A number stands for `number·scale`, or for `(number − zero)·scale` if it is unsigned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Samples {
    /// The type of each real number.
    pub format: Format,
    /// Whether a sample is two numbers: I, and then Q.
    pub complex: bool,
    /// The unsigned number that stands for zero.
    pub zero: f32,
    /// What a step of 1 stands for.
    pub scale: f64,
}

impl Samples {
    /// Those of a type, at [`full_scale`](Self::full_scale).
    pub fn of<S: Sample>() -> Self {
        Self::full_scale(S::FORMAT, S::COMPLEX)
    }

    /// Integers whose range stands for −1 to 1, or floats and truth values as they are.
    ///
    /// A signed integer of b bits is divided by 2^(b − 1). So is an unsigned one, once its zero is subtracted. That
    /// is 127.5 for `u8`, 32767.5 for `u16`, and 2^(b − 1) for the wider ones.
    pub fn full_scale(format: Format, complex: bool) -> Self {
        let (zero, steps) = match format {
            Format::U8 => (127.5, 128.0),
            Format::I8 => (0.0, 128.0),
            Format::U16 => (32767.5, 32768.0),
            Format::I16 => (0.0, 32768.0),
            Format::U32 => (2147483648.0, 2147483648.0),
            Format::I32 => (0.0, 2147483648.0),
            Format::U64 => (9223372036854775808.0, 9223372036854775808.0),
            Format::I64 => (0.0, 9223372036854775808.0),
            _ => (0.0, 1.0),
        };
        Self { format, complex, zero, scale: 1.0 / steps }
    }

    /// Numbers that stand for themselves.
    pub fn unscaled(format: Format, complex: bool) -> Self {
        Self { format, complex, zero: 0.0, scale: 1.0 }
    }

    /// What a kernel needs to read them. It leaves the scale to a window or a filter.
    pub fn encoding(self) -> Encoding {
        Encoding { format: self.format, zero: self.zero }
    }

    pub(crate) fn check(self) -> Result<()> {
        Error::check_finite("the samples' zero and scale", &[self.zero.into(), self.scale])
    }
}
