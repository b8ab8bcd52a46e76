//! The functions of [`math`] as methods, under the names of `std` and of Rust-CUDA.
//!
//! The traits are implemented for every [`Real`], and are not among its bounds. Generic code therefore has the
//! methods once a trait is in scope, and they never clash with those of another bound.

use crate::{Real, math};

/// Each line is `method(arguments after self) -> result = function;`.
macro_rules! methods {
    ($(
        $(#[$doc:meta])*
        $trait:ident { $($method:ident($($argument:ident: $type:ty),*) -> $result:ty = $function:ident;)* }
    )*) => {$(
        $(#[$doc])*
        #[allow(clippy::wrong_self_convention, reason = "these are the signatures of `std`")]
        pub trait $trait: Real {$(
            #[doc = concat!("See [`math::", stringify!($function), "`].")]
            #[inline(always)]
            #[must_use]
            fn $method(self $(, $argument: $type)*) -> $result {
                math::$function(self $(, $argument)*)
            }
        )*}

        impl<T: Real> $trait for T {}
    )*};
}

methods! {
    /// The methods that `std` gives a float, for the GPU, which has only `core`.
    ///
    /// On the host, `x.sin()` on an `f32` or `f64` calls the method of `std`, which takes precedence over a
    /// trait's. Its last bits may differ from the GPU's. For the same bits on both, call [`math::sin`], or
    /// write the code for any `T: Real`.
    GpuFloat {
        floor() -> Self = floor;
        ceil() -> Self = ceil;
        round() -> Self = round;
        round_ties_even() -> Self = round_ties_even;
        trunc() -> Self = trunc;
        fract() -> Self = fract;
        abs() -> Self = abs;
        signum() -> Self = signum;
        copysign(sign: Self) -> Self = copysign;
        mul_add(a: Self, b: Self) -> Self = mul_add;
        div_euclid(rhs: Self) -> Self = div_euclid;
        rem_euclid(rhs: Self) -> Self = rem_euclid;
        min(other: Self) -> Self = min;
        max(other: Self) -> Self = max;
        clamp(min: Self, max: Self) -> Self = clamp;
        is_nan() -> bool = is_nan;
        is_infinite() -> bool = is_infinite;
        is_finite() -> bool = is_finite;
        is_sign_negative() -> bool = is_sign_negative;
        recip() -> Self = recip;
        sqrt() -> Self = sqrt;
        cbrt() -> Self = cbrt;
        hypot(other: Self) -> Self = hypot;
        powi(n: i32) -> Self = powi;
        powf(n: Self) -> Self = powf;
        exp() -> Self = exp;
        exp2() -> Self = exp2;
        exp_m1() -> Self = exp_m1;
        ln() -> Self = ln;
        ln_1p() -> Self = ln_1p;
        log2() -> Self = log2;
        log10() -> Self = log10;
        log(base: Self) -> Self = log;
        sin() -> Self = sin;
        cos() -> Self = cos;
        tan() -> Self = tan;
        sin_cos() -> (Self, Self) = sin_cos;
        asin() -> Self = asin;
        acos() -> Self = acos;
        atan() -> Self = atan;
        atan2(other: Self) -> Self = atan2;
        sinh() -> Self = sinh;
        cosh() -> Self = cosh;
        tanh() -> Self = tanh;
        asinh() -> Self = asinh;
        acosh() -> Self = acosh;
        atanh() -> Self = atanh;
    }

    /// Functions that CUDA C has and `std` lacks. They give the same bits on the GPU and the host.
    ///
    /// Of Rust-CUDA's trait, it lacks the Bessel and gamma functions, the scaled error function, and the
    /// inverses of the error function and of the normal distribution.
    FloatExt {
        sinpi() -> Self = sin_pi;
        cospi() -> Self = cos_pi;
        sincospi() -> (Self, Self) = sin_cos_pi;
        sin_cos_pi() -> (Self, Self) = sin_cos_pi;
        exp10() -> Self = exp10;
        log1p() -> Self = ln_1p;
        inv_sqrt() -> Self = inv_sqrt;
        rcbrt() -> Self = inv_cbrt;
        saturate() -> Self = saturate;
        fmod(rhs: Self) -> Self = fmod;
        frexp() -> (Self, i32) = frexp;
        unbiased_exp() -> i32 = ilogb;
        ldexp(exp: i32) -> Self = ldexp;
        scale_by_n(exp: i32) -> Self = ldexp;
        error_function() -> Self = erf;
        complementary_error_function() -> Self = erfc;
        norm_cdf() -> Self = norm_cdf;
    }
}
