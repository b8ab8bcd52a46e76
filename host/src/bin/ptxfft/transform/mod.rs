//! `ptxfft fft`, `dct` and `dst`: transform a whole array.

mod job;

use crate::Precision;
use crate::destination::{Content, Data, Destination, refuse_style};
use crate::input::Opened;
use crate::shape::{self, TAKE_LESS};
use crate::terminal::tell;
use anyhow::{Result, anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use job::Job;
use pictures::Style;
use ptxfft::{Algorithm, DeviceChoice, Direction, Error, Fft, Kind, Norm, Problem, Type};
use signal_files::{About, Axes, Reading};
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

    #[command(flatten)]
    reading: Reading,

    #[command(flatten, next_help_heading = "Picture")]
    style: Style,
}

#[derive(clap::Args)]
pub struct Trigonometric {
    #[command(flatten)]
    options: Options,

    /// The type of the transform, or of the one that --inverse undoes.
    #[arg(long = "type", value_name = "TYPE", default_value = "2", value_parser = types())]
    of_type: Type,

    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
struct Options {
    /// The array or signal: .npy, .mat, a table of text, WAV, SigMF or raw IQ. `-` is standard input.
    input: PathBuf,

    /// The file to write, in the format that its extension names.
    #[arg(short, long)]
    output: PathBuf,

    /// Do the inverse transform.
    #[arg(long)]
    inverse: bool,

    /// The axes to transform, such as 0,1. Negative ones count from the end [default: that of time in a signal, a table or a recording, and otherwise the last].
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true, value_parser = shape::axis)]
    axes: Vec<isize>,

    /// The length of the transform along each of the axes, such as 256,64. The input is padded with zeros or cut to fit.
    #[arg(short = 'n', long, value_name = "N", value_delimiter = ',', allow_negative_numbers = true, value_parser = length)]
    lengths: Vec<usize>,

    /// Which direction is scaled, as in SciPy.
    #[arg(long, value_enum, default_value_t)]
    norm: Norm,

    /// The precision of the arithmetic and the output [default: f32 for floats of up to 32 bits and recordings of up to 24, and f64 for the rest].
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
        let (kind, output) =
            (if self.real { Kind::Real } else { Kind::Complex }, &self.options.output);
        let destination = if self.options.inverse {
            let data = Data::check(output, Content::Signal)?;
            refuse_style(&self.style, output)?;
            Destination::Data(data)
        } else {
            Destination::check(output, &self.style)?
        };
        self.options.run(kind, self.algorithm, &self.reading, destination, choice)
    }
}

impl Trigonometric {
    pub fn run(&self, kind: fn(Type) -> Kind, choice: DeviceChoice) -> Result<()> {
        let content = if self.options.inverse { Content::Signal } else { Content::Spectrum };
        let destination = Destination::Data(Data::check(&self.options.output, content)?);
        self.options.run(
            kind(self.of_type),
            Algorithm::default(),
            &self.reading,
            destination,
            choice,
        )
    }
}

impl Options {
    fn run(
        &self,
        kind: Kind,
        algorithm: Algorithm,
        reading: &Reading,
        destination: Destination,
        choice: DeviceChoice,
    ) -> Result<()> {
        let mut input = Opened::new(&self.input, reading)?;
        input.keep_safe_from(&self.output)?;
        self.check_elements(kind, &input)?;
        let axes = self.axes(input.about())?;
        if let (&[axis], &[length]) = (&axes[..], &self.lengths[..])
            && input.about().time_axis() == Some(axis)
        {
            input.limit(length)?;
        }
        let checked = |shape: &[usize]| -> Result<_> {
            let (fft, output_shape) = self.problem(kind, shape, &axes)?;
            let problem = Problem::from(fft.algorithm(algorithm));
            problem.layouts()?;
            Ok((problem, output_shape))
        };
        let (_, shape) = checked(&input.expected_shape())?;
        ensure!(
            matches!(destination, Destination::Data(_))
                || shape::long_axis(&shape).or((shape.len() == 2).then_some(0)).as_slice() == axes,
            "a picture shows the spectrum of a signal, or of each column with --axes 0, and this is a transform of the shape {shape:?} along the axes {axes:?}; write .npy or .mat"
        );

        // The input of an inverse is a spectrum, so only the user knows the signal's rate.
        let restored = Axes {
            rate: reading.rate,
            center: reading.rate.and(reading.center),
            ..Axes::default()
        };
        let places = if self.inverse { restored } else { input.axes };
        let (title, precision) = (input.title(), self.precision.unwrap_or(input.precision()));
        let (array, device) = input.into_array(|| crate::open_device(choice))?;
        if algorithm != Algorithm::default() && device.limits().is_none() {
            tell(format_args!(
                "note: the CPU always uses rustfft; `--device sim` runs the radix-2 kernels"
            ));
        }
        let (problem, shape) = checked(&array.about.shape)?;
        let length = self.lengths.first().copied().unwrap_or(array.about.shape[axes[0]]);
        let inverse = self.inverse;
        let job =
            Job { device, problem, kind, inverse, axes, length, shape, places, title, destination };
        match precision {
            Precision::F32 => job.run::<f32>(array),
            Precision::F64 => job.run::<f64>(array),
        }
    }

    /// Those that were named, or else the default.
    fn axes(&self, about: &About) -> Result<Vec<usize>> {
        let usual = [about.time_axis().map_or(-1, |axis| axis as isize)];
        let named = if self.axes.is_empty() { &usual } else { &self.axes[..] };
        ensure!(
            self.lengths.is_empty() || self.lengths.len() == named.len(),
            "-n needs one length for each axis, but the lengths are {:?} and the axes are {named:?}; name the axes with --axes",
            self.lengths
        );
        if self.axes.is_empty() && about.time_axis().is_none() {
            let in_matlab = about.kind.starts_with("MATLAB");
            let hint = if in_matlab { "; MATLAB's fft would be --axes 0" } else { "" };
            tell(format_args!("axis: {}, the last, as in NumPy{hint}", about.shape.len() - 1));
        }
        shape::axes(named, &about.shape)
    }

    /// The transform of one item, and the shape of the whole result.
    fn problem(&self, kind: Kind, input: &[usize], axes: &[usize]) -> Result<(Fft, Vec<usize>)> {
        let mut shape = self.transformed_shape(kind, input, axes)?;
        // The axes before the first transformed one are the batch. An item has them with length 1, so
        // that errors number the axes as the file does. No item may be empty, though the file may.
        let batch_axes = axes.iter().copied().min().unwrap_or(0);
        let item = |shape: &[usize]| {
            let mut item: Vec<_> = shape.iter().map(|&length| length.max(1)).collect();
            item[..batch_axes].fill(1);
            item
        };
        let fft = Fft::of(kind, item(&shape))
            .axes(axes.to_vec())
            .input_shape(item(input))
            .direction(if self.inverse { Direction::Inverse } else { Direction::Forward })
            .norm(self.norm);
        let [_, output] = fft.layouts().map_err(|error| match error {
            Error::TooLong { length, limit, .. } if self.lengths.is_empty() => anyhow!("the length {length} is over {limit}, the longest that a transform takes; {TAKE_LESS}"),
            _ => error.into(),
        })?;
        axes.iter().for_each(|&axis| shape[axis] = output.shape[axis]);
        Ok((fft, shape))
    }

    fn check_elements(&self, kind: Kind, input: &Opened) -> Result<()> {
        let advice = match kind {
            Kind::Real if !self.inverse => {
                "`--real` takes real ones; leave it out, or add `--inverse` if they are half a spectrum"
            }
            Kind::Cosine(_) | Kind::Sine(_) => {
                "a cosine or sine transform takes real ones; transform the real and imaginary parts apart"
            }
            Kind::Complex | Kind::Real => return Ok(()),
        };
        ensure!(!input.about().complex, "{} holds complex values, and {advice}", input.name());
        Ok(())
    }

    /// The input's shape with the lengths of `-n`, or else NumPy's defaults, along the axes.
    fn transformed_shape(&self, kind: Kind, input: &[usize], axes: &[usize]) -> Result<Vec<usize>> {
        let mut shape = input.to_vec();
        if !self.lengths.is_empty() {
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
