//! Moves elements between the columns of a matrix, and lines that lie end to end.

use multiversion::multiversion;
use std::marker::PhantomData;
use std::ops::Range;

const CACHE_LINE: usize = 64;
/// The side of a tile that is turned in registers.
const TILE: usize = 4;
/// Rows far apart defeat the processor's own prefetching, so those this far ahead are asked for.
const ROWS_AHEAD: usize = 16;

/// A matrix of which several threads each have some part.
pub struct Shared<'a, E> {
    start: *mut E,
    len: usize,
    /// From one row to the next.
    pitch: usize,
    borrow: PhantomData<&'a mut [E]>,
}

// SAFETY: its methods leave it to their callers that no two threads meet.
unsafe impl<E: Send> Sync for Shared<'_, E> {}

/// Some rows and columns.
#[derive(Clone)]
pub struct Block {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl<'a, E: Copy> Shared<'a, E> {
    pub fn new(matrix: &'a mut [E], pitch: usize) -> Self {
        Self { start: matrix.as_mut_ptr(), len: matrix.len(), pitch, borrow: PhantomData }
    }

    /// The same, for a matrix that is only ever a source.
    pub fn source(matrix: &'a [E], pitch: usize) -> Self {
        Self { start: matrix.as_ptr().cast_mut(), len: matrix.len(), pitch, borrow: PhantomData }
    }

    /// Copies a block to its transpose in `target`, whose top left is at this row and column.
    ///
    /// # Safety
    /// The target is from [`new`](Self::new). The two blocks lie apart. No other thread writes either, or reads the target's.
    pub unsafe fn turn(&self, block: Block, target: &Self, [top, left]: [usize; 2]) {
        let (height, width) = (block.rows.len(), block.columns.len());
        let turned = Block { rows: top..top + width, columns: left..left + height };
        if height > 0 && width > 0 {
            let (from, to) = (self.corner(block), target.corner(turned));
            // SAFETY: both blocks lie in their matrices, and the caller promises the rest.
            unsafe { turn(from, self.pitch, to, target.pitch, height, width) }
        }
    }

    fn corner(&self, Block { rows, columns }: Block) -> *mut E {
        assert!((rows.end - 1) * self.pitch + columns.end <= self.len);
        self.start.wrapping_add(rows.start * self.pitch + columns.start)
    }
}

/// Fills lines of `height` elements with the first columns of a matrix, whose rows are `pitch` apart.
pub fn gather<E: Copy>(source: &[E], pitch: usize, height: usize, lines: &mut [E]) {
    let block = Block { rows: 0..height, columns: 0..lines.len() / height };
    // SAFETY: the target is borrowed alone, so it lies apart from the source.
    unsafe { Shared::source(source, pitch).turn(block, &Shared::new(lines, height), [0, 0]) }
}

/// It moves along the longer side, a band of whole cache lines at a time. Lines whose length is a power of two
/// evict each other, so none is visited twice.
///
/// # Safety
/// `from` has `height` rows of `width` elements, and `to` has `width` of `height`. Nothing else uses those of `to`.
#[multiversion(targets("x86_64+avx2"))]
unsafe fn turn<E: Copy>(
    from: *const E,
    from_pitch: usize,
    to: *mut E,
    to_pitch: usize,
    height: usize,
    width: usize,
) {
    let (band, goes_down) = ((CACHE_LINE / size_of::<E>()).max(TILE), height >= width);
    let (long, short) = if goes_down { (height, width) } else { (width, height) };
    let (far, far_pitch) = if goes_down { (from, from_pitch) } else { (to.cast_const(), to_pitch) };
    let (whole_long, whole_short) = if short < TILE { (0, 0) } else { (long, short) };
    let place = |along: usize, across: usize| {
        let (y, x) = if goes_down { (along, across) } else { (across, along) };
        (from.wrapping_add(y * from_pitch + x), to.wrapping_add(x * to_pitch + y))
    };
    for first in (0..whole_long).step_by(band) {
        if far_pitch > 2 * short {
            for row in first + ROWS_AHEAD..(first + ROWS_AHEAD + band).min(long) {
                prefetch(far.wrapping_add(row * far_pitch).cast(), short * size_of::<E>());
            }
        }
        // The last tile along each side overlaps the one before it.
        for across in 0..whole_short.div_ceil(TILE) {
            for along in 0..band.min(long - first).div_ceil(TILE) {
                let (from, to) = place(
                    (first + along * TILE).min(long - TILE),
                    (across * TILE).min(short - TILE),
                );
                // SAFETY: the tile lies in the block.
                unsafe { turn_tile(from, from_pitch, to, to_pitch) };
            }
        }
    }
    for first in (whole_long..long).step_by(CACHE_LINE) {
        for across in 0..short {
            for along in first..long.min(first + CACHE_LINE) {
                let (from, to) = place(along, across);
                // SAFETY: the element lies in the block.
                unsafe { to.write(from.read()) };
            }
        }
    }
}

/// # Safety
/// As for [`turn`], with both sides a tile's.
#[inline(always)]
unsafe fn turn_tile<E: Copy>(from: *const E, from_pitch: usize, to: *mut E, to_pitch: usize) {
    // SAFETY: the caller's promise is the same.
    unsafe {
        let row = |y: usize| from.add(y * from_pitch).cast::<[E; TILE]>().read();
        let [a, b, c, d] = [row(0), row(1), row(2), row(3)];
        for x in 0..TILE {
            to.add(x * to_pitch).cast::<[E; TILE]>().write([a[x], b[x], c[x], d[x]]);
        }
    }
}

#[inline(always)]
#[allow(unused_variables, reason = "other processors do nothing")]
fn prefetch(start: *const u8, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..(start.addr() % CACHE_LINE + bytes).div_ceil(CACHE_LINE) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every such processor has the instruction, which takes any address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(start.wrapping_add(line * CACHE_LINE).cast()) };
    }
}
