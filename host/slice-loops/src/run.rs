//! Elements that are evenly spaced on both sides of a copy.

use std::ops::Range;

/// So many elements, which have **places** in an array and **numbers** among some values.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// That of the first.
    pub place: i64,
    /// From one place to the next. It may be 0 or negative.
    pub stride: i64,
    /// That of the first.
    pub number: usize,
    /// From one number to the next.
    pub step: usize,
    /// How many there are.
    pub len: usize,
}

impl Run {
    /// The place and the number of each element.
    #[inline]
    pub fn elements(self) -> impl Iterator<Item = (i64, usize)> {
        (0..self.len).map(move |k| (self.place_of(k), self.number + k * self.step))
    }

    /// Some of its elements.
    #[inline]
    pub fn part(self, range: Range<usize>) -> Self {
        let (place, number) = (self.place_of(range.start), self.number + range.start * self.step);
        Self { place, number, len: range.len(), ..self }
    }

    /// The place of one element.
    #[inline]
    pub fn place_of(self, element: usize) -> i64 {
        self.place.wrapping_add(self.stride.wrapping_mul(element as i64))
    }

    /// Whether it has no gaps on either side.
    pub(crate) fn is_dense(self) -> bool {
        (self.stride, self.step) == (1, 1)
    }
}
