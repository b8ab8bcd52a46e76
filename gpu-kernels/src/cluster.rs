//! Stages for data that is too large for one block, and fits the shared memory of a cluster.
//!
//! The blocks share out some lines or tiles, which are their **units**, and transform them. Then they
//! transpose: value q of unit u is sent to the block that gets unit q, as its value u.

use crate::divisor::Divisor;
use crate::layout::ThreadMapping;
use bytemuck::{Pod, Zeroable};
use gpu_std::{Real, cluster, cursor, kernel, thread, value};

/// How the values of the senders' units are numbered.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Senders {
    /// The units of a cluster.
    pub units: Divisor,
    /// The lines of a unit.
    pub lines: Divisor,
    /// From one line's values to the next's.
    pub line_step: u32,
    /// From one value of a line to the next.
    pub position_step: u32,
}

/// How the receivers' units are assigned to the blocks.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Receivers {
    /// The units of a block, or its pairs of partners.
    pub share: Divisor,
    /// The number of units, if they are sub-transforms that [have partners](crate::real). Else 0.
    pub partners: u32,
    /// From one unit to the next in shared memory.
    pub unit_stride: u32,
}

/// Finds this thread's line, when each of a cluster's `blocks` takes a `share` of its `lines`. The last
/// may run out of them.
#[kernel]
pub fn seek_cluster_line(mapping: ThreadMapping, blocks: Divisor, share: u32, lines: u32) {
    let (cluster, block) = blocks.div_rem(thread::block_idx_x());
    let line = block * share + mapping.place(thread::thread_idx_x()).line;
    let first = u64::from(cluster) * u64::from(lines);
    cursor::set_line(first + u64::from(line), lines.saturating_sub(line));
}

/// Moves the cursor to the other side of the transposition: its line to the unit that gets the
/// butterfly's first value, and its index to that value's place in the unit.
#[kernel]
pub fn seek_receiver(senders: Senders, value_stride: u32) {
    let (unit, line) = senders.lines.div_rem_wide(cursor::line());
    let receiver = line as u32 * senders.line_step + cursor::position() * senders.position_step;
    cursor::set_index((senders.units.div_rem_wide(unit).1 as u32 * value_stride).into());
    cursor::set_line(receiver.into(), 1);
}

/// Writes the value into the unit `step` past the cursor's, in whichever block has that.
#[kernel(T = [f32, f64])]
pub fn send<T: Real>(receivers: Receivers, step: u32) {
    let Receivers { share, partners, unit_stride } = receivers;
    let unit = cursor::line() as u32 + step;
    let (first, further) = match partners / 2 {
        half if half == 0 || unit < half => (unit, 0),
        half if unit == half => (0, share.get() as u32),
        _ => (partners - unit, share.get() as u32),
    };
    let (block, place) = share.div_rem(first);
    let at = cursor::index() as u32 + (place + further) * unit_stride;
    cluster::write_shared(block, at, value::get::<T>());
}

/// Waits until the cluster's other blocks can be sent to. It follows their own barrier, if they have used
/// their shared memory.
#[kernel]
pub fn cluster_rendezvous() {
    cluster::meet_blocks();
}

/// Waits for the rest of the cluster, and for what it has sent.
#[kernel]
pub fn cluster_barrier() {
    cluster::sync_blocks();
}
