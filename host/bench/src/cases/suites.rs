//! The lists of cases.

use super::case::Case;
use super::operation::{FAMILIES, Operation, Precision};
use super::random;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Suite {
    /// A few cases of each kind, in under a minute.
    Quick,
    /// Complex transforms in both precisions and real ones in f32, of every class, convolution and radio, and small work: 228 cases.
    Full,
    /// 110 cases that the full suite does not have, drawn from --seed: transforms, small batches, views and convolutions.
    Random,
}

const QUICK: &str = "256 1024 4096 16384 360 1001 6000 64x64 256x64 128x128 512x512 1024x1024 2048x2048 \
    1009 65536 r2c:4096 r2c:256x256 transpose:4096x4096 bitrev:16777216 f64:1024 f64:3000 f64:64x64 \
    conv:256x64 fir:257 propagate:128x128 spectrogram:1024 welch:1024 channelize:256";

const SIGNAL: &str = "conv:256 conv:1024 conv:4096 conv:8192 conv:32x32 conv:64x64 conv:128x128 conv:256x64 \
    spectrogram:256 spectrogram:1024 spectrogram:4096 welch:1024 fir:257 blur:1080x1920 channelize:256 \
    propagate:128x128";

const SMALL_WORK: &str = "1024@1 4096@1 512x512@1";

/// The shapes of the full suite, besides the powers of two.
const SHAPES: &str = "100 360 1000 1001 1200 1536 2187 3125 3000 4199 6000 7429 10000 15625 \
    44100 48000 100000 1000000 17 31 61 127 251 509 1009 2039 4093 8191 16381 65537 1000003 \
    32x32 64x64 100x100 128x128 256x64 256x256 512x512 1024x1024 2048x2048 4096x4096 1080x1920 \
    32x32x32 64x64x64 128x128x128 256x256x256";

impl Suite {
    pub fn cases(self, seed: u64) -> Vec<Case> {
        match self {
            Self::Quick => parse(QUICK).collect(),
            Self::Full => FAMILIES
                .into_iter()
                .flat_map(full)
                .chain(parse(SIGNAL))
                .chain(parse(SMALL_WORK))
                .collect(),
            Self::Random => random::cases(seed, &Self::Full.cases(seed)),
        }
    }
}

fn full(
    (operation, precision, most_bits): (Operation, Precision, u32),
) -> impl Iterator<Item = Case> {
    let powers = (3..=most_bits).map(|bits| vec![1 << bits]);
    let shapes = powers.chain(parse(SHAPES).map(|case| case.shape));
    shapes.map(move |shape| Case::new(operation, precision, shape))
}

fn parse(names: &str) -> impl Iterator<Item = Case> {
    names.split_whitespace().map(|name| name.parse().expect("a suite lists valid cases"))
}
