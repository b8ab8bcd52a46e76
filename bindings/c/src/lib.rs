//! The functions of `include/ptxfft.h`, which says what each does.
//!
//! Each checks whatever can be told from an argument's value. That a pointer which passes leads to
//! live memory of the right size is the caller's promise.

mod plan;
mod pointers;
mod status;
mod transform;

use plan::Plan;
use ptxfft::DeviceChoice;
use status::{Status, guarded};
use std::ffi::{CStr, CString, c_char, c_void};
use transform::Transform;

/// `ptxfft_device`.
struct Device {
    device: ptxfft::Device,
    name: CString,
}

#[unsafe(no_mangle)]
extern "C" fn ptxfft_last_error() -> *const c_char {
    status::last_error()
}

/// # Safety
/// `device` can be written, and `choice` is null or a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptxfft_device_open(device: *mut *mut Device, choice: *const c_char) -> Status {
    let open = || {
        let choice = match choice.is_null() {
            true => DeviceChoice::from_env()?.unwrap_or_default(),
            // SAFETY: the caller gives a C string.
            false => unsafe { CStr::from_ptr(choice) }.to_string_lossy().parse()?,
        };
        let device = ptxfft::Device::open(choice)?;
        Ok(Device { name: status::c_string(&device), device })
    };
    // SAFETY: the caller's promise is the same.
    guarded(|| unsafe { pointers::create("device", device, open) })
}

/// # Safety
/// `device` is null or open.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptxfft_device_name(device: *const Device) -> *const c_char {
    // SAFETY: the caller's promise is the same.
    unsafe { pointers::borrow("device", device) }.map_or(c"", |device| &device.name).as_ptr()
}

/// # Safety
/// `device` is null or open, and is not used again.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptxfft_device_close(device: *mut Device) -> Status {
    // SAFETY: the caller's promise is the same.
    guarded(|| unsafe { pointers::destroy("device", device) })
}

/// # Safety
/// `plan` can be written, `device` is open, and the transform's arrays have their stated lengths.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptxfft_plan_create(
    plan: *mut *mut Plan,
    device: *const Device,
    transform: *const Transform,
) -> Status {
    // SAFETY: the caller's promises are the same.
    guarded(|| unsafe {
        pointers::create("plan", plan, || {
            let device = pointers::borrow("device", device)?;
            let transform = pointers::borrow("transform", transform)?;
            Plan::new(&device.device, transform.precision()?, transform.fft()?)
        })
    })
}

/// # Safety
/// `plan` is alive, and each of the others is null or can be written.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptxfft_plan_bytes(
    plan: *const Plan,
    batch: usize,
    input: *mut usize,
    output: *mut usize,
    scratch: *mut usize,
) -> Status {
    guarded(|| {
        // SAFETY: the plan is alive.
        let plan = unsafe { pointers::borrow("plan", plan) }?;
        let bytes = plan.bytes(batch)?;
        if !scratch.is_null() {
            plan.prepare(batch)?;
        }
        let targets = [("input", input), ("output", output), ("scratch", scratch)];
        let mut wanted = targets.into_iter().zip(bytes).filter(|((_, to), _)| !to.is_null());
        // SAFETY: those that are not null can be written.
        wanted.try_for_each(|((name, to), bytes)| unsafe { pointers::write(name, to, bytes) })
    })
}

/// # Safety
/// `plan` is null or alive, and is not used again.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptxfft_plan_destroy(plan: *mut Plan) -> Status {
    // SAFETY: the caller's promise is the same.
    guarded(|| unsafe { pointers::destroy("plan", plan) })
}

/// # Safety
/// `plan` is alive, and the rest is as for [`Plan::run`].
#[unsafe(no_mangle)]
unsafe extern "C" fn ptxfft_run(
    plan: *const Plan,
    input: *const c_void,
    output: *mut c_void,
    batch: usize,
) -> Status {
    // SAFETY: the caller's promises are the same.
    guarded(|| unsafe { pointers::borrow("plan", plan)?.run(input, output, batch) })
}

/// # Safety
/// `plan` is alive, and the rest is as for [`Plan::enqueue`].
#[unsafe(no_mangle)]
unsafe extern "C" fn ptxfft_enqueue(
    plan: *const Plan,
    input: *const c_void,
    output: *mut c_void,
    batch: usize,
    scratch: *mut c_void,
    scratch_bytes: usize,
    stream: *mut c_void,
) -> Status {
    // SAFETY: the caller's promises are the same.
    guarded(|| unsafe {
        let plan = pointers::borrow("plan", plan)?;
        plan.enqueue(stream, input, output, (scratch, scratch_bytes), batch)
    })
}
