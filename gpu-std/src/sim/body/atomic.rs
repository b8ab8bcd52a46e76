//! The simulator's atomics.

use super::checked;
use crate::instruction::{Address, Update, Word};
use crate::sim::Cause;
use crate::sim::coroutine::{self, Wait};
use crate::sim::races::Kind;
use bytemuck::{bytes_of, pod_read_unaligned};
use std::sync::{Mutex, PoisonError};

/// After so many atomics a thread lets the others run, in case it waits for one of them.
const ATOMICS_OF_A_TURN: u32 = 64;
/// After so many polls in a row, while no thread of the block ends, it waits in vain. They take under a second.
const MOST_POLLS: u32 = 1 << 22;

pub fn atomic<E: Word>(address: Address, update: Update<E>) -> E {
    let (kind, size) = (Kind::Atomic, size_of::<E>());
    let (old, new) = match address {
        Address::Global(at) => checked(|block| {
            match update {
                Update::Acquire => block.memory.clock.acquire(at),
                Update::Release(_) => block.memory.clock.release(at),
                _ => {}
            }
            Ok(apply(update, block.memory.access(kind, at, size)?))
        }),
        Address::Shared(at) => checked(|block| {
            let (clock, replaces) = (&block.memory.clock, matches!(update, Update::Store(_)));
            let memory = &mut block.shared[clock.place().0 as usize];
            Ok(apply(update, memory.access(clock, kind, replaces, at, size)?))
        }),
        Address::Pointer(at) => {
            // A static may be shared by launches on several of the host's threads.
            static UNCHECKED: Mutex<()> = Mutex::new(());
            let _alone = UNCHECKED.lock().unwrap_or_else(PoisonError::into_inner);
            // SAFETY: `Atomic::from_ptr` was promised a valid pointer, and no plain access meanwhile.
            apply(update, unsafe { std::slice::from_raw_parts_mut(at, size) })
        }
    };
    if coroutine::is_running() {
        let may_wait = matches!(
            update,
            Update::Load | Update::Acquire | Update::Swap(_) | Update::CompareAndSwap { .. }
        );
        count(may_wait && old.bits() == new.bits());
    }
    old
}

/// Returns the element before and after.
fn apply<E: Word>(update: Update<E>, bytes: &mut [u8]) -> (E, E) {
    let old: E = pod_read_unaligned(bytes);
    let new = match update {
        Update::Store(new) | Update::Swap(new) => new,
        Update::CompareAndSwap { expected, new } if old.bits() == expected.bits() => new,
        Update::Min(operand) if operand < old => operand,
        Update::Max(operand) if operand > old => operand,
        Update::Add(operand) | Update::Release(operand) => old.plus(operand),
        Update::And(operand) => E::with_bits(old.bits() & operand.bits()),
        Update::Or(operand) => E::with_bits(old.bits() | operand.bits()),
        Update::Xor(operand) => E::with_bits(old.bits() ^ operand.bits()),
        _ => old,
    };
    bytes.copy_from_slice(bytes_of(&new));
    (old, new)
}

fn count(is_poll: bool) {
    let atomics = checked(|block| {
        block.memory.clock.atomic();
        block.polls = if is_poll { block.polls + 1 } else { 0 };
        block.atomics += 1;
        if block.polls < MOST_POLLS { Ok(block.atomics) } else { Err(Cause::Stuck) }
    });
    if atomics == ATOMICS_OF_A_TURN {
        coroutine::wait(Wait::Turn);
    }
}
