//! Compiles launches, and keeps the kernels of those with lifted arguments for the plans to come.

use super::Gpu;
use super::context::Owned;
use super::driver::cluster;
use super::driver::module::Module;
use super::fuser::{self, Kernel};
use super::identity::{Identity, Key};
use crate::recipe::Launch;
use crate::{Error, Result};
use cust::sys::CUfunction;
use gpu_std::stage::Variable;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A kernel's parameters take at most 4 KiB on every driver that we run on.
pub const MOST_PARAMETERS: usize = 512;

/// A compiled kernel, and what one launch passes to it.
#[derive(Clone, Debug)]
pub struct Function {
    pub handle: CUfunction,
    pub parameters: Vec<Variable>,
    pub starts_early: bool,
    /// The words of the launch's lifted arguments.
    pub lifted: Vec<u64>,
    /// Its share of its module's PTX. That stands for the size of the code, which the driver does not tell.
    pub code_bytes: usize,
    _module: Arc<Owned<Module>>,
}

// SAFETY: the driver lets any thread launch a function, and the handle lives as long as the module.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}

/// The shared kernels of one card, from the most recently used.
#[derive(Debug, Default)]
pub struct Functions(Mutex<VecDeque<Shared>>);

/// A kernel, as the launch that first needed it calls it.
#[derive(Debug)]
struct Shared {
    key: Key,
    variables: Vec<Variable>,
    function: Function,
    /// Its share of all the code that the shared kernels of its module keep loaded.
    kept_bytes: usize,
}

impl Functions {
    /// One for each launch. Those that are not known are compiled side by side, and other threads do not
    /// wait meanwhile.
    pub fn get(&self, gpu: &Arc<Gpu>, launches: &[&Launch]) -> Result<Vec<Function>> {
        let identity = |launch: &&Launch| {
            Some(Identity::of(launch)).filter(|identity| !identity.lifted.values.is_empty())
        };
        let identities: Vec<_> = launches.iter().map(identity).collect();
        let key = |number: usize| identities[number].as_ref().map(|identity| &identity.key);
        let known = |identity: &Option<Identity>| self.touch(identity.as_ref()?);
        let mut functions: Vec<_> = identities.iter().map(known).collect();

        let is_first = |&number: &usize| {
            key(number).is_none() || (0..number).all(|earlier| key(earlier) != key(number))
        };
        let missing = (0..launches.len()).filter(|&number| functions[number].is_none());
        let missing: Vec<_> = missing.filter(is_first).collect();
        let compiled = compile(gpu, &Vec::from_iter(missing.iter().map(|&at| launches[at])))?;
        let module_bytes: usize = compiled.iter().map(|function| function.code_bytes).sum();
        let sharers = missing.iter().filter(|&&number| key(number).is_some()).count();
        for (number, function) in missing.into_iter().zip(compiled) {
            let Some(Identity { key, variables, .. }) = &identities[number] else {
                functions[number] = Some(function);
                continue;
            };
            let kept_bytes = module_bytes / sharers;
            let shared =
                Shared { key: key.clone(), variables: variables.clone(), function, kept_bytes };
            for (function, identity) in functions.iter_mut().zip(&identities) {
                let alike = identity.as_ref().filter(|identity| identity.key == shared.key);
                alike.into_iter().for_each(|alike| *function = Some(shared.called_by(alike)));
            }
            self.lock().push_front(shared);
        }
        Ok(functions.into_iter().flatten().collect())
    }

    /// Forgets the least recently used, until the code of the rest takes at most so many bytes.
    pub fn trim(&self, mut bytes: usize) {
        let mut shared = self.lock();
        let fits = |shared: &&Shared| {
            bytes.checked_sub(shared.kept_bytes).inspect(|&left| bytes = left).is_some()
        };
        let kept = shared.iter().take_while(fits).count();
        let evicted = shared.split_off(kept);
        // Freeing kernels waits for the card, so the lock goes first.
        drop((shared, evicted));
    }

    /// Finds a launch's kernel, and makes it the most recent.
    fn touch(&self, identity: &Identity) -> Option<Function> {
        let mut shared = self.lock();
        let position = shared.iter().position(|known| known.key == identity.key)?;
        let found = shared.remove(position)?;
        let function = found.called_by(identity);
        shared.push_front(found);
        Some(function)
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Shared>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Shared {
    /// For a launch with its key, which may have other arrays and tables in the same roles.
    fn called_by(&self, identity: &Identity) -> Function {
        let renamed = |parameter: &Variable| {
            let role = self.variables.iter().position(|variable| variable == parameter);
            role.map_or(*parameter, |role| identity.variables[role])
        };
        let parameters = self.function.parameters.iter().map(renamed).collect();
        Function { parameters, lifted: identity.lifted.values.clone(), ..self.function.clone() }
    }
}

/// As one module, whose functions have no lifted words yet.
fn compile(gpu: &Arc<Gpu>, launches: &[&Launch]) -> Result<Vec<Function>> {
    if launches.is_empty() {
        return Ok(Vec::new());
    }
    let fused = fuser::fuse_launches(launches)?;
    let code_bytes = fused.ptx.len().div_ceil(launches.len());
    let module = Owned::new(gpu, || Module::compile(&gpu.driver, &fused.ptx, launches.len()))?;
    let module = Arc::new(module);
    let function = |(Kernel { name, parameters, starts_early }, launch): (Kernel, &&Launch)| {
        if parameters.len() > MOST_PARAMETERS {
            let reason = "a kernel has at most 512 parameters";
            return Err(Error::ImpossibleLaunch { name: launch.name.clone(), reason });
        }
        let handle = module.function(&name, launch.shared_bytes)?;
        cluster::allow(handle, launch.cluster)?;
        Ok(Function {
            handle,
            parameters,
            starts_early,
            lifted: Vec::new(),
            code_bytes,
            _module: module.clone(),
        })
    };
    gpu.enter(|| fused.kernels.into_iter().zip(launches).map(function).collect())
}
