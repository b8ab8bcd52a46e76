//! Transforms of lines that lie end to end, and chains of them.

use crate::scratch::Scratch;
use crate::{Number, Result, Stop};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use multiversion::multiversion;
use std::marker::PhantomData;

/// A chain takes so many bytes through all its steps at a time, unless one line is longer. Three times as many fit L1.
const BLOCK_BYTES: usize = 8 << 10;

/// A one-dimensional transform. No line affects another, or the order of its arithmetic.
pub trait Line<T>: Send + Sync {
    /// The real numbers in a line of the input, and in one of the output.
    fn lens(&self) -> [usize; 2];

    /// Transforms lines that lie end to end, in place if there is no `input`.
    fn run(&self, input: Option<&[T]>, output: &mut [T], stop: Stop) -> Result<()>;
}

/// Transforms that follow each other. One may take a line of the one before as several of its own.
pub type Steps<T> = Vec<Box<dyn Line<T>>>;

/// Some steps as one, for lines of so many real numbers.
pub fn chain<T: Number>(len: usize, mut steps: Steps<T>) -> Box<dyn Line<T>> {
    if steps.len() == 1 {
        return steps.remove(0);
    }
    let mut lens = vec![len];
    for [from, to] in steps.iter().map(|step| step.lens()) {
        lens.push(lens[lens.len() - 1] / from * to);
    }
    let longest = lens[1..steps.len()].iter().copied().fold(1, usize::max);
    let block = (BLOCK_BYTES / (longest * size_of::<T>())).max(1);
    Box::new(Chain { steps, lens, longest, block })
}

struct Chain<T> {
    steps: Steps<T>,
    /// Those of a line before each step, and after the last.
    lens: Vec<usize>,
    /// The most of them between two steps.
    longest: usize,
    /// The lines that it takes at a time.
    block: usize,
}

impl<T: Number> Line<T> for Chain<T> {
    fn lens(&self) -> [usize; 2] {
        [self.lens[0], self.lens[self.steps.len()]]
    }

    fn run(&self, input: Option<&[T]>, output: &mut [T], stop: Stop) -> Result<()> {
        let ([input_len, output_len], last) = (self.lens(), self.steps.len() - 1);
        let room = self.longest * self.block.min(output.len() / output_len);
        let mut scratch = Scratch::new(room * last.min(2))?;
        for (number, output) in output.chunks_mut(self.block * output_len).enumerate() {
            let (count, (mut held, mut spare)) =
                (output.len() / output_len, scratch.split_at_mut(room));
            let own =
                input.map(|input| &input[number * self.block * input_len..][..count * input_len]);
            self.steps[0].run(own.or(Some(output)), &mut held[..count * self.lens[1]], stop)?;
            for step in 1..last {
                let [from, to] = [step, step + 1].map(|step| count * self.lens[step]);
                self.steps[step].run(Some(&held[..from]), &mut spare[..to], stop)?;
                (held, spare) = (spare, held);
            }
            self.steps[last].run(Some(&held[..count * self.lens[last]]), output, stop)?;
        }
        Ok(())
    }
}

/// A step of a chain that makes so many elements `O` of so many elements `I`, a line at a time. Its loops are
/// vectorised if `work` is always inlined.
pub fn pass<T: Number, I: Pod, O: Pod>(
    lens: [usize; 2],
    work: impl Fn(&[I], &mut [O]) + Send + Sync + 'static,
) -> Box<dyn Line<T>> {
    Box::new(Pass { lens, work, elements: PhantomData })
}

struct Pass<F, I, O> {
    lens: [usize; 2],
    work: F,
    elements: PhantomData<fn(I, O)>,
}

impl<T: Number, F: Fn(&[I], &mut [O]) + Send + Sync, I: Pod, O: Pod> Line<T> for Pass<F, I, O> {
    fn lens(&self) -> [usize; 2] {
        [self.lens[0] * size_of::<I>(), self.lens[1] * size_of::<O>()]
            .map(|bytes| bytes / size_of::<T>())
    }

    fn run(&self, input: Option<&[T]>, output: &mut [T], _: Stop) -> Result<()> {
        let input = input.expect("a chain gives each step an input");
        for_each_line(self.lens, cast_slice(input), cast_slice_mut(output), &self.work);
        Ok(())
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn for_each_line<I, O, F: Fn(&[I], &mut [O])>(
    lens: [usize; 2],
    input: &[I],
    output: &mut [O],
    work: &F,
) {
    for line in 0..output.len() / lens[1] {
        work(&input[line * lens[0]..][..lens[0]], &mut output[line * lens[1]..][..lens[1]]);
    }
}
