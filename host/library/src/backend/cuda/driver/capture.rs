//! Lets a CUDA graph keep alive what its launches use, whoever captures it, and keeps other calls out of it.
//!
//! The graph gets a *user object*: a reference that its clones and executable graphs share, and that
//! the driver gives back after the last of them has finished and been destroyed.

use super::DEFAULT_STREAM;
use super::error::Attempt;
use crate::GpuError;
use cust::sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED as RELAXED;
use cust::sys::CUstreamCaptureStatus::{
    CU_STREAM_CAPTURE_STATUS_ACTIVE as ACTIVE, CU_STREAM_CAPTURE_STATUS_NONE as NONE,
};
use cust::sys::CUuserObject_flags::CU_USER_OBJECT_NO_DESTRUCTOR_SYNC as NO_DESTRUCTOR_SYNC;
use cust::sys::{self, CUgraph, CUstream};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

const ACTION: &str = "tie a plan to the graph that captures it";

/// What graphs have given back. The driver's thread that brings it must not call the driver to free it.
static RELEASED: Mutex<Vec<Held>> = Mutex::new(Vec::new());

/// References to what launches on a card use.
struct Held {
    card: u32,
    _references: Box<dyn Send>,
}

/// A graph that is being captured.
pub struct Graph(CUgraph);

impl Graph {
    /// The one that captures `stream`, if any does.
    ///
    /// # Safety
    /// `stream` belongs to the current context, and its capture does not end while the result lives.
    pub unsafe fn capturing(stream: CUstream) -> Result<Option<Self>, GpuError> {
        // It cannot be captured.
        if stream == DEFAULT_STREAM {
            return Ok(None);
        }
        let (mut status, mut graph) = (NONE, null_mut());
        // SAFETY: writes the status and the graph. The other outputs are optional.
        unsafe {
            let (id, dependencies, count) = (null_mut(), null_mut(), null_mut());
            sys::cuStreamGetCaptureInfo_v2(stream, &mut status, id, &mut graph, dependencies, count)
        }
        .attempting("say whether a stream is being captured")?;
        Ok((status == ACTIVE).then_some(Self(graph)))
    }

    /// Keeps `references` to memory and code of a card alive as long as the graph.
    pub fn hold(&self, card: u32, references: impl Send + 'static) -> Result<(), GpuError> {
        let held = Held { card, _references: Box::new(references) };
        let (reference, mut object) = (Box::into_raw(Box::new(held)), null_mut());
        let (pointer, flags) = (reference.cast(), NO_DESTRUCTOR_SYNC as u32);
        // SAFETY: writes one handle. The object takes over the reference, which `release` expects.
        unsafe { sys::cuUserObjectCreate(&mut object, pointer, Some(release), 1, flags) }
            .attempting(ACTION)
            // SAFETY: there is no object, so the reference is still ours.
            .inspect_err(|_| drop(unsafe { Box::from_raw(reference) }))?;
        // SAFETY: the graph lives while it is being captured. It takes a count of its own, and we give up ours.
        unsafe {
            let retained = sys::cuGraphRetainUserObject(self.0, object, 1, 0).attempting(ACTION);
            retained.and(sys::cuUserObjectRelease(object, 1).attempting(ACTION))
        }
    }
}

/// Runs `calls` that no graph needs to repeat. Otherwise the driver would refuse those that allocate or
/// touch a pool while any stream is being captured, and fail that capture too.
pub fn aside<R>(calls: impl FnOnce() -> R) -> R {
    let mut mode = RELAXED;
    // SAFETY: swaps this thread's mode with ours.
    let mut swap = || unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut mode) };
    swap();
    let outcome = calls();
    swap();
    outcome
}

/// # Safety
/// `reference` is from `Box::<Held>::into_raw`, and is not used again.
unsafe extern "C" fn release(reference: *mut c_void) {
    // SAFETY: the caller's promise is the same.
    let held = unsafe { Box::from_raw(reference.cast::<Held>()) };
    RELEASED.lock().unwrap_or_else(PoisonError::into_inner).push(*held);
}

/// Drops the references that graphs on this card have given back. It may wait for the card.
pub fn drop_released(card: u32) {
    let mut released = RELEASED.lock().unwrap_or_else(PoisonError::into_inner);
    let held: Vec<_> = released.extract_if(.., |held| held.card == card).collect();
    // The driver's thread may need the lock before the card is idle, so that goes first.
    drop((released, held));
}
