//! What the trips of a division compute.
//!
//! A line of `a·b` points that is split has its point `i·b + j` at (i, j), and its bin `k + l·a` at (k, l). One trip
//! transforms i to k and applies the twiddles, and the other transforms j to l. The data between them lies as the bins
//! do, so the first trip transposes and the second works in place.
//!
//! A real line takes a real transform from i to k, which leaves out the bins with k above a/2. But those of them that
//! the output holds are the conjugates of bins that it lacks, so the second trip writes two arrays. The inverse takes
//! the same steps backwards.

use super::arrays::Host;
use super::between::Between;
use super::job::Job;
use super::port::Port;
use super::real_bins::RealBins;
use super::trip::{Step, Trip};
use super::twiddles::Twiddles;
use crate::Kind;
use crate::program::Transform;

/// Which trip transforms each axis.
#[derive(Clone, Debug)]
pub struct Division {
    /// The whole axes of the first trip and of the second. A real transform's halved axis is in the one that has
    /// the real side.
    pub axes: [Vec<usize>; 2],
    /// An axis of which each takes a factor, with the a and the b of its length. If a real transform halves it,
    /// the trip that has the real side takes no other axis.
    pub split: Option<(usize, [usize; 2])>,
}

/// The work of an item.
#[derive(Debug)]
pub struct Trips {
    pub trips: Vec<Trip>,
    /// What they need of the host's memory, besides the input and the output.
    pub spare_bytes: usize,
}

impl Trips {
    /// With the smallest slabs. In place or not, they have the same programs.
    pub fn new(job: &Job, Division { axes, split }: &Division, in_place: bool) -> Self {
        let (gives_reals, halved) = (job.transform.gives_reals(), job.transform.halved_axis());
        let mut shapes = [job.signal.clone(), job.spectrum()];
        shapes.rotate_left(usize::from(gives_reals));
        let [from, to] = shapes;
        let input = Port::of(Host::Input, &job.input, from, job.precision);
        let output = Port::of(Host::Output, &job.output, to, job.precision);
        let (mut sides, mut axes) = ([vec![input], vec![output]], axes.clone());
        let (mut signal, mut middle) = (job.signal.clone(), job.spectrum());
        let mut steps = [vec![], vec![]];

        if let Some((axis, [a, b])) = *split {
            let (direction, last) = (job.transform.direction, signal.len());
            let twiddle = Step::Twiddle(Twiddles { axis, length: a * b, direction });
            // The side that is indexed as points are, and the one that is indexed as bins are.
            let [points, bins] = if gives_reals && halved == Some(axis) { [1, 0] } else { [0, 1] };
            sides[points] = vec![sides[points][0].split(axis, [a, b], 0, [b as isize, 1])];
            signal[axis] = a;
            signal.push(b);
            middle[axis] = if halved == Some(axis) { a / 2 + 1 } else { a };
            middle.push(b);
            axes[points].push(axis);
            steps[points].push(twiddle);
            if halved == Some(axis) {
                sides[bins] = folded(&sides[bins][0], axis, [a, b], gives_reals);
                if gives_reals {
                    steps[bins].extend([
                        Step::Unfold(b),
                        Step::KeepReal(RealBins { axis, factors: [a, b] }),
                    ]);
                }
                steps[bins].extend(transform(job, &signal, &[last]));
                steps[bins].extend((!gives_reals).then_some(Step::Fold(b / 2 + 1)));
            } else {
                sides[bins] = vec![sides[bins][0].split(axis, [a, b], 0, [1, a as isize])];
                axes[bins].push(last);
            }
        }
        // The steps of a split lie between the trips' other transforms.
        let [mut first, mut second] = steps;
        first.splice(..0, transform(job, &signal, &axes[0]));
        second.extend(transform(job, &signal, &axes[1]));
        first.splice(..0, job.conjugates_input.then_some(Step::Conjugate));
        let scale = (job.factor != 1.0).then_some(Step::Scale(job.factor));
        let ending = job.conjugates_output.then_some(Step::Conjugate).into_iter().chain(scale);

        let [sources, targets] = sides;
        if second.is_empty() {
            first.extend(ending);
            return Self { trips: vec![Trip::new(sources, first, targets)], spare_bytes: 0 };
        }
        second.extend(ending);
        // The first trip of a split transposes, so in place it would overwrite what its other slabs are to read.
        let Between { written, read, spare_bytes } =
            Between::new(job, middle, &targets, !(in_place && split.is_some()));
        first.extend(written.0);
        second.splice(..0, read.0);
        let trips = vec![Trip::new(sources, first, written.1), Trip::new(read.1, second, targets)];
        Self { trips, spare_bytes }
    }
}

/// The job's transform along some axes, if there are any. It is complex unless it has the halved one.
fn transform(job: &Job, signal: &[usize], axes: &[usize]) -> Option<Step> {
    let (halved, mut axes) = (job.transform.halved_axis(), axes.to_vec());
    axes.sort_by_key(|&axis| (Some(axis) == halved, axis));
    let last = *axes.last()?;
    let kind = if halved.is_some_and(|it| it != last) { Kind::Complex } else { job.transform.kind };
    Some(Step::Transform(Transform { kind, axes, ..job.transform.clone() }, signal[last]))
}

/// Half of a real line's spectrum as the two arrays of [`Step::Fold`]: bin (k, l), and the mirror image of
/// (k, b − 1 − l). If it is read, the two hold each bin of the whole spectrum once. If not, each of its own once.
fn folded(half: &Port, axis: usize, [a, b]: [usize; 2], is_read: bool) -> Vec<Port> {
    let lengths = [a / 2 + 1, b / 2 + 1];
    let direct = half.split(axis, lengths, 0, [1, a as isize]);
    let mut mirrored = half.split(axis, lengths, a, [-1, a as isize]);
    let view = &mut mirrored.views[0];
    view.end = view.end.min((a * b).div_ceil(2) as isize - a as isize);
    if !is_read {
        view.axes[axis].held = 1..a.div_ceil(2);
    }
    vec![direct, mirrored]
}
