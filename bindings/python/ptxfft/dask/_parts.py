"""Cuts a signal into parts that may overlap, and makes a task of each."""

import bisect
import itertools
import math
import operator
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import dask.array as da
import numpy as np
from dask.array.utils import meta_from_array, validate_axis
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, List, Task, TaskRef
from numpy.typing import ArrayLike

from .._arrays import NUMPY
from ._capture import Capture, Reader, Stretch
from ._cards import on_own_card
from ._rechunking import chunk_bytes

Input: TypeAlias = Capture | str | os.PathLike[str] | da.Array | ArrayLike
Signal: TypeAlias = Capture | da.Array
Graph: TypeAlias = dict[Any, Any]


class Part(NamedTuple):
    """A task takes the samples from ``first`` to ``end``, and gives so many ``outputs``."""

    first: int
    end: int
    outputs: int
    # What the work needs to know of this part alone.
    detail: Any = None


def read(capture: Input, *, chunks: int | None = None) -> da.Array:
    """A capture's values, cut along the first axis into chunks that each worker reads itself."""
    signal = adopt(capture)
    if not isinstance(signal, Capture):
        raise TypeError(f"read takes a Capture or a path, not {type(capture).__name__}")
    length, *frame = signal.shape
    step = part_length(chunks, signal.dtype.itemsize * math.prod(frame))
    name = f"read-{tokenize(signal, step)}"
    graph: Graph = {}
    reader, spans = _add_reader(graph, signal), cut(0, length, step)
    for index, (first, end) in enumerate(spans):
        key = (name, index, *[0] * len(frame))
        graph[key] = Task(key, Stretch.read, Task(None, Stretch, reader, first, end - first))
    sizes = (tuple(end - first for first, end in spans), *frame)
    return da.Array(graph, name, sizes, signal.dtype, shape=signal.shape)


def adopt(x: Input) -> Signal:
    """A path as a capture, and any array as Dask's."""
    if isinstance(x, str | os.PathLike):
        return Capture(x)
    if isinstance(x, Capture):
        return x
    # What has no shape goes through NumPy, where Dask would take it for a single object.
    is_array = hasattr(x, "shape") or isinstance(x, list | tuple)
    array: da.Array = da.asarray(x if is_array else NUMPY.adopt(x))
    if any(map(math.isnan, array.shape)):
        raise ValueError("the array's shape is not known; call its compute_chunk_sizes() first")
    return array


def adopt_lines(x: Input) -> Signal:
    """As `adopt`. A capture must be one signal, lest its channels be taken for its time."""
    signal = adopt(x)
    if isinstance(signal, Capture) and signal._why_not_one_signal:
        raise ValueError(
            f"{signal._why_not_one_signal}. To keep it all, pass read(capture) and name the axis"
        )
    if not signal.shape or 0 in signal.shape:
        raise ValueError(f"an input has the shape {signal.shape}, and needs a line of values")
    return signal


def with_time_last(signal: Signal, axis: int) -> Signal:
    axis = validate_axis(axis, len(signal.shape))
    return signal if isinstance(signal, Capture) else da.moveaxis(signal, axis, -1)


def as_array(x: Input) -> da.Array:
    """An array's file may be a batch. A recording of several channels is refused."""
    signal = adopt(x)
    if isinstance(signal, Capture) and signal._time_runs_down:
        signal = adopt_lines(signal)
    return read(signal) if isinstance(signal, Capture) else signal


def empty_like(signal: Signal, rank: int, dtype: np.dtype[Any]) -> Any:
    """What Dask calls the meta of a result: it is CuPy's if the signal's chunks are."""
    like = np.empty(0) if isinstance(signal, Capture) else meta_from_array(signal)
    return np.empty_like(like, dtype, shape=(0,) * rank)


def part_length(chunks: int | None, bytes_each: float) -> int:
    """What was asked for, or else as many as Dask likes a chunk to hold."""
    if chunks is None:
        return max(int(chunk_bytes() / bytes_each), 1)
    if operator.index(chunks) < 1:
        raise ValueError(f"chunks is {chunks}, and must be at least 1")
    return int(chunks)


def samples_in_part(signal: Signal, chunks: int | None, bytes_each: float) -> int:
    """As `part_length`, for all the lines of a block. An array's own chunks are not joined."""
    if isinstance(signal, Capture) or chunks is not None:
        return part_length(chunks, bytes_each)
    *lines, own = signal.chunksize
    return int(min(own, part_length(None, bytes_each * math.prod(lines))))


def cut(first: int, end: int, step: int) -> list[tuple[int, int]]:
    return [(start, min(start + step, end)) for start in range(first, end, step)]


def map_parts(
    work: Callable[[Any, Part, Any], Any],
    signal: Signal,
    parts: Sequence[Part],
    shared: da.Array | Any,
    dtype: np.dtype[Any],
    inner: tuple[int, ...] = (),
) -> da.Array:
    """Joins each ``work(samples, part, shared)`` along a last axis, which follows ``inner`` ones.

    The samples are a `Stretch` of a capture, or a block of an array whose last axis is time.
    ``shared`` is sent once to each worker. If it is a Dask array, it has one chunk.
    """
    token = tokenize(work.__module__, work.__name__, signal, parts, shared)
    name = f"{work.__name__.strip('_')}-{token}"
    graph: Graph = {}
    if isinstance(shared, da.Array):
        common = TaskRef((shared.name, *[0] * shared.ndim))
    else:
        common = TaskRef(f"settings-{token}")
        graph[common.key] = DataNode(common.key, shared)

    if isinstance(signal, Capture):
        reader, batch = _add_reader(graph, signal), ()
        samples: Graph = {
            (index,): Task(None, Stretch, reader, part.first, part.end - part.first)
            for index, part in enumerate(parts)
        }
    else:
        samples, batch = _add_pieces(graph, f"piece-{token}", signal, parts), signal.chunks[:-1]
    for (*block, index), taken in samples.items():
        key = (name, *block, *[0] * len(inner), index)
        graph[key] = Task(key, on_own_card, work, taken, parts[index], common)

    chunks = (*batch, *((length,) for length in inner), tuple(part.outputs for part in parts))
    arrays: list[Any] = [array for array in (signal, shared) if isinstance(array, da.Array)]
    layers = HighLevelGraph.from_collections(name, graph, arrays)
    return da.Array(layers, name, chunks, meta=empty_like(signal, len(chunks), dtype))


def _add_reader(graph: Graph, capture: Capture) -> TaskRef:
    key = f"open-{tokenize(capture)}"
    graph[key] = Task(key, Reader, capture)
    return TaskRef(key)


def _add_pieces(graph: Graph, name: str, x: da.Array, parts: Sequence[Part]) -> Graph:
    """Each part of each block of lines. Cutting is a task, so that only what is cut travels."""
    edges = [0, *itertools.accumulate(x.chunks[-1])]
    samples = {}
    for block, (index, part) in itertools.product(np.ndindex(x.numblocks[:-1]), enumerate(parts)):
        pieces = []
        for at in range(bisect.bisect(edges, part.first) - 1, bisect.bisect_left(edges, part.end)):
            first, end = max(part.first - edges[at], 0), part.end - edges[at]
            key = (name, *block, index, at)
            graph[key] = Task(key, _piece, TaskRef((x.name, *block, at)), first, end)
            pieces.append(TaskRef(key))
        samples[(*block, index)] = Task(None, np.concatenate, List(*pieces), axis=-1)
    return samples


def _piece(chunk: Any, first: int, end: int) -> Any:
    piece = chunk[..., first:end]
    # A small view would keep the whole chunk in memory.
    return piece.copy() if 2 * piece.size < chunk.size else piece
