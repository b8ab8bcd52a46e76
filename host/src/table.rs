//! The constants that a recipe's kernels look up.

use crate::Result;
use std::borrow::Cow;

/// A table of a recipe.
#[derive(Clone, Debug, PartialEq)]
pub enum Table {
    /// Entries that are at hand.
    Bytes(Vec<u8>),
}

impl Table {
    /// Its size in bytes, which is known before they are computed.
    pub fn size(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
        }
    }

    /// Its contents.
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        match self {
            Self::Bytes(bytes) => Ok(bytes.into()),
        }
    }
}
