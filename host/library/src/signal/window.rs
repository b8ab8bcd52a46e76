//! Windows, with SciPy's names and values.

use crate::{Error, Result, host_memory};
use std::f64::consts::PI;
use std::str::FromStr;
use std::sync::Arc;

/// Beyond this, Bessel's function overflows.
const LARGEST_BETA: f64 = 700.0;
/// The weights of the cosines in Taylor's window for `nbar=4` and `sll=30`, scaled to a peak of 1.
const TAYLOR: [f64; 4] =
    [0.6418046110576148, 0.37565595464907653, -0.020260167882422978, 0.002799602175731652];

/// A window, as `scipy.signal.get_window` gives it: periodic. It parses from its name in lower case,
/// with any parameter after a colon, as in `kaiser:8.6`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are SciPy's")]
pub enum Window {
    Boxcar,
    Triang,
    Bartlett,
    #[default]
    Hann,
    Hamming,
    Blackman,
    BlackmanHarris,
    Nuttall,
    FlatTop,
    Cosine,
    Bohman,
    Parzen,
    BartHann,
    Lanczos,
    /// With SciPy's defaults: `nbar=4` and `sll=30`.
    Taylor,
    /// With the share of it that is tapered, from 0 to 1. As text, that is 0.5 if left out.
    Tukey(f64),
    /// With β, from 0 to 700.
    Kaiser(f64),
    /// With the standard deviation, in samples.
    Gaussian(f64),
    /// With the distance over which it falls by a factor of e, in samples. As text, that is 1 if left out.
    Exponential(f64),
    /// Your own, as long as a segment.
    Values(Arc<[f64]>),
}

impl Window {
    /// Its values for a segment of `len` samples.
    pub fn values(&self, len: usize) -> Result<Vec<f64>> {
        self.check(len)?;
        let mut values = host_memory::zeros(len)?;
        for (index, value) in values.iter_mut().enumerate() {
            *value = self.value(index, len);
        }
        Ok(values)
    }

    fn check(&self, len: usize) -> Result<()> {
        match *self {
            Self::Tukey(taper) => Error::check_between("a Tukey window's taper", taper, 0.0..=1.0),
            Self::Kaiser(beta) => {
                Error::check_between("a Kaiser window's beta", beta, 0.0..=LARGEST_BETA)
            }
            Self::Gaussian(width) | Self::Exponential(width) => {
                Error::check_positive("a window's width", width)
            }
            Self::Values(ref values) if values.len() != len => {
                Err(Error::WindowLength { given: values.len(), segment: len })
            }
            Self::Values(ref values) => Error::check_finite("the window", values),
            _ => Ok(()),
        }
    }

    /// A periodic window is a symmetric one of `len + 1` values, without the last.
    fn value(&self, index: usize, len: usize) -> f64 {
        let (half, from_middle) = (len as f64 / 2.0, (index as f64 - len as f64 / 2.0).abs());
        // From 0 in the middle to 1 at the ends.
        let x = from_middle / half;
        let cosines_at = |x: f64, weights: &[f64]| -> f64 {
            weights.iter().zip(0..).map(|(weight, k)| weight * (PI * x * f64::from(k)).cos()).sum()
        };
        let cosines = |weights: &[f64]| cosines_at(x, weights);
        match *self {
            Self::Values(ref values) => values[index],
            _ if len == 1 => 1.0,
            Self::Boxcar => 1.0,
            Self::Triang => 1.0 - from_middle / (len / 2 + 1) as f64,
            Self::Bartlett => 1.0 - x,
            Self::Hann => cosines(&[0.5, 0.5]),
            Self::Hamming => cosines(&[0.54, 0.46]),
            Self::Blackman => cosines(&[0.42, 0.5, 0.08]),
            Self::BlackmanHarris => cosines(&[0.35875, 0.48829, 0.14128, 0.01168]),
            Self::Nuttall => cosines(&[0.3635819, 0.4891775, 0.1365995, 0.0106411]),
            Self::FlatTop => {
                cosines(&[0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368])
            }
            Self::Cosine => (PI * from_middle / (len + 1) as f64).cos(),
            Self::Bohman => (1.0 - x) * (PI * x).cos() + (PI * (1.0 - x)).sin() / PI,
            Self::Parzen => match from_middle / (half + 0.5) {
                x if x <= 0.5 => 1.0 - 6.0 * x * x * (1.0 - x),
                x => 2.0 * (1.0 - x).powi(3),
            },
            Self::BartHann => cosines(&[0.62, 0.38]) - 0.24 * x,
            Self::Lanczos => sinc(x),
            Self::Taylor => cosines_at(from_middle / (half + 0.5), &TAYLOR),
            Self::Tukey(taper) if x <= 1.0 - taper => 1.0,
            Self::Tukey(taper) => 0.5 - 0.5 * (PI * (1.0 - x) / taper).cos(),
            Self::Kaiser(beta) => kaiser(beta, x),
            Self::Gaussian(deviation) => (-0.5 * (from_middle / deviation).powi(2)).exp(),
            Self::Exponential(decay) => (-from_middle / decay).exp(),
        }
    }
}

impl FromStr for Window {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, parameter) = match text.split_once(':') {
            Some((name, number)) => (name, Some(number.trim())),
            None => (text, None),
        };
        let number = |default: Option<f64>, what, example| {
            let number = parameter.map_or(default, |number| number.parse().ok());
            number.ok_or(Error::NoWindowParameter { what, example })
        };
        let window = match (name.trim().to_ascii_lowercase().as_str(), parameter) {
            ("boxcar" | "rect" | "rectangular", None) => Self::Boxcar,
            ("triang" | "triangle", None) => Self::Triang,
            ("bartlett", None) => Self::Bartlett,
            ("hann", None) => Self::Hann,
            ("hamming", None) => Self::Hamming,
            ("blackman", None) => Self::Blackman,
            ("blackmanharris", None) => Self::BlackmanHarris,
            ("nuttall", None) => Self::Nuttall,
            ("flattop", None) => Self::FlatTop,
            ("cosine", None) => Self::Cosine,
            ("bohman", None) => Self::Bohman,
            ("parzen", None) => Self::Parzen,
            ("barthann", None) => Self::BartHann,
            ("lanczos", None) => Self::Lanczos,
            ("taylor", None) => Self::Taylor,
            ("tukey", _) => Self::Tukey(number(Some(0.5), "its taper", "tukey:0.25")?),
            ("kaiser", _) => Self::Kaiser(number(None, "its beta", "kaiser:8.6")?),
            ("gaussian", _) => Self::Gaussian(number(None, "its deviation", "gaussian:128")?),
            ("exponential", _) => {
                Self::Exponential(number(Some(1.0), "its decay", "exponential:128")?)
            }
            _ => return Err(Error::UnknownWindow(text.to_owned())),
        };
        window.check(1).map(|()| window)
    }
}

/// `sin(πx) / πx`.
pub(super) fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) }
}

/// Kaiser's window, from `x = −1` to 1.
pub(super) fn kaiser(beta: f64, x: f64) -> f64 {
    bessel_i0(beta * ((1.0 - x) * (1.0 + x)).sqrt()) / bessel_i0(beta)
}

/// `Σ ((x/2)^k / k!)²`.
fn bessel_i0(x: f64) -> f64 {
    let (mut sum, mut term, mut k) = (1.0, 1.0, 1.0);
    while term > sum * f64::EPSILON / 4.0 {
        term *= (x / (2.0 * k)).powi(2);
        sum += term;
        k += 1.0;
    }
    sum
}
