"""One interface to the arrays of NumPy, CuPy and PyTorch.

::

    kind, x = adopt(x)
    x, layout = kind.in_place(x)
    [y] = kind.run_program(call, plan, [x], scalars, [(shape_of_y, dtype_of_y)])

CuPy and PyTorch are looked at only once the caller has imported them.
"""

import functools
import sys
from collections import deque
from typing import Any

import numpy as np

from .host import (
    HOST,
    NUMPY,
    Array,
    Arrays,
    Layout,
    NeedsOperator,
    Outputs,
    Shape,
    View,
    dtype_name,
)

__all__ = [
    "HOST",
    "NUMPY",
    "Array",
    "Arrays",
    "Layout",
    "NeedsOperator",
    "Outputs",
    "Shape",
    "View",
    "adopt",
    "check_tensors_in",
    "dtype_name",
    "kind_of",
    "number",
]

_SEQUENCES = (list, tuple, deque)


def adopt(x: Any) -> tuple[Arrays, Array]:
    """The kind of ``x``, and ``x`` as a plain array of that kind. NumPy converts all else."""
    if type(x) is np.ndarray:
        return NUMPY, x
    kind = kind_of(x.__class__)
    if kind is NUMPY and "torch" in sys.modules:
        check_tensors_in(x)
    return kind, kind.adopt(x)


def check_tensors_in(x: Any) -> None:
    """NumPy would take the values of a list's tensors, whatever else they carry."""
    if not isinstance(x, _SEQUENCES):
        return
    classes: set[Any] = set(map(type, x))
    if any(kind_of(cls) is not NUMPY or issubclass(cls, _SEQUENCES) for cls in classes):
        for each in x:
            if (kind := kind_of(each.__class__)) is NUMPY:
                check_tensors_in(each)
            else:
                kind.adopt(each)


def number(value: Any) -> float:
    """``float(value)``, which would drop a tensor's derivative without a word."""
    return float(value if isinstance(value, int | float) else adopt(value)[1])


@functools.lru_cache(maxsize=64)
def kind_of(cls: type) -> Arrays:
    """The kind of the arrays of a class."""
    if issubclass(cls, getattr(sys.modules.get("cupy"), "ndarray", ())):
        from .cupy_arrays import CUPY

        return CUPY
    if issubclass(cls, getattr(sys.modules.get("torch"), "Tensor", ())):
        from .torch_tensors import TORCH

        return TORCH
    return NUMPY
