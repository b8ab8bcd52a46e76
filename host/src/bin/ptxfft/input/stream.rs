//! One signal of any length, on its way from a file or a pipe to the library.
//!
//! Its samples are bytes until the last moment, so that a command is not compiled once for each type.

use super::Opened;
use super::pipe::ReadAhead;
use crate::terminal::{self, tell};
use anyhow::Result;
use bytemuck::cast_slice_mut;
use ptxfft::{Format, Sample, Source};
use signal_files::quantity::to_digits;
use signal_files::{Signal, Stored};
use std::io;
use std::time::Instant;

/// Floats are scaled. Integers are as the file has them.
pub struct Stream {
    pub format: Format,
    pub complex: bool,
    frame_bytes: usize,
    body: Body,
}

enum Body {
    File(Box<Stored>),
    Pipe(ReadAhead),
}

/// What the library is fed at one time. It is a source of the stream's own type of sample only, and is
/// read in whole frames.
pub enum Part<'a> {
    WholeFile { file: &'a Stored, frame_bytes: usize },
    Gathered(&'a [u8]),
}

/// How many samples a stream had, and when the first was taken.
pub struct Pace {
    pub samples: u64,
    began: Instant,
}

impl Opened {
    /// A pipe is read from now on.
    pub fn into_stream(self, format: Format) -> Result<Stream> {
        let complex = self.about().complex;
        Stream::new(self.input.into_signal()?, format, complex, 1 + usize::from(complex))
    }

    /// As [`into_stream`](Self::into_stream), with all channels side by side.
    pub fn into_frames(self, format: Format) -> Result<Stream> {
        let (complex, frame_len) = (self.about().complex, self.about().frame_len());
        Stream::new(self.input.into_frames(), format, complex, frame_len)
    }
}

impl Stream {
    fn new(signal: Signal, format: Format, complex: bool, frame_len: usize) -> Result<Self> {
        let frame_bytes = frame_len * format.bytes();
        let body = match signal {
            Signal::Stored(file) => Body::File(Box::new(file)),
            Signal::Piped(mut pipe) => Body::Pipe(ReadAhead::start(move |bytes| {
                let len = pipe.read_as(format, bytes)?;
                if let (0, Some(note)) = (len, pipe.last_note()) {
                    tell(format_args!("note: {note}"));
                }
                Ok(len * frame_bytes)
            })?),
        };
        Ok(Self { format, complex, frame_bytes, body })
    }

    /// That of a pipe is not known.
    pub fn len(&self) -> Option<u64> {
        if let Body::File(file) = &self.body { Some(file.len()) } else { None }
    }

    /// Calls `take` with the whole signal, or with each part of it in turn.
    pub fn feed(self, take: &mut dyn FnMut(&Part) -> ptxfft::Result<()>) -> Result<Pace> {
        terminal::count_samples(self.len());
        let mut pace = Pace { samples: self.len().unwrap_or(0), began: Instant::now() };
        match self.body {
            Body::File(file) => {
                take(&Part::WholeFile { file: &file, frame_bytes: self.frame_bytes })?
            }
            Body::Pipe(pipe) => pipe.drain(|bytes| {
                pace.samples += (bytes.len() / self.frame_bytes) as u64;
                terminal::reach(pace.samples);
                Ok(take(&Part::Gathered(bytes))?)
            })?,
        }
        Ok(pace)
    }
}

impl<S: Sample> Source<S> for Part<'_> {
    fn len(&self) -> usize {
        match self {
            Self::WholeFile { file, frame_bytes } => {
                file.len() as usize * frame_bytes / size_of::<S>()
            }
            Self::Gathered(bytes) => bytes.len() / size_of::<S>(),
        }
    }

    fn read(&self, first: usize, samples: &mut [S]) -> io::Result<()> {
        let (first, bytes) = (first * size_of::<S>(), cast_slice_mut::<S, u8>(samples));
        match self {
            Self::WholeFile { file, frame_bytes } => {
                let frame = (first / frame_bytes) as u64;
                terminal::reach(frame);
                file.read_as(S::FORMAT, frame, bytes)
            }
            Self::Gathered(gathered) => Source::read(*gathered, first, bytes),
        }
    }
}

impl Pace {
    /// Call this once the last result is there.
    pub fn tell(&self) {
        let (samples, seconds) = (self.samples, self.began.elapsed().as_secs_f64());
        let [seconds, millions] =
            [seconds, samples as f64 / seconds / 1e6].map(|n| to_digits(n, 4));
        tell(format_args!("took: {samples} samples in {seconds} s, {millions} M samples a second"));
    }
}
