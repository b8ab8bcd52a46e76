//! The functions that a kernel may call, against `f64` functions of the standard library and of `libm`.
//!
//! Most are called as methods of a generic type, where those of the standard library do not hide them.

use super::accuracy::{REAL_REFERENCE_ULPS, narrowed, ulps};
use super::{any_number, digits_and_range, is_same};
use gpu_std::math::approx;
use gpu_std::{FloatExt, GpuFloat};
use ptxfft::Real;
use std::f64::consts::{FRAC_1_SQRT_2, PI, TAU};

/// A name, the limit in ulps, the function and its reference. Most ignore the second operand.
type Row<T> = (&'static str, f64, fn(T, T) -> T, fn(f64, f64) -> f64);

/// The functions that are exact or correctly rounded have a limit of 0.
fn functions<T: Real>() -> Vec<Row<T>> {
    macro_rules! rows {
        ($($method:ident $(($second:ident))? $limit:literal = $reference:expr;)*) => {
            vec![$((
                stringify!($method),
                $limit,
                |x: T, _second: T| x.$method($({ let $second = _second; $second })?),
                |x, _second| $reference(x $(, { let $second = _second; $second })?),
            )),*]
        };
    }
    rows! {
        floor 0.0 = f64::floor;
        ceil 0.0 = f64::ceil;
        round 0.0 = f64::round;
        round_ties_even 0.0 = f64::round_ties_even;
        trunc 0.0 = f64::trunc;
        fract 0.0 = f64::fract;
        abs 0.0 = f64::abs;
        signum 0.0 = f64::signum;
        copysign(y) 0.0 = f64::copysign;
        recip 0.0 = f64::recip;
        sqrt 0.0 = f64::sqrt;
        saturate 0.0 = |x: f64| if x.is_nan() { 0.0 } else { x.clamp(0.0, 1.0).abs() };
        fmod(y) 0.0 = libm::fmod;
        rem_euclid(y) 0.0 = f64::rem_euclid;
        inv_sqrt 1.5 = |x: f64| x.sqrt().recip();
        cbrt 1.0 = libm::cbrt;
        rcbrt 2.0 = |x| libm::cbrt(x).recip();
        hypot(y) 1.5 = f64::hypot;
        powf(y) 1.5 = f64::powf;
        exp 1.0 = f64::exp;
        exp2 1.0 = f64::exp2;
        exp10 1.0 = |x| 10_f64.powf(x);
        exp_m1 2.0 = f64::exp_m1;
        ln 1.0 = f64::ln;
        ln_1p 2.0 = f64::ln_1p;
        log1p 2.0 = f64::ln_1p;
        log2 1.5 = f64::log2;
        log10 1.5 = f64::log10;
        log(y) 4.0 = f64::log;
        sin 2.5 = f64::sin;
        cos 2.5 = f64::cos;
        tan 4.0 = f64::tan;
        sinpi 1.5 = sin_pi;
        cospi 1.5 = cos_pi;
        asin 2.5 = f64::asin;
        acos 2.5 = f64::acos;
        atan 2.0 = f64::atan;
        atan2(y) 2.0 = f64::atan2;
        sinh 2.5 = f64::sinh;
        cosh 2.0 = f64::cosh;
        tanh 2.5 = f64::tanh;
        asinh 3.0 = libm::asinh;
        acosh 3.0 = |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) };
        atanh 3.0 = libm::atanh;
        error_function 2.0 = libm::erf;
        complementary_error_function 5.0 = libm::erfc;
        norm_cdf 6.0 = norm_cdf;
    }
}

fn sin_pi(x: f64) -> f64 {
    let (rest, is_odd) = (x - x.round(), x.round() % 2.0 != 0.0);
    if rest == 0.0 { 0_f64.copysign(x) } else { (PI * if is_odd { -rest } else { rest }).sin() }
}

fn cos_pi(x: f64) -> f64 {
    let from_even = (x - 2.0 * (x / 2.0).round()).abs();
    (PI * (0.5 - from_even)).sin()
}

/// The slope of `erfc` makes up for the rounding of its operand.
fn norm_cdf(x: f64) -> f64 {
    let (x, lost_of_constant) = (-x.clamp(-50.0, 50.0), -4.833646656726457e-17);
    let t = x * FRAC_1_SQRT_2;
    let lost = x.mul_add(FRAC_1_SQRT_2, -t) + x * lost_of_constant;
    libm::erfc(t) / 2.0 - lost * (-t * t).exp() / PI.sqrt()
}

/// Zeros, ties, the ends of the range and the rest, with both signs.
fn special_values<T: Real>() -> Vec<T> {
    let (digits, range) = digits_and_range::<T>();
    let power = |exponent| libm::ldexp(1.0, exponent);
    let (epsilon, all_whole) = (power(1 - digits), power(digits - 1));
    let plain = [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, f64::INFINITY, f64::NAN];
    let ties = [0.5 - epsilon / 4.0, all_whole - 0.5, all_whole + 1.0, 1.0 + epsilon];
    let ends = [power(2 - range - digits), power(1 - range), (2.0 - epsilon) * power(range)];
    plain.into_iter().chain(ties).chain(ends).flat_map(|x| [x, -x]).map(T::narrow).collect()
}

/// Every pair of special values, and then random pairs.
fn operands<T: Real>() -> Vec<(T, T)> {
    let special = special_values::<T>();
    let mut random = fastrand::Rng::with_seed(0);
    let mut number = || T::narrow(any_number::<T>(&mut random));
    let pairs = special.iter().flat_map(|&x| special.iter().map(move |&y| (x, y)));
    pairs.chain((0..20_000).map(|_| (number(), number()))).collect()
}

fn check_functions<T: Real>() {
    let operands = operands::<T>();
    for (name, limit, function, reference) in functions::<T>() {
        for &(x, y) in &operands {
            let (got, expected) = (function(x, y), reference(x.widen(), y.widen()));
            let holds = if limit == 0.0 || (expected == 0.0 && got.is_zero()) {
                is_same(got, T::narrow(expected))
            } else {
                ulps(got.into(), expected.into()) <= limit + narrowed::<T>(REAL_REFERENCE_ULPS)
            };
            assert!(holds, "{name} of {x:?} and {y:?} is {got:?}, not {expected:?}");
        }
    }
}

#[test]
fn each_function_is_within_its_ulps_and_has_the_special_values_of_c() {
    check_functions::<f32>();
    check_functions::<f64>();
}

/// The methods whose results depend on the precision, or are not one number.
macro_rules! check_as_in_std {
    ($type:ty) => {
        let mut random = fastrand::Rng::with_seed(0);
        for (x, y) in operands::<$type>() {
            let n = random.choice([i32::MIN, i32::MAX]).filter(|_| random.u8(..20) == 0);
            let n = n.unwrap_or(random.i32(-2200..2200) >> random.u8(..10));
            let (significand, exponent) = libm::frexp(x.into());
            let pairs = [
                (GpuFloat::div_euclid(x, y), x.div_euclid(y)),
                (GpuFloat::mul_add(x, y, -x), x.mul_add(y, -x)),
                (GpuFloat::min(x, y) + 0.0, x.min(y) + 0.0),
                (GpuFloat::max(x, y) + 0.0, x.max(y) + 0.0),
                (GpuFloat::clamp(x, -1.0, 2.0), x.clamp(-1.0, 2.0)),
                (GpuFloat::sin_cos(x).0, GpuFloat::sin(x)),
                (GpuFloat::sin_cos(x).1, GpuFloat::cos(x)),
                (x.sincospi().0, x.sinpi()),
                (x.sin_cos_pi().1, x.cospi()),
                (x.ldexp(n), libm::ldexp(x.into(), n) as $type),
                (x.scale_by_n(n), x.ldexp(n)),
                (x.frexp().0, significand as $type),
            ];
            for (number, (got, expected)) in pairs.into_iter().enumerate() {
                assert!(is_same(got, expected), "{number}: {x:?}, {y:?} and {n} give {got:?}");
            }
            assert_eq!((x.frexp().1, x.unbiased_exp()), (exponent, libm::ilogb(x.into())), "{x:?}");
            assert_eq!(
                [
                    GpuFloat::is_nan,
                    GpuFloat::is_infinite,
                    GpuFloat::is_finite,
                    GpuFloat::is_sign_negative
                ]
                .map(|test| test(x)),
                [x.is_nan(), x.is_infinite(), x.is_finite(), x.is_sign_negative()],
            );
        }
    };
}

#[test]
fn the_other_methods_equal_those_of_std_and_libm() {
    check_as_in_std!(f32);
    check_as_in_std!(f64);
}

fn check_powers<T: Real>() {
    let (digits, range) = digits_and_range::<T>();
    for n in 2 - range - digits..=range {
        let (exponent, power) = (T::narrow(n.into()), T::narrow(libm::ldexp(1.0, n)));
        assert_eq!((exponent.exp2(), power.log2()), (power, exponent));
    }
    for n in -255..=255_i32 {
        assert_eq!(T::narrow(n.pow(3).into()).cbrt(), T::narrow(n.into()));
    }
    for n in 0..10 {
        assert_eq!(T::narrow(n.into()).exp10(), T::narrow(10_u32.pow(n).into()));
    }
    let mut random = fastrand::Rng::with_seed(0);
    for n in (-40..=40).cycle().take(2000) {
        let x = T::narrow((0.25 + random.f64() * 4.0) * if random.bool() { 1.0 } else { -1.0 });
        let error = ulps(x.powi(n).into(), x.widen().powf(n.into()).into());
        assert!(error <= n.abs().into(), "{x:?} to the power of {n} is {error} ulps off");
    }
    for x in special_values::<T>() {
        let has_exact_powers = !x.is_finite() || x.is_zero() || x.abs().is_one();
        for n in [i32::MIN, -3, -2, 0, 2, 3, i32::MAX].into_iter().filter(|_| has_exact_powers) {
            assert!(is_same(x.powi(n), T::narrow(x.widen().powf(n.into()))), "{x:?} and {n}");
        }
    }
}

#[test]
fn powers_and_roots_are_exact_where_they_can_be() {
    check_powers::<f32>();
    check_powers::<f64>();
}

#[test]
fn the_simulated_approximations_keep_the_bounds_of_the_card() {
    let mut random = fastrand::Rng::with_seed(0);
    for _ in 0..2000 {
        let (x, y) = (TAU as f32 * (2.0 * random.f32() - 1.0), 2.0 + 1000.0 * random.f32());
        let (a, b) = (f64::from(x), f64::from(y));
        let absolute = |got: f32, expected: f64| (f64::from(got) - expected).abs().log2();
        let relative = |got: f32, expected: f64| (f64::from(got) / expected - 1.0).abs().log2();
        let ulps = |got: f32, expected: f64| ulps(got.into(), expected.into());
        let errors = [
            (absolute(approx::sin(x), a.sin()), -20.5),
            (absolute(approx::cos(x), a.cos()), -20.5),
            (ulps(approx::exp2(x), a.exp2()), 2.0),
            (ulps(approx::exp(x), a.exp()), 2.0 + 1.2 * a.abs()),
            (relative(approx::log2(y), b.log2()), -22.0),
            (relative(approx::ln(y), b.ln()), -21.0),
            (relative(approx::sqrt(y), b.sqrt()), -23.0),
            (relative(approx::inv_sqrt(y), b.sqrt().recip()), -22.9),
            (ulps(approx::recip(x), a.recip()), 1.0),
            (ulps(approx::div(x, y), a / b), 2.0),
            (relative(approx::tanh(x), a.tanh()), -11.0),
        ];
        assert!(errors.iter().all(|(error, limit)| error <= limit), "{x} and {y}: {errors:?}");
    }
}

#[test]
fn the_simulated_approximations_flush_as_the_card_does() {
    let subnormal = f32::MIN_POSITIVE / 2.0;
    assert_eq!(approx::exp2(-127.0), 0.0);
    assert_eq!([approx::recip(-subnormal), approx::log2(subnormal)], [f32::NEG_INFINITY; 2]);
    assert_eq!(approx::div(f32::MAX, f32::MAX), 0.0);
    assert!(approx::div(f32::INFINITY, f32::MAX).is_nan());
    assert_eq!(approx::tanh(subnormal), subnormal);
}

/// A kernel may have such a bound, with or without our traits in scope.
#[test]
fn the_methods_of_another_bound_are_not_ambiguous() {
    trait Own {
        fn sin(self) -> &'static str;
    }
    impl Own for f32 {
        fn sin(self) -> &'static str {
            "own"
        }
    }
    fn both<T: Real + Own>(x: T) -> (&'static str, T) {
        (x.sin(), x.cos())
    }
    assert_eq!(both(0.0_f32), ("own", 1.0));
}
