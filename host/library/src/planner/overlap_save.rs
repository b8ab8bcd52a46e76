//! Overlap-save: a long signal, or a large image, in blocks that each take one trip.
//!
//! Along the first axis the blocks are strands, so their pieces place and clip them. Along a second
//! they are groups of lines, and a fence leaves out the lines beyond the image.

use super::Sweep;
use super::array::Array;
use super::convolution::Design;
use super::leg::End;
use super::line::{Core, Line};
use super::piece::{Part, Piece, Pieces};
use super::port::{Digit, Fence, Port};
use super::stretch::Stretch;
use super::trip::Trip;
use crate::{Convolution, Layout, Real};
use gpu_kernels::layout::Strands;

/// The shortest block along one axis, and along each of two.
const SHORTEST: [u32; 2] = [32, 8];
/// How many sizes of block are costed.
const CHOICES: usize = 6;

/// The blocks that look cheapest by the work for each result that they keep.
pub fn choices(
    problem: &Convolution,
    axes: &[usize],
    result: &Layout,
    capacity: u32,
) -> Vec<Vec<Stretch>> {
    let most = if result.extent.complex { capacity } else { 2 * (capacity - 1) };
    let size = |stretches: &[Stretch]| {
        stretches.iter().map(|stretch| u64::from(stretch.length)).product::<u64>()
    };
    let mut choices = vec![Vec::new()];
    for &axis in axes {
        let lengths = (SHORTEST[axes.len() - 1].ilog2()..=most.ilog2()).map(|bits| 1 << bits);
        let blocks: Vec<_> = lengths
            .filter_map(|length| Stretch::blocks(problem, axis, result.shape[axis], length))
            .collect();
        let longer = |earlier: Vec<Stretch>| {
            blocks.iter().map(move |&next| [&earlier[..], &[next]].concat())
        };
        choices = choices
            .into_iter()
            .flat_map(longer)
            .filter(|choice| size(choice) <= most.into())
            .collect();
    }
    choices.sort_by_key(|choice| {
        let blocks: u64 = choice.iter().map(|stretch| u64::from(stretch.count())).product();
        u128::from(blocks) * u128::from(size(choice) * u64::from(size(choice).ilog2()))
    });
    choices.truncate(CHOICES);
    choices
}

/// The one sweep, if its block fits.
pub fn sweep<T: Real>(design: &Design, capacity: u32) -> Option<Sweep> {
    let mut trip = design.trip(capacity);
    let (along, across) = (design.stretches[0], design.stretches.get(1).copied());
    if let Some(across) = across {
        // Every line of a block is loaded, as zeros if it is beyond the image.
        let centre = &mut trip.forward[1].line;
        centre.load = [Piece::plain(Part::Whole, 0..across.length.into())].into();
        trip.forward[0].counts[across.axis] = across.length.into();
    }
    let blocks: u64 = design.stretches.iter().map(|stretch| u64::from(stretch.count())).product();
    trip.forward.iter_mut().chain(&mut trip.back).for_each(|hop| hop.line.lines.blocks = blocks);

    let arrays: [&Array; 2] = [&trip.input, &trip.output];
    let whole = match across {
        Some(_) => trip.tile::<T>(capacity)?,
        None => {
            let pair = trip.centre(arrays, None)?;
            let [source, target] = arrays.map(|array| pair[0].lines.port(array));
            Sweep::of_lines(source, Trip::turn::<T>(&pair), target)
        }
    };
    let (first, last) =
        (trip.forward[0].line.halved(), trip.back[trip.back.len() - 1].line.halved());
    let ([mut source, mut target], mut legs) = whole.into_parts();
    let signal = along.signal_pieces(if first.complex[0] { Part::Whole } else { Part::Re });
    let result =
        [Piece::plain(if last.complex[1] { Part::Whole } else { Part::Re }, 0..along.result)];
    legs[0].0.load = end(&first, &source, along, signal, first.complex[0]);
    let store = end(&first, &target, along, result.into(), last.complex[1]);
    legs.last_mut()?.0.store = End { kept: Some(store.strands.strand_step), ..store };
    if let Some(across) = across {
        fence(&mut source, [along, across], across.lead, across.signal);
        fence(&mut target, [along, across], 0, across.result);
    }
    Some(Sweep::new([source, target], legs)).filter(|sweep| sweep.fits(capacity))
}

/// The blocks of a line as strands, whose positions count values: pairs, if the line is halved.
fn end(line: &Line, port: &Port, along: Stretch, pieces: Pieces, complex: bool) -> End {
    let (pieces, step) = match line.core {
        Core::FromPairs => (pieces.packed(), along.kept / 2),
        _ => (pieces, along.kept),
    };
    End::new(pieces, Strands::consecutive(port.apart(), along.count(), step), complex)
}

/// Spreads a port's blocks across an image of `height` lines, whose first is line `lead` of block 0.
fn fence(port: &mut Port, [along, across]: [Stretch; 2], lead: i64, height: i64) {
    let (lines, apart) = (port.inner[0], port.apart());
    let blocks = [
        Digit::new(along.count(), 0),
        Digit::new(across.count(), i64::from(across.kept) * lines.stride),
    ];
    port.outer.splice(..1, blocks);
    port.origin -= lead * lines.stride;
    port.fence = Some(Fence {
        within: Strands::interleaved(1, lines.count as u32),
        blocks: Strands::consecutive(apart * u64::from(along.count()), across.count(), across.kept),
        lines: [lead as u32, (lead + height) as u32],
    });
}
