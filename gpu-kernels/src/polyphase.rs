//! The stages of a polyphase filter, which runs down the branches of a filter bank before its transform.

use crate::divisor::Divisor;
use crate::sample::Encoding;
use gpu_std::{Complex, Real, Table, cursor, kernel, value};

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
    value::set(if PARTS == 2 {
        let x = encoding.complex::<T>(source, cursor::plus(step));
        Complex::new(x.re.fma(tap, sum.re), x.im.fma(tap, sum.im))
    } else {
        Complex::new(encoding.real::<T>(source, cursor::plus(step)).fma(tap, sum.re), sum.im)
    });
}
