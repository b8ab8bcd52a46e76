//! Float maths. The suite holds the host's results to references, and this holds the card's to the host's.

use gpu_std::math::{self, approx};
use gpu_std::prelude::*;
use gpu_std::{Complex, Real, value};

macro_rules! functions {
    ($($one:ident)*; $($two:ident)*) => {
        #[cfg(test)]
        const NAMES: &[&str] = &[$(stringify!($one),)* $(stringify!($two),)* "powi", "ldexp", "frexp", "%", "% 0.1", "% -4", "7 %"];

        fn evaluate<T: Real>(x: T, y: T, mut keep: impl FnMut(T)) {
            $(keep(math::$one(x));)*
            $(keep(math::$two(x, y));)*
            let power = math::clamp(y.widen(), -40.0, 40.0) as i32;
            keep(x.powi(power));
            keep(x.ldexp(power));
            keep(x.frexp().0);
            keep(x % y);
            keep(x % T::narrow(0.1));
            keep(x % T::narrow(-4.0));
            keep(T::narrow(7.0) % -y);
        }
    };
}
functions! {
    floor ceil round round_ties_even trunc fract abs signum recip saturate sqrt inv_sqrt cbrt inv_cbrt
    exp exp2 exp10 exp_m1 ln ln_1p log2 log10 sin cos tan sin_pi cos_pi asin acos atan
    sinh cosh tanh asinh acosh atanh erf erfc norm_cdf;
    copysign min max fmod div_euclid rem_euclid hypot powf log atan2
}

/// A row of results for each function.
#[kernel(T = [f32, f64])]
fn exact<T: Real>(pairs: &[[T; 2]], out: Global<T>) {
    for mut at in thread::grid_stride(pairs.len()) {
        let [x, y] = pairs[at];
        evaluate(x, y, |result| {
            out.write(at, result);
            at += pairs.len();
        });
    }
}

/// Also the methods of a concrete float, which the host takes from `std`.
#[kernel]
fn approximate(xs: &[f32], out: Global<[f32; 4]>) {
    for at in thread::grid_stride(xs.len()) {
        let x = xs[at];
        out.write(4 * at, [approx::sin(x), approx::cos(x), approx::log2(x), approx::ln(x)]);
        out.write(
            4 * at + 1,
            [approx::exp2(x), approx::exp(x), approx::sqrt(x), approx::inv_sqrt(x)],
        );
        out.write(4 * at + 2, [approx::recip(x), approx::div(3.0, x), approx::tanh(x), x.sqrt()]);
        out.write(4 * at + 3, [x.sin(), x.exp(), x.powf(1.5), x.sin_cos().1]);
    }
}

#[kernel]
pub fn wrap() {
    value::set(Complex::from(value::get::<f32>().re % 0.1));
}

#[kernel]
fn halves(xs: &[f32], short: Global<f16>, brain: Global<bf16>) {
    for at in thread::grid_stride(xs.len()) {
        short.write(at, f16::from_f32(xs[at]) * f16::from_f32(1.5));
        brain.write(at, bf16::from_f32(xs[at]) + bf16::ONE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{DEVICE, launch, upload, zeros};
    use kernels::noise;
    use ptxfft::{Fft, LaunchConfig, Pipeline, Plan};

    /// Special values, and numbers of all sizes.
    fn operands() -> Vec<f64> {
        let special = [0.0, 0.5, 1.0, 2.5, 1e-40, 1e-310, 3e38, 1e300, f64::INFINITY, f64::NAN];
        let powers =
            noise(80, 2).into_iter().map(|power| f64::from(60.0 * power * power.abs()).exp());
        let seeded =
            noise(80, 1).into_iter().zip(powers).map(|(x, scale)| 4.0 * f64::from(x) * scale);
        special.into_iter().flat_map(|x| [x, -x]).chain(seeded).collect()
    }

    fn check_exact<T: Real>(run: impl Fn(&ptxfft::Buffer<[T; 2]>, &mut ptxfft::Buffer<T>)) {
        let pairs: Vec<_> = operands()
            .into_iter()
            .flat_map(|x| operands().into_iter().map(move |y| [x, y].map(T::narrow)))
            .collect();
        let mut out = zeros(pairs.len() * NAMES.len());
        run(&upload(&pairs), &mut out);
        let (out, mut wrong) = (out.to_vec().unwrap(), std::collections::BTreeMap::new());
        for (at, &[x, y]) in pairs.iter().enumerate() {
            let mut rows = out.chunks(pairs.len()).zip(NAMES);
            evaluate(x, y, |expected| {
                let (row, name) = rows.next().unwrap();
                let (found, expected) = (row[at].widen(), expected.widen());
                if found.to_bits() != expected.to_bits() && !(found.is_nan() && expected.is_nan()) {
                    wrong.insert(name, format!("({x:?}, {y:?}) is {found:?}, not {expected:?}"));
                }
            });
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn each_function_gives_the_hosts_bits() {
        let config = LaunchConfig::new(9, 128);
        check_exact::<f32>(|pairs, out| launch(exact::call(pairs, out), config));
        check_exact::<f64>(|pairs, out| launch(exact::call(pairs, out), config));
    }

    #[test]
    fn each_approximation_is_within_its_bound() {
        let xs: Vec<f32> = noise(4000, 1).iter().map(|x| 3.1 + 6.0 * x).collect();
        let (source, mut out) = (upload(&xs), zeros(4 * xs.len()));
        launch(approximate::call(&source, &mut out), LaunchConfig::new(3, 64));
        for (x, found) in xs.into_iter().map(f64::from).zip(out.to_vec().unwrap().chunks(4)) {
            let relative = |value: f64, power: f64| (value, value.abs() * power.exp2());
            let absolute = |value: f64, power: f64| (value, value.abs().max(1.0) * power.exp2());
            let expected = [
                [
                    absolute(x.sin(), -20.5),
                    absolute(x.cos(), -20.5),
                    absolute(x.log2(), -22.0),
                    absolute(x.ln(), -21.0),
                ],
                [
                    relative(x.exp2(), -21.6),
                    relative(x.exp(), -19.6),
                    relative(x.sqrt(), -23.0),
                    relative(x.powf(-0.5), -22.9),
                ],
                [
                    relative(1.0 / x, -23.0),
                    relative(3.0 / x, -22.0),
                    relative(x.tanh(), -11.0),
                    relative(x.sqrt(), -24.0),
                ],
                [x.sin(), x.exp(), x.powf(1.5), x.cos()].map(|value| relative(value, -22.0)),
            ];
            for (number, (&found, &(value, bound))) in
                found.as_flattened().iter().zip(expected.as_flattened()).enumerate()
            {
                assert!(
                    (f64::from(found) - value).abs() <= bound,
                    "function {number} of {x} is {found}, not {value}"
                );
            }
        }
    }

    #[test]
    fn a_remainder_is_exact_in_a_fused_stage_too() {
        // SAFETY: the stage touches only its value.
        let pipeline = unsafe { Pipeline::new(Fft::new([4])).after(wrap::bind()) };
        let mut data = [1.0_f32, 0.0, 0.0, 0.0].map(Complex::from);
        Plan::new(&DEVICE, pipeline).unwrap().run_in_place(&mut data).unwrap();
        assert_eq!(data, [Complex::from(0.099_999_99); 4]);
    }

    #[test]
    fn halves_round_as_on_the_host() {
        let xs: Vec<f32> =
            operands().into_iter().map(|x| x as f32).filter(|x| !x.is_nan()).collect();
        let (source, mut short, mut brain) = (upload(&xs), zeros(xs.len()), zeros(xs.len()));
        launch(halves::call(&source, &mut short, &mut brain), LaunchConfig::new(1, 32));
        assert_eq!(
            short.to_vec().unwrap(),
            Vec::from_iter(xs.iter().map(|&x| f16::from_f32(x) * f16::from_f32(1.5)))
        );
        assert_eq!(
            brain.to_vec().unwrap(),
            Vec::from_iter(xs.iter().map(|&x| bf16::from_f32(x) + bf16::ONE))
        );
    }
}
