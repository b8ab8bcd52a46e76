"""A filter whose spectrum is prepared once."""

import functools
from typing import Any

import numpy as np

from .._arguments import Integers
from .._arrays import NUMPY, Array, NeedsOperator, adopt, kind_of
from .._callers import uncompiled
from ._array_code import on_host
from ._plans import Problem, check_mode, checked_axes, job_of_filter, result_shape, with_spectrum

# A filter keeps its spectrum for so many combinations of device, dtype, shape and strides.
MOST_SPECTRA = 16

_OPERATIONS = ("convolve", "correlate", "phase_correlate")


class Filter:
    """Convolves or correlates any number of signals with the same taps.

    ``Filter(taps, mode, axes)(x)`` is ``fftconvolve(x, taps, mode, axes)``, but only the first call
    for a shape transforms the taps. Axes of ``x`` before those of ``taps`` are a batch, and
    ``axes`` counts those of ``taps``. The result is of the kind of ``x``, and in its place.

    ``operation`` is ``"convolve"``, ``"correlate"`` or ``"phase_correlate"``. The mode is by
    default ``"full"``, and always ``"circular"`` for a phase correlation. The taps are copied.
    """

    @uncompiled
    def __init__(
        self, taps: Any, mode: str | None = None, axes: Integers = None, operation: str = "convolve"
    ) -> None:
        try:
            kind, taps = adopt(taps)
        except NeedsOperator as error:
            advice = "a Filter copies its taps, so learn those with fftconvolve instead"
            raise NeedsOperator(f"{advice}: {error}") from None
        if operation not in _OPERATIONS:
            raise ValueError(f"operation is {operation!r}, and must be one of {_OPERATIONS}")
        if mode is None:
            mode = "circular" if operation == "phase_correlate" else "full"
        check_mode(mode)
        shape = tuple(taps.shape)
        # A signal of the filter's own shape suits every mode, so this checks the rest at once.
        self._problem = Problem(shape, shape, checked_axes(axes, len(shape)), mode, operation)
        result_shape(self._problem)
        self._taps = NUMPY.copy(on_host(kind, taps))
        self._dtype = self._taps.dtype.name
        prepare = functools.partial(with_spectrum, self._taps)
        self._prepared = functools.lru_cache(MOST_SPECTRA)(prepare)

    @uncompiled
    def __call__(self, x: Any) -> Array:
        """The filtered signals."""
        try:
            return self._of_plain(x)
        except NeedsOperator:
            if kind_of(x.__class__) is NUMPY or self._problem.operation == "phase_correlate":
                raise
        return self._as_operator(x)

    def _as_operator(self, x: Array) -> Array:
        from .._operators.convolutions import convolution

        (*_, axes, mode, operation), extra = self._problem, max(x.ndim - self._taps.ndim, 0)
        taps = self._taps.reshape((1,) * extra + self._taps.shape)
        return convolution(x, taps, operation, mode, [axis + extra for axis in axes], "fft")

    def _of_plain(self, x: Any) -> Array:
        kind, x = adopt(x)
        shape, rank = x.shape, self._taps.ndim
        if 0 in shape:
            one = result_shape(self._problem._replace(signal=tuple(shape[-rank:])))
            dtype = np.result_type(kind.dtype(x), self._dtype).name
            return kind.empty(x, (*shape[:-rank], *one), dtype)
        x, (item, runnable) = job_of_filter(kind, x, self._problem, self._dtype)
        plan = self._prepared(item, runnable.program)
        return kind.run_program(runnable.call, plan, [x], [], runnable.outputs)[0]

    def __reduce__(self) -> tuple[Any, ...]:
        problem = self._problem
        return Filter, (self._taps, problem.mode, problem.axes, problem.operation)
