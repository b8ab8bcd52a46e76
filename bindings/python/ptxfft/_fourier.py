"""The Fourier transforms of ``scipy.fft``, whose documentation describes their arguments.

``overwrite_x`` and ``workers`` are hints: the input is never changed, and the CPU uses all cores.
"""

from typing import Any

from ._arguments import Integers, Norm
from ._arrays import Array
from ._problem import Family
from ._transform import along_one, along_several

_FFT, _IFFT = Family("complex", False), Family("complex", True)
_RFFT, _IRFFT = Family("real", False), Family("real", True)
_HFFT, _IHFFT = Family("hermitian", False), Family("hermitian", True)

# fmt: off


def fft(
    x: Any, n: int | None = None, axis: int = -1, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """The discrete Fourier transform along one axis."""
    return along_one(_FFT, x, n, axis, norm, workers, plan)


def fft2(
    x: Any, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """The discrete Fourier transform along two axes."""
    return along_several(_FFT, x, s, axes, norm, workers, plan)


def fftn(
    x: Any, s: Integers = None, axes: Integers = None, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """The discrete Fourier transform along any axes."""
    return along_several(_FFT, x, s, axes, norm, workers, plan)


def ifft(
    x: Any, n: int | None = None, axis: int = -1, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """The inverse of `fft`."""
    return along_one(_IFFT, x, n, axis, norm, workers, plan)


def ifft2(
    x: Any, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """The inverse of `fft2`."""
    return along_several(_IFFT, x, s, axes, norm, workers, plan)


def ifftn(
    x: Any, s: Integers = None, axes: Integers = None, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """The inverse of `fftn`."""
    return along_several(_IFFT, x, s, axes, norm, workers, plan)


def rfft(
    x: Any, n: int | None = None, axis: int = -1, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """Half of the spectrum of real values along one axis."""
    return along_one(_RFFT, x, n, axis, norm, workers, plan)


def rfft2(
    x: Any, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """Half of the spectrum of real values along two axes."""
    return along_several(_RFFT, x, s, axes, norm, workers, plan)


def rfftn(
    x: Any, s: Integers = None, axes: Integers = None, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """Half of the spectrum of real values along any axes."""
    return along_several(_RFFT, x, s, axes, norm, workers, plan)


def irfft(
    x: Any, n: int | None = None, axis: int = -1, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """The inverse of `rfft`."""
    return along_one(_IRFFT, x, n, axis, norm, workers, plan)


def irfft2(
    x: Any, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """The inverse of `rfft2`."""
    return along_several(_IRFFT, x, s, axes, norm, workers, plan)


def irfftn(
    x: Any, s: Integers = None, axes: Integers = None, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """The inverse of `rfftn`."""
    return along_several(_IRFFT, x, s, axes, norm, workers, plan)


def hfft(
    x: Any, n: int | None = None, axis: int = -1, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """The real spectrum of a Hermitian signal, from half of it, along one axis."""
    return along_one(_HFFT, x, n, axis, norm, workers, plan)


def hfft2(
    x: Any, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """The real spectrum of a Hermitian signal, from half of it, along two axes."""
    return along_several(_HFFT, x, s, axes, norm, workers, plan)


def hfftn(
    x: Any, s: Integers = None, axes: Integers = None, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """The real spectrum of a Hermitian signal, from half of it, along any axes."""
    return along_several(_HFFT, x, s, axes, norm, workers, plan)


def ihfft(
    x: Any, n: int | None = None, axis: int = -1, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """The inverse of `hfft`."""
    return along_one(_IHFFT, x, n, axis, norm, workers, plan)


def ihfft2(
    x: Any, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """The inverse of `hfft2`."""
    return along_several(_IHFFT, x, s, axes, norm, workers, plan)


def ihfftn(
    x: Any, s: Integers = None, axes: Integers = None, norm: Norm = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: None = None,
) -> Array:
    """The inverse of `hfftn`."""
    return along_several(_IHFFT, x, s, axes, norm, workers, plan)
