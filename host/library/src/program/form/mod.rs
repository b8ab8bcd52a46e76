//! The form of a program, and its builder.

mod array;
mod builder;
mod draft;
mod explanation;
mod functions;
mod graph;
mod transform;
mod value;
mod view;

pub(crate) use array::Interleaving;
pub use array::{Array, Stored};
pub use builder::Builder;
pub use draft::{MOST_NODES, common_shape};
pub use explanation::{Cut, Explained, Explanation};
pub use functions::*;
pub use gpu_kernels::maps::Map;
pub use graph::{Constants, Convolve, Node, NodeId, Op, Program, Reduction};
pub(crate) use transform::LONGEST;
pub use transform::{Direction, Kind, Norm, Transform, Type};
pub use value::{IntoValue, Value};
pub use view::{Edge, View};
