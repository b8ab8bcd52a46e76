//! `--plan-only`: plans the cases, and runs nothing.

use super::planning::{time, timed};
use super::session::Session;
use super::signal;
use crate::cases::{Case, Precision, Workload};
use crate::peers::cufft::{self, Setting};
use crate::report::{Report, Row, table};
use anyhow::{Result, ensure};
use ptxfft::{Algorithm, Plan, Real};
use std::io::{Write, stdout};

/// Makes every plan that a run of these cases would, and prints the time of each case's own. For a
/// JSON file it makes only their own, and times their parts.
pub fn plan_only(session: &Session, cases: &[Case], report: &mut Report) -> Result<()> {
    for case in cases {
        let mut row = Row::new(case, case.batch_in(session.bytes))?;
        let outcome = match case.precision {
            Precision::F32 => plan::<f32>(session, case, &mut row),
            Precision::F64 => plan::<f64>(session, case, &mut row),
        };
        match outcome {
            Ok(Some(ms)) => writeln!(stdout(), "{case:24} planned in {ms:.0} ms")?,
            Ok(None) => writeln!(stdout(), "{case:24} planned")?,
            Err(error) => {
                writeln!(stdout(), "{case:24} FAILED: {error:#}")?;
                row.failure = Some(format!("{error:#}"));
            }
        }
        report.add(row);
    }
    report.complete = true;
    session.json.map(|json| report.write(json)).transpose()?;
    table::planning(&mut stdout(), &report.planning)?;
    let failed = report.cases.iter().filter(|row| row.failure.is_some());
    let failed: Vec<_> = failed.map(|row| &row.case[..]).collect();
    ensure!(failed.is_empty(), "no plans for {}", failed.join(", "));
    Ok(())
}

fn plan<T: Real>(session: &Session, case: &Case, row: &mut Row) -> Result<Option<f64>> {
    let Session { options, device, bytes, .. } = *session;
    let workload = case.operation.is_signal().then(|| case.workload(case.points_in(bytes)));
    let workload = workload.transpose()?;
    let own = match &workload {
        Some(workload) => workload.problem()?,
        None => case.viewed(row.batch).map_or_else(|| case.problem(options.algorithm), Into::into),
    };
    row.batch = workload.as_ref().map_or(row.batch, Workload::batch);
    if session.json.is_some() {
        return timed::<T>(session, own, row).map(|_| row.plan_ms);
    }
    let (plan, ms) = time(|| Plan::<T>::new(device, own))?;
    plan.prepare(row.batch)?;
    if let Some(workload) = workload {
        signal::plan_others::<T>(device, case, &workload)?;
    }
    let textbook = options.wants_textbook_for(case).then(|| case.problem(Algorithm::Radix2));
    let others = case.inverse(options.algorithm).into_iter().chain(textbook);
    for problem in others.filter(|_| case.view.is_none()) {
        Plan::<T>::new(device, problem)?.prepare(row.batch)?;
    }
    if let Some(job) = device.card().and_then(|_| cufft::Job::of(case, case.batch_in(bytes))) {
        let stream = device.stream()?;
        for setting in Setting::ALL {
            _ = cufft::Plan::new(device, &stream, &job, setting)
                .inspect_err(|error| setting.leave_out(case, error));
        }
    }
    Ok(Some(ms))
}
