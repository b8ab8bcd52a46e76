//! The kernels of ptxfft.
//!
//! Each `#[kernel]` function is a stage. The host launches some alone, and strings most of them
//! together into one kernel for each size of transform.
//!
//! | Module | Stages |
//! |---|---|
//! | [`butterfly`] | The FFT butterfly of each radix, and the twiddle before it |
//! | [`bit_reversal`] | The bit-reversal permutation |
//! | [`transpose`] | The shared-memory transpose |
//! | [`radix2`] | One level of the textbook FFT. Start here |
//! | [`seek`] | Finding a thread's place in the data |
//! | [`transfer`] | Loads and stores, for device memory and shared memory |
//! | [`cluster`] | Passing values among the blocks of a cluster |
//! | [`interleave`] | Several passes in one launch, through the L2 cache |
//! | [`real`] | The post-processing that makes a real transform out of a complex one of half its length |
//! | [`rader`] | The reorderings and the product of Rader's algorithm, for a prime length |
//! | [`any_length`] | The ends of a line whose length is an argument of the launch |
//! | [`tables`] | Chirps, their spectra and twiddles, for a new plan |
//! | [`polyphase`] | The filter of a filter bank |
//! | [`maps`] | The element-wise functions of a program |
//! | [`sample`] | Storing a value in another format |
//! | [`pointwise`] | Arithmetic on one value |
//! | [`integer`] | The index arithmetic of views |
//! | [`reduce`] | Sums and extremes, in a fixed order |
//! | [`direct`] | Convolution by direct sums |
//! | [`oscillator`] | A shift in frequency, with an exact phase |
//! | [`weight`] | A product with a table, for a user's pipeline |
//!
//! After a change, `cargo xtask build-ptx` brings `kernels.ptx` up to date.

#![cfg_attr(target_os = "cuda", no_std)]
#![allow(clippy::needless_range_loop, reason = "a kernel's loops index as its formula does")]

pub mod any_length;
pub mod bit_reversal;
pub mod butterfly;
pub mod cluster;
pub mod direct;
pub mod divisor;
pub mod integer;
pub mod interleave;
pub mod layout;
pub mod maps;
pub mod number;
pub mod oscillator;
pub mod pointwise;
pub mod polyphase;
pub mod rader;
pub mod radix2;
pub mod real;
pub mod record;
pub mod reduce;
pub mod roots;
pub mod sample;
pub mod seek;
pub mod summation;
pub mod tables;
pub mod transfer;
pub mod transpose;
pub mod weight;

/// These stages, compiled.
#[cfg(not(target_os = "cuda"))]
pub static PTX: &str = include_str!("../kernels.ptx");
