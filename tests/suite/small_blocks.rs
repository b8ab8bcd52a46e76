//! With little shared memory, small sizes take the paths of several launches.

use crate::support::{DEVICE, Precision, Trial, check_all, draw, in_parts, lengths_around, sweep};
use fastrand::Rng;
use ptxfft::{Complex, Device};

/// The complex f32 values that a block of `kib` holds.
fn capacity(kib: usize) -> usize {
    (kib << 10) / size_of::<Complex<f32>>()
}

fn device(kib: usize) -> Device {
    DEVICE.with_shared_cap((kib << 10) as u32)
}

/// Lines from half a block to beyond what two launches of the smallest block take. Some have a few
/// neighbours on either side, and some a layout.
fn long_lines(kib: usize, seeds: impl Iterator<Item = u64>) {
    let trial = |seed| {
        let random = &mut Rng::with_seed(seed * 100 + kib as u64);
        let (kind, length) = (draw::kind(random), draw::length(random, capacity(kib) / 2..=40_000));
        let few = random.usize(2..=5).min(60_000 / length);
        let trial = match random.u8(..4) {
            0 => Trial::of(kind, &[length, few], seed).axes(&[0]),
            1 => Trial::of(kind, &[few, length], seed).axes(&[1]),
            _ => Trial::of(kind, &[length], seed),
        };
        if random.u8(..3) == 0 { draw::with_any_layout(trial, random) } else { trial }
    };
    check_all(&device(kib), seeds.map(trial));
}

fn any_problems(kib: usize, seeds: impl Iterator<Item = u64>) {
    check_all(&device(kib), seeds.map(|seed| draw::any_trial(seed * 100 + kib as u64, 20_000)));
}

macro_rules! tests_with {
    ($($name:ident: $kib:literal),*) => {$(
        mod $name {
            #[test]
            fn seeded_long_lines() {
                super::long_lines($kib, super::sweep(0..40));
            }

            #[test]
            fn seeded_problems() {
                super::any_problems($kib, super::sweep(0..40));
            }

            #[test]
            #[ignore = "CI runs it"]
            fn further() {
                super::long_lines($kib, 40..160);
                super::any_problems($kib, 40..160);
            }
        }
    )*};
}
tests_with!(of_1_kib: 1, of_2_kib: 2, of_4_kib: 4, of_16_kib: 16);

/// Even and odd, smooth and not: two launches of the smallest block, and then three.
const LONG: [usize; 8] = [1000, 945, 1009, 2 * 509, 20_000, 19_845, 9001, 2 * 9001];

in_parts!(every_kind_past_a_block, 0..8, |part| {
    check_all(&device(1), sweep(Trial::every_kind(&[LONG[part]], 0)));
});

/// Bluestein's padding fills a block at half of its capacity, and a real line at twice.
#[test]
fn each_side_of_what_a_block_holds() {
    let thresholds = [capacity(2) / 2, capacity(2), 2 * capacity(2)];
    let trials =
        thresholds.into_iter().flat_map(lengths_around).flat_map(|n| Trial::fourier(&[n], 0));
    check_all(&device(2), trials.map(|trial| Trial { precision: Precision::F32, ..trial }));
}

#[test]
fn each_side_of_what_two_launches_take() {
    let square = (capacity(1) / 2).pow(2);
    let thresholds = [square / 2, square, 2 * square];
    let trials =
        thresholds.into_iter().flat_map(lengths_around).flat_map(|n| Trial::fourier(&[n], 0));
    check_all(&device(1), sweep(trials).map(|trial| Trial { precision: Precision::F64, ..trial }));
}
