//! Filters a stream by overlap-save, or by direct sums if the filter is short. Its blocks are the overlapping items of a `valid` convolution.

use super::backlog::Backlog;
use crate::conveyor::Conveyor;
use crate::{
    Convolution, Device, Element, Error, Filter, Method, Mode, Plan, Result, Source, host_memory,
};
use std::io;
use std::marker::PhantomData;

/// A block is at least this many times the filter, so that at most a quarter of it is read twice.
const BLOCK_OVER_TAPS: usize = 4;
const SHORTEST_BLOCK: usize = 1024;
/// With more, a block would be longer than any transform.
const MOST_TAPS: usize = 1 << 26;
/// Blocks start at multiples of this many samples, which aligns them for the widest loads.
const HOP_GRAIN: usize = 16;

/// A filter for a signal of elements `I` that arrives in chunks.
///
/// Its outputs, end to end, are the full convolution, and are the same bit for bit wherever the chunks
/// end. They are of elements `O`, which are complex if the signal or the filter is.
#[derive(Clone, Debug)]
pub struct StreamingFilter<I, O: Element = I> {
    conveyor: Conveyor<O::Real>,
    taps: usize,
    backlog: Backlog,
    started: bool,
    input: PhantomData<I>,
}

impl<I: Element<Real = O::Real>, O: Element> StreamingFilter<I, O> {
    /// Plans, and prepares the filter's spectrum.
    pub fn new<E: Element<Real = O::Real>>(device: &Device, taps: &[E]) -> Result<Self> {
        if taps.is_empty() {
            return Err(Error::EmptyFilter { shape: vec![0] });
        }
        Error::check_range("the number of a streaming filter's taps", taps.len(), 1..=MOST_TAPS)?;
        if O::COMPLEX != (I::COMPLEX || E::COMPLEX) {
            return Err(Error::WrongElement { side: "output", complex: !O::COMPLEX });
        }
        let block = (BLOCK_OVER_TAPS * taps.len()).next_power_of_two().max(SHORTEST_BLOCK);
        let hop = block - (taps.len() - 1).next_multiple_of(HOP_GRAIN);
        let blocks = |taps: usize| {
            let blocks = Convolution::new([hop + taps - 1], [taps]).complex(I::COMPLEX, E::COMPLEX);
            blocks.mode(Mode::Valid).method(Method::Whole).hop(hop)
        };
        // Zeros after the taps make a transform's length that of the block.
        let blocks = Some(blocks(taps.len()).direct_if_short())
            .filter(Convolution::is_direct)
            .unwrap_or_else(|| blocks(block - hop + 1));
        let overlap = blocks.filter[0] - 1;
        let mut padded = host_memory::zeros(overlap + 1)?;
        padded[..taps.len()].copy_from_slice(taps);
        let filter = Filter::new(device, blocks, &padded)?;

        // The signal is 0 before it starts. That is less than a block, so nothing runs.
        let mut backlog = Backlog::new::<O::Real>(filter.input());
        backlog.push(&host_memory::zeros::<I>(overlap)?[..], |_| Ok(()))?;
        let conveyor = Conveyor::new(Plan::clone(&filter));
        Ok(Self { conveyor, taps: taps.len(), backlog, started: false, input: PhantomData })
    }

    /// Outputs come in blocks of this many, each once its last sample has arrived.
    pub fn block_len(&self) -> usize {
        self.conveyor.plan().output().pitch
    }

    /// The outputs that the chunk completes.
    pub fn push(&mut self, chunk: &[I]) -> Result<Vec<O>> {
        let outputs = self.backlog.collect(&mut self.conveyor, chunk)?;
        self.started |= !chunk.is_empty();
        Ok(outputs)
    }

    /// As [`push`](Self::push), for a chunk of any length that need not be in memory. The sink gets
    /// the same results, in order.
    pub fn feed(
        &mut self,
        chunk: &(impl Source<I> + ?Sized),
        sink: impl FnMut(&[O]) -> io::Result<()>,
    ) -> Result<()> {
        self.backlog.feed(&mut self.conveyor, chunk, sink)?;
        self.started |= !chunk.is_empty();
        Ok(())
    }

    /// Ends the stream, and returns the rest of the convolution. An empty stream has none.
    pub fn finish(mut self) -> Result<Vec<O>> {
        let overlap = self.conveyor.plan().input().span - self.block_len();
        let len = if self.started { self.backlog.held() - overlap + self.taps - 1 } else { 0 };
        let blocks = len.div_ceil(self.block_len());
        let mut outputs = self.backlog.run_tail(&mut self.conveyor, blocks)?;
        outputs.truncate(len);
        Ok(outputs)
    }
}
