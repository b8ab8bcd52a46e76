//! Cuts a stream that arrives in chunks into the items of a plan.
//!
//! Item m starts at sample `m·pitch` of the stream, wherever the chunks end. As an item's result does
//! not depend on its batch, any chunks give the same bits.

use crate::runtime::conveyor::{Batch, Conveyor};
use crate::{Element, Extent, Format, Real, Result, Sample, Source, host_memory};
use bytemuck::{cast_slice, cast_slice_mut};
use std::io;

/// The samples that later items still need, in their own format.
#[derive(Clone, Debug)]
pub struct Backlog {
    input: Extent,
    precision: Format,
    /// From the start of the next item on. It is shorter than an item.
    tail: Vec<u8>,
    /// The samples yet to arrive before the next item starts.
    gap: usize,
    next_item: u64,
}

impl Backlog {
    /// For items of this extent. Its samples are made of `T`, unless it names a format.
    pub fn new<T: Real>(input: Extent) -> Self {
        Self { input, precision: T::FORMAT, tail: Vec::new(), gap: 0, next_item: 0 }
    }

    /// For a stream whose first sample has this index. An item that starts before it is left out.
    pub fn starting_at(self, sample: u64) -> Self {
        let pitch = self.input.pitch as u64;
        let gap = ((pitch - sample % pitch) % pitch) as usize;
        Self { gap, next_item: sample.div_ceil(pitch), ..self }
    }

    /// Goes on with longer items, one of which starts where the next would.
    pub fn lengthen(&mut self, input: Extent) {
        self.next_item /= (input.pitch / self.input.pitch) as u64;
        self.input = input;
    }

    /// The number of the first item that is not complete.
    pub fn next_item(&self) -> u64 {
        self.next_item
    }

    /// The samples of that item that have arrived.
    pub fn held(&self) -> usize {
        self.tail.len() / self.sample_bytes()
    }

    /// The items that a chunk of `len` samples would complete.
    pub fn completed_by(&self, len: usize) -> usize {
        let Extent { pitch, span, .. } = self.input;
        whole_items(pitch, span, self.held().saturating_add(len.saturating_sub(self.gap)))
    }

    /// Calls `run` with the items that a chunk completes. After an error the backlog is as it was.
    pub fn push<S: Sample>(
        &mut self,
        chunk: &(impl Source<S> + ?Sized),
        run: impl FnOnce(Batch) -> Result<()>,
    ) -> Result<()> {
        self.input.check_elements("input", self.precision, S::FORMAT, S::COMPLEX)?;
        let (held, skipped) = (self.held(), self.gap.min(chunk.len()));
        let read = |first: usize, bytes: &mut [u8]| -> Result<()> {
            let rest = cast_slice_mut(self.copy_tail(first, bytes));
            match rest.is_empty() {
                true => Ok(()),
                false => Ok(chunk.read(skipped + first.saturating_sub(held), rest)?),
            }
        };
        let items = self.completed_by(chunk.len());
        run(Batch { start: self.next_item, items, read: &read })?;

        let (consumed, arrived) = (items * self.input.pitch, held + (chunk.len() - skipped));
        let fresh = consumed.max(held);
        let mut kept = host_memory::zeros::<S>(arrived.saturating_sub(fresh))?;
        read(fresh, cast_slice_mut(&mut kept))?;
        self.tail.try_reserve(size_of_val(&*kept)).map_err(|_| host_memory::no_room(kept.len()))?;
        self.tail.drain(..consumed.min(held) * size_of::<S>());
        self.tail.extend_from_slice(cast_slice(&kept));
        self.gap = self.gap - skipped + consumed.saturating_sub(arrived);
        self.next_item = self.next_item.wrapping_add(items as u64);
        Ok(())
    }

    /// Gives a sink the results of the items that a chunk completes.
    pub fn feed<S: Sample, O: Element>(
        &mut self,
        conveyor: &mut Conveyor<O::Real>,
        chunk: &(impl Source<S> + ?Sized),
        mut sink: impl FnMut(&[O]) -> io::Result<()>,
    ) -> Result<()> {
        self.push(chunk, |batch| conveyor.run(batch, &mut |reals| Ok(sink(cast_slice(reals))?)))
    }

    /// The results of the items that a chunk completes.
    pub fn collect<S: Sample, O: Element>(
        &mut self,
        conveyor: &mut Conveyor<O::Real>,
        chunk: &[S],
    ) -> Result<Vec<O>> {
        let mut results = Vec::new();
        self.push(chunk, |batch| collect(conveyor, batch).map(|all| results = all))?;
        Ok(results)
    }

    /// The results of so many of a plan's items, on the tail followed by numbers that are 0.
    pub fn run_tail<O: Element>(
        &self,
        conveyor: &mut Conveyor<O::Real>,
        items: usize,
    ) -> Result<Vec<O>> {
        self.with_tail(items, |batch| collect(conveyor, batch))
    }

    /// Calls `run` with so many items, of the tail followed by numbers that are 0.
    pub fn with_tail<R>(&self, items: usize, run: impl FnOnce(Batch) -> R) -> R {
        let read = |first: usize, bytes: &mut [u8]| {
            self.copy_tail(first, bytes).fill(0);
            Ok(())
        };
        run(Batch { start: self.next_item, items, read: &read })
    }

    /// Copies as much as there is of the tail from sample `first` on, and returns the other bytes.
    fn copy_tail<'a>(&self, first: usize, bytes: &'a mut [u8]) -> &'a mut [u8] {
        let tail = &self.tail[first.min(self.held()) * self.sample_bytes()..];
        let (old, rest) = bytes.split_at_mut(tail.len().min(bytes.len()));
        old.copy_from_slice(&tail[..old.len()]);
        rest
    }

    fn sample_bytes(&self) -> usize {
        self.input.element_bytes(self.precision)
    }
}

fn collect<O: Element>(conveyor: &mut Conveyor<O::Real>, batch: Batch) -> Result<Vec<O>> {
    let mut results = host_memory::with_room(conveyor.plan().output().len_of(batch.items))?;
    conveyor.run(batch, &mut |reals| {
        results.extend_from_slice(cast_slice(reals));
        Ok(())
    })?;
    Ok(results)
}

/// The items of `span` samples, `pitch` apart, that lie wholly within `len`.
pub fn whole_items(pitch: usize, span: usize, len: usize) -> usize {
    len.checked_sub(span).map_or(0, |beyond| beyond / pitch.max(1) + 1)
}
