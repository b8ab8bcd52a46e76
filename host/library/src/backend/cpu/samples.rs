//! Turns the numbers of a stream into the values that they stand for.

use crate::{Complex, Samples};
use bytemuck::cast_slice;
use gpu_kernels::number::Stored;
use gpu_kernels::with_number;

/// Fills `values` from sample number `first` of `bytes` on. A real sample has no imaginary part.
pub fn read(samples: Samples, bytes: &[u8], first: usize, values: &mut [Complex<f64>]) {
    with_number!(samples.format, N => convert::<N>(samples, bytes, first, values));
}

fn convert<N: Stored>(samples: Samples, bytes: &[u8], first: usize, values: &mut [Complex<f64>]) {
    let value_of = |number: N| number.less_zero::<f64>(samples.zero) * samples.scale;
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
