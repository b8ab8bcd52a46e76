//! What to compute, as plain data.
//!
//! A problem describes one item: an array of complex values in C order. The batch is not part of it.
//! A run takes as many items as its data holds, end to end.

use crate::{Error, Result};

/// Far beyond any card's memory, and small enough that no index or byte count overflows.
const MOST_ELEMENTS: u64 = 1 << 40;

/// A complex-to-complex discrete Fourier transform.
///
/// ```
/// # use ptxfft::{Fft, Norm};
/// let columns = Fft::new([1080, 1920]).axes([0]).inverse().norm(Norm::Ortho);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fft {
    pub(crate) shape: Vec<usize>,
    pub(crate) axes: Vec<usize>,
    pub(crate) direction: Direction,
    pub(crate) norm: Norm,
    pub(crate) algorithm: Algorithm,
}

/// The sign of the exponent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Direction {
    /// `y[k] = Σ x[j]·exp(-2πi·j·k/N)`.
    #[default]
    Forward,
    /// `y[k] = Σ x[j]·exp(+2πi·j·k/N)`.
    Inverse,
}

/// Which direction is scaled, as in NumPy. N is the product of the transformed lengths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Norm {
    /// The inverse is divided by N.
    #[default]
    Backward,
    /// Both directions are divided by √N.
    Ortho,
    /// The forward transform is divided by N.
    Forward,
}

/// Which kernels do the work. The CPU back end has none, and always uses rustfft.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Algorithm {
    /// Mixed radix, in one launch for whatever fits a block.
    #[default]
    Fused,
    /// The textbook: bit reversal, then a launch for each level. Powers of two only.
    Radix2,
}

impl Fft {
    /// The unscaled forward transform over every axis of `shape`.
    pub fn new(shape: impl Into<Vec<usize>>) -> Self {
        let shape = shape.into();
        let (direction, norm, algorithm) = Default::default();
        Self { axes: (0..shape.len()).collect(), shape, direction, norm, algorithm }
    }

    /// Transforms only these axes. Their order does not matter.
    pub fn axes(self, axes: impl Into<Vec<usize>>) -> Self {
        Self { axes: axes.into(), ..self }
    }

    /// Makes it the inverse transform.
    pub fn inverse(self) -> Self {
        self.direction(Direction::Inverse)
    }

    /// Sets the direction.
    pub fn direction(self, direction: Direction) -> Self {
        Self { direction, ..self }
    }

    /// Sets the scaling.
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }

    /// Chooses the kernels.
    pub fn algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// What the result is multiplied by.
    pub(crate) fn scale(&self) -> f64 {
        let points = self.axes.iter().map(|&axis| self.shape[axis]).product::<usize>() as f64;
        match (self.norm, self.direction) {
            (Norm::Ortho, _) => points.sqrt().recip(),
            (Norm::Backward, Direction::Inverse) | (Norm::Forward, Direction::Forward) => {
                points.recip()
            }
            _ => 1.0,
        }
    }

    fn check_axes(&self) -> Result<()> {
        for (position, &axis) in self.axes.iter().enumerate() {
            let rank = self.shape.len();
            let &length = self.shape.get(axis).ok_or(Error::NoSuchAxis { axis, rank })?;
            if self.axes[..position].contains(&axis) {
                return Err(Error::RepeatedAxis { axis });
            }
            if self.algorithm == Algorithm::Radix2 {
                check_power_of_two("the radix-2 algorithm", length)?;
            }
        }
        Ok(())
    }
}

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
    /// The elements of one item, or what is wrong with the problem on any device.
    pub fn item_len(&self) -> Result<usize> {
        match self {
            Self::Fft(fft) => elements(&fft.shape).and_then(|len| fft.check_axes().map(|()| len)),
            Self::Transpose(Transpose { rows, columns }) => elements(&[*rows, *columns]),
            Self::BitReversal(BitReversal { length }) => elements(&[*length])
                .and_then(|len| check_power_of_two("bit reversal", len).map(|()| len)),
        }
    }

    /// Whether the input and the output may be the same memory.
    pub fn runs_in_place(&self) -> bool {
        !matches!(self, Self::Transpose(_))
    }
}

fn elements(shape: &[usize]) -> Result<usize> {
    if shape.contains(&0) {
        return Err(Error::EmptyShape { shape: shape.to_vec() });
    }
    let product = shape.iter().try_fold(1usize, |product, &length| product.checked_mul(length));
    let product = product.filter(|&product| product as u64 <= MOST_ELEMENTS);
    product.ok_or_else(|| Error::ShapeTooLarge { shape: shape.to_vec() })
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
