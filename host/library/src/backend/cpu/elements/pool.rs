//! The working memory of a run. Each piece takes over what the one before has left in its core's cache.

use crate::{Real, Result};
use rustfft_nd::memory::{take_fitting, workspace};
use std::mem::take;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The caller and 16 threads of the pool have a shelf each. Any more share them.
const SHELVES: usize = 17;
/// A buffer of more numbers is freed at once, since little else could use it.
const MOST_KEPT: usize = 1 << 20;

type Shelf<T> = Mutex<Vec<Vec<T>>>;

pub struct Pool<T>([Shelf<T>; SHELVES]);

/// A buffer of a pool. At first it holds any numbers.
pub struct Lease<'a, T> {
    shelf: &'a Shelf<T>,
    buffer: Vec<T>,
    len: usize,
}

impl<T: Real> Pool<T> {
    pub fn new() -> Self {
        Self(Default::default())
    }

    pub fn lease(&self, len: usize) -> Result<Lease<'_, T>> {
        let shelf = &self.0[rayon::current_thread_index().map_or(0, |index| index + 1) % SHELVES];
        let buffer = take_fitting(&mut lock(shelf), len);
        Ok(Lease { shelf, buffer: buffer.map_or_else(|| workspace(len), Ok)?, len })
    }
}

fn lock<T>(shelf: &Shelf<T>) -> MutexGuard<'_, Vec<Vec<T>>> {
    shelf.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T> Deref for Lease<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.buffer[..self.len]
    }
}

impl<T> DerefMut for Lease<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.buffer[..self.len]
    }
}

impl<T> Drop for Lease<'_, T> {
    fn drop(&mut self) {
        if self.buffer.len() <= MOST_KEPT {
            lock(self.shelf).push(take(&mut self.buffer));
        }
    }
}
