//! Which parameters of a kernel a buffer may be given to.

use super::buffer::{Buffer, Storage};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gpu_std::atomic::{AtomicF32, AtomicF64};
use gpu_std::launch::{Argument, Form, Lent, Pass, Reference, Slice};
use gpu_std::{Global, Table};
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

impl<E: Pod> Storage<E> {
    fn lend(&self) -> Lent<'_> {
        match self {
            Self::Gpu(memory) => {
                Lent::Card { card: memory.gpu().card.index, address: memory.address() }
            }
            Self::Host(values) => Lent::Host(cast_slice(values)),
        }
    }

    fn lend_mut(&mut self) -> Lent<'_> {
        match self {
            Self::Host(values) => Lent::HostMut(cast_slice_mut(values)),
            on_card => on_card.lend(),
        }
    }
}

macro_rules! passes {
    ($generics:tt $buffer:ty, $lend:ident: $($parameter:ty => $form:ident),*) => {
        $(passes!($generics $buffer, $lend, $parameter, $form);)*
    };
    ([$($generics:tt)*] $buffer:ty, $lend:ident, $parameter:ty, $form:ident) => {
        impl<'a, $($generics)*> Pass<'a, $parameter> for $buffer {
            fn pass(self) -> Argument<'a> {
                Argument::Array { form: Form::$form, len: self.len(), memory: self.0.$lend() }
            }
        }
    };
}

passes!([E: Pod] &'a Buffer<E>, lend:
    Global<E> => Global, Table<E> => Table, *const E => Pointer, Slice<E> => Slice, Reference<E> => Reference);
passes!([E: Pod] &'a mut Buffer<E>, lend_mut:
    Global<E> => Global, Table<E> => Table, *const E => Pointer, Slice<E> => Slice, Reference<E> => Reference,
    *mut E => Pointer);

/// A kernel may see numbers as atomics.
macro_rules! atomics {
    ($($number:ty => $atomic:ty),*) => {$(
        passes!([] &'a mut Buffer<$number>, lend_mut:
            *const $atomic => Pointer, *mut $atomic => Pointer, Slice<$atomic> => Slice, Reference<$atomic> => Reference);
    )*};
}
atomics!(u32 => AtomicU32, i32 => AtomicI32, u64 => AtomicU64, i64 => AtomicI64, f32 => AtomicF32, f64 => AtomicF64);
