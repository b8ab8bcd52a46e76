//! Copies of data far larger than the caches, with stores that bypass them.
//!
//! A plain store first reads its cache line. `memcpy` avoids that only in one copy of many megabytes. On an AMD EPYC,
//! runs of 16 KiB were gathered 1.3 times as fast this way, and scattered 1.8 times.

use std::marker::PhantomData;

/// A shorter copy has too few whole cache lines to gain.
const SHORTEST: usize = 512;

/// Some copies of one thread, which are complete once it is dropped.
#[derive(Default)]
pub struct Streams(PhantomData<*mut ()>);

#[repr(C, align(64))]
struct CacheLine([u8; 64]);

impl Streams {
    /// # Safety
    /// Nothing uses the target until this is dropped.
    pub unsafe fn copy(&self, source: &[u8], target: &mut [u8]) {
        assert_eq!(source.len(), target.len());
        if source.len() < SHORTEST {
            return target.copy_from_slice(source);
        }
        // SAFETY: any bytes make a cache line.
        let (head, lines, tail) = unsafe { target.align_to_mut::<CacheLine>() };
        let (first, rest) = source.split_at(head.len());
        let (middle, last) = rest.split_at(size_of_val(lines));
        head.copy_from_slice(first);
        // SAFETY: the caller's promise is the same.
        unsafe { stream(middle.as_chunks().0, lines) };
        tail.copy_from_slice(last);
    }
}

impl Drop for Streams {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every such processor has the instruction.
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}

/// # Safety
/// Nothing uses the target before a store fence on this thread.
#[cfg(target_arch = "x86_64")]
unsafe fn stream(source: &[[u8; 64]], target: &mut [CacheLine]) {
    use std::arch::x86_64::{_MM_HINT_T1, _mm_loadu_si128, _mm_prefetch, _mm_stream_si128};
    /// The processor's own prefetching stops at the end of each page.
    const LINES_AHEAD: usize = 32;

    for at in 0..source.len().min(target.len()) {
        // SAFETY: each access lies in its line, and the target's is aligned. The caller promises the fence.
        unsafe {
            if let Some(ahead) = source.get(at + LINES_AHEAD) {
                _mm_prefetch::<_MM_HINT_T1>(ahead.as_ptr().cast());
            }
            let (from, to) = (source[at].as_ptr(), target[at].0.as_mut_ptr());
            for part in [0, 16, 32, 48] {
                _mm_stream_si128(to.add(part).cast(), _mm_loadu_si128(from.add(part).cast()));
            }
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
unsafe fn stream(source: &[[u8; 64]], target: &mut [CacheLine]) {
    target.iter_mut().zip(source).for_each(|(line, bytes)| line.0 = *bytes);
}
