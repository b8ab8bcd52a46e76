//! The work of a case that is more than a transform: its sizes, its weights and its problem.

use super::operation::Operation;
use anyhow::{Result, bail, ensure};
use ptxfft::program::{Array, Builder, fftn, ifftn};
use ptxfft::{
    Average, Channels, Convolution, Device, DeviceChoice, Fft, FilterBank, Format, Measure, Mode,
    Problem, Program, Samples, Segments, Spectra, Welch,
};

/// The height and the width of the filter of `blur`.
pub const BLUR_SIDE: usize = 31;
/// The longest segment or filter. The check sums over all of it, for each of some thousand outputs.
const LONGEST: usize = 1 << 16;

/// All data is complex, but for `Blur`. A radio's is signed 8-bit IQ.
#[derive(Clone, Debug)]
pub enum Workload {
    /// Circular convolutions with one filter of their own shape.
    Circular { shape: Vec<usize>, batch: usize },
    /// The valid convolution of one long signal.
    Fir { taps: usize, outputs: usize },
    /// Real images with a small filter, in the mode `same`.
    Blur { shape: [usize; 2], batch: usize },
    /// A step of a wave through a slice of matter: `ifftn(h * fftn(t * psi))`. Each item has its own wave
    /// `psi` and transmission `t`. They share the propagator `h`, which is the spectrum of the filter.
    Propagate { shape: Vec<usize>, batch: usize },
    /// A spectrogram, or Welch's sums.
    Spectra { spectra: Spectra, batch: usize },
    /// Items with a row of frames for each channel.
    Channels { bank: Channels, batch: usize },
}

impl Workload {
    /// For an operation that is a signal's, with about `points` of input.
    pub fn new(operation: Operation, shape: &[usize], points: usize) -> Result<Self> {
        Fft::new(shape).layouts()?;
        let count = |each: usize| (points / each).max(1);
        let (shape, batch) = (shape.to_vec(), count(shape.iter().product()));
        let length = || {
            ensure!(
                shape.len() == 1 && (2..=LONGEST).contains(&shape[0]),
                "this operation takes one length, from 2 to {LONGEST}"
            );
            Ok(shape[0])
        };
        let workload = match operation {
            Operation::Conv => Self::Circular { shape, batch },
            Operation::Fir => Self::Fir { taps: length()?, outputs: points },
            Operation::Blur => {
                ensure!(shape.len() == 2, "a blur has the shape ROWSxCOLUMNS");
                Self::Blur { shape: [shape[0], shape[1]], batch }
            }
            Operation::Propagate => {
                Self::Propagate { batch: count(2 * shape.iter().product::<usize>()), shape }
            }
            Operation::Spectrogram => {
                let spectra =
                    Segments::new(length()?).overlap(0).spectra(radio(), Measure::Power)?;
                Self::Spectra { spectra, batch }
            }
            Operation::Welch => {
                let spectra = welch(length()?)?;
                Self::Spectra { batch: count(spectra.group() * spectra.hop), spectra }
            }
            _ => {
                let bank = FilterBank::new(length()?).channels(radio())?;
                Self::Channels { batch: count(bank.frames * bank.hop()), bank }
            }
        };
        workload.problem()?.layouts()?;
        Ok(workload)
    }

    pub fn problem(&self) -> ptxfft::Result<Problem> {
        Ok(Problem::Convolution(match *self {
            Self::Circular { ref shape, .. } => {
                Convolution::new(shape.clone(), shape.clone()).mode(Mode::Circular)
            }
            Self::Fir { taps, outputs } => {
                Convolution::new([outputs + taps - 1], [taps]).mode(Mode::Valid)
            }
            Self::Blur { shape, .. } => Convolution::real(shape, [BLUR_SIDE; 2]).mode(Mode::Same),
            Self::Propagate { ref shape, .. } => return propagation(shape).map(Problem::from),
            Self::Spectra { ref spectra, .. } => return Ok(spectra.clone().into()),
            Self::Channels { ref bank, .. } => return Ok(bank.clone().into()),
        }))
    }

    pub fn batch(&self) -> usize {
        match *self {
            Self::Circular { batch, .. }
            | Self::Blur { batch, .. }
            | Self::Propagate { batch, .. }
            | Self::Spectra { batch, .. }
            | Self::Channels { batch, .. } => batch,
            Self::Fir { .. } => 1,
        }
    }

    /// The same work as cuFFT lays it out: with one row of all its frames for each channel.
    pub fn for_cufft(&self) -> Self {
        match *self {
            Self::Channels { ref bank, batch } => {
                let bank = Channels { frames: batch * bank.frames, ..bank.clone() };
                Self::Channels { bank, batch: 1 }
            }
            _ => self.clone(),
        }
    }

    /// The numbers of a convolution's filter: white noise, which is exact in either precision.
    pub fn filter(&self) -> Vec<f64> {
        let len = match self {
            Self::Circular { shape, .. } | Self::Propagate { shape, .. } => {
                2 * shape.iter().product::<usize>()
            }
            Self::Fir { taps, .. } => 2 * taps,
            Self::Blur { .. } => BLUR_SIDE * BLUR_SIDE,
            Self::Spectra { .. } | Self::Channels { .. } => 0,
        };
        let mut random = fastrand::Rng::with_seed(u64::MAX);
        (0..len).map(|_| f64::from(random.f32() - 0.5)).collect()
    }
}

/// Where `t` starts in the input of a propagation, after `psi`: at the next multiple of 16 bytes in f32.
pub fn transmission_start(shape: &[usize], batch: usize) -> usize {
    (batch * shape.iter().product::<usize>()).next_multiple_of(2)
}

fn propagation(shape: &[usize]) -> ptxfft::Result<Program> {
    let (program, tile) = (Builder::new(), Array::new(shape, true));
    let psi = program.input_from(tile.clone());
    let t = program.input_from(tile.clone());
    let h = program.input_from(tile.clone().shared());
    program.output_to(tile, ifftn(h * fftn(t * psi)));
    program.build()
}

fn radio() -> Samples {
    Samples::unscaled(Format::I8, true)
}

/// What [`Welch`] runs for segments of this length.
fn welch(length: usize) -> Result<Spectra> {
    let (cpu, segments) = (Device::open(DeviceChoice::Cpu)?, Segments::new(length));
    match Welch::<f32>::new(&cpu, radio(), &segments, Average::Mean)?.problem() {
        Problem::Spectra(spectra) => Ok(spectra),
        _ => bail!("Welch's method is not made of spectra"),
    }
}
