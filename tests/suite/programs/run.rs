//! Runs a case's plan so that a stray write shows.

use super::case::Case;
use super::storage::{Storage, with_number};
use bytemuck::{cast_slice, cast_slice_mut};
use fastrand::Rng;
use ptxfft::{Complex, Device, Plan, Real};
use std::ops::Range;

/// The bytes on each side of an array that must stay as they were.
const GUARD: usize = 1024;
/// What they hold, as does a new output. It makes a huge float, or NaN.
const BLANK: u8 = 0xfd;

/// One way to run a case.
#[derive(Clone, Copy, Debug, Default)]
pub struct Run {
    /// The items before this one are left out.
    pub first_item: usize,
    /// Whether outputs overwrite the inputs that they may.
    pub in_place: bool,
    /// Whether a GPU gets slices of the host, as the other devices always do.
    pub on_host: bool,
    /// It draws the arrays' alignments.
    pub seed: u64,
}

/// An array between two guards.
#[derive(Clone, PartialEq)]
struct Guarded {
    words: Vec<u128>,
    inside: Range<usize>,
}

/// The memory of a run.
#[derive(Clone)]
struct Memory {
    inputs: Vec<Guarded>,
    outputs: Vec<Guarded>,
    /// The output that each input lies in, if it does. They ascend.
    homes: Vec<Option<usize>>,
}

impl Run {
    /// The bytes of each output's elements, in C order. It checks that no other byte has changed.
    pub fn results<T: Real>(self, case: &Case, device: &Device, plan: &Plan<T>) -> Vec<Vec<u8>> {
        let (batch, plan) =
            (case.batch - self.first_item, plan.starting_at(self.first_item as u64));
        let before = self.memory(case);
        let mut after = before.clone();
        match device.card().is_some() && !self.on_host {
            true => after.run_on_card(case, device, &plan, batch),
            false => after.run_on_host(case, &plan),
        }
        assert!(after.inputs == before.inputs, "an input was changed by {self:?}");

        let outputs = case.outputs.iter().zip(after.outputs).zip(before.outputs);
        let results = outputs.map(|(((storage, id), mut after), before)| {
            let mut elements = Vec::new();
            for place in storage.places(batch) {
                elements.extend(&after.bytes()[place.clone()]);
                after.bytes_mut()[place.clone()].copy_from_slice(&before.bytes()[place]);
            }
            assert!(after == before, "{self:?} wrote beside the elements of node {id}");
            elements
        });
        results.collect()
    }

    fn memory(self, case: &Case) -> Memory {
        let (program, mut random) = (case.program(), Rng::with_seed(self.seed));
        let mut place = |storage: &Storage, batch: Vec<u8>| {
            let skipped = self.first_item * storage.pitch * storage.element_bytes();
            Guarded::new(&batch[skipped..], random.usize(..4) * storage.element_bytes())
        };
        let inputs: Vec<_> =
            case.inputs().map(|input| place(&input.storage, input.memory(case.batch))).collect();
        let blank =
            |(storage, _): &(Storage, _)| place(storage, vec![BLANK; storage.bytes(case.batch)]);
        let mut outputs: Vec<_> = case.outputs.iter().map(blank).collect();

        let (mut homes, mut free) = (Vec::new(), 0..outputs.len());
        for (number, input) in inputs.iter().enumerate() {
            let home = free.clone().find(|&to| self.in_place && program.runs_in_place(number, to));
            if let Some(output) = home {
                (outputs[output], free.start) = (input.clone(), output + 1);
            }
            homes.push(home);
        }
        Memory { inputs, outputs, homes }
    }
}

/// Evaluates an expression in which `$S` is the type of a storage's elements.
macro_rules! with_sample {
    ($storage:expr, $S:ident => $body:expr) => {
        with_number!($storage.format, N => if $storage.complex {
            type $S = Complex<N>;
            $body
        } else {
            type $S = N;
            $body
        })
    };
}

impl Memory {
    fn run_on_host<T: Real>(&mut self, case: &Case, plan: &Plan<T>) {
        let mut run = case.scalars().fold(plan.arguments(), |run, scalar| run.scalar(scalar));
        let mut inputs = case.inputs().zip(&self.inputs).zip(&self.homes).peekable();
        for (number, ((storage, _), output)) in
            case.outputs.iter().zip(&mut self.outputs).enumerate()
        {
            while let Some(((input, data), _)) = inputs.next_if(|(_, home)| home.is_none()) {
                run = with_sample!(input.storage, S => run.input(cast_slice::<_, S>(data.bytes())));
            }
            let is_in_place = inputs.next_if(|(_, home)| **home == Some(number)).is_some();
            run = with_sample!(storage, S => {
                let data = cast_slice_mut::<_, S>(output.bytes_mut());
                if is_in_place { run.in_place(data) } else { run.output(data) }
            });
        }
        for ((input, data), _) in inputs {
            run = with_sample!(input.storage, S => run.input(cast_slice::<_, S>(data.bytes())));
        }
        run.run().unwrap_or_else(|error| panic!("{error}"));
    }

    fn run_on_card<T: Real>(&mut self, case: &Case, device: &Device, plan: &Plan<T>, batch: usize) {
        let blank = Guarded::new(&vec![BLANK; plan.scratch_bytes(batch)], 0);
        let mut scratch = blank.clone();
        let mut arrays: Vec<_> =
            self.inputs.iter_mut().chain(&mut self.outputs).chain([&mut scratch]).collect();
        let upload = |array: &&mut Guarded| device.upload::<u8>(cast_slice(&array.words)).unwrap();
        let buffers: Vec<_> = arrays.iter().map(upload).collect();
        let address =
            |at: usize| buffers[at].device_address().unwrap() + arrays[at].inside.start as u64;

        let last = arrays.len() - 1;
        let outputs: Vec<_> = (self.homes.len()..last).map(address).collect();
        let homes = self.homes.iter().enumerate();
        let inputs: Vec<_> =
            homes.map(|(at, home)| home.map_or(address(at), |to| outputs[to])).collect();
        let (scalars, stream) = (Vec::from_iter(case.scalars()), std::ptr::null_mut());
        // SAFETY: each address has the whole batch in a buffer of its own, which outlives the downloads.
        unsafe {
            plan.enqueue_raw_arrays(stream, &inputs, &outputs, &scalars, Some(address(last)), batch)
        }
        .unwrap_or_else(|error| panic!("{error}"));

        for (buffer, array) in buffers.iter().zip(&mut arrays) {
            buffer.download(cast_slice_mut(&mut array.words)).unwrap();
        }
        scratch.bytes_mut().fill(BLANK);
        assert!(scratch == blank, "wrote beside the scratch");
    }
}

impl Guarded {
    /// The data starts `lead` bytes after an aligned address.
    fn new(data: &[u8], lead: usize) -> Self {
        let inside = GUARD + lead..GUARD + lead + data.len();
        let words = vec![u128::from_ne_bytes([BLANK; 16]); (inside.end + GUARD).div_ceil(16)];
        let mut guarded = Self { words, inside };
        guarded.bytes_mut().copy_from_slice(data);
        guarded
    }

    fn bytes(&self) -> &[u8] {
        &cast_slice(&self.words)[self.inside.clone()]
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut cast_slice_mut(&mut self.words)[self.inside.clone()]
    }
}
