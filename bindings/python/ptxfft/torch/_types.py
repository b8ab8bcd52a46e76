"""PyTorch's rules for the dtype of a result, and its classes of exception."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import torch

from .._arrays import dtype_name
from .._transform import Recorder

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# The real and the complex dtype of each precision.
_PRECISIONS = [
    ("float16", "complex32"),
    ("bfloat16", "complex64"),
    ("float32", "complex64"),
    ("float64", "complex128"),
]
_REAL_OF = {name: real for real, _ in _PRECISIONS for name in (real, _)}
_COMPLEX_OF = dict(_PRECISIONS)


def check_tensor(name: str, x: Any) -> None:
    if not isinstance(x, torch.Tensor | Recorder):
        raise TypeError(f"argument '{name}' must be Tensor, not {type(x).__name__}")


def precision_of(x: Any) -> str:
    """The real dtype of its results."""
    real = _REAL_OF.get(dtype_name(x.dtype)) or dtype_name(torch.get_default_dtype())
    if real in ("float32", "float64"):
        return real
    # PyTorch's transforms take singles under the CPU's autocast, and are left alone by a card's.
    is_widened = isinstance(x, Recorder) or (x.is_cpu and torch.is_autocast_enabled("cpu"))
    return "float32" if is_widened else real


def is_complex(x: Any) -> bool:
    return dtype_name(x.dtype).startswith("complex")


def of_precision(real: str, is_complex: bool) -> str:
    return _COMPLEX_OF[real] if is_complex else real


def working(real: str, is_complex: bool) -> str:
    """The dtype in which values of this precision are computed."""
    return of_precision("float64" if real == "float64" else "float32", is_complex)


def with_runtime_errors(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """PyTorch raises `RuntimeError` where SciPy raises `ValueError`."""

    @functools.wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **keywords)
        except ValueError as error:
            raise RuntimeError(*error.args) from None

    return call
