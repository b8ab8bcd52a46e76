//! Stages for a kernel that learns its transform's length only at its launch.
//!
//! Such a kernel cannot know which of a thread's values lie within the line. [`seek_room()`] and [`seek_cut()`]
//! leave their count in the cursor, where a recipe can test it. They have no branch, so `ptxas` works out
//! only once what several of them have in common.

use crate::divisor::Divisor;
use crate::layout::ThreadMapping;
use bytemuck::{Pod, Zeroable};
use gpu_std::{Complex, Global, Real, cursor, kernel, thread, value};

/// How many elements each of some interleaved sub-transforms has.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Counts {
    /// The lines of an item. Those past the end of the batch have no elements.
    pub lines: u64,
    /// Those that every sub-transform has.
    pub whole: u32,
    /// A sub-transform that starts before this position has one more.
    pub rest: u32,
}

impl Counts {
    #[inline(always)]
    fn starting_at(self, position: u32) -> u32 {
        self.whole + u32::from(position < self.rest)
    }

    #[inline(always)]
    fn set_room(self, count: u32, butterfly: u32, batch: u64) {
        let line = cursor::line();
        let count = count * u32::from(line < batch * self.lines);
        cursor::set_line(line, count.saturating_sub(butterfly));
    }
}

/// How a transform is cut into lines, whose numbers each have a high digit and a low one.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Digits {
    /// The lines of a transform.
    pub lines: Divisor,
    /// The base of the low digit.
    pub low: Divisor,
}

impl Digits {
    /// # Panics
    /// If either is below 2.
    pub fn new(lines: u32, low: u32) -> Self {
        Self { lines: Divisor::with_reciprocal(lines), low: Divisor::with_reciprocal(low) }
    }
}

/// What a line's digits, and an element's number, each add to a place.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Steps {
    pub high: u32,
    pub low: u32,
    pub element: u32,
}

/// Which lines of a real spectrum go on into its upper half: all but those whose low digit is 0 or half of
/// the `period`, which hold their own conjugate partners.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Mirrored {
    #[allow(missing_docs)]
    pub period: u32,
    /// The elements of such a line, or 0 if there are none.
    pub count: u32,
}

/// Makes the cursor's room the elements from its position to the end of its line.
#[kernel]
pub fn seek_room(mapping: ThreadMapping, element_step: u32, counts: Counts, batch: u64) {
    let butterfly = mapping.place(thread::thread_idx_x()).butterfly;
    let count = counts.starting_at(cursor::position() - butterfly * element_step);
    counts.set_room(count, butterfly, batch);
}

/// Finds the index, the position and the room of this thread's butterfly, in a transform that is cut by
/// `digits`. Transforms are a `pitch` apart in memory, and their `places` a `stride`.
#[kernel]
#[allow(clippy::too_many_arguments, reason = "each is lifted or constant by itself")]
pub fn seek_cut(
    mapping: ThreadMapping,
    digits: Digits,
    pitch: i64,
    stride: i64,
    places: Steps,
    positions: Steps,
    counts: Counts,
    mirrored: Mirrored,
    batch: u64,
) {
    let (line, butterfly) = (cursor::line(), mapping.place(thread::thread_idx_x()).butterfly);
    let transform = digits.lines.quotient_wide(line);
    let within = (line - transform * digits.lines.get()) as u32;
    let high = digits.low.quotient(within);
    let low = within - high * digits.low.get() as u32;
    let start = |steps: Steps| high * steps.high + low * steps.low;

    let place = i64::from(start(places) + butterfly * places.element);
    cursor::set_index(
        (transform as i64).wrapping_mul(pitch).wrapping_add(place.wrapping_mul(stride)),
    );
    cursor::set_position(start(positions) + butterfly * positions.element);
    let further = mirrored.count * u32::from((low != 0) & (2 * low != mirrored.period));
    counts.set_room(counts.starting_at(start(positions)).max(further), butterfly, batch);
}

/// If the value, which is `step` past the cursor, is at this `position`, multiplies its real part by a
/// factor and drops its imaginary part.
#[kernel(T = [f32, f64])]
pub fn keep_real_at<T: Real>(step: u32, position: u32, factor: T) {
    let Complex { re, im } = value::get::<T>();
    let is_there = cursor::position() + step == position;
    value::set(if is_there { Complex::new(re * factor, T::zero()) } else { Complex::new(re, im) });
}

/// Reads any value of the spectrum of `n` reals from its lower half, whose elements are a `stride` apart.
/// A value that is its own partner is halved, as the real part of the sum is doubled in the end.
#[kernel(T = [f32, f64])]
pub fn load_mirrored<T: Real>(source: Global<Complex<T>>, step: u32, n: u32, stride: i64) {
    let bin = Bin::at(step, n);
    value::set(
        bin.mirror(source.offset(cursor::index()).read(bin.place(stride)), |re| {
            re * T::narrow(0.5)
        }),
    );
}

/// Writes any value of such a spectrum to its lower half.
#[kernel(T = [f32, f64])]
pub fn store_mirrored<T: Real>(target: Global<Complex<T>>, step: u32, n: u32, stride: i64) {
    let bin = Bin::at(step, n);
    target.offset(cursor::index()).write(bin.place(stride), bin.mirror(value::get(), |re| re));
}

/// Writes any value of such a spectrum to the whole of it, and its conjugate to its partner's place.
#[kernel(T = [f32, f64])]
pub fn store_with_partner<T: Real>(target: Global<Complex<T>>, step: u32, n: u32, stride: i64) {
    let (bin, line) = (Bin::at(step, n), target.offset(cursor::index()));
    let lower = bin.mirror(value::get(), |re| re);
    line.write(bin.place(stride), lower);
    if !bin.is_real() {
        line.write(i64::from(bin.own.max(bin.partner)) * stride, lower.conj());
    }
}

/// A position in a real spectrum, and that of its conjugate partner.
#[derive(Clone, Copy)]
struct Bin {
    own: u32,
    partner: u32,
}

impl Bin {
    #[inline(always)]
    fn at(step: u32, n: u32) -> Self {
        let own = cursor::position() + step;
        Self { own, partner: n - own }
    }

    #[inline(always)]
    fn is_real(self) -> bool {
        (self.own == 0) | (self.own == self.partner)
    }

    /// That of whichever is in the lower half.
    #[inline(always)]
    fn place(self, stride: i64) -> i64 {
        i64::from(self.own.min(self.partner)) * stride
    }

    #[inline(always)]
    fn mirror<T: Real>(self, Complex { re, im }: Complex<T>, weigh: impl Fn(T) -> T) -> Complex<T> {
        let is_real = self.is_real();
        let (weighed, conjugate) = (weigh(re), im.negated());
        let im = if self.own > self.partner { conjugate } else { im };
        Complex::new(if is_real { weighed } else { re }, if is_real { T::zero() } else { im })
    }
}
