//! Transforms that are too long for a block. Each factor of the length takes a sweep, whose lines are
//! strands of the whole. The twiddles between sweeps ride on a load or a store.

use super::Sweep;
use super::bluestein;
use super::factors::Factor;
use super::leg::{End, Leg};
use super::line::Line;
use super::piece::{Part, Piece};
use super::port::{Digit, Port};
use gpu_kernels::layout::Strands;

/// Where the values stay between sweeps: as complex elements, or as pairs of real ones.
pub struct Stay {
    pub port: Port,
    pub complex: bool,
}

/// Decimation in time. The first sweep stores each strand's transform in one piece, at the place that
/// its number has with the digits reversed. The others then work in place, and end in natural order.
pub fn split(
    line: &Line,
    [source, target]: &[Port; 2],
    stay: &Stay,
    factors: &[Factor],
) -> Vec<Sweep> {
    let lengths: Vec<u32> = factors.iter().map(|factor| factor.length).collect();
    let done = |number: usize| lengths[..number].iter().product::<u32>();
    let sweep = |(number, &Factor { length, padded }): (usize, &Factor)| {
        if number == 0 {
            let (port, strands) = interleaved(source, line.length / length);
            let later =
                (1..lengths.len()).rev().map(|later| stay.digit(lengths[later], done(later)));
            let leg =
                line.open(padded, strands).dft(length, [length; 2]).store(stay.end(length, 1));
            return Sweep::of_lines(port, leg, stay.port.cut(later));
        }
        let (port, end) = stay.strands(done(number), length, line.length);
        let (last_port, strands) = interleaved(target, done(number));
        let leg = Leg::new(padded, end).twist(strands, length).dft(length, [length; 2]);
        match number + 1 == factors.len() {
            true => Sweep::of_lines(port, line.close(leg, strands), last_port),
            false => Sweep::of_lines(port.clone(), leg, port),
        }
    };
    factors.iter().enumerate().map(sweep).collect()
}

/// Bluestein's algorithm, padded to the product of `lengths`. Its convolution needs no order, so
/// sweeps in place go down to rows by decimation in frequency, and come back the same way. The
/// rows take their last forward step, the filter and their first step back in one launch.
pub fn chirped(
    line: &Line,
    [source, target]: &[Port; 2],
    stay: &Stay,
    lengths: &[u32],
) -> Vec<Sweep> {
    let live @ [inputs, outputs] = line.live();
    let [chirp, filter] = bluestein::tables(line.length, live, lengths.to_vec());
    let (padded, apart) = (lengths.iter().product::<u32>(), source.apart());
    let (mut down, mut back) = (Vec::new(), Vec::new());
    let mut count = padded;
    for (number, &length) in lengths.iter().enumerate() {
        count /= length;
        let (port, end) = stay.strands(count, length, padded);
        let (leg, strands) = (Leg::new(length, end.clone()), Strands::interleaved(apart, count));
        let in_place = |leg| Sweep::of_lines(port.clone(), leg, port.clone());
        if number == 0 {
            let first = line.open(length, strands).multiply(&chirp, strands, Some(inputs));
            let first = first.fft().twist(strands, length).store(end);
            down.push(Sweep::of_lines(interleaved(source, count).0, first, port.clone()));
            let last = leg.twist(strands, length).fft().conjugate();
            let last = line.close(last.multiply(&chirp, strands, Some(outputs)), strands);
            back.push(Sweep::of_lines(port, last, interleaved(target, count).0));
        } else if number + 1 < lengths.len() {
            down.push(in_place(leg.clone().fft().twist(strands, length)));
            back.push(in_place(leg.twist(strands, length).fft()));
        } else {
            let rows = Strands::consecutive(apart, padded / length, length);
            down.push(in_place(leg.fft().multiply(&filter, rows, None).conjugate().fft()));
        }
    }
    down.into_iter().chain(back.into_iter().rev()).collect()
}

/// Cuts the user's lines into strands. Their pieces place each value by its position alone.
fn interleaved(port: &Port, count: u32) -> (Port, Strands) {
    (port.cut([Digit::new(count, 0)]), Strands::interleaved(port.apart(), count))
}

impl Stay {
    /// Strands of `length` values that are `apart`, in lines of `whole` values.
    fn strands(&self, apart: u32, length: u32, whole: u32) -> (Port, End) {
        let span = apart * length;
        (
            self.port.cut([self.digit(apart, 1), self.digit(whole / span, span)]),
            self.end(length, apart),
        )
    }

    fn digit(&self, count: u32, apart: u32) -> Digit {
        Digit::new(count, self.elements(apart) * self.port.stride)
    }

    fn end(&self, length: u32, apart: u32) -> End {
        let part = if self.complex { Part::Whole } else { Part::Pair };
        let pieces = [Piece::new(part, 0..length.into(), 0, self.elements(apart))].into();
        End { pieces, strands: Strands::single(), complex: self.complex }
    }

    fn elements(&self, values: u32) -> i64 {
        i64::from(values) * if self.complex { 1 } else { 2 }
    }
}
