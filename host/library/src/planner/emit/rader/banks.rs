//! Places in shared memory through which any permutation goes with no bank conflict.
//!
//! Shared memory serves a **group** of accesses at once if they are on different banks. Each element is an edge from
//! the group that writes it to the group that reads it. By König's theorem, as many colours as a group has edges can
//! tell them apart at both ends. We find those by halving the edges, once for each bit of a bank's number.

/// A place for each element, given its two groups. The places are the numbers below the count of the elements.
///
/// No group may have more elements than there are `banks`, a power of two.
pub fn places(groups: &[[u32; 2]], banks: u32) -> Vec<u32> {
    let mut places = vec![0; groups.len()];
    let mut classes = vec![Vec::from_iter(0..groups.len())];
    for _ in 0..banks.ilog2() {
        let (even, odd): (Vec<_>, Vec<_>) = classes.iter().map(|it| halves(it, groups)).unzip();
        classes = [even, odd].concat();
    }
    for (bank, class) in (0..).zip(classes) {
        (0..).zip(class).for_each(|(row, element)| places[element] = row * banks + bank);
    }
    places
}

/// Parts some elements so that each group has half of its own on each side. Any odd one out of them all is in the first.
fn halves(elements: &[usize], groups: &[[u32; 2]]) -> (Vec<usize>, Vec<usize>) {
    let mates = [0, 1].map(|end| mates(elements.iter().map(|&element| groups[element][end])));
    let (mut halves, mut is_done) = ([Vec::new(), Vec::new()], vec![false; elements.len()]);
    // Mates make paths, which are walked from an end, and cycles of an even length. Along each, the sides take turns.
    let loose = |end: usize| {
        let own = &mates[end];
        (0..elements.len()).filter(move |&at| own[at].is_none()).map(move |at| (at, 1 - end))
    };
    let mut side = 0;
    for start in loose(0).chain(loose(1)).chain((0..elements.len()).map(|at| (at, 0))) {
        let mut next = Some(start);
        while let Some((at, end)) = next.filter(|&(at, _)| !is_done[at]) {
            is_done[at] = true;
            halves[side].push(elements[at]);
            (side, next) = (1 - side, mates[end][at].map(|mate| (mate, 1 - end)));
        }
    }
    halves.into()
}

/// Pairs off those of each group.
fn mates(groups: impl ExactSizeIterator<Item = u32> + Clone) -> Vec<Option<usize>> {
    let mut mates = vec![None; groups.len()];
    let mut waiting = vec![None; groups.clone().max().map_or(0, |last| last as usize + 1)];
    for (at, group) in groups.enumerate() {
        match waiting[group as usize].take() {
            Some(other) => (mates[at], mates[other]) = (Some(other), Some(at)),
            None => waiting[group as usize] = Some(at),
        }
    }
    mates
}
