//! Welch's power spectrum. The chip reduces each group of segments, and the host the groups.

use super::backlog::Backlog;
use super::total::hold_peak;
use super::{Grid, Segments};
use crate::runtime::conveyor::Conveyor;
use crate::{
    Device, Format, Measure, Plan, Problem, Real, Result, Sample, Samples, Source, Spectra,
    host_memory,
};
use gpu_kernels::summation::Total;
use std::iter::repeat_n;

/// How the powers of the segments become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Average {
    /// Their mean: `scipy.signal.welch`.
    #[default]
    Mean,
    /// The greatest, or NaN if one is.
    Peak,
}

/// The power at each frequency, over all the whole segments of a stream.
///
/// The device reduces groups of 32 segments, or fewer if `nfft` is above 2^17. The host adds the groups in order,
/// in `f64`, and with compensation if they are `f64` too. So the error after 10^7 segments is within the limit for
/// one spectrum. A NaN in any segment makes both the mean and the peak NaN.
#[derive(Clone, Debug)]
pub struct Welch<T: Real> {
    device: Device,
    grid: Grid,
    groups: Spectra,
    conveyor: Conveyor<T>,
    backlog: Backlog,
    tally: Tally,
}

/// The powers so far, for each bin.
#[derive(Clone, Debug)]
enum Tally {
    /// Of `f32` powers, which `f64` adds well enough. It is the slowest step of a stream, so that matters.
    Sums(Vec<f64>),
    /// Of `f64` powers.
    Totals(Vec<Total<f64>>),
    Peaks(Vec<f64>),
}

impl<T: Real> Welch<T> {
    /// Plans the spectrum.
    pub fn new(
        device: &Device,
        samples: Samples,
        segments: &Segments,
        average: Average,
    ) -> Result<Self> {
        let grid = segments.grid(samples.complex)?;
        let measure = match average {
            Average::Mean => Measure::Sum(grid.group()),
            Average::Peak => Measure::Peak(grid.group()),
        };
        let groups = segments.spectra(samples, measure)?;
        let plan = Plan::new(device, groups.clone())?;
        let bins = plan.output().pitch;
        let backlog = Backlog::new::<T>(plan.input());
        let tally = match average {
            Average::Mean if T::FORMAT == Format::F32 => Tally::Sums(host_memory::zeros(bins)?),
            Average::Mean => Tally::Totals(host_memory::collect(repeat_n(Total::zero(), bins))?),
            Average::Peak => Tally::Peaks(host_memory::zeros(bins)?),
        };
        let (device, conveyor) = (device.clone(), Conveyor::new(plan));
        Ok(Self { device, grid, groups, conveyor, backlog, tally })
    }

    /// Takes in a chunk. After an error, none of it counts.
    pub fn push<S: Sample>(&mut self, chunk: &[S]) -> Result<()> {
        self.feed(chunk)
    }

    /// As [`push`](Self::push), for a chunk of any length that need not be in memory.
    pub fn feed<S: Sample>(&mut self, chunk: &(impl Source<S> + ?Sized)) -> Result<()> {
        let mut updated = None;
        self.backlog.feed(&mut self.conveyor, chunk, |powers: &[T]| {
            if let Ok(tally) = updated.get_or_insert_with(|| self.tally.copy()) {
                tally.add(powers);
            }
            Ok(())
        })?;
        if let Some(tally) = updated {
            self.tally = tally?;
        }
        Ok(())
    }

    /// The spectrum of the stream so far. More chunks may follow, and this changes nothing for them.
    pub fn result(&self) -> Result<Vec<T>> {
        let (count, ungrouped) = (self.count(), self.ungrouped());
        if count == 0 {
            self.grid.check_signal(self.backlog.held())?;
        }
        let mut tally = self.tally.copy()?;
        if ungrouped > 0 {
            let singles = Spectra { measure: Measure::Power, ..self.groups.clone() };
            let singles = &mut Conveyor::new(Plan::new(&self.device, singles)?);
            tally.add(&self.backlog.run_tail::<T>(singles, ungrouped)?);
        }
        let mean = |sum: f64| T::narrow(sum / count as f64);
        match tally {
            Tally::Sums(sums) => host_memory::collect(sums.into_iter().map(mean)),
            Tally::Totals(totals) => {
                host_memory::collect(totals.into_iter().map(Total::get).map(mean))
            }
            Tally::Peaks(peaks) => host_memory::collect(peaks.into_iter().map(T::narrow)),
        }
    }

    /// The whole segments so far.
    pub fn count(&self) -> u64 {
        self.backlog.next_item() * self.groups.group() as u64 + self.ungrouped() as u64
    }

    /// The frequency of each bin, in hertz.
    pub fn frequencies(&self) -> Vec<f64> {
        self.grid.frequencies()
    }

    /// What it runs, for data that is on the device already. An item is a group of segments.
    pub fn problem(&self) -> Problem {
        self.groups.clone().into()
    }

    /// The whole segments after the last whole group.
    fn ungrouped(&self) -> usize {
        self.grid.frames_in(self.backlog.held())
    }
}

impl Tally {
    fn copy(&self) -> Result<Self> {
        Ok(match self {
            Self::Sums(sums) => Self::Sums(host_memory::concat(&[sums])?),
            Self::Totals(totals) => Self::Totals(host_memory::concat(&[totals])?),
            Self::Peaks(peaks) => Self::Peaks(host_memory::concat(&[peaks])?),
        })
    }

    fn add<T: Real>(&mut self, rows: &[T]) {
        match self {
            Self::Sums(sums) => fold(sums, rows, |sum, power| *sum += power),
            Self::Totals(totals) => fold(totals, rows, Total::add),
            Self::Peaks(peaks) => fold(peaks, rows, hold_peak),
        }
    }
}

fn fold<B, T: Real>(bins: &mut [B], rows: &[T], take: impl Fn(&mut B, f64)) {
    for row in rows.chunks(bins.len()) {
        bins.iter_mut().zip(row).for_each(|(bin, power)| take(bin, power.widen()));
    }
}
