//! Simulated shared memory, which holds nothing at the start of a block.

use super::fault::{Cause, check_access};
use super::races::{Clock, History};

const NAME: &str = "shared memory";

#[derive(Debug, Default)]
pub struct SharedMemory {
    bytes: Vec<u8>,
    history: History,
}

impl SharedMemory {
    pub fn new(bytes: usize) -> Self {
        Self { bytes: vec![0; bytes], history: History::new(NAME, bytes) }
    }

    pub fn forget(&mut self) {
        self.history.forget();
    }

    #[inline]
    pub fn read(&mut self, clock: &Clock, offset: i64, size: usize) -> Result<&[u8], Cause> {
        let range = check_access(NAME, self.bytes.len(), offset, size)?;
        if !self.history.was_written(range.clone())? {
            return Err(Cause::UnwrittenShared { offset: range.start });
        }
        self.history.read(clock, range.clone())?;
        Ok(&self.bytes[range])
    }

    #[inline]
    pub fn write(&mut self, clock: &Clock, offset: i64, data: &[u8]) -> Result<(), Cause> {
        let range = check_access(NAME, self.bytes.len(), offset, data.len())?;
        self.history.write(clock, range.clone())?;
        self.bytes[range].copy_from_slice(data);
        Ok(())
    }
}
