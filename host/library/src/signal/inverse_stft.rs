//! The inverse short-time transform: an inverse transform of each row, and then overlap-add.
//!
//! Each sample is `Σ w·y / Σ w²` over the segments that cover it, where y is a segment's inverse and w
//! the window. The kernel divides as if the stream had no ends. Rows of zeros stand in for the
//! segments beyond them, and the host corrects the few samples there.

use super::Segments;
use super::backlog::Backlog;
use super::total::sum;
use crate::{
    Bins, Complex, Device, Element, Error, Extent, Fft, Measure, OverlapAdd, Plan, Problem, Real,
    Result, Samples, Spectra, host_memory,
};
use bytemuck::cast_slice_mut;
use gpu_kernels::roots::root;

/// Away from the ends, every `Σ w²` must be at least this share of the largest. It is SciPy's bound.
const LEAST_COVER: f64 = 1e-10;
/// Near the ends, a sample is given up once dividing would make rounding more than about 1/64 of it.
const LEAST_WINDOW_IN_EPSILONS: f64 = 64.0;
/// A run has this many points, or more if over half of its rows would be the last run's. If it can, it
/// keeps each buffer to an eighth of the free memory.
const RUN_POINTS: usize = 1 << 22;
/// The rows that cover one sample are held, and transformed again by each push. Together they may have
/// this many points, or be [`ROWS_ALWAYS_HELD`] of any length.
const MOST_HELD_POINTS: usize = 1 << 26;
const ROWS_ALWAYS_HELD: usize = 8;

/// Turns the rows of a [`Stft`](crate::Stft) back into samples: `scipy.signal.istft` with
/// `boundary=False`. `O` is real for one-sided rows, and otherwise complex.
///
/// Each sample is divided by the sum of the squares of the windows over it. Settings for which that sum is zero
/// inside the stream, such as Hann with no overlap, are an error. Near the two ends, rounding grows as the window
/// shrinks, and a sample comes out as 0 where the window is below 64 epsilons of its peak.
///
/// Each push transforms again the `len / hop − 1` earlier rows that reach its samples.
#[derive(Clone, Debug)]
pub struct InverseStft<O: Element> {
    device: Device,
    forward: Spectra,
    /// `Σ w²` away from the ends, for each place in a hop.
    cover: Vec<f64>,
    problems: [Problem; 2],
    inverse: Plan<O::Real>,
    overlap_add: Plan<O::Real>,
    backlog: Backlog,
    /// The most hops that one run makes.
    longest_run: usize,
}

impl<T: Real, O: Element<Real = T>> InverseStft<O> {
    /// Plans the inverse of the transform with these settings. A mean that was removed stays so.
    ///
    /// It holds `len / hop` rows, rounded up. More than 8 may have at most 2^26 points together.
    pub fn new(device: &Device, segments: &Segments) -> Result<Self> {
        let forward =
            segments.spectra(Samples::unscaled(O::FORMAT, O::COMPLEX), Measure::Values)?;
        if forward.bins != Bins::OneSided && !O::COMPLEX {
            return Err(Error::TwoSidedReal);
        }
        check_hop(&forward)?;
        let cover = full_cover(&forward)?;
        let synthesis = synthesis(&forward, &cover, O::COMPLEX)?;
        let (length, depth) = (forward.length, synthesis.depth());
        let fft = if O::COMPLEX { Fft::new([length]) } else { Fft::real([length]) };
        let problems: [Problem; 2] = [fft.inverse().into(), synthesis.into()];
        let inverse = Plan::new(device, problems[0].clone())?;
        let overlap_add = Plan::new(device, problems[1].clone())?;

        let bins = inverse.input().pitch;
        let room = device.check_room("the rows of a run", 0)? / 8 / size_of::<Complex<T>>();
        let rows = (RUN_POINTS / length).max(2 * depth).min(room / length);
        let mut backlog = Backlog::new::<T>(Extent { span: depth * bins, ..Extent::complex(bins) });
        let longest_run = rows.saturating_sub(depth - 1).max(1);
        backlog.push(&host_memory::zeros::<Complex<T>>((depth - 1) * bins)?[..], |_| Ok(()))?;
        let device = device.clone();
        Ok(Self { device, forward, cover, problems, inverse, overlap_add, backlog, longest_run })
    }

    /// A hop of samples for each row that the chunk completes.
    pub fn push(&mut self, rows: &[Complex<T>]) -> Result<Vec<O>> {
        let first = self.backlog.next_item() * self.forward.hop as u64;
        let mut samples = self.synthesize(rows)?;
        let early = (self.overlap() as u64).saturating_sub(first).min(samples.len() as u64);
        self.correct(&mut samples[..early as usize], first, self.backlog.next_item());
        Ok(samples)
    }

    /// The rest of the last segment. It is an error if there was no row, or the last was not whole.
    pub fn finish(mut self) -> Result<Vec<O>> {
        let (bins, rows) = (self.inverse.input().pitch, self.backlog.next_item());
        let spare = self.backlog.held() % bins;
        if spare > 0 {
            return Err(Error::PartialItem { len: rows as usize * bins + spare, item_len: bins });
        }
        if rows == 0 {
            return Err(Error::SignalTooShort { len: 0, needed: bins, unit: "one row" });
        }
        let mut samples = self.synthesize(&host_memory::zeros(self.backlog.held())?)?;
        samples.truncate(self.overlap());
        self.correct(&mut samples, rows * self.forward.hop as u64, rows);
        Ok(samples)
    }

    /// What it runs, one after the other, for data that is on the device already.
    pub fn problems(&self) -> [Problem; 2] {
        self.problems.clone()
    }

    fn overlap(&self) -> usize {
        self.forward.window.len() - self.forward.hop
    }

    fn synthesize(&mut self, rows: &[Complex<T>]) -> Result<Vec<O>> {
        let (hop, hops) = (self.forward.hop, self.backlog.completed_by(rows.len()));
        let (bins, overlap_add) = (self.inverse.input().pitch, self.overlap_add.input());
        let mut output = host_memory::zeros(hops * hop)?;
        self.backlog.push(rows, |batch| {
            for (run, output) in output.chunks_mut(self.longest_run.saturating_mul(hop)).enumerate()
            {
                let mut segments =
                    self.device.zeros::<O>(overlap_add.len_of(output.len() / hop))?;
                let count = segments.len() / self.inverse.output().pitch;
                let mut rows = host_memory::zeros::<Complex<T>>(count * bins)?;
                (batch.read)(run * self.longest_run * bins, cast_slice_mut(&mut rows))?;
                let (stream, rows) = (self.device.stream()?, self.device.upload(&rows)?);
                let mut samples = self.device.zeros::<O>(output.len())?;
                self.inverse.enqueue(&stream, &rows, &mut segments)?;
                self.overlap_add.enqueue(&stream, &segments, &mut samples)?;
                samples.download(output)?;
            }
            Ok(())
        })?;
        Ok(output)
    }

    /// Rescales the samples from index `first` on, of a stream that has only so many rows.
    fn correct(&self, samples: &mut [O], first: u64, rows: u64) {
        if samples.is_empty() {
            return;
        }
        let (window, hop) = (&self.forward.window, self.forward.hop as u64);
        let epsilon = if size_of::<T>() == 4 { f32::EPSILON.into() } else { f64::EPSILON };
        let peak = window.iter().fold(0.0, |peak, w| w.abs().max(peak));
        let least = (LEAST_WINDOW_IN_EPSILONS * epsilon * peak).powi(2);
        for (sample, index) in samples.chunks_mut(1).zip(first..) {
            let latest = (index / hop).min(rows - 1);
            let places = ((index - latest * hop) as usize..window.len()).step_by(hop as usize);
            let cover = sum(places.zip(0..=latest).map(|(place, _)| window[place].powi(2)));
            let factor =
                if cover > least { self.cover[(index % hop) as usize] / cover } else { 0.0 };
            for part in cast_slice_mut::<O, T>(sample) {
                *part = T::narrow(part.widen() * factor);
            }
        }
    }
}

fn check_hop(Spectra { window, length, hop, .. }: &Spectra) -> Result<()> {
    let most_rows = (MOST_HELD_POINTS / length).max(ROWS_ALWAYS_HELD);
    let what = "the hop of an inverse transform, which is the segment less the overlap,";
    Error::check_range(what, *hop, window.len().div_ceil(most_rows)..=window.len())
}

fn full_cover(Spectra { window, hop, .. }: &Spectra) -> Result<Vec<f64>> {
    let at = |place: usize| sum(window[place..].iter().step_by(*hop).map(|w| w * w));
    let cover = host_memory::collect((0..*hop).map(at))?;
    let least = LEAST_COVER * cover.iter().copied().fold(0.0, f64::max);
    match cover.iter().position(|&squares| squares <= least) {
        Some(place) => Err(Error::NotInvertible { overlap: window.len() - hop, place }),
        None => Ok(cover),
    }
}

/// Centred rows are transformed as they are. That shifts a segment's frequency, which its weights undo.
fn synthesis(forward: &Spectra, cover: &[f64], complex: bool) -> Result<OverlapAdd> {
    let Spectra { length, hop, .. } = *forward;
    let shift = if forward.bins == Bins::Centred { length as u64 / 2 } else { 0 };
    let weight = |(place, w): (usize, &f64)| {
        root(shift * place as u64, length as u64) * (w / cover[place % hop])
    };
    let weights = host_memory::collect(forward.window.iter().enumerate().map(weight))?;
    Ok(OverlapAdd { weights: host_memory::share(weights)?, length, hop, complex })
}
