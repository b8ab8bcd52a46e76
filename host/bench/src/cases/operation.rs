//! What a case computes, and in which precision.

use clap::ValueEnum;
use ptxfft::{Kind, Type};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Precision {
    F32,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Operation {
    C2c,
    R2c,
    C2r,
    Dct1,
    Dct2,
    Dct3,
    Dct4,
    Dst1,
    Dst2,
    Dst3,
    Dst4,
    Transpose,
    Bitrev,
    Conv,
    Fir,
    Blur,
    Propagate,
    Spectrogram,
    Welch,
    Channelize,
}

/// The transforms of the full and the random suite, each with the bits of its longest length.
pub const FAMILIES: [(Operation, Precision, u32); 3] = [
    (Operation::C2c, Precision::F32, 26),
    (Operation::C2c, Precision::F64, 25),
    (Operation::R2c, Precision::F32, 26),
];

impl Precision {
    pub fn bytes(self) -> usize {
        match self {
            Self::F32 => size_of::<f32>(),
            Self::F64 => size_of::<f64>(),
        }
    }
}

impl Operation {
    /// Only a transform has one.
    pub fn kind(self) -> Option<Kind> {
        Some(match self {
            Self::C2c => Kind::Complex,
            Self::R2c | Self::C2r => Kind::Real,
            Self::Dct1 => Kind::Cosine(Type::I),
            Self::Dct2 => Kind::Cosine(Type::II),
            Self::Dct3 => Kind::Cosine(Type::III),
            Self::Dct4 => Kind::Cosine(Type::IV),
            Self::Dst1 => Kind::Sine(Type::I),
            Self::Dst2 => Kind::Sine(Type::II),
            Self::Dst3 => Kind::Sine(Type::III),
            Self::Dst4 => Kind::Sine(Type::IV),
            _ => return None,
        })
    }

    /// Whether it is a workload, with work around its transforms.
    pub fn is_signal(self) -> bool {
        self.signal_class().is_some()
    }

    pub fn signal_class(self) -> Option<&'static str> {
        Some(match self {
            Self::Conv => "conv",
            Self::Fir => "fir",
            Self::Blur => "blur",
            Self::Propagate => "propagate",
            Self::Spectrogram => "spectrogram",
            Self::Welch => "welch",
            Self::Channelize => "channelize",
            _ => return None,
        })
    }
}
