//! What the user is told beside the table.

use std::fmt::Arguments;
use std::io::{Write, stderr};

/// Writes a line to standard error. If nobody listens, the work goes on.
pub fn tell(message: Arguments) {
    _ = writeln!(stderr(), "{message}");
}
