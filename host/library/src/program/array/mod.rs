//! What an array holds, and where its elements lie.

pub mod element;
pub mod layout;
pub mod samples;
