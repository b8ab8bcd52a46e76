//! Cuts a stream that arrives in chunks into the items of a plan.
//!
//! Item m starts at sample `m·pitch` of the stream, wherever the chunks end. As an item's result does
//! not depend on its batch, any chunks give the same bits.

use crate::item::Item;
use crate::{Complex, Element, Extent, Format, Plan, Real, Result, Sample, host_memory};
use bytemuck::{cast_slice, cast_slice_mut};

/// A chunk up to this size is copied to join the tail, which takes less time than a second run.
const JOINED_BYTES: usize = 256 << 10;

/// The samples that later items still need, in their own format.
#[derive(Clone, Debug)]
pub struct Backlog {
    item: Item,
    /// From the start of the next item on. It is shorter than an item.
    tail: Vec<u8>,
    /// The samples yet to arrive before the next item starts.
    gap: usize,
    next_item: u64,
    longest_run: usize,
}

/// Some of the items that a chunk completes.
pub struct Batch<'a, S> {
    /// Just the samples that they span.
    pub samples: &'a [S],
    /// How many there are.
    pub items: usize,
    /// The number of the first in the stream.
    pub start: u64,
}

impl Backlog {
    /// For items of this extent. Its samples are made of `T`, unless it names a format.
    pub fn new<T: Real>(input: Extent) -> Self {
        let item = Item::new::<T>(input, Extent::complex(1));
        Self { item, tail: Vec::new(), gap: 0, next_item: 0, longest_run: usize::MAX }
    }

    /// For a stream whose first sample has this index. An item that starts before it is left out.
    pub fn starting_at(self, sample: u64) -> Self {
        let pitch = self.item.input.pitch as u64;
        let gap = ((pitch - sample % pitch) % pitch) as usize;
        Self { gap, next_item: sample.div_ceil(pitch), ..self }
    }

    /// Hands out at most so many items at a time, but at least one.
    pub fn in_runs_of(self, items: usize) -> Self {
        Self { longest_run: items.max(1), ..self }
    }

    /// The number of the first item that is not complete.
    pub fn next_item(&self) -> u64 {
        self.next_item
    }

    /// The samples of that item that have arrived.
    pub fn held(&self) -> usize {
        self.tail.len() / self.item.element_bytes()[0]
    }

    /// The items that a chunk of `len` samples would complete.
    pub fn completed_by(&self, len: usize) -> usize {
        let Extent { pitch, span, .. } = self.item.input;
        whole_items(pitch, span, self.held() + len.saturating_sub(self.gap))
    }

    /// Calls `run` with the items that a chunk completes, in order. Of a large chunk, only the ends
    /// are copied. After an error the backlog is as it was.
    pub fn push<S: Sample>(
        &mut self,
        chunk: &[S],
        mut run: impl FnMut(Batch<S>) -> Result<()>,
    ) -> Result<()> {
        self.item.check_element::<S>("input", self.item.input)?;
        let (input, held, items) = (self.item.input, self.held(), self.completed_by(chunk.len()));
        let (skipped, chunk) = chunk.split_at(self.gap.min(chunk.len()));
        let mut run_from = |first: usize, count: usize, samples: &[S]| {
            (0..count).step_by(self.longest_run).try_for_each(|done| {
                let items = self.longest_run.min(count - done);
                let samples = &samples[done * input.pitch..][..input.len_of(items)];
                run(Batch {
                    samples,
                    items,
                    start: self.next_item.wrapping_add((first + done) as u64),
                })
            })
        };

        let joined = match held > 0 && size_of_val(chunk) <= JOINED_BYTES {
            true => items,
            false => items.min(held.div_ceil(input.pitch)),
        };
        if joined > 0 {
            let mut seam = self.resized_tail(input.len_of(joined))?;
            let rest = &mut seam[held..];
            rest.copy_from_slice(&chunk[..rest.len()]);
            run_from(0, joined, &seam)?;
        }
        if joined < items {
            run_from(joined, items - joined, &chunk[joined * input.pitch - held..])?;
        }

        let consumed = items * input.pitch;
        let kept = &chunk[consumed.saturating_sub(held).min(chunk.len())..];
        self.tail.try_reserve(size_of_val(kept)).map_err(|_| host_memory::no_room(kept.len()))?;
        self.tail.drain(..consumed.min(held) * size_of::<S>());
        self.tail.extend_from_slice(cast_slice(kept));
        self.gap = self.gap - skipped.len() + consumed.saturating_sub(held + chunk.len());
        self.next_item = self.next_item.wrapping_add(items as u64);
        Ok(())
    }

    /// The results of the items that a chunk completes.
    pub fn push_through<S: Sample, O: Element>(
        &mut self,
        plan: &Plan<O::Real>,
        chunk: &[S],
    ) -> Result<Vec<O>> {
        let (pitch, items) = (plan.output().pitch, self.completed_by(chunk.len()));
        let (mut output, mut done) = (host_memory::zeros(items.saturating_mul(pitch))?, 0);
        self.push(chunk, |Batch { samples, items, start }| {
            let target = &mut output[done * pitch..][..items * pitch];
            done += items;
            plan.starting_at(start).run(samples, target)
        })?;
        Ok(output)
    }

    /// The results of so many of a plan's items, on the tail followed by numbers that are 0.
    pub fn run_tail<O: Element>(&self, plan: &Plan<O::Real>, items: usize) -> Result<Vec<O>> {
        let mut output = host_memory::zeros(plan.output().len_of(items))?;
        let (input, plan) = (plan.input(), plan.starting_at(self.next_item));
        let len = input.len_of(items);
        macro_rules! run {
            ($number:ty) => {
                match input.complex {
                    true => plan.run(&self.resized_tail::<Complex<$number>>(len)?, &mut output),
                    false => plan.run(&self.resized_tail::<$number>(len)?, &mut output),
                }
            };
        }
        match input.format.unwrap_or(O::FORMAT) {
            Format::U8 => run!(u8),
            Format::I8 => run!(i8),
            Format::I16 => run!(i16),
            Format::F32 => run!(f32),
            _ => run!(f64),
        }?;
        Ok(output)
    }

    /// The tail, cut or padded with zeros.
    fn resized_tail<S: Sample>(&self, len: usize) -> Result<Vec<S>> {
        let mut samples = host_memory::zeros::<S>(len)?;
        let bytes = self.tail.len().min(size_of_val(&samples[..]));
        cast_slice_mut(&mut samples)[..bytes].copy_from_slice(&self.tail[..bytes]);
        Ok(samples)
    }
}

/// The items of `span` samples, `pitch` apart, that lie wholly within `len`.
pub fn whole_items(pitch: usize, span: usize, len: usize) -> usize {
    len.checked_sub(span).map_or(0, |beyond| beyond / pitch + 1)
}
