//! Filters a stream by overlap-save, or by direct sums if the filter is short. Its blocks are the overlapping items of a `valid` convolution.

use super::backlog::Backlog;
use super::filter::check_values;
use crate::runtime::conveyor::{Batch, Conveyor};
use crate::{
    Convolution, Device, Element, Error, Extent, Filter, Method, Mode, Plan, Result, Source,
    host_memory,
};
use bytemuck::{cast_slice, cast_slice_mut};
use std::io;
use std::marker::PhantomData;
use transpose::transpose;

/// A block is at least this many times the filter, so that at most a quarter of it is read twice.
const BLOCK_OVER_TAPS: usize = 4;
const SHORTEST_BLOCK: usize = 1024;
/// Many channels make do with shorter blocks, of so many values in all.
const FEWEST_VALUES: usize = 1 << 18;
/// With more, a block would be longer than any transform.
const MOST_TAPS: usize = 1 << 26;
/// Blocks start at multiples of this many samples, which aligns them for the widest loads.
const HOP_GRAIN: usize = 16;

/// A filter for a signal of elements `I` that arrives in chunks.
///
/// Its outputs, end to end, are the full convolution, and are the same bit for bit wherever the chunks
/// end. They are of elements `O`, which are complex if the signal or the filter is.
///
/// It sums up to 32 taps directly, and takes up to 2^26 by overlap-save. For one channel, a block has the least
/// power of two from four times the taps, and at least 1024 points. Less than one block's samples stay on the host
/// between calls. A NaN spoils the outputs of at most two blocks.
#[derive(Clone, Debug)]
pub struct StreamingFilter<I, O: Element = I> {
    blocks: Blocks<I, O>,
    taps: usize,
    backlog: Backlog,
    started: bool,
}

/// The convolution of blocks that overlap in a stream.
#[derive(Clone, Debug)]
struct Blocks<I, O: Element> {
    conveyor: Conveyor<O::Real>,
    /// Where they lie in the stream.
    extent: Extent,
    /// The frames from one to the next.
    hop: usize,
    input: PhantomData<I>,
}

impl<I: Element<Real = O::Real>, O: Element> StreamingFilter<I, O> {
    /// With fewer frames in a block, a transform is too short to pay for its call.
    pub const FEWEST_FRAMES: usize = 64;

    /// Plans, and prepares the filter's spectrum.
    pub fn new<E: Element<Real = O::Real>>(device: &Device, taps: &[E]) -> Result<Self> {
        Self::with_channels(device, &[], &[taps.len()], taps)
    }

    /// The same for a signal of *frames*, each an array of the shape `channels` in C order.
    ///
    /// The `taps` have the shape `filters`, which has one more axis, the last, for time. The others are
    /// broadcast against the channels, and give the shape of the output's frames. A stream should end
    /// with a whole frame. If each chunk does, a [`Source`] is read only in whole frames.
    pub fn with_channels<E: Element<Real = O::Real>>(
        device: &Device,
        channels: &[usize],
        filters: &[usize],
        taps: &[E],
    ) -> Result<Self> {
        let convolution = |frames: usize, filters: &[usize]| {
            let blocks = Convolution::new([channels, &[frames]].concat(), filters);
            blocks.complex(I::COMPLEX, E::COMPLEX).axes([channels.len()]).mode(Mode::Valid)
        };
        let len = filters.last().copied().unwrap_or(0);
        if len > 0 {
            Error::check_range("the number of a streaming filter's taps", len, 1..=MOST_TAPS)?;
        }
        let [_, _, frame] = convolution(len.max(1), filters).layouts()?;
        check_values::<E>(filters, E::COMPLEX, taps.len())?;
        if O::COMPLEX != frame.extent.complex {
            return Err(Error::WrongElement { side: "output", complex: !O::COMPLEX });
        }
        let shortest = (FEWEST_VALUES / frame.count()).clamp(Self::FEWEST_FRAMES, SHORTEST_BLOCK);
        let block = (BLOCK_OVER_TAPS * len).max(shortest).next_power_of_two();
        let hop = block - (len - 1).next_multiple_of(HOP_GRAIN);

        // Zeros after the taps make a transform's length that of the block.
        let is_direct = convolution(block, filters).direct_if_short().is_direct();
        let (method, overlap) =
            if is_direct { (Method::Direct, len - 1) } else { (Method::Whole, block - hop) };
        let mut padded = host_memory::zeros(taps.len() / len * (overlap + 1))?;
        for (padded, row) in padded.chunks_mut(overlap + 1).zip(taps.chunks(len)) {
            padded[..len].copy_from_slice(row);
        }
        let filters = [&filters[..channels.len()], &[overlap + 1]].concat();
        let problem = convolution(hop + overlap, &filters).method(method);
        let problem = if frame.count() == 1 { problem.hop(hop) } else { problem };
        let filter = Filter::new(device, problem, &padded)?;

        // The signal is 0 before it starts. That is less than a block, so nothing runs.
        let width: usize = channels.iter().product();
        let extent = Extent { pitch: hop * width, ..filter.input() };
        let mut backlog = Backlog::new::<O::Real>(extent);
        backlog.push(&host_memory::zeros::<I>(overlap * width)?[..], |_| Ok(()))?;
        let conveyor = Conveyor::new(Plan::clone(&filter));
        let blocks = Blocks { conveyor, extent, hop, input: PhantomData };
        Ok(Self { blocks, taps: len, backlog, started: false })
    }

    /// Outputs come in blocks of this many, each once its last sample has arrived.
    pub fn block_len(&self) -> usize {
        self.blocks.conveyor.plan().output().pitch
    }

    /// The outputs that the chunk completes.
    pub fn push(&mut self, chunk: &[I]) -> Result<Vec<O>> {
        let len = self.backlog.completed_by(chunk.len()).saturating_mul(self.block_len());
        let mut outputs = host_memory::with_room(len)?;
        self.feed(chunk, append_to(&mut outputs))?;
        Ok(outputs)
    }

    /// As [`push`](Self::push), for a chunk of any length that need not be in memory. The sink gets
    /// the same results, in order.
    pub fn feed(
        &mut self,
        chunk: &(impl Source<I> + ?Sized),
        sink: impl FnMut(&[O]) -> io::Result<()>,
    ) -> Result<()> {
        self.backlog.push(chunk, |batch| self.blocks.run(batch, sink))?;
        self.started |= !chunk.is_empty();
        Ok(())
    }

    /// Ends the stream, and returns the rest of the convolution. An empty stream has none.
    pub fn finish(mut self) -> Result<Vec<O>> {
        let Blocks { extent: Extent { pitch, span, .. }, hop, .. } = self.blocks;
        let waiting = (self.backlog.held() - (span - pitch)).div_ceil(pitch / hop);
        let frames = if self.started { waiting + self.taps - 1 } else { 0 };
        let blocks = frames.div_ceil(hop);
        let mut outputs = host_memory::with_room(blocks * self.block_len())?;
        self.backlog.with_tail(blocks, |batch| self.blocks.run(batch, append_to(&mut outputs)))?;
        outputs.truncate(frames * (self.block_len() / hop));
        Ok(outputs)
    }
}

impl<I: Element, O: Element> Blocks<I, O> {
    /// Several channels are transposed on the way in and out, as the convolution takes half the time
    /// with a row for each.
    fn run(&mut self, batch: Batch, mut sink: impl FnMut(&[O]) -> io::Result<()>) -> Result<()> {
        let (Extent { pitch, span, .. }, hop) = (self.extent, self.hop);
        let block_len = self.conveyor.plan().output().pitch;
        if block_len == hop || batch.items == 0 {
            return self.conveyor.run(batch, &mut |reals| Ok(sink(cast_slice(reals))?));
        }
        let read = |first: usize, bytes: &mut [u8]| {
            let (mut frames, width) = (host_memory::zeros::<I>(span)?, pitch / hop);
            for (rows, block) in cast_slice_mut(bytes).chunks_mut(span).zip(first / span..) {
                (batch.read)(block * pitch, cast_slice_mut(&mut frames))?;
                transpose(&frames, rows, width, span / width);
            }
            Ok(())
        };
        let mut frames = host_memory::zeros::<O>(block_len)?;
        self.conveyor.run(Batch { read: &read, ..batch }, &mut |reals| {
            cast_slice(reals).chunks(block_len).try_for_each(|rows| {
                transpose(rows, &mut frames, hop, block_len / hop);
                Ok(sink(&frames)?)
            })
        })
    }
}

fn append_to<O: Copy>(outputs: &mut Vec<O>) -> impl FnMut(&[O]) -> io::Result<()> {
    |part| {
        outputs.extend_from_slice(part);
        Ok(())
    }
}
