//! Complex lines: through rustfft, once they are short and have few awkward primes.

use super::four_step::FourStep;
use super::odd_radix;
use crate::line::{Line, Steps, chain, pass};
use crate::memory::reserved;
use crate::scratch::Scratch;
use crate::{Number, Result, Stop};
use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex;
use rustfft::{Fft, FftDirection, FftPlanner};
use std::sync::Arc;

/// The primes for which all of rustfft's planners have radices, and those for which they have butterflies.
const RADICES: [usize; 5] = [2, 3, 5, 7, 11];
pub const BUTTERFLIES: [usize; 6] = [13, 17, 19, 23, 29, 31];

/// A longer line takes four steps. rustfft would keep to one core, and its passes would leave L2.
/// At 1 MiB on 16 cores of a Xeon, the steps take under half of SciPy's time.
const LONGEST_BYTES: usize = 512 << 10;
/// Both factors must then be at least so large, to fill the cache lines that they gather.
const LEAST_FACTOR: usize = 16;

pub fn line<T: Number>(length: usize, direction: FftDirection) -> Result<Box<dyn Line<T>>> {
    Ok(chain(2 * length, steps(length, direction)?))
}

pub fn steps<T: Number>(length: usize, direction: FftDirection) -> Result<Steps<T>> {
    if length == 1 {
        // rustfft would turn an infinity into NaN.
        return Ok(vec![pass([2; 2], |value: &[T], same: &mut [T]| same.copy_from_slice(value))]);
    }
    let is_long = length * size_of::<Complex<T>>() > LONGEST_BYTES;
    let mut factors = (LEAST_FACTOR..=length.isqrt()).rev().filter(|&it| length.is_multiple_of(it));
    if is_long && let Some(factor) = factors.next() {
        let (first, second) = (line(length / factor, direction)?, line(factor, direction)?);
        return Ok(vec![Box::new(FourStep::new(first, second, direction)?)]);
    }
    // rustfft's AVX planner sends all that has no radices through Bluestein's algorithm, unless it is one prime.
    // That is slower, and has three times the error at a length of 4199.
    let rest = without_radices(length);
    if let Some(radix) =
        BUTTERFLIES.into_iter().find(|&prime| rest > prime && rest.is_multiple_of(prime))
    {
        return odd_radix::complex(
            radix,
            length / radix,
            direction,
            steps(length / radix, direction)?,
        );
    }
    let plan = || FftPlanner::new().plan_fft(length, direction);
    Ok(vec![Box::new(reserved::<Complex<T>, _>(planning_len(length), plan)?)])
}

/// The most complex values that rustfft holds while it plans.
///
/// The twiddles of all radices together take up to twice the length. The factor m that is left goes
/// through Rader's algorithm, which takes 5m, or Bluestein's. With AVX, that has twiddles, scratch and
/// two copies of its filter at a padded length below 2.5m, and two of its chirp. Without AVX, it has one
/// copy of each at up to 3m. Either is at most 12m, of which the first term counts 2m.
fn planning_len(length: usize) -> usize {
    length.saturating_mul(2).saturating_add(without_radices(length).saturating_mul(10))
}

fn without_radices(mut length: usize) -> usize {
    while let Some(prime) = RADICES.into_iter().find(|&prime| length.is_multiple_of(prime)) {
        length /= prime;
    }
    length
}

impl<T: Number> Line<T> for Arc<dyn Fft<T>> {
    fn lens(&self) -> [usize; 2] {
        [2 * self.len(); 2]
    }

    fn run(&self, input: Option<&[T]>, output: &mut [T], _: Stop) -> Result<()> {
        let output = cast_slice_mut(output);
        match input {
            Some(input) => {
                let scratch = &mut Scratch::new(self.get_immutable_scratch_len())?;
                self.process_immutable_with_scratch(cast_slice(input), output, scratch);
            }
            None => self
                .process_with_scratch(output, &mut Scratch::new(self.get_inplace_scratch_len())?),
        }
        Ok(())
    }
}
