//! The lengths for a convolution whose signal is transformed whole.

use super::geometry::{Blocks, Geometry};
use super::operands::Operands;
use crate::planner::has_radices;
use crate::planner::solvers::padding::cheap_length;
use crate::planner::solvers::transform::bluestein::padded_lengths;

/// For a card whose block holds `capacity` values: those with the least work, powers of two, the shortest, and
/// those with a small odd factor. Along several axes the shortest often win, as they move the fewest bytes.
pub fn on_a_card(operands: &Operands, capacity: u32) -> Vec<Vec<Blocks>> {
    let last = operands.axes[operands.axes.len() - 1];
    let padded_by = |pad: fn(u32, u32) -> u32| -> Vec<Blocks> {
        let blocks = |&along: &Geometry| {
            let is_fast = operands.is_phase_correlation() || has_radices(along.signal);
            if along.is_circular && is_fast {
                return unpadded(along);
            }
            // A real axis is halved, and then takes one more value.
            let unit = 1 + u32::from(along == last && operands.are_real());
            let pad = |least: u32| unit * pad(least.div_ceil(unit), capacity + 1 - unit);
            padded(along, |least| pad(least as u32) as usize)
        };
        operands.axes.iter().map(blocks).collect()
    };
    let pads: [fn(u32, u32) -> u32; 4] = [
        cheap_length,
        |least, _| least.next_power_of_two(),
        |least, capacity| {
            if least <= capacity { padded_lengths(least)[0] } else { cheap_length(least, capacity) }
        },
        |least, _| cpu_length(least as usize) as u32,
    ];
    let mut choices = Vec::new();
    for choice in pads.map(padded_by) {
        choices.extend((!choices.contains(&choice)).then_some(choice));
    }
    choices
}

pub fn on_the_cpu(operands: &Operands) -> Vec<Blocks> {
    let blocks = |&along: &Geometry| match along.is_circular {
        true => unpadded(along),
        false => padded(along, cpu_length),
    };
    operands.axes.iter().map(blocks).collect()
}

/// The least length from `least` on that is a power of two times a small odd number. A power of two itself
/// is worth a sixteenth more.
pub fn cpu_length(least: usize) -> usize {
    let multiple_of = |odd: usize| least.div_ceil(odd).next_power_of_two() * odd;
    let shortest = [3, 5, 9, 15, 25, 27].map(multiple_of).into_iter().fold(usize::MAX, usize::min);
    if multiple_of(1) - multiple_of(1) / 16 <= shortest { multiple_of(1) } else { shortest }
}

/// A circular convolution is one already.
fn unpadded(geometry: Geometry) -> Blocks {
    Blocks { geometry, length: geometry.signal, lead: 0, kept: geometry.result, first: 0 }
}

/// `pad` makes the shortest length that would do into a fast one. The values before the offset are cut,
/// so the end may wrap round onto them.
fn padded(geometry: Geometry, pad: impl Fn(usize) -> usize) -> Blocks {
    let Geometry { signal, filter, result, is_circular, .. } = geometry;
    let (lead, least) = match is_circular {
        true => (geometry.reach(), signal + filter - 1),
        false => (0, (signal + geometry.reach()).max(filter)),
    };
    Blocks { geometry, length: pad(least), lead, kept: result, first: 0 }
}
