//! Draws the random suite: the full suite's mix of operations and classes, at other sizes.
//!
//! It uses only integers and a generator of its own, so a seed names the same cases everywhere.

use super::case::{Case, SMALL};
use super::operation::FAMILIES;
use std::iter::repeat_n;
use std::ops::RangeInclusive;

/// Each family's cases of each class. The full suite has 28 (with `pow2`), 16, 11, 5 and 10.
const CLASSES: [(&str, usize); 5] =
    [("mixed", 8), ("long", 5), ("prime", 3), ("tile", 1), ("image", 3)];

/// A length's largest prime factor.
#[derive(Clone, Copy)]
enum Factors {
    UpTo7,
    From11To31,
    /// Above 31, in a length that is not itself prime.
    Large,
    Prime,
}

/// Cases whose shapes differ from each other and from those that are `known`.
pub fn cases(seed: u64, known: &[Case]) -> Vec<Case> {
    let (mut random, mut cases) = (SplitMix(seed), Vec::new());
    let classes = CLASSES.into_iter().flat_map(|(class, count)| repeat_n(class, count));
    for (operation, precision, most_bits) in FAMILIES {
        for class in classes.clone() {
            // The sizes are those that the class spans in the full suite.
            let (rank, points) = match class {
                "mixed" => (1, 8..=SMALL),
                "long" => (1, SMALL + 1..=1 << most_bits),
                "prime" => (1, 61..=1 << 20),
                "tile" => (2, 1024..=SMALL),
                _ => (if random.below(5) < 3 { 2 } else { 3 }, 2 * SMALL..=1 << 24),
            };
            let factors = match (class, random.below(4)) {
                ("prime", 0 | 1) => Factors::Prime,
                ("prime", _) => Factors::Large,
                (_, 0) => Factors::From11To31,
                _ => Factors::UpTo7,
            };
            let case = loop {
                let shape = random.shape(rank, &points, factors);
                let case = Case { operation, precision, shape, batch: None };
                let is_new = known.iter().chain(&cases).all(|other| other.shape != case.shape);
                if is_new && points.contains(&case.points()) {
                    break case;
                }
            };
            cases.push(case);
        }
    }
    cases
}

impl Factors {
    /// The nearest length that has them, or the lower of two.
    fn nearest(self, length: usize) -> usize {
        let mut around = (0..).flat_map(|step| [length.saturating_sub(step).max(2), length + step]);
        around.find(|&length| self.are_of(length)).expect("there are always more")
    }

    fn are_of(self, length: usize) -> bool {
        let rest = |largest| {
            (2..=largest).fold(length, |mut rest, factor| {
                while rest.is_multiple_of(factor) {
                    rest /= factor;
                }
                rest
            })
        };
        let is_prime = || !(2..=length.isqrt()).any(|factor| length.is_multiple_of(factor));
        match self {
            Self::UpTo7 => rest(7) == 1,
            Self::From11To31 => rest(7) > 1 && rest(31) == 1,
            Self::Large => rest(31) > 1 && !is_prime(),
            Self::Prime => is_prime(),
        }
    }
}

/// SplitMix64.
struct SplitMix(u64);

impl SplitMix {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ bits >> 31) % bound as u64) as usize
    }

    /// Each number is as likely as its reciprocal says.
    fn log_uniform(&mut self, range: &RangeInclusive<usize>) -> usize {
        loop {
            let octave = 1 << self.below(range.end().ilog2() as usize + 1);
            let number = octave + self.below(octave);
            if self.below(number) < octave && range.contains(&number) {
                return number;
            }
        }
    }

    /// One axis has the factors, and any others have none above 7. All but the last are from half to
    /// twice the side of a square or a cube of as many points.
    fn shape(&mut self, rank: u32, points: &RangeInclusive<usize>, factors: Factors) -> Vec<usize> {
        let points = self.log_uniform(points);
        let side =
            (1..=points.isqrt()).rfind(|side| side.saturating_pow(rank) <= points).unwrap_or(1);
        let mut shape: Vec<_> =
            (1..rank).map(|_| self.log_uniform(&(side / 2..=2 * side))).collect();
        shape.push(points / shape.iter().product::<usize>());
        let special = self.below(shape.len());
        let factors = |axis| if axis == special { factors } else { Factors::UpTo7 };
        shape.iter().enumerate().map(|(axis, &length)| factors(axis).nearest(length)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::suites::Suite;
    use std::collections::HashSet;

    #[test]
    fn each_seed_has_the_same_mix_of_new_shapes() {
        let known: HashSet<_> = Suite::Full.cases(0).into_iter().map(|case| case.shape).collect();
        for seed in [0, 1, 2, 3, u64::MAX] {
            let cases = Suite::Random.cases(seed);
            let shapes: HashSet<_> = cases.iter().map(|case| case.shape.clone()).collect();
            assert!(shapes.len() == 60 && shapes.is_disjoint(&known));
            for (family, (operation, precision, _)) in cases.chunks(20).zip(FAMILIES) {
                assert!(
                    family
                        .iter()
                        .all(|case| (case.operation, case.precision) == (operation, precision))
                );
                for (class, count) in CLASSES {
                    assert_eq!(family.iter().filter(|case| case.class() == class).count(), count);
                }
            }
        }
    }

    #[test]
    fn sizes_are_log_uniform() {
        let (mut random, mut counts) = (SplitMix(0), [0; 4]);
        (0..40_000)
            .for_each(|_| counts[random.log_uniform(&(100..=999_999)).ilog10() as usize - 2] += 1);
        assert!(counts.iter().all(|count| (9_700..10_300).contains(count)), "{counts:?}");
    }
}
