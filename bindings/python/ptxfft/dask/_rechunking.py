"""Joins and cuts an array's chunks, so that each has whole items and a bounded size.

An item is all that lies along some axes; the others are the batch.
"""

import math
from collections.abc import Sequence
from typing import Any, TypeVar, cast

import dask
import dask.array as da
from dask.utils import parse_bytes
from numpy.typing import NDArray

from ._capture import Capture

Batch = TypeVar("Batch", bound=Capture | da.Array)


def chunk_bytes() -> int:
    return int(parse_bytes(dask.config.get("array.chunk-size")))


def block_bytes(x: da.Array) -> int:
    return int(x.itemsize * math.prod(x.chunksize))


def bytes_along(x: da.Array | NDArray[Any], axes: Sequence[int]) -> int:
    return int(x.itemsize * math.prod(x.shape[axis] for axis in axes))


def is_whole(x: da.Array, axes: Sequence[int]) -> bool:
    return all(x.numblocks[axis] == 1 for axis in axes)


def check_gathering(x: da.Array, axes: Sequence[int], what: str, limit: int) -> None:
    """Refuses an item of several chunks that has more bytes than the limit."""
    if not is_whole(x, axes) and (item_bytes := bytes_along(x, axes)) > limit:
        whole = dict.fromkeys(axes, -1)
        raise ValueError(
            f"{what} takes {item_bytes} bytes from several chunks, and only {limit} are "
            f"gathered unasked; if one worker can hold it, pass a Dask array's x.rechunk({whole})"
        )


def with_whole_items(x: da.Array, axes: Sequence[int], item_bytes: int) -> da.Array:
    """Joins the items, and cuts the batch so that a block grows no larger than one item needs.

    It also fits ``array.chunk-size`` once each item takes so many bytes.
    """
    room = min(block_bytes(x) // max(bytes_along(x, axes), 1), chunk_bytes() // item_bytes)
    chunks = _cuts(x, room, axes) | dict.fromkeys(axes, -1)
    # Dask may join chunks on the way, by default up to `array.chunk-size`.
    joined: da.Array = x.rechunk(chunks, block_size_limit=max(block_bytes(x), item_bytes))
    return joined


def with_items_that_fit(x: Batch, item_bytes: int, axes: Sequence[int] = (-1,)) -> Batch:
    """Cuts a batch whose blocks are empty, or too large if each item takes so many bytes."""
    if isinstance(x, Capture):
        return x
    array: da.Array = x
    return cast(Batch, array.rechunk(_cuts(array, chunk_bytes() // item_bytes, axes)))


def _cuts(x: da.Array, room: int, axes: Sequence[int]) -> dict[int, int]:
    """New chunk sizes for the batch, by which a block has one item or at most ``room``."""
    sizes = {}
    for axis in reversed(range(x.ndim)):
        if axis not in axes and axis - x.ndim not in axes:
            size = int(min(x.chunksize[axis], room)) or 1
            if size < x.chunksize[axis] or 0 in x.chunks[axis]:
                sizes[axis] = size
            room //= size
    return sizes
