//! Calls of cuFFT with kernels between them, and the time that they are charged.
//!
//! Its buffers are of `f32`, whatever they hold. Without a GPU the kernels run in the simulator and
//! rustfft takes cuFFT's place, so that a pipeline is checked there too.

use super::bill::{Bill, StepTime};
use super::cufft::{self, Job, Setting};
use crate::data::numbers;
use crate::timing::contender::{RUNS, Timed, WARM_UP, turn};
use crate::timing::median::median_ms;
use anyhow::{Context, Result, ensure};
use ptxfft::recipe::Recipe;
use ptxfft::{Buffer, Device, DeviceChoice, Extent, Plan, Stream};
use std::time::Duration;

/// The numbers in the 16 bytes that a kernel moves at once. A buffer has a whole number of these units.
pub const UNIT: usize = 4;

/// A pipeline as plain data. Each step reads what the one before wrote.
pub struct Design {
    /// What sets it apart from the others for its case, such as "blocks of 4096".
    pub name: String,
    pub steps: Vec<Step>,
}

pub enum Step {
    Transform(Job),
    Kernel(Kernel),
}

/// Launches that stay within one item of their recipe's extents, which count real numbers.
pub struct Kernel {
    pub name: &'static str,
    pub recipe: Recipe,
    /// The least that it must read and write.
    pub bytes: usize,
}

/// The setting of a pipeline's forward transform, and that of its inverse.
pub type Settings = [Setting; 2];

impl Design {
    /// Each choice from these settings that gives other plans.
    pub fn choices(&self, settings: &[Setting]) -> Vec<Settings> {
        let has_inverse =
            self.steps.iter().any(|step| matches!(step, Step::Transform(job) if job.inverse));
        let pairs = settings.iter().flat_map(|&a| settings.iter().map(move |&b| [a, b]));
        pairs.filter(|[forward, inverse]| has_inverse || forward == inverse).collect()
    }
}

impl Step {
    /// The numbers of its input, and of its output.
    fn lens(&self) -> [usize; 2] {
        match self {
            Self::Transform(job) => job.numbers(),
            Self::Kernel(Kernel { recipe, .. }) => [recipe.inputs[0].span, recipe.outputs[0].span],
        }
    }
}

enum Work<'a> {
    Cufft(cufft::Plan<'a>),
    Rustfft(Plan<f32>, [usize; 2]),
    Kernel(Plan<f32>),
}

/// A design whose steps have been planned.
pub struct Planned<'a> {
    design: &'a Design,
    settings: Settings,
    work: Vec<Work<'a>>,
    /// The length of the buffer before each step, and of the last one's output.
    lens: Vec<usize>,
}

impl<'a> Planned<'a> {
    pub fn new(
        device: &'a Device,
        stream: &'a Stream,
        design: &'a Design,
        settings: Settings,
    ) -> Result<Self> {
        let mut lens = vec![0; design.steps.len() + 1];
        for (number, step) in design.steps.iter().enumerate() {
            for (len, needed) in lens[number..].iter_mut().zip(step.lens()) {
                *len = needed.next_multiple_of(UNIT).max(*len);
            }
        }
        ensure!(lens.iter().all(|len| len / UNIT < 1 << 31), "its kernels index with 31 bits");
        let plan = |(step, lens): (&Step, &[usize])| match step {
            Step::Transform(job) if device.card().is_some() => {
                let plan =
                    cufft::Plan::new(device, stream, job, settings[usize::from(job.inverse)])?;
                Ok(Work::Cufft(plan.context("it has no plan")?))
            }
            Step::Transform(job) => {
                let plan = Plan::new(&Device::open(DeviceChoice::Cpu)?, job.as_one_item())?;
                Ok(Work::Rustfft(plan, job.numbers()))
            }
            Step::Kernel(kernel) => {
                let [input, output] = [lens[0], lens[1]].map(|len| Extent::dense(len, false));
                let recipe =
                    Recipe { inputs: vec![input], outputs: vec![output], ..kernel.recipe.clone() };
                // SAFETY: it only ever runs on one item, which its launches stay within. The tests of
                // the command run each design in the simulator.
                Ok(Work::Kernel(unsafe { Plan::from_recipe(device, recipe) }?))
            }
        };
        let work = design.steps.iter().zip(lens.windows(2)).map(plan).collect::<Result<_>>()?;
        Ok(Self { design, settings, work, lens })
    }

    /// The numbers that its input must have. Those past the workload's own reach no result.
    pub fn input_len(&self) -> usize {
        self.lens[0]
    }

    pub fn with_input(self, device: &Device, input: Buffer<f32>) -> Result<Pipeline<'a>> {
        ensure!(input.len() == self.input_len(), "the input does not fit the pipeline");
        let others = self.lens[1..].iter().map(|&len| device.zeros(len));
        let buffers = std::iter::once(Ok(input)).chain(others).collect::<ptxfft::Result<_>>()?;
        let step_times = vec![Vec::new(); self.work.len()];
        Ok(Pipeline {
            design: self.design,
            settings: self.settings,
            work: self.work,
            buffers,
            times: Vec::new(),
            step_times,
        })
    }
}

pub struct Pipeline<'a> {
    design: &'a Design,
    settings: Settings,
    work: Vec<Work<'a>>,
    buffers: Vec<Buffer<f32>>,
    times: Vec<Duration>,
    step_times: Vec<Vec<Duration>>,
}

impl Pipeline<'_> {
    pub fn enqueue(&mut self, stream: &Stream) -> Result<()> {
        (0..self.work.len()).try_for_each(|step| self.enqueue_step(stream, step))
    }

    fn enqueue_step(&mut self, stream: &Stream, step: usize) -> Result<()> {
        let [input, output] = self.buffers.get_disjoint_mut([step, step + 1])?;
        match self.work[step] {
            Work::Cufft(ref plan) => plan.enqueue(input, output),
            Work::Kernel(ref plan) => Ok(plan.enqueue(stream, &*input, output)?),
            Work::Rustfft(ref plan, [input_len, output_len]) => {
                let mut result = output.to_vec()?;
                numbers::run(plan, &input.to_vec()?[..input_len], &mut result[..output_len])?;
                Ok(output.upload(&result)?)
            }
        }
    }

    pub fn output(&self) -> &Buffer<f32> {
        &self.buffers[self.work.len()]
    }

    /// Call this once it has been timed. A copy takes `ms_per_byte`, counting those read and written.
    pub fn bill(&self, ms_per_byte: f64) -> Bill {
        let step_time = |(step, times): (&Step, &Vec<Duration>)| {
            let ms = median_ms(times.clone());
            let (name, copies) = match step {
                Step::Transform(job) => (self.settings[usize::from(job.inverse)].to_string(), None),
                Step::Kernel(kernel) => {
                    (kernel.name.into(), Some(ms / ms_per_byte / kernel.bytes as f64))
                }
            };
            StepTime { name, ms, copies }
        };
        let steps = self.design.steps.iter().zip(&self.step_times).map(step_time).collect();
        Bill::new(median_ms(self.times.clone()), steps)
    }
}

impl Timed for Pipeline<'_> {
    /// Times whole runs, and then runs with an event after each step.
    fn take_turn(&mut self, stream: &Stream) -> Result<()> {
        let times = turn(stream, || self.enqueue(stream))?;
        self.times.extend(times);

        let (steps, mut queued) = (self.work.len(), 0);
        let times = stream.time((WARM_UP + RUNS) * steps, || {
            queued += 1;
            self.enqueue_step(stream, (queued - 1) % steps)
        })?;
        for (number, &time) in times.iter().enumerate().skip(WARM_UP * steps) {
            self.step_times[number % steps].push(time);
        }
        Ok(())
    }
}
