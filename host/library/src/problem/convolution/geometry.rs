//! A convolution along one axis, and where its three arrays lie in the circular ones that compute it.
//!
//! A transform's length need only keep what wraps round out of the part that is kept. The filter is mostly turned
//! back so far that this part starts at position 0.

use crate::program::{Edge, Value};

/// `result[i] = Σ filter[j]·signal[offset + i − j]`, for arrays of these lengths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometry {
    pub axis: usize,
    pub signal: usize,
    pub filter: usize,
    pub result: usize,
    pub offset: usize,
    /// Whether the signal repeats beyond its ends.
    pub is_circular: bool,
}

/// The blocks of the signal that are each transformed. One may hold all of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blocks {
    pub geometry: Geometry,
    /// That of the transform.
    pub length: usize,
    /// The position of the signal's first element in the first block.
    pub lead: usize,
    /// The results that a block gives. The next starts so much later.
    pub kept: usize,
    /// The position of the first of those.
    pub first: usize,
}

impl Geometry {
    /// How far before the signal's first element the first result reaches.
    pub fn reach(self) -> usize {
        self.filter - 1 - self.offset
    }
}

impl Blocks {
    pub fn count(self) -> usize {
        self.geometry.result.div_ceil(self.kept)
    }

    /// The same with the filter left at the start. It is then zero outside one box, so that a transform along
    /// several axes can leave out most of its lines.
    pub fn unturned(self) -> Self {
        let first = self.geometry.offset + self.lead;
        if first + self.kept <= self.length { Self { first, ..self } } else { self }
    }

    /// The signal in its blocks. If there are several, a new axis before its own counts them.
    pub fn split(self, signal: Value) -> Value {
        let Geometry { axis, result, offset, is_circular, .. } = self.geometry;
        let (start, all) = (-(self.lead as isize), (self.count() - 1) * self.kept + self.length);
        let padded = match is_circular {
            true => {
                let needed = all.min(self.lead + result + offset);
                signal.window(axis, start, needed, Edge::Wrap).resize(axis, all)
            }
            false => signal.window(axis, start, all, Edge::Zero),
        };
        if self.count() > 1 { padded.frames(axis, self.length, self.kept) } else { padded }
    }

    /// The filter in one block.
    pub fn place(self, filter: Value) -> Value {
        let Geometry { axis, offset, .. } = self.geometry;
        filter
            .resize(axis, self.length)
            .roll(axis, self.first as isize - (offset + self.lead) as isize)
    }

    /// The result, from the circular convolutions of what [`split`](Self::split) gave.
    pub fn join(self, blocks: Value) -> Value {
        let (Geometry { axis, result, .. }, mut shape) = (self.geometry, blocks.shape());
        // A value has no shape after a fault.
        if self.count() == 1 || shape.is_empty() {
            return blocks.slice(axis, self.first..self.first + result);
        }
        shape.splice(axis..axis + 2, [self.count() * self.kept]);
        blocks
            .slice(axis + 1, self.first..self.first + self.kept)
            .reshape(shape)
            .slice(axis, 0..result)
    }
}
