//! Everything that can go wrong.

mod argument;
mod gpu;

pub use argument::Argument;
pub use gpu::GpuError;

use crate::recipe::limits::Limits;
use std::io;
use std::ops::RangeInclusive;

/// Each device that shares work takes threads and pinned memory.
pub const MOST_DEVICES: usize = 16;

/// The result of a call to this library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Each message says what was asked, what the limit is and what to do.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error("the shape {shape:?} has no elements; every length must be at least 1")]
    EmptyShape { shape: Vec<usize> },

    #[error(
        "the shape {shape:?} has more than 2^40 elements, which is the limit for one item of a batch"
    )]
    ShapeTooLarge { shape: Vec<usize> },

    #[error(
        "the strides {strides:?} spread the shape {shape:?} over more than 2^40 elements, which is the limit for one item of a batch"
    )]
    StridesTooLarge { shape: Vec<usize>, strides: Vec<isize> },

    #[error("there are {given} {what} for the shape {shape:?}; give one for each of its axes")]
    WrongRank { what: &'static str, given: usize, shape: Vec<usize> },

    #[error(
        "the output strides {strides:?} make elements of the shape {shape:?} overlap or interleave; \
         axis {axis} needs a stride of at least {least}"
    )]
    OverlappingOutput { shape: Vec<usize>, strides: Vec<isize>, axis: usize, least: usize },

    #[error(
        "axis {axis} has length {input} in the input and {output} in the output; only a transformed axis can be padded or cut"
    )]
    ResizedBatchAxis { axis: usize, input: usize, output: usize },

    #[error("{what} is {given}, and must be from {least} to {most}")]
    OutOfRange { what: &'static str, given: usize, least: usize, most: usize },

    #[error("{what} is {given}, and must be a multiple of {unit}, which is {factor}")]
    NotAMultiple { what: &'static str, given: usize, unit: &'static str, factor: usize },

    #[error("the filter has the shape {shape:?}, which is empty; it needs at least one value")]
    EmptyFilter { shape: Vec<usize> },

    #[error(
        "there are {given} values for a filter of the shape {shape:?}; give one for each element"
    )]
    WrongFilterLength { given: usize, shape: Vec<usize> },

    #[error("the signal's shape {signal:?} and the filter's {filter:?} do not match: {reason}")]
    ShapeMismatch { signal: Vec<usize>, filter: Vec<usize>, reason: &'static str },

    #[error(
        "a convolved axis has length {length}, and the limit is {limit}; convolve it in parts, \
         as a `StreamingFilter` does for one signal"
    )]
    ConvolutionTooLong { length: usize, limit: usize },

    #[error("a phase correlation has only the mode `circular`; pad the signal for a linear one")]
    PhaseNotCircular,

    #[error("complex samples have no one-sided spectrum; ask for both sides")]
    OneSidedComplex,

    #[error("the inverse of a two-sided spectrum is complex; ask for complex samples")]
    TwoSidedReal,

    #[error("{what} is {given}, and must be from {least} to {most}")]
    NotBetween { what: &'static str, given: f64, least: f64, most: f64 },

    #[error("{what} is {given}, and must be a finite number above 0")]
    NotPositive { what: &'static str, given: f64 },

    #[error("there is a value of {given} in {what}; each must be finite")]
    NotFinite { what: &'static str, given: f64 },

    #[error(
        "the overlap is {overlap} samples, and must be less than the segment, which is {segment}"
    )]
    OverlapTooLong { overlap: usize, segment: usize },

    #[error("the signal has {len} samples, and is shorter than {unit}, which takes {needed}")]
    SignalTooShort { len: usize, needed: usize, unit: &'static str },

    #[error("the window has {given} values and a segment {segment}; they must be equal")]
    WindowLength { given: usize, segment: usize },

    #[error(
        "`{0}` is not one of the windows; use boxcar, triang, bartlett, hann, hamming, blackman, blackmanharris, nuttall, flattop, \
         cosine, bohman, parzen, barthann, lanczos, taylor, tukey[:TAPER], kaiser:BETA, gaussian:DEVIATION or exponential[:DECAY]"
    )]
    UnknownWindow(String),

    #[error("this window needs a number after a colon, which is {what}, as in `{example}`")]
    NoWindowParameter { what: &'static str, example: &'static str },

    #[error(
        "an overlap of {overlap} cannot be inverted, as every window is zero at sample {place} of each hop; \
         use more overlap, or another window"
    )]
    NotInvertible { overlap: usize, place: usize },

    #[error("stages of your own cannot be fused into this transform: {reason}")]
    NotForStages { reason: &'static str },

    /// Nodes are numbered from 0, in the order in which the builder made them.
    #[error("node {node} of the program, `{operation}`: {cause}")]
    Node { node: usize, operation: &'static str, cause: Box<Error> },

    #[error("the program has more than {limit} nodes, which is the limit; run it in parts")]
    TooManyNodes { limit: usize },

    #[error("the program has no output; give it at least one")]
    NoOutput,

    #[error("a value comes from another program's builder; build each program from its own")]
    ForeignValue,

    #[error(
        "the shapes {first:?} and {second:?} do not broadcast; counting from the last axis, \
         their lengths must be equal or 1"
    )]
    NotBroadcastable { first: Vec<usize>, second: Vec<usize> },

    #[error("it is not defined for operands that are {given}; take a part or the magnitude first")]
    WrongOperands { given: String },

    #[error("it has {given} operands, and takes {arity}")]
    WrongArity { given: usize, arity: usize },

    #[error("the shape {shape:?} has {count} elements, and there are {given}; they must be equal")]
    WrongCount { shape: Vec<usize>, count: usize, given: usize },

    #[error("a real transform needs an axis to halve; name at least one")]
    NoAxisToHalve,

    #[error("axis {axis} has length 1, and a DCT of type I needs at least 2")]
    TooShortForDct1 { axis: usize },

    #[error(
        "the radix-2 algorithm takes only complex transforms in C order, with no padding; use the algorithm `fused`"
    )]
    NotForRadix2,

    #[error("there is no axis {axis} in a shape with {rank} axes; they are numbered from 0")]
    NoSuchAxis { axis: usize, rank: usize },

    #[error("axis {axis} is named twice; name each axis once")]
    RepeatedAxis { axis: usize },

    #[error("{operation} needs a length that is a power of two, and {length} is not one")]
    NotPowerOfTwo { operation: &'static str, length: usize },

    #[error(
        "the length {length} is over {limit}, the longest that {holder} takes; use a shorter one"
    )]
    TooLong { length: usize, limit: usize, holder: &'static str },

    #[error("a batch of {batch} needs more than 2^31 - 1 blocks in one launch; run it in parts")]
    BatchTooLarge { batch: u64 },

    #[error(
        "the data has {len} elements, which is not a whole number of the plan's items of {item_len}"
    )]
    PartialItem { len: usize, item_len: usize },

    #[error(
        "the data has {len} elements, and the plan's items overlap: give it {span} for the first and {pitch} for each other"
    )]
    PartialOverlappingItem { len: usize, span: usize, pitch: usize },

    #[error("the plan's {side} is made of {expected}, and the data of {given}; give it {expected}")]
    WrongFormat { side: &'static str, expected: &'static str, given: &'static str },

    #[error(
        "the plan needs an operand of {needed} complex values, and has {given}; a `Filter` prepares that of a convolution"
    )]
    WrongOperand { given: usize, needed: usize },

    #[error(
        "the input holds {input} items and the output {output}; they must hold the same number"
    )]
    BatchMismatch { input: usize, output: usize },

    #[error(
        "the plan's {side} is {}",
        if *.complex { "complex, and the data is real; give it complex values" }
        else { "real, and the data is complex; give it real values" }
    )]
    WrongElement { side: &'static str, complex: bool },

    #[error(
        "the scratch has {given} bytes, and this batch needs {needed}; `Plan::scratch_bytes` gives the size"
    )]
    ScratchTooSmall { given: usize, needed: usize },

    #[error("the source has {source_len} elements and the target {target_len}; they must be equal")]
    LengthMismatch { source_len: usize, target_len: usize },

    #[error("the address {address:#x} is not a multiple of {alignment}, the size of its elements")]
    Misaligned { address: u64, alignment: usize },

    #[error(
        "a transpose cannot run in place, nor a transform whose input and output differ in shape, strides or elements; \
         give it an output of its own"
    )]
    NotInPlace,

    #[error(
        "the plan takes {needed} {what}, and the run has {given}; give each, in the order of the program"
    )]
    WrongArgumentCount { what: &'static str, given: usize, needed: usize },

    /// The reason is the error that a run with one input and one output would give.
    #[error("{argument} does not fit the plan: {reason}")]
    WrongArgument { argument: Argument, reason: Box<Error> },

    #[error(
        "the data has {len} elements, and all items share one array of {needed}; give it just that"
    )]
    WrongSharedLength { len: usize, needed: usize },

    #[error(
        "{first} holds {first_items} items and {other} holds {other_items}; they must hold the same number"
    )]
    UnequalBatches { first: Argument, first_items: usize, other: Argument, other_items: usize },

    #[error(
        "scalar {scalar} is real, and its value has an imaginary part of {imaginary}; give it a real value"
    )]
    ComplexScalar { scalar: usize, imaginary: f64 },

    #[error(
        "output {output} cannot overwrite input {input}, as the two lie differently or the input is needed later; \
         give the output memory of its own"
    )]
    UnsafeInPlace { input: usize, output: usize },

    #[error(
        "{written} overlaps {other}; give it memory of its own, or for a run in place, the very same address"
    )]
    OverlappingArguments { written: Argument, other: Argument },

    #[error("the plan, the stream and the buffers of one call must all come from the same device")]
    WrongDevice,

    #[error(
        "cannot allocate {elements} elements on the {place}; free some memory, or use a smaller size"
    )]
    OutOfMemory { elements: usize, place: &'static str },

    #[error(
        "the device has no room for {what}: {needed} bytes are needed, and {free} are free; \
         free some memory, or use a smaller size"
    )]
    OutOfDeviceMemory { what: &'static str, needed: usize, free: usize },

    #[error("the run was stopped by the flag of `Plan::stopped_by`, and its output is incomplete")]
    Stopped,

    #[error("no card could run the launch `{name}`: {reason}")]
    ImpossibleLaunch { name: String, reason: &'static str },

    #[error(
        "the kernel `{0}` has no PTX for the GPU; give its crate a `static PTX`, or a launch `with_ptx`"
    )]
    NoPtx(&'static str),

    #[error(
        "the kernel `{kernel}` has parameters of {declared:?} bytes in its source, and of {compiled:?} in its PTX; \
         build the PTX again"
    )]
    StaleKernel { kernel: &'static str, declared: Vec<usize>, compiled: Vec<usize> },

    #[error(
        "the parameter `{parameter}` of the kernel `{kernel}` is a reference, and its buffer is empty"
    )]
    EmptyReference { kernel: &'static str, parameter: &'static str },

    #[error(
        "a multiprocessor must hold a block of 1024 threads and its shared memory, of 1 to 227 KiB, \
         and a cluster has 1 to 16 blocks; {0:?} are not so"
    )]
    ImpossibleLimits(Limits),

    #[error(
        "`{0}` is not a device; use auto, gpu, gpu:N, cpu or sim, or a list such as gpu:0,gpu:1"
    )]
    UnknownDevice(String),

    #[error(
        "work is shared among 1 to {MOST_DEVICES} devices of one kind, as in gpu:0,gpu:1; \
         the CPU rounds differently from a card, and `auto` is no member of a list"
    )]
    UnlikeDevices,

    /// From a [`Source`](crate::Source) or a sink, or from a thread that could not start.
    #[error("{message}")]
    Io { kind: io::ErrorKind, message: String },

    #[error(transparent)]
    Gpu(#[from] GpuError),

    #[error("the simulator stopped {0}")]
    Fault(Box<gpu_std::sim::Fault>),

    #[error(transparent)]
    Fuser(#[from] stage_ptx::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io { kind: error.kind(), message: error.to_string() }
    }
}

pub(crate) fn check_same_length(source_len: usize, target_len: usize) -> Result<()> {
    match source_len == target_len {
        true => Ok(()),
        false => Err(Error::LengthMismatch { source_len, target_len }),
    }
}

impl Error {
    /// The same error, as the fault of one array of a run.
    pub(crate) fn of(self, argument: Argument) -> Self {
        Self::WrongArgument { argument, reason: self.into() }
    }

    /// The same error for a call that takes one input and one output, which need no numbers.
    pub(crate) fn unnumbered(self) -> Self {
        match self {
            Self::WrongArgument { reason, .. } => *reason,
            Self::UnequalBatches { first_items: input, other_items: output, .. } => {
                Self::BatchMismatch { input, output }
            }
            Self::UnsafeInPlace { .. } => Self::NotInPlace,
            other => other,
        }
    }

    pub(crate) fn check_limits(limits: &Limits) -> Result<()> {
        if limits.are_possible() { Ok(()) } else { Err(Self::ImpossibleLimits(*limits)) }
    }

    pub(crate) fn check_power_of_two(operation: &'static str, length: usize) -> Result<()> {
        match length.is_power_of_two() {
            true => Ok(()),
            false => Err(Self::NotPowerOfTwo { operation, length }),
        }
    }

    pub(crate) fn check_axes(axes: &[usize], rank: usize) -> Result<()> {
        axes.iter().enumerate().try_for_each(|(position, &axis)| match axis < rank {
            false => Err(Self::NoSuchAxis { axis, rank }),
            true if axes[..position].contains(&axis) => Err(Self::RepeatedAxis { axis }),
            true => Ok(()),
        })
    }

    pub(crate) fn check_range(
        what: &'static str,
        given: usize,
        range: RangeInclusive<usize>,
    ) -> Result<()> {
        let (least, most) = (*range.start(), *range.end());
        if range.contains(&given) {
            Ok(())
        } else {
            Err(Self::OutOfRange { what, given, least, most })
        }
    }

    pub(crate) fn check_between(
        what: &'static str,
        given: f64,
        range: RangeInclusive<f64>,
    ) -> Result<()> {
        let (least, most) = (*range.start(), *range.end());
        match range.contains(&given) {
            true => Ok(()),
            false => Err(Self::NotBetween { what, given, least, most }),
        }
    }

    pub(crate) fn check_positive(what: &'static str, given: f64) -> Result<()> {
        if given > 0.0 && given.is_finite() {
            Ok(())
        } else {
            Err(Self::NotPositive { what, given })
        }
    }

    pub(crate) fn check_finite(what: &'static str, values: &[f64]) -> Result<()> {
        let fault = values.iter().find(|value| !value.is_finite());
        fault.map_or(Ok(()), |&given| Err(Self::NotFinite { what, given }))
    }

    pub(crate) fn check_multiple(
        what: &'static str,
        given: usize,
        unit: &'static str,
        factor: usize,
    ) -> Result<()> {
        match given.is_multiple_of(factor) {
            true => Ok(()),
            false => Err(Self::NotAMultiple { what, given, unit, factor }),
        }
    }
}
