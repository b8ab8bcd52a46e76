"""CuPy's arrays.

Copies, outputs and scratch come from CuPy's allocator while our stream is current. It lends a freed
block only to later work on that stream, so they may be dropped as soon as the run is queued.
"""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from operator import attrgetter
from typing import Any

import cupy
from cupy.cuda import alloc, get_current_stream, runtime

from .. import _devices
from .._interrupts import Result
from .._native import Call, Device
from .host import MISALIGNED_OUT, Array, Arrays, Layout, Outputs, Shape

_address = attrgetter("data.ptr")


class CupyArrays(Arrays):
    xp = cupy
    name = "CuPy"

    def adopt(self, x: Any) -> Array:
        return x

    def device(self, x: Array) -> Device:
        return _devices.card(x.data.device_id)

    def beside(self, x: Array) -> AbstractContextManager[object]:
        card: AbstractContextManager[object] = x.device
        return card

    def work_on(self, points: int, work: Callable[..., Result], *arrays: Array) -> Result:
        with arrays[0].device:
            return work(self, *arrays)

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        with like.device:
            return cupy.empty(shape, dtype)

    def dense(self, x: Array, dtype: str) -> Array:
        with x.device:
            if math.gcd(x.data.ptr, *x.strides) % x.itemsize:
                # CuPy's own kernels would fault on its elements, but can copy their bytes.
                x = x[..., None].view("uint8").copy().view(x.dtype)[..., 0]
            return x.astype(dtype, order="C", copy=False)

    def to_numpy(self, x: Array) -> Array:
        return x.get()

    def from_numpy(self, like: Array, values: Array) -> Array:
        with like.device:
            return cupy.asarray(values)

    def locate(self, x: Any) -> tuple[Array, Layout]:
        data, strides, dtype = x.data, x.strides, x.dtype
        is_aligned = not math.gcd(data.ptr, *strides) % dtype.itemsize
        return x, (self, data.device_id, x.shape, strides, dtype, is_aligned)

    def as_target(self, x: Any, out: Any) -> Array:
        if not self.locate(out)[1][-1]:
            raise ValueError(MISALIGNED_OUT)
        return out

    def address(self, x: Array) -> int:
        address: int = x.data.ptr
        return address

    def assign(self, target: Array, compute: Callable[[], Array]) -> None:
        with target.device:
            if _is_capturing(get_current_stream(target.data.device_id)):
                raise RuntimeError(
                    "this `out` needs a temporary array, which CuPy's pool would lend out again "
                    "while the graph lives; give one of the result's dtype that is the input or "
                    "lies apart from it"
                )
            target[...] = compute()

    def run_program(
        self,
        call: Call,
        plan: Any,
        inputs: list[Array],
        scalars: list[complex],
        outputs: Outputs,
        into: list[Array] | None = None,
    ) -> list[Array]:
        card = inputs[0].data.device_id
        if card != runtime.getDevice():
            with inputs[0].device:
                return self.run_program(call, plan, inputs, scalars, outputs, into)
        results = into or [cupy.ndarray(shape, dtype) for shape, dtype in outputs]
        if plan is not None:
            stream, address, _scratch = _workspace(card, call.scratch_bytes(plan))
            sources, targets = [*map(_address, inputs)], [*map(_address, results)]
            call.enqueue(plan, sources, scalars, targets, address, stream)
        return results


CUPY = CupyArrays()


def _is_capturing(stream: Any) -> bool:
    return bool(stream.ptr and stream.is_capturing())


def _workspace(card: int, nbytes: int) -> tuple[int, int | None, object]:
    """The current stream, the address of scratch, and its owner, to keep while queueing."""
    stream = get_current_stream(card)
    # CuPy's pool would lend a graph's scratch out again, so a graph allocates its own.
    if not nbytes or _is_capturing(stream):
        return stream.ptr, None, None
    scratch = alloc(nbytes)
    return stream.ptr, scratch.ptr, scratch
