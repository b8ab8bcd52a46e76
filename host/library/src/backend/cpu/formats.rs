//! Converts strided runs of numbers in any format to and from the precision of the arithmetic, with the
//! results that a kernel's loads and stores have.

use crate::{Format, Real};
use bytemuck::{cast_slice, cast_slice_mut};
use gpu_kernels::number::Stored;
use gpu_kernels::sample::Encoding;
use gpu_kernels::with_number;

/// Where some elements lie in an array. It counts elements, and a complex one is two numbers.
#[derive(Clone, Copy, Debug)]
pub struct Strided {
    pub first: usize,
    /// May be 0 or negative.
    pub stride: isize,
    pub complex: bool,
}

impl Strided {
    fn parts(self) -> usize {
        1 + usize::from(self.complex)
    }

    /// The index of each element.
    fn indices(self) -> impl Iterator<Item = usize> {
        (0..).map(move |k: isize| self.first.wrapping_add_signed(k.wrapping_mul(self.stride)))
    }
}

/// Fills `values`, in which a complex element takes two places. `array` is aligned to its numbers.
pub fn read<T: Real>(encoding: Encoding, array: &[u8], run: Strided, values: &mut [T]) {
    with_number!(encoding.format, N => gather::<N, T>(cast_slice(array), encoding.zero, run, values));
}

/// Stores `values`, in which a complex element takes two places. `array` is aligned to its numbers.
pub fn write<T: Real>(format: Format, array: &mut [u8], run: Strided, values: &[T]) {
    with_number!(format, N => scatter::<N, T>(cast_slice_mut(array), run, values));
}

fn gather<N: Stored, T: Real>(array: &[N], zero: f32, run: Strided, values: &mut [T]) {
    let convert = |number: N| number.less_zero(zero);
    if run.stride == 1 {
        let numbers = &array[run.first * run.parts()..][..values.len()];
        values.iter_mut().zip(numbers).for_each(|(value, &number)| *value = convert(number));
    } else if run.complex {
        let (pairs, values) = (array.as_chunks::<2>().0, values.as_chunks_mut().0);
        values.iter_mut().zip(run.indices()).for_each(|(pair, at)| *pair = pairs[at].map(convert));
    } else {
        values.iter_mut().zip(run.indices()).for_each(|(value, at)| *value = convert(array[at]));
    }
}

fn scatter<N: Stored, T: Real>(array: &mut [N], run: Strided, values: &[T]) {
    let convert = N::from_real;
    if run.stride == 1 {
        let numbers = &mut array[run.first * run.parts()..][..values.len()];
        numbers.iter_mut().zip(values).for_each(|(number, &value)| *number = convert(value));
    } else if run.complex {
        let (pairs, values) = (array.as_chunks_mut::<2>().0, values.as_chunks().0);
        values.iter().zip(run.indices()).for_each(|(pair, at)| pairs[at] = pair.map(convert));
    } else {
        values.iter().zip(run.indices()).for_each(|(&value, at)| array[at] = convert(value));
    }
}
