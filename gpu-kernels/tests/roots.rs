//! The roots of unity, against known values and the standard library.

use gpu_kernels::roots::root;
use gpu_std::Complex;
use std::f64::consts::{FRAC_1_SQRT_2, TAU};

#[test]
fn known_roots_are_correctly_rounded() {
    assert_eq!(root(0, 7), Complex::new(1.0, 0.0));
    assert_eq!(root(1, 4), Complex::new(0.0, -1.0));
    assert_eq!(root(1, 2), Complex::new(-1.0, 0.0));
    assert_eq!(root(1, 8), Complex::new(FRAC_1_SQRT_2, -FRAC_1_SQRT_2));
    assert_eq!(root(1, 3), Complex::new(-0.5, -0.75f64.sqrt()));
    assert_eq!(root(u64::MAX / 3, u64::MAX), root(1, 3));
}

#[test]
fn every_octant_agrees_with_the_standard_library() {
    for k in 0..1001 {
        let (sin, cos) = (-TAU * k as f64 / 1001.0).sin_cos();
        assert!((root(k, 1001) - Complex::new(cos, sin)).norm_sqr() < 2e-15 * 2e-15, "{k}");
    }
}
