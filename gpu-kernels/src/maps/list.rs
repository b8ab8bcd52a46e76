//! The list of maps.
//!
//! A map's first form that takes the operands is used, and a real operand may stand for a complex one.
//! The number that ends a form is its cost: about how many instructions it takes in `f32`, where a
//! division or a square root counts as 9.

#[cfg(not(target_os = "cuda"))]
use super::form::{Form, Instance};
use super::table::{Value, maps};
use crate::number::{Stored, bf16, f16};
use core::f64::consts::PI;
use gpu_std::math::{self, Angles, complex};
#[cfg(not(target_os = "cuda"))]
use gpu_std::stage::Call;
use gpu_std::{Complex, GpuFloat, Real, Times, kernel, value};

type C<T> = Complex<T>;

maps! {
    /// The value itself.
    Copy "copy" {
        real_copy(x: T) -> T = x, 0;
        complex_copy(z: C<T>) -> C<T> = z, 0;
    }
    /// `-x`.
    Negative "negative" {
        real_negative(x: T) -> T = x.negated(), 1;
        complex_negative(z: C<T>) -> C<T> = C::new(z.re.negated(), z.im.negated()), 2;
    }
    /// `a + b`.
    Add "add" {
        real_add(a: T, b: T) -> T = a + b, 1;
        complex_add(a: C<T>, b: C<T>) -> C<T> = a + b, 2;
    }
    /// `a - b`.
    Subtract "subtract" {
        real_subtract(a: T, b: T) -> T = a - b, 1;
        complex_subtract(a: C<T>, b: C<T>) -> C<T> = a - b, 2;
    }
    /// `a * b`. If one is complex, both are taken to be.
    Multiply "multiply" {
        real_multiply(a: T, b: T) -> T = a * b, 1;
        complex_multiply(a: C<T>, b: C<T>) -> C<T> = a.times(b), 4;
    }
    /// `a / b`. If one is complex, both are taken to be.
    Divide "divide" {
        real_divide(a: T, b: T) -> T = a / b, 9;
        complex_divide(a: C<T>, b: C<T>) -> C<T> = complex::divide(a, b), 28;
    }
    /// `a * b` for a real `b`, part by part, so that an infinity makes no NaN.
    Scale "scale" {
        real_scale(a: T, b: T) -> T = a * b, 1;
        complex_scale(a: C<T>, b: T) -> C<T> = a.scale(b), 2;
    }
    /// `a / b` for a real `b`, part by part.
    Unscale "unscale" {
        real_unscale(a: T, b: T) -> T = a / b, 9;
        complex_unscale(a: C<T>, b: T) -> C<T> = a.unscale(b), 18;
    }
    /// `a * b + c`, fused. A real `b` acts part by part.
    MultiplyAdd "multiply_add" {
        real_multiply_add(a: T, b: T, c: T) -> T = a.fma(b, c), 1;
        real_product_add(a: T, b: T, c: C<T>) -> C<T> = C::new(a.fma(b, c.re), c.im), 1;
        complex_scale_add(a: C<T>, b: T, c: C<T>) -> C<T> = C::new(a.re.fma(b, c.re), a.im.fma(b, c.im)), 2;
        complex_multiply_add(a: C<T>, b: C<T>, c: C<T>) -> C<T> = a.times_plus(b, c), 4;
    }
    /// The remainder of real values, which has the sign of `b`. It is NaN if `b` is zero.
    Remainder "remainder" {
        real_remainder(a: T, b: T) -> T = math::rem_floor(a, b), 80;
    }

    /// The largest integer that is not above a real value.
    Floor "floor" {
        real_floor(x: T) -> T = math::floor(x), 1;
    }
    /// The integer part of a real value.
    Trunc "trunc" {
        real_trunc(x: T) -> T = math::trunc(x), 1;
    }
    /// The integer nearest to a real value, or at a tie the even one.
    Rint "rint" {
        real_rint(x: T) -> T = math::round_ties_even(x), 1;
    }
    /// A real value, rounded to the nearest `f32`.
    ToF32 "float32" {
        real_to_f32(x: T) -> T = f32::from_real(x).to_real(), 0;
    }
    /// A real value, rounded once to the nearest number in half precision.
    ToF16 "float16" {
        real_to_f16(x: T) -> T = f16::from_real(x).to_real(), 2;
    }
    /// A real value, rounded once to the nearest bfloat16.
    ToBf16 "bfloat16" {
        real_to_bf16(x: T) -> T = bf16::from_real(x).to_real(), 6;
    }

    /// `a < b`, of real values.
    Less "less" {
        real_less(a: T, b: T) -> T = truth(a < b), 1;
    }
    /// `a <= b`, of real values.
    LessEqual "less_equal" {
        real_less_equal(a: T, b: T) -> T = truth(a <= b), 1;
    }
    /// `a == b`.
    Equal "equal" {
        real_equal(a: T, b: T) -> T = truth(a == b), 1;
        complex_equal(a: C<T>, b: C<T>) -> T = truth(a == b), 2;
    }
    /// `a != b`.
    NotEqual "not_equal" {
        real_not_equal(a: T, b: T) -> T = truth(a != b), 1;
        complex_not_equal(a: C<T>, b: C<T>) -> T = truth(a != b), 2;
    }
    /// The second operand where the first, which is real, is not zero. Elsewhere the third.
    Where "where" {
        real_where(condition: T, a: T, b: T) -> T = if condition.is_zero() { b } else { a }, 2;
        complex_where(condition: T, a: C<T>, b: C<T>) -> C<T> = if condition.is_zero() { b } else { a }, 3;
    }
    /// The smaller of two real values, or NaN if either is.
    Minimum "minimum" {
        real_minimum(a: T, b: T) -> T = if a < b || a.is_nan() { a } else { b }, 3;
    }
    /// The larger of two real values, or NaN if either is.
    Maximum "maximum" {
        real_maximum(a: T, b: T) -> T = if a > b || a.is_nan() { a } else { b }, 3;
    }

    /// The real part.
    Real "real" {
        real_real(x: T) -> T = x, 0;
        complex_real(z: C<T>) -> T = z.re, 0;
    }
    /// The imaginary part.
    Imag "imag" {
        real_imag(_x: T) -> T = T::zero(), 0;
        complex_imag(z: C<T>) -> T = z.im, 0;
    }
    /// The complex value with these two real parts.
    Complex "complex" {
        real_complex(re: T, im: T) -> C<T> = C::new(re, im), 0;
    }
    /// The complex conjugate.
    Conjugate "conjugate" {
        real_conjugate(x: T) -> T = x, 0;
        complex_conjugate(z: C<T>) -> C<T> = C::new(z.re, z.im.negated()), 1;
    }
    /// The magnitude.
    Abs "abs" {
        real_abs(x: T) -> T = x.abs(), 1;
        complex_abs(z: C<T>) -> T = complex::abs(z), 16;
    }
    /// The square of the magnitude.
    SquaredAbs "squared_abs" {
        real_squared_abs(x: T) -> T = x * x, 1;
        complex_squared_abs(z: C<T>) -> T = complex::squared_abs(z), 2;
    }
    /// The angle from the positive real axis, from −π to π.
    Angle "angle" {
        real_angle(x: T) -> T = angle_of_real(x), 4;
        complex_angle(z: C<T>) -> T = complex::angle(z), 38;
    }

    /// The square root. That of a negative real value is NaN.
    Sqrt "sqrt" {
        real_sqrt(x: T) -> T = x.square_root(), 9;
        complex_sqrt(z: C<T>) -> C<T> = complex::sqrt(z), 55;
    }
    /// `a` to the power of `b`. A negative real `a` gives NaN unless `b` is an integer. The error of a
    /// complex power grows with `|b·log(a)|`, as NumPy's does.
    Power "power" {
        real_power(a: T, b: T) -> T = math::powf(a, b), 150;
        complex_power(a: C<T>, b: C<T>) -> C<T> = complex::pow(a, b), 220;
    }
    /// The exponential.
    Exp "exp" {
        real_exp(x: T) -> T = math::exp(x), 21;
        complex_exp(z: C<T>; angles) -> C<T> = complex::exp(z, angles), 72;
    }
    /// The natural logarithm. That of a negative real value is NaN.
    Log "log" {
        real_log(x: T) -> T = math::ln(x), 23;
        complex_log(z: C<T>) -> C<T> = complex::ln(z), 87;
    }
    /// The logarithm to base 10.
    Log10 "log10" {
        real_log10(x: T) -> T = math::log10(x), 26;
        complex_log10(z: C<T>) -> C<T> = complex::log10(z), 91;
    }

    /// The sine.
    Sin "sin" {
        real_sin(x: T; angles) -> T = complex::cis(x, angles).im, 25;
        complex_sin(z: C<T>; angles) -> C<T> = complex::sin(z, angles), 100;
    }
    /// The cosine.
    Cos "cos" {
        real_cos(x: T; angles) -> T = complex::cis(x, angles).re, 24;
        complex_cos(z: C<T>; angles) -> C<T> = complex::cos(z, angles), 100;
    }
    /// The tangent.
    Tan "tan" {
        real_tan(x: T; angles) -> T = angles.tan(x), 37;
        complex_tan(z: C<T>; angles) -> C<T> = complex::tan(z, angles), 128;
    }
    /// The inverse sine of a real value.
    Arcsin "arcsin" {
        real_arcsin(x: T) -> T = math::asin(x), 49;
    }
    /// The inverse cosine of a real value.
    Arccos "arccos" {
        real_arccos(x: T) -> T = math::acos(x), 49;
    }
    /// The inverse tangent of a real value.
    Arctan "arctan" {
        real_arctan(x: T) -> T = math::atan(x), 29;
    }
    /// The angle of the point whose `y` is the first real operand, and whose `x` is the second.
    Arctan2 "arctan2" {
        real_arctan2(y: T, x: T) -> T = math::atan2(y, x), 38;
    }
    /// The hyperbolic sine.
    Sinh "sinh" {
        real_sinh(x: T) -> T = math::sinh(x), 53;
        complex_sinh(z: C<T>; angles) -> C<T> = complex::sinh(z, angles), 100;
    }
    /// The hyperbolic cosine.
    Cosh "cosh" {
        real_cosh(x: T) -> T = math::cosh(x), 52;
        complex_cosh(z: C<T>; angles) -> C<T> = complex::cosh(z, angles), 100;
    }
    /// The hyperbolic tangent.
    Tanh "tanh" {
        real_tanh(x: T) -> T = math::tanh(x), 36;
        complex_tanh(z: C<T>; angles) -> C<T> = complex::tanh(z, angles), 128;
    }
    /// `exp(i·x)` of a real `x`.
    Cis "cis" {
        real_cis(x: T; angles) -> C<T> = complex::cis(x, angles), 27;
    }
}

#[inline(always)]
fn truth<T: Real>(holds: bool) -> T {
    if holds { T::one() } else { T::zero() }
}

#[inline(always)]
fn angle_of_real<T: Real>(x: T) -> T {
    if x.is_nan() {
        x
    } else if x.is_sign_negative() {
        T::narrow(PI)
    } else {
        T::zero()
    }
}

#[cfg(not(target_os = "cuda"))]
impl Map {
    /// Every map.
    pub const ALL: &[Self] = MAPS;

    /// NumPy's name for it, if it has one.
    pub fn name(self) -> &'static str {
        FORMS[self as usize].0
    }

    /// The number of its operands.
    pub fn arity(self) -> usize {
        self.forms()[0].operands_are_complex.len()
    }

    /// `None` if the map is not defined for such operands, or for so many.
    pub fn result_is_complex(self, operands_are_complex: &[bool]) -> Option<bool> {
        self.find_form(operands_are_complex).map(|form| form.result_is_complex)
    }

    /// The stage, whose slots are the result's and then the operands'. The result may share one with them.
    ///
    /// # Panics
    /// If the map is [not defined](Self::result_is_complex) for such operands.
    pub fn stage<T: Real>(self, operands_are_complex: &[bool]) -> Call {
        (self.form(operands_are_complex).instance::<T>().stage)()
    }

    /// Fills `result` on the CPU. A real array has one number for each element, and a complex one two.
    ///
    /// # Panics
    /// If the map is [not defined](Self::result_is_complex) for such operands, or one has fewer
    /// elements than the result.
    pub fn over_slices<T: Real>(
        self,
        operands_are_complex: &[bool],
        result: &mut [T],
        operands: &[&[T]],
    ) {
        self.form(operands_are_complex).over_slices(operands_are_complex, result, operands);
    }

    /// About how many instructions its stage takes in `f32`.
    ///
    /// # Panics
    /// If the map is [not defined](Self::result_is_complex) for such operands.
    pub fn cost(self, operands_are_complex: &[bool]) -> u32 {
        self.form(operands_are_complex).cost
    }

    fn forms(self) -> &'static [Form] {
        FORMS[self as usize].1
    }

    fn find_form(self, operands_are_complex: &[bool]) -> Option<&'static Form> {
        self.forms().iter().find(|form| form.takes(operands_are_complex))
    }

    fn form(self, operands_are_complex: &[bool]) -> &'static Form {
        self.find_form(operands_are_complex).expect("the map is defined for these operands")
    }
}
