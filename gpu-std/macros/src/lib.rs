//! The `#[kernel]` attribute. Use it through `gpu_std`, which documents it.

mod expansion;
mod instances;
mod parameters;

use instances::Lists;
use proc_macro::TokenStream;
use quote::quote;
use syn::{Error, ItemFn, parse_macro_input, parse_quote};

/// Declares a kernel.
#[proc_macro_attribute]
pub fn kernel(lists: TokenStream, function: TokenStream) -> TokenStream {
    let lists = parse_macro_input!(lists as Lists);
    let function = parse_macro_input!(function as ItemFn);
    expansion::expand(&lists, &function).unwrap_or_else(Error::into_compile_error).into()
}

/// Rust-CUDA's `#[kernel]` leaves this attribute for its own compiler. It selects rustc's kernel ABI.
#[proc_macro_attribute]
pub fn nvvm_internal(_hints: TokenStream, function: TokenStream) -> TokenStream {
    let mut function = parse_macro_input!(function as ItemFn);
    function.sig.abi = Some(parse_quote!(extern "ptx-kernel"));
    quote!(#function).into()
}
