//! A call stack that a kernel brings with it.
//!
//! If its calls are recursive, `ptxas` counts only a kernel's own frame, and leaves the rest to the
//! context's stack limit, which is 1 KiB unless the program raises it. Formatting needs more. So the
//! kernel has an array in its frame, and moves the stack pointer to the end of that.
//!
//! It does so with `stackrestore`, which goes beyond that instruction's documented use.

use crate::Entry;

const START: &str = "\n\t{ .local .align 16 .b8 call_stack[";

/// `ptxas` would give formatting 255 registers, and a block could then have only 256 threads. A fused
/// kernel needs no such limit, because it declares its threads.
pub const REGISTER_LIMIT: &str = "\n.maxnreg 64";

/// The first line of a kernel's body, after the newline that starts it.
pub fn switch(bytes: usize) -> String {
    format!(
        "{START}{bytes}]; .reg .b64 top; mov.u64 top, call_stack; add.u64 top, top, {bytes}; \
         stackrestore.u64 top; }}"
    )
}

/// The size of the stack with which a body starts, or 0, and the rest of the body.
pub fn split_off(body: &str) -> (usize, &str) {
    let bytes = body.strip_prefix(START).and_then(|rest| rest.split(']').next()?.parse().ok());
    let split = bytes.and_then(|bytes| Some((bytes, body.strip_prefix(&switch(bytes))?)));
    split.unwrap_or((0, body))
}

impl Entry<'_> {
    /// Its text, with a call stack of so many bytes, which must be a multiple of 16.
    pub fn with_call_stack(&self, bytes: usize) -> String {
        self.text.replacen("\n{", &format!("{REGISTER_LIMIT}\n{{{}", switch(bytes)), 1)
    }
}
