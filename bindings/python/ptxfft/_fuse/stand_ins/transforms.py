"""The rules for our transforms, and for those of ``numpy.fft`` and ``scipy.fft``."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from ... import _fourier, scipy_backend
from ..._arrays import NUMPY
from ..._problem import Problem
from . import dtypes
from .dispatch import traces
from .maps import astype
from .stand_in import Method, active
from .traced import Traced, new, node_of, view


@traces(Problem)
def _transform(x: Traced, problem: Problem) -> Traced:
    dtype = NUMPY.dtype(np.empty(0, dtypes.nearest(x._node.dtype)))
    if not problem.axes:
        return view(x, node_of(x))
    return new(active().trace.transform(node_of(astype(x, dtype)), problem))


def _as_numpy(a: Traced, y: Traced, axes: int) -> Traced:
    """Unlike SciPy, NumPy gives a real result of one pass over halves in halves."""
    keeps_halves = a._node.dtype == "float16" and y._node.dtype == "float32" and axes == 1
    return astype(y, "float16") if keeps_halves else y


def _along_one(transform: Method) -> Method:
    def rule(a: Any, n: Any = None, axis: int = -1, norm: Any = None, out: None = None) -> Traced:
        return _as_numpy(a, transform(a, n, axis, norm), 1)

    return rule


def _along_several(transform: Method, default: tuple[int, int] | None) -> Method:
    def rule(a: Any, s: Any = None, axes: Any = default, norm: Any = None, out: None = None) -> Any:
        count = np.size(next(each for each in (axes, s, a.shape) if each is not None))
        return _as_numpy(a, transform(a, s, axes, norm), count)

    return rule


for _name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    traces(getattr(np.fft, _name))(_along_one(getattr(_fourier, _name)))
for _name in ("fft", "ifft", "rfft", "irfft"):
    for _several, _axes in ((f"{_name}2", (-2, -1)), (f"{_name}n", None)):
        traces(getattr(np.fft, _several))(_along_several(getattr(_fourier, _several), _axes))


class _ScipyBackend:
    """Takes the transforms of stand-ins, and leaves the others to whatever had them."""

    __ua_domain__ = scipy_backend.__ua_domain__

    @staticmethod
    def __ua_function__(method: Method, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if isinstance(args[0] if args else kwargs.get("x"), Traced):
            return scipy_backend.__ua_function__(method, args, kwargs)
        return NotImplemented


def tracing_scipy() -> AbstractContextManager[object]:
    """Has ``scipy.fft`` take stand-ins on this thread, if the user has imported it."""
    set_backend = getattr(sys.modules.get("scipy.fft"), "set_backend", nullcontext)
    context: AbstractContextManager[object] = set_backend(_ScipyBackend)
    return context
