//! What the user may choose about a picture.

use crate::chart::Layout;
use anyhow::{Context, Result, ensure};
use std::str::FromStr;

const DEFAULT_SIZE: [usize; 2] = [1200, 800];

/// Less has no room for the labels.
const LEAST_SIZE: [usize; 2] = [480, 320];

/// This has room for 4096 bins. Drawing takes about 12 bytes a pixel.
const MOST_PIXELS_A_SIDE: usize = 5000;

/// No `f64` power lies further from 0 dB.
const MOST_DECIBELS: f64 = 3300.0;

/// The options of a picture.
#[derive(clap::Args, Clone, Debug, Default, PartialEq)]
pub struct Style {
    /// A picture's size in pixels, from 480x320 to 5000x5000 [default: 1200x800].
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[usize; 2]>,

    /// The levels that a picture spans, in dB, such as -100,-20 [default: from the noise to the peak].
    ///
    /// By default a waterfall reaches down to the level that 2% of its pixels lie below, from 6 to 120 dB under the
    /// peak. A spectrum reaches down to its lowest bin, but at most 40 dB under its lowest 2% and 200 dB under the
    /// peak. Levels outside the range are drawn at its ends.
    #[arg(long, value_name = "LOW,HIGH", value_parser = parse_range, allow_hyphen_values = true)]
    range: Option<[f64; 2]>,

    /// A picture's title.
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
}

impl Style {
    /// The most rows and columns that a waterfall shows without merging any.
    pub fn cells(&self) -> [usize; 2] {
        let plot = Layout::new(self.size()).plot;
        [plot.height, plot.width]
    }

    /// Whether the user gave none of these options.
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn size(&self) -> [usize; 2] {
        self.size.unwrap_or(DEFAULT_SIZE)
    }

    pub(crate) fn range(&self) -> Option<[f64; 2]> {
        self.range
    }

    pub(crate) fn title<'a>(&'a self, default: &'a str) -> &'a str {
        self.title.as_deref().unwrap_or(default)
    }
}

fn parse_pair<N: FromStr>(text: &str, separators: &[char]) -> Option<[N; 2]> {
    let (first, second) = text.split_once(separators)?;
    let number = |text: &str| text.trim().replace('−', "-").parse().ok();
    Some([number(first)?, number(second)?])
}

fn parse_size(text: &str) -> Result<[usize; 2]> {
    let [width, height] = parse_pair(text, &['x', 'X', '×'])
        .context("a size is a width and a height in pixels, such as 1200x800")?;
    let ([least_width, least_height], most) = (LEAST_SIZE, MOST_PIXELS_A_SIDE);
    ensure!(
        (least_width..=most).contains(&width) && (least_height..=most).contains(&height),
        "a picture has from {least_width}x{least_height} to {most}x{most} pixels"
    );
    Ok([width, height])
}

fn parse_range(text: &str) -> Result<[f64; 2]> {
    let [low, high]: [f64; 2] = parse_pair(&text.to_lowercase().replace("db", ""), &[',', ':'])
        .context("a range is a low and a high level in dB, such as -100,-20")?;
    ensure!(
        low.abs() <= MOST_DECIBELS && high.abs() <= MOST_DECIBELS,
        "levels lie within ±{MOST_DECIBELS} dB"
    );
    ensure!(high - low > 0.099, "the low level comes first, at least 0.1 dB below the high one");
    Ok([low, high])
}
