//! PTX as data, in as much detail as the simplifier needs.

use crate::integer::Operation;

/// A register's number in its stage, or in its kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(pub(crate) usize);

/// A label's number in its stage, or in its kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label(pub(crate) usize);

/// What an integer operation reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand<'a> {
    /// Whatever it holds at that point.
    Register(Register),
    /// These bits.
    Number(u64),
    /// What has one value for all of a thread's life: `%tid.x`, or the address of a variable. Only a
    /// move can read this, or a parameter.
    Name(&'a str),
    /// A value of a type such as `b32`, at an offset in one of the kernel's parameters.
    #[allow(missing_docs)]
    Parameter { number: usize, offset: usize, kind: &'a str },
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
        operands: Operands<'a>,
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
pub type Operands<'a> = [Operand<'a>; 3];

#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    Text(&'a str),
    Read(Register),
    /// A register of the first operand, where PTX has all results. It may be read, written or both.
    Touched(Register),
}

impl<'a> Statement<'a> {
    pub fn compute(operation: Operation<'a>, result: Register, given: &[Operand<'a>]) -> Self {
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
