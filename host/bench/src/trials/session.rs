//! What all the cases of a run share.

use crate::options::Options;
use ptxfft::Device;
use ptxfft::planner::Limits;
use signal_files::Output;

pub struct Session<'a> {
    pub options: &'a Options,
    pub device: &'a Device,
    pub limits: Limits,
    /// The size of a batch.
    pub bytes: usize,
    pub json: Option<&'a Output>,
}
