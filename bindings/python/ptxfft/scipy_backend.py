"""Sends the calls of ``scipy.fft`` to ptxfft.

::

    with scipy.fft.set_backend(ptxfft.scipy_backend):  # on this thread
        ...
    scipy.fft.set_global_backend(ptxfft.scipy_backend)  # on all

A result has the type that SciPy's own back end gives: a NumPy array, or with ``SCIPY_ARRAY_API``
one of the input's library. An array on a card, which SciPy otherwise refuses, stays there.

It declines long double, ``fht``, ``ifht``, a ``plan``, and what only the input's library can do,
such as a lazy array or a gradient. SciPy then does the call itself. After ``set_global_backend``,
that needs ``scipy.fft.register_backend("scipy")``.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _fourier, _trigonometric
from ._arrays import NUMPY, Array, adopt, kind_of
from ._arrays.host import is_long_double
from ._transform import Recorder
from .signal._array_code import is_on_card

__ua_domain__ = "numpy.scipy.fft"


def __ua_function__(
    method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    name = method.__name__
    function = getattr(_fourier, name, None) or getattr(_trigonometric, name, None)
    if function is None or kwargs.get("plan") is not None:
        return NotImplemented
    options = dict(kwargs)
    x = args[0] if args else options.pop("x")
    if not isinstance(x, Recorder):
        x = _as_numpy(x) if type(x) is np.ndarray or _scipy_gives_numpy(x) else _as_it_is(x)
    return NotImplemented if x is None else function(x, *args[1:], **options)


def _scipy_gives_numpy(x: Any) -> bool:
    try:
        # SciPy has no public way to ask. It read `SCIPY_ARRAY_API` when it was imported.
        from scipy._lib._array_api import array_namespace, is_numpy
    except ImportError:
        return True
    return bool(is_numpy(array_namespace(x)))


def _as_numpy(x: Any) -> Array | None:
    kind, x = adopt(x)
    if is_on_card(kind, x):
        return x
    x = kind.to_numpy(x)
    return None if is_long_double(x.dtype) else x


def _as_it_is(x: Any) -> Array | None:
    """An array of CuPy or PyTorch that we can read, unless it has a subclass or needs promoting."""
    if (kind := kind_of(x.__class__)) is NUMPY:
        return None
    try:
        plain = kind.adopt(x)
    except (TypeError, RuntimeError):
        return None
    is_promoted = not str(x.dtype).endswith(kind.dtype(x))
    return None if is_promoted or type(plain) is not type(x) else plain
