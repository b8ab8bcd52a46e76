//! Runs a transform that has been checked, and writes or draws its result.

use crate::Float;
use crate::axes::{Scales, column};
use crate::destination::{Data, Destination, Picture};
use crate::input::Array;
use crate::shape::{check_room, zeros};
use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use pictures::Spectrum;
use ptxfft::{Complex, Device, Element, Kind, Plan, Problem, cast, planner};
use signal_files::{Axes, Axis, Heading};

pub struct Job<'a> {
    pub device: Device,
    /// That of one item of the batch.
    pub problem: Problem,
    pub kind: Kind,
    pub inverse: bool,
    pub axes: Vec<usize>,
    /// That of a forward transform along the first of the axes.
    pub length: usize,
    /// That of the whole result.
    pub shape: Vec<usize>,
    pub places: Axes,
    pub title: String,
    pub destination: Destination<'a>,
}

impl Job<'_> {
    pub fn run<T: Float>(&self, input: Array) -> Result<()> {
        self.device
            .limits()
            .map_or(Ok(()), |limits| planner::check::<T>(&self.problem, &limits))?;
        let complex = self.problem.layouts()?.map(|layout| layout.extent.complex);
        self.check_room::<T>(&input, complex)?;
        let transform = match complex {
            [true, true] => Self::transform::<T, Complex<T>, Complex<T>>,
            [true, false] => Self::transform::<T, Complex<T>, T>,
            [false, true] => Self::transform::<T, T, Complex<T>>,
            [false, false] => Self::transform::<T, T, T>,
        };
        let names = input.about.names.clone();
        match &self.destination {
            Destination::Data(data) => {
                let mut sink = data.create(self.heading(data, names, complex[1]))?;
                sink.append(&transform(self, input)?)?;
                sink.finish()
            }
            Destination::Picture(picture) => {
                self.draw::<T>(picture, names, cast_slice(&transform(self, input)?))
            }
        }
    }

    fn check_room<T: Float>(&self, input: &Array, complex: [bool; 2]) -> Result<()> {
        let mut arrays = vec![(&self.shape[..], complex[1])];
        if !self.problem.runs_in_place() {
            arrays.push((&input.about.shape, complex[0]));
        }
        if matches!(self.destination, Destination::Picture(_)) {
            arrays.push((&self.shape, true));
        }
        // The roots of unity, and the scratch of the CPU or the frequencies of a table.
        let lines = [2, self.axes.iter().map(|&axis| self.shape[axis]).max().unwrap_or(0)];
        arrays.push((&lines, true));
        check_room::<T>(&arrays)
    }

    /// The real numbers of the result.
    fn transform<T: Float, I: Element<Real = T>, O: Element<Real = T>>(
        &self,
        input: Array,
    ) -> Result<Vec<T>> {
        // A plan's tables can take seconds, so it comes after the data is known to fit.
        let plan = || Plan::<T>::for_slices(&self.device, self.problem.clone());
        if input.about.shape.contains(&0) {
            // An empty input that `-n` pads is all zeros, and so is its transform.
            zeros::<O>(&self.shape)
        } else if self.problem.runs_in_place() {
            let mut data = input.read::<O>()?;
            plan()?.run_in_place(cast_slice_mut::<T, O>(&mut data))?;
            Ok(data)
        } else {
            let (mut result, input) = (zeros::<O>(&self.shape)?, input.read::<I>()?);
            plan()?.run(cast_slice::<T, I>(&input), cast_slice_mut::<T, O>(&mut result))?;
            Ok(result)
        }
    }

    fn heading(&self, data: &Data, names: Vec<String>, complex: bool) -> Heading {
        let (heading, down) = data.lay_out(&self.shape);
        let name = match self.kind {
            _ if self.inverse => "signal",
            Kind::Complex | Kind::Real => "spectrum",
            Kind::Cosine(_) | Kind::Sine(_) => "coefficients",
        };
        let mut heading = Heading { name: name.into(), complex, ..heading };
        if self.axes == [down] {
            heading.names = names;
            heading.signal = self.inverse.then(|| self.places.tuning());
            heading.down = match self.kind {
                _ if !data.has_axes() => None,
                _ if self.inverse => Some(column(self.places.sample_times(0.0))),
                Kind::Real => Some(column(self.places.bins(self.length, false))),
                Kind::Complex => Some(self.wrapped_frequencies()),
                Kind::Cosine(_) | Kind::Sine(_) => None,
            };
        }
        heading
    }

    /// Those of `numpy.fft.fftfreq`: from 0 up, and then the negative ones.
    fn wrapped_frequencies(&self) -> Axis {
        let (n, bins) = (self.length as i64, self.places.bins(self.length, false));
        let frequencies =
            (0..n - n / 2).chain(-(n / 2)..0).map(|k| bins.first + k as f64 * bins.step);
        Axis::listed(&column(bins).name, frequencies.collect())
    }

    /// A trace for each column, from the lowest frequency to the highest.
    fn draw<T: Float>(
        &self,
        picture: &Picture,
        names: Vec<String>,
        result: &[Complex<T>],
    ) -> Result<()> {
        let (bins, centred) = (self.shape[self.axes[0]], self.kind == Kind::Complex);
        let (columns, lowest) = (result.len() / bins, if centred { bins - bins / 2 } else { 0 });
        let power = |at: usize| {
            cast::<T, f64>(result[(at + lowest) % bins * columns + at / bins]).norm_sqr()
        };
        let powers: Vec<_> = (0..result.len()).map(power).collect();
        let name = |column: usize| {
            names.get(column).cloned().unwrap_or_else(|| format!("channel {column}"))
        };
        let spectrum = Spectrum {
            title: self.title.clone(),
            level_label: "Magnitude (dB)".into(),
            frequencies: self.places.bins(self.length, centred),
            traces: (0..columns).map(name).zip(powers.chunks(bins)).collect(),
        };
        picture.write(&powers, |style, kind, out| spectrum.draw(style, kind, out))
    }
}
