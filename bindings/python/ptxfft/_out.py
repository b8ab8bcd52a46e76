"""The argument ``out`` of a transform, which a program writes where it lies if it can."""

from collections.abc import Callable
from numbers import Number
from typing import Any

import numpy as np

from . import _devices
from ._arrays import HOST, Array, Arrays, Shape, View, dtype_name, kind_of
from ._native import LOADED_DTYPES, call_of_fft, describe_fft
from ._problem import Problem
from ._programs import Runnable, c_order


def numpys_arguments(x: Any, fifth: Any, a: Any, out: Any) -> tuple[Any, Any]:
    """The input and ``out``. NumPy calls the first ``a``, and has the other for ``overwrite_x``."""
    if a is not None and x is not None:
        raise TypeError("the array is given twice, as `x` and as `a`")
    if not (fifth is None or isinstance(fifth, Number | np.generic)):
        if out is not None:
            raise TypeError("`out` is given twice, as the fifth argument and by name")
        out = fifth
    return x if a is None else a, out


def as_target(kind: Arrays, x: Any, out: Any) -> Array:
    """``out`` as a plain array that may be written with the transform of ``x``."""
    found = kind_of(out.__class__)
    if found is not kind or not (isinstance(out, np.ndarray) or found.xp is not np):
        given = f"{type(out).__module__}.{type(out).__name__}"
        raise TypeError(f"out is a {given}, and must be an array of {kind.name}, as the result is")
    return kind.as_target(x, out)


def assign_tensor(out: Array, result: Array) -> Array:
    """By a copy that PyTorch can see."""
    _check_fits(kind_of(out.__class__), out, tuple(result.shape), result.dtype)
    if out.device != result.device:
        raise ValueError(f"out is on {out.device}, and the input on {result.device}")
    return out.copy_(result)


class Writer:
    """Writes the transform of an array of one layout to an array of another."""

    def __init__(
        self,
        problem: Problem,
        kind: Arrays,
        x: Array,
        out: Array,
        transform: Callable[[Array], Array],
    ) -> None:
        """``transform`` gives the result as a new array."""
        _, card, *_, is_readable = kind.locate(x)[1]
        _, out_card, *_, is_storable = kind.locate(out)[1]
        source, target, dtype = kind.view(x), kind.view(out), kind.dtype(x)
        _, shape, result = describe_fft(problem, source.shape, dtype)
        if out_card != card:
            raise ValueError(f"out is on {_place(out_card)}, and the input on {_place(card)}")
        _check_fits(kind, out, tuple(shape), kind.own_dtype(result) if problem.axes else x.dtype)
        _check_distinct(target.shape, *kind.spacing(out))

        self.kind, self.transform, self.runnable = kind, transform, None
        is_stored = is_storable and target == View(target.shape, target.strides, result)
        is_loaded = is_readable and source.dtype in LOADED_DTYPES
        if is_stored and is_loaded and problem.axes and 0 not in source.shape:
            call = call_of_fft(problem, source, dtype in ("float64", "complex128"), target.strides)
            self.runnable = Runnable(call, kind, card, [])
        # A card would be sent the gaps of `out`, and send them back over another thread's work.
        self.needs_cpu = card == HOST and not (_is_in_c_order(source) and _is_in_c_order(target))

    def __call__(self, x: Array, out: Array) -> None:
        kind, runnable = self.kind, self.runnable
        if (
            runnable is not None
            and runnable.call.takes(kind.address(x), kind.address(out))
            and (not self.needs_cpu or _devices.current().is_cpu)
        ):
            kind.run_program(runnable.call, runnable.plan(), [x], [], [], [out])
        else:
            kind.assign(out, lambda: self.transform(x))


def _check_fits(kind: Arrays, out: Array, shape: Shape, dtype: Any) -> None:
    if tuple(out.shape) != shape:
        raise ValueError(f"out has the shape {tuple(out.shape)}, and the result {shape}")
    if not kind.can_cast(dtype, out.dtype):
        names = dtype_name(dtype), dtype_name(out.dtype)
        raise TypeError(f"cannot cast the result from {names[0]} to {names[1]}")


def _place(card: int) -> str:
    return "the host" if card == HOST else f"card {card}"


def _is_in_c_order(view: View) -> bool:
    axes = zip(view.shape, view.strides, c_order(view.shape), strict=True)
    return all(length == 1 or stride == dense for length, stride, dense in axes)


def _check_distinct(shape: Shape, strides: Shape, covered: int) -> None:
    """Each axis must step over all that those of smaller stride cover, starting from an element."""
    for step, length in sorted(zip(map(abs, strides), shape, strict=True)):
        if length > 1 and step < covered and 0 not in shape:
            raise ValueError(
                f"out has the shape {shape} and the strides {strides}, so its elements may "
                "share memory; give an array in which each has its own"
            )
        covered += (length - 1) * step
