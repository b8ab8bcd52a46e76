//! How the host names a whole kernel and its arguments. [`kernel`](crate::kernel) writes a `call` for each kernel,
//! and `ptxfft::Stream::launch` runs it.

use std::any::Any;
use std::marker::PhantomData;
use std::slice;

/// A kernel, with an argument for each of its parameters. It borrows the buffers among them.
#[must_use = "it runs only when a stream launches it"]
pub struct Invocation<'a> {
    /// The name of its PTX entry point.
    pub entry: &'static str,
    /// The PTX that has the entry point. It is empty if the kernel's crate has no `static PTX`.
    pub ptx: &'static str,
    /// Each with the name of its parameter.
    pub arguments: Vec<(&'static str, Argument<'a>)>,
    /// Runs it as the current thread of the simulator. The parameters must be those of the entry point.
    pub simulate: unsafe fn(Parameters),
}

impl<'a> Invocation<'a> {
    #[doc(hidden)]
    pub fn new<I: Instance, const N: usize>(
        ptx: &'static str,
        arguments: [(&'static str, Argument<'a>); N],
        simulate: unsafe fn(Parameters),
    ) -> Self {
        Self { entry: I::ENTRY, ptx, arguments: arguments.into(), simulate }
    }

    /// Takes the GPU's code from this PTX, such as the file that `CudaBuilder` wrote for another crate.
    pub fn with_ptx(self, ptx: &'static str) -> Self {
        Self { ptx, ..self }
    }
}

/// What a parameter is given.
pub enum Argument<'a> {
    /// A copy of a value.
    Value(Box<dyn Any + Send>),
    /// A buffer of `len` elements.
    #[allow(missing_docs)]
    Array { form: Form, len: usize, memory: Lent<'a> },
}

/// How a kernel sees a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A [`Global`](crate::Global), whose accesses the simulator checks.
    Global,
    /// A [`Table`](crate::Table), likewise.
    Table,
    /// A raw pointer.
    Pointer,
    /// A pointer to an element that must exist.
    Reference,
    /// A pointer and a length, which are two parameters of the entry point.
    Slice,
}

/// The memory of a buffer.
pub enum Lent<'a> {
    /// The host's, to be read.
    Host(&'a [u8]),
    /// The host's, to be read and written.
    HostMut(&'a mut [u8]),
    /// That of the card with this number.
    #[allow(missing_docs)]
    Card { card: u32, address: u64 },
}

/// Stands for a parameter of type `&[E]`, which no slice of the host's may be given.
pub struct Slice<E>(PhantomData<E>);

/// Stands for a parameter of type `&E`.
pub struct Reference<E>(PhantomData<E>);

/// Something that can be the argument for a parameter of type `P`.
#[diagnostic::on_unimplemented(
    message = "a kernel's parameter of type `{P}` cannot be given `{Self}`",
    label = "wrong type of argument",
    note = "an array takes `&buffer` with the same elements, and `&mut buffer` if the kernel writes it",
    note = "any other parameter takes a value of its own type"
)]
pub trait Pass<'a, P> {
    /// The argument.
    fn pass(self) -> Argument<'a>;
}

/// A pointer to the host's memory is not `Send`, and so is no argument.
impl<'a, P: Copy + Send + 'static> Pass<'a, P> for P {
    fn pass(self) -> Argument<'a> {
        Argument::Value(Box::new(self))
    }
}

/// The values of a kernel's generic parameters, if its attribute lists them.
#[diagnostic::on_unimplemented(
    message = "the kernel's attribute does not list the instance `{Self}`"
)]
pub trait Instance {
    /// The name of the entry point.
    const ENTRY: &str;
}

/// A pointer to each parameter of an entry point, as `cuLaunchKernel` takes them. One of no size has none.
pub struct Parameters<'a>(pub slice::Iter<'a, *const u8>);

impl Parameters<'_> {
    /// Removes the first parameter.
    ///
    /// # Safety
    /// It has this type.
    #[inline(always)]
    pub unsafe fn take<P: Copy>(&mut self) -> P {
        let next = if size_of::<P>() == 0 { None } else { self.0.next() };
        // SAFETY: the caller vouches for the type. A value of no size can be read anywhere.
        unsafe { next.map_or(std::ptr::dangling(), |next| next.cast::<P>()).read() }
    }
}

/// A bound may not elide a lifetime, but a function's result may. This makes each one there `'static`.
#[doc(hidden)]
pub trait Unelided {
    type Type;
}

impl<F: FnOnce(&'static ()) -> R, R> Unelided for F {
    type Type = R;
}

/// A crate's own `PTX` hides this one.
#[doc(hidden)]
pub mod absent {
    pub static PTX: &str = "";
}
