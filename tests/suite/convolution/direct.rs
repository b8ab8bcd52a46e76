//! What a convolution should give, from its definition, in compensated sums of `f64`.

use super::case::Case;
use crate::support::definitions::root;
use ptxfft::{Complex, Mode, Operation};

pub type Value = Complex<f64>;

/// Kahan's sum, whose error does not grow with the number of terms.
#[derive(Default)]
struct Sum {
    total: Value,
    excess: Value,
}

impl Sum {
    fn add(&mut self, term: Value) {
        let term = term - self.excess;
        let total = self.total + term;
        (self.total, self.excess) = (total, (total - self.total) - term);
    }
}

/// The index along each axis of an element in C order.
pub fn index_of(mut place: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = shape.to_vec();
    for length in index.iter_mut().rev() {
        (place, *length) = (place / *length, place % *length);
    }
    index
}

/// The place in C order of an index, with axes of length 1 broadcast.
pub fn place_of(index: &[usize], shape: &[usize]) -> usize {
    index.iter().zip(shape).fold(0, |place, (at, length)| place * length + at % length)
}

/// The shape of the result, as SciPy has it but for the broadcast axes of `same`.
pub fn result_shape(case: &Case) -> Vec<usize> {
    let length = |axis| match (case.signal[axis], case.filter[axis], case.mode) {
        (n, m, _) if !case.axes.contains(&axis) => n.max(m),
        (n, m, Mode::Full) => n + m - 1,
        (n, m, Mode::Valid) => n.max(m) - n.min(m) + 1,
        (n, ..) => n,
    };
    (0..case.signal.len()).map(length).collect()
}

/// One element of a convolution or a correlation, and the number of its terms.
pub fn element(case: &Case, signal: &[Value], filter: &[Value], index: &[usize]) -> (Value, usize) {
    let mut places = vec![(0, 0)];
    for (axis, &at) in index.iter().enumerate() {
        let (n, m, pairs) = (case.signal[axis], case.filter[axis], pairs(case, axis, at));
        let longer = |(x, h)| pairs.iter().map(move |(i, j)| (x * n + i, h * m + j));
        places = places.into_iter().flat_map(longer).collect();
    }
    let (conjugate, mut sum) = (case.operation == Operation::Correlate, Sum::default());
    for &(x, h) in &places {
        sum.add(signal[x] * if conjugate { filter[h].conj() } else { filter[h] });
    }
    (sum.total, places.len())
}

/// The indices of the signal and of the filter that meet in output `k` along an axis.
fn pairs(case: &Case, axis: usize, k: usize) -> Vec<(usize, usize)> {
    let (n, m) = (case.signal[axis], case.filter[axis]);
    if !case.axes.contains(&axis) {
        return vec![(k % n, k % m)];
    }
    let convolve = case.operation == Operation::Convolve;
    let in_full = match case.mode {
        Mode::Full => k,
        Mode::Same => k + (m - 1) / 2,
        Mode::Valid => k + n.min(m) - 1,
        Mode::Circular => {
            return (0..m).map(|j| (if convolve { k + n - j } else { k + j } % n, j)).collect();
        }
    };
    let delays = (in_full + 1).saturating_sub(n)..m.min(in_full + 1);
    delays.map(|delay| (in_full - delay, if convolve { delay } else { m - 1 - delay })).collect()
}

/// A whole phase correlation.
pub fn phase_correlation(case: &Case, signal: &[Value], filter: &[Value]) -> Vec<Value> {
    let shape = result_shape(case);
    let [signal, filter] = [(signal, &case.signal), (filter, &case.filter)].map(|(values, own)| {
        transform(spread(values, own, &shape, &case.axes), &shape, &case.axes)
    });
    let phase = |bin: Value| if bin == Value::ZERO { bin } else { bin / bin.norm() };
    // An inverse is a forward transform between two conjugations.
    let product = signal.iter().zip(filter).map(|(x, h)| phase(x.conj() * h)).collect();
    let points: usize = case.axes.iter().map(|&axis| shape[axis]).product();
    transform(product, &shape, &case.axes).iter().map(|sum| sum.conj() / points as f64).collect()
}

/// Gives an array `shape`, by padding it along `axes` and repeating it along the others.
fn spread(values: &[Value], own: &[usize], shape: &[usize], axes: &[usize]) -> Vec<Value> {
    let value = |place| match index_of(place, shape) {
        index if axes.iter().any(|&axis| index[axis] >= own[axis]) => Value::ZERO,
        index => values[place_of(&index, own)],
    };
    (0..shape.iter().product()).map(value).collect()
}

fn transform(values: Vec<Value>, shape: &[usize], axes: &[usize]) -> Vec<Value> {
    axes.iter().fold(values, |values, &axis| {
        let (n, stride) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
        let roots: Vec<_> = (0..n).map(|turns| root(turns, n).conj()).collect();
        let bin = |place: usize| {
            let (k, mut sum) = (place / stride % n, Sum::default());
            (0..n)
                .for_each(|j| sum.add(values[place + j * stride - k * stride] * roots[j * k % n]));
            sum.total
        };
        (0..values.len()).map(bin).collect()
    })
}
