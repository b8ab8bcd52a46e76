//! The spectra of a stream's overlapping segments.

use crate::program::{Array, Builder, IntoValue, LONGEST, Reduction, Transform, Value, fftshift};
use crate::{Error, Extent, Kind, Program, Result, Samples, host_memory};
use std::sync::Arc;

/// The most segments in a group. Their sum is rounded at each step, in the plan's precision.
const LARGEST_GROUP: usize = 64;
/// The most segments in a pool, whose peak is exact. It has no more points than the largest group.
const LARGEST_POOL: usize = 1 << 16;

/// The first and last axes of a program's values: lines of segments, and each segment's samples or bins.
const LINES: usize = 0;
const ALONG: usize = 2;

/// Windows and transforms segments. An item is one segment or one group of them, and items overlap.
#[derive(Clone, Debug, PartialEq)]
pub struct Spectra {
    /// The input.
    pub samples: Samples,
    /// As long as a segment. Any scaling of the result is a factor in it, besides the samples' own.
    pub window: Arc<[f64]>,
    /// The length of the transform. A shorter segment is padded with zeros.
    pub length: usize,
    /// From the start of one segment to the start of the next.
    pub hop: usize,
    /// Whether each segment's mean is subtracted, before the window.
    pub remove_mean: bool,
    /// Which frequencies come out, and in which order.
    pub bins: Bins,
    /// What comes out for each.
    pub measure: Measure,
}

/// The frequencies of a spectrum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bins {
    /// From 0 to half the rate, for real samples. A power is doubled where it stands for two bins.
    OneSided,
    /// From the lowest frequency to the highest, as after NumPy's `fftshift`.
    Centred,
    /// From 0 up, and then the negative ones, as a transform has them.
    Wrapped,
}

/// What a spectrum holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// The transform's complex values.
    Values,
    /// Their squared magnitudes.
    Power,
    /// `10·log10` of those. A power of zero gives −∞.
    Decibels,
    /// The sum of the powers of so many segments, which are added in a fixed order.
    Sum(usize),
    /// The greatest of the powers of so many segments, or NaN if one is.
    Peak(usize),
    /// The same peak, for the cells of a picture: over many more segments, and over neighbouring bins.
    Pool {
        /// The segments of an item.
        segments: usize,
        /// The bins of each output. The last may have fewer.
        bins: usize,
    },
}

impl Spectra {
    /// The segments of an item.
    pub fn group(&self) -> usize {
        match self.measure {
            Measure::Sum(segments) | Measure::Peak(segments) | Measure::Pool { segments, .. } => {
                segments
            }
            _ => 1,
        }
    }

    /// The bins of a segment's spectrum.
    pub fn bin_count(&self) -> usize {
        if self.bins == Bins::OneSided { self.length / 2 + 1 } else { self.length }
    }

    /// The bins that make one output.
    fn pooled_bins(&self) -> usize {
        if let Measure::Pool { bins, .. } = self.measure { bins } else { 1 }
    }

    /// The most segments of a group that one line takes in turn: a divisor of them.
    fn laps(&self) -> usize {
        (1..=LARGEST_GROUP).rfind(|&laps| self.group().is_multiple_of(laps)).unwrap_or(1)
    }

    /// The memory of one item's input and output, or what is wrong with the problem.
    pub fn extents(&self) -> Result<[Extent; 2]> {
        let (segment, length, group) = (self.window.len(), self.length, self.group());
        Error::check_range("the length of a transform", length, 1..=LONGEST)?;
        Error::check_range("the length of a window", segment, 1..=length)?;
        Error::check_range("the hop between segments", self.hop, 1..=LONGEST)?;
        let is_pool = matches!(self.measure, Measure::Pool { .. });
        let largest = if is_pool {
            LARGEST_POOL.min(LARGEST_GROUP * LONGEST / length)
        } else {
            LARGEST_GROUP
        };
        Error::check_range("the number of segments in a group", group, 1..=largest)?;
        Error::check_range(
            "the number of bins in a pool",
            self.pooled_bins(),
            1..=self.bin_count(),
        )?;
        if self.bins == Bins::OneSided && self.samples.complex {
            return Err(Error::OneSidedComplex);
        }
        let bins = self.bin_count().div_ceil(self.pooled_bins());
        let input =
            Extent::samples(self.samples, group * self.hop, (group - 1) * self.hop + segment);
        Ok([input, Extent::dense(bins, self.measure == Measure::Values)])
    }

    pub(crate) fn program(&self) -> Result<Program> {
        let ([input, _], p) = (self.extents()?, Builder::new());
        let (segment, laps) = (self.window.len(), self.laps());
        let samples = p.input_from(Array::samples(self.samples, input.span).pitch(input.pitch));
        let x = samples.frames(0, segment, self.hop).reshape([self.group() / laps, laps, segment]);
        let window = self.window.iter().map(|weight| weight * self.samples.scale);
        let mut measured = self.apply(x, p.constant([segment], &host_memory::collect(window)?));
        if let Measure::Pool { bins, .. } = self.measure {
            let (lines, pools) = (self.group() / laps, self.bin_count().div_ceil(bins));
            let peaks = measured.resize(ALONG, pools * bins).reshape([lines, pools, bins]);
            measured = join(peaks, Reduction::Max, &[LINES, ALONG]);
        }
        p.output_to(Array::new(measured.shape(), measured.is_complex()), measured);
        p.build()
    }

    /// The same for segments of any program, which lie along the last axis, under a window that is a value too.
    ///
    /// A sum or a peak is over all of the axis before that. No bins are pooled.
    pub fn apply<'p>(&self, mut x: Value<'p>, window: Value<'p>) -> Value<'p> {
        let along = x.shape().len().saturating_sub(1);
        if self.remove_mean {
            // A signal that is small beside its offset would keep the mean's rounding as a false line.
            let [mean, error] =
                [Reduction::Mean, Reduction::MeanError].map(|how| x.reduce(how, [along]));
            x = x - mean - error;
        }
        let kind = if self.bins == Bins::OneSided { Kind::Real } else { Kind::Complex };
        let spectra = x.scale(window).transform_to(Transform::new(kind, [along]), self.length);
        let spectra = if self.bins == Bins::Centred { fftshift(spectra, [along]) } else { spectra };
        let (power, laps) = (|| self.power(spectra), [along.saturating_sub(1)]);
        match self.measure {
            Measure::Values => spectra,
            Measure::Power => power(),
            Measure::Decibels => 10.0 * power().log10(),
            Measure::Sum(_) => join(power(), Reduction::Sum, &laps),
            Measure::Peak(_) | Measure::Pool { .. } => join(power(), Reduction::Max, &laps),
        }
    }

    /// One side's powers are doubled, but for those at 0 and at half the rate, which have no partner.
    fn power<'p>(&self, spectra: Value<'p>) -> Value<'p> {
        let (power, paired) = (spectra.abs_squared(), self.length.saturating_sub(1) / 2);
        if self.bins != Bins::OneSided || paired == 0 {
            return power;
        }
        let partners = 1.0.beside(spectra).broadcast([paired]);
        power * (1.0 + partners.pad(0, 1, self.bin_count() - 1 - paired))
    }
}

/// A reduction, unless it would only copy.
fn join<'p>(powers: Value<'p>, how: Reduction, axes: &[usize]) -> Value<'p> {
    let is_long = |&axis: &usize| powers.shape().get(axis) != Some(&1);
    if axes.iter().any(is_long) { powers.reduce(how, axes) } else { powers }
}
