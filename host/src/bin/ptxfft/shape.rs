//! The shapes and axes of the arrays that commands take and give.

use anyhow::{Result, anyhow, ensure};
use ptxfft::Element;
use std::num::ParseIntError;

/// Parses one of the values of `--axes`.
pub fn axis(text: &str) -> Result<isize, ParseIntError> {
    text.trim().parse()
}

/// The numbers from 0 up of axes that may count from the end.
pub fn axes(axes: &[isize], shape: &[usize]) -> Result<Vec<usize>> {
    let rank = shape.len() as isize;
    let index = |&axis: &isize| {
        ensure!(
            (-rank..rank).contains(&axis),
            "there is no axis {axis} in the shape {shape:?}; use {} to {}",
            -rank,
            rank - 1
        );
        Ok(axis.rem_euclid(rank) as usize)
    };
    axes.iter().map(index).collect()
}

/// Whether it is one line of values, such as a row or a column.
pub fn is_vector(shape: &[usize]) -> bool {
    shape.iter().filter(|&&length| length != 1).count() <= 1
}

/// Room for a result.
pub fn zeros<E: Element>(shape: &[usize]) -> Result<Vec<E>> {
    let len = shape.iter().copied().fold(1, usize::saturating_mul);
    bytemuck::try_zeroed_vec(len).map_err(|()| {
        anyhow!("the result, of shape {shape:?}, does not fit in memory; use shorter lengths or a smaller file")
    })
}
