//! Large allocations that fail with an error, where `vec!` would abort the process.

use crate::threads::{for_each, job_len};
use crate::{Error, Result};
use bytemuck::Zeroable;
use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What a reservation adds for the small allocations around the large ones.
const MARGIN_BYTES: usize = 64 << 10;

/// A huge page. Memory for at least two is sure to hold a whole one.
#[cfg(target_os = "linux")]
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// All cores clear a workspace of such a size. glibc would recycle it and clear it on one, which took a third of the
/// time of an inverse real transform of 2048². A larger one has fresh pages.
const RECYCLED_BYTES: Range<usize> = 1 << 20..32 << 20;

/// The bytes of the reservations that are in force, on all threads.
static RESERVED: AtomicUsize = AtomicUsize::new(0);

/// A vector of zeros.
pub fn zeros<E: Zeroable>(len: usize) -> Result<Vec<E>> {
    spare_reservations::<E>(len)?;
    bytemuck::try_zeroed_vec(len).or(Err(Error::NoRoom(len)))
}

/// The same, for a caller that is about to write all of it on the cores of the current pool. If it is large, the
/// system is asked for huge pages, since the faults of small ones take longer than a transform.
pub fn workspace<E: Zeroable + Send>(len: usize) -> Result<Vec<E>> {
    if !RECYCLED_BYTES.contains(&len.saturating_mul(size_of::<E>())) {
        let mut elements = zeros(len)?;
        advise_huge_pages(&mut elements);
        return Ok(elements);
    }
    let mut elements = with_room(len)?;
    let room = &mut elements.spare_capacity_mut()[..len];
    advise_huge_pages(room);
    for_each(room.chunks_mut(job_len(len, RECYCLED_BYTES.start / 4 / size_of::<E>())), &|part| {
        part.fill_with(MaybeUninit::zeroed);
        Ok::<_, Error>(())
    })?;
    // SAFETY: so many have been zeroed, which makes them valid.
    unsafe { elements.set_len(len) };
    Ok(elements)
}

#[cfg(target_os = "linux")]
fn advise_huge_pages<E>(elements: &mut [E]) {
    if size_of_val(elements) < 2 * HUGE_PAGE_BYTES {
        return;
    }
    let start = elements.as_mut_ptr().cast::<libc::c_void>();
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE_BYTES;
    let bytes = (size_of_val(elements) - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    // SAFETY: the pages lie in the slice, and this advice changes none of their bytes. A refusal does no harm.
    unsafe { libc::madvise(start.byte_add(skipped), bytes, libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages<E>(_: &mut [E]) {}

/// The shortest of some buffers that is long enough. If there is none it frees one, so that short ones do not pile up.
pub fn take_fitting<E>(buffers: &mut Vec<Vec<E>>, len: usize) -> Option<Vec<E>> {
    let fitting = (0..buffers.len()).filter(|&at| buffers[at].len() >= len);
    let best = fitting.min_by_key(|&at| buffers[at].len());
    best.map(|at| buffers.swap_remove(at)).or_else(|| buffers.pop().and(None))
}

/// An empty vector that takes `len` elements without growing.
pub fn with_room<E>(len: usize) -> Result<Vec<E>> {
    spare_reservations::<E>(len)?;
    let mut elements = Vec::new();
    elements.try_reserve_exact(len).or(Err(Error::NoRoom(len)))?;
    Ok(elements)
}

/// Calls code that aborts if it lacks memory, provided that there is room for the `len` elements that
/// it holds at its peak. Until it returns, this module gives that room to no other thread.
pub fn reserved<E, R>(len: usize, call: impl FnOnce() -> R) -> Result<R> {
    let bytes = len.saturating_mul(size_of::<E>()).saturating_add(MARGIN_BYTES);
    let add = |others: usize| others.checked_add(bytes);
    let others = RESERVED.try_update(Relaxed, Relaxed, add).or(Err(Error::NoRoom(len)))?;
    let result = has_room(others + bytes).then(call);
    RESERVED.fetch_sub(bytes, Relaxed);
    result.ok_or(Error::NoRoom(len))
}

fn spare_reservations<E>(len: usize) -> Result<()> {
    let (bytes, reserved) = (len.saturating_mul(size_of::<E>()), RESERVED.load(Relaxed));
    let fits = reserved == 0 || bytes < MARGIN_BYTES || has_room(bytes.saturating_add(reserved));
    fits.then_some(()).ok_or(Error::NoRoom(len))
}

/// It touches no page, so it takes microseconds.
fn has_room(bytes: usize) -> bool {
    let mut room = Vec::<u8>::new();
    let found = room.try_reserve_exact(bytes).is_ok();
    // The compiler may take an allocation that is never used to have succeeded.
    black_box(&mut room);
    found
}
