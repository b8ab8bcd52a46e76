//! `ptxfft fft`: transforms a .npy file.

use crate::case::Precision;
use crate::npy::{self, Reader};
use crate::output::{Output, extension, tell};
use anyhow::{Context, Result, ensure};
use npyz::AutoSerialize;
use ptxfft::{Algorithm, Complex, Device, DeviceChoice, Direction, Fft, Norm, Plan, Real};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// A .npy file of integers, floats or complex values.
    input: PathBuf,

    /// The .npy file to write. It is complex, and has the input's shape.
    #[arg(short, long)]
    output: PathBuf,

    /// Do the inverse transform.
    #[arg(long)]
    inverse: bool,

    /// The axes to transform, such as 0,1. Negative ones count from the end.
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true, default_value = "-1", value_parser = axis)]
    axes: Vec<isize>,

    /// Which direction is scaled. N is the product of the transformed lengths.
    #[arg(long, value_enum, default_value_t)]
    norm: Norm,

    /// The precision of the arithmetic and the output [default: f32 for float16, float32 and complex64, and f64 for the rest].
    #[arg(long, value_enum)]
    precision: Option<Precision>,

    /// Which kernels to run, on the GPU or in the simulator.
    #[arg(long, value_enum, default_value_t)]
    algorithm: Algorithm,
}

fn axis(text: &str) -> Result<isize, std::num::ParseIntError> {
    text.trim().parse()
}

pub fn run(options: &Options, choice: DeviceChoice) -> Result<()> {
    let Options { input, output, .. } = options;
    ensure!(
        extension(output) == "npy",
        "cannot write {}: its name must end in .npy",
        output.display()
    );
    let reader = Reader::open(input).with_context(|| format!("cannot read {}", input.display()))?;
    match options.precision.unwrap_or(reader.precision()) {
        Precision::F32 => transform::<f32>(options, choice, reader),
        Precision::F64 => transform::<f64>(options, choice, reader),
    }
}

fn transform<T: Real>(options: &Options, choice: DeviceChoice, reader: Reader) -> Result<()>
where
    Complex<T>: AutoSerialize,
{
    let shape = reader.shape.clone();
    let problem = problem(options, &shape)?;
    let output = Output::check(&options.output)?;
    let device = Device::open(choice)?;
    tell(format_args!("device: {device}"));
    let plan = Plan::<T>::new(&device, problem)?;
    if options.algorithm != Algorithm::default() && device.limits().is_none() {
        tell(format_args!(
            "note: the CPU always uses rustfft; `--device sim` runs the radix-2 kernels"
        ));
    }
    let mut data =
        reader.read::<T>().with_context(|| format!("cannot read {}", options.input.display()))?;
    plan.run_in_place(&mut data)?;
    output.write(|file| npy::write(file, &shape, &data))
}

fn problem(options: &Options, shape: &[usize]) -> Result<Fft> {
    let rank = shape.len() as isize;
    ensure!(
        rank > 0,
        "{} holds one number and no axis; save it with the shape (1,)",
        options.input.display()
    );
    let mut axes = Vec::new();
    for &axis in &options.axes {
        ensure!(
            (-rank..rank).contains(&axis),
            "there is no axis {axis} in the shape {shape:?}; use {} to {}",
            -rank,
            rank - 1
        );
        let index = axis.rem_euclid(rank) as usize;
        ensure!(
            shape[index] > 0,
            "axis {axis} of the shape {shape:?} has length 0, and a transform needs at least 1"
        );
        axes.push(index);
    }
    // An array that is empty along another axis is a batch of no items.
    let item: Vec<usize> = shape.iter().map(|&length| length.max(1)).collect();
    let direction = if options.inverse { Direction::Inverse } else { Direction::Forward };
    Ok(Fft::new(item)
        .axes(axes)
        .direction(direction)
        .norm(options.norm)
        .algorithm(options.algorithm))
}
