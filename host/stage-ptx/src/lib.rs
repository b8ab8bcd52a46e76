//! Reads the PTX of compiled stages, and pastes them into one kernel with their parameters bound.
//!
//! It also cuts a whole kernel out of its crate's PTX, as a module of its own.

mod body;
mod caching;
mod call_stack;
mod integer;
mod link;
mod module;
mod names;
mod parameters;
mod print;
mod reader;
mod simplify;
mod statement;
mod syntax;
mod template;

pub use body::{Binding, Body};
pub use caching::Caching;
pub use link::{CLUSTER_TARGET, check_stands_alone, preamble};
pub use module::{Entry, Item, Kind, Module};
pub use names::{Carried, Slots};
pub use parameters::parameter_sizes;
pub use statement::{Guard, Label, Operand, Register, Steady};
pub use template::Template;

/// PTX that cannot be fused or launched.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A line outside the stages is of an unknown form.
    #[error("ptxfft does not know this PTX declaration: `{0}`")]
    Declaration(String),

    /// A line in a stage cannot be fused.
    #[error("stage `{stage}` {reason}: `{line}`")]
    #[allow(missing_docs)]
    Line { stage: String, reason: &'static str, line: String },

    /// No entry point has this name.
    #[error("the PTX has no entry point named `{0}`")]
    Missing(String),

    /// A stage was to run alone, but it works on what other stages leave in registers, or on a cluster.
    #[error(
        "`{stage}` cannot be launched alone, because it uses `{feature}`, which only a fused \
         kernel has; fuse it into a pipeline, a program or a recipe"
    )]
    #[allow(missing_docs)]
    NeedsFusing { stage: String, feature: String },

    /// A stage uses more slots than its call lists.
    #[error("stage `{0}` uses a slot beyond those that its call lists")]
    UnlistedSlot(String),

    /// The stage is not in the PTX, or is there with other parameters.
    #[error("the PTX does not match the source of stage `{0}`; run `cargo xtask build-ptx`")]
    Stale(String),
}

#[cfg(test)]
mod tests;
