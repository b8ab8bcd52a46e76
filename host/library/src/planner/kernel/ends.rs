//! Anything that a move of data has two of: one where it reads, and one where it writes.

use std::ops::Index;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Source,
    Target,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ends<T> {
    pub source: T,
    pub target: T,
}

impl<T> Ends<T> {
    pub fn new(source: T, target: T) -> Self {
        Self { source, target }
    }

    pub fn both(value: T) -> Self
    where
        T: Copy,
    {
        Self::new(value, value)
    }

    pub fn from_fn(value_at: impl Fn(End) -> T) -> Self {
        Self::new(value_at(End::Source), value_at(End::Target))
    }

    /// The first and the last of a chain, which must not be empty.
    pub fn of_chain(chain: &[T]) -> Ends<&T> {
        Ends::new(&chain[0], &chain[chain.len() - 1])
    }

    pub fn map<U>(self, change: impl Fn(T) -> U) -> Ends<U> {
        Ends::new(change(self.source), change(self.target))
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        [&self.source, &self.target].into_iter()
    }
}

impl<T> Index<End> for Ends<T> {
    type Output = T;

    fn index(&self, end: End) -> &T {
        match end {
            End::Source => &self.source,
            End::Target => &self.target,
        }
    }
}
