//! Converts runs of numbers in any format to and from the precision of the arithmetic, with the results
//! that a kernel's loads and stores have.
//!
//! A run's places count the elements of an array, which is aligned to its numbers. Its own numbers count
//! those of the values. A complex element is two numbers on both sides.

use super::runs::Run;
use crate::Real;
use crate::planner::task::Access;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gpu_kernels::number::Stored;
use gpu_kernels::with_number;

/// The size of an element in memory.
pub fn element_bytes<T: Real>(access: &Access) -> usize {
    access.parts() as usize * access.encoding.map_or(T::FORMAT, |it| it.format).bytes()
}

pub fn read<T: Real>(access: &Access, array: &[u8], run: Run, values: &mut [T]) {
    let Some(encoding) = access.encoding else {
        return gather(cast_slice(array), access.complex, run, values, |value| value);
    };
    with_number!(encoding.format, N => {
        let convert = |number: N| number.less_zero(encoding.zero);
        gather(cast_slice(array), access.complex, run, values, convert)
    });
}

pub fn write<T: Real>(access: &Access, array: &mut [u8], run: Run, values: &[T]) {
    let Some(encoding) = access.encoding else {
        return scatter(cast_slice_mut(array), access.complex, run, values, |value| value);
    };
    with_number!(encoding.format, N => {
        scatter(cast_slice_mut(array), access.complex, run, values, N::from_real)
    });
}

/// Makes the values of a run 0.
pub fn clear<T: Real>(complex: bool, run: Run, values: &mut [T]) {
    gather(&[T::zero(); 2], complex, Run { place: 0, stride: 0, ..run }, values, |zero| zero);
}

fn gather<N: Pod, T: Pod>(
    array: &[N],
    complex: bool,
    run: Run,
    values: &mut [T],
    convert: impl Fn(N) -> T,
) {
    if !complex || run.is_dense() {
        return gather_elements(array, in_numbers(run, complex), values, convert);
    }
    let convert = |[re, im]: [N; 2]| [convert(re), convert(im)];
    gather_elements(array.as_chunks().0, run, values.as_chunks_mut().0, convert);
}

fn scatter<N: Pod, T: Pod>(
    array: &mut [N],
    complex: bool,
    run: Run,
    values: &[T],
    convert: impl Fn(T) -> N,
) {
    if !complex || run.is_dense() {
        return scatter_elements(array, in_numbers(run, complex), values, convert);
    }
    let convert = |[re, im]: [T; 2]| [convert(re), convert(im)];
    scatter_elements(array.as_chunks_mut().0, run, values.as_chunks().0, convert);
}

/// A real or a dense run, as one of real numbers.
fn in_numbers(run: Run, complex: bool) -> Run {
    let doubled = Run { place: 2 * run.place, number: 2 * run.number, len: 2 * run.len, ..run };
    if complex { doubled } else { run }
}

fn gather_elements<N: Copy, V: Copy>(
    array: &[N],
    run: Run,
    values: &mut [V],
    convert: impl Fn(N) -> V,
) {
    if run.is_dense() {
        let pairs = values[run.number..][..run.len].iter_mut().zip(&array[run.place as usize..]);
        pairs.for_each(|(value, &element)| *value = convert(element));
    } else if (run.stride, run.step) == (0, 1) {
        values[run.number..][..run.len].fill(convert(array[run.place as usize]));
    } else {
        run.elements().for_each(|(place, number)| values[number] = convert(array[place as usize]));
    }
}

fn scatter_elements<N: Copy, V: Copy>(
    array: &mut [N],
    run: Run,
    values: &[V],
    convert: impl Fn(V) -> N,
) {
    if run.is_dense() {
        let pairs = array[run.place as usize..][..run.len].iter_mut().zip(&values[run.number..]);
        pairs.for_each(|(element, &value)| *element = convert(value));
    } else {
        run.elements().for_each(|(place, number)| array[place as usize] = convert(values[number]));
    }
}
