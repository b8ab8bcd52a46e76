//! When blocks gain by prefetching for later ones, and how far ahead they can look.

use crate::planner::kernel::{Dimension, End, Ends, Kernel, Lines, Orientation};
use crate::planner::limits::Limits;

/// A block looks half of the card's resident blocks ahead, but no further than this part of the cache.
/// Twice as far gained nothing on an H200, and at three times the data was gone again: 40% slower.
const CACHE_SHARE: u64 = 6;
/// Of a source with larger gaps, too much would be fetched in vain.
const LEAST_DENSITY: f64 = 0.9;

/// Whether a kernel's blocks read all of their source, in about its own order.
pub fn prefetch_pays<T>(kernel: &Kernel, limits: &Limits) -> bool {
    let loaded = kernel.access.source.moved * kernel.units_per_item() as f64;
    let is_dense = is_dense(loaded, kernel.lines.source.pitch);
    kernel.iterations() == 1
        && is_dense
        && !has_tall_columns::<T>(kernel, End::Source, limits)
        && goes_forward::<T>(&kernel.lines.source, limits)
}

/// Whether lines follow the order of memory, but for jumps that are shorter than a block looks ahead. Those of a
/// view that is reversed or permuted along its outer axes do not.
fn goes_forward<T>(Lines { outer, .. }: &Lines, limits: &Limits) -> bool {
    let most = furthest(limits) / size_of::<T>() as u64;
    outer.iter().enumerate().all(|(at, far)| {
        let turns_back = |later: &Dimension| (1..far.stride.abs()).contains(&later.stride.abs());
        far.span().unsigned_abs() <= most
            || far.stride > 0 && !outer[at + 1..].iter().any(turns_back)
    })
}

/// Whether so many real numbers are nearly all of an item with this pitch. A shared array has none.
pub fn is_dense(loaded: f64, pitch: i64) -> bool {
    pitch > 0 && loaded >= LEAST_DENSITY * pitch as f64
}

/// Whether one of its ends has columns, of which neighbouring blocks share more than they can look ahead.
pub fn has_tall_columns<T>(kernel: &Kernel, end: End, limits: &Limits) -> bool {
    kernel.access[end].orientation == Orientation::Columns
        && line_bytes::<T>(kernel, end) > furthest(limits)
}

/// How far a line at one of its ends reaches.
pub fn line_bytes<T>(kernel: &Kernel, end: End) -> u64 {
    let (lines, (program, _)) = (&kernel.lines[end], kernel.program_at(end));
    let elements = Ends::new(&program.load, &program.store)[end].ranges.elements() as u64;
    lines.stride.unsigned_abs() * elements * u64::from(lines.real_bytes::<T>())
}

/// In bytes.
pub fn furthest(limits: &Limits) -> u64 {
    u64::from(limits.cache_bytes) / CACHE_SHARE
}
