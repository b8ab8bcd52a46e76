//! The choices that a convolution leaves to its user.

use std::ops::Range;

/// Which part of the result is kept, for a signal of n values and a filter of m.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Mode {
    /// All n + m − 1 values.
    #[default]
    Full,
    /// The n in the middle.
    ///
    /// They start at index (m − 1) div 2 of the full result. Unlike SciPy's, this mode keeps an axis along which
    /// the signal is broadcast.
    Same,
    /// The |n − m| + 1 that no padding reaches.
    ///
    /// The same array must be the longer along every convolved axis where neither has length 1.
    Valid,
    /// The signal repeats, and n values come out. The filter is no longer than the signal.
    Circular,
}

impl Mode {
    /// The part of the full convolution that is kept, for a signal of `n` values and a filter of `m`.
    /// What lies beyond a circular one's is added to its start.
    pub fn kept(self, n: usize, m: usize) -> Range<usize> {
        let overlap = m.saturating_sub(1);
        match self {
            Self::Full => 0..n.saturating_add(overlap),
            Self::Same => overlap / 2..n.saturating_add(overlap / 2),
            Self::Valid => n.saturating_sub(1).min(overlap)..n.max(m),
            Self::Circular => 0..n,
        }
    }
}

/// What is done with the two spectra.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Operation {
    /// Their product.
    #[default]
    Convolve,
    /// The product with the filter's conjugate, as in `scipy.signal.correlate`.
    Correlate,
    /// That product over its magnitude, or 0 where either spectrum holds only rounding. It is circular.
    PhaseCorrelate,
}

/// How the result is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Whichever of `Whole` and `Blocks` looks cheaper.
    #[default]
    Cheapest,
    /// All at once, padded to a fast length. A circular length is padded only if it has a prime
    /// factor above 31, and that of a phase correlation never.
    Whole,
    /// In blocks, by overlap-save. The CPU takes any axes, and a GPU one, or two unless the mode is circular.
    /// It is `Whole` for anything else, for a phase correlation, and if the filter is too large for a block.
    Blocks,
    /// By direct sums, so that no NaN and no rounding of a large value reaches beyond the filter. Its time
    /// grows with the product of the two sizes. It is `Whole` for a phase correlation.
    Direct,
}
