//! Whether two strided arrays have a byte in common.
//!
//! Most lie in ranges that are apart. For the others it is a bounded linear Diophantine equation, which a
//! search from the largest stride down solves in a few steps for arrays that interleave regularly.

use crate::{Extent, Layout};
use std::cmp::Reverse;

/// The equation is hard in general. After so many steps, the caller's word that the two are apart stands.
const MOST_STEPS: u32 = 1000;

/// The bytes that an array takes.
pub struct Footprint<'a> {
    /// The lowest.
    pub address: u64,
    /// From the lowest to just past the highest.
    reach: usize,
    /// There are none if it takes every byte of its reach.
    elements: Option<Elements<'a>>,
}

struct Elements<'a> {
    layout: &'a Layout,
    pitch: usize,
    batch: usize,
    size: usize,
}

/// Any multiple of `stride`, from 0 to `most` times it.
struct Term {
    stride: u128,
    most: u128,
}

impl<'a> Footprint<'a> {
    pub fn dense(address: u64, bytes: usize) -> Self {
        Self { address, reach: bytes, elements: None }
    }

    /// That of a batch, whose elements have this size.
    pub fn of(address: u64, layout: &'a Layout, extent: Extent, size: usize, batch: usize) -> Self {
        let elements = Some(Elements { layout, pitch: extent.pitch, batch, size });
        Self { address, reach: extent.len_of(batch).saturating_mul(size), elements }
    }

    /// Whether the two are known to have a byte in common.
    pub fn meets(&self, other: &Self) -> bool {
        if self.end().min(other.end()) <= self.address.max(other.address).into() {
            return false;
        }
        // Counted down from its highest byte, the other's strides add up just as ours do.
        let distance = other.end() - 1 - u128::from(self.address);
        let terms = merged(self.terms().into_iter().chain(other.terms()).collect());
        self.address == other.address || adds_up(&terms, distance, &mut { MOST_STEPS })
    }

    fn end(&self) -> u128 {
        u128::from(self.address) + self.reach as u128
    }

    /// Their sums are the offsets of its bytes.
    fn terms(&self) -> Vec<Term> {
        let term = |stride: usize, size: usize, length: usize| Term {
            stride: stride as u128 * size as u128,
            most: length.saturating_sub(1) as u128,
        };
        let Some(Elements { layout, pitch, batch, size }) = self.elements else {
            return vec![term(1, 1, self.reach)];
        };
        let axes = layout.strides.iter().zip(&layout.shape);
        let axes = axes.map(|(stride, &length)| term(stride.unsigned_abs(), size, length));
        axes.chain([term(pitch, size, batch), term(1, 1, size)]).collect()
    }
}

/// The same sums from fewer terms, with the largest stride first. A term joins one whose multiples
/// fill the gaps between its own.
fn merged(mut terms: Vec<Term>) -> Vec<Term> {
    terms.retain(|term| term.stride > 0 && term.most > 0);
    terms.sort_by_key(|term| term.stride);
    let mut merged: Vec<Term> = Vec::new();
    for term in terms {
        let fills = |small: &&mut Term| {
            term.stride.is_multiple_of(small.stride) && term.stride / small.stride <= small.most + 1
        };
        match merged.iter_mut().find(fills) {
            Some(small) => small.most += term.stride / small.stride * term.most,
            None => merged.push(term),
        }
    }
    merged.sort_by_key(|term| Reverse(term.stride));
    merged
}

/// Whether a choice for each term that adds up to `sum` is found within so many steps.
fn adds_up(terms: &[Term], sum: u128, steps: &mut u32) -> bool {
    let Some((Term { stride, most }, rest)) = terms.split_first() else { return sum == 0 };
    let reach: u128 = rest.iter().map(|term| term.stride * term.most).sum();
    for times in sum.saturating_sub(reach).div_ceil(*stride)..=(sum / stride).min(*most) {
        let Some(left) = steps.checked_sub(1) else { break };
        *steps = left;
        if adds_up(rest, sum - times * stride, steps) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn small_arrays_meet_exactly_if_their_bytes_do() {
        let (mut random, mut interleaved) = (fastrand::Rng::with_seed(0), 0);
        for _ in 0..3000 {
            let arrays = [(); 2].map(|()| {
                let shape = [random.usize(1..4), random.usize(1..4)];
                let layout =
                    Layout::new(&shape, Some(&[random.isize(-9..20), random.isize(-3..4)]), false);
                let size = 1 << random.usize(..3);
                (layout.unwrap(), size, random.usize(1..3), size * random.usize(..30))
            });
            let [first, second] = arrays.each_ref().map(|&(ref layout, size, batch, address)| {
                let mut elements: Vec<_> =
                    (0..batch).map(|item| item * layout.extent.pitch + layout.origin).collect();
                for (&length, &stride) in layout.shape.iter().zip(&layout.strides) {
                    let line = |start: usize| {
                        (0..length as isize).map(move |at| start.wrapping_add_signed(at * stride))
                    };
                    elements = elements.into_iter().flat_map(line).collect();
                }
                let bytes = elements.into_iter().flat_map(|at| (address + at * size..).take(size));
                let footprint = Footprint::of(address as u64, layout, layout.extent, size, batch);
                (footprint, bytes.collect::<BTreeSet<_>>())
            });
            let are_apart = first.1.is_disjoint(&second.1);
            assert_eq!(first.0.meets(&second.0), !are_apart, "{arrays:?}");
            interleaved += usize::from(
                are_apart && first.1.last() > second.1.first() && second.1.last() > first.1.first(),
            );
        }
        assert!(interleaved > 100, "{interleaved}");
    }
}
