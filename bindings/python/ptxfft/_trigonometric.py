"""The cosine and sine transforms of ``scipy.fft``, whose documentation describes their arguments.

``overwrite_x`` and ``workers`` are hints: only ``out`` is changed, and the CPU uses all cores.
``out`` is as for the Fourier transforms.
"""

from operator import index
from typing import Any

from ._arguments import Integers, Norm
from ._arrays import Array
from ._problem import Family
from ._transform import along_one, along_several


def _family(kind: str, inverse: bool, type: int, orthogonalize: bool | None) -> Family:
    return Family(
        kind, inverse, index(type), None if orthogonalize is None else bool(orthogonalize)
    )


# fmt: off
def dct(
    x: Any, type: int = 2, n: int | None = None, axis: int = -1, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None,
    *, out: Any = None,
) -> Array:
    """The discrete cosine transform along one axis."""
    family = _family("cosine", False, type, orthogonalize)
    return along_one(family, x, n, axis, norm, workers, None, out)


def dctn(
    x: Any, type: int = 2, s: Integers = None, axes: Integers = None, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, orthogonalize: bool | None = None,
    out: Any = None,
) -> Array:
    """The discrete cosine transform along any axes."""
    family = _family("cosine", False, type, orthogonalize)
    return along_several(family, x, s, axes, norm, workers, None, out)


def idct(
    x: Any, type: int = 2, n: int | None = None, axis: int = -1, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None,
    *, out: Any = None,
) -> Array:
    """The inverse of `dct`."""
    family = _family("cosine", True, type, orthogonalize)
    return along_one(family, x, n, axis, norm, workers, None, out)


def idctn(
    x: Any, type: int = 2, s: Integers = None, axes: Integers = None, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None,
    *, out: Any = None,
) -> Array:
    """The inverse of `dctn`."""
    family = _family("cosine", True, type, orthogonalize)
    return along_several(family, x, s, axes, norm, workers, None, out)


def dst(
    x: Any, type: int = 2, n: int | None = None, axis: int = -1, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None,
    *, out: Any = None,
) -> Array:
    """The discrete sine transform along one axis."""
    family = _family("sine", False, type, orthogonalize)
    return along_one(family, x, n, axis, norm, workers, None, out)


def dstn(
    x: Any, type: int = 2, s: Integers = None, axes: Integers = None, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None,
    *, out: Any = None,
) -> Array:
    """The discrete sine transform along any axes."""
    family = _family("sine", False, type, orthogonalize)
    return along_several(family, x, s, axes, norm, workers, None, out)


def idst(
    x: Any, type: int = 2, n: int | None = None, axis: int = -1, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None,
    *, out: Any = None,
) -> Array:
    """The inverse of `dst`."""
    family = _family("sine", True, type, orthogonalize)
    return along_one(family, x, n, axis, norm, workers, None, out)


def idstn(
    x: Any, type: int = 2, s: Integers = None, axes: Integers = None, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None,
    *, out: Any = None,
) -> Array:
    """The inverse of `dstn`."""
    family = _family("sine", True, type, orthogonalize)
    return along_several(family, x, s, axes, norm, workers, None, out)
