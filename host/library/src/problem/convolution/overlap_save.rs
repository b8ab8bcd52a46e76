//! The blocks for overlap-save, which cuts a long signal or a large image into pieces that overlap by
//! the filter's length. Each piece keeps the results that nothing wrapped round onto.

use super::geometry::{Blocks, Geometry};
use super::operands::Operands;
use super::whole::cpu_length;

/// A card's shortest block along one axis, and along each of two.
const SHORTEST_LINE: usize = 32;
const SHORTEST_SIDE: usize = 8;
/// How many sizes of block are offered for a card.
const CHOICES: usize = 6;
/// A long block is the power of two from so many times the filter. On an H200, 2^24 samples and 100,001 taps took
/// 222 µs in such blocks, and 375 whole.
const LONG_OVER_TAPS: [usize; 2] = [4, 8];

/// A core's block is at least so many times the filter, times the number of axes. So at most a quarter is
/// read twice.
const BLOCK_OVER_TAPS: usize = 4;
/// It has at least 2 to this power points along all of them together, which outweigh its bookkeeping.
const LEAST_POINT_BITS: usize = 12;

/// Those that fit a card's block of `capacity` values, and look cheapest by the work of their transforms.
pub fn on_a_card(operands: &Operands, capacity: u32) -> Vec<Vec<Blocks>> {
    let capacity = capacity as usize;
    let most = if operands.are_real() { 2 * (capacity - 1) } else { capacity };
    let sizes = |along: Geometry, shortest: usize| {
        (shortest.ilog2()..=most.ilog2()).filter_map(move |bits| aligned(along, 1 << bits))
    };
    let mut choices: Vec<_> = match operands.axes[..] {
        [along] => sizes(along, SHORTEST_LINE).map(|line| vec![line]).collect(),
        [down, along] if !along.is_circular => sizes(along, SHORTEST_SIDE)
            .flat_map(|row| sizes(down, SHORTEST_SIDE).map(move |column| vec![column, row]))
            .collect(),
        _ => Vec::new(),
    };
    let points = |choice: &[Blocks]| choice.iter().map(|blocks| blocks.length).product::<usize>();
    choices.retain(|choice| points(choice) <= most);
    choices.sort_by_key(|choice| {
        let count: u128 = choice.iter().map(|blocks| blocks.count() as u128).product();
        count * points(choice) as u128 * u128::from(points(choice).ilog2())
    });
    choices.truncate(CHOICES);
    // Each real row has one bin more than half its length.
    let rows = |choice: &[Blocks]| points(&choice[..choice.len() - 1]);
    choices.retain(|choice| !operands.are_real() || points(choice) / 2 + rows(choice) <= capacity);
    choices
}

/// For one axis and a filter that fills over half of a card's block: blocks that take several kernels.
///
/// Short transforms split better than the whole signal's, and their filter's spectrum stays in the cache.
/// Just under half a block, 8,001 complex taps took 198 µs in one kernel on an H100, and 270 in several.
pub fn long_on_a_card(operands: &Operands, capacity: u32) -> Vec<Vec<Blocks>> {
    let [along] = operands.axes[..] else { return Vec::new() };
    let longest_short = capacity as usize * if operands.are_real() { 2 } else { 1 };
    if along.filter <= longest_short / 2 {
        return Vec::new();
    }
    let lengths = LONG_OVER_TAPS.map(|times| (times * along.filter).next_power_of_two());
    let blocks = lengths.into_iter().filter_map(|length| aligned(along, length));
    blocks.filter(|blocks| blocks.count() > 1).map(|blocks| vec![blocks]).collect()
}

/// The fewest even blocks of a few times the filter, unless one would hold it all.
pub fn on_the_cpu(operands: &Operands) -> Option<Vec<Blocks>> {
    let rank = operands.axes.len();
    let blocks = |&geometry: &Geometry| {
        let Geometry { filter, result, .. } = geometry;
        let longest = (BLOCK_OVER_TAPS * rank * filter).next_power_of_two();
        let longest = longest.max(1 << (LEAST_POINT_BITS / rank));
        let kept = result.div_ceil(result.div_ceil(longest - (filter - 1)));
        Blocks {
            geometry,
            length: cpu_length(kept + filter - 1),
            lead: geometry.reach(),
            kept,
            first: 0,
        }
    };
    let choice: Vec<_> = operands.axes.iter().map(blocks).collect();
    choice.iter().any(|blocks| blocks.count() > 1).then_some(choice)
}

/// Blocks of `length`, if the filter leaves room in one. They start at multiples of a few elements, which
/// keeps them on whole sectors.
fn aligned(geometry: Geometry, length: usize) -> Option<Blocks> {
    let grain = (length / 64).clamp(2, 16);
    let lead = geometry.reach().next_multiple_of(grain);
    let kept = length.checked_sub(lead + geometry.offset)? / grain * grain;
    (kept > 0).then_some(Blocks { geometry, length, lead, kept, first: 0 })
}
