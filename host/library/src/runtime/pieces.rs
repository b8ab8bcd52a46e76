//! Cuts a run on the host's memory into runs of fewer items.

use crate::backend::run::{Input, List, Run};
use crate::backend::signature::Signature;
use crate::host_memory::Aligned;
use crate::{Extent, Result};
use std::mem::take;

/// Some of a run's items.
pub struct Piece<'a>(Run<'a, &'a [u8], Output<'a>>);

enum Output<'a> {
    Own(&'a mut [u8]),
    /// Every piece computes a shared output, and all but the last write it to a copy.
    Copy(Aligned),
}

impl Piece<'_> {
    pub fn run(&mut self) -> Result<Run<'_>> {
        self.0.view(
            |&input| Ok(input),
            |output| match output {
                Output::Own(bytes) => Ok(&mut **bytes),
                Output::Copy(bytes) => Ok(&mut **bytes),
            },
        )
    }
}

/// The pieces of up to `most` items, in order. A run of no items is one piece.
pub fn cut<'a>(
    signature: &Signature,
    mut whole: Run<'a>,
    most: usize,
) -> impl Iterator<Item = Result<Piece<'a>>> {
    (0..whole.batch.max(1)).step_by(most.max(1)).map(move |first| {
        let batch = most.min(whole.batch - first);
        let is_last = first + batch == whole.batch;
        let pitch = |extent: Extent| extent.pitch * extent.element_bytes(signature.precision);

        let input = |(input, &extent): (&Input<&'a [u8]>, _)| match *input {
            Input::Apart(all) => {
                Input::Apart(&all[first * pitch(extent)..][..signature.bytes(extent, batch)])
            }
            in_output => in_output,
        };
        let output = |(rest, &extent): (&mut &'a mut [u8], &Extent)| {
            let needed = signature.bytes(extent, batch);
            if is_last {
                Ok(Output::Own(&mut take(rest)[..needed]))
            } else if extent.is_shared() {
                Aligned::copy_of(&rest[..needed]).map(Output::Copy)
            } else {
                let own;
                (own, *rest) = take(rest).split_at_mut(batch * pitch(extent));
                Ok(Output::Own(&mut own[..needed]))
            }
        };
        let inputs = whole.inputs.iter().zip(&signature.inputs).map(input).collect();
        let outputs = whole.outputs.iter_mut().zip(&signature.outputs).map(output);
        let outputs = outputs.collect::<Result<List<_>>>()?;
        let (scalars, start, stop) =
            (whole.scalars, whole.start.wrapping_add(first as u64), whole.stop);
        Ok(Piece(Run { inputs, outputs, scalars, batch, start, stop }))
    })
}
