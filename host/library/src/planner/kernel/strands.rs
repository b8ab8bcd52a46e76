//! What two neighbouring kernels have in common, if they leave alone an axis, or one factor of a long line.

/// The parts of the data that two kernels work on with no regard to each other part. There is one for each value of an
/// index that neither transforms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Strands {
    /// Those of a line, or of a plane of columns.
    pub count: u32,
    /// How many times the units of each kernel go through them all. Where that is more than once, neighbouring strands
    /// are neighbouring columns.
    pub sweeps: [u32; 2],
}
