//! A stand-in for the NVIDIA driver, which tells of the machine that its environment describes. It
//! cannot open a card.

#![allow(non_snake_case)]

use std::ffi::c_char;

fn setting(name: &str, default: i32) -> i32 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn answer(target: &mut i32, value: i32) -> i32 {
    *target = value;
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuInit(_flags: u32) -> i32 {
    setting("INIT_CODE", 0)
}

#[unsafe(no_mangle)]
extern "C" fn cuDriverGetVersion(version: &mut i32) -> i32 {
    answer(version, setting("VERSION", 13000))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetCount(count: &mut i32) -> i32 {
    answer(count, setting("CARDS", 1))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGet(device: &mut i32, index: i32) -> i32 {
    answer(device, index)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(value: &mut i32, attribute: i32, _device: i32) -> i32 {
    const MAJOR: i32 = 75;
    answer(value, if attribute == MAJOR { setting("MAJOR", 9) } else { 0 })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetName(name: &mut [u8; 10], _length: i32, _device: i32) -> i32 {
    *name = *b"Fake card\0";
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceTotalMem_v2(bytes: &mut usize, _device: i32) -> i32 {
    *bytes = 8 << 30;
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetCurrent(context: &mut usize) -> i32 {
    *context = 0;
    0
}

/// A code that is newer than `cust`.
#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(_context: &mut usize, _device: i32) -> i32 {
    46
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(_code: i32, text: &mut *const c_char) -> i32 {
    *text = c"the driver's own words".as_ptr();
    0
}
