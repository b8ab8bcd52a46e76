"""The transforms, with PyTorch's names for their arguments."""

from collections.abc import Sequence
from operator import index
from typing import Any, Protocol

import torch
from torch import Tensor

from .. import _shifts
from .._arguments import Norm, integers, length
from .._arrays import Shape, dtype_name
from .._callers import operator, warn
from .._fuse.stand_ins.errors import refusal
from .._operators.transforms import converted_transform, result_shape
from .._problem import Family, problem_of
from .._transform import Recorder, transform, transform_into
from ._types import (
    check_tensor,
    is_complex,
    of_precision,
    precision_of,
    with_runtime_errors,
    working,
)

Dims = int | Sequence[int] | None

# fmt: off


class AlongOne(Protocol):
    def __call__(
        self, input: Tensor, n: int | None = None, dim: int = -1, norm: Norm = None,
        *, out: Tensor | None = None,
    ) -> Tensor: ...


class AlongSeveral(Protocol):
    def __call__(
        self, input: Tensor, s: Dims = None, dim: Dims = ..., norm: Norm = None,
        *, out: Tensor | None = None,
    ) -> Tensor: ...


def _fourier(name: str, kind: str, inverse: bool) -> tuple[AlongOne, AlongSeveral, AlongSeveral]:
    family = kind, inverse

    def one(
        input: Tensor, n: int | None = None, dim: int = -1, norm: Norm = None,
        *, out: Tensor | None = None,
    ) -> Tensor:
        return _along_one(family, input, n, dim, norm, out)

    def two(
        input: Tensor, s: Dims = None, dim: Dims = (-2, -1), norm: Norm = None,
        *, out: Tensor | None = None,
    ) -> Tensor:
        return _along_several(family, input, s, dim, norm, out)

    def several(
        input: Tensor, s: Dims = None, dim: Dims = None, norm: Norm = None,
        *, out: Tensor | None = None,
    ) -> Tensor:
        return _along_several(family, input, s, dim, norm, out)

    for function, suffix in ((one, ""), (two, "2"), (several, "n")):
        _name(function, name + suffix, f"As ``torch.fft.{name}{suffix}``.")
    return one, two, several


def _trigonometric(name: str, kind: str, inverse: bool) -> tuple[Any, Any]:
    def one(
        input: Tensor, type: int = 2, n: int | None = None, dim: int = -1, norm: Norm = None,
        *, orthogonalize: bool | None = None, out: Tensor | None = None,
    ) -> Tensor:
        return _along_one((kind, inverse, index(type), orthogonalize), input, n, dim, norm, out)

    def several(
        input: Tensor, type: int = 2, s: Dims = None, dim: Dims = None, norm: Norm = None,
        *, orthogonalize: bool | None = None, out: Tensor | None = None,
    ) -> Tensor:
        return _along_several((kind, inverse, index(type), orthogonalize), input, s, dim, norm, out)

    for function, suffix in ((one, ""), (several, "n")):
        _name(function, name + suffix, f"As ``scipy.fft.{name}{suffix}``, with ``dim`` for axes.")
    return one, several


# fmt: on


def _name(function: Any, name: str, doc: str) -> None:
    function.__name__ = function.__qualname__ = name
    function.__module__, function.__doc__ = __package__, doc


fft, fft2, fftn = _fourier("fft", "complex", False)
ifft, ifft2, ifftn = _fourier("ifft", "complex", True)
rfft, rfft2, rfftn = _fourier("rfft", "real", False)
irfft, irfft2, irfftn = _fourier("irfft", "real", True)
hfft, hfft2, hfftn = _fourier("hfft", "hermitian", False)
ihfft, ihfft2, ihfftn = _fourier("ihfft", "hermitian", True)
dct, dctn = _trigonometric("dct", "cosine", False)
idct, idctn = _trigonometric("idct", "cosine", True)
dst, dstn = _trigonometric("dst", "sine", False)
idst, idstn = _trigonometric("idst", "sine", True)

_GIVING_REALS = (("real", True), ("hermitian", False))
_TAKING_REALS = (("real", False), ("hermitian", True))


def fftshift(input: Tensor, dim: Dims = None) -> Tensor:
    """As ``torch.fft.fftshift``."""
    check_tensor("input", input)
    return _shifts.fftshift(input, dim)


def ifftshift(input: Tensor, dim: Dims = None) -> Tensor:
    """As ``torch.fft.ifftshift``."""
    check_tensor("input", input)
    return _shifts.ifftshift(input, dim)


@operator
@with_runtime_errors
def _along_one(
    family: tuple[Any, ...], x: Tensor, n: int | None, dim: int, norm: Norm, out: Tensor | None
) -> Tensor:
    _check(family, x, (index(dim),))
    return _transform(family, x, n if n is None else length(n), index(dim), norm, out)


@operator
@with_runtime_errors
def _along_several(
    family: tuple[Any, ...], x: Tensor, s: Dims, dim: Dims, norm: Norm, out: Tensor | None
) -> Tensor:
    lengths, dims = integers(s, "s"), integers(dim, "dim")
    _check(family, x, dims)
    if lengths and dims == ():
        raise RuntimeError("when given, dim and s must have the same length")
    if family in _GIVING_REALS and x.ndim and dims != ():
        # Unlike SciPy, PyTorch takes a last length of −1 for the default, which may not be 0.
        default = 2 * (x.shape[dims[-1] if dims else -1] - 1)
        if lengths and lengths[-1] == -1:
            lengths = (*lengths[:-1], default)
        elif lengths is None and default < 1:
            raise RuntimeError(f"invalid number of data points ({default}) specified")
    return _transform(family, x, lengths, dims, norm, out)


def _check(family: tuple[Any, ...], x: Tensor, dims: Shape | None) -> None:
    check_tensor("input", x)
    if family in _TAKING_REALS and is_complex(x):
        raise RuntimeError(f"this transform expects a real input tensor, but got {x.dtype}")
    if dims and not (-x.ndim <= min(dims) and max(dims) < x.ndim):
        raise IndexError(f"dim is {dims}, which is out of range for {x.ndim} dimensions")


def _transform(
    given: tuple[Any, ...], x: Tensor, s: Shape | int | None, dims: Any, norm: Norm, out: Any
) -> Tensor:
    family, real, takes_complex = Family(*given), precision_of(x), is_complex(x)
    gives_complex = takes_complex if given[2:] else given not in _GIVING_REALS
    dtype, result = working(real, takes_complex), of_precision(real, gives_complex)
    has_axes = dims != () and s != () and x.ndim
    if isinstance(x, Recorder):
        if out is not None:
            raise refusal("a transform with the argument `out`; use its result")
        return transform(family, x.astype(dtype), s, dims, norm).astype(result)  # type: ignore[attr-defined]
    is_as_scipys = dtype == dtype_name(x.dtype) and has_axes
    if out is None:
        if is_as_scipys:
            return transform(family, x, s, dims, norm)
        return converted_transform(family, x, s, dims, norm, dtype, result)
    check_tensor("out", out)
    if torch.is_grad_enabled() and (x.requires_grad or out.requires_grad):
        raise RuntimeError(
            "functions with out=... arguments don't support automatic differentiation"
        )
    if out.is_complex() != gives_complex or not (gives_complex or out.is_floating_point()):
        raise RuntimeError(f"the result is of {result}, and cannot go to an out of {out.dtype}")
    shape = result_shape(problem_of(family, x.shape, s, dims, norm), x.shape)
    if out.shape == shape and is_as_scipys:
        return transform_into(out, family, x, s, dims, norm)
    y = _transform(given, x, s, dims, norm, None)
    if out.device != y.device:
        raise RuntimeError(f"out is on {out.device}, and the input on {y.device}")
    if out.shape != shape:
        if out.numel():
            warn(f"out had the shape {tuple(out.shape)}, and was resized to {shape}")
        out.resize_(shape)
    return out.copy_(y)
