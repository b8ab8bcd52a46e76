//! How an error names an array of a run.

use std::fmt;

/// An array that a run is given. Inputs and outputs are numbered from 0, in the order of their program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Argument {
    Input(usize),
    Output(usize),
    Scratch,
}

impl Argument {
    /// Its kind, without its number.
    pub(crate) fn side(self) -> &'static str {
        match self {
            Self::Input(_) => "input",
            Self::Output(_) => "output",
            Self::Scratch => "scratch",
        }
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Input(number) | Self::Output(number) => write!(f, "{} {number}", self.side()),
            Self::Scratch => f.write_str("the scratch"),
        }
    }
}
