"""NumPy's arrays, and the interface that the other kinds follow."""

import functools
import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from numbers import Number
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _devices
from .._cache import plans
from .._interrupts import Result, interruptibly
from .._native import LOADED_DTYPES, LONG_POINTS, Call, Device, ProgramPlan

# An array of NumPy, CuPy or PyTorch, which have no type in common.
Array: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]
# An array's kind, its card or HOST, all else that a program of it depends on, and last whether
# its elements are aligned and in the machine's byte order.
Layout: TypeAlias = tuple[Any, ...]
# The shape of each result of a program, and its dtype as `Arrays.own_dtype` gives it.
Outputs: TypeAlias = Sequence[tuple[Shape, Any]]

HOST = -1
# The kernels of CuPy and PyTorch would fault on it.
MISALIGNED_OUT = "out is misaligned; its address and strides must be multiples of an element's size"


class View(NamedTuple):
    """How an array's values lie in memory. Its strides count elements."""

    shape: Shape
    strides: Shape
    dtype: str
    is_conjugated: bool = False
    is_negated: bool = False


class NeedsOperator(RuntimeError, TypeError):
    """PyTorch has to see the work on a tensor. A function that can be an operator catches this."""


class Arrays:
    """What we need of a kind of array. A dtype is given by NumPy's name for it."""

    # The library's module, for what all three spell alike.
    xp: Any = np
    name = "NumPy"

    def adopt(self, x: Any) -> Array:
        """``x`` as a plain array."""
        array = np.asarray(x)
        # NumPy takes what it cannot convert for a single object.
        if not array.ndim and array.dtype == object and not isinstance(array.item(), Number):
            raise TypeError(
                f"a {type(array.item()).__name__} is not an array that NumPy can convert; if it "
                "has __dlpack__, pass it through from_dlpack of NumPy, CuPy or PyTorch"
            )
        return array

    def dtype(self, x: Array) -> str:
        """The dtype that SciPy computes ``x`` in: float32, float64, complex64 or complex128."""
        return _working_dtype(x.dtype)

    def device(self, x: Array) -> Device:
        """The device to plan for."""
        return _devices.current()

    def beside(self, x: Array) -> AbstractContextManager[object]:
        """Makes the card of ``x`` current, as its library's own operations may need it to be."""
        return nullcontext()

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        """A new array, where ``like`` is."""
        return np.empty(shape, dtype)

    def zeros(self, like: Array, shape: Shape, dtype: str) -> Array:
        """A new array of zeros, where ``like`` is."""
        result = self.empty(like, shape, dtype)
        result[...] = 0
        return result

    def dense(self, x: Array, dtype: str) -> Array:
        """``x`` in this dtype, aligned and in C order. It is copied only if it is not so."""
        if x.size >= LONG_POINTS and not (x.dtype == dtype and x.flags.c_contiguous):
            return interruptibly(x.astype, dtype, "C", reads=[x])
        x = x.astype(dtype, order="C", copy=False)
        return x if x.flags.aligned else x.copy()

    def copy(self, x: Array) -> Array:
        """A new array with the values of ``x``, in C order."""
        return x.copy() if x.size < LONG_POINTS else interruptibly(x.copy, reads=[x])

    def to_numpy(self, x: Array) -> Array:
        """``x`` on the host. It waits for a card."""
        return x

    def from_numpy(self, like: Array, values: Array) -> Array:
        """A NumPy array as one of this kind, where ``like`` is."""
        return values

    def locate(self, x: Any) -> tuple[Array, Layout]:
        """``x`` as a plain array, and its layout."""
        if x.__class__ is not np.ndarray:
            x = self.adopt(x)
        dtype, strides, flags = x.dtype, x.strides, x.flags
        is_even = flags.c_contiguous or not math.gcd(*strides) % (dtype.itemsize or 1)
        # No copy in its own dtype helps an array that no program loads.
        is_readable = (dtype.isnative and flags.aligned and is_even) or (
            dtype_name(dtype) not in LOADED_DTYPES
        )
        return x, (self, HOST, x.shape, strides, dtype, is_readable)

    def describe(self, x: Any) -> Layout:
        """Its kind, card, shape and the name of its dtype. It need have no values."""
        x, (_, card, *_) = self.locate(x)
        return self, card, x.shape, dtype_name(x.dtype)

    def in_place(self, x: Any) -> tuple[Array, Layout]:
        """``x`` for `run_program`. It is copied only if it is misaligned or byte-swapped."""
        found = x, layout = self.locate(x)
        return found if layout[-1] else self.locate(self.dense(x, dtype_name(x.dtype)))

    def view(self, x: Array) -> View:
        size = x.itemsize or 1
        return View(x.shape, tuple(step // size for step in x.strides), dtype_name(x.dtype))

    def as_target(self, x: Any, out: Any) -> Array:
        """``out`` as a plain array, which is about to be written with a function of ``x``."""
        if not out.flags.writeable:
            raise ValueError("out is read-only")
        return np.asarray(out)

    def address(self, x: Array) -> int:
        """That of its element 0."""
        address: int = x.ctypes.data
        return address

    def spacing(self, x: Array) -> tuple[Shape, int]:
        """Its strides as its library gives them, and the size of an element in the same unit."""
        return x.strides, x.itemsize

    def can_cast(self, source: Any, target: Any) -> bool:
        """Whether a result may go to an ``out``. These are the library's own dtypes."""
        return np.can_cast(source, target, "same_kind")

    def assign(self, target: Array, compute: Callable[[], Array]) -> None:
        """Copies a new array, which is then dropped, to one from `as_target`."""
        target[...] = compute()

    def own_dtype(self, name: str) -> Any:
        """The library's object for a dtype."""
        return self.xp.dtype(name)

    def run_program(
        self,
        call: Call,
        plan: Any,
        inputs: list[Array],
        scalars: list[complex],
        outputs: Outputs,
        into: list[Array] | None = None,
    ) -> list[Array]:
        """Runs on arrays from `in_place`. The plan is None if every result is empty.

        The results are new, unless they go ``into`` arrays from `as_target` that the call takes.
        """
        results = into or [np.empty(shape, dtype) for shape, dtype in outputs]
        run_on_host(call, plan, inputs, scalars, results, into is None)
        return [y if y.ndim else y[()] for y in results]

    def work_on(self, points: int, work: Callable[..., Result], *arrays: Array) -> Result:
        """``work(kind, *arrays)``, which is array code with about so many values in an array.

        A card only queues it. On the host it can be interrupted, for which it may be given NumPy's
        kind and arrays in place of these.
        """
        if points < LONG_POINTS:
            return work(self, *arrays)
        return interruptibly(work, self, *arrays, reads=arrays)


NUMPY = Arrays()


def run_on_host(
    call: Call,
    plan: ProgramPlan | None,
    inputs: list[Array],
    scalars: list[complex],
    results: list[Array],
    are_new: bool = True,
) -> None:
    """Fills NumPy's arrays with a program's results."""
    if plan is None:
        return
    # A run that fails may have overwritten a part of its input, and must not be tried again.
    may_retry = are_new or not np.may_share_memory(inputs[0], results[0])
    attempt = plans.making_room if may_retry else _once
    if call.is_long(plan):
        arguments = plan, inputs, scalars, results
        interruptibly(attempt, call.run, *arguments, reads=inputs, writes_to_callers=not are_new)
    else:
        attempt(call.run, plan, inputs, scalars, results)


def _once(call: Callable[..., Result], *arguments: object) -> Result:
    """If it lacks memory, the plans give theirs up for the next call."""
    try:
        return call(*arguments)
    except MemoryError:
        plans.clear()
        raise


@functools.lru_cache(maxsize=64)
def dtype_name(dtype: Any) -> str:
    """The name of a dtype of NumPy, CuPy or PyTorch."""
    return dtype.name if isinstance(dtype, np.dtype) else str(dtype).removeprefix("torch.")


@functools.lru_cache(maxsize=64)
def _working_dtype(dtype: np.dtype[Any]) -> str:
    if dtype.kind == "c" and dtype.itemsize <= 16:
        return "complex64" if dtype.itemsize == 8 else "complex128"
    if dtype.kind == "f" and dtype.itemsize <= 4:
        return "float32"
    if is_long_double(dtype):
        raise NotImplementedError(
            f"the array is of {dtype}, and ptxfft has at most double precision; "
            "convert it to float64 or complex128"
        )
    return "float64"


def is_long_double(dtype: np.dtype[Any]) -> bool:
    """Whether it has more precision than a double."""
    return dtype.kind in "fc" and np.finfo(dtype).bits > 64
