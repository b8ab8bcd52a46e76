//! What all devices of one card share.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// A value for each card, which lasts as long as anything uses it.
pub struct PerCard<T>(Mutex<BTreeMap<u32, Weak<T>>>);

impl<T> PerCard<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn get_or_make<E>(
        &self,
        card: u32,
        make: impl FnOnce() -> Result<Arc<T>, E>,
    ) -> Result<Arc<T>, E> {
        let mut values = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let value = values.get(&card).and_then(Weak::upgrade).map_or_else(make, Ok)?;
        values.insert(card, Arc::downgrade(&value));
        Ok(value)
    }
}
