//! `ptxfft fft`, `dct` and `dst`: transform a .npy file.

use crate::case::Precision;
use crate::npy::{self, Reader};
use crate::output::{Output, tell};
use crate::shape::{self, zeros};
use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use npyz::AutoSerialize;
use ptxfft::{
    Algorithm, Complex, Device, DeviceChoice, Direction, Element, Fft, Kind, Norm, Plan, Problem,
    Real, Type, planner,
};
use std::num::IntErrorKind;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Fourier {
    #[command(flatten)]
    options: Options,

    /// Take real data to the first n/2 + 1 values of its spectrum along the last of the axes. With --inverse, go back.
    #[arg(long)]
    real: bool,

    /// Which kernels to run, on the GPU or in the simulator.
    #[arg(long, value_enum, default_value_t)]
    algorithm: Algorithm,
}

#[derive(clap::Args)]
pub struct Trigonometric {
    #[command(flatten)]
    options: Options,

    /// The type of the transform, or of the one that --inverse undoes.
    #[arg(long = "type", value_name = "TYPE", default_value = "2", value_parser = types())]
    of_type: Type,
}

#[derive(clap::Args)]
struct Options {
    /// The .npy file to read.
    input: PathBuf,

    /// The .npy file to write.
    #[arg(short, long)]
    output: PathBuf,

    /// Do the inverse transform.
    #[arg(long)]
    inverse: bool,

    /// The axes to transform, such as 0,1. Negative ones count from the end.
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true, default_value = "-1", value_parser = shape::axis)]
    axes: Vec<isize>,

    /// The length of the transform along each of the axes, such as 256,64. The input is padded with zeros or cut to fit.
    #[arg(short = 'n', long, value_name = "N", value_delimiter = ',', allow_negative_numbers = true, value_parser = length)]
    lengths: Vec<usize>,

    /// Which direction is scaled, as in SciPy.
    #[arg(long, value_enum, default_value_t)]
    norm: Norm,

    /// The precision of the arithmetic and the output [default: f32 for float16, float32 and complex64, and f64 for the rest].
    #[arg(long, value_enum)]
    precision: Option<Precision>,
}

fn types() -> impl TypedValueParser<Value = Type> {
    PossibleValuesParser::new(["1", "2", "3", "4"]).map(|number| match &number[..] {
        "1" => Type::I,
        "2" => Type::II,
        "3" => Type::III,
        _ => Type::IV,
    })
}

fn length(text: &str) -> Result<usize, &'static str> {
    match text.trim().parse::<usize>() {
        Ok(length @ 1..) => Ok(length),
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => {
            Err("it is too large; a length is at most 2^28")
        }
        _ => Err("a length is a whole number of at least 1, and commas separate several"),
    }
}

impl Fourier {
    pub fn run(&self, choice: DeviceChoice) -> Result<()> {
        let kind = if self.real { Kind::Real } else { Kind::Complex };
        self.options.run(kind, self.algorithm, choice)
    }
}

impl Trigonometric {
    pub fn run(&self, kind: fn(Type) -> Kind, choice: DeviceChoice) -> Result<()> {
        self.options.run(kind(self.of_type), Algorithm::default(), choice)
    }
}

impl Options {
    fn run(&self, kind: Kind, algorithm: Algorithm, choice: DeviceChoice) -> Result<()> {
        npy::check_name(&self.output)?;
        let reader = Reader::open(&self.input)?;
        let (fft, output_shape) = self.problem(kind, &reader)?;
        let problem = Problem::from(fft.algorithm(algorithm));
        problem.layouts()?;
        let output = Output::check(&self.output)?;

        let device = Device::open(choice)?;
        tell(format_args!("device: {device}"));
        if algorithm != Algorithm::default() && device.limits().is_none() {
            tell(format_args!(
                "note: the CPU always uses rustfft; `--device sim` runs the radix-2 kernels"
            ));
        }
        let precision = self.precision.unwrap_or(reader.precision());
        let job = Job { problem, reader, output, output_shape };
        match precision {
            Precision::F32 => job.run::<f32>(&device),
            Precision::F64 => job.run::<f64>(&device),
        }
    }

    /// The transform of one item, and the shape of the whole result.
    fn problem(&self, kind: Kind, reader: &Reader) -> Result<(Fft, Vec<usize>)> {
        self.check_elements(kind, reader)?;
        reader.check_has_axis()?;
        let axes = shape::axes(&self.axes, &reader.shape)?;
        let mut shape = self.transformed_shape(kind, &reader.shape, &axes)?;
        // The axes before the first transformed one are the batch. An item has them with length 1, so
        // that errors number the axes as the file does. No item may be empty, though the file may.
        let batch_axes = axes.iter().copied().min().unwrap_or(0);
        let item = |shape: &[usize]| {
            let mut item: Vec<_> = shape.iter().map(|&length| length.max(1)).collect();
            item[..batch_axes].fill(1);
            item
        };
        let fft = Fft::of(kind, item(&shape))
            .axes(axes.clone())
            .input_shape(item(&reader.shape))
            .direction(if self.inverse { Direction::Inverse } else { Direction::Forward })
            .norm(self.norm);
        let [_, output] = fft.layouts()?;
        axes.iter().for_each(|&axis| shape[axis] = output.shape[axis]);
        Ok((fft, shape))
    }

    fn check_elements(&self, kind: Kind, reader: &Reader) -> Result<()> {
        let advice = match kind {
            Kind::Real if !self.inverse => {
                "`--real` takes real ones; leave it out, or add `--inverse` if they are half a spectrum"
            }
            Kind::Cosine(_) | Kind::Sine(_) => {
                "a cosine or sine transform takes real ones; transform the real and imaginary parts apart"
            }
            Kind::Complex | Kind::Real => return Ok(()),
        };
        ensure!(
            !reader.is_complex(),
            "{} holds complex values, and {advice}",
            self.input.display()
        );
        Ok(())
    }

    /// The input's shape with the lengths of `-n`, or else NumPy's defaults, along the axes.
    fn transformed_shape(&self, kind: Kind, input: &[usize], axes: &[usize]) -> Result<Vec<usize>> {
        let mut shape = input.to_vec();
        if !self.lengths.is_empty() {
            ensure!(
                self.lengths.len() == axes.len(),
                "-n needs one length for each axis, but the lengths are {:?} and the axes are {:?}; name the axes with --axes",
                self.lengths,
                self.axes
            );
            axes.iter().zip(&self.lengths).for_each(|(&axis, &length)| shape[axis] = length);
            return Ok(shape);
        }
        for &axis in axes {
            ensure!(
                input[axis] > 0,
                "axis {axis} of the shape {input:?} has length 0, and a transform needs at least 1"
            );
        }
        if let (Kind::Real, true, Some(&halved)) = (kind, self.inverse, axes.last()) {
            ensure!(
                input[halved] > 1,
                "axis {halved} of the shape {input:?} has length 1, which gives a default length of 0; set one with -n"
            );
            shape[halved] = (input[halved] - 1).saturating_mul(2);
        }
        Ok(shape)
    }
}

/// A transform that has been checked, between an open input and an output.
struct Job<'a> {
    problem: Problem,
    reader: Reader,
    output: Output<'a>,
    output_shape: Vec<usize>,
}

impl Job<'_> {
    fn run<T: Real + AutoSerialize>(self, device: &Device) -> Result<()>
    where
        Complex<T>: AutoSerialize,
    {
        device.limits().map_or(Ok(()), |limits| planner::check::<T>(&self.problem, &limits))?;
        match self.problem.layouts()?.map(|layout| layout.extent.complex) {
            [true, true] => self.run_on::<T, Complex<T>, Complex<T>>(device),
            [true, false] => self.run_on::<T, Complex<T>, T>(device),
            [false, true] => self.run_on::<T, T, Complex<T>>(device),
            [false, false] => self.run_on::<T, T, T>(device),
        }
    }

    fn run_on<T: Real, I: Element<Real = T>, O: Element<Real = T> + AutoSerialize>(
        self,
        device: &Device,
    ) -> Result<()> {
        // A plan's tables can take seconds, so it comes after the data is known to fit.
        let plan = || Plan::<T>::new(device, self.problem.clone());
        let result = if self.reader.shape.contains(&0) {
            // An empty input that `-n` pads is all zeros, and so is its transform.
            zeros(&self.output_shape)?
        } else if self.problem.runs_in_place() {
            let mut data = self.reader.read::<O>()?;
            plan()?.run_in_place(&mut data)?;
            data
        } else {
            let mut result = zeros(&self.output_shape)?;
            let input = self.reader.read::<I>()?;
            plan()?.run(&input, &mut result)?;
            result
        };
        self.output.write(|file| npy::write(file, &self.output_shape, &result))
    }
}
