//! The maps that round more than once, against the standard library in `f64`.
//!
//! The error of a complex result is that of its worse part, in ulps of its larger part.

use super::{Form, any_number, digits_and_range};
use gpu_kernels::maps::Map::{self, *};
use ptxfft::{Complex, Real, cast};
use std::f64::consts::LOG10_E;

type Wide = Complex<f64>;
type Reference<V> = fn(V, V) -> V;

/// Each map of real values, its limit in ulps, and its reference.
const REAL: [(Map, f64, Reference<f64>); 15] = [
    (Exp, 1.0, |x, _| x.exp()),
    (Log, 1.0, |x, _| x.ln()),
    (Log10, 1.5, |x, _| x.log10()),
    (Power, 1.5, f64::powf),
    (Sqrt, 0.5, |x, _| x.sqrt()),
    (Sin, 2.5, |x, _| x.sin()),
    (Cos, 2.5, |x, _| x.cos()),
    (Tan, 4.0, |x, _| x.tan()),
    (Arcsin, 2.5, |x, _| x.asin()),
    (Arccos, 2.5, |x, _| x.acos()),
    (Arctan, 2.0, |x, _| x.atan()),
    (Arctan2, 2.0, f64::atan2),
    (Sinh, 2.5, |x, _| x.sinh()),
    (Cosh, 2.0, |x, _| x.cosh()),
    (Tanh, 2.5, |x, _| x.tanh()),
];

const COMPLEX: [(Map, f64, Reference<Wide>); 14] = [
    (Abs, 1.5, |z, _| z.norm().into()),
    (Angle, 2.0, |z, _| z.arg().into()),
    (Divide, 3.5, |a, b| a * b.conj().unscale(b.norm()) / b.norm()),
    (Sqrt, 2.5, |z, _| sqrt(z)),
    (Power, 4.0, |a, b| (b * log(a)).exp()),
    (Exp, 3.5, |z, _| z.exp()),
    (Log, 2.0, |z, _| log(z)),
    (Log10, 3.5, |z, _| log(z) * LOG10_E),
    (Sin, 3.5, |z, _| z.sin()),
    (Cos, 3.5, |z, _| z.cos()),
    (Tan, 6.0, |z, _| tanh(z * Wide::I) * -Wide::I),
    (Sinh, 3.5, |z, _| z.sinh()),
    (Cosh, 3.5, |z, _| z.cosh()),
    (Tanh, 6.0, |z, _| tanh(z)),
];

/// What the references themselves may be off by, in ulps of `f64`.
pub const REAL_REFERENCE_ULPS: f64 = 2.0;
const COMPLEX_REFERENCE_ULPS: f64 = 4.0;

// The three functions that `num_complex` computes with cancellation.

fn sqrt(z: Wide) -> Wide {
    let large = ((z.re.abs() + z.norm()) / 2.0).sqrt();
    let small = z.im.abs() / (2.0 * large);
    let (re, im) = if z.re < 0.0 { (small, large) } else { (large, small) };
    Wide::new(re, im.copysign(z.im))
}

fn log(z: Wide) -> Wide {
    let excess = z.im.mul_add(z.im, z.re.mul_add(z.re, -1.0));
    Wide::new(if excess.abs() < 0.5 { excess.ln_1p() / 2.0 } else { z.norm().ln() }, z.arg())
}

fn tanh(z: Wide) -> Wide {
    let (sinh, cosh, (sin, cos)) = (z.re.sinh(), z.re.cosh(), z.im.sin_cos());
    Wide::new(sinh * cosh, sin * cos) / (sinh * sinh + cos * cos)
}

/// A part that overflows must do so in both.
pub fn ulps<T: Real>(got: Complex<T>, expected: Wide) -> f64 {
    let (digits, range) = digits_and_range::<T>();
    let exponent = (expected.re.abs().max(expected.im.abs()).to_bits() >> 52) as i32 - 1023;
    let ulp = f64::from(exponent.max(1 - range) + 1 - digits).exp2();
    let error = |got: f64, expected: f64| match T::narrow(expected).widen() {
        nearest if nearest.is_finite() && got.is_finite() => (got - expected).abs() / ulp,
        nearest if nearest == got || (nearest.is_nan() && got.is_nan()) => 0.0,
        _ => f64::INFINITY,
    };
    error(got.re.widen(), expected.re).max(error(got.im.widen(), expected.im))
}

/// `reference` gives the result and its limit in ulps, unless it has none for those operands.
fn check<T: Real>(map: Map, complex: bool, reference: impl Fn(Wide, Wide) -> Option<(Wide, f64)>) {
    const CASES: usize = 20_000;
    let form = Form { map, kinds: vec![complex; map.arity()] };
    let mut random = fastrand::Rng::with_seed(map as u64);
    let cases = form.cases::<T>(CASES, || any_number::<T>(&mut random));
    let mut checked = 0;
    for (case, got) in cases.iter().zip(form.over_slices(&cases)) {
        if let Some((expected, limit)) = reference(cast(case[0]), cast(case[case.len() - 1])) {
            let error = ulps(got, expected);
            assert!(
                error <= limit,
                "{map:?} of {case:?} is {got:?}, {error} ulps from {expected:?}"
            );
            checked += 1;
        }
    }
    assert!(checked > CASES / 10, "{form:?} was checked on only {checked} cases");
}

/// Ulps of `f64` as those of `T`.
pub fn narrowed<T>(ulps: f64) -> f64 {
    ulps * f64::from(digits_and_range::<T>().0 - 53).exp2()
}

fn check_real<T: Real>() {
    let slack = narrowed::<T>(REAL_REFERENCE_ULPS);
    for (map, limit, reference) in REAL {
        check::<T>(map, false, |a, b| Some((reference(a.re, b.re).into(), limit + slack)));
    }
    check::<T>(Cis, false, |x, _| Some((Wide::cis(x.re), 2.5 + slack)));
}

/// The references overflow and underflow on the way at the ends of the range of `f64`, so those ends are
/// checked in `f32`, whose code is the same.
fn check_complex<T: Real>() {
    let is_moderate = |z: Wide| (1e-150..1e150).contains(&z.norm());
    for (map, limit, reference) in COMPLEX {
        check::<T>(map, true, |a, b| {
            let expected = reference(a, b);
            let condition = if map == Power { 1.0 + (b * log(a)).norm() } else { 1.0 };
            let limit = condition * (limit + narrowed::<T>(COMPLEX_REFERENCE_ULPS));
            (condition < 1e3 && [a, b, expected].into_iter().all(is_moderate))
                .then_some((expected, limit))
        });
    }
}

#[test]
fn real_maps_are_within_their_ulps() {
    check_real::<f32>();
    check_real::<f64>();
}

#[test]
fn complex_maps_are_within_their_ulps() {
    check_complex::<f32>();
    check_complex::<f64>();
}

fn apply<T: Real>(map: Map, operands: &[f64]) -> f64 {
    let case = operands.iter().map(|&x| T::narrow(x).into()).collect();
    Form { map, kinds: vec![false; operands.len()] }.over_slices::<T>(&[case])[0].re.widen()
}

/// The cosines are from mpmath, because glibc's is 8 ulps off at the second angle.
#[test]
fn the_angles_nearest_to_a_quarter_turn_keep_their_precision() {
    let single = apply::<f32>(Cos, &[16_367_173.0 * 2_f64.powi(72)]) as f32;
    assert!(ulps::<f32>(single.into(), (-1.6147697982476211e-9).into()) <= 2.5);
    let double = apply::<f64>(Cos, &[6_381_956_970_095_103.0 * 2_f64.powi(797)]);
    assert!(ulps::<f64>(double.into(), (-4.687165924254628e-19).into()) <= 2.5);
}

#[test]
fn whole_powers_and_decades_are_exact() {
    for (base, exponent) in
        (1_u32..100).flat_map(|base| (0..24).map(move |exponent| (base, exponent)))
    {
        if let Some(power) = base.checked_pow(exponent).filter(|&power| power <= 1 << 24) {
            for apply in [apply::<f32>, apply::<f64>] {
                assert_eq!(apply(Power, &[base.into(), exponent.into()]), power.into());
                assert!(base != 10 || apply(Log10, &[power.into()]) == exponent.into());
            }
        }
    }
}
