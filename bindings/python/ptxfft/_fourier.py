"""The Fourier transforms of ``scipy.fft``, whose documentation describes their arguments.

``overwrite_x`` and ``workers`` are hints: only ``out`` is changed, and the CPU uses all cores.

They also take the spelling of ``numpy.fft``, in which the array is ``a`` and the fifth argument is
``out``. The package's docstring has the rules for that.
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
    x: Any = None, n: int | None = None, axis: int = -1, norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """The discrete Fourier transform along one axis."""
    return along_one(_FFT, x, n, axis, norm, workers, plan, out, overwrite_x, a)


def fft2(
    x: Any = None, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """The discrete Fourier transform along two axes."""
    return along_several(_FFT, x, s, axes, norm, workers, plan, out, overwrite_x, a)


def fftn(
    x: Any = None, s: Integers = None, axes: Integers = None, norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """The discrete Fourier transform along any axes."""
    return along_several(_FFT, x, s, axes, norm, workers, plan, out, overwrite_x, a)


def ifft(
    x: Any = None, n: int | None = None, axis: int = -1, norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """The inverse of `fft`."""
    return along_one(_IFFT, x, n, axis, norm, workers, plan, out, overwrite_x, a)


def ifft2(
    x: Any = None, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """The inverse of `fft2`."""
    return along_several(_IFFT, x, s, axes, norm, workers, plan, out, overwrite_x, a)


def ifftn(
    x: Any = None, s: Integers = None, axes: Integers = None, norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """The inverse of `fftn`."""
    return along_several(_IFFT, x, s, axes, norm, workers, plan, out, overwrite_x, a)


def rfft(
    x: Any = None, n: int | None = None, axis: int = -1, norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """Half of the spectrum of real values along one axis."""
    return along_one(_RFFT, x, n, axis, norm, workers, plan, out, overwrite_x, a)


def rfft2(
    x: Any = None, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """Half of the spectrum of real values along two axes."""
    return along_several(_RFFT, x, s, axes, norm, workers, plan, out, overwrite_x, a)


def rfftn(
    x: Any = None, s: Integers = None, axes: Integers = None, norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """Half of the spectrum of real values along any axes."""
    return along_several(_RFFT, x, s, axes, norm, workers, plan, out, overwrite_x, a)


def irfft(
    x: Any = None, n: int | None = None, axis: int = -1, norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """The inverse of `rfft`."""
    return along_one(_IRFFT, x, n, axis, norm, workers, plan, out, overwrite_x, a)


def irfft2(
    x: Any = None, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """The inverse of `rfft2`."""
    return along_several(_IRFFT, x, s, axes, norm, workers, plan, out, overwrite_x, a)


def irfftn(
    x: Any = None, s: Integers = None, axes: Integers = None, norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """The inverse of `rfftn`."""
    return along_several(_IRFFT, x, s, axes, norm, workers, plan, out, overwrite_x, a)


def hfft(
    x: Any = None, n: int | None = None, axis: int = -1, norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """The real spectrum of a Hermitian signal, from half of it, along one axis."""
    return along_one(_HFFT, x, n, axis, norm, workers, plan, out, overwrite_x, a)


def hfft2(
    x: Any = None, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """The real spectrum of a Hermitian signal, from half of it, along two axes."""
    return along_several(_HFFT, x, s, axes, norm, workers, plan, out, overwrite_x, a)


def hfftn(
    x: Any = None, s: Integers = None, axes: Integers = None, norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """The real spectrum of a Hermitian signal, from half of it, along any axes."""
    return along_several(_HFFT, x, s, axes, norm, workers, plan, out, overwrite_x, a)


def ihfft(
    x: Any = None, n: int | None = None, axis: int = -1, norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """The inverse of `hfft`."""
    return along_one(_IHFFT, x, n, axis, norm, workers, plan, out, overwrite_x, a)


def ihfft2(
    x: Any = None, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """The inverse of `hfft2`."""
    return along_several(_IHFFT, x, s, axes, norm, workers, plan, out, overwrite_x, a)


def ihfftn(
    x: Any = None, s: Integers = None, axes: Integers = None, norm: Norm = None,
    overwrite_x: Any = False, workers: int | None = None, *, plan: None = None,
    out: Any = None, a: Any = None,
) -> Array:
    """The inverse of `hfftn`."""
    return along_several(_IHFFT, x, s, axes, norm, workers, plan, out, overwrite_x, a)
