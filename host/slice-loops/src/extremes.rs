//! The greatest or the least of many elements, and its place. Of two a NaN wins, and of equals the first.

use gpu_kernels::reduce::{GREATEST, LEAST, Partial};
use gpu_std::math::is_nan;
use gpu_std::{Complex, Real};
use multiversion::multiversion;
use std::ops::Range;

/// The elements that are compared at once: four vectors of `f32`.
const LANES: usize = 32;
/// The outputs that a row passes by together.
const GROUP: usize = 8;

/// The extremes so far of some outputs.
pub struct Extremes<'a> {
    /// Whether each is the greatest, or else the least.
    pub greatest: bool,
    /// The elements.
    pub values: &'a mut [f64],
    /// Their places.
    pub places: &'a mut [f64],
}

impl Extremes<'_> {
    /// Takes an element at any place for one output.
    #[inline]
    pub fn take(&mut self, output: usize, element: f64, place: f64) {
        let take = if self.greatest { take::<GREATEST> } else { take::<LEAST> };
        take(&mut self.values[output], &mut self.places[output], element, place);
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub fn across<T: Real, const KIND: usize>(
    values: &mut [f64],
    places: &mut [f64],
    rows: &[T],
    first: usize,
) {
    for (number, row) in rows.chunks(values.len()).enumerate() {
        let place = (first + number) as f64;
        let mut take_at = |values: &mut [f64], outputs: Range<usize>| {
            for k in outputs {
                take::<KIND>(&mut values[k], &mut places[k], row[k].widen(), place);
            }
        };
        // Most rows change few extremes, and the masked stores that would change them are slow.
        let (groups, rest) = row.as_chunks::<GROUP>();
        for (number, group) in groups.iter().enumerate() {
            let (left, mut all_lose) = (number * GROUP, true);
            let old = &values[left..][..GROUP];
            for k in 0..GROUP {
                all_lose &= is_beyond::<_, KIND>(old[k], group[k].widen());
            }
            if !all_lose {
                take_at(values, left..left + GROUP);
            }
        }
        take_at(values, row.len() - rest.len()..row.len());
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub fn along<T: Real, const KIND: usize>(
    values: &mut [f64],
    places: &mut [f64],
    runs: &[T],
    first: usize,
) {
    for (output, run) in runs.chunks(runs.len() / values.len()).enumerate() {
        let (extreme, has_nan) = extreme::<T, KIND>(run);
        if has_nan || !is_beyond::<_, KIND>(values[output], extreme.widen()) {
            let at = if has_nan { find(run, is_nan) } else { find(run, |it| it == extreme) };
            take::<KIND>(
                &mut values[output],
                &mut places[output],
                run[at].widen(),
                (first + at) as f64,
            );
        }
    }
}

#[inline(always)]
fn take<const KIND: usize>(value: &mut f64, place: &mut f64, element: f64, at: f64) {
    let partial = Partial::<_, KIND> { value: Complex::new(*value, *place), lost: Complex::ZERO };
    Complex { re: *value, im: *place } = partial.with(Complex::new(element, at)).value;
}

#[inline(always)]
fn is_beyond<T: Real, const KIND: usize>(new: T, old: T) -> bool {
    if KIND == GREATEST { new > old } else { new < old }
}

/// That of a run if it has no NaN, and whether it has one.
#[inline(always)]
fn extreme<T: Real, const KIND: usize>(run: &[T]) -> (T, bool) {
    let further = |old, new| if is_beyond::<T, KIND>(new, old) { new } else { old };
    let ((rows, rest), mut lanes) = (run.as_chunks::<LANES>(), [run[0]; LANES]);
    for row in rows {
        for k in 0..LANES {
            lanes[k] = further(lanes[k], row[k]);
        }
    }
    let extreme = rest.iter().copied().chain(lanes).fold(run[0], further);
    (extreme, any(run, is_nan))
}

/// The place of the first element that passes a test. There is one.
#[inline(always)]
fn find<T: Real>(run: &[T], test: impl Fn(T) -> bool + Copy) -> usize {
    let rows = run.as_chunks::<LANES>().0;
    let passed = LANES * rows.iter().take_while(|&row| !any(row, test)).count();
    passed + run[passed..].iter().take_while(|&&element| !test(element)).count()
}

/// It tests them all, so that it can be vectorised.
#[inline(always)]
fn any<T: Real>(elements: &[T], test: impl Fn(T) -> bool) -> bool {
    let mut found = false;
    for k in 0..elements.len() {
        found |= test(elements[k]);
    }
    found
}
