//! `ptxfft doctor`: says what this machine can run, and what to do about what it cannot.

use anyhow::{Result, ensure};
use ptxfft::{Device, DeviceChoice, Driver};
use ptxfft_bench::{cufft_version, error_on};
use std::io::{Write, stdout};

/// Mixed radices, twiddles, shared memory and both ways of dealing butterflies, in one kernel.
const TRIAL: &str = "c2c:f32:48x60";

/// Fails if a GPU is there and does not work, or if `choice` asks for one that is not there.
pub fn run(choice: DeviceChoice) -> Result<()> {
    let mut healthy = true;
    match Driver::start() {
        Ok(driver) => {
            let (major, minor) = driver.cuda_version;
            writeln!(stdout(), "driver: supports CUDA {major}.{minor}")?;
            for index in 0..driver.cards {
                let card = driver.card(index)?;
                let (major, minor) = card.capability;
                let gibibytes = card.memory as f64 / f64::from(1 << 30);
                writeln!(
                    stdout(),
                    "gpu:{index}: {}, compute capability {major}.{minor}, {gibibytes:.0} GiB",
                    card.name
                )?;
                healthy &= trial(DeviceChoice::Gpu(index))?;
            }
            match cufft_version() {
                Some(version) => {
                    writeln!(stdout(), "cuFFT: {version}, which only the benchmark uses")?
                }
                None => writeln!(
                    stdout(),
                    "cuFFT: not found, so the benchmark will leave its column empty"
                )?,
            }
        }
        Err(error) => {
            writeln!(stdout(), "gpu: {error}")?;
            healthy &= error.is_absence();
        }
    }
    writeln!(stdout(), "cpu: rustfft on {} threads", rayon::current_num_threads())?;
    healthy &= trial(DeviceChoice::Cpu)?;
    writeln!(stdout(), "sim: the GPU kernels, simulated on the CPU")?;
    healthy &= trial(DeviceChoice::Simulator)?;

    ensure!(healthy, "a device does not work; the lines above say what to do");
    writeln!(stdout(), "in use: {}", Device::open(choice)?)?;
    Ok(())
}

fn trial(choice: DeviceChoice) -> Result<bool> {
    let attempt = || {
        let case = TRIAL.parse()?;
        let error = error_on(&Device::open(choice.clone())?, &case)?;
        ensure!(
            error <= case.error_limit(),
            "{TRIAL} came out wrong, with an error of {error:.1e}; use another device, and report this"
        );
        Ok(error)
    };
    let outcome = attempt();
    match &outcome {
        Ok(error) => writeln!(stdout(), "  ok: {TRIAL} has an error of {error:.1e}")?,
        Err(error) => writeln!(stdout(), "  failed: {error:#}")?,
    }
    Ok(outcome.is_ok())
}
