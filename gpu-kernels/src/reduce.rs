//! Reductions: sums whose error does not grow with their length, and extremes with their places.
//!
//! Each thread takes some elements into a [`Partial`], which lies in two slots. The threads of one result,
//! its **lanes**, then join theirs in a tree. The CPU uses the same partials.

use bytemuck::Zeroable;
use gpu_std::math::is_nan;
use gpu_std::shared::dynamic_shared_mem;
use gpu_std::{Complex, Real, kernel, thread, value};

/// The `KIND` of a partial that adds.
pub const SUM: usize = 0;
/// That of one that keeps the greatest element.
pub const GREATEST: usize = 1;
/// That of one that keeps the least.
pub const LEAST: usize = 2;

/// The reduction of some elements. Those of an extreme are real, with their places as imaginary parts.
#[derive(Clone, Copy, Debug)]
pub struct Partial<T, const KIND: usize> {
    /// The rounded sum, or the extreme element.
    pub value: Complex<T>,
    /// What rounding has taken from a sum.
    pub lost: Complex<T>,
}

impl<T: Real, const KIND: usize> Partial<T, KIND> {
    /// That of no elements.
    #[inline(always)]
    pub fn empty() -> Self {
        let infinity = T::narrow(f64::INFINITY);
        let value = match KIND {
            SUM => Complex::zeroed(),
            GREATEST => Complex::new(-infinity, infinity),
            _ => Complex::new(infinity, infinity),
        };
        Self { value, lost: Complex::zeroed() }
    }

    /// With one more element. A sum's rounding is found exactly, by Knuth's two-sum. Of two extremes a
    /// NaN wins, and of equals the first.
    #[inline(always)]
    pub fn with(self, element: Complex<T>) -> Self {
        let Self { value, lost } = self;
        if KIND == SUM {
            let sum = value + element;
            let taken = sum - value;
            return Self { value: sum, lost: lost + ((value - (sum - taken)) + (element - taken)) };
        }
        let (new, old) = (element.re, value.re);
        let is_beyond = if KIND == GREATEST { new > old } else { new < old };
        let is_equal = (new == old) | (is_nan(new) & is_nan(old));
        let wins = is_beyond | (is_nan(new) & !is_nan(old)) | (is_equal & (element.im < value.im));
        Self { value: if wins { element } else { value }, lost }
    }

    /// With another's elements.
    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        Self { lost: self.lost + other.lost, ..self }.with(other.value)
    }

    #[inline(always)]
    fn in_slots(first: usize) -> Self {
        Self { value: value::get_at(first), lost: value::get_at(first + 1) }
    }

    #[inline(always)]
    fn keep(self) {
        value::set_all([self.value, self.lost]);
    }
}

impl<T: Real> Partial<T, SUM> {
    /// The sum.
    #[inline(always)]
    pub fn total(self) -> Complex<T> {
        self.value + self.correction()
    }

    /// The sum over `count`, and what rounding took from that.
    #[inline(always)]
    pub fn over(self, count: f64) -> (Complex<T>, Complex<T>) {
        let part = |sum: T, lost: T| {
            let (sum, lost) = (sum.widen(), lost.widen());
            let mean = T::narrow((sum + lost) / count);
            (mean, T::narrow((mean.widen().fma(-count, sum) + lost) / count))
        };
        let lost = self.correction();
        let (re, im) = (part(self.value.re, lost.re), part(self.value.im, lost.im));
        (Complex::new(re.0, im.0), Complex::new(re.1, im.1))
    }

    /// What to add to the rounded sum. An infinite one has lost NaN, which is left out.
    #[inline(always)]
    fn correction(self) -> Complex<T> {
        let part = |lost: T| if is_nan(lost) { T::zero() } else { lost };
        Complex::new(part(self.lost.re), part(self.lost.im))
    }
}

/// Starts a partial.
#[kernel(T = [f32, f64], KIND = [0, 1, 2])]
pub fn start_partial<T: Real, const KIND: usize>() {
    Partial::<T, KIND>::empty().keep();
}

/// Takes the element in the slot after the partial.
#[kernel(T = [f32, f64], KIND = [0, 1, 2])]
pub fn take_element<T: Real, const KIND: usize>() {
    Partial::<T, KIND>::in_slots(0).with(value::get_at(2)).keep();
}

/// Takes the partial in the two slots after this one.
#[kernel(T = [f32, f64], KIND = [0, 1, 2])]
pub fn take_partial<T: Real, const KIND: usize>() {
    Partial::<T, KIND>::in_slots(0).join(Partial::in_slots(2)).keep();
}

/// Gives lane 0 the partial of all its `lanes`, whose threads are 2 to the power `apart_bits` apart. Each
/// of the others hands its own down once, through two values of shared memory.
#[kernel(T = [f32, f64], KIND = [0, 1, 2])]
pub fn join_lanes<T: Real, const KIND: usize>(lanes: u32, apart_bits: u32) {
    let (shared, thread) = (dynamic_shared_mem(), thread::thread_idx_x());
    let (lane, threads) = (thread >> apart_bits & (lanes - 1), thread::block_dim_x());
    let (mut partial, mut half) = (Partial::<T, KIND>::in_slots(0), lanes / 2);
    while half > 0 {
        if (half..2 * half).contains(&lane) {
            shared.write(thread, partial.value);
            shared.write(threads + thread, partial.lost);
        }
        thread::sync_threads();
        if lane < half {
            let other = thread + (half << apart_bits);
            let (value, lost) = (shared.read(other), shared.read(threads + other));
            partial = partial.join(Partial { value, lost });
        }
        half /= 2;
    }
    partial.keep();
}

/// Sets the value to the [`total`](Partial::total) of the partial sum in the slots after it.
#[kernel(T = [f32, f64])]
pub fn finish_sum<T: Real>() {
    value::set(Partial::<T, SUM>::in_slots(1).total());
}

/// Replaces a partial sum by the two values of [`Partial::over`].
#[kernel(T = [f32, f64])]
pub fn finish_mean<T: Real>(count: f64) {
    let (mean, error) = Partial::<T, SUM>::in_slots(0).over(count);
    value::set_all([mean, error]);
}
