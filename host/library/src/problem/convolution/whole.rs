//! The lengths for a convolution whose signal is transformed whole.

use super::geometry::{Blocks, Geometry};
use super::operands::Operands;
use crate::planner::has_radices;
use crate::planner::solvers::padding::cheap_length;

/// Those that look cheapest, and powers of two, for a card whose block holds `capacity` values.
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
    let mut choices =
        vec![padded_by(cheap_length), padded_by(|least, _| least.next_power_of_two())];
    choices.dedup();
    choices
}

pub fn on_the_cpu(operands: &Operands) -> Vec<Blocks> {
    let blocks = |&along: &Geometry| match along.is_circular {
        true => unpadded(along),
        false => padded(along, cpu_length),
    };
    operands.axes.iter().map(blocks).collect()
}

/// The least length from `least` on that is a power of two times a small odd number.
pub fn cpu_length(least: usize) -> usize {
    let multiple_of = |odd: usize| least.div_ceil(odd).next_power_of_two() * odd;
    [3, 5, 9, 15, 27].map(multiple_of).into_iter().fold(multiple_of(1), usize::min)
}

/// A circular convolution is one already.
fn unpadded(geometry: Geometry) -> Blocks {
    Blocks { geometry, length: geometry.signal, lead: 0, kept: geometry.result }
}

/// `pad` makes the shortest length that would do into a fast one. The values before the offset are cut,
/// so the end may wrap round onto them.
fn padded(geometry: Geometry, pad: impl Fn(usize) -> usize) -> Blocks {
    let Geometry { signal, filter, result, is_circular, .. } = geometry;
    let (lead, least) = match is_circular {
        true => (geometry.reach(), signal + filter - 1),
        false => (0, (signal + geometry.reach()).max(filter)),
    };
    Blocks { geometry, length: pad(least), lead, kept: result }
}
