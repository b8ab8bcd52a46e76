//! The memory on a device through which a batch from the host goes, a piece at a time.

use crate::backend::cuda::{Allocation, Gpu};
use crate::backend::run::{Input, List};
use crate::backend::signature::Signature;
use crate::{Device, Extent, Result};
use std::sync::Arc;

/// What an error calls the memory of a piece.
pub const PIECE: &str = "the data and scratch of a run";
/// What a piece takes in input, output and scratch, if its items are small. On a Xeon with an H200, reading
/// into 16 MiB took half as long again, and with 1 MiB the calls to the driver took as long as the reading.
pub const PIECE_BYTES: usize = 4 << 20;
/// Each array starts at a multiple of this, as the driver's own allocations do.
const ALIGNMENT: usize = 256;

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

    /// What its shared inputs take. All pieces read the same copy of them.
    pub fn shared_bytes(&self) -> usize {
        let inputs = self.signature.inputs.iter().zip(&self.inputs);
        let shared =
            inputs.filter(|(extent, place)| extent.is_shared() && **place == Input::Apart(()));
        shared.map(|(&extent, _)| self.signature.bytes(extent, 1)).fold(0, usize::saturating_add)
    }

    /// The items of a piece of about so many bytes. It is longer if over half of it would be what each
    /// piece repeats: the overlap of its items, and the arrays that they share.
    pub fn items_of_a_piece(&self, bytes: usize) -> usize {
        let [one, two] = [1, 2].map(|items| self.bytes(items));
        let repeated = one.saturating_sub(two - one).saturating_sub(self.shared_bytes());
        (bytes.max(repeated) / (two - one).max(1)).max(1)
    }

    /// The size of an allocation with so many slots, each for a piece of so many items.
    pub fn allocation_bytes(&self, items: usize, slots: usize) -> usize {
        let [shared, slot] = self.lay_out(items, [0, 0]).ends;
        slot.saturating_mul(slots).saturating_add(shared)
    }

    /// Zeros on the device's card, with one slot.
    pub fn allocate(&self, device: &Device, gpu: &Arc<Gpu>, items: usize) -> Result<Allocation> {
        device.making_room(|| Allocation::zeroed(gpu, PIECE, self.allocation_bytes(items, 1)))
    }

    /// The arrays of a piece of up to so many items, in one of an allocation's slots.
    pub fn slot(&self, memory: &'a Allocation, items: usize, number: usize) -> Slot<'a> {
        let offsets = self.lay_out(items, [0, self.allocation_bytes(items, number)]);
        assert!(offsets.ends[1] <= memory.bytes());
        Slot { memory, signature: self.signature, items, offsets }
    }

    /// Puts the shared inputs one after another from the first offset on, and all else from the second.
    fn lay_out(&self, items: usize, mut ends: [usize; 2]) -> Offsets {
        let signature = self.signature;
        let mut claim = |bytes: usize, is_own: bool| {
            let end = &mut ends[usize::from(is_own)];
            let padded = bytes.checked_next_multiple_of(ALIGNMENT).unwrap_or(usize::MAX);
            std::mem::replace(end, end.saturating_add(padded))
        };
        let output = |&extent: &Extent| claim(signature.bytes(extent, items), true);
        let outputs: List<_> = signature.outputs.iter().map(output).collect();
        let input = |(place, &extent): (&Input<()>, &Extent)| match *place {
            Input::Apart(()) => claim(signature.bytes(extent, items), !extent.is_shared()),
            Input::InOutput(number) => outputs[number],
        };
        let inputs = self.inputs.iter().zip(&signature.inputs).map(input).collect();
        let scratch = claim(signature.scratch.bytes(items), true);
        Offsets { inputs, outputs, scratch, ends }
    }
}

/// Where the arrays of one piece lie on a card.
pub struct Slot<'a> {
    pub memory: &'a Allocation,
    signature: &'a Signature,
    items: usize,
    offsets: Offsets,
}

struct Offsets {
    inputs: List<usize>,
    outputs: List<usize>,
    scratch: usize,
    /// Those of the shared inputs, and of all else.
    ends: [usize; 2],
}

impl Slot<'_> {
    /// Where an input starts, which may be where an output does.
    pub fn input(&self, number: usize) -> usize {
        self.offsets.inputs[number]
    }

    pub fn output(&self, number: usize) -> usize {
        self.offsets.outputs[number]
    }

    /// The addresses of its inputs, its outputs and its scratch. It must hold the batch, and be for this signature.
    pub fn addresses(&self, signature: &Signature, batch: usize) -> (List<u64>, List<u64>, u64) {
        assert!(std::ptr::eq(signature, self.signature) && batch <= self.items);
        let address = |offset: &usize| self.memory.address() + *offset as u64;
        let Offsets { inputs, outputs, scratch, .. } = &self.offsets;
        (
            inputs.iter().map(address).collect(),
            outputs.iter().map(address).collect(),
            address(scratch),
        )
    }
}
