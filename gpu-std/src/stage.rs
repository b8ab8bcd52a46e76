//! How the host names a stage and its arguments. [`kernel`](crate::kernel) writes these for each stage.

use crate::{Global, Table};
use bytemuck::Pod;
use std::any::TypeId;
use std::fmt;

/// One compiled instance of a stage, from any crate.
pub struct Stage {
    /// The name of its PTX entry point.
    pub name: &'static str,
    /// The values of its type parameters.
    pub types: &'static [TypeId],
    /// The values of its const parameters.
    pub constants: &'static [usize],
    /// The PTX of its whole crate.
    pub module: &'static &'static str,
    /// Runs it as the current thread of the simulator.
    pub simulate: fn(Packed),
}

impl fmt::Debug for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl PartialEq for Stage {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// The bytes of a stage's arguments, end to end.
pub struct Packed<'a>(pub &'a [u8]);

impl Packed<'_> {
    /// Removes the first argument.
    #[inline(always)]
    pub fn take<P: Pod>(&mut self) -> P {
        let (first, rest) = self.0.split_at(size_of::<P>());
        self.0 = rest;
        bytemuck::pod_read_unaligned(first)
    }
}

/// A stage, with an argument for each of its parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// What to run.
    pub stage: &'static Stage,
    /// In the order of the parameters.
    pub arguments: Vec<Argument>,
}

impl Call {
    #[doc(hidden)]
    pub fn new(
        instances: &'static [Stage],
        types: &[TypeId],
        constants: &[usize],
        arguments: impl Into<Vec<Argument>>,
    ) -> Self {
        let wanted = |stage: &&Stage| stage.types == types && stage.constants == constants;
        let Some(stage) = instances.iter().find(wanted) else {
            panic!("none of {instances:?} has these types and the constants {constants:?}");
        };
        Self { stage, arguments: arguments.into() }
    }
}

/// What a parameter is bound to.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// Bytes that are compiled into the kernel.
    Constant(Box<[u8]>),
    /// Bytes that the plan fixes, and that each launch supplies. See [`Lifted`].
    Lifted(Box<[u8]>),
    /// A value that each launch supplies.
    Variable(Variable),
}

/// A 64-bit value that may differ from one launch of a kernel to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    /// The address of a buffer.
    Buffer(Buffer),
    /// The address of a table.
    Table(TableId),
    /// The number of items in the batch.
    Batch,
    /// The number in its stream of the batch's first item.
    Start,
    /// The address of the [`Counters`].
    Counters,
    /// A word of the run's scalars. See [`Scalar`].
    Scalar(usize),
    /// A word of the launch's [`Lifted`] arguments, in order. Only the fuser names one.
    Lifted(usize),
}

/// An array of a run, by its number among its kind. Binds a [`Global`] or, if the launch does not write
/// it, a [`Table`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Buffer {
    /// Only read. A run in place makes it the same memory as an output.
    Input(usize),
    /// Where a result goes.
    Output(usize),
    /// Holds nothing before the first launch that names it, and is thrown away after the last.
    Scratch(usize),
}

/// The number of a table in its recipe. Binds a [`Table`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableId(pub usize);

/// The number of items in the batch. Binds a `u64`.
#[derive(Clone, Copy, Debug)]
pub struct Batch;

/// The number in its stream of the batch's first item. Binds a `u64`.
#[derive(Clone, Copy, Debug)]
pub struct Start;

/// The counters through which the blocks of an interleaved launch wait for each other. Binds a [`Global`].
#[derive(Clone, Copy, Debug)]
pub struct Counters;

/// A word of the scalars that each run is given. Binds an `f64`. Scalar k has its real part in word 2k,
/// and its imaginary part in word 2k + 1.
#[derive(Clone, Copy, Debug)]
pub struct Scalar(pub usize);

/// A constant that may be lifted out of its kernel, to be an argument of the launch. Launches that differ
/// only in those share one compiled kernel.
#[derive(Clone, Copy, Debug)]
pub struct Lifted<P> {
    value: P,
    is_lifted: bool,
}

/// Binds a parameter to a constant that is not compiled into the kernel.
pub fn lifted<P: Pod>(value: P) -> Lifted<P> {
    lifted_if(true, value)
}

/// The same if a condition holds, and else to a plain constant.
pub fn lifted_if<P: Pod>(is_lifted: bool, value: P) -> Lifted<P> {
    Lifted { value, is_lifted }
}

/// Something that can be the argument for a parameter of type `P`.
pub trait Bind<P> {
    /// The argument.
    fn bind(self) -> Argument;
}

impl<P: Pod> Bind<P> for P {
    fn bind(self) -> Argument {
        Argument::Constant(bytemuck::bytes_of(&self).into())
    }
}

impl<P: Pod> Bind<P> for Lifted<P> {
    fn bind(self) -> Argument {
        let bytes = bytemuck::bytes_of(&self.value).into();
        if self.is_lifted { Argument::Lifted(bytes) } else { Argument::Constant(bytes) }
    }
}

impl<E> Bind<Global<E>> for Buffer {
    fn bind(self) -> Argument {
        Argument::Variable(Variable::Buffer(self))
    }
}

impl<E> Bind<Table<E>> for Buffer {
    fn bind(self) -> Argument {
        Argument::Variable(Variable::Buffer(self))
    }
}

impl<E> Bind<Table<E>> for TableId {
    fn bind(self) -> Argument {
        Argument::Variable(Variable::Table(self))
    }
}

impl Bind<u64> for Batch {
    fn bind(self) -> Argument {
        Argument::Variable(Variable::Batch)
    }
}

impl Bind<u64> for Start {
    fn bind(self) -> Argument {
        Argument::Variable(Variable::Start)
    }
}

impl Bind<Global<u32>> for Counters {
    fn bind(self) -> Argument {
        Argument::Variable(Variable::Counters)
    }
}

impl Bind<f64> for Scalar {
    fn bind(self) -> Argument {
        Argument::Variable(Variable::Scalar(self.0))
    }
}
