//! A Fourier, cosine or sine transform along some axes.

use crate::{Error, Result};

/// The longest transform along one axis. With Bluestein's padding, its positions still fit 31 bits.
pub(crate) const LONGEST: usize = 1 << 28;

/// The transform of a node. Its lengths are those of the node's signal: the real side, if it has one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Transform {
    /// Which transform it is.
    pub kind: Kind,
    /// Their order matters only in that a real transform halves the last.
    pub axes: Vec<usize>,
    /// Whether it is the inverse.
    pub direction: Direction,
    /// Which direction is scaled.
    pub norm: Norm,
}

/// Which transform is taken along each axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Complex to complex.
    #[default]
    Complex,
    /// Real values to the half of their spectrum that the other half mirrors. The inverse goes back,
    /// and ignores the imaginary parts that a real signal's spectrum cannot have.
    Real,
    /// The discrete cosine transform, real to real, as `scipy.fft.dctn` defines it.
    Cosine(Type),
    /// The discrete sine transform, real to real, as `scipy.fft.dstn` defines it.
    Sine(Type),
}

/// The type of a cosine or sine transform. The inverse of II is III, and the others are their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs, clippy::upper_case_acronyms)]
pub enum Type {
    I,
    #[default]
    II,
    III,
    IV,
}

/// A transform, or the one that undoes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Direction {
    /// For a Fourier transform, `y[k] = Σ x[j]·exp(-2πi·j·k/N)`.
    #[default]
    Forward,
    /// For a Fourier transform, `y[k] = Σ x[j]·exp(+2πi·j·k/N)`.
    Inverse,
}

/// Which direction is scaled, as in SciPy. N is the product of the transformed lengths. For a cosine
/// or sine transform each counts as 2n, but as 2(n − 1) for DCT-I and 2(n + 1) for DST-I.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Norm {
    /// The inverse is divided by N.
    #[default]
    Backward,
    /// Both directions are divided by √N, and a cosine or sine transform is made orthogonal.
    Ortho,
    /// The forward transform is divided by N.
    Forward,
}

impl Transform {
    /// The unscaled forward transform along these axes.
    pub fn new(kind: Kind, axes: impl Into<Vec<usize>>) -> Self {
        Self { kind, axes: axes.into(), direction: Direction::Forward, norm: Norm::Backward }
    }

    /// Makes it the inverse transform.
    pub fn inverse(self) -> Self {
        Self { direction: Direction::Inverse, ..self }
    }

    /// Sets the scaling.
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }

    /// The axis along which a real transform keeps half of the spectrum.
    pub fn halved_axis(&self) -> Option<usize> {
        self.axes.last().copied().filter(|_| self.kind == Kind::Real)
    }

    /// Whether it goes from half of a spectrum to real values.
    pub fn gives_reals(&self) -> bool {
        (self.kind, self.direction) == (Kind::Real, Direction::Inverse)
    }

    /// What the result is multiplied by, for a signal of this shape.
    pub fn scale(&self, signal: &[usize]) -> f64 {
        let lengths = self.axes.iter().filter_map(|&axis| signal.get(axis));
        let gain: f64 = lengths.map(|&length| self.kind.round_trip_gain(length as f64)).product();
        match (self.norm, self.direction) {
            (Norm::Ortho, _) => gain.sqrt().recip(),
            (Norm::Backward, Direction::Inverse) | (Norm::Forward, Direction::Forward) => {
                gain.recip()
            }
            _ => 1.0,
        }
    }

    pub(crate) fn check(&self, signal: &[usize]) -> Result<()> {
        if self.kind == Kind::Real && self.axes.is_empty() {
            return Err(Error::NoAxisToHalve);
        }
        Error::check_axes(&self.axes, signal.len())?;
        self.axes.iter().try_for_each(|&axis| match signal[axis] {
            length if length > LONGEST => {
                Err(Error::TooLong { length, limit: LONGEST, holder: "a transform" })
            }
            1 if self.kind == Kind::Cosine(Type::I) => Err(Error::TooShortForDct1 { axis }),
            _ => Ok(()),
        })
    }
}

impl Type {
    /// In the order of their numbers.
    pub const ALL: [Self; 4] = [Self::I, Self::II, Self::III, Self::IV];

    /// The type that undoes this one, but for a factor.
    pub fn inverse(self) -> Self {
        match self {
            Self::II => Self::III,
            Self::III => Self::II,
            own => own,
        }
    }
}

impl Kind {
    /// What an unscaled transform and its inverse multiply a line of this length by.
    fn round_trip_gain(self, length: f64) -> f64 {
        match self {
            Self::Complex | Self::Real => length,
            Self::Cosine(Type::I) => 2.0 * (length - 1.0),
            Self::Sine(Type::I) => 2.0 * (length + 1.0),
            Self::Cosine(_) | Self::Sine(_) => 2.0 * length,
        }
    }
}
