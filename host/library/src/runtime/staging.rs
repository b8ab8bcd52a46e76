//! Runs a batch that is in the host's memory, in pieces that fit the device.

use crate::backend::cuda::Allocation;
use crate::backend::simulator;
use crate::bindings::Bindings;
use crate::item::Item;
use crate::kernels::{Code, Kernels};
use crate::{Device, Element, Extent, Result, Sample};
use std::ops::Range;

/// A piece of several items takes at most this much of the device. Its copies then take far longer
/// than the calls that start them.
const PIECE_BYTES: usize = 256 << 20;

/// How the data of a run lies on the device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Staging {
    /// One buffer, which the output overwrites.
    InPlace,
    /// A buffer for each side.
    Apart,
    /// A buffer for each side, and the output goes to the device too, so that its gaps come back.
    ApartWithGaps,
}

/// Runs `batch` items, in place if there is no `input`. The slices hold that many.
pub fn run<I: Sample, O: Element>(
    device: &Device,
    kernels: &Kernels,
    bindings: &Bindings<O::Real>,
    staging: Staging,
    input: Option<&[I]>,
    output: &mut [O],
    batch: usize,
) -> Result<()> {
    if batch == 0 {
        return Ok(());
    }
    let item = &kernels.item;
    let most =
        items_within(item, staging, room(device, item, staging)?.min(PIECE_BYTES)).min(batch);
    let mut pieces = (0..batch).step_by(most).map(|first| {
        let count = most.min(batch - first);
        let source = input.map(|input| &input[elements(item.input, first, count)]);
        (source, elements(item.output, first, count), count, bindings.after(first))
    });
    let program = match &kernels.code {
        Code::Gpu(program) => program,
        Code::Simulator(recipe) => {
            return pieces.try_for_each(|(source, target, _, bindings)| {
                simulator::run(recipe, &bindings, source, &mut output[target], None)
            });
        }
    };

    let allocate = |bytes| device.making_room(|| Allocation::zeroed(program.gpu(), PIECE, bytes));
    let [input_bytes, output_bytes, scratch_bytes] = item.bytes(most);
    let mut from = (staging != Staging::InPlace).then(|| allocate(input_bytes)).transpose()?;
    let mut to = allocate(output_bytes)?;
    let mut scratch = (scratch_bytes > 0).then(|| allocate(scratch_bytes)).transpose()?;
    pieces.try_for_each(|(source, target, count, bindings)| {
        bindings.stop().check()?;
        let target = &mut output[target];
        if let Some(source) = source {
            from.as_mut().unwrap_or(&mut to).upload(source)?;
        }
        if source.is_none() || staging == Staging::ApartWithGaps {
            to.upload(target)?;
        }
        program.enqueue(None, &bindings, from.as_ref(), &mut to, scratch.as_mut(), count)?;
        to.download(target)
    })
}

/// What an error calls the memory of a piece.
pub const PIECE: &str = "the data and scratch of a run";

/// Half of the device's free memory, which others may want too. It is an error if no item fits the whole.
pub fn room(device: &Device, item: &Item, staging: Staging) -> Result<usize> {
    Ok(device.check_room(PIECE, bytes(item, staging, 1))? / 2)
}

/// What so many items take on the device.
pub fn bytes(item: &Item, staging: Staging, items: usize) -> usize {
    let buffers = item.bytes(items).into_iter().skip(usize::from(staging == Staging::InPlace));
    buffers.fold(0, usize::saturating_add)
}

/// The items that fit so many bytes, but at least one.
pub fn items_within(item: &Item, staging: Staging, room: usize) -> usize {
    let [one, two] = [1, 2].map(|items| bytes(item, staging, items));
    1 + room.saturating_sub(one) / (two - one).max(1)
}

/// Where `count` items lie, from number `first` on.
pub fn elements(extent: Extent, first: usize, count: usize) -> Range<usize> {
    first * extent.pitch..extent.len_of(first + count)
}
