//! Runs cases one after another, so that one that fails does not stop the others.

use super::session::Session;
use super::transform::{SMALL_BATCH_POINTS, Trial};
use super::{planning, signal, view};
use crate::cases::{Case, Precision};
use crate::data::noise::Noise;
use crate::message::tell;
use crate::options::Extra;
use crate::report::{Report, Row, table};
use crate::timing::host::Host;
use anyhow::{Result, anyhow, bail, ensure};
use ptxfft::Real;
use std::io::stdout;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The most points of an item without a GPU.
const LARGEST_SIMULATED: usize = 1 << 28;
/// The inverse and the textbook's many launches are simulated only up to this size of item.
const LARGEST_SIMULATED_EXTRA: usize = 1 << 18;

pub fn run(session: &Session, cases: &[Case], report: &mut Report) -> Result<()> {
    cases.chunk_by(|a, b| a.precision == b.precision).try_for_each(|cases| {
        match cases[0].precision {
            Precision::F32 => run_in::<f32>(session, cases, report),
            Precision::F64 => run_in::<f64>(session, cases, report),
        }
    })
}

fn run_in<T: Real>(session: &Session, cases: &[Case], report: &mut Report) -> Result<()> {
    let (mut noise, mut host) = (Noise::<T>::new(session.device), Host::default());
    for case in cases {
        let mut row = Row::new(case, case.batch_in(session.bytes))?;
        let attempt = AssertUnwindSafe(|| measure(session, case, &mut noise, &mut host, &mut row));
        let outcome = catch_unwind(attempt).unwrap_or_else(|_| Err(anyhow!("it panicked")));
        row.failure = outcome.as_ref().err().map(|error| format!("{error:#}"));
        let row = row.finished();
        table::row(&mut stdout(), session.options.detail(), &row)?;
        report.add(row);
        let file = session.json.filter(|json| json.is_file());
        file.map(|file| report.write(file)).transpose()?;
        if outcome.is_err() && session.device.stream().and_then(|new| new.synchronize()).is_err() {
            return start_again(case, file.is_some());
        }
    }
    Ok(())
}

fn measure<T: Real>(
    session: &Session,
    case: &Case,
    noise: &mut Noise<T>,
    host: &mut Host<T>,
    row: &mut Row,
) -> Result<()> {
    let Session { options, device, .. } = *session;
    let algorithm = options.algorithm;
    let timed = device.card().is_some();
    ensure!(
        timed || case.points() <= LARGEST_SIMULATED,
        "an item of over {LARGEST_SIMULATED} points takes too much memory to simulate; use a GPU"
    );
    if case.operation.is_signal() {
        return signal::measure(session, case, noise, row);
    } else if case.view.is_some() {
        return view::measure(session, case, noise, row);
    }
    let plan = planning::timed::<T>(session, case.problem(algorithm), row)?;

    let with_extras = timed || case.points() <= LARGEST_SIMULATED_EXTRA;
    let trial = Trial {
        device,
        case,
        plan: &plan,
        batch: if timed {
            row.batch
        } else {
            (SMALL_BATCH_POINTS / case.points()).clamp(1, row.batch)
        },
        timed,
        inverse: case.inverse(algorithm).filter(|_| with_extras),
        with_textbook: with_extras && options.wants_textbook_for(case),
    };
    trial.run(noise, row)?;

    if timed && options.wants(Extra::Transfers) {
        row.with_transfers_ms = Some(host.time_with_transfers(&plan, row.batch, noise)?);
    }
    if options.wants(Extra::Cpu) {
        let times = host.time_rustfft(case, row.batch, noise)?;
        (row.cpu_one_core_ms, row.cpu_all_cores_ms) = times.unzip();
    }
    Ok(())
}

/// After a kernel's fault, the driver refuses all work until the process ends. So a new process
/// takes this one's place, and resumes from the JSON file.
fn start_again(case: &Case, has_file: bool) -> Result<()> {
    tell(format_args!("{case} left the card unusable by this process"));
    #[cfg(unix)]
    if has_file {
        use std::os::unix::process::CommandExt;
        let mut command = std::process::Command::new(std::env::current_exe()?);
        let arguments = std::env::args_os().skip(1).filter(|argument| argument != "--resume");
        command.args(arguments).arg("--resume");
        return Err(anyhow!(command.exec()).context("cannot start again"));
    }
    match has_file {
        true => bail!("run the same command with --resume for the remaining cases"),
        false => bail!("with --json FILE, the benchmark can go on after such a fault"),
    }
}
