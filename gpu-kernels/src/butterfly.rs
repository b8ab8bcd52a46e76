//! The FFT butterfly: a whole transform of R values, in one thread's registers.
//!
//! A radix is a power of two, an odd prime or a product of two smaller radices. All loops unroll, so
//! every index and every root is a constant in the compiled code.

use crate::divisor::Divisor;
use crate::roots;
use gpu_std::{Complex, Index, Real, Table, Times, cursor, kernel, value};

/// Replaces R values by their discrete Fourier transform.
#[kernel(
    T = [f32, f64],
    R = [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 19, 20, 23, 25, 27, 29, 31, 32],
)]
pub fn butterfly<T: Real, const R: usize>()
where
    [Complex<T>; R]: Dft,
{
    value::set_all(value::get_all::<T, R>().dft());
}

/// Multiplies value r by `w^r`, where `w = exp(-2πi·(j mod span)/(span·R))`. The cursor's position is j,
/// the number of the butterfly, and `span` is the product of the radices of the earlier passes.
///
/// Row b of the table holds `w^(2^b)` for each `j mod span`. The other powers are products of those,
/// which is cheaper than loading them, and adds a rounding for each further bit of r.
#[kernel(T = [f32, f64], R = [3, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 17, 19, 20, 23, 25, 27, 29, 31])]
pub fn twiddle<T: Real, const R: usize>(span: Divisor, table: Table<Complex<T>>) {
    let (_, column) = span.div_rem(cursor::position());
    let mut x = value::get_all::<T, R>();
    let mut w = [Complex::new(T::one(), T::zero()); R];
    for r in 1..R {
        let row = r.ilog2();
        w[r] = if r.is_power_of_two() {
            table.read(Index { base: column.into(), step: i64::from(row) * span.get() as i64 })
        } else {
            w[1 << row].times(w[r - (1 << row)])
        };
        x[r] = x[r].times(w[r]);
    }
    value::set_all(x);
}

/// [`twiddle()`] and then [`butterfly()`], for a power of two, in three quarters of their instructions.
/// Each level's roots take their share of the twiddle, so the values need no product of their own.
#[kernel(T = [f32, f64], R = [2, 4, 8, 16, 32])]
pub fn twiddled_butterfly<T: Real, const R: usize>(span: Divisor, table: Table<Complex<T>>) {
    let (_, column) = span.div_rem(cursor::position());
    let mut x = value::get_all::<T, R>();
    for row in (0..R.ilog2()).rev() {
        let w = table.read(Index { base: column.into(), step: i64::from(row) * span.get() as i64 });
        x = level(x, R >> (row + 1), |a, b, k| {
            let root = rotate::<T, R>(w, k % R.div_ceil(4));
            join(a, b, rotate::<T, R>(root, k - k % R.div_ceil(4)))
        });
    }
    value::set_all(x);
}

/// An array that has a butterfly.
pub trait Dft {
    /// `y[k] = Σ x[j]·exp(-2πi·j·k/N)`.
    fn dft(self) -> Self;
}

macro_rules! radices {
    ($($radix:literal: $algorithm:expr,)*) => {$(
        impl<T: Real> Dft for [Complex<T>; $radix] {
            #[inline(always)]
            fn dft(self) -> Self {
                $algorithm(self)
            }
        }
    )*};
}

radices! {
    2: power_of_two,
    3: odd_prime,
    4: power_of_two,
    5: odd_prime,
    6: product::<T, 6, 2, 3>,
    7: odd_prime,
    8: power_of_two,
    9: product::<T, 9, 3, 3>,
    10: product::<T, 10, 2, 5>,
    11: odd_prime,
    12: product::<T, 12, 4, 3>,
    13: odd_prime,
    14: product::<T, 14, 2, 7>,
    15: product::<T, 15, 3, 5>,
    16: power_of_two,
    17: odd_prime,
    19: odd_prime,
    20: product::<T, 20, 4, 5>,
    23: odd_prime,
    25: product::<T, 25, 5, 5>,
    27: product::<T, 27, 3, 9>,
    29: odd_prime,
    31: odd_prime,
    32: power_of_two,
}

/// Levels of radix 2. A root that is a whole number of quarter turns needs no product.
#[inline(always)]
fn power_of_two<T: Real, const N: usize>(mut x: [Complex<T>; N]) -> [Complex<T>; N] {
    for bit in 0..N.ilog2() {
        x = level(x, 1 << bit, |a, b, k| match 4 * k % N {
            0 => [a + rotate::<T, N>(b, k), a - rotate::<T, N>(b, k)],
            _ => join(a, b, roots::constant::<T, N>(k)),
        });
    }
    x
}

/// Joins transforms of length `done` in pairs, in Stockham's order. `pair` gives `a ± b·exp(-2πi·k/N)`.
#[inline(always)]
fn level<V: Copy, const N: usize>(
    x: [V; N],
    done: usize,
    pair: impl Fn(V, V, usize) -> [V; 2],
) -> [V; N] {
    let mut y = x;
    for j in 0..N / 2 {
        let (at, k) = (2 * j - j % done, j % done * N / (2 * done));
        [y[at], y[at + done]] = pair(x[j], x[j + N / 2], k);
    }
    y
}

/// `a + b·w` and `a − b·w`, in six fused multiply-adds: the second is twice a, less the first.
#[inline(always)]
fn join<T: Real>(a: Complex<T>, b: Complex<T>, w: Complex<T>) -> [Complex<T>; 2] {
    let sum = b.times_plus(w, a);
    [sum, add_scaled(-sum, a, T::narrow(2.0))]
}

/// The direct sum, at a quarter of its cost. Inputs j and N − j meet conjugate roots, so their sum
/// takes the cosine and their difference the sine. Outputs k and N − k then differ only in a sign.
#[inline(always)]
fn odd_prime<T: Real, const N: usize>(x: [Complex<T>; N]) -> [Complex<T>; N] {
    let (mut sum, mut difference, mut y) = (x, x, x);
    for j in 1..N.div_ceil(2) {
        sum[j] = x[j] + x[N - j];
        difference[j] = x[j] - x[N - j];
        y[0] = y[0] + sum[j];
    }
    for k in 1..N.div_ceil(2) {
        let w = roots::constant::<T, N>(k);
        let mut cosines = add_scaled(x[0], sum[1], w.re);
        let mut sines = difference[1].scale(w.im);
        for j in 2..N.div_ceil(2) {
            let w = roots::constant::<T, N>(j * k);
            cosines = add_scaled(cosines, sum[j], w.re);
            sines = add_scaled(sines, difference[j], w.im);
        }
        y[k] = cosines + times_i(sines);
        y[N - k] = cosines - times_i(sines);
    }
    y
}

/// N = A·B: B transforms of A values, then A transforms of B values.
///
/// Cooley and Tukey's order of the values needs a root between the two steps. When A and B have no
/// common factor, Good and Thomas's order needs none.
#[inline(always)]
fn product<T: Real, const N: usize, const A: usize, const B: usize>(
    x: [Complex<T>; N],
) -> [Complex<T>; N]
where
    [Complex<T>; A]: Dft,
    [Complex<T>; B]: Dft,
{
    let coprime = const { greatest_common_divisor(A, B) == 1 };
    let mut rows = [[x[0]; B]; A];
    for b in 0..B {
        let mut column = [x[0]; A];
        for a in 0..A {
            column[a] = x[if coprime { (a * B + b * A) % N } else { a * B + b }];
        }
        let column = column.dft();
        for a in 0..A {
            rows[a][b] = if coprime { column[a] } else { rotate::<T, N>(column[a], a * b) };
        }
    }
    for a in 0..A {
        rows[a] = rows[a].dft();
    }
    let mut y = x;
    for k in 0..N {
        y[k] = rows[k % A][if coprime { k % B } else { k / A }];
    }
    y
}

/// `z·exp(-2πi·k/N)`. Whole quarter turns cost nothing.
#[inline(always)]
fn rotate<T: Real, const N: usize>(z: Complex<T>, k: usize) -> Complex<T> {
    match (4 * k / N % 4, 4 * k % N) {
        (0, 0) => z,
        (1, 0) => -times_i(z),
        (2, 0) => -z,
        (3, 0) => times_i(z),
        _ => z.times(roots::constant::<T, N>(k)),
    }
}

#[inline(always)]
fn times_i<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(-z.im, z.re)
}

/// `sum + z·factor`.
#[inline(always)]
fn add_scaled<T: Real>(sum: Complex<T>, z: Complex<T>, factor: T) -> Complex<T> {
    Complex::new(z.re.fma(factor, sum.re), z.im.fma(factor, sum.im))
}

/// By Euclid's algorithm.
pub const fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
