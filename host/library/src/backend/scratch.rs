//! Places a recipe's scratch arrays in the one allocation of a run.
//!
//! An array is live from the first launch that names it to the last. Arrays that are never live at once
//! take turns in one *slot*, so a long chain needs only what it holds at a time. The slots of shared
//! arrays come first. Those of the others follow, and grow with the batch. Last come the counters of
//! an interleaving, if one takes the batch.

use crate::Format;
use crate::recipe::{Interleaving, Launch, Recipe};
use gpu_std::stage::{Buffer, Variable};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

/// The alignment of the driver's allocations. No access gains from more.
const BEST_ALIGNMENT: usize = 256;

const COUNTER_BYTES: usize = size_of::<u32>();

/// Where each scratch array lies, for any batch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scratch {
    /// There is none for an array that no launch names.
    places: Vec<Option<Place>>,
    total: Bytes,
    /// Those of each interleaving, with the least batch that needs them.
    counters: Vec<(usize, Bytes)>,
}

/// Where one array lies, and when.
#[derive(Clone, Debug, PartialEq)]
struct Place {
    offset: Bytes,
    size: Bytes,
    launches: RangeInclusive<usize>,
}

/// A number of bytes that is affine in the batch.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Bytes {
    shared: usize,
    per_item: usize,
}

impl Bytes {
    fn at(self, batch: usize) -> usize {
        self.per_item.saturating_mul(batch).saturating_add(self.shared)
    }
}

impl Scratch {
    /// For a recipe whose arrays are in this precision, unless they name a format.
    pub fn of(recipe: &Recipe, precision: Format) -> Self {
        let lives = lives(recipe);
        let (mut shared, mut batched) = (Vec::new(), Vec::new());
        for (number, (extent, launches)) in recipe.scratch.iter().zip(lives).enumerate() {
            let len = extent.pitch.max(extent.span);
            let bytes = len.saturating_mul(extent.element_bytes(precision));
            let kind = if extent.is_shared() { &mut shared } else { &mut batched };
            kind.extend(launches.map(|launches| Array { number, bytes, launches }));
        }
        let (shared_offsets, mut shared_bytes) = pack(&shared, recipe.launches.len());
        let (batched_offsets, per_item) = pack(&batched, recipe.launches.len());
        if per_item > 0 {
            shared_bytes = round_up(shared_bytes, BEST_ALIGNMENT);
        }

        let mut places = vec![None; recipe.scratch.len()];
        for (Array { number, bytes, launches }, offset) in shared.into_iter().zip(shared_offsets) {
            let [offset, size] = [offset, bytes].map(|shared| Bytes { shared, per_item: 0 });
            places[number] = Some(Place { offset, size, launches });
        }
        for (Array { number, bytes, launches }, offset) in batched.into_iter().zip(batched_offsets)
        {
            let offset = Bytes { shared: shared_bytes, per_item: offset };
            let size = Bytes { shared: 0, per_item: bytes };
            places[number] = Some(Place { offset, size, launches });
        }
        let counters = recipe.launches.iter().filter_map(counters).collect();
        Self { places, total: Bytes { shared: shared_bytes, per_item }, counters }
    }

    /// The size of the allocation.
    pub fn bytes(&self, batch: usize) -> usize {
        let counters = self.counters(batch);
        if counters.is_empty() { self.total.at(batch) } else { counters.end }
    }

    /// The bytes of the allocation that the counters take.
    pub fn counters(&self, batch: usize) -> Range<usize> {
        let needed = self.counters.iter().filter(|(least, _)| batch >= *least);
        let bytes = needed.map(|(_, bytes)| bytes.at(batch)).max().unwrap_or(0);
        let start = round_up(self.total.at(batch), COUNTER_BYTES);
        start..start.saturating_add(bytes)
    }

    /// The bytes of the allocation that an array takes.
    pub fn range(&self, array: usize, batch: usize) -> Range<usize> {
        self.places[array].as_ref().map_or(0..0, |Place { offset, size, .. }| {
            offset.at(batch)..offset.at(batch).saturating_add(size.at(batch))
        })
    }

    /// Whether an array holds its place during a launch.
    pub fn is_live(&self, array: usize, launch: usize) -> bool {
        self.places[array].as_ref().is_some_and(|place| place.launches.contains(&launch))
    }
}

/// Those of a launch's interleaving, if any batch takes it, and the least that does.
fn counters(launch: &Launch) -> Option<(usize, Bytes)> {
    let Interleaving { least_items, counters, .. } = *launch.interleaving.as_deref()?;
    let each = counters as usize * COUNTER_BYTES;
    match launch.once {
        true => {
            (least_items <= 1).then_some((0, Bytes { shared: COUNTER_BYTES + each, per_item: 0 }))
        }
        false => Some((least_items as usize, Bytes { shared: COUNTER_BYTES, per_item: each })),
    }
}

/// For each array, the launches from the first that names it to the last.
fn lives(recipe: &Recipe) -> Vec<Option<RangeInclusive<usize>>> {
    let mut lives: Vec<Option<RangeInclusive<usize>>> = vec![None; recipe.scratch.len()];
    for (now, launch) in recipe.launches.iter().enumerate() {
        for variable in launch.variables() {
            if let Variable::Buffer(Buffer::Scratch(number)) = variable
                && let Some(life) = lives.get_mut(number)
            {
                *life = Some(life.as_ref().map_or(now, |life| *life.start())..=now);
            }
        }
    }
    lives
}

/// An array that some launch names.
struct Array {
    number: usize,
    /// Those of one item, unless it is shared.
    bytes: usize,
    launches: RangeInclusive<usize>,
}

/// The offset of each array, and the size of all.
///
/// A new array takes the smallest free slot that holds it, or else grows the largest. A slot's size is
/// a multiple of the alignment of each of its arrays' sizes. With the best aligned first, so is its offset.
fn pack(arrays: &[Array], launches: usize) -> (Vec<usize>, usize) {
    let (mut born, mut dying) = (vec![Vec::new(); launches], vec![Vec::new(); launches]);
    for (index, array) in arrays.iter().enumerate() {
        born[*array.launches.start()].push(index);
        dying[*array.launches.end()].push(index);
    }

    let (mut sizes, mut alignments) = (Vec::new(), Vec::new());
    let (mut slot_of, mut free) = (vec![0; arrays.len()], BTreeSet::<(usize, usize)>::new());
    for (mut born, dying) in born.into_iter().zip(dying) {
        born.sort_by_key(|&index| Reverse(arrays[index].bytes));
        for index in born {
            let bytes = arrays[index].bytes;
            let best = free.range((bytes, 0)..).next().or(free.last()).copied();
            let slot = best.and_then(|best| free.take(&best)).map_or(sizes.len(), |(_, slot)| slot);
            if slot == sizes.len() {
                sizes.push(0);
                alignments.push(1);
            }
            alignments[slot] = alignment_of(bytes).max(alignments[slot]);
            sizes[slot] = round_up(bytes.max(sizes[slot]), alignments[slot]);
            slot_of[index] = slot;
        }
        free.extend(dying.into_iter().map(|index| (sizes[slot_of[index]], slot_of[index])));
    }

    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|&slot| Reverse(alignment_of(sizes[slot])));
    let (mut offsets, mut total) = (vec![0; sizes.len()], 0usize);
    for slot in order {
        (offsets[slot], total) = (total, total.saturating_add(sizes[slot]));
    }
    (slot_of.into_iter().map(|slot| offsets[slot]).collect(), total)
}

/// The largest power of two that divides a size, as far as it matters. No bytes ask for nothing.
fn alignment_of(bytes: usize) -> usize {
    if bytes == 0 { 1 } else { 1 << (bytes | BEST_ALIGNMENT).trailing_zeros() }
}

fn round_up(bytes: usize, alignment: usize) -> usize {
    bytes.checked_next_multiple_of(alignment).unwrap_or(usize::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Extent;
    use crate::recipe::{Condition, Grid, Step};
    use gpu_kernels::transfer::barrier;

    /// For a recipe in which each launch names these arrays.
    fn place(arrays: &[Extent], launches: impl IntoIterator<Item = Vec<usize>>) -> Scratch {
        let naming = |number| Step::If {
            condition: Condition::Aligned(Buffer::Scratch(number), 1),
            steps: Vec::new(),
        };
        let launch = |named: Vec<usize>| Launch {
            steps: named.into_iter().map(naming).collect(),
            ..Launch::of(barrier::bind(), Grid { per_item: 1, per_block: 1 }, 1, 0)
        };
        let (scratch, launches) = (arrays.to_vec(), launches.into_iter().map(launch).collect());
        Scratch::of(&Recipe { scratch, launches, ..Recipe::default() }, Format::F32)
    }

    #[test]
    fn one_array_takes_just_its_size_and_an_unused_one_nothing() {
        let scratch = place(&[Extent::complex(1000), Extent::complex(7)], [vec![1], vec![1]]);
        assert_eq!([0, 1, 3].map(|batch| scratch.bytes(batch)), [0, 56, 168]);
        assert_eq!(scratch.bytes(usize::MAX), usize::MAX);
    }

    #[test]
    fn a_long_chain_holds_two_arrays() {
        const LINKS: usize = 20_000;
        let scratch = place(&[Extent::complex(5); LINKS], (1..LINKS).map(|to| vec![to - 1, to]));
        assert_eq!(scratch.bytes(1), 2 * 40);
    }

    #[test]
    fn arrays_that_are_live_at_once_are_apart_and_each_is_as_aligned_as_its_size() {
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..300 {
            let array = |_| {
                let format = random.choice([None, Some(Format::U8), Some(Format::F64)]).flatten();
                let len = random.usize(1..10) << random.usize(..8);
                let extent = Extent { format, ..Extent::dense(len, random.bool()) };
                if random.u8(..4) == 0 { extent.shared() } else { extent }
            };
            let arrays: Vec<_> = (0..12).map(array).collect();
            let launches: Vec<Vec<_>> = (0..8).map(|_| random.choose_multiple(0..12, 3)).collect();
            let (scratch, batch) = (place(&arrays, launches.clone()), random.usize(1..6));
            for now in 0..launches.len() {
                let mut live = Vec::new();
                for (number, array) in arrays.iter().enumerate() {
                    let is_live = [&launches[..=now], &launches[now..]]
                        .map(|among| among.concat().contains(&number))
                        == [true; 2];
                    assert_eq!(scratch.is_live(number, now), is_live);
                    if is_live {
                        let (range, size) =
                            (scratch.range(number, batch), array.element_bytes(Format::F32));
                        assert_eq!(range.len(), array.len_of(batch) * size);
                        assert!(range.start.is_multiple_of(alignment_of(array.span * size)));
                        live.push(range);
                    }
                }
                live.sort_by_key(|range| range.start);
                assert!(live.array_windows().all(|[first, next]| first.end <= next.start));
                assert!(live.iter().all(|range| range.end <= scratch.bytes(batch)));
            }
        }
    }
}
