//! Launches that stand in for several, when a batch is too large for the cache.

use gpu_std::stage::Buffer;
use std::ops::Range;

/// One launch that does the work of several with the same bits, a few items at a time, so that what passes between
/// them stays in the L2 cache. [`gpu_kernels::interleave`] says how.
#[derive(Clone, Debug, PartialEq)]
pub struct Interleaving<L> {
    /// How many launches it stands for, from the one that has it.
    pub replaces: usize,
    /// The smallest batch that it takes.
    pub least_items: u64,
    /// Whether it may run when an output overwrites an input.
    pub runs_in_place: bool,
    /// A scratch array, and the array that holds its values unless an output overwrites an input. Values that are
    /// overwritten in the cache never go to device memory.
    pub overlay: Option<(Buffer, Buffer)>,
    /// The counters that it needs for each item, and besides those it needs one.
    pub counters: u64,
    /// One that clears the counters, and then the one that does the work.
    pub launches: L,
}

/// What runs in the place of one of a recipe's launches, or of several.
pub(crate) struct Due<'a, L, I> {
    /// The numbers of those.
    pub replaced: Range<usize>,
    pub launches: &'a [L],
    /// The one that the launches belong to.
    pub interleaving: Option<&'a Interleaving<I>>,
}

/// All that a run does, in order. `form` tells what it takes in a launch's place.
pub(crate) fn due<'a, L, I: 'a>(
    launches: &'a [L],
    form: impl Fn(&'a L) -> (&'a [L], Option<&'a Interleaving<I>>),
) -> impl Iterator<Item = Due<'a, L, I>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (first, (launches, interleaving)) = (next, form(launches.get(next)?));
        next += interleaving.map_or(1, |it| it.replaces);
        Some(Due { replaced: first..next, launches, interleaving })
    })
}

impl<L> Interleaving<L> {
    pub(crate) fn takes(&self, items: u64, in_place: bool) -> bool {
        items >= self.least_items && (self.runs_in_place || !in_place)
    }

    /// The array in which its launches find another.
    pub(crate) fn place_of(&self, buffer: Buffer, in_place: bool) -> Buffer {
        self.overlay
            .filter(|(scratch, _)| *scratch == buffer && !in_place)
            .map_or(buffer, |it| it.1)
    }

    /// The same with other launches.
    pub(crate) fn with<M>(&self, launches: M) -> Interleaving<M> {
        let Self { replaces, least_items, runs_in_place, overlay, counters, .. } = *self;
        Interleaving { replaces, least_items, runs_in_place, overlay, counters, launches }
    }
}
