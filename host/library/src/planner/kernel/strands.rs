//! What two neighbouring kernels of a long line have in common, if they leave one of its factors alone.

/// The parts of a line that two kernels work on with no regard to each other part. There is one for each value of an
/// index that neither transforms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Strands {
    /// Those of a line.
    pub count: u32,
    /// How many times the units of each kernel go through them all. Where that is more than once, neighbouring strands
    /// are neighbouring columns.
    pub sweeps: [u32; 2],
}
