//! What a program is lowered to, as plain data. The solvers and the CPU both start from here.

mod expression;
mod fused_reduce;
mod index;
mod several_results;
mod work;

pub use expression::{Access, Expression, Operation, Source, Term, TermId};
pub use fused_reduce::FusedReduce;
pub use index::{Atom, Bound, Index, Variable};
pub use several_results::join_maps_to_chains;
pub use work::{Chain, Fold, Link, Lowered, Reduce, Reducer, Strided, Sums, Task, Work};
