//! Draws the random suite: the full suite's mix of operations and classes at other sizes, and then inverse real
//! transforms, small batches, views and convolutions.
//!
//! It uses only integers and a generator of its own, so a seed names the same cases everywhere.
//!
//! Of its 110 cases, `c2c:f32`, `c2c:f64` and `r2c:f32` have 20 each, and `c2r:f32` has 10. There are also 20 small
//! batches, 12 views and 8 convolutions.
//!
//! A case's points are log-uniform within its class's range. Each length then moves to the nearest one with the
//! factors that were drawn for it. With a chance of 3 in 4 no axis has a prime factor above 7, and otherwise one
//! has a largest factor from 11 to 31. A `prime` case is as likely to be a prime as a composite with a factor above
//! 31. A shape that is taken, or has left its range, is drawn again.

use super::case::{Case, SMALL};
use super::operation::{FAMILIES, Operation, Precision};
use super::view::View;
use clap::ValueEnum;
use std::iter::repeat_n;
use std::ops::RangeInclusive;

/// Each family's cases of each class. The full suite has 28 (with `pow2`), 16, 11, 5 and 10.
const CLASSES: [(&str, usize); 5] =
    [("mixed", 8), ("long", 5), ("prime", 3), ("tile", 1), ("image", 3)];
const INVERSE_CLASSES: [(&str, usize); 5] =
    [("mixed", 3), ("long", 2), ("prime", 1), ("tile", 1), ("image", 3)];

/// Each family, and the inverse real transform, has a small batch of each of these.
const SMALL_BATCH_CLASSES: [&str; 5] = ["mixed", "long", "prime", "tile", "image"];
const SMALL_BATCH_POINTS: usize = 1 << 21;
const MOST_ITEMS: usize = 32;

/// Each view has a case of each of these.
const VIEWED: [(Precision, &str); 3] =
    [(Precision::F32, "mixed"), (Precision::F64, "mixed"), (Precision::F32, "long")];
const LONGEST_VIEWED: usize = 1 << 20;

/// Each with its axes and its points, which for a filter are its taps.
const CONVOLUTIONS: [(Operation, u32, RangeInclusive<usize>); 8] = [
    (Operation::Conv, 1, 64..=SMALL),
    (Operation::Conv, 1, 4096..=2 * SMALL),
    (Operation::Conv, 1, SMALL..=1 << 20),
    (Operation::Conv, 2, 1024..=SMALL),
    (Operation::Conv, 2, SMALL..=1 << 17),
    (Operation::Conv, 2, 1 << 17..=1 << 22),
    (Operation::Fir, 1, 8..=SMALL),
    (Operation::Blur, 2, SMALL..=1 << 22),
];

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
    let mut draw = Draw { random: SplitMix(seed), known, cases: Vec::new() };
    for (operation, precision, most_bits) in FAMILIES {
        for class in each(&CLASSES) {
            draw.of_class(operation, precision, class, 1 << most_bits);
        }
    }
    for class in each(&INVERSE_CLASSES) {
        draw.of_class(Operation::C2r, Precision::F32, class, usize::MAX);
    }
    for (operation, precision) in FAMILIES
        .map(|(operation, precision, _)| (operation, precision))
        .into_iter()
        .chain([(Operation::C2r, Precision::F32)])
    {
        for class in SMALL_BATCH_CLASSES {
            let most = (SMALL_BATCH_POINTS
                / draw.of_class(operation, precision, class, SMALL_BATCH_POINTS).points())
            .min(MOST_ITEMS);
            draw.last().batch = Some(draw.random.log_uniform(&(1..=most)));
        }
    }
    for view in View::value_variants() {
        for (precision, class) in VIEWED {
            draw.of_class(Operation::C2c, precision, class, LONGEST_VIEWED).view = Some(*view);
        }
    }
    for (operation, rank, points) in CONVOLUTIONS {
        draw.add(operation, Precision::F32, rank, points, Factors::UpTo7);
    }
    draw.cases
}

fn each(classes: &[(&'static str, usize)]) -> impl Iterator<Item = &'static str> {
    classes.iter().flat_map(|&(class, count)| repeat_n(class, count))
}

struct Draw<'a> {
    random: SplitMix,
    known: &'a [Case],
    cases: Vec<Case>,
}

impl Draw<'_> {
    /// Its size is one that the class spans in the full suite, up to so many points.
    fn of_class(
        &mut self,
        operation: Operation,
        precision: Precision,
        class: &str,
        most: usize,
    ) -> &mut Case {
        let (rank, least, largest) = match class {
            "mixed" => (1, 8, SMALL),
            "long" => (1, SMALL + 1, 1 << 26),
            "prime" => (1, 61, 1 << 20),
            "tile" => (2, 1024, SMALL),
            _ => (if self.random.below(5) < 3 { 2 } else { 3 }, 2 * SMALL, 1 << 24),
        };
        let factors = match (class, self.random.below(4)) {
            ("prime", 0 | 1) => Factors::Prime,
            ("prime", _) => Factors::Large,
            (_, 0) => Factors::From11To31,
            _ => Factors::UpTo7,
        };
        self.add(operation, precision, rank, least..=largest.min(most), factors)
    }

    fn add(
        &mut self,
        operation: Operation,
        precision: Precision,
        rank: u32,
        points: RangeInclusive<usize>,
        factors: Factors,
    ) -> &mut Case {
        loop {
            let case = Case::new(operation, precision, self.random.shape(rank, &points, factors));
            let is_new =
                self.known.iter().chain(&self.cases).all(|other| other.shape != case.shape);
            if is_new && points.contains(&case.points()) {
                return self.cases.push_mut(case);
            }
        }
    }

    fn last(&mut self) -> &mut Case {
        self.cases.last_mut().expect("one has been drawn")
    }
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
            assert!(shapes.len() == 110 && shapes.is_disjoint(&known));
            let count = |class| cases[60..].iter().filter(|case| case.class() == class).count();
            assert_eq!(["latency", "view", "conv", "fir", "blur"].map(count), [20, 12, 6, 1, 1]);
            assert!(cases[60..70].iter().all(|case| case.operation == Operation::C2r));
            assert!(cases.iter().all(|case| case.to_string().parse::<Case>().unwrap() == *case));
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
