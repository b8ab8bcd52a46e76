//! Which elements of a line in memory become which values of a transform, and back.
//!
//! Zero padding, the packing of reals into pairs and the reorderings of a cosine transform are all
//! lists of ranges, so each rides on a load or a store.

use std::ops::Range;

/// What moves between a value and an element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    /// A complex element is the value.
    Whole,
    /// The value's real part is a real element, or that part of a complex one.
    Re,
    /// The same for the imaginary part.
    Im,
    /// A real element and the next are the two parts of the value.
    Pair,
}

/// The values at the positions `from..to` are the elements `start + slope·position`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IndexRange {
    pub part: Part,
    pub from: i64,
    pub to: i64,
    pub start: i64,
    pub slope: i64,
    /// Multiplies each part of the value, after a load or before a store. Zero drops even a NaN.
    pub weight: [f64; 2],
}

impl IndexRange {
    pub fn new(part: Part, positions: Range<i64>, start: i64, slope: i64) -> Self {
        Self { part, from: positions.start, to: positions.end, start, slope, weight: [1.0; 2] }
    }

    /// Position i is element i.
    pub fn plain(part: Part, positions: Range<i64>) -> Self {
        Self::new(part, positions, 0, 1)
    }

    pub fn times(self, factor: f64) -> Self {
        self.weighed([factor; 2])
    }

    pub fn conjugated(self) -> Self {
        self.weighed([1.0, -1.0])
    }

    /// A part that the range does not move keeps its weight of 1.
    pub fn weighed(self, [re, im]: [f64; 2]) -> Self {
        let re = if self.part == Part::Im { 1.0 } else { re };
        let im = if self.part == Part::Re { 1.0 } else { im };
        let [old_re, old_im] = self.weight;
        Self { weight: [old_re * re, old_im * im], ..self }
    }

    /// What is left of it at these positions.
    pub fn at(self, positions: Range<i64>) -> Self {
        Self { from: self.from.max(positions.start), to: self.to.min(positions.end), ..self }
    }

    /// What is left of it on these elements.
    pub fn on(self, elements: Range<i64>) -> Self {
        let step = self.slope.abs();
        let [low, high] = [elements.start, elements.end].map(|element| element - self.start);
        match self.slope > 0 {
            true => self.at(-(-low).div_euclid(step)..-(-high).div_euclid(step)),
            false => self.at((-high).div_euclid(step) + 1..(-low).div_euclid(step) + 1),
        }
    }

    /// What is left of it on the elements of a window, which then count from 0.
    pub fn windowed(self, window: &Range<usize>) -> Self {
        self.on(window.start as i64..window.end as i64).shifted(-(window.start as i64))
    }

    /// With its elements so much further on.
    pub fn shifted(self, elements: i64) -> Self {
        Self { start: self.start + elements, ..self }
    }

    /// The same for a line of `length` that is stored backwards.
    pub fn reversed(self, length: i64) -> Self {
        Self { start: length - 1 - self.start, slope: -self.slope, ..self }
    }

    /// Negates the odd elements. The slope must be even.
    pub fn alternated(self) -> Self {
        self.times(if self.start % 2 == 0 { 1.0 } else { -1.0 })
    }

    /// For a range of real values: position 2i becomes the real part of value i, and 2i + 1 the other.
    fn packed(self) -> [Self; 3] {
        let Self { from, to, start, slope, weight: [weight, _], .. } = self;
        let range =
            |part, positions, start| Self::new(part, positions, start, 2 * slope).times(weight);
        let (evens, odds) = ((from + 1) / 2..(to + 1) / 2, from / 2..to / 2);
        match slope {
            1 => [
                range(Part::Im, odds.start..evens.start, start + 1),
                range(Part::Pair, evens.start..odds.end, start),
                range(Part::Re, odds.end..evens.end, start),
            ],
            _ => [
                range(Part::Re, evens, start),
                range(Part::Im, odds, start + slope),
                range(Part::Pair, 0..0, start),
            ],
        }
    }

    /// For a range of an odd number `n` of real values: position i becomes the real part of value i, and n − i
    /// the other.
    fn mirrored(self, n: i64) -> [Self; 2] {
        let Self { from, to, start, slope, weight: [weight, _], .. } = self;
        [
            Self::new(Part::Re, from..to, start, slope),
            Self::new(Part::Im, n + 1 - to..n + 1 - from, start + slope * n, -slope),
        ]
        .map(|range| range.at(0..n / 2 + 1).times(weight))
    }

    fn len(self) -> i64 {
        (self.to - self.from).max(0)
    }
}

/// No two move the same part of a value. A part that none loads is zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct IndexRanges(Vec<IndexRange>);

impl IndexRanges {
    /// A spectrum of n values, from its lowest frequency to its highest.
    pub fn centred(part: Part, n: i64) -> Self {
        [n / 2, n / 2 - n].map(|start| IndexRange::new(part, 0..n, start, 1).on(0..n)).into()
    }

    pub fn iter(&self) -> impl Iterator<Item = IndexRange> {
        self.0.iter().copied()
    }

    pub fn map(&self, change: impl Fn(IndexRange) -> IndexRange) -> Self {
        self.iter().map(change).collect()
    }

    /// Weighs only what `select` leaves of each range.
    pub fn weighed_where(
        &self,
        weight: [f64; 2],
        select: impl Fn(IndexRange) -> IndexRange,
    ) -> Self {
        let cut = |range: IndexRange| match select(range) {
            none if none.len() == 0 => [range, none, none],
            some => [range.at(0..some.from), some.weighed(weight), range.at(some.to..range.to)],
        };
        self.iter().flat_map(cut).collect()
    }

    /// Without weights, so that neighbours which differ in nothing else are one range.
    pub fn joined(&self) -> Self {
        let mut ranges = self.map(|range| IndexRange { weight: [1.0; 2], ..range }).0;
        ranges.dedup_by(|next, last| {
            let goes_on = *next == IndexRange { from: last.to, to: next.to, ..*last };
            last.to = if goes_on { next.to } else { last.to };
            goes_on
        });
        Self(ranges)
    }

    /// Takes real values two at a time.
    pub fn packed(&self) -> Self {
        self.iter().flat_map(IndexRange::packed).collect()
    }

    /// Takes an odd number of real values from both ends.
    pub fn mirrored(&self, n: i64) -> Self {
        self.iter().flat_map(|range| range.mirrored(n)).collect()
    }

    /// The position after the last.
    pub fn bound(&self) -> u32 {
        self.iter().map(|range| range.to as u32).max().unwrap_or(0)
    }

    /// The element after the last.
    pub fn elements(&self) -> i64 {
        let end = |range: IndexRange| {
            let last = if range.slope > 0 { range.to - 1 } else { range.from };
            range.start + range.slope * last + if range.part == Part::Pair { 2 } else { 1 }
        };
        self.iter().map(end).max().unwrap_or(0)
    }

    /// The real numbers that they move.
    pub fn reals(&self) -> i64 {
        let parts = |part| if matches!(part, Part::Whole | Part::Pair) { 2 } else { 1 };
        self.iter().map(|range| range.len() * parts(range.part)).sum()
    }

    /// The range that moves the most values.
    pub fn widest(&self) -> IndexRange {
        self.joined().iter().max_by_key(|range| range.len()).expect("a line has an element")
    }
}

impl FromIterator<IndexRange> for IndexRanges {
    fn from_iter<I: IntoIterator<Item = IndexRange>>(ranges: I) -> Self {
        Self(ranges.into_iter().filter(|range| range.len() > 0).collect())
    }
}

impl<const N: usize> From<[IndexRange; N]> for IndexRanges {
    fn from(ranges: [IndexRange; N]) -> Self {
        ranges.into_iter().collect()
    }
}
