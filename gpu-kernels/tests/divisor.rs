//! Division by a multiplier, against the processor's own.

use gpu_kernels::divisor::Divisor;

/// The numbers up to `most` that are hardest to divide by `d`: those beside its multiples.
fn edges(d: u64, most: u64) -> impl Iterator<Item = u64> {
    let last = most / d * d;
    [0, 1, d - 1, d, d + 1, last - 1, last, most].into_iter().filter(move |&n| n <= most)
}

fn divisors(bits: u32) -> impl Iterator<Item = u64> {
    let near_powers = (2..bits).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1]);
    (1..70_000).chain(near_powers).chain([(1 << bits) - 1])
}

#[test]
fn divides_every_31_bit_edge() {
    for d in divisors(31) {
        for n in edges(d, (1 << 31) - 1) {
            assert_eq!(Divisor::new(d).div_rem(n as u32), ((n / d) as u32, (n % d) as u32));
        }
    }
}

#[test]
fn divides_every_63_bit_edge() {
    for d in divisors(63) {
        for n in edges(d, (1 << 63) - 1) {
            assert_eq!(Divisor::new(d).div_rem_wide(n), (n / d, n % d));
        }
    }
}
