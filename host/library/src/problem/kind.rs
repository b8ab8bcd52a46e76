//! The families of transforms.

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
    pub(crate) fn round_trip_gain(self, length: f64) -> f64 {
        match self {
            Self::Complex | Self::Real => length,
            Self::Cosine(Type::I) => 2.0 * (length - 1.0),
            Self::Sine(Type::I) => 2.0 * (length + 1.0),
            Self::Cosine(_) | Self::Sine(_) => 2.0 * length,
        }
    }
}
