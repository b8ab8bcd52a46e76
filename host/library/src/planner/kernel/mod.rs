//! What each launch must do, as plain data. The solvers make it, and `schedule` and `emit` read it.

mod access;
mod block_program;
mod ends;
mod evaluation;
mod global_pass;
mod index_range;
mod line_order;
mod line_reduction;
mod lines;
mod matrices;
mod shared;
mod strands;
mod view;

pub use access::Access;
pub use block_program::{BlockProgram, Element, Indexing, Op, Phase, Rader, Taps};
pub use ends::{End, Ends};
pub use evaluation::Evaluation;
pub use global_pass::{Cluster, Division, Kernel, Stack, Subkernel, Transposition};
pub use index_range::{IndexRange, IndexRanges, Part};
pub use line_order::LineOrder;
pub use line_reduction::LineReduction;
pub use lines::{Dimension, Lines};
pub use matrices::{Matrices, Orientation};
pub use shared::{Cut, Mirror, SharedKernel, SharedOp, Side, Typical};
pub use strands::Strands;
pub use view::StridedView;
