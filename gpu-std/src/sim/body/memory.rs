//! The simulator's loads and stores.

use super::checked;
use crate::Index;
use crate::instruction::SharedAddress;
use crate::sim::Cause;
use crate::sim::block::Block;
use crate::sim::races::Kind;
use crate::sim::shared_memory::DYNAMIC;
use crate::sim::traffic::Space;
use bytemuck::{Pod, bytes_of, pod_read_unaligned};

#[inline(always)]
fn bytes<E>(count: i64) -> i64 {
    count.wrapping_mul(size_of::<E>() as i64)
}

#[inline(always)]
fn in_device<E>(
    block: &mut Block,
    space: Space,
    kind: Kind,
    address: u64,
    step: i64,
) -> Result<&mut [u8], Cause> {
    let address = address.wrapping_add_signed(bytes::<E>(step));
    block.record(space, address, size_of::<E>());
    block.memory.access(kind, address, size_of::<E>())
}

#[inline(always)]
fn in_shared<E>(
    block: &mut Block,
    kind: Kind,
    mut at: SharedAddress,
    step: i64,
) -> Result<&mut [u8], Cause> {
    at.offset = at.offset.wrapping_add(bytes::<E>(step));
    block.record(Space::Shared, at.offset as u64, size_of::<E>());
    let clock = &block.memory.clock;
    block.shared[clock.place().0 as usize].access(
        clock,
        kind,
        kind == Kind::Write,
        at,
        size_of::<E>(),
    )
}

pub fn read_global<E: Pod>(address: u64, step: i64) -> E {
    checked(|block| {
        Ok(pod_read_unaligned(in_device::<E>(block, Space::Global, Kind::Read, address, step)?))
    })
}

pub fn read_table<E: Pod>(address: u64, step: i64) -> E {
    checked(|block| {
        Ok(pod_read_unaligned(in_device::<E>(block, Space::Table, Kind::Read, address, step)?))
    })
}

pub fn write_global<E: Pod>(address: u64, step: i64, element: E) {
    checked(|block| {
        let target = in_device::<E>(block, Space::Global, Kind::Write, address, step);
        target.map(|target| target.copy_from_slice(bytes_of(&element)))
    });
}

pub fn prefetch(address: u64) {
    checked(|block| block.memory.check_address(address));
}

pub fn dynamic_shared() -> u32 {
    DYNAMIC
}

pub fn shared_pointer(at: SharedAddress) -> *mut u8 {
    checked(|block| Ok(block.shared[block.memory.clock.place().0 as usize].pointer(at)))
}

pub fn read_shared<E: Pod>(at: SharedAddress, step: i64) -> E {
    checked(|block| Ok(pod_read_unaligned(in_shared::<E>(block, Kind::Read, at, step)?)))
}

pub fn write_shared<E: Pod>(at: SharedAddress, step: i64, element: E) {
    checked(|block| {
        in_shared::<E>(block, Kind::Write, at, step)
            .map(|target| target.copy_from_slice(bytes_of(&element)))
    });
}

pub fn write_cluster<E: Pod>(number: u32, at: Index, element: E) {
    let at = SharedAddress { array: DYNAMIC, offset: bytes::<E>(at.base.wrapping_add(at.step)) };
    checked(|block| {
        let clock = &mut block.memory.clock;
        let shared = block.shared.get_mut(number as usize).filter(|_| clock.have_met);
        clock.unsettled = Some(number);
        let target = shared.ok_or(Cause::AbsentBlock(number))?.access(
            clock,
            Kind::Write,
            true,
            at,
            size_of::<E>(),
        );
        target.map(|target| target.copy_from_slice(bytes_of(&element)))
    });
}
