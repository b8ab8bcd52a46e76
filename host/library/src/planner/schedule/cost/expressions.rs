//! What ranks the schedules of a kernel with expressions, beyond its predicted time.
//!
//! The shares are from 74 such kernels on an H100, each timed with up to nine schedules. With them the chosen one is 3%
//! slower than the best of those on average, and without them 5%.

use super::demands::Demands;

/// A share of the work, if all lanes were idle where the spectrum meets its expression.
const IDLE_LANES: f64 = 0.13;
/// The same for a radix of 25 or 27, whose butterfly has twiddles of its own.
const ODD_POWER: f64 = 0.08;
/// The same for what each small thread does once. It shows only where work holds the kernel back.
const SETUP: f64 = 0.015;
/// In overlap-save each thread must also find its places. Blocks of 4096 points in threads of 16 values took up to 6%
/// longer than in threads of 32, and 17% on an H200.
const SETUP_OF_BLOCKS: f64 = 0.06;
/// A thread is small if its values take fewer bytes.
const FULL_THREAD_BYTES: f64 = 256.0;
/// A share of the time beyond that of memory, for a lone block that waits for its operands.
const OPERAND_WAIT: f64 = 0.22;
/// Each entry of a spectrum that a butterfly holds, in a thread of over `FULL_THREAD_BYTES`. It only breaks ties.
/// A blur spilled with 16 entries, and took 10% longer on an H100 than with 8.
const HELD_ENTRY: f64 = 1e-6;

/// In copies, given the launch's time, and those of its work and its memory alone.
pub fn preference(it: &Demands, time: f64, work: f64, memory: f64) -> f64 {
    let setup =
        if it.traits.filters_blocks { SETUP_OF_BLOCKS } else { SETUP * f64::from(work > memory) };
    let share = IDLE_LANES * it.idle_lanes
        + ODD_POWER * f64::from(it.has_odd_power)
        + setup * f64::from(it.thread_bytes < FULL_THREAD_BYTES)
        + HELD_ENTRY * it.spectrum_entries * f64::from(it.thread_bytes > FULL_THREAD_BYTES);
    share * work + OPERAND_WAIT * (time - memory) / it.resident_blocks
}
