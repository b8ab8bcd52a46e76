//! A spectrogram of any length, reduced to the size of a picture by maximum.
//!
//! The device pools up to thousands of segments and bins into each cell, and the host keeps the
//! greatest of the few such tiles that share a row. When the rows run out, each pair becomes one.

use super::backlog::Backlog;
use super::total::hold_peak;
use super::{Grid, Segments};
use crate::runtime::conveyor::Conveyor;
use crate::runtime::source::Part;
use crate::{
    Device, Error, Measure, Plan, Real, Result, Sample, Samples, Source, Spectra, host_memory,
};

/// An item has at most this many points and this many segments, so that a piece holds several.
const ITEM_POINTS: usize = 1 << 21;
const ITEM_SEGMENTS: usize = 1 << 12;
/// A line of the kernel pools about this many segments. Items that grow with their stream do so by it.
const LAPS: usize = 32;

/// The greatest power in each cell of a grid over time and frequency. No burst or tone is lost in it.
///
/// ```
/// # use ptxfft::{Device, Samples, Segments, Waterfall};
/// let mut signal = vec![0.0f32; 16_000];
/// signal[12_345] = 1.0;
/// let (device, segments) = (Device::from_env()?, Segments::new(32).overlap(0));
/// let len = Some(signal.len() as u64);
/// let mut waterfall = Waterfall::<f32>::new(&device, Samples::of::<f32>(), &segments, [10, 4], len)?;
/// waterfall.push(&signal)?;
/// let raster = waterfall.finish()?;
/// assert_eq!(raster.powers.chunks(raster.columns).position(|row| row[0] > 0.0), Some(7));
/// # Ok::<(), ptxfft::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Waterfall<T: Real> {
    device: Device,
    grid: Grid,
    spectra: Spectra,
    conveyor: Conveyor<T>,
    backlog: Backlog,
    /// The samples so far.
    len: usize,
    raster: Raster<T>,
    most_rows: usize,
}

/// The result of a [`Waterfall`]. Its last row and its last column may pool less than the others.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Raster<T> {
    /// Linear powers, row by row. A cell is NaN if one of its powers is.
    pub powers: Vec<T>,
    /// Time runs down them.
    pub rows: usize,
    /// Frequency runs across them.
    pub columns: usize,
    /// The whole segments of the stream.
    pub segments: u64,
    /// The segments that a row pools.
    pub segments_per_row: u64,
    /// The bins that a column pools.
    pub bins_per_column: usize,
    /// The middle of the first row, in seconds from the start of the stream.
    pub first_time: f64,
    /// From one row to the next, in seconds.
    pub time_step: f64,
    /// The middle of the first column, in hertz.
    pub first_frequency: f64,
    /// From one column to the next, in hertz.
    pub frequency_step: f64,
}

impl<T: Real> Waterfall<T> {
    /// Plans a grid of at most so many rows and columns. A stream of `expected_len` samples fills
    /// nearly all the rows, if it has the segments. A longer one, or any if that is `None`, fills at
    /// least half of them.
    pub fn new(
        device: &Device,
        samples: Samples,
        segments: &Segments,
        [most_rows, most_columns]: [usize; 2],
        expected_len: Option<u64>,
    ) -> Result<Self> {
        Error::check_range("the number of a waterfall's rows", most_rows, 2..=1 << 20)?;
        Error::check_range("the number of a waterfall's columns", most_columns, 1..=1 << 28)?;
        let grid = segments.grid(samples.complex)?;
        let singles = segments.spectra(samples, Measure::Power)?;
        let bins_per_column = singles.bin_count().div_ceil(most_columns);
        let expected_len = expected_len.map_or(0, |len| len.min(1 << 60) as usize);
        let expected = grid.frames_in(expected_len);
        let (group, items) = split_row(expected.div_ceil(most_rows).max(1), &singles);
        let measure = Measure::Pool { segments: group, bins: bins_per_column };
        let spectra = Spectra { measure, ..singles };
        let plan = Plan::new(device, spectra.clone())?;
        let raster = Raster {
            columns: plan.output().pitch,
            segments_per_row: (group * items) as u64,
            bins_per_column,
            powers: Vec::new(),
            rows: 0,
            segments: 0,
            first_time: 0.0,
            time_step: 0.0,
            first_frequency: 0.0,
            frequency_step: 0.0,
        };
        Ok(Self {
            device: device.clone(),
            grid,
            spectra,
            backlog: Backlog::new::<T>(plan.input()),
            conveyor: Conveyor::new(plan),
            len: 0,
            raster,
            most_rows,
        })
    }

    /// Takes in a chunk. After an error, a part of it may count.
    pub fn push<S: Sample>(&mut self, chunk: &[S]) -> Result<()> {
        self.feed(chunk)
    }

    /// As [`push`](Self::push), for a chunk of any length that need not be in memory.
    pub fn feed<S: Sample>(&mut self, chunk: &(impl Source<S> + ?Sized)) -> Result<()> {
        let mut first = 0;
        loop {
            // Once a row would have `growth` items, they become one, so that the device still does the pooling.
            let group = self.spectra.group();
            let growth = 1 << (largest_group(&self.spectra) / group).clamp(1, LAPS).ilog2();
            let until_growth = match growth {
                1 => usize::MAX,
                _ => self.conveyor.plan().input().len_of(self.most_rows * growth) - self.len,
            };
            let len = until_growth.min(chunk.len() - first);
            self.take(&Part { whole: chunk, first, len })?;
            first += len;
            if first == chunk.len() {
                return Ok(());
            }
            (self.spectra, self.conveyor) = self.in_groups_of(group * growth)?;
            self.backlog.lengthen(self.conveyor.plan().input());
        }
    }

    /// Ends the stream, which is an error if it was shorter than one segment.
    pub fn finish(mut self) -> Result<Raster<T>> {
        let (grid, held) = (self.grid, self.backlog.held());
        let ungrouped = grid.frames_in(held);
        if ungrouped > 0 {
            let powers = self.backlog.run_tail(&mut self.in_groups_of(1)?.1, ungrouped)?;
            self.raster.hold(&powers, 1, self.most_rows);
        }
        let Raster { segments, segments_per_row, bins_per_column, .. } = self.raster;
        if segments == 0 {
            grid.check_signal(held)?;
        }
        let times = [0, segments_per_row - 1].map(|segment| grid.time(segment));
        let bin_width = grid.bin_width();
        let lowest = grid.harmonics()[0].start as f64 * bin_width;
        Ok(Raster {
            first_time: times[0].midpoint(times[1]),
            time_step: segments_per_row as f64 * (grid.hop as f64 / grid.rate),
            first_frequency: lowest + bin_width * (bins_per_column - 1) as f64 / 2.0,
            frequency_step: bin_width * bins_per_column as f64,
            ..self.raster
        })
    }

    fn take<S: Sample>(&mut self, part: &impl Source<S>) -> Result<()> {
        let Self { raster, most_rows, spectra, backlog, conveyor, .. } = self;
        raster.segments = backlog.next_item() * spectra.group() as u64;
        let rows = (raster.rows + backlog.completed_by(part.len())).min(*most_rows - 1) + 1;
        let cells = (rows * raster.columns).saturating_sub(raster.powers.len());
        raster.powers.try_reserve(cells).map_err(|_| host_memory::no_room(cells))?;
        backlog.feed(conveyor, part, |tiles: &[T]| {
            raster.hold(tiles, spectra.group(), *most_rows);
            Ok(())
        })?;
        self.len += part.len();
        Ok(())
    }

    fn in_groups_of(&self, segments: usize) -> Result<(Spectra, Conveyor<T>)> {
        let measure = Measure::Pool { segments, bins: self.raster.bins_per_column };
        let spectra = Spectra { measure, ..self.spectra.clone() };
        Ok((spectra.clone(), Conveyor::new(Plan::new(&self.device, spectra)?)))
    }
}

impl<T: Real> Raster<T> {
    /// Takes in the next tiles, each of which pools a `group` of segments within one row.
    fn hold(&mut self, tiles: &[T], group: usize, most_rows: usize) {
        for tile in tiles.chunks(self.columns) {
            while self.segments / self.segments_per_row >= most_rows as u64 {
                self.halve();
            }
            let row = (self.segments / self.segments_per_row) as usize;
            self.hold_in(row, tile);
            self.segments += group as u64;
        }
    }

    fn hold_in(&mut self, row: usize, tile: &[T]) {
        self.rows = self.rows.max(row + 1);
        self.powers.resize(self.rows * self.columns, T::zero());
        let cells = &mut self.powers[row * self.columns..];
        cells.iter_mut().zip(tile).for_each(|(cell, &power)| hold_peak(cell, power));
    }

    fn halve(&mut self) {
        let columns = self.columns;
        for (to, from) in (0..self.rows).map(|row| (row / 2 * columns, row * columns)).skip(1) {
            for column in 0..columns {
                let power = std::mem::replace(&mut self.powers[from + column], T::zero());
                hold_peak(&mut self.powers[to + column], power);
            }
        }
        self.rows = self.rows.div_ceil(2);
        self.powers.truncate(self.rows * columns);
        self.segments_per_row *= 2;
    }
}

/// The most segments of an item: a power of two.
fn largest_group(spectra: &Spectra) -> usize {
    1 << (ITEM_POINTS / spectra.length).clamp(1, ITEM_SEGMENTS).ilog2()
}

/// The segments of an item and the items of a row, for rows of at least so many segments.
fn split_row(segments: usize, spectra: &Spectra) -> (usize, usize) {
    let items = segments.div_ceil(largest_group(spectra));
    let group = segments.div_ceil(items);
    (group.next_multiple_of(group.div_ceil(LAPS)), items)
}
