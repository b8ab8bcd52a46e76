//! Converts runs of numbers in any format to and from the precision of the arithmetic, with the results
//! that a kernel's loads and stores have.

use crate::run::Run;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gpu_kernels::number::Stored;
use gpu_kernels::sample::Encoding;
use gpu_kernels::with_number;
use gpu_std::Real;
use multiversion::multiversion;

/// What an array holds. It is aligned to its numbers.
#[derive(Clone, Copy, Debug)]
pub struct Numbers {
    /// How they become values.
    pub encoding: Encoding,
    /// Whether an element has two.
    pub complex: bool,
}

impl Numbers {
    /// The size of an element.
    #[inline]
    pub fn element_bytes(self) -> usize {
        self.encoding.format.bytes() << u32::from(self.complex)
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub fn gather<T: Real>(numbers: Numbers, array: &[u8], run: Run, values: &mut [T]) {
    with_number!(numbers.encoding.format, N => {
        let (array, convert) = (cast_slice(array), |it: N| it.less_zero(numbers.encoding.zero));
        match in_numbers(run, numbers.complex) {
            Some(run) => read(array, run, values, convert),
            None => read(array.as_chunks().0, run, values.as_chunks_mut().0, both(convert)),
        }
    });
}

#[multiversion(targets("x86_64+avx2"))]
pub fn scatter<T: Real>(numbers: Numbers, array: &mut [u8], run: Run, values: &[T]) {
    with_number!(numbers.encoding.format, N => {
        let array = cast_slice_mut(array);
        match in_numbers(run, numbers.complex) {
            Some(run) => write(array, run, values, N::from_real),
            None => write(array.as_chunks_mut().0, run, values.as_chunks().0, both(N::from_real)),
        }
    });
}

/// The run as one of real numbers, if it is one.
#[inline(always)]
fn in_numbers(run: Run, complex: bool) -> Option<Run> {
    let doubled = Run { place: 2 * run.place, number: 2 * run.number, len: 2 * run.len, ..run };
    if complex { run.is_dense().then_some(doubled) } else { Some(run) }
}

#[inline(always)]
fn both<A, B>(convert: impl Fn(A) -> B) -> impl Fn([A; 2]) -> [B; 2] {
    move |[re, im]| [convert(re), convert(im)]
}

#[inline(always)]
fn read<N: Pod, V: Pod>(array: &[N], run: Run, values: &mut [V], convert: impl Fn(N) -> V) {
    if run.is_dense() {
        convert_all(&array[run.place as usize..], &mut values[run.number..][..run.len], convert);
    } else if (run.stride, run.step) == (0, 1) {
        let repeated = convert(array[run.place as usize]);
        for value in &mut values[run.number..][..run.len] {
            *value = repeated;
        }
    } else if (run.stride, run.step) == (-1, 1) {
        let source = &array[run.place as usize + 1 - run.len..][..run.len];
        let target = &mut values[run.number..][..run.len];
        for k in 0..run.len {
            target[k] = convert(source[run.len - 1 - k]);
        }
    } else if (run.stride, run.step) == (2, 1) && run.len > 0 {
        // These are the parts of complex values, or a channel of two. The array may end with the last of them.
        let (last, target) = (run.len - 1, &mut values[run.number..][..run.len]);
        let pairs = &array[run.place as usize..].as_chunks::<2>().0[..last];
        for k in 0..last {
            target[k] = convert(pairs[k][0]);
        }
        target[last] = convert(array[run.place_of(last) as usize]);
    } else if run.step == 1 {
        for (k, value) in values[run.number..][..run.len].iter_mut().enumerate() {
            *value = convert(array[run.place_of(k) as usize]);
        }
    } else {
        for (place, number) in run.elements() {
            values[number] = convert(array[place as usize]);
        }
    }
}

#[inline(always)]
fn write<N: Pod, V: Pod>(array: &mut [N], run: Run, values: &[V], convert: impl Fn(V) -> N) {
    if run.is_dense() {
        convert_all(&values[run.number..], &mut array[run.place as usize..][..run.len], convert);
    } else {
        for (place, number) in run.elements() {
            array[place as usize] = convert(values[number]);
        }
    }
}

#[inline(always)]
fn convert_all<A: Pod, B>(source: &[A], target: &mut [B], convert: impl Fn(A) -> B) {
    let source = &source[..target.len()];
    for k in 0..target.len() {
        target[k] = convert(source[k]);
    }
}
