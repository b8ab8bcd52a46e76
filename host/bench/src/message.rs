//! What the user is told beside the table.

use std::fmt::Arguments;
use std::io::{Write, stderr};

/// The terminal that the default output fits.
const COLUMNS: usize = 100;

/// Writes a message to standard error. If nobody listens, the work goes on.
pub fn tell(message: Arguments) {
    _ = writeln!(stderr(), "{}", wrapped(&message.to_string()));
}

/// Breaks text at its spaces, to fit the terminal.
pub fn wrapped(text: &str) -> String {
    let lines = textwrap::Options::new(COLUMNS).subsequent_indent("    ");
    textwrap::fill(text, lines.word_splitter(textwrap::WordSplitter::NoHyphenation))
}
