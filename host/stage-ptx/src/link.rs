//! Writes modules that the driver can load.

use crate::names::Carried;
use crate::{Entry, Error, Item, Kind, Module, Steady};
use rustc_hash::FxHashSet;
use std::fmt::Write;

/// The least version of PTX that we declare. Driver 520 is the first to accept it.
const VERSION: u32 = 78;
/// The first compute capability with clusters.
pub const CLUSTER_TARGET: u32 = 90;
/// The version that their barriers need. Driver 525 is the first to accept it.
const CLUSTER_VERSION: u32 = 80;

/// Between these two lines are entry points that the driver must not see, but the fuser does.
pub const HIDE: &str = "/* Stages that run only when they are fused:";
pub const SHOW: &str = "*/";

/// All of a module that comes before its entry points. An item that is listed twice is written once.
pub fn preamble(version: u32, target: u32, items: &[Item]) -> String {
    let version = version.max(if target >= CLUSTER_TARGET { CLUSTER_VERSION } else { VERSION });
    let (major, minor, shared) = (version / 10, version % 10, Steady::SharedMemory.name());
    let mut ptx = format!(".version {major}.{minor}\n.target sm_{target}\n.address_size 64\n");
    _ = writeln!(ptx, ".extern .shared .align 16 .b8 {shared}[];");

    let mut seen = FxHashSet::default();
    let items: Vec<_> = items.iter().filter(|item| seen.insert(item.name)).collect();
    let of_kind = |kind| items.iter().filter(move |item| item.kind == kind).map(|item| item.text);
    // A static may point at a function that uses it, so functions are declared first and defined last.
    let prototypes = of_kind(Kind::Function).filter_map(|text| text.split_once("\n{"));
    prototypes.for_each(|(prototype, _)| _ = writeln!(ptx, "{prototype};"));
    of_kind(Kind::External)
        .chain(of_kind(Kind::Static))
        .for_each(|text| _ = writeln!(ptx, "{text}"));
    ptx.extend(of_kind(Kind::Function).map(unfused));
    ptx
}

/// Refuses an entry point that a [loadable](Module::loadable) file hides from the driver.
pub fn check_stands_alone(ptx: &str, entry: &str) -> Result<(), Error> {
    let hidden = Module::parse(ptx.split_once(HIDE).map_or("", |(_, hidden)| hidden))?;
    let feature = hidden.entry(entry).ok().and_then(|stage| stage.fused_feature());
    feature.map_or(Ok(()), |feature| {
        Err(Error::NeedsFusing { stage: entry.into(), feature: feature.into() })
    })
}

impl Module<'_> {
    /// A complete module of every entry point that can stand alone. The others are in a comment,
    /// where [`parse`](Self::parse) still finds them.
    pub fn loadable(&self) -> String {
        let (stages, kernels): (Vec<&Entry>, _) =
            self.entries.iter().partition(|entry| entry.needs_fusing());
        let mut ptx = preamble(self.version, self.target, &self.reached(&self.entries));
        ptx.extend(kernels.iter().map(|kernel| unfused(kernel.text)));
        if !stages.is_empty() {
            _ = writeln!(ptx, "\n{HIDE}");
            stages.iter().for_each(|stage| _ = writeln!(ptx, "\n{}", stage.text));
            _ = writeln!(ptx, "{SHOW}");
        }
        ptx
    }
}

/// Code that is not fused has no register with the address of shared memory, and takes it by name.
fn unfused(text: &str) -> String {
    format!("\n{}\n", text.replace(Carried::SHARED.name, Steady::SharedMemory.name()))
}
