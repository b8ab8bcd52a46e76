//! The white noise that every case takes its input from. It is made, and sent to the card, once.

use super::numbers::zeros;
use super::part;
use anyhow::Result;
use ptxfft::{Buffer, Device, Element, Real};
use rayon::prelude::*;

/// Each chunk of this many numbers has a seed of its own, so the noise does not depend on the cores.
const CHUNK: usize = 1 << 16;

pub struct Noise<'a, T> {
    device: &'a Device,
    numbers: Vec<T>,
    on_card: Option<Buffer<T>>,
}

impl<'a, T: Real> Noise<'a, T> {
    pub fn new(device: &'a Device) -> Self {
        Self { device, numbers: Vec::new(), on_card: None }
    }

    /// The first `len` numbers.
    pub fn numbers(&mut self, len: usize) -> Result<&[T]> {
        if self.numbers.len() < len {
            // Batches differ a little in size, and a half spectrum is longer than its signal.
            self.numbers = zeros(len + len / 4)?;
            self.on_card = None;
            self.numbers.par_chunks_mut(CHUNK).enumerate().for_each(|(seed, chunk)| {
                let mut random = fastrand::Rng::with_seed(seed as u64);
                chunk.fill_with(|| T::narrow(random.f64() - 0.5));
            });
        }
        Ok(&self.numbers[..len])
    }

    /// A buffer of the first `len` elements.
    pub fn buffer<E: Element<Real = T>>(&mut self, len: usize) -> Result<Buffer<E>> {
        let device = self.device;
        // This goes first, so that a batch too large for the card takes none of the host's memory.
        let mut buffer = device.zeros(len)?;
        let numbers = self.numbers(len * size_of::<E>() / size_of::<T>())?;
        if device.card().is_some() {
            let on_card = self.on_card.take().map_or_else(|| device.upload(&self.numbers), Ok)?;
            part::copy(device, self.on_card.insert(on_card), &mut buffer)?;
        } else {
            buffer.upload(bytemuck::cast_slice(numbers))?;
        }
        Ok(buffer)
    }
}
