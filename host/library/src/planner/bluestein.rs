//! Bluestein's algorithm, for a length with a prime factor above 31.
//!
//! Since `2·j·k = j² + k² − (k − j)²`, a transform is a convolution with a chirp, between two products
//! with one. The convolution may be padded to any length that holds it, so we pick a cheap one.

use super::cost::work_estimate;
use super::leg::Leg;
use super::radices::has_radices;
use crate::recipe::Formula;
use gpu_kernels::layout::Strands;

/// The primes of a padded length. A larger one's butterfly costs more than the padding that it saves.
const PRIMES: [u32; 4] = [2, 3, 5, 7];

impl Leg {
    /// The forward transform of length `n`. If that is not the leg's, only the first `inputs` values
    /// may differ from zero, and only the first `outputs` come out right.
    pub fn dft(self, n: u32, [inputs, outputs]: [u32; 2]) -> Self {
        if n == self.length {
            return self.fft();
        }
        let [chirp, filter] = tables(n, [inputs, outputs], vec![self.length]);
        let line = Strands::single();
        self.multiply(&chirp, line, Some(inputs))
            .fft()
            .multiply(&filter, line, None)
            .conjugate()
            .fft()
            .conjugate()
            .multiply(&chirp, line, Some(outputs))
    }
}

/// The chirp, and the filter's spectrum for a padded length with these factors.
pub fn tables(n: u32, [inputs, outputs]: [u32; 2], factors: Vec<u32>) -> [Formula; 2] {
    let (n, count) = (n.into(), inputs.max(outputs));
    [Formula::Chirp { count, n }, Formula::ChirpSpectrum { n, inputs, outputs, factors }]
}

/// The shortest convolution. The chirp is even, so when its two ends are equal they share a place.
pub fn shortest([inputs, outputs]: [u32; 2]) -> u32 {
    (inputs + outputs - 1 - u32::from(inputs == outputs)).max(1)
}

/// The lengths up to `most` for a leg that transforms `n` values, from the one that looks cheapest.
pub fn leg_lengths(n: u32, live: [u32; 2], most: u32) -> Vec<u32> {
    if has_radices(n as usize) {
        return Vec::from_iter((n <= most).then_some(n));
    }
    let mut lengths = padded_lengths(shortest(live));
    lengths.retain(|&length| length <= most);
    lengths.sort_by_cached_key(|&length| work_estimate(length));
    lengths
}

/// The products of small primes from `least` to the next power of two, in order.
pub fn padded_lengths(least: u32) -> Vec<u32> {
    let most = u64::from(least.next_power_of_two());
    let mut lengths = vec![1];
    for prime in PRIMES.map(u64::from) {
        let multiples = |&length: &u64| {
            std::iter::successors(Some(length), move |length| Some(length * prime))
                .take_while(|&length| length <= most)
        };
        lengths = lengths.iter().flat_map(multiples).collect();
    }
    lengths.sort_unstable();
    lengths.into_iter().map(|length| length as u32).filter(|&length| length >= least).collect()
}
