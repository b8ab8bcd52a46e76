//! Reduces two or three kernels to one, whose data stays in the shared memory of a cluster of blocks.
//!
//! That is possible when each kernel takes the transpose of what the one before it leaves, in parts that
//! fit a cluster: the two factors of a long line, the two axes of an image, or a plane and its depth.
//! It saves a trip through device memory, and any scratch.
//!
//! It works only from the kernels' strides. Two blocks must fit a multiprocessor, so a part has at most about 900
//! KiB in 8 blocks. A store to another block is fast only in whole, aligned cache lines, which is why 48,000 points
//! take a cluster and 44,100 do not.

use crate::planner::kernel::{
    Cluster, Dimension, End, IndexRange, Indexing, Kernel, Lines, Part, Subkernel, Transposition,
};
use crate::planner::limits::{CACHE_LINE_BYTES, Limits, PORTABLE_CLUSTER_BLOCKS, element_bytes};
use gpu_kernels::cluster::Senders;
use gpu_kernels::divisor::Divisor;

/// A cluster's blocks wait for each other, so a multiprocessor needs other work meanwhile. On an H200, no
/// cluster whose blocks each had one to themselves gained more than 10% over separate launches.
const LEAST_RESIDENT: u32 = 2;
/// The share of a cluster's room for units that they must fill.
const LEAST_BUSY: f64 = 0.75;

/// What one end of a kernel has in memory, in real numbers.
struct UnitLayout {
    /// The values of a line, and the lines of a unit.
    values: Dimension,
    lines: Dimension,
    /// What numbers the units.
    units: Vec<Dimension>,
}

/// A run of kernels as one, for each size of cluster that may be the fastest on a full card.
pub fn clusters<T>(run: &[Kernel], limits: &Limits) -> Vec<Kernel> {
    let all = of_each_size::<T>(run, limits);
    let fills = |blocks: u32, subkernel: &Subkernel| subkernel.share * blocks == subkernel.units;
    // Twice the blocks, of half the size, ran up to 15% faster on an H200. From 8 to 16 it went either way.
    let can_double = |blocks: u32| {
        let is_full =
            |cluster: &Cluster| cluster.subkernels.iter().all(|it| fills(cluster.blocks, it));
        2 * blocks <= PORTABLE_CLUSTER_BLOCKS
            && all.iter().any(|it| it.blocks == 2 * blocks && is_full(it))
    };
    // A large cluster is harder to place, so it is tried only if its blocks get equal shares of the columns. With
    // the odd counts of real transforms it gained little or lost. It has been timed only with expressions.
    let is_needed = |Cluster { blocks, subkernels }: &Cluster| {
        *blocks <= PORTABLE_CLUSTER_BLOCKS
            || subkernels.iter().any(|it| it.kernel.has_columns() && fills(*blocks, it))
                && run.iter().any(Kernel::has_expressions)
    };
    let worth_trying =
        all.iter().filter(|cluster| !can_double(cluster.blocks) && is_needed(cluster));
    worth_trying.cloned().map(Kernel::of_cluster).collect()
}

/// Each cluster that holds a run of kernels, from the smallest.
pub fn of_each_size<T>(run: &[Kernel], limits: &Limits) -> Vec<Cluster> {
    let programs = run.iter().flat_map(Kernel::programs);
    let lengths: Vec<_> = programs.map(|(program, _)| (program.length, program.rader())).collect();
    let has_radices = match (run.len(), &lengths[..]) {
        (2, [_, _] | [_, _, _]) => true,
        // They go there and back, so that the last can take the first one's radices.
        (3, [first, _, last]) => first == last,
        _ => false,
    };
    let transpositions: Option<Vec<_>> =
        run.windows(2).map(|pair| transposition(&pair[0], &pair[1])).collect();
    let agree = |pair: &[Transposition]| pair[1].senders.units.get() == pair[0].receivers.into();
    let Some(transpositions) =
        transpositions.filter(|transpositions| has_radices && transpositions.windows(2).all(agree))
    else {
        return Vec::new();
    };
    let cluster = |blocks: u32| {
        let subkernel = |(number, kernel): (usize, &Kernel)| {
            let transposition = number.checked_sub(1).map(|before| transpositions[before]);
            let units = transposition
                .map_or(transpositions[0].senders.units.get() as u32, |transposition| {
                    transposition.receivers
                });
            let share = share::<T>(kernel, units.div_ceil(blocks));
            let subkernel = Subkernel { kernel: kernel.clone(), units, share, transposition };
            suits::<T>(&subkernel, blocks, limits).then_some(subkernel)
        };
        let subkernels = run.iter().enumerate().map(subkernel).collect::<Option<_>>()?;
        Some(Cluster { blocks, subkernels })
    };
    (2..=limits.blocks_per_cluster).filter_map(cluster).collect()
}

/// At least so many units. Columns come in whole cache lines, as a send that straddles them is slow.
fn share<T>(kernel: &Kernel, least: u32) -> u32 {
    let line = CACHE_LINE_BYTES / element_bytes::<T>();
    match kernel.has_columns() {
        true => least.next_multiple_of(line.min(least.next_power_of_two())),
        false => least,
    }
}

/// Whether two of a subkernel's blocks fit a multiprocessor, are busy enough, and keep any partners
/// together.
fn suits<T>(subkernel: &Subkernel, blocks: u32, limits: &Limits) -> bool {
    let most = limits.shared_for_each(LEAST_RESIDENT).min(limits.shared_per_block / LEAST_RESIDENT);
    let Subkernel { units, share, .. } = *subkernel;
    let keeps_partners = subkernel.kernel.partners().is_none_or(|subtransforms| {
        (subtransforms.apart.get(), subtransforms.count.get()) == (1, units.into())
            && share * blocks == units
            && share.is_power_of_two()
            && share > 1
    });
    let is_busy = f64::from(units) >= LEAST_BUSY * f64::from(share) * f64::from(blocks);
    keeps_partners && is_busy && share <= most / element_bytes::<T>() / subkernel.kernel.room()
}

/// The transposition between two kernels, if the second takes the transpose of what the first leaves.
fn transposition(sender: &Kernel, receiver: &Kernel) -> Option<Transposition> {
    let (target, source) = (&sender.lines.target, &receiver.lines.source);
    let ((last, sent_lines), (first, lines)) =
        (sender.program_at(End::Target), receiver.program_at(End::Source));
    let sent = UnitLayout::new(target, &last.store, sent_lines)?;
    let received = UnitLayout::new(source, &first.load, lines)?;
    let (values, others) = (sent.as_one()?, received.as_one()?);
    let transposes = (target.buffer, target.origin) == (source.buffer, source.origin)
        && without(&sent.units, others)? == without(&received.units, values)?
        && [sender, receiver].iter().all(|kernel| kernel.iterations() == 1);
    let [line_step, position_step] =
        [sent.lines, sent.values].map(|dimension| (dimension.stride / values.stride) as u32);
    let (units, lines) = (Divisor::new(others.count), Divisor::new(sent_lines));
    let senders = Senders { units, lines, line_step, position_step };
    transposes.then_some(Transposition { senders, receivers: values.count as u32 })
}

impl UnitLayout {
    /// If a load or a store moves whole values or pairs of reals, in order.
    fn new(lines: &Lines, indexing: &Indexing, line_count: u32) -> Option<Self> {
        let range @ IndexRange { part, to, slope, .. } = indexing.ranges.widest();
        let is_plain = matches!(part, Part::Whole | Part::Pair)
            && range == IndexRange::new(part, 0..to, 0, slope)
            && indexing.ranges.reals() == 2 * to
            && indexing.subtransforms.count.get() == 1
            && !lines.is_computed;
        let dimensions = lines.dimensions();
        let unit_lines = Dimension::new(line_count, dimensions[0].stride);
        let values = Dimension::new(to as u32, lines.stride * slope);
        is_plain.then_some(Self {
            values,
            lines: unit_lines,
            units: without(&dimensions, unit_lines)?,
        })
    }

    /// The values of a unit, if they are evenly spaced.
    fn as_one(&self) -> Option<Dimension> {
        let Self { values, lines, .. } = *self;
        let stride = match lines.count == 1 || lines.stride == values.span() {
            true => values.stride,
            false => (values.stride == lines.span()).then_some(lines.stride)?,
        };
        (stride > 0).then_some(Dimension { count: values.count * lines.count, stride })
    }
}

/// What is left of some dimensions once this one is taken off their fast end.
fn without(dimensions: &[Dimension], fastest: Dimension) -> Option<Vec<Dimension>> {
    let (&Dimension { count, stride }, slower) = dimensions.split_first()?;
    let left = if count == u64::MAX { count } else { count / fastest.count };
    let divides = stride == fastest.stride && (count == u64::MAX || left * fastest.count == count);
    let rest = (left > 1).then_some(Dimension { count: left, stride: fastest.span() });
    divides.then(|| rest.into_iter().chain(slower.iter().copied()).collect())
}
