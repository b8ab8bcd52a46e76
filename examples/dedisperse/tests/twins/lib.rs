//! The source of two crates, whose stages and statics have equal names and different contents.

#![no_std]

use gpu_kernels::divisor::Divisor;
use gpu_std::{Real, cursor, kernel, value};

#[cfg(not(target_os = "cuda"))]
static PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// A static that points at others.
static WORDS: [&str; 2] = [env!("CARGO_PKG_NAME"), "gemini"];

/// Multiplies each element by the next letter of the words. gpu-kernels has a stage of this name too.
#[kernel(T = [f32, f64])]
pub fn scale<T: Real>(letters_in_a_word: Divisor) {
    let (word, letter) = letters_in_a_word.div_rem_wide(cursor::index() as u64);
    let factor = WORDS[word as usize % WORDS.len()].as_bytes()[letter as usize];
    value::set(value::get::<T>().scale(T::narrow(factor.into())));
}
