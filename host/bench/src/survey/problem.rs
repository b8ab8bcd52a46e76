//! The problems that a survey's cases name.

use anyhow::{Context, Result, bail};
use ptxfft::{Bins, Channels, Convolution, Fft, Format, Measure, Mode, Problem, Samples, Spectra};

/// That of a case such as `r2c:f32:512x512`, and its precision.
pub fn named(case: &str) -> Result<(Problem, Format)> {
    let (operation, precision, shape) = match Vec::from_iter(case.split(':'))[..] {
        [operation, "f32", shape] => (operation, Format::F32, shape),
        [operation, "f64", shape] => (operation, Format::F64, shape),
        _ => bail!("{case} has neither :f32: nor :f64: in it"),
    };
    Ok((parse(operation, shape).with_context(|| case.to_owned())?, precision))
}

fn parse(operation: &str, shape: &str) -> Result<Problem> {
    let shape: Vec<usize> = shape.split('x').map(str::parse).collect::<Result<_, _>>()?;
    let (samples, n) = (Samples::full_scale(Format::I8, true), shape[0]);
    let spectra = |hop, measure| {
        let window = vec![0.5; n].into();
        Spectra {
            samples,
            window,
            length: n,
            hop,
            remove_mean: false,
            bins: Bins::Centred,
            measure,
        }
        .into()
    };
    Ok(match operation {
        "c2c" => Fft::new(shape).into(),
        "r2c" => Fft::real(shape).into(),
        "c2r" => Fft::real(shape).inverse().into(),
        "conv" => Problem::Convolution(Convolution::new(shape.clone(), shape).mode(Mode::Circular)),
        "taps257" => Problem::Convolution(Convolution::new(shape, [257])),
        "blur31" => Problem::Convolution(Convolution::real(shape, [31, 31]).mode(Mode::Same)),
        "spectrogram" => spectra(n, Measure::Power),
        "welch" => spectra(n / 2, Measure::Sum(32)),
        "channels" => Channels {
            samples,
            channels: n,
            oversampling: 2,
            taps: vec![0.5; 12 * n].into(),
            frames: 1024,
        }
        .into(),
        _ => bail!("not an operation"),
    })
}
