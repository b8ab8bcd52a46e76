//! The host's arrays of one item, of which each thread reads and writes the parts that are its slab's.

use slice_loops::Streams;
use std::marker::PhantomData;

/// One of the host's arrays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    Input,
    Output,
    /// What the output cannot hold between two trips.
    Spare,
}

/// The slabs of a trip interleave in memory, so they cannot each borrow a slice.
pub struct Arrays<'a> {
    /// In the order of [`Host`].
    memory: [*mut [u8]; 3],
    borrow: PhantomData<&'a mut [u8]>,
}

#[allow(unsafe_code)]
// SAFETY: its methods leave it to their callers that no two threads meet.
unsafe impl Sync for Arrays<'_> {}

impl<'a> Arrays<'a> {
    /// With no input, it lies in the output.
    pub fn new(input: Option<&'a [u8]>, output: &'a mut [u8], spare: &'a mut [u8]) -> Self {
        let output = &raw mut *output;
        let input = input.map_or(output, |input| (&raw const *input).cast_mut());
        Self { memory: [input, output, spare], borrow: PhantomData }
    }

    /// # Safety
    /// No other thread is writing these bytes, and nothing uses their copy until the streams are dropped.
    #[allow(unsafe_code)]
    pub unsafe fn read(&self, array: Host, offset: usize, into: &mut [u8], streams: &Streams) {
        let start = self.start(array, offset, into.len());
        // SAFETY: they lie in the array, and the caller promises the rest.
        unsafe { streams.copy(std::slice::from_raw_parts(start, into.len()), into) }
    }

    /// # Safety
    /// Nothing else uses these bytes until the streams are dropped.
    #[allow(unsafe_code)]
    pub unsafe fn write(&self, array: Host, offset: usize, from: &[u8], streams: &Streams) {
        assert!(array != Host::Input);
        let start = self.start(array, offset, from.len());
        // SAFETY: they lie in an array that was lent as `&mut`, and the caller promises the rest.
        unsafe { streams.copy(from, std::slice::from_raw_parts_mut(start, from.len())) }
    }

    fn start(&self, array: Host, offset: usize, len: usize) -> *mut u8 {
        let memory = self.memory[array as usize];
        assert!(offset <= memory.len() && len <= memory.len() - offset);
        memory.cast::<u8>().wrapping_add(offset)
    }
}
