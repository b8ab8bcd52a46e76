//! Where a report was made, apart from the card.

use ptxfft::{Device, Driver};
use serde::{Deserialize, Serialize};
use std::env::consts::{ARCH, OS};
use std::process::Command;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

#[derive(Deserialize, PartialEq, Serialize)]
pub struct Machine {
    pub processor: String,
    /// Such as "Linux (Debian GNU/Linux 13), kernel 6.12.0, x86_64".
    pub system: String,
    /// Such as "580.65.06, CUDA 13.0", if a card was timed.
    pub driver: Option<String>,
}

impl Machine {
    pub fn new(device: &Device) -> Self {
        let cpus = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
        let system = System::new_with_specifics(cpus).ok();
        let brand = system.as_ref().and_then(|system| Some(system.cpus().first()?.brand().trim()));
        let name = System::long_os_version().unwrap_or(OS.into());
        let kernel = System::kernel_version().unwrap_or("unknown".into());
        Self {
            processor: brand.filter(|brand| !brand.is_empty()).unwrap_or(ARCH).into(),
            system: format!("{name}, kernel {kernel}, {ARCH}"),
            driver: device.card().and_then(|_| driver()),
        }
    }
}

fn driver() -> Option<String> {
    let (major, minor) = Driver::start().ok()?.cuda_version;
    let release = release().map(|release| release + ", ").unwrap_or_default();
    Some(format!("{release}CUDA {major}.{minor}"))
}

/// CUDA does not tell the driver's own version.
fn release() -> Option<String> {
    let query = ["--query-gpu=driver_version", "--format=csv,noheader"];
    let answer = Command::new("nvidia-smi").args(query).output().ok()?;
    let text = String::from_utf8(answer.stdout).ok().filter(|_| answer.status.success())?;
    Some(text.lines().next()?.trim().to_owned())
}
