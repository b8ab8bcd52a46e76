//! Turns the numbers of a stream into the values that they stand for.

use crate::{Complex, Format, Number, Samples};
use bytemuck::cast_slice;

/// Fills `values` from sample number `first` of `bytes` on. A real sample has no imaginary part.
pub fn read(samples: Samples, bytes: &[u8], first: usize, values: &mut [Complex<f64>]) {
    let convert = match samples.format {
        Format::U8 => convert::<u8>,
        Format::I8 => convert::<i8>,
        Format::I16 => convert::<i16>,
        Format::F32 => convert::<f32>,
        _ => convert::<f64>,
    };
    convert(samples, bytes, first, values);
}

fn convert<N: Number + Into<f64>>(
    samples: Samples,
    bytes: &[u8],
    first: usize,
    values: &mut [Complex<f64>],
) {
    let zero = if N::FORMAT == Format::U8 { samples.zero.into() } else { 0.0 };
    let value_of = |number: N| (number.into() - zero) * samples.scale;
    if samples.complex {
        for (value, pair) in values.iter_mut().zip(&cast_slice::<u8, [N; 2]>(bytes)[first..]) {
            *value = Complex::new(value_of(pair[0]), value_of(pair[1]));
        }
    } else {
        for (value, &number) in values.iter_mut().zip(&cast_slice::<u8, N>(bytes)[first..]) {
            *value = value_of(number).into();
        }
    }
}
