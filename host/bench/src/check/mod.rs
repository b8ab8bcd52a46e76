//! The right answers, which each result is held against before its time counts.

mod direct;
mod reference;
mod separable;
mod sums;

pub use reference::Reference;
pub use separable::Separable;
pub use sums::Sums;
