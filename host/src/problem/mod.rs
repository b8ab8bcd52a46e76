//! What to compute, as plain data.
//!
//! A problem describes one item: an input array and an output array. The batch is not part of it.
//! A run takes as many items as its data holds, end to end.

mod fft;
mod kind;
mod layout;

pub use fft::{Algorithm, Direction, Fft, Norm};
pub use kind::{Kind, Type};
pub use layout::{Extent, Layout};

use crate::{Error, Result};

/// Turns each matrix of `rows × columns` into one of `columns × rows`. Out of place only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transpose {
    /// The height of the input.
    pub rows: usize,
    /// The width of the input.
    pub columns: usize,
}

/// Moves element i of each line to i with its bits in reverse order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BitReversal {
    /// A power of two.
    pub length: usize,
}

/// Anything that a [`Plan`](crate::Plan) can do.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Problem {
    Fft(Fft),
    Transpose(Transpose),
    BitReversal(BitReversal),
}

impl Problem {
    /// The layouts of one item's input and output, or what is wrong with the problem on any device.
    pub fn layouts(&self) -> Result<[Layout; 2]> {
        let complex = |shape: &[usize]| Layout::new(shape, None, true);
        match *self {
            Self::Fft(ref fft) => fft.layouts(),
            Self::Transpose(Transpose { rows, columns }) => {
                Ok([complex(&[rows, columns])?, complex(&[columns, rows])?])
            }
            Self::BitReversal(BitReversal { length }) => {
                let layout = complex(&[length])?;
                check_power_of_two("bit reversal", length)?;
                Ok([layout.clone(), layout])
            }
        }
    }

    /// Whether the input and the output may be the same memory. Their layouts must be equal.
    pub fn runs_in_place(&self) -> bool {
        !matches!(self, Self::Transpose(_))
            && self.layouts().is_ok_and(|[input, output]| input == output)
    }
}

fn check_power_of_two(operation: &'static str, length: usize) -> Result<()> {
    match length.is_power_of_two() {
        true => Ok(()),
        false => Err(Error::NotPowerOfTwo { operation, length }),
    }
}

macro_rules! problems {
    ($($kind:ident),*) => {$(
        impl From<$kind> for Problem {
            fn from(problem: $kind) -> Self {
                Self::$kind(problem)
            }
        }
    )*};
}
problems!(Fft, Transpose, BitReversal);
