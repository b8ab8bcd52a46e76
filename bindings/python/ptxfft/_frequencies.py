"""The frequency of each bin of a spectrum, as in ``scipy.fft``."""

from typing import Any

import numpy as np

from ._arrays import Array


def fftfreq(n: int, d: Any = 1.0, *, xp: Any = None, device: Any = None) -> Array:
    """The frequencies of `fft`'s bins, for ``n`` samples that are ``d`` apart.

    ``xp`` is the library that makes the array, such as ``torch``, and ``device`` is one of its own.
    """
    return _frequencies("fftfreq", n, d, xp, device)


def rfftfreq(n: int, d: Any = 1.0, *, xp: Any = None, device: Any = None) -> Array:
    """The frequencies of `rfft`'s bins. The arguments are those of `fftfreq`."""
    return _frequencies("rfftfreq", n, d, xp, device)


def _frequencies(name: str, n: int, d: Any, xp: Any, device: Any) -> Array:
    if xp is not np and hasattr(xp, "fft"):
        # CuPy's own functions have no such parameter.
        place = {} if device is None else {"device": device}
        return getattr(xp.fft, name)(n, d=d, **place)
    if device not in (None, "cpu"):
        raise ValueError(f"the device is {device!r}, and NumPy has only 'cpu'; give an `xp` too")
    return getattr(np.fft, name)(n, d)
