//! Segments, their windows, and the programs of their spectra.

use super::doubles;
use super::extension::Margins;
use super::grid::Grid;
use super::trend::without_line;
use super::weights::{Weights, constant};
use crate::error::{detached, exception};
use crate::fuse::{Batch, Built, Call, View};
use crate::names::{dtype, loaded, named};
use bytemuck::cast_slice;
use ptxfft::program::{Array, Builder, Value};
use ptxfft::{Bins, Format, Measure, Program, Samples, Scaling, Spectra, Window};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

/// The fields of `ptxfft.signal._segments.Segmenting`.
#[derive(FromPyObject)]
pub struct Segmenting {
    window: Weights,
    nperseg: usize,
    noverlap: usize,
    nfft: usize,
    fs: f64,
    scaling: String,
    pub onesided: bool,
    detrend: Option<String>,
}

/// The fields of `ptxfft.signal._rows.Run`.
#[derive(Clone, FromPyObject)]
pub struct Run {
    /// That of the samples.
    axis: usize,
    hop: usize,
    /// The segments whose powers are added up, and the number of such groups.
    group: usize,
    groups: usize,
    measure: String,
    is_double: bool,
    margins: Option<Margins>,
}

/// The library's measure for each name, and what is done with its values.
type Finish = for<'p> fn(Value<'p>, usize) -> Value<'p>;
const MEASURES: [(&str, (Measure, Finish)); 6] = [
    ("psd", (Measure::Power, |power, _| power)),
    ("sum", (Measure::Sum(1), |sum, _| sum)),
    ("mean", (Measure::Sum(1), |sum, count| sum / count as f64)),
    ("complex", (Measure::Values, |values, _| values)),
    ("magnitude", (Measure::Values, |values, _| values.abs())),
    ("angle", (Measure::Values, |values, _| values.angle())),
];

/// The library's settings for the segments of a stream.
#[pyclass(frozen, module = "ptxfft._native")]
pub struct Segments(pub ptxfft::Segments);

#[pymethods]
impl Segments {
    #[new]
    fn new(cut: Segmenting) -> PyResult<Self> {
        cut.segments().map(Self)
    }
}

impl Segmenting {
    /// They leave out a linear trend, and a window that is an input. One with no values is flat.
    fn segments(&self) -> PyResult<ptxfft::Segments> {
        let window = match &self.window {
            Weights::Values(bytes) if !bytes.is_empty() => Window::Values(doubles(bytes)?),
            _ => Window::Boxcar,
        };
        Ok(ptxfft::Segments::new(self.nperseg)
            .window(window)
            .overlap(self.noverlap)
            .nfft(self.nfft)
            .rate(self.fs)
            .scaling(self.scaling()?)
            .bins(bins(self.onesided))
            .remove_mean(self.detrend.as_deref() == Some("constant")))
    }

    fn scaling(&self) -> PyResult<Scaling> {
        let scalings = [("density", Scaling::Density), ("spectrum", Scaling::Spectrum)];
        named("the scaling", &self.scaling, &scalings)
    }

    pub fn spectra(
        &self,
        py: Python,
        precision: Format,
        complex: bool,
        measure: Measure,
    ) -> PyResult<Spectra> {
        let segments = self.segments()?;
        detached(py, || segments.spectra(Samples::unscaled(precision, complex), measure))
    }

    /// Segments along the last axis, less a linear trend if that is asked for.
    pub fn without_line<'p>(&self, p: &'p Builder, x: Value<'p>, is_double: bool) -> Value<'p> {
        let is_linear = self.detrend.as_deref() == Some("linear");
        if is_linear { without_line(p, x, self.nperseg, is_double) } else { x }
    }

    /// With the scaling in it.
    pub fn window<'p>(
        &self,
        p: &'p Builder,
        spectra: &Spectra,
        precision: Format,
    ) -> PyResult<Value<'p>> {
        if let Weights::Values(_) = self.window {
            return Ok(constant(p, &spectra.window));
        }
        let window = self.window.value(p, precision)?;
        Ok(match self.scaling()? {
            Scaling::Density => window / (self.fs.sqrt() * (window * window).sum([0]).sqrt()),
            _ => window / window.sum([0]).abs(),
        })
    }
}

/// The segments of a signal of `len` samples. Any `gap` lies between them, as a negative overlap would.
#[pyfunction]
pub fn segment_grid(
    lengths: [usize; 3],
    gap: usize,
    rate: f64,
    onesided: bool,
    len: usize,
) -> PyResult<Grid> {
    let [nperseg, overlap, nfft] = lengths;
    let segments = ptxfft::Segments::new(nperseg).overlap(overlap).nfft(nfft).rate(rate);
    let mut grid = segments.bins(bins(onesided)).grid(!onesided);
    grid.iter_mut().for_each(|grid| grid.hop = grid.hop.saturating_add(gap));
    Grid::of(grid, len)
}

fn bins(onesided: bool) -> Bins {
    if onesided { Bins::OneSided } else { Bins::Wrapped }
}

/// The bytes of the doubles of a periodic window, such as `kaiser:8.6`.
#[pyfunction]
pub fn window_values<'py>(
    py: Python<'py>,
    name: &str,
    len: usize,
) -> PyResult<Bound<'py, PyBytes>> {
    let values = detached(py, || name.parse::<Window>()?.values(len))?;
    PyBytes::new_with(py, size_of_val(&*values), |bytes| {
        bytes.copy_from_slice(cast_slice(&values));
        Ok(())
    })
}

/// The spectra of all rows, whose axes are in the order of memory. In the result, groups and bins take the
/// place of the samples.
#[pyfunction]
pub fn call_of_spectra(py: Python, cut: Segmenting, rows: View, run: Run) -> PyResult<Call> {
    let (measure, finish) = named("the measure", &run.measure, &MEASURES)?;
    let precision = if run.is_double { Format::F64 } else { Format::F32 };
    let complex = loaded(&rows.dtype)?.1;
    let spectra = cut.spectra(py, precision, complex, measure)?;

    let build = |rows: View, run: Run| -> PyResult<(Program, usize)> {
        let (p, (rows, batch, groups)) = (Builder::new(), run.batch(rows, cut.nperseg)?);
        // The axes of the rows come first, and the result's strides put them back.
        let (axis, mut shape) = (run.axis - batch.axes, rows.shape[batch.axes..].to_vec());
        let order = Vec::from_iter((0..shape.len()).filter(|&it| it != axis).chain([axis]));
        shape.remove(axis);
        let rank = shape.len();
        shape.extend([groups, run.group, cut.nperseg]);
        let mut x = rows.input(&p, batch, precision)?.permute(order);
        if let Some(margins) = &run.margins {
            x = margins.around(&p, x, rank)?;
        }
        let x = x.frames(rank, cut.nperseg, run.hop).reshape(shape);
        let x = cut.without_line(&p, x, run.is_double);
        let y = finish(spectra.apply(x, cut.window(&p, &spectra, precision)?), run.group);
        let y = y.permute(Vec::from_iter((0..axis).chain(rank..rank + 3).chain(axis..rank)));
        p.output_to(Array::new(y.shape(), y.is_complex()), y);
        Ok((p.build().map_err(exception)?, batch.items))
    };
    // A row has the bits that it would have alone, and packed.
    let row = rows.packed(rows.shape.get(run.axis..=run.axis).unwrap_or_default());
    let alone = View { dtype: dtype(precision, complex).into(), ..row };
    let (model, _) = build(alone, Run { axis: 0, ..run.clone() })?;
    let (program, items) = build(rows, run)?;
    Call::whole(py, Built::new(program.rounding_as(model), precision, items))
}

impl Run {
    /// The part of some rows that is read, its batch, and the groups of an item.
    ///
    /// If the samples' axis is the outermost, an item is one group of each row, and the program serves rows of
    /// any length. Otherwise, or if they have margins, an item is some whole rows.
    fn batch(&self, mut rows: View, nperseg: usize) -> PyResult<(View, Batch, usize)> {
        let Self { axis, hop, group, groups, .. } = *self;
        let whole = |rows: View| {
            let batch = (0..=axis).rev().find_map(|axes| rows.batch(axes));
            Ok((rows, batch.unwrap_or(Batch::ONE), groups))
        };
        if self.margins.is_some() && axis < rows.shape.len() {
            return whole(rows);
        }
        let span = |groups: usize| {
            groups.checked_mul(group)?.checked_sub(1)?.checked_mul(hop)?.checked_add(nperseg)
        };
        let lengths =
            rows.shape.get(axis).zip(rows.strides.get(axis)).zip(span(groups).zip(span(1)));
        let Some(((_, &stride), (all, one))) =
            lengths.filter(|((length, _), (all, _))| all <= length)
        else {
            return Err(PyValueError::new_err("the rows are shorter than their segments"));
        };
        if rows.shape[..axis].iter().all(|&length| length == 1) && stride > 0 {
            rows.shape[axis] = one;
            let pitch = Some(stride as usize * hop * group);
            return Ok((rows, Batch { axes: axis, items: groups, pitch }, 1));
        }
        rows.shape[axis] = all;
        whole(rows)
    }
}

/// The mean power of some rows, from arrays of sums: `[rows, room, width]` for each of the `rooms`.
///
/// The scalars are how many sums each array holds in its room, and then the segments of a row. The arithmetic
/// is in double precision, so the order of the terms does not show in the result.
#[pyfunction]
pub fn call_of_mean(
    py: Python,
    rows: usize,
    rooms: Vec<usize>,
    width: usize,
    double: bool,
) -> PyResult<Call> {
    let (p, format) = (Builder::new(), if double { Format::F64 } else { Format::F32 });
    let total = |&room: &usize| {
        let sums = p.input_from(Array::new([room, width], false).format(format));
        p.index(room).reshape([room, 1]).less(p.scalar()).select(sums, 0.0).sum([0])
    };
    if let Some(total) = rooms.iter().map(total).reduce(|first, second| first + second) {
        p.output_to(Array::new([1, width], false).format(format), total / p.scalar());
    }
    Call::whole(py, Built::new(p.build().map_err(exception)?, Format::F64, rows))
}
