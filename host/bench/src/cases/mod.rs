//! What there is to time, and which of it the user asked for.

mod case;
mod operation;
mod random;
mod selection;
mod suites;
mod view;
mod workload;

pub use case::{Case, GPU_MEBIBYTES, LATENCY, SMALL};
pub use operation::{Operation, Precision};
pub use selection::Selection;
#[cfg(test)]
pub use suites::Suite;
pub use view::Spacing;
pub use workload::{BLUR_SIDE, Workload, transmission_start};
