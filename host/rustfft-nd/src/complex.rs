//! Complex lines, through rustfft.

use crate::axis::Line;
use crate::memory::{reserved, workspace};
use crate::{Aim, Number, Result};
use num_complex::Complex;
use rustfft::{Fft, FftDirection, FftPlanner, FftPlannerSse};
use std::sync::Arc;

/// The primes for which all of rustfft's planners have radices, and those for which they have butterflies.
const RADICES: [usize; 5] = [2, 3, 5, 7, 11];
const BUTTERFLIES: [usize; 6] = [13, 17, 19, 23, 29, 31];

pub fn plan<T: Number>(
    length: usize,
    direction: FftDirection,
    aim: Aim,
) -> Result<Arc<dyn Fft<T>>> {
    reserved::<Complex<T>, _>(planning_len(length, aim), || match FftPlannerSse::new() {
        Ok(mut planner) if avoids_avx(length, aim) => planner.plan_fft(length, direction),
        _ => FftPlanner::new().plan_fft(length, direction),
    })
}

/// The most complex values that rustfft holds while it plans.
///
/// The twiddles of all radices together take up to twice the length. The factor m that is left goes
/// through Rader's algorithm, which takes 5m, or Bluestein's. With AVX, that has twiddles, scratch and
/// two copies of its filter at a padded length below 2.5m, and two of its chirp. Without AVX, it has one
/// copy of each at up to 3m. Either is at most 12m, of which the first term counts 2m.
pub fn planning_len(length: usize, aim: Aim) -> usize {
    let butterflies = BUTTERFLIES.into_iter().filter(|_| avoids_avx(length, aim));
    let divide = |rest: usize, prime: usize| rest / prime.pow(times(prime, rest));
    let rest = RADICES.into_iter().chain(butterflies).fold(length, divide);
    length.saturating_mul(2).saturating_add(rest.saturating_mul(10))
}

/// How often a prime divides a length.
fn times(prime: usize, length: usize) -> u32 {
    (1..).take_while(|&power| length.is_multiple_of(prime.pow(power))).count() as u32
}

/// rustfft's AVX planner sends a product of primes from 13 to 31 through Bluestein's algorithm, for an
/// error of 1.2e-15 in f64 at a length of 4199. Its SSE planner has butterflies for them, and gives 4e-16.
pub fn avoids_avx(length: usize, aim: Aim) -> bool {
    aim == Aim::Accuracy && BUTTERFLIES.map(|prime| times(prime, length)).iter().sum::<u32>() > 1
}

impl<T: Number> Line<Complex<T>, Complex<T>> for Arc<dyn Fft<T>> {
    fn lens(&self) -> [usize; 2] {
        [self.len(); 2]
    }

    fn run(&self, input: Option<&[Complex<T>]>, output: &mut [Complex<T>]) -> Result<()> {
        match input {
            Some(input) => {
                let scratch = &mut workspace(self.get_immutable_scratch_len())?;
                self.process_immutable_with_scratch(input, output, scratch);
            }
            None => {
                self.process_with_scratch(output, &mut workspace(self.get_inplace_scratch_len())?)
            }
        }
        Ok(())
    }
}
