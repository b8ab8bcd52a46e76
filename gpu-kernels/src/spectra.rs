//! Stages for the spectra of a stream: windows and filters before a transform, and powers after it.

use crate::divisor::Divisor;
use crate::maps::logarithm::Logarithm;
use crate::roots::narrow;
use crate::sample::Encoding;
use crate::summation::tree_sum;
use bytemuck::{Pod, Zeroable};
use gpu_std::shared::dynamic_shared_mem;
use gpu_std::{Complex, Global, Index, Real, Table, cursor, kernel, thread, value};

/// Multiplies the value by the window's entry `step` past the cursor's position.
#[kernel(T = [f32, f64])]
pub fn window<T: Real>(table: Table<T>, step: i64) {
    value::set(value::get::<T>().scale(table.read(cursor::position_plus(step))));
}

/// The same for a value that is two real samples.
#[kernel(T = [f32, f64])]
pub fn window_pair<T: Real>(table: Table<Complex<T>>, step: i64) {
    let (x, w) = (value::get::<T>(), table.read(cursor::position_plus(step)));
    value::set(Complex::new(x.re * w.re, x.im * w.im));
}

/// Sets the position to the branch of the filter that this thread's line sums.
///
/// Frames take turns, and each starts `hop` samples after the last. Line i always takes the samples
/// whose number is i modulo the `branches`. So each channel's phase runs on, with no product to mend it.
#[kernel]
pub fn seek_branch(branches: Divisor, turns: Divisor, hop: u32) {
    let (frame, line) = branches.div_rem_wide(cursor::line());
    let late = turns.div_rem_wide(frame).1 as u32 * hop;
    cursor::set_position(branches.div_rem(line as u32 + branches.get() as u32 - late).1);
}

/// Adds a sample times a tap to the value. The cursor's position is that of the first tap.
///
/// A thread filters several frames, which share most of their samples and all of their taps. `ptxas`
/// sees that, and reads each only once.
#[kernel(T = [f32, f64], PARTS = [1, 2])]
pub fn add_tap<T: Real, const PARTS: usize>(
    source: Table<u8>,
    encoding: Encoding,
    step: i64,
    taps: Table<T>,
    tap_step: i64,
) {
    let (sum, tap) = (value::get::<T>(), taps.read(cursor::position_plus(tap_step)));
    let x = sample::<T, PARTS>(source, encoding, cursor::plus(step));
    let im = if PARTS == 2 { x.im.fma(tap, sum.im) } else { sum.im };
    value::set(Complex::new(x.re.fma(tap, sum.re), im));
}

/// Subtracts the mean at the cursor: from both parts, if the value is a `PAIR` of real samples.
#[kernel(T = [f32, f64], PAIR = [0, 1])]
pub fn subtract_mean<T: Real, const PAIR: usize>(means: Global<Complex<T>>, step: i64) {
    let part = |number| {
        let part = means.read(cursor::plus(step + number));
        Complex::new(part.re, [part.im, part.re][PAIR])
    };
    value::set(value::get::<T>() - part(0) - part(1));
}

/// Replaces the value by its squared magnitude.
#[kernel(T = [f32, f64])]
pub fn power<T: Real>() {
    let Complex { re, im } = value::get::<T>();
    value::set(Complex::new(re.fma(re, im * im), T::zero()));
}

/// Replaces a power by ten times its logarithm.
#[kernel(T = [f32, f64])]
pub fn decibels<T: Real>() {
    let level = Logarithm::of(value::get::<T>().re).decimal() * T::narrow(10.0);
    value::set(Complex::new(level, T::zero()));
}

/// Sets the value's total to zero.
#[kernel(T = [f32, f64])]
pub fn start_total<T: Real>() {
    value::set_total(T::zero());
}

/// Adds a power to the value's total or, for the `PEAK`, keeps the greater.
#[kernel(T = [f32, f64], PEAK = [0, 1])]
pub fn add_to_total<T: Real, const PEAK: usize>() {
    value::set_total(combine::<T, PEAK>(value::total(), value::get::<T>().re));
}

/// Replaces the value by its total.
#[kernel(T = [f32, f64])]
pub fn take_total<T: Real>() {
    value::set(Complex::new(value::total::<T>(), T::zero()));
}

/// The segments of each item, and where their figures lie in scratch.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Group {
    /// How many segments an item has, or rows of their powers.
    pub segments: Divisor,
    /// The samples of a segment, or the bins of its spectrum.
    pub length: Divisor,
    /// Where an item's first figure lies in its scratch.
    pub origin: u64,
    /// From one item's scratch to the next.
    pub pitch: u64,
}

/// Finds the mean of each segment. A block takes one, and adds in `f64` and in a fixed order. Its
/// threads are a power of two.
///
/// A mean is two values: itself rounded, and what that left. Else a signal that is small beside its
/// offset would keep the rounding as a false line.
#[kernel(T = [f32, f64], PARTS = [1, 2])]
pub fn segment_mean<T: Real, const PARTS: usize>(
    source: Table<u8>,
    encoding: Encoding,
    hop: u64,
    means: Global<Complex<T>>,
    group: Group,
) {
    let (segment, thread) = (u64::from(thread::block_idx_x()), thread::thread_idx_x());
    let mut sum = Complex::new(0.0, 0.0);
    let mut at = u64::from(thread);
    while at < group.length.get() {
        sum += widen(sample::<T, PARTS>(source, encoding, (segment * hop + at).into()));
        at += u64::from(thread::block_dim_x());
    }
    let sum = tree_sum(dynamic_shared_mem(), thread, thread::block_dim_x(), sum);
    if thread == 0 {
        let mean = sum.unscale(group.length.get() as f64);
        let (item, number) = group.segments.div_rem_wide(segment);
        let (at, rounded) = (item * group.pitch + group.origin + 2 * number, narrow::<T>(mean));
        means.write(at, rounded);
        means.write(at + 1, narrow(mean - widen(rounded)));
    }
}

/// Combines the rows of powers that a group's lines left. Each of an item's `outputs` takes a `pool` of
/// neighbouring bins from every row.
#[kernel(T = [f32, f64], PEAK = [0, 1])]
pub fn group_total<T: Real, const PEAK: usize>(
    powers: Global<T>,
    totals: Global<T>,
    group: Group,
    outputs: Divisor,
    pool: u64,
    batch: u64,
) {
    let ((item, output), bins) = (outputs.div_rem_wide(thread::index_1d()), group.length.get());
    if item < batch {
        let (first, mut total) = (item * group.pitch + group.origin, T::zero());
        for row in 0..group.segments.get() {
            for bin in output * pool..bins.min((output + 1) * pool) {
                total = combine::<T, PEAK>(total, powers.read(first + row * bins + bin));
            }
        }
        totals.write(thread::index_1d(), total);
    }
}

#[inline(always)]
fn widen<T: Real>(value: Complex<T>) -> Complex<f64> {
    Complex::new(value.re.widen(), value.im.widen())
}

/// A NaN counts as the greatest.
#[inline(always)]
fn combine<T: Real, const PEAK: usize>(total: T, power: T) -> T {
    match PEAK {
        0 => total + power,
        _ if power > total || power.partial_cmp(&power).is_none() => power,
        _ => total,
    }
}

#[inline(always)]
fn sample<T: Real, const PARTS: usize>(
    source: Table<u8>,
    encoding: Encoding,
    at: Index,
) -> Complex<T> {
    match PARTS {
        1 => Complex::new(encoding.real(source, at), T::zero()),
        _ => encoding.complex(source, at),
    }
}
