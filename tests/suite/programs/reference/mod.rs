//! What each operation should give: dense arrays in f64, in which each element has a bound on its error.
//!
//! The bound says how far off a right result may be, in the precision of the plan. It is large where
//! rounding could tip a comparison or cross a branch cut, so a case that has such an element is not used.

mod dense;
mod maps;
mod reductions;
mod transforms;

pub use dense::{Bounded, Dense, indices};
pub use maps::{map, takes_complex};
pub use reductions::reduce;
pub use transforms::transform;
