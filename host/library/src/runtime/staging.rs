//! The memory on a device through which a batch from the host goes, a piece at a time.

use super::memory::{AnyRun, Memory, MemoryMut};
use crate::backend::cuda::{Allocation, Gpu};
use crate::backend::run::{Input, List, Run};
use crate::backend::signature::Signature;
use crate::{Device, Result};
use std::sync::Arc;

/// What an error calls the memory of a piece.
const PIECE: &str = "the data and scratch of a run";

/// How the arrays of a run lie on the device.
pub struct Staging<'a> {
    pub signature: &'a Signature,
    /// Each input that comes from the host has memory of its own, or lies in an output's.
    pub inputs: List<Input<()>>,
}

impl<'a> Staging<'a> {
    /// For one input, in memory of its own.
    pub fn apart(signature: &'a Signature) -> Self {
        Self { signature, inputs: [Input::Apart(())].into_iter().collect() }
    }

    /// What so many items take on the device.
    pub fn bytes(&self, items: usize) -> usize {
        let Signature { inputs, outputs, scratch, .. } = self.signature;
        let apart =
            inputs.iter().zip(&self.inputs).filter(|(_, place)| **place == Input::Apart(()));
        let arrays = apart.map(|(extent, _)| extent).chain(outputs);
        let sizes = arrays.map(|&extent| self.signature.bytes(extent, items));
        sizes.fold(scratch.bytes(items), usize::saturating_add)
    }

    /// Half of the device's free memory, which others may want too. It is an error if no item fits the whole.
    pub fn room(&self, device: &Device) -> Result<usize> {
        Ok(self.check_room(device, 1)? / 2)
    }

    /// The bytes that are free, if they are enough for so many items.
    pub fn check_room(&self, device: &Device, items: usize) -> Result<usize> {
        device.check_room(PIECE, self.bytes(items))
    }

    /// The items that fit so many bytes, but at least one.
    pub fn items_within(&self, room: usize) -> usize {
        let [one, two] = [1, 2].map(|items| self.bytes(items));
        1 + room.saturating_sub(one) / (two - one).max(1)
    }

    /// Zeros for so many items, on the device's card.
    pub fn allocate(&self, device: &Device, gpu: &Arc<Gpu>, items: usize) -> Result<Staged> {
        let signature = self.signature;
        let allocate = |bytes| device.making_room(|| Allocation::zeroed(gpu, PIECE, bytes));
        let array = |&extent| allocate(signature.bytes(extent, items));
        let input = |(place, extent): (&Input<()>, _)| match *place {
            Input::Apart(()) => array(extent).map(Input::Apart),
            Input::InOutput(number) => Ok(Input::InOutput(number)),
        };
        let inputs = self.inputs.iter().zip(&signature.inputs).map(input).collect::<Result<_>>()?;
        let outputs = signature.outputs.iter().map(array).collect::<Result<_>>()?;
        let scratch = Some(signature.scratch.bytes(items)).filter(|&bytes| bytes > 0);
        Ok(Staged {
            arrays: Run::new(inputs, outputs, items),
            scratch: scratch.map(allocate).transpose()?,
        })
    }
}

/// The memory of a [`Staging`] on a card.
pub struct Staged {
    arrays: Run<'static, Allocation, Allocation>,
    scratch: Option<Allocation>,
}

impl Staged {
    /// Where an input lies, which may be an output's memory.
    pub fn input(&mut self, number: usize) -> &mut Allocation {
        match &mut self.arrays.inputs[number] {
            Input::Apart(memory) => memory,
            Input::InOutput(output) => &mut self.arrays.outputs[*output],
        }
    }

    pub fn output(&mut self, number: usize) -> &mut Allocation {
        &mut self.arrays.outputs[number]
    }

    /// A run on the first `batch` items, and its scratch.
    pub fn run(&mut self, batch: usize) -> Result<(AnyRun<'_, '_>, Option<&mut Allocation>)> {
        Ok((
            Run {
                batch,
                ..self
                    .arrays
                    .view(|input| Ok(Memory::Gpu(input)), |output| Ok(MemoryMut::Gpu(output)))?
            },
            self.scratch.as_mut(),
        ))
    }
}
