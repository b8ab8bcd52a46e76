//! An input that is taken whole.

use super::{Opened, Stream};
use crate::Float;
use crate::shape::{self, TAKE_LESS};
use anyhow::{Result, ensure};
use ptxfft::{Element, Format, Source};
use signal_files::{About, Input};
use std::io;

/// A pipe may fill one part in so many of the memory, which leaves room for a copy and a result.
const PIPE_SHARE: u64 = 5;

/// An input whose shape is known.
pub struct Array {
    pub about: About,
    values: Values,
}

enum Values {
    Unread(Box<Input>),
    /// Real values, or the parts of complex ones.
    Gathered(Vec<f64>),
}

impl Opened {
    /// For checks that should not wait for the end of a pipe, whose length is taken to be any long one.
    pub fn expected_shape(&self) -> Vec<usize> {
        let mut shape = self.about().shape.clone();
        if self.about().endless {
            shape[0] = 1 << 27;
        }
        shape
    }

    /// A pipe is read to its end, and a file not yet. If `meanwhile` fails, there is no wait for that.
    pub fn into_array<R>(self, meanwhile: impl FnOnce() -> Result<R>) -> Result<(Array, R)> {
        let mut about = self.about().clone();
        if !about.endless {
            return Ok((
                Array { about, values: Values::Unread(Box::new(self.input)) },
                meanwhile()?,
            ));
        }
        let stream = self.into_frames(Format::F64)?;
        let (other, numbers) = (meanwhile()?, gather(stream)?);
        ensure!(!numbers.is_empty(), "the pipe ended before its first sample");
        (about.endless, about.shape[0]) = (false, numbers.len() / about.frame_len());
        Ok((Array { about, values: Values::Gathered(numbers) }, other))
    }
}

fn gather(stream: Stream) -> Result<Vec<f64>> {
    let (mut numbers, room) = (Vec::new(), shape::memory() / PIPE_SHARE);
    stream.feed(&mut |part| {
        let (held, more) = (numbers.len(), Source::<f64>::len(part));
        if ((held + more) * size_of::<f64>()) as u64 > room {
            let problem = format!("the pipe holds more than fits in memory; {TAKE_LESS}");
            return Err(io::Error::other(problem).into());
        }
        numbers.resize(held + more, 0.0);
        Ok(part.read(0, &mut numbers[held..])?)
    })?;
    Ok(numbers)
}

impl Array {
    /// The real numbers of elements `E`, in C order. Real values may be read as complex ones.
    pub fn read<E: Element<Real: Float>>(self) -> Result<Vec<E::Real>> {
        let gathered = match self.values {
            Values::Unread(input) => return Ok(input.read_all(E::COMPLEX)?.1),
            Values::Gathered(numbers) => numbers,
        };
        let mut values = shape::zeros::<E>(&self.about.shape)?;
        let places =
            values.iter_mut().step_by(if E::COMPLEX == self.about.complex { 1 } else { 2 });
        places.zip(gathered).for_each(|(place, number)| *place = gpu_std::Real::narrow(number));
        Ok(values)
    }
}
