//! Complex lines that do not lie end to end, as slicing and transposing leave them.

use ptxfft::Fft;

/// In complex values.
#[derive(Clone, Copy, Debug)]
pub struct Spacing {
    /// From one value of a line to the next.
    pub stride: usize,
    /// From one line to the next.
    pub distance: usize,
}

impl Spacing {
    /// Spaces the input and the output of a transform whose rows are the lines.
    pub fn apply(sides: [Self; 2], fft: Fft) -> Fft {
        let [input, output] = sides.map(|side| [side.distance as isize, side.stride as isize]);
        fft.input_strides(input).output_strides(output)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum View {
    /// The columns of a matrix, to columns.
    Columns,
    /// The columns of a matrix, to rows.
    Transposed,
    /// Rows with a gap between them, to rows.
    Sliced,
    /// Every second element of rows, to rows.
    Stepped,
}

/// It is odd, so that most rows are not aligned to a sector.
const GAP: usize = 3;

impl View {
    /// That of the input and of the output, for so many lines of a length.
    pub fn spacing(self, length: usize, lines: usize) -> [Spacing; 2] {
        let (rows, columns) =
            (Spacing { stride: 1, distance: length }, Spacing { stride: lines, distance: 1 });
        match self {
            Self::Columns => [columns, columns],
            Self::Transposed => [columns, rows],
            Self::Sliced => [Spacing { distance: length + GAP, ..rows }, rows],
            Self::Stepped => [Spacing { stride: 2, distance: 2 * length }, rows],
        }
    }
}
