//! The figures: as a file, a table, a picture or a comparison.

pub mod compare;
mod file;
mod groups;
mod machine;
pub mod plot;
mod row;
mod spreads;
pub mod table;

pub use file::Report;
pub use row::{CufftRun, Row};
