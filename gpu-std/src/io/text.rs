//! Formats text on a thread's stack, and hands it to the driver.

use core::arch::nvptx::vprintf;
use core::fmt::{self, Write};
use core::mem::MaybeUninit;

/// With the zero that ends it. The driver sets this much aside for every thread that the card can hold.
const CAPACITY: usize = 1024;

/// A C string that is being written.
pub struct Text {
    bytes: MaybeUninit<[u8; CAPACITY]>,
    length: usize,
    overflow: Overflow,
}

/// What to do when the text is full.
#[derive(Clone, Copy)]
pub enum Overflow {
    Print,
    Truncate,
}

impl Text {
    pub fn new(overflow: Overflow) -> Self {
        Self { bytes: MaybeUninit::uninit(), length: 0, overflow }
    }

    /// If a value fails to format itself, or the text is cut short, what came before is kept.
    ///
    /// `ptx-builder` gives a call stack to each kernel that reaches this name.
    #[unsafe(export_name = "gpu_std_format")]
    #[inline(never)]
    pub fn format(&mut self, arguments: fmt::Arguments) {
        _ = self.write_fmt(arguments);
    }

    pub fn as_c_string(&mut self) -> *const u8 {
        self.put(0);
        self.bytes.as_ptr().cast()
    }

    /// Sets the byte after the text.
    fn put(&mut self, byte: u8) {
        // SAFETY: the length stays below the capacity.
        unsafe { self.bytes.as_mut_ptr().cast::<u8>().add(self.length).write(byte) };
    }

    /// The driver keeps the text of one call in one piece.
    fn print(&mut self) {
        let arguments = [self.as_c_string()];
        // SAFETY: the format takes one C string.
        unsafe { vprintf(c"%s".as_ptr().cast(), arguments.as_ptr().cast()) };
        self.length = 0;
    }
}

impl Write for Text {
    #[inline(never)]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // A zero would end the string.
        for byte in text.bytes().filter(|&byte| byte != 0) {
            if self.length == CAPACITY - 1 {
                match self.overflow {
                    Overflow::Print => self.print(),
                    Overflow::Truncate => return Err(fmt::Error),
                }
            }
            self.put(byte);
            self.length += 1;
        }
        Ok(())
    }
}

/// What `print!` and `println!` call.
#[inline(never)]
pub fn print_arguments(arguments: fmt::Arguments, ends_line: bool) {
    let mut text = Text::new(Overflow::Print);
    text.format(arguments);
    if ends_line {
        _ = text.write_str("\n");
    }
    text.print();
}
