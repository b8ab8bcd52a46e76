//! The GPU's own `f16` and `bf16`, compiled for the host, against the `half` crate's.

#[path = "../../../gpu-std/src/half/types.rs"]
mod gpu;

use super::{any_number, is_same};
use gpu_std::half::{bf16_from_real, bf16_to_f32, from_real, to_f32};

/// All that a type says of its constants, of the numbers with two patterns of bits, and of an `f32`.
macro_rules! facts {
    ($type:ty) => {
        |bits: [u16; 2], single: f32| {
            type H = $type;
            let [a, b] = bits.map(H::from_bits);
            let mut assigned = a;
            assigned += b;
            assigned *= a;
            assigned -= b;
            assigned /= a;
            let limits =
                [H::EPSILON, H::MIN_POSITIVE, H::MIN, H::MAX, H::INFINITY, H::NEG_INFINITY];
            let plain = [H::ZERO, H::NEG_ZERO, H::ONE, H::NEG_ONE, H::NAN, H::default()];
            let results = [a + b, a - b, a * b, a / b, -a, assigned, a.min(b), a.max(b)];
            let converted = [a, H::from_f32(single), H::from_f64(a.to_f64() * 1.25)];
            let numbers = [&limits[..], &plain, &results, &converted].concat();
            let classes = [a.is_nan(), a.is_infinite(), a.is_finite(), a.is_sign_negative()];
            (
                numbers.into_iter().map(f64::from).chain([f32::from(a).into()]).collect::<Vec<_>>(),
                (a.to_bits(), a == b, a.partial_cmp(&b), classes, format!("{a} {a:?}")),
            )
        }
    };
}

macro_rules! check {
    ($name:ident) => {
        let mut random = fastrand::Rng::with_seed(0);
        for bits in 0..=u16::MAX {
            let other = [bits, bits ^ 0x8000, random.u16(..), random.u16(..)][random.usize(..4)];
            let single = any_number::<f32>(&mut random) as f32;
            let got = facts!(gpu::$name)([bits, other], single);
            let expected = facts!(gpu_std::$name)([bits, other], single);
            let agree = got.0.iter().zip(&expected.0).all(|(&a, &b)| is_same(a, b));
            assert!(agree && got.1 == expected.1, "{other:#x}: {got:?}, not {expected:?}");
        }
    };
}

#[test]
fn the_halves_of_the_gpu_behave_as_those_of_the_host() {
    check!(f16);
    check!(bf16);
}

#[test]
fn the_halves_of_the_gpu_round_a_double_once() {
    let above_a_tie = |digits: i32| (1.0 + 2_f64.powi(-digits)).next_up();
    assert_eq!(gpu::f16::from_f64(above_a_tie(11)), gpu::f16::ONE + gpu::f16::EPSILON);
    assert_eq!(gpu::bf16::from_f64(above_a_tie(8)), gpu::bf16::ONE + gpu::bf16::EPSILON);
}
