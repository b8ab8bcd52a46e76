//! A card's primary context, which we share with CuPy, PyTorch and any other user of the card.
//!
//! It is current only during our own calls, on whichever thread makes them. The caller's context is
//! left as it was.

use super::driver::error::Attempt;
use super::driver::{capture, cluster};
use super::loaded::Loaded;
use super::per_card::PerCard;
use super::store::Store;
use crate::{Card, Driver, Error, GpuError};
use cust::context::{Context, CurrentContext};
use cust::sys;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::null_mut;
use std::sync::Arc;

/// A card that is open.
#[derive(Debug)]
pub struct Gpu {
    pub driver: Driver,
    pub card: Card,
    pub(super) scratch: ManuallyDrop<Store>,
    pub(super) loaded: ManuallyDrop<Loaded>,
    context: Context,
}

impl Gpu {
    /// All who open one card get the same, and so share its scratch.
    pub fn open(index: u32) -> Result<Arc<Self>, GpuError> {
        static OPEN: PerCard<Gpu> = PerCard::new();
        let driver = Driver::start()?;
        OPEN.get_or_make(index, || capture::aside(|| Self::new(driver, index)).map(Arc::new))
    }

    fn new(driver: Driver, index: u32) -> Result<Self, GpuError> {
        const ACTION: &str = "be opened";
        let mut card = driver.card(index)?;
        card.check_age()?;
        let device = cust::device::Device::get_device(index).attempting(ACTION)?;
        let mut callers = null_mut();
        // SAFETY: writes one handle.
        unsafe { sys::cuCtxGetCurrent(&mut callers) }.attempting(ACTION)?;
        let context = Context::new(device).attempting(ACTION)?;
        // SAFETY: puts back the context, or the lack of one, that `Context::new` replaced.
        unsafe { sys::cuCtxSetCurrent(callers) }.attempting(ACTION)?;
        let scratch = within::<_, GpuError>(&context, || {
            card.limits.blocks_per_cluster = cluster::most_blocks(&driver, &card.limits)?;
            Ok(ManuallyDrop::new(Store::new(device.as_raw(), &card)))
        })?;
        Ok(Self { driver, card, scratch, loaded: ManuallyDrop::default(), context })
    }

    /// Runs `calls` with this card's context current.
    pub fn enter<R, E: From<GpuError>>(
        &self,
        calls: impl FnOnce() -> Result<R, E>,
    ) -> Result<R, E> {
        within(&self.context, calls)
    }

    /// As [`enter`](Self::enter), for `calls` that change no context. It is quicker where this one is
    /// current already, as it is on the threads of other CUDA libraries.
    pub fn visit<R, E: From<GpuError>>(
        &self,
        calls: impl FnOnce() -> Result<R, E>,
    ) -> Result<R, E> {
        let mut current = null_mut();
        // SAFETY: writes one handle.
        unsafe { sys::cuCtxGetCurrent(&mut current) }.attempting("be made current")?;
        if current == self.context.as_raw() { calls() } else { self.enter(calls) }
    }

    /// Refuses what is on another card.
    pub fn check_same(&self, other: &Self) -> Result<(), Error> {
        if self.card.index == other.card.index { Ok(()) } else { Err(Error::WrongDevice) }
    }

    /// The bytes of memory that are free to us, which includes the scratch that we keep.
    pub fn free_memory(&self) -> Result<usize, GpuError> {
        self.enter(|| {
            let (free, _) = cust::memory::mem_get_info().attempting("report its free memory")?;
            Ok(free + self.scratch.idle_bytes()?)
        })
    }

    /// Gives back the scratch that we keep, unless the card has failed. It may wait for the card.
    pub fn free_scratch(&self) {
        _ = self.enter(|| self.scratch.empty());
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        _ = within::<_, GpuError>(&self.context, || {
            // SAFETY: this is the last use of the field.
            unsafe { ManuallyDrop::drop(&mut self.scratch) };
            // SAFETY: as above. Each stream has waited for its work before it let go of the card.
            unsafe { ManuallyDrop::drop(&mut self.loaded) };
            Ok(())
        });
    }
}

fn within<R, E: From<GpuError>>(
    context: &Context,
    calls: impl FnOnce() -> Result<R, E>,
) -> Result<R, E> {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            // SAFETY: undoes the push below, on the same thread.
            unsafe { sys::cuCtxPopCurrent_v2(&mut null_mut()) };
        }
    }
    // SAFETY: we hold a reference to the context.
    unsafe { sys::cuCtxPushCurrent_v2(context.as_raw()) }.attempting("be made current")?;
    let _leave = Leave;
    calls()
}

/// Something of the driver's. It is dropped in its context, once the card has no work that may use it.
/// If the wait for that fails, work may still be queued, so it is left to go with the context.
#[derive(Debug)]
pub struct Owned<T> {
    pub gpu: Arc<Gpu>,
    resource: ManuallyDrop<T>,
}

impl<T> Owned<T> {
    pub fn new<E: From<GpuError>>(
        gpu: &Arc<Gpu>,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<Self, E> {
        Ok(Self { gpu: gpu.clone(), resource: ManuallyDrop::new(gpu.enter(make)?) })
    }
}

impl<T> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.resource
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        _ = self.gpu.enter::<_, GpuError>(|| {
            CurrentContext::synchronize().attempting("finish its work")?;
            // SAFETY: this is the last use of the field.
            unsafe { ManuallyDrop::drop(&mut self.resource) };
            Ok(())
        });
    }
}
