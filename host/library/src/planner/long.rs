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
    let down = stay.down(source, lengths, |length, strands| {
        line.open(length, strands).multiply(&chirp, strands, Some(inputs))
    });
    let up = stay.up(target, lengths, |leg, strands| {
        line.close(leg.conjugate().multiply(&chirp, strands, Some(outputs)), strands)
    });
    // The filter's table is in the order of memory, so here the rows are too.
    let (padded, length) = (lengths.iter().product(), lengths[lengths.len() - 1]);
    let (port, end) = stay.strands(1, length, padded);
    let order = Strands::consecutive(source.apart(), padded / length, length);
    let rows = Leg::new(length, end).fft().multiply(&filter, order, None).conjugate().fft();
    [down, vec![Sweep::of_lines(port.clone(), rows, port)], up].concat()
}

/// Cuts the user's lines into strands. Their pieces place each value by its position alone.
fn interleaved(port: &Port, count: u32) -> (Port, Strands) {
    (port.cut([Digit::new(count, 0)]), Strands::interleaved(port.apart(), count))
}

impl Stay {
    /// Decimation in frequency, in place, for all but the last of `lengths`. That leaves rows to transform.
    pub fn down(
        &self,
        source: &Port,
        lengths: &[u32],
        open: impl Fn(u32, Strands) -> Leg,
    ) -> Vec<Sweep> {
        let sweep = |(number, (port, leg, strands)): (usize, (Port, Leg, Strands))| {
            let (length, store) = (leg.length, leg.store.clone());
            let (from, leg) = match number {
                0 => (interleaved(source, strands.element_step).0, open(length, strands)),
                _ => (port.clone(), leg),
            };
            Sweep::of_lines(from, leg.fft().twist(strands, length).store(store), port)
        };
        self.columns(lengths).into_iter().enumerate().map(sweep).collect()
    }

    /// The same steps backwards, which finish a forward transform that starts from the rows.
    pub fn up(
        &self,
        target: &Port,
        lengths: &[u32],
        close: impl Fn(Leg, Strands) -> Leg,
    ) -> Vec<Sweep> {
        let sweep = |(number, (port, leg, strands)): (usize, (Port, Leg, Strands))| {
            let length = leg.length;
            let leg = leg.twist(strands, length).fft();
            match number {
                0 => Sweep::of_lines(
                    port,
                    close(leg, strands),
                    interleaved(target, strands.element_step).0,
                ),
                _ => Sweep::of_lines(port.clone(), leg, port),
            }
        };
        self.columns(lengths).into_iter().enumerate().rev().map(sweep).collect()
    }

    /// The rows that [`down`](Self::down) leaves, numbered as the strands of the spectrum that they give.
    pub fn rows(&self, lengths: &[u32]) -> (Leg, Port, Strands) {
        let (&length, columns) = lengths.split_last().expect("there are factors");
        let digit = |(number, &count): (usize, &u32)| {
            self.digit(count, lengths[number + 1..].iter().product())
        };
        let strands = Strands::interleaved(self.port.apart(), columns.iter().product());
        (
            Leg::new(length, self.end(length, 1)),
            self.port.cut(columns.iter().enumerate().map(digit)),
            strands,
        )
    }

    fn columns(&self, lengths: &[u32]) -> Vec<(Port, Leg, Strands)> {
        let columns = |(number, &length): (usize, &u32)| {
            let count = lengths[number + 1..].iter().product();
            let (port, end) = self.strands(count, length, lengths.iter().product());
            (port, Leg::new(length, end), Strands::interleaved(self.port.apart(), count))
        };
        lengths[..lengths.len() - 1].iter().enumerate().map(columns).collect()
    }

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
        let pieces = [Piece::new(part, 0..length.into(), 0, self.elements(apart))];
        End::new(pieces, Strands::single(), self.complex)
    }

    fn elements(&self, values: u32) -> i64 {
        i64::from(values) * if self.complex { 1 } else { 2 }
    }
}
