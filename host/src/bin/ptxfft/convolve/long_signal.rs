//! Convolves a long signal of any number of channels as a stream, so that it need not fit in memory.

use super::arrangement::Arrangement;
use crate::Float;
use crate::destination::Sink;
use crate::input::{Opened, Stream};
use crate::shape::check_room;
use anyhow::{Result, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use gpu_std::Real as _;
use ptxfft::{Device, Element, Mode, StreamingFilter};

/// A result of more values is streamed. A smaller one fits any card.
const STREAMED_ABOVE: usize = 1 << 18;
/// A stream's block is at least this many filters long, and saves nothing if the signal is shorter.
const LEAST_SIGNAL_OVER_FILTER: usize = 4;

/// The convolution or correlation of a long signal with a shorter filter, along one axis.
pub struct LongSignal {
    /// That of the result.
    pub shape: Vec<usize>,
    /// Whether each of several rows is a channel, so that the result comes column by column.
    pub is_transposed: bool,
    /// The shape of a frame of the signal.
    channels: Vec<usize>,
    /// That of the filter's, and then its length in time.
    filters: Vec<usize>,
    /// The values in a frame of the result.
    width: usize,
    /// The frames that the mode drops from the start of the full result, and from its end.
    dropped: [usize; 2],
    correlate: bool,
}

impl LongSignal {
    /// `None` unless the shapes and the mode suit a stream.
    pub fn new(arrangement: &Arrangement, mode: Mode, correlate: bool) -> Option<Self> {
        let Arrangement { signal, filter, axes } = arrangement;
        let [axis] = axes[..] else { return None };
        let (n, m) = (signal[axis], filter[axis]);
        let broadcast = |at: usize| match (signal[at], filter[at]) {
            _ if at == axis => Some(1),
            (1, len) | (len, 1) => Some(len),
            (len, other) => (len == other).then_some(len),
        };
        let mut shape = (0..signal.len()).map(broadcast).collect::<Option<Vec<_>>>()?;
        let width = shape.iter().try_fold(1, |width: usize, &len| width.checked_mul(len))?;
        let is_transposed = axis > 0 && width > 1;
        // Many short rows are a batch, whose result keeps the order of C.
        let is_long = match is_transposed {
            true => shape.len() == 2 && n > STREAMED_ABOVE,
            false => {
                n >= StreamingFilter::<f32>::FEWEST_FRAMES
                    && n.saturating_mul(width) > STREAMED_ABOVE
            }
        };
        if !is_long || mode == Mode::Circular || !(1..=n / LEAST_SIGNAL_OVER_FILTER).contains(&m) {
            return None;
        }
        let kept = mode.kept(n, m);
        let dropped = [kept.start, n.checked_add(m - 1)? - kept.end];
        shape[axis] = kept.len();
        let frame = |shape: &[usize]| [&shape[..axis], &shape[axis + 1..]].concat();
        let (channels, filters) = (frame(signal), [frame(filter), vec![m]].concat());
        Some(Self { shape, is_transposed, channels, filters, width, dropped, correlate })
    }

    /// A pipe is read from now on.
    pub fn stream<T: Float>(&self, mut signal: Opened) -> Result<Stream> {
        if self.channels.iter().all(|&len| len == 1) {
            return signal.into_stream(T::FORMAT);
        }
        if self.is_transposed {
            signal.transpose();
        }
        signal.into_frames(T::FORMAT)
    }

    /// `taps` are the real numbers of elements `F`.
    pub fn run<T: Float, S, F, O>(
        &self,
        device: &Device,
        signal: Stream,
        taps: Vec<T>,
        mut sink: Sink<T>,
    ) -> Result<()>
    where
        S: Element<Real = T>,
        F: Element<Real = T>,
        O: Element<Real = T>,
    {
        let taps = self.in_rows(cast_slice::<T, F>(&taps));
        let (m, [mut unwanted, dropped_last]) =
            (self.taps(), self.dropped.map(|frames| frames * self.width));
        let mut append = |values: &[O]| {
            let skipped = unwanted.min(values.len());
            unwanted -= skipped;
            sink.append(&values[skipped..])
        };
        // A block is held as frames and as rows, before and after the filter.
        check_room::<T>(&[(&[LEAST_SIGNAL_OVER_FILTER * m, self.width][..], O::COMPLEX); 4])?;
        let mut filter =
            StreamingFilter::<S, O>::with_channels(device, &self.channels, &self.filters, &taps)?;
        let (pace, last) =
            (signal.feed(&mut |part| filter.feed(part, &mut append))?, filter.finish()?);
        // Only a pipe can be this short.
        let least = if self.dropped == [m - 1; 2] { m } else { 1 };
        ensure!(
            pace.samples >= least as u64,
            "the signal has {} samples, and this mode needs at least {least}",
            pace.samples
        );
        append(&last[..last.len() - dropped_last])?;
        pace.tell();
        sink.finish()
    }

    fn taps(&self) -> usize {
        self.filters[self.channels.len()]
    }

    /// The taps of a convolution, one filter after another.
    fn in_rows<F: Element>(&self, given: &[F]) -> Vec<F> {
        let (m, mut taps) = (self.taps(), given.to_vec());
        if !self.is_transposed {
            transpose::transpose(given, &mut taps, given.len() / m, m);
        }
        if self.correlate {
            taps.chunks_mut(m).for_each(<[F]>::reverse);
            conjugate(&mut taps);
        }
        taps
    }
}

fn conjugate<E: Element>(values: &mut [E]) {
    if E::COMPLEX {
        for imaginary in cast_slice_mut::<E, E::Real>(values).iter_mut().skip(1).step_by(2) {
            *imaginary = E::Real::narrow(-imaginary.widen());
        }
    }
}
