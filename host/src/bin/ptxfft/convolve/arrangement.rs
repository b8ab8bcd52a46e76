//! How a signal and a filter lie against each other.

use crate::shape::{self, is_vector};
use anyhow::{Result, bail, ensure};
use ptxfft::{Convolution, Mode};

/// The shapes of the signal and the filter, with equal ranks, and the axes to convolve along.
pub struct Arrangement {
    pub signal: Vec<usize>,
    pub filter: Vec<usize>,
    pub axes: Vec<usize>,
}

/// A shape, and whether it is that of a table or a recording.
pub type Operand<'a> = (&'a [usize], bool);

impl Arrangement {
    /// Along the `named` axes, if there are any.
    pub fn new(operands: [Operand; 2], named: &[isize]) -> Result<Self> {
        let [(signal, _), (filter, _)] = operands;
        let rank = signal.len().max(filter.len());
        if !named.is_empty() {
            let axes = shape::axes(named, if signal.len() == rank { signal } else { filter })?;
            let (signal, filter) = (along(signal, &axes, rank)?, along(filter, &axes, rank)?);
            return Ok(Self { signal, filter, axes });
        }
        if operands.iter().all(|&operand| columns(operand).is_some_and(|shape| shape[1] == 1)) {
            let long_axis = |shape: &[usize]| shape.iter().position(|&length| length != 1);
            let axis = long_axis(signal).or(long_axis(filter)).unwrap_or(0).min(signal.len() - 1);
            let filter = along(&[filter.iter().product()], &[axis], signal.len())?;
            return Ok(Self { signal: signal.to_vec(), filter, axes: vec![axis] });
        }
        if let [Some(signal), Some(filter)] = operands.map(columns) {
            return Ok(Self { signal, filter, axes: vec![0] });
        }
        if signal.len() != filter.len() {
            bail!(
                "the shapes {signal:?} and {filter:?} have different numbers of axes; name with --axes those that the one with fewer lies along"
            );
        }
        Ok(Self { signal: signal.to_vec(), filter: filter.to_vec(), axes: (0..rank).collect() })
    }

    /// The convolution of one item, unless the batch is empty, and the shape of the whole result.
    pub fn problem(
        &self,
        complex: [bool; 2],
        mode: Mode,
        correlate: bool,
    ) -> ptxfft::Result<(Option<Convolution>, Vec<usize>)> {
        let (mut signal, mut filter, axes) = (self.signal.clone(), self.filter.clone(), &self.axes);
        // No problem may be empty, so an empty batch is checked as a batch of one.
        let is_empty = |&axis: &usize| {
            !axes.contains(&axis) && matches!((signal[axis], filter[axis]), (0, 0 | 1) | (1, 0))
        };
        let empty_axes: Vec<_> = (0..signal.len()).filter(is_empty).collect();
        empty_axes.iter().for_each(|&axis| (signal[axis], filter[axis]) = (1, 1));
        let problem = |signal: &[usize]| {
            let convolution = Convolution::new(signal, filter.to_vec())
                .complex(complex[0], complex[1])
                .axes(axes.clone())
                .mode(mode)
                .direct_if_short();
            if correlate { convolution.correlate() } else { convolution }
        };
        let [_, _, mut result] = problem(&signal).layouts()?;
        if !empty_axes.is_empty() {
            empty_axes.iter().for_each(|&axis| result.shape[axis] = 0);
            return Ok((None, result.shape));
        }
        let batch_axes = problem(&signal).batch_axes();
        signal[..batch_axes].fill(1);
        Ok((Some(problem(&signal)), result.shape))
    }
}

/// The samples and the channels of a table, a recording, a row or a column.
fn columns((shape, time_runs_down): Operand) -> Option<Vec<usize>> {
    match shape {
        [_, _] if time_runs_down => Some(shape.to_vec()),
        _ => is_vector(shape).then(|| vec![shape.iter().product(), 1]),
    }
}

/// A shape of this rank as it is. One of a lower rank is laid along the axes, from the lowest up.
fn along(shape: &[usize], axes: &[usize], rank: usize) -> Result<Vec<usize>> {
    if shape.len() == rank {
        return Ok(shape.to_vec());
    }
    ensure!(
        shape.len() == axes.len(),
        "the shape {shape:?} cannot lie along the axes {axes:?}; it needs one length for each of them, or {rank} like the other array"
    );
    let mut lengths = vec![1; rank];
    let mut axes = axes.to_vec();
    axes.sort_unstable();
    axes.iter().zip(shape).for_each(|(&axis, &length)| lengths[axis] = length);
    Ok(lengths)
}
