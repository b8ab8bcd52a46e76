//! Reads the PTX of compiled stages, and pastes them into one kernel with their parameters bound.
//!
//! The builder reads every stage through this crate, so a form that the fuser could not handle fails
//! the build and never a plan.

mod body;
mod integer;
mod module;
mod names;
mod print;
mod reader;
mod simplify;
mod statement;
mod syntax;
mod template;

pub use body::{Binding, Body};
pub use module::{Entry, Module, Static};
pub use names::{Carried, Slots};
pub use statement::{Guard, Label, Operand, Register, Steady};
pub use template::Template;

/// PTX that cannot be fused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A line outside the stages is of an unknown form.
    #[error("the fuser does not know this PTX declaration: `{0}`")]
    Declaration(String),

    /// A line in a stage cannot be fused.
    #[error("stage `{stage}` {reason}: `{line}`")]
    #[allow(missing_docs)]
    Line { stage: String, reason: &'static str, line: String },

    /// A stage uses more slots than its call lists.
    #[error("stage `{0}` uses a slot beyond those that its call lists")]
    UnlistedSlot(String),

    /// The stage is not in the PTX, or is there with other parameters.
    #[error("the PTX does not match the source of stage `{0}`; run `cargo xtask build-ptx`")]
    Stale(String),
}

#[cfg(test)]
mod tests;
