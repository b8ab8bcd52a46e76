"""The rules for NumPy's functions that make a grid, whose spacing is often an argument."""

from operator import index
from typing import Any

import numpy as np

from .dispatch import traces
from .errors import refusal
from .maps import astype, result_type
from .traced import Traced, apply, new, node_of


@traces(np.meshgrid)
def _meshgrid(
    *xi: Any, copy: bool = True, sparse: bool = False, indexing: Any = "xy"
) -> tuple[Any, ...]:
    rows = [new(node_of(x)) for x in xi]
    hollow = [np.empty(row.size, np.dtype([])) for row in rows]
    shapes = [grid.shape for grid in np.meshgrid(*hollow, sparse=True, indexing=indexing)]
    grids = [row.reshape(shape) for row, shape in zip(rows, shapes, strict=True)]
    if not sparse:
        grids = [np.broadcast_to(grid, np.broadcast_shapes(*shapes)) for grid in grids]
    return tuple(grid.copy() if copy else grid for grid in grids)


@traces(np.linspace)
def _linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, *, dtype: Any = None
) -> Traced:
    if np.ndim(start) or np.ndim(stop):
        raise refusal("numpy.linspace between arrays")
    working = result_type(start, stop, 1.0)
    if index(num) < 0:
        raise ValueError(f"Number of samples, {num}, must be non-negative.")
    start, stop = astype(start, working), astype(stop, working)
    counts = np.arange(num)
    points = counts.astype(working) * ((stop - start) / max(num - bool(endpoint), 1)) + start
    if endpoint and num > 1:
        points = np.where(counts == num - 1, stop, points)
    if dtype is not None and np.issubdtype(dtype, np.integer):
        points = np.floor(points)
    return astype(points, working if dtype is None else dtype)


@traces(np.outer)
def _outer(a: Any, b: Any, out: None = None) -> Traced:
    return apply("multiply", new(node_of(a)).reshape(-1, 1), new(node_of(b)).ravel())
