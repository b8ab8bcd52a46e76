//! The modules of users' own kernels that a card has loaded.
//!
//! Each PTX is a static, so they are few, and stay until the card is closed. All the kernels of one PTX share
//! its statics.

use super::driver::capture;
use super::driver::module::Module;
use crate::{Driver, Error, Result};
use cust::sys::CUfunction;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Mutex, PoisonError};

/// By the address of their PTX. Use it and drop it with the card's context current.
#[derive(Debug, Default)]
pub struct Loaded(Mutex<HashMap<usize, (Module, Kernels)>>);

/// By the name of their entry point.
type Kernels = HashMap<&'static str, Kernel>;

#[derive(Debug)]
struct Kernel {
    function: usize,
    parameter_sizes: Vec<usize>,
    /// The most dynamic shared memory that it has been allowed.
    shared_bytes: u32,
}

impl Loaded {
    /// A kernel whose parameters have these sizes, and whose blocks may have so much shared memory.
    pub fn function(
        &self,
        driver: &Driver,
        (ptx, entry): (&'static str, &'static str),
        sizes: Vec<usize>,
        shared_bytes: u32,
    ) -> Result<CUfunction> {
        if ptx.is_empty() {
            return Err(Error::NoPtx(entry));
        }
        let mut modules = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (module, kernels) = match modules.entry(ptx.as_ptr().addr()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert((capture::aside(|| Module::compile(driver, ptx, 1))?, HashMap::new()))
            }
        };
        if kernels.get(entry).is_none_or(|kernel| kernel.shared_bytes < shared_bytes) {
            stage_ptx::check_stands_alone(ptx, entry)?;
            let parameter_sizes = stage_ptx::parameter_sizes(ptx, entry)?;
            let function =
                capture::aside(|| module.function(entry, shared_bytes))?.expose_provenance();
            kernels.insert(entry, Kernel { function, parameter_sizes, shared_bytes });
        }
        let Kernel { function, parameter_sizes, .. } = &kernels[entry];
        if *parameter_sizes != sizes {
            return Err(Error::StaleKernel {
                kernel: entry,
                declared: sizes,
                compiled: parameter_sizes.clone(),
            });
        }
        Ok(std::ptr::with_exposed_provenance_mut(*function))
    }
}
