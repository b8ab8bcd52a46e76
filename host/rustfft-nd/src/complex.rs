//! Complex lines, through rustfft.

use crate::axis::Line;
use crate::{Aim, Number};
use bytemuck::zeroed_vec;
use num_complex::Complex;
use rustfft::{Fft, FftDirection, FftPlanner, FftPlannerSse};
use std::sync::Arc;

pub fn plan<T: Number>(length: usize, direction: FftDirection, aim: Aim) -> Arc<dyn Fft<T>> {
    match FftPlannerSse::new() {
        Ok(mut planner) if avoids_avx(length, aim) => planner.plan_fft(length, direction),
        _ => FftPlanner::new().plan_fft(length, direction),
    }
}

/// rustfft's AVX planner sends a product of primes from 13 to 31 through Bluestein's algorithm, for an
/// error of 1.2e-15 in f64 at a length of 4199. Its SSE planner has butterflies for them, and gives 4e-16.
pub fn avoids_avx(length: usize, aim: Aim) -> bool {
    let times =
        |prime: usize| (1..).take_while(|&power| length.is_multiple_of(prime.pow(power))).count();
    aim == Aim::Accuracy && [13, 17, 19, 23, 29, 31].map(times).iter().sum::<usize>() > 1
}

impl<T: Number> Line<Complex<T>, Complex<T>> for Arc<dyn Fft<T>> {
    fn lens(&self) -> [usize; 2] {
        [self.len(); 2]
    }

    fn run(&self, input: Option<&[Complex<T>]>, output: &mut [Complex<T>]) {
        match input {
            Some(input) => {
                let scratch = &mut zeroed_vec(self.get_immutable_scratch_len());
                self.process_immutable_with_scratch(input, output, scratch);
            }
            None => self.process(output),
        }
    }
}
