//! What a pipeline of cuFFT took, and what it is charged.

use serde::{Deserialize, Serialize};

/// A pipeline whose result was right.
#[derive(Deserialize, Serialize)]
pub struct Peer {
    pub name: String,
    pub error: f64,
    pub bill: Option<Bill>,
}

#[derive(Deserialize, Serialize)]
pub struct Bill {
    pub measured_ms: f64,
    /// Less whatever each kernel took beyond a copy of its bytes. A kernel that is slower than it
    /// could be thus does not flatter us.
    pub charged_ms: f64,
    pub steps: Vec<StepTime>,
}

#[derive(Deserialize, Serialize)]
pub struct StepTime {
    /// That of a kernel, or cuFFT with its setting.
    pub name: String,
    pub ms: f64,
    /// A kernel's time over that of a copy of its own bytes.
    pub copies: Option<f64>,
}

impl Bill {
    pub fn new(measured_ms: f64, steps: Vec<StepTime>) -> Self {
        let excess = |step: &StepTime| step.copies.map_or(0.0, |copies| step.ms - step.ms / copies);
        let waived: f64 = steps.iter().map(|step| excess(step).max(0.0)).sum();
        Self { measured_ms, charged_ms: measured_ms - waived, steps }
    }
}

#[test]
fn a_kernel_is_charged_no_more_than_a_copy_of_its_bytes() {
    let step = |ms, copies| StepTime { name: String::new(), ms, copies };
    let steps = vec![step(6.0, Some(3.0)), step(5.0, None), step(1.0, Some(0.5))];
    assert_eq!(Bill::new(12.0, steps).charged_ms, 2.0 + 5.0 + 1.0);
}
