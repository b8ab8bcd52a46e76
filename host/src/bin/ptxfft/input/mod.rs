//! A command's input.

mod array;
mod pipe;
mod stream;

pub use array::Array;
pub use stream::Stream;

use crate::Precision;
use crate::destination::keep_safe;
use crate::terminal::tell;
use anyhow::Result;
use signal_files::{About, Axes, Input, Reading};
use std::path::Path;

/// An input whose header has been read.
pub struct Opened {
    pub axes: Axes,
    input: Input,
}

impl Opened {
    pub fn new(path: &Path, reading: &Reading) -> Result<Self> {
        let (input, axes) = reading.open(path, &mut tell)?;
        Ok(Self { axes, input })
    }

    pub fn name(&self) -> &str {
        self.input.name()
    }

    /// That of a picture: the file's name without its folder.
    pub fn title(&self) -> String {
        Path::new(self.name()).file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub fn about(&self) -> &About {
        &self.input.about
    }

    pub fn precision(&self) -> Precision {
        if self.about().is_single() { Precision::F32 } else { Precision::F64 }
    }

    /// Refuses an output that would replace one of its files.
    pub fn keep_safe_from(&self, output: &Path) -> Result<()> {
        keep_safe(&self.input.files, output)
    }

    /// Reverses the order of the axes of an array.
    pub fn transpose(&mut self) {
        self.input.transpose();
    }

    /// Keeps at most so many samples.
    pub fn limit(&mut self, len: usize) -> Result<()> {
        self.input.cut(0, Some(len as u64))
    }
}
