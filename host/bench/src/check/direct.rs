//! A second opinion on a result, from the sums that define the transform.
//!
//! rustfft's own error passes 1e-15 on a few large shapes, such as 2187×729. These sums stay near 2e-16
//! along each axis. They are taken for a grid of outputs.
//!
//! A long line of n = a·b points is first folded into b, since `y[k] = Σ_j exp(-2πi·j·k/n)·f[j]` with
//! `f[j] = Σ_i exp(-2πi·i·k/a)·x[i·b + j]`. Outputs that are equal modulo a share their `f`, so a few
//! dozen passes over the line give thousands of them.

use gpu_kernels::roots::root;
use ptxfft::Complex;
use rayon::prelude::*;
use std::ops::Range;

type Values = Vec<Complex<f64>>;

/// About how many of an item's outputs are summed, if it has so many.
const SAMPLES: f64 = 2000.0;
/// The error limits hold for no fewer outputs than this.
const FEWEST_SAMPLES: usize = 1000;
/// A shorter line is neither folded nor summed in blocks, each of which costs a rounding.
const SHORTEST_SPLIT: usize = 1 << 14;

/// The relative distance of `spectrum` from the forward transform of `signal`, unless there are too
/// few values to tell. A half spectrum is judged without its two ends, whose imaginary parts an
/// inverse ignores.
pub fn error(shape: &[usize], signal: Values, spectrum: Values, is_half: bool) -> Option<f64> {
    let per_axis = SAMPLES.powf(1.0 / shape.len() as f64).ceil() as usize;
    let (mut exact, mut sampled) = (signal, spectrum);
    // Each step takes the last axis, and makes its samples the first.
    for (step, &length) in shape.iter().rev().enumerate() {
        let (stored, outputs) = match is_half && step == 0 {
            true => (length / 2 + 1, 1..length.div_ceil(2)),
            false => (length, 0..length),
        };
        let sums = Sums::new(length, outputs, per_axis);
        let lines: Vec<Values> = exact.par_chunks(length).map(|line| sums.of(line)).collect();
        let picks: Vec<usize> = sums.picks.concat();
        exact =
            (0..picks.len()).flat_map(|pick| lines.iter().map(move |line| line[pick])).collect();
        sampled =
            picks.iter().flat_map(|&k| sampled.chunks(stored).map(move |line| line[k])).collect();
    }
    let off: f64 = sampled.iter().zip(&exact).map(|(a, b)| (a - b).norm_sqr()).sum();
    let whole: f64 = exact.iter().map(Complex::norm_sqr).sum();
    (exact.len() >= FEWEST_SAMPLES).then(|| (off / whole).sqrt())
}

/// Some outputs of the transforms of one length.
struct Sums {
    roots: Values,
    /// The number of pieces that a line is folded from.
    folds: usize,
    /// The outputs, in groups that are equal modulo `folds`.
    picks: Vec<Vec<usize>>,
}

impl Sums {
    fn new(length: usize, outputs: Range<usize>, count: usize) -> Self {
        let most_folds = if length < SHORTEST_SPLIT { 1 } else { length.isqrt() };
        let folds = (1..=most_folds).rfind(|&folds| length.is_multiple_of(folds)).unwrap_or(1);
        let mut random = fastrand::Rng::with_seed(0);
        let firsts = random.choose_multiple(outputs.clone().take(folds), count.isqrt());
        let per_group = count.div_ceil(firsts.len().max(1));
        let group = |first| random.choose_multiple((first..outputs.end).step_by(folds), per_group);
        let roots = (0..length).into_par_iter().map(|k| root(k as u64, length as u64)).collect();
        Self { roots, folds, picks: firsts.into_iter().map(group).collect() }
    }

    /// The picked outputs for a line, group after group.
    fn of(&self, line: &[Complex<f64>]) -> Values {
        let (length, piece_len) = (line.len(), line.len() / self.folds);
        let fold_roots = |group: &Vec<usize>| -> Values {
            (0..self.folds).map(|i| self.roots[i * group[0] % self.folds * piece_len]).collect()
        };
        let fold_roots: Vec<Values> = self.picks.iter().map(fold_roots).collect();
        let fold = |j: usize| -> Values {
            let column: Values = line[j..].iter().step_by(piece_len).copied().collect();
            let sum = |roots: &Values| pairwise_sum(0..self.folds, &|i| column[i] * roots[i]);
            fold_roots.iter().map(sum).collect()
        };
        let folded: Values = match self.folds {
            1 => line.to_vec(),
            _ => (0..piece_len).into_par_iter().flat_map_iter(fold).collect(),
        };
        // Blocks of a long piece share one short list of roots, which stays in the cache.
        let block_len = if piece_len < SHORTEST_SPLIT { piece_len } else { piece_len.isqrt() };
        let output = |group: usize, k: usize| {
            let root = |j: usize| self.roots[j * k % length];
            let roots: Values = (0..block_len).map(root).collect();
            let block = |number: usize| {
                let start = number * block_len;
                let term = |j| folded[(start + j) * self.picks.len() + group] * roots[j];
                pairwise_sum(0..block_len.min(piece_len - start), &term) * root(start)
            };
            pairwise_sum(0..piece_len.div_ceil(block_len), &block)
        };
        let groups = self.picks.par_iter().enumerate();
        groups.flat_map(|(group, picks)| picks.par_iter().map(move |&k| output(group, k))).collect()
    }
}

fn pairwise_sum(range: Range<usize>, term: &impl Fn(usize) -> Complex<f64>) -> Complex<f64> {
    if range.len() <= 4 {
        return range.map(term).sum();
    }
    let middle = range.start.midpoint(range.end);
    pairwise_sum(range.start..middle, term) + pairwise_sum(middle..range.end, term)
}

#[test]
fn the_sums_of_an_impulse_are_its_roots_at_a_long_prime_length() {
    let (length, at) = (16411, 16400);
    let mut impulse = vec![Complex::ZERO; length];
    impulse[at] = Complex::ONE;
    let roots = (0..length).map(|k| root((at * k) as u64, length as u64)).collect();
    assert!(error(&[length], impulse, roots, false).unwrap() < 2e-16);
}
