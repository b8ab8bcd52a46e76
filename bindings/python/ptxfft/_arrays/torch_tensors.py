"""PyTorch's tensors. Those of the host take NumPy's path.

Copies, outputs and scratch come from PyTorch's allocator, which lends a freed block only to later
work on the same stream, or in the same graph. So they may be dropped as soon as the run is queued.
None comes from ``new_empty``, which first copies a tensor that is lazily conjugated or negated.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, is_grad_enabled
from torch._C import _are_functorch_transforms_active
from torch.autograd import forward_ad
from torch.autograd.graph import increment_version

from .. import _devices
from .._interrupts import Result
from .._native import LONG_POINTS, Call, Device
from .host import (
    HOST,
    MISALIGNED_OUT,
    NUMPY,
    Array,
    Arrays,
    Layout,
    Outputs,
    Shape,
    View,
    dtype_name,
    run_on_host,
)
from .torch_modes import check_modes, plain_tensor

# NumPy holds the dtypes that it lacks as integers of their size.
_AS_INTEGERS = {torch.bfloat16: torch.int16, torch.complex32: torch.int32}
# That of complex128.
_MOST_ALIGNMENT = 16
# It stands for a length that depends on a tensor's values.
_ANY_LENGTH = 1 << 10
# A parameter of a subclass is of that subclass.
_DENSE = (Tensor, torch.nn.Parameter)
_address = Tensor.data_ptr


class TorchTensors(Arrays):
    xp = torch
    name = "PyTorch"

    adopt = staticmethod(plain_tensor)

    def dtype(self, x: Array) -> str:
        dtype = x.dtype
        if dtype.is_complex:
            return "complex128" if dtype is torch.complex128 else "complex64"
        return "float32" if dtype.is_floating_point and dtype is not torch.float64 else "float64"

    def device(self, x: Array) -> Device:
        return _devices.card(x.get_device()) if x.is_cuda else _devices.current()

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        return torch.empty(shape, dtype=getattr(torch, dtype), device=like.device)

    def dense(self, x: Array, dtype: str) -> Array:
        if x.data_ptr() % x.element_size():
            # PyTorch's own kernels would fault on its elements. A storage is copied as bytes.
            storage = x.untyped_storage().clone()
            moved = torch.empty(0, dtype=x.dtype, device=x.device)
            moved.set_(storage, x.storage_offset(), x.shape, x.stride())
            x = moved.conj() if x.is_conj() else -moved if x.is_neg() else moved
        wanted = getattr(torch, dtype)
        if x.dtype is wanted and x.is_contiguous() and not (x.is_conj() or x.is_neg()):
            return x
        return _copy(x, wanted)

    def copy(self, x: Array) -> Array:
        return _copy(x, x.dtype)

    def to_numpy(self, x: Array) -> Array:
        return x.numpy(force=True)

    def from_numpy(self, like: Array, values: Array) -> Array:
        dtype = values.dtype.newbyteorder("=")
        native = NUMPY.work_on(values.size, lambda _, x: x.astype(dtype, order="C"), values)
        return torch.from_numpy(native).to(like.device)

    def locate(self, x: Any) -> tuple[Array, Layout]:
        # `adopt` would double the time. What else it refuses has no address or shape, or is refused
        # by `run_program`, or has a layout of its own, and so comes to `view`.
        try:
            if type(x) in _DENSE and forward_ad._current_level < 0:
                # The host's work may go to another thread, where gradients are switched on.
                is_plain = not x.requires_grad or (x.is_cuda and not is_grad_enabled())
                if is_plain and (address := x.data_ptr()) and not address % _MOST_ALIGNMENT:
                    return x, self._layout(x, True)
        except RuntimeError:
            pass
        x = plain_tensor(x)
        return x, self._layout(x, not x.data_ptr() % x.element_size())

    def describe(self, x: Any) -> Layout:
        if type(x) in _DENSE and not _are_functorch_transforms_active():
            return self, x.get_device(), x.shape, dtype_name(x.dtype), x.is_meta
        device, shape = x.device, tuple(map(example_length, x.shape))
        card = device.index if device.type == "cuda" else HOST
        return self, card, shape, dtype_name(x.dtype), device.type == "meta"

    def _layout(self, x: Array, is_aligned: bool) -> Layout:
        card, is_conj, is_neg = x.get_device(), x.is_conj(), x.is_neg()
        return self, card, x.is_cuda, x.shape, x.stride(), x.dtype, is_conj, is_neg, is_aligned

    def view(self, x: Array) -> View:
        x = plain_tensor(x)
        return View(tuple(x.shape), x.stride(), dtype_name(x.dtype), x.is_conj(), x.is_neg())

    def as_target(self, x: Any, out: Any) -> Array:
        if (x.requires_grad or out.requires_grad) and torch.is_grad_enabled():
            raise RuntimeError(
                "a function with `out` has no derivative, but one of its arguments requires a "
                "gradient; leave `out` out, or call it under torch.no_grad()"
            )
        plain_tensor(x)
        target = plain_tensor(out)
        if target.data_ptr() % target.element_size():
            raise ValueError(MISALIGNED_OUT)
        if not out.is_inference():
            # Autograd then refuses to use what it had saved of the old values.
            increment_version(out)
        elif not torch.is_inference_mode_enabled():
            raise RuntimeError("out is an inference tensor, which only inference mode may change")
        return target

    address = staticmethod(_address)

    def spacing(self, x: Array) -> tuple[Shape, int]:
        return x.stride(), 1

    def can_cast(self, source: Any, target: Any) -> bool:
        return bool(torch.can_cast(source, target))

    def assign(self, target: Array, compute: Callable[[], Array]) -> None:
        _assign(target, compute())

    def own_dtype(self, name: str) -> Any:
        return getattr(torch, name)

    def run_program(
        self,
        call: Call,
        plan: Any,
        inputs: list[Array],
        scalars: list[complex],
        outputs: Outputs,
        into: list[Array] | None = None,
    ) -> list[Array]:
        check_modes()
        first = inputs[0]
        if not first.is_cuda:
            results = into or [_empty_on_host(shape, dtype) for shape, dtype in outputs]
            sources, targets = [*map(_memory, inputs)], [*map(_memory, results)]
            run_on_host(call, plan, sources, scalars, targets, into is None)
            return results
        card = first.device
        # A size by position takes half a microsecond longer, as PyTorch first tries it as a number.
        results = into or [torch.empty(size=it, dtype=dtype, device=card) for it, dtype in outputs]
        if plan is not None:
            stream, address, _scratch = _workspace(card, call.scratch_bytes(plan))
            sources, targets = [*map(_address, inputs)], [*map(_address, results)]
            call.enqueue(plan, sources, scalars, targets, address, stream)
        return results

    def work_on(self, points: int, work: Callable[..., Result], *arrays: Array) -> Result:
        if points < LONG_POINTS or arrays[0].is_cuda:
            return work(self, *arrays)
        # PyTorch's own operations abort the process if it exits while another thread is in one.
        views = [self._numpy_view(x) for x in arrays]
        return cast(Result, _as_tensors(NUMPY.work_on(points, work, *views)))

    def _numpy_view(self, x: Array) -> Array:
        """It is of a copy if NumPy lacks the dtype, or PyTorch has yet to conjugate or negate."""
        is_small_float = x.is_floating_point() and x.itemsize < 4 and x.dtype is not torch.float16
        if is_small_float or x.dtype is torch.complex32:
            x = self.dense(x, self.dtype(x))
        return (self.copy(x) if x.is_conj() or x.is_neg() else x).numpy()


TORCH = TorchTensors()


def example_length(length: Any) -> Any:
    """The value that a symbolic length has in the call that is being compiled. Others stay.

    PyTorch does not learn of this, so it may use its graph for other values.
    """
    return (length.node.hint or _ANY_LENGTH) if isinstance(length, torch.SymInt) else length


def _workspace(card: Any, nbytes: int) -> tuple[int, int | None, object]:
    """The current stream, the address of scratch, and its owner, to keep while queueing."""
    # Compiled PyTorch code asks this way too. `current_stream` takes microseconds.
    stream = torch._C._cuda_getCurrentRawStream(card.index)
    if not nbytes:
        return stream, None, None
    scratch = torch.empty(nbytes, dtype=torch.uint8, device=card)
    return stream, scratch.data_ptr(), scratch


def _memory(x: Array) -> Array:
    """NumPy's view of a tensor's elements, which PyTorch may have yet to conjugate or negate."""
    x = x.conj() if x.is_conj() else x
    x = torch._neg_view(x) if x.is_neg() else x
    return (x.view(_AS_INTEGERS[x.dtype]) if x.dtype in _AS_INTEGERS else x).numpy()


def _empty_on_host(shape: Shape, dtype: Any) -> Array:
    """NumPy asks for huge pages, which are faster to fill, and raises `MemoryError`."""
    y = torch.from_numpy(np.empty(shape, dtype_name(_AS_INTEGERS.get(dtype, dtype))))
    return y.view(dtype) if dtype in _AS_INTEGERS else y


def _copy(x: Array, dtype: Any) -> Array:
    """In C order."""
    if x.is_cuda or x.numel() <= LONG_POINTS:
        return x.to(dtype, copy=True, memory_format=torch.contiguous_format)
    y = torch.empty(x.shape, dtype=dtype, device=x.device)
    _assign(y, x)
    return y


def _assign(y: Array, x: Array) -> None:
    """On the host it goes piece by piece, so that Ctrl-C can come between them."""
    pieces = [(y, x)]
    while pieces:
        target, source = pieces.pop()
        if source.is_cuda or source.numel() <= LONG_POINTS:
            target.copy_(source)
        else:
            longest = source.shape.index(max(source.shape))
            pieces += zip(target.chunk(2, longest), source.chunk(2, longest), strict=True)


def _as_tensors(result: object) -> object:
    if isinstance(result, tuple):
        return tuple(map(_as_tensors, result))
    return torch.from_numpy(result) if isinstance(result, np.ndarray) else result
