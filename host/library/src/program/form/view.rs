//! Views, which only say where each element comes from.

/// How the elements of a node are those of its operand. The node's shape gives any new lengths.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum View {
    /// Element i along an axis is the operand's `start + step·i`: a slice, a flip, a pad or a roll.
    #[allow(missing_docs)]
    Slice { axis: usize, start: isize, step: isize, edge: Edge },
    /// A roll along `axis`, by `step` times the index along the axis `by`.
    #[allow(missing_docs)]
    Shear { axis: usize, by: usize, step: isize },
    /// Axis a is the operand's axis number `order[a]`.
    Permute(Vec<usize>),
    /// The same elements in C order.
    Reshape,
    /// Repeats the operand along new axes in front, and along its axes of length 1.
    Broadcast,
    /// Makes an axis two: element j of frame m is the operand's `m·hop + j`.
    #[allow(missing_docs)]
    Frames { axis: usize, hop: usize },
}

/// What lies beyond the ends of an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// Zeros.
    Zero,
    /// The axis again.
    Wrap,
}

impl View {
    /// What messages call it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Slice { edge: Edge::Zero, .. } => "slice or pad",
            Self::Slice { .. } => "roll",
            Self::Shear { .. } => "shear",
            Self::Permute(_) => "permute",
            Self::Reshape => "reshape",
            Self::Broadcast => "broadcast",
            Self::Frames { .. } => "frames",
        }
    }
}
