//! Runs a plan so that a stray read or write shows.
//!
//! Data is plain reals here, whichever elements the plan has. A complex value is two of them.

use super::{real_noise, real_poison, same_bits};
use bytemuck::{cast_slice, cast_slice_mut};
use ptxfft::{Complex, Device, Plan, Real, Result};

/// The reals on each side of an output that must stay as they were: an odd number of complex values.
const GUARD: usize = 4098;

/// Where the data of a run lies.
#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    pub in_place: bool,
    /// Whether a real input, and a real output, start between two complex values.
    pub misaligned: [bool; 2],
}

/// [`run_placed`], for complex data.
pub fn run_guarded<T: Real>(
    device: &Device,
    plan: &Plan<T>,
    input: &[Complex<T>],
    in_place: bool,
) -> Vec<Complex<T>> {
    let placement = Placement { in_place, ..Placement::default() };
    cast_slice(&run_placed(device, plan, cast_slice(input), placement)).to_vec()
}

/// Runs a plan with a poisoned output and scratch, each between guards. Checks that the guards and the
/// input are intact.
pub fn run_placed<T: Real>(
    device: &Device,
    plan: &Plan<T>,
    input: &[T],
    Placement { in_place, misaligned }: Placement,
) -> Vec<T> {
    let (from, to) = (plan.input(), plan.output());
    let batch = from.batch_in(input.len() / from.parts()).unwrap();
    let [input_lead, output_lead] = [misaligned[0] && !from.complex, misaligned[1] && !to.complex];
    let source = [&real_poison(input_lead.into()), input].concat();
    let blank = if in_place { input.to_vec() } else { real_poison(to.len_of(batch) * to.parts()) };
    let mut target = Guarded::new(&blank, output_lead);

    if device.card().is_some() {
        let mut scratch =
            Guarded::new(&real_poison::<T>(plan.scratch_bytes(batch) / size_of::<T>()), false);
        let buffers =
            [&source, &target.whole, &scratch.whole].map(|data| device.upload(data).unwrap());
        let starts = [input_lead.into(), target.start, scratch.start];
        let [from, to, scratch_at] = std::array::from_fn(|index| {
            buffers[index].device_address().unwrap() + (starts[index] * size_of::<T>()) as u64
        });
        let from = if in_place { to } else { from };
        // SAFETY: each address has the whole batch, and the buffers outlive the downloads.
        unsafe { plan.enqueue_raw(std::ptr::null_mut(), from, to, Some(scratch_at), batch) }
            .unwrap_or_else(|error| panic!("{error}"));
        assert!(same_bits(&buffers[0].to_vec().unwrap(), &source), "the input was changed");
        buffers[1].download(&mut target.whole).unwrap();
        buffers[2].download(&mut scratch.whole).unwrap();
        scratch.check_guards("scratch");
    } else {
        // The simulator poisons scratch itself, and stops at a write to the input.
        let source = (!in_place).then(|| &source[input_lead.into()..]);
        run_slices(plan, source, target.inside()).unwrap_or_else(|error| panic!("{error}"));
    }
    target.check_guards("the output");
    target.inside().to_vec()
}

/// `run`, or `run_in_place` if there is no input, with the elements that the plan has.
pub fn run_slices<T: Real>(plan: &Plan<T>, input: Option<&[T]>, output: &mut [T]) -> Result<()> {
    let complex = cast_slice::<T, Complex<T>>;
    let complex_mut = cast_slice_mut::<T, Complex<T>>;
    match (input, plan.input().complex, plan.output().complex) {
        (None, _, false) => plan.run_in_place(output),
        (None, _, true) => plan.run_in_place(complex_mut(output)),
        (Some(input), false, false) => plan.run(input, output),
        (Some(input), false, true) => plan.run(input, complex_mut(output)),
        (Some(input), true, false) => plan.run(complex(input), output),
        (Some(input), true, true) => plan.run(complex(input), complex_mut(output)),
    }
}

/// Data between two guards.
struct Guarded<T> {
    whole: Vec<T>,
    start: usize,
}

impl<T: Real> Guarded<T> {
    fn new(data: &[T], misaligned: bool) -> Self {
        let start = GUARD + usize::from(misaligned);
        Self { whole: [&Self::guard(start), data, &Self::guard(GUARD)].concat(), start }
    }

    fn guard(len: usize) -> Vec<T> {
        real_noise(len, 99)
    }

    fn inside(&mut self) -> &mut [T] {
        let end = self.whole.len() - GUARD;
        &mut self.whole[self.start..end]
    }

    fn check_guards(&self, name: &str) {
        let (before, after) = (&self.whole[..self.start], &self.whole[self.whole.len() - GUARD..]);
        assert!(same_bits(before, &Self::guard(self.start)), "wrote before {name}");
        assert!(same_bits(after, &Self::guard(GUARD)), "wrote past {name}");
    }
}
