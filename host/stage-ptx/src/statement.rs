//! PTX as data, in as much detail as the simplifier needs.

use crate::integer::Operation;

/// A register's number in its stage, or in its kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(pub(crate) usize);

/// A label's number in its stage, or in its kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label(pub(crate) usize);

/// What an integer operation reads. It takes 16 bytes, as the fuser's time goes on moving these about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// Whatever it holds at that point.
    Register(Register),
    /// These bits.
    Number(u64),
    /// Only a move can read it.
    Steady(Steady),
    /// Some bytes of the kernel's parameter of this number, widened with or without their sign. Only a
    /// move can read them.
    #[allow(missing_docs)]
    Parameter { number: usize, offset: u8, size: u8, signed: bool },
}

/// What has one value for all of a thread's life. Others, such as `%clock`, must be read each time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Steady {
    Thread,
    Threads,
    Block,
    SharedMemory,
}

impl Steady {
    /// The special registers among them.
    pub(crate) const SPECIAL: [Self; 3] = [Self::Thread, Self::Threads, Self::Block];

    /// What PTX calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Thread => "%tid.x",
            Self::Threads => "%ntid.x",
            Self::Block => "%ctaid.x",
            Self::SharedMemory => "shared_memory",
        }
    }
}

/// A branch is taken if its predicate has this value.
#[derive(Clone, Copy, Debug)]
pub struct Guard(pub Register, pub bool);

#[derive(Clone, Debug)]
pub enum Statement<'a> {
    /// A move, or integer arithmetic. It depends only on its operands, and changes only its result.
    Compute {
        operation: Operation<'a>,
        result: Register,
        operands: Operands,
    },
    /// Any other instruction. It is never removed from code that can be reached.
    Opaque(Vec<Piece<'a>>),
    /// It is `uniform` if all threads of a warp go the same way.
    Branch {
        guard: Option<Guard>,
        uniform: bool,
        to: Label,
    },
    Label(Label),
    /// A directive or a brace.
    Verbatim(&'a str),
    /// The start of a stage, for those who read the PTX.
    Comment(&'a str),
}

/// An operation with fewer than three has zeros for the rest.
pub type Operands = [Operand; 3];

#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    Text(&'a str),
    Read(Register),
    /// A register of the first operand, where PTX has all results. It may be read, written or both.
    Touched(Register),
}

impl<'a> Statement<'a> {
    pub fn compute(operation: Operation<'a>, result: Register, given: &[Operand]) -> Self {
        let mut operands = [Operand::Number(0); 3];
        operands[..given.len()].copy_from_slice(given);
        Self::Compute { operation, result, operands }
    }

    /// Visits every register that it may read.
    pub fn each_source(&mut self, mut visit: impl FnMut(&mut Register)) {
        match self {
            Self::Compute { operands, .. } => operands.iter_mut().for_each(|operand| {
                if let Operand::Register(register) = operand {
                    visit(register);
                }
            }),
            Self::Opaque(pieces) => pieces.iter_mut().for_each(|piece| {
                if let Piece::Read(register) | Piece::Touched(register) = piece {
                    visit(register);
                }
            }),
            Self::Branch { guard: Some(Guard(register, _)), .. } => visit(register),
            _ => {}
        }
    }
}
