//! The card's fast approximations, for `f32`. They are CUDA C's `__sinf`, `__expf` and so on.
//!
//! Each is one or two instructions. All but [`tanh`] take a subnormal operand or result as zero, as under
//! `nvcc --use_fast_math`. The bounds are those of the PTX manual.
//!
//! The simulator gives a nearly exact result, and flushes subnormal numbers as the card does. It does not give
//! the card's bits, so a test must allow for the bound.

use core::f32::consts::{LN_2, LOG2_E};

/// Each line has an instruction, what it does to a subnormal number, and what it approximates.
macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident($($operand:ident),+) = $instruction:literal, $flush:ident, $simulated:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name($($operand: f32),+) -> f32 {
            let result: f32;
            #[cfg(target_os = "cuda")]
            // SAFETY: arithmetic on registers.
            unsafe {
                core::arch::asm!($instruction, out(reg32) result, $(in(reg32) $operand,)+ options(pure, nomem, nostack));
            }
            #[cfg(not(target_os = "cuda"))]
            {
                $(let $operand = f64::from($flush($operand));)+
                result = $flush($simulated as f32);
            }
            result
        }
    )*};
}

#[cfg(not(target_os = "cuda"))]
use core::convert::identity as keep;

#[cfg(not(target_os = "cuda"))]
#[inline]
fn flush(x: f32) -> f32 {
    if x.is_subnormal() { 0_f32.copysign(x) } else { x }
}

instructions! {
    /// The sine. The absolute error is at most 2^−20.5 for `|x| ≤ 2π`, and 2^−14.7 for `|x| ≤ 100π`. Beyond
    /// that it has no bound.
    sin(x) = "sin.approx.ftz.f32 {}, {};", flush, x.sin();
    /// The cosine, with the bounds of [`sin`].
    cos(x) = "cos.approx.ftz.f32 {}, {};", flush, x.cos();
    /// `2ˣ`, within 2 ulps of the correctly rounded result.
    exp2(x) = "ex2.approx.ftz.f32 {}, {};", flush, x.exp2();
    /// The logarithm to base 2. The error is at most 2^−22: absolute for `x` from ½ to 2, and else relative.
    log2(x) = "lg2.approx.ftz.f32 {}, {};", flush, x.log2();
    /// The square root. The relative error is at most 2^−23.
    sqrt(x) = "sqrt.approx.ftz.f32 {}, {};", flush, x.sqrt();
    /// `1/√x`. The relative error is at most 2^−22.9.
    inv_sqrt(x) = "rsqrt.approx.ftz.f32 {}, {};", flush, x.sqrt().recip();
    /// `1/x`, within 1 ulp.
    recip(x) = "rcp.approx.ftz.f32 {}, {};", flush, x.recip();
    /// `x/y`, within 2 ulps for `|y|` from 2^−126 to 2^126. A larger `y` counts as infinite.
    div(x, y) = "div.approx.ftz.f32 {}, {}, {};", flush, x * f64::from(recip(y as f32));
    /// The hyperbolic tangent. The relative error is at most 2^−11.
    tanh(x) = "tanh.approx.f32 {}, {};", keep, x.tanh();
}

/// `eˣ`, as [`exp2`] of a rounded product. So the error grows with `x`: it is about `2 + 1.2·|x|` ulps.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    exp2(x * LOG2_E)
}

/// The natural logarithm, as a multiple of [`log2`]. The error is below 2^−21: absolute for `x` from ½ to 2,
/// and else relative.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    log2(x) * LN_2
}
