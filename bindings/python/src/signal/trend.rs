//! SciPy's `detrend="linear"`.

use ptxfft::program::{Builder, Value};

/// Each line of `length` values along the last axis, less the straight line that fits it best.
///
/// In single precision, the first fit is subtracted with no rounding but that of what remains. A second takes out
/// what the first missed. So a large offset or slope costs a faint signal no accuracy.
pub fn without_line<'p>(p: &'p Builder, x: Value<'p>, length: usize, is_double: bool) -> Value<'p> {
    let (along, n) = ([x.shape().len().saturating_sub(1)], length as f64);
    let time = p.index(length) - (n - 1.0) / 2.0;
    let weights = time * if length > 1 { 12.0 / (n * (n * n - 1.0)) } else { 0.0 };
    let fit = |y: Value<'p>| (y.mean(along), y.scale(weights).sum(along));

    let (mean, slope) = fit(x);
    let centred = x - mean;
    if is_double {
        return less_product(centred, slope, time);
    }
    // Knuth's two-sum: `centred + lost` is exactly `x - mean`.
    let taken = x - centred;
    let lost = (x - (centred + taken)) + (taken - mean);
    let rest = less_product(centred, slope, time) + lost;
    let (mean, slope) = fit(rest);
    less_product(rest - mean, slope, time)
}

/// `y - slope * time`, with one rounding of each part.
fn less_product<'p>(y: Value<'p>, slope: Value<'p>, time: Value<'p>) -> Value<'p> {
    let real = |y: Value<'p>, slope: Value<'p>| (-slope).mul_add(time, y);
    if y.is_complex() {
        real(y.re(), slope.re()).with_im(real(y.im(), slope.im()))
    } else {
        real(y, slope)
    }
}
