//! How dense data lies, and which way lines run through it.

/// Matrices in natural order, which lie row by row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matrices {
    pub tiles: u32,
    pub height: u32,
    pub width: u32,
    /// The real numbers in an element.
    pub parts: u32,
}

/// Which way a pass's lines run through the data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Orientation {
    /// Lines are rows, and neighbouring threads take neighbouring butterflies.
    Rows,
    /// Lines are columns, and neighbouring threads take neighbouring lines.
    Columns,
    /// Each element is a line of its own, so nothing is computed. Neighbouring threads take
    /// neighbouring elements, which lets short lines enter or leave device memory in whole runs.
    Flat,
}

impl Matrices {
    pub fn reals(self) -> u32 {
        self.tiles * self.height * self.width * self.parts
    }

    /// The most real numbers that one access along a row can take.
    pub fn grain(self) -> u32 {
        2 - self.width * self.parts % 2
    }
}
