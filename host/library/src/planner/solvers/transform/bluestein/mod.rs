//! Bluestein's algorithm reduces a length with a prime factor above 31 to two longer transforms.
//!
//! Since `2·j·k = j² + k² − (k − j)²`, a transform is a convolution with a chirp, between two products
//! with one. The convolution may be padded to any length that holds it, so we pick a cheap one.

pub mod long;

use crate::planner::kernel::BlockProgram;
use crate::planner::schedule::cost::work_estimate;
use crate::planner::schedule::radices::has_radices;
use crate::recipe::Formula;
use gpu_kernels::layout::Subtransforms;

/// The primes of a padded length. A larger one's butterfly costs more than the padding that it saves.
const PRIMES: [u32; 4] = [2, 3, 5, 7];

/// How many of a transform's inputs may not be zero, and how many of its outputs are wanted.
#[derive(Clone, Copy, Debug)]
pub struct Pruning {
    pub inputs: u32,
    pub outputs: u32,
}

impl Pruning {
    /// All of a transform of length `n`.
    pub fn none(n: u32) -> Self {
        Self { inputs: n, outputs: n }
    }
}

/// Adds the forward transform of length `n` to a program. It is pruned only if the program is longer.
pub fn dft(program: BlockProgram, n: u32, pruning: Pruning) -> BlockProgram {
    if n == program.length {
        return program.fft();
    }
    let Tables { chirp, filter } = Tables::new(n, pruning, vec![program.length]);
    let whole = Subtransforms::single();
    program
        .multiply(&chirp, whole, Some(pruning.inputs))
        .fft()
        .multiply(&filter, whole, None)
        .conjugate()
        .fft()
        .conjugate()
        .multiply(&chirp, whole, Some(pruning.outputs))
}

pub struct Tables {
    pub chirp: Formula,
    /// The spectrum of the chirp that the values are convolved with.
    pub filter: Formula,
}

impl Tables {
    /// For a length `n`, and a padded length with these factors.
    pub fn new(n: u32, Pruning { inputs, outputs }: Pruning, factors: Vec<u32>) -> Self {
        let (n, count) = (n.into(), inputs.max(outputs));
        Self {
            chirp: Formula::Chirp { count, n },
            filter: Formula::ChirpSpectrum { n, inputs, outputs, factors },
        }
    }
}

/// The shortest convolution. The chirp is even, so when its two ends are equal they share a place.
pub fn shortest(Pruning { inputs, outputs }: Pruning) -> u32 {
    (inputs + outputs - 1 - u32::from(inputs == outputs)).max(1)
}

/// The lengths up to `most` for a program that transforms `n` values, from the one that looks cheapest.
pub fn program_lengths(n: u32, pruning: Pruning, most: u32) -> Vec<u32> {
    if has_radices(n as usize) {
        return Vec::from_iter((n <= most).then_some(n));
    }
    cheapest_first(shortest(pruning), most)
}

/// The padded lengths from `least` up to `most`, from the one that looks cheapest.
pub fn cheapest_first(least: u32, most: u32) -> Vec<u32> {
    let mut lengths = padded_lengths(least);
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
