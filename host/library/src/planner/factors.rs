//! The ways to cut a length into factors that each fit a block.

use super::bluestein::leg_lengths;
use super::line::{Core, Line};

/// How many splits into each number of factors are worth costing.
const SPLITS: usize = 8;

/// The length of a sweep's strands, and that of its leg, which Bluestein's algorithm makes longer.
#[derive(Clone, Copy, Debug)]
pub struct Factor {
    pub length: u32,
    pub padded: u32,
}

/// The most even split of a product of radices, above 1, into the fewest factors that fit a block.
pub fn fewest(n: u32, capacity: u32) -> Vec<u32> {
    let fitting = |length| (length <= capacity).then_some(length);
    let best = (1..=n.ilog2()).find_map(|count| by_evenness(n, count, &fitting).into_iter().next());
    best.expect("each prime fits a block").iter().map(|factor| factor.length).collect()
}

/// The most even splits into the fewest factors that fit a block, and into three if two would do.
pub fn splits(line: &Line, capacity: u32) -> Vec<Vec<Factor>> {
    let padded = |length| leg_lengths(length, [length; 2], capacity).first().copied();
    // The sweep with the mirror step takes two strands at a time.
    let fits = |factors: &Vec<Factor>| {
        let twins = |factor: &Factor| 2 * factor.padded.max(factor.length + 1) <= capacity;
        match line.core {
            Core::ToPairs => twins(&factors[0]),
            Core::FromPairs => twins(&factors[factors.len() - 1]),
            _ => true,
        }
    };
    let mut splits = Vec::new();
    for count in 2..=line.length.ilog2() {
        splits
            .extend(by_evenness(line.length, count, &padded).into_iter().filter(fits).take(SPLITS));
        if !splits.is_empty() && count > 2 {
            break;
        }
    }
    splits
}

/// The ways to write `n` as `count` factors above 1 that have a `padded` length, from the most even.
fn by_evenness(n: u32, count: u32, padded: &dyn Fn(u32) -> Option<u32>) -> Vec<Vec<Factor>> {
    let small = (1..=n.isqrt()).filter(|&divisor| n.is_multiple_of(divisor));
    let mut divisors: Vec<u32> = small.flat_map(|divisor| [divisor, n / divisor]).collect();
    divisors.sort_unstable();
    divisors.dedup();
    let factor = |&length: &u32| Some(Factor { length, padded: padded(length)? });
    let factors: Vec<_> = divisors[1..].iter().filter_map(factor).collect();
    let largest = factors.last().map_or(0, |factor| u64::from(factor.length));

    let mut partial = vec![(n, Vec::new())];
    for left in (0..count).rev() {
        let mut longer = Vec::new();
        for (rest, chosen) in partial {
            let leaves_room = |factor: &&Factor| {
                rest % factor.length == 0
                    && u64::from(rest / factor.length) <= largest.saturating_pow(left)
            };
            let next = factors.iter().filter(leaves_room);
            longer.extend(
                next.map(|&factor| (rest / factor.length, [&chosen[..], &[factor]].concat())),
            );
        }
        partial = longer;
    }
    let mut ways: Vec<_> = partial.into_iter().map(|(_, factors)| factors).collect();
    ways.sort_by_key(|factors| factors.iter().map(|factor| factor.padded).sum::<u32>());
    ways
}
