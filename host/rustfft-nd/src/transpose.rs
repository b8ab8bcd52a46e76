//! Moves elements between the columns of some rows, and lines that lie end to end.

#![allow(clippy::needless_range_loop, reason = "an index serves both sides")]

use std::array::from_fn;

/// The rows that move together, so that each visit to a line fills a good part of a cache line. Lines whose
/// length is a power of two evict each other, and a row at a time took up to eight times as long.
const ROWS: usize = 8;

/// Turns the columns of `len` rows into lines.
pub fn gather<'a, E: Copy + 'a>(row: impl Fn(usize) -> &'a [E], lines: &mut [E], len: usize) {
    let (width, whole) = (lines.len() / len, len - len % ROWS);
    for top in (0..whole).step_by(ROWS) {
        let rows: [_; ROWS] = from_fn(|y| &row(top + y)[..width]);
        for x in 0..width {
            let column: [_; ROWS] = from_fn(|y| rows[y][x]);
            lines[x * len + top..][..ROWS].copy_from_slice(&column);
        }
    }
    for y in whole..len {
        for (x, &value) in row(y)[..width].iter().enumerate() {
            lines[x * len + y] = value;
        }
    }
}

/// Turns lines into the columns of some rows, from the `left` one on.
pub fn scatter<E: Copy>(lines: &[E], rows: &mut [&mut [E]], left: usize) {
    let (len, width) = (rows.len(), lines.len() / rows.len());
    let (groups, rest) = rows.as_chunks_mut::<ROWS>();
    for (group, rows) in groups.iter_mut().enumerate() {
        let rows = rows.each_mut().map(|row| &mut row[left..][..width]);
        for x in 0..width {
            let column = &lines[x * len + group * ROWS..][..ROWS];
            for y in 0..ROWS {
                rows[y][x] = column[y];
            }
        }
    }
    for (y, row) in (len - rest.len()..).zip(rest) {
        for (x, value) in row[left..][..width].iter_mut().enumerate() {
            *value = lines[x * len + y];
        }
    }
}

/// Transposes a matrix of so many rows, on this thread.
pub fn matrix<E: Copy>(source: &[E], rows: usize, target: &mut [E]) {
    let width = source.len() / rows;
    gather(|y| &source[y * width..], target, rows);
}
