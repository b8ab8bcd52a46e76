//! The greatest or the least of many elements, and its place. Of two a NaN wins, and of equals the first.

use gpu_kernels::reduce::{GREATEST, LEAST, Partial};
use gpu_std::math::is_nan;
use gpu_std::{Complex, Real};
use multiversion::multiversion;
use std::hint::select_unpredictable;

/// The elements that are compared at once: four vectors of `f32`.
const LANES: usize = 32;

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
    let places = &mut places[..values.len()];
    // Only the first row of all can win a tie, which is with the extreme of no elements.
    if places[0].is_infinite() {
        places.fill(first as f64);
    }
    for (number, row) in rows.chunks(values.len()).enumerate() {
        let (row, place) = (&row[..values.len()], (first + number) as f64);
        for k in 0..values.len() {
            let (new, old) = (row[k].widen(), values[k]);
            let wins = is_beyond::<_, KIND>(new, old) | (is_nan(new) & !is_nan(old));
            values[k] = select_unpredictable(wins, new, old);
            places[k] = select_unpredictable(wins, place, places[k]);
        }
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
