//! Which parameters of a kernel a buffer may be given to.

use super::buffer::Buffer;
use super::memory::{Memory, MemoryMut};
use crate::backend::cuda::Allocation;
use bytemuck::Pod;
use gpu_std::atomic::{AtomicF32, AtomicF64};
use gpu_std::launch::{Argument, Form, Lent, Pass, Reference, Slice};
use gpu_std::{Global, Table};
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

fn lend<E: Pod>(buffer: &Buffer<E>) -> Lent<'_> {
    match buffer.memory() {
        Memory::Gpu(memory) => on_card(memory),
        Memory::Host(bytes) => Lent::Host(bytes),
    }
}

fn lend_mut<E: Pod>(buffer: &mut Buffer<E>) -> Lent<'_> {
    match buffer.memory_mut() {
        MemoryMut::Gpu(memory) => on_card(memory),
        MemoryMut::Host(bytes) => Lent::HostMut(bytes),
    }
}

fn on_card(memory: &Allocation) -> Lent<'_> {
    Lent::Card { card: memory.gpu().card.index, address: memory.address() }
}

macro_rules! passes {
    ($generics:tt $buffer:ty, $lend:ident: $($parameter:ty => $form:ident),*) => {
        $(passes!($generics $buffer, $lend, $parameter, $form);)*
    };
    ([$($generics:tt)*] $buffer:ty, $lend:ident, $parameter:ty, $form:ident) => {
        impl<'a, $($generics)*> Pass<'a, $parameter> for $buffer {
            fn pass(self) -> Argument<'a> {
                Argument::Array { form: Form::$form, len: self.len(), memory: $lend(self) }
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
