//! Cosine and sine lines, through rustdct.
//!
//! A length with no butterfly is reduced to one of rustfft's transforms. rustdct's own planner would take
//! direct sums for short lines, whose angles lose digits, and cannot be given the more accurate planner.

use crate::axis::Line;
use crate::memory::{reserved, workspace};
use crate::{Aim, Number, Result, complex};
use num_complex::Complex;
use rustdct::algorithm::type2and3_butterflies::{
    Type2And3Butterfly4, Type2And3Butterfly8, Type2And3Butterfly16,
};
use rustdct::algorithm::{
    Dct1ConvertToFft, Dst1ConvertToFft, Type2And3ConvertToFft, Type4ConvertToFftOdd,
    Type4ConvertToType3Even,
};
use rustdct::{
    Dct1, Dct2, Dct3, Dct4, Dst1, Dst2, Dst3, Dst4, RequiredScratch, TransformType2And3,
};
use rustfft::FftDirection;
use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};
use std::sync::Arc;

/// A cosine or sine transform, as SciPy defines the unscaled one.
#[derive(Clone, Copy, Debug)]
pub struct Trigonometric {
    /// Which transform it is.
    pub wave: Wave,
    /// Whether the ends are weighted so that the matrix is orthogonal, but for a factor.
    pub orthogonal: bool,
}

/// The eight cosine and sine transforms. DCT-I needs a length of at least 2.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Wave {
    Dct1,
    Dct2,
    Dct3,
    Dct4,
    Dst1,
    Dst2,
    Dst3,
    Dst4,
}

/// SciPy's sums are this many times rustdct's, along each axis.
pub const GAIN: f64 = 2.0;

/// Transforms one line in place, with scratch.
type Process<T> = dyn Fn(&mut [T], &mut [T]) + Send + Sync;

pub struct Plan<T> {
    length: usize,
    scratch_len: usize,
    process: Box<Process<T>>,
    /// The places of the inputs that are multiplied by √2, and of the outputs that are divided by it.
    weighted: [Vec<usize>; 2],
}

impl<T: Number> Plan<T> {
    pub fn new(
        Trigonometric { wave, orthogonal }: Trigonometric,
        length: usize,
        aim: Aim,
    ) -> Result<Self> {
        let fft = |length| complex::plan::<T>(length, FftDirection::Forward, aim);
        let type_2_and_3 = |length| -> Result<Arc<dyn TransformType2And3<T>>> {
            Ok(match length {
                4 => Arc::new(Type2And3Butterfly4::new()),
                8 => Arc::new(Type2And3Butterfly8::new()),
                16 => Arc::new(Type2And3Butterfly16::new()),
                _ => with_twiddles::<T, _, _>(length, fft(length)?, Type2And3ConvertToFft::new)?,
            })
        };
        let odd_type_4 = || fft(length).map(Type4ConvertToFftOdd::new).map(Arc::new);
        let even_type_4 = || {
            with_twiddles::<T, _, _>(
                length / 2,
                type_2_and_3(length / 2)?,
                Type4ConvertToType3Even::new,
            )
        };
        let (scratch_len, process) = match (wave, length.is_multiple_of(2)) {
            (Wave::Dct1, _) => {
                let algorithm = Arc::new(Dct1ConvertToFft::new(fft(2 * (length - 1))?));
                bind(algorithm, Dct1::process_dct1_with_scratch)
            }
            (Wave::Dst1, _) => {
                bind(Arc::new(Dst1ConvertToFft::new(fft(2 * (length + 1))?)), clean_dst1)
            }
            (Wave::Dct2, _) => bind(type_2_and_3(length)?, Dct2::process_dct2_with_scratch),
            (Wave::Dst2, _) => bind(type_2_and_3(length)?, Dst2::process_dst2_with_scratch),
            (Wave::Dct3, _) => bind(type_2_and_3(length)?, Dct3::process_dct3_with_scratch),
            (Wave::Dst3, _) => bind(type_2_and_3(length)?, Dst3::process_dst3_with_scratch),
            (Wave::Dct4, true) => bind(even_type_4()?, Dct4::process_dct4_with_scratch),
            (Wave::Dst4, true) => bind(even_type_4()?, Dst4::process_dst4_with_scratch),
            (Wave::Dct4, false) => bind(odd_type_4()?, Dct4::process_dct4_with_scratch),
            (Wave::Dst4, false) => bind(odd_type_4()?, Dst4::process_dst4_with_scratch),
        };
        let last = length - 1;
        let weighted = match wave {
            Wave::Dct1 if orthogonal => [vec![0, last], vec![0, last]],
            Wave::Dct2 if orthogonal => [vec![], vec![0]],
            Wave::Dct3 if orthogonal => [vec![0], vec![]],
            Wave::Dst2 if orthogonal => [vec![], vec![last]],
            Wave::Dst3 if orthogonal => [vec![last], vec![]],
            _ => [vec![], vec![]],
        };
        Ok(Self { length, scratch_len, process, weighted })
    }
}

/// Makes an algorithm that adds so many twiddles to an inner one.
fn with_twiddles<T, Inner, A>(count: usize, inner: Inner, new: fn(Inner) -> A) -> Result<Arc<A>> {
    reserved::<Complex<T>, _>(count, || Arc::new(new(inner)))
}

fn bind<T: Number, A: RequiredScratch + Send + Sync + ?Sized + 'static>(
    algorithm: Arc<A>,
    method: fn(&A, &mut [T], &mut [T]),
) -> (usize, Box<Process<T>>) {
    (algorithm.get_scratch_len(), Box::new(move |line, scratch| method(&algorithm, line, scratch)))
}

/// rustdct takes the two zeros of the odd extension from the scratch, where the last line's result is.
fn clean_dst1<T: Number>(algorithm: &Dst1ConvertToFft<T>, line: &mut [T], scratch: &mut [T]) {
    scratch.fill(T::zero());
    algorithm.process_dst1_with_scratch(line, scratch);
}

impl<T: Number> Line<T, T> for Plan<T> {
    fn lens(&self) -> [usize; 2] {
        [self.length; 2]
    }

    fn run(&self, input: Option<&[T]>, output: &mut [T]) -> Result<()> {
        input.inspect(|input| output.copy_from_slice(input));
        let mut scratch = workspace(self.scratch_len)?;
        let weigh = |line: &mut [T], places: &[usize], weight: f64| {
            places.iter().for_each(|&at| line[at] = line[at] * T::nearest(weight));
        };
        for line in output.chunks_mut(self.length) {
            weigh(line, &self.weighted[0], SQRT_2);
            (self.process)(line, &mut scratch);
            weigh(line, &self.weighted[1], FRAC_1_SQRT_2);
        }
        Ok(())
    }
}
