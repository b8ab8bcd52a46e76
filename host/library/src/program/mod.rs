//! What every layer speaks of: arrays, recipes and errors.

pub mod array;
pub mod error;
pub mod host;
pub mod recipe;
