//! A box of coordinates, and how it is divided among the cores and into pieces that fit their caches.

use crate::Result;
use crate::planner::task::Variable;
use rustfft_nd::threads::{for_each, job_len};
use smallvec::{SmallVec, smallvec};
use std::iter::from_fn;

/// The elements that a core takes at a time, where there is a choice. A few copies of them fit L2.
pub const PIECE: usize = 1 << 14;

/// Something for each span of a region. The usual ranks need no allocation.
pub type PerSpan<E> = SmallVec<[E; 6]>;

/// A range of values for each of some variables. Its elements are numbered in C order, so the last
/// variable is the fastest. Any other variable is 0.
#[derive(Clone, Debug, Default)]
pub struct Region {
    spans: PerSpan<Span>,
}

/// `len` values of a variable, from `start` on and `step` apart.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub variable: Variable,
    pub start: usize,
    pub step: usize,
    pub len: usize,
}

impl Region {
    /// The first so many items, with no axes.
    pub fn items(count: usize) -> Self {
        Self::default().with(Variable::Item, 0, count)
    }

    /// All of some axes of a shape.
    pub fn axes(shape: &[usize], axes: impl IntoIterator<Item = usize>) -> Self {
        let add = |region: Self, axis: usize| region.with(Variable::Axis(axis), 0, shape[axis]);
        axes.into_iter().fold(Self::default(), add)
    }

    /// With one more variable, which is the fastest.
    pub fn with(mut self, variable: Variable, start: usize, len: usize) -> Self {
        self.spans.push(Span { variable, start, step: 1, len });
        self
    }

    /// With all of another region at each of its elements.
    pub fn by(&self, inner: &Self) -> Self {
        let mut spans = PerSpan::from_slice(&self.spans);
        spans.extend_from_slice(&inner.spans);
        Self { spans }
    }

    /// The same elements, with its longest span as the fastest.
    pub fn longest_last(mut self) -> Self {
        if let Some(longest) = (0..self.spans.len()).max_by_key(|&span| self.spans[span].len) {
            self.spans[longest..].rotate_left(1);
        }
        self
    }

    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    pub fn span(&self, variable: Variable) -> Option<&Span> {
        self.spans.iter().find(|span| span.variable == variable)
    }

    pub fn count(&self) -> usize {
        self.spans.iter().map(|span| span.len).product()
    }

    /// Its earlier and its later elements. It has at least two.
    pub fn halves(&self) -> (Self, Self) {
        let slowest = self.spans.iter().position(|span| span.len > 1).expect("it has two elements");
        let (mut early, mut late, span) = (self.clone(), self.clone(), self.spans[slowest]);
        let half = span.len / 2;
        early.spans[slowest].len = half;
        late.spans[slowest] = Span { start: span.start + half, len: span.len - half, ..span };
        (early, late)
    }

    /// Its parts of at most so many elements, in order.
    pub fn parts(&self, most: usize) -> impl Iterator<Item = Self> + use<> {
        let mut later: SmallVec<[Self; 1]> = smallvec![self.clone()];
        from_fn(move || {
            let mut part = later.pop()?;
            while part.count() > most.max(1) {
                let (early, late) = part.halves();
                later.push(late);
                part = early;
            }
            Some(part)
        })
    }

    /// Works on the same parts, on all cores.
    pub fn in_parallel(
        &self,
        most: usize,
        work: &(dyn Fn(&Self) -> Result<()> + Sync),
    ) -> Result<()> {
        self.zip_in_parallel::<u8>(most, &[], &mut [], &|part, _, _| work(part))
    }

    /// The same, and gives each part its share of two slices, which have so much for each element.
    pub fn zip_in_parallel<'s, E: Send + Sync>(
        &self,
        most: usize,
        source: &'s [E],
        target: &'s mut [E],
        work: &Zipped<E>,
    ) -> Result<()> {
        let count = self.count();
        if count <= most.max(1) {
            return work(self, source, target);
        }
        let (source_each, target_each) = (source.len() / count, target.len() / count);
        let with_shares = |mut source: &'s [E], mut target: &'s mut [E]| {
            move |part: Self| {
                let source = source.split_off(..part.count() * source_each);
                let target = target.split_off_mut(..part.count() * target_each);
                (part, source.zip(target).expect("the parts fill the whole"))
            }
        };
        let jobs: Vec<_> =
            self.parts(job_len(count, most)).map(with_shares(source, target)).collect();
        for_each(jobs.into_iter(), &|(job, (source, target))| {
            let mut parts = job.parts(most).map(with_shares(source, target));
            parts.try_for_each(|(part, (source, target))| work(&part, source, target))
        })
    }
}

type Zipped<'a, E> = dyn Fn(&Region, &[E], &mut [E]) -> Result<()> + Sync + 'a;
