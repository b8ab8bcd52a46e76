//! A polyphase filter bank has a kernel of its own, which must take no program that only looks like one.

use super::check::{check, program};
use ptxfft::Complex;
use ptxfft::planner::{Limits, plan};
use ptxfft::program::*;

type C = Complex<f32>;

const CHANNELS: usize = 6;
const TAPS: usize = 3 * CHANNELS;

#[derive(Clone, Copy)]
struct Bank {
    frames: usize,
    hop: usize,
    shear: isize,
    transform: fn(Value) -> Value,
}

const TRUE_BANK: Bank = Bank { frames: 32, hop: 3, shear: 3, transform: |x| fftshift(fft(x), [2]) };

impl Bank {
    fn write(self, p: &Builder) {
        let Self { frames, hop, shear, transform } = self;
        let taps = p.constant([TAPS], &Vec::from_iter((1..=TAPS).map(|tap| tap as f64 / 8.0)));
        let weighted = p.input::<C>([(frames - 1) * hop + TAPS]).frames(0, TAPS, hop).scale(taps);
        let branches = weighted.reshape([frames, TAPS / CHANNELS, CHANNELS]).sum([1]);
        p.output::<C>(transform(branches.shear(2, 0, shear)).permute([2, 1, 0]));
    }

    fn checked_launches(self) -> usize {
        check(|p| self.write(p));
        plan::<f32>(&program(|p| self.write(p)).into(), &Limits::SM_90).unwrap().launches.len()
    }
}

#[test]
fn a_bank_is_one_launch() {
    assert_eq!(TRUE_BANK.checked_launches(), 1);
}

#[test]
fn what_only_looks_like_one_is_two() {
    for bank in [
        Bank { frames: 20, ..TRUE_BANK },
        Bank { hop: 4, shear: 4, ..TRUE_BANK },
        Bank { shear: 0, ..TRUE_BANK },
        Bank { transform: fft, ..TRUE_BANK },
        Bank { transform: |x| fftshift(ifft(x), [2]), ..TRUE_BANK },
        Bank { transform: |x| fftshift(fft(x), [2]).conj(), ..TRUE_BANK },
    ] {
        assert_eq!(bank.checked_launches(), 2);
    }
}
