//! Lowers a program to tasks: transforms with prologues and epilogues, reductions, and plain maps.
//!
//! This is the same for every device, and takes time in proportion to the program.

mod chains;
mod cuts;
mod inline;
mod tasks;
mod views;

pub use tasks::lower;
