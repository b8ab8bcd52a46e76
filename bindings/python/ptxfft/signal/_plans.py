"""The plans of a convolution, and a filter's spectrum bound to them."""

import functools
from typing import NamedTuple

import numpy as np

from .. import _native
from .._arguments import Integers, integers, several_axes
from .._arrays import NUMPY, Array, Arrays, Shape
from .._cache import plans
from .._native import MODES, Device, Plan
from ._array_code import is_on_card, on_host


class Problem(NamedTuple):
    """Two shapes of one rank, and what is done with them."""

    signal: Shape
    filter: Shape
    axes: Shape
    mode: str
    # "convolve", "oaconvolve", "correlate", "correlate_directly" or "phase_correlate".
    operation: str


class _Plans(NamedTuple):
    preparation: Plan
    convolution: Plan

    @property
    def nbytes(self) -> int:
        return self.preparation.nbytes + self.convolution.nbytes


def check_mode(mode: str) -> None:
    if mode not in MODES:
        raise ValueError(f"mode is {mode!r}; acceptable mode flags are {tuple(MODES)}")


def checked_axes(axes: Integers, rank: int) -> Shape:
    """The axes to convolve, counted from 0 and in order."""
    given = integers(axes, "axes")
    if given is None:
        return tuple(range(rank))
    if not given:
        raise ValueError("when provided, axes cannot be empty")
    return tuple(sorted(several_axes((1,) * rank, None, given)[1]))


@functools.lru_cache(maxsize=256)
def result_shape(problem: Problem) -> Shape:
    """Raises what is wrong with the problem, if anything is."""
    return tuple(_native.describe_convolution(problem)[0])


def convolve(kind: Arrays, x: Array, taps: Array, problem: Problem) -> Array:
    """Runs a problem once."""
    shape, device, dtype = result_shape(problem), kind.device(x), kind.dtype(x)
    if not is_on_card(kind, x):
        return kind.run(with_spectrum(device, dtype, on_host(kind, taps), problem), x, shape)
    preparation, plan = plans.get(_plan, device, _one_item(problem), dtype, kind.dtype(taps))
    return kind.run(plan, x, shape, kind.run(preparation, taps, (preparation.output_pitch,)))


def with_spectrum(device: Device, dtype: str, taps: Array, problem: Problem) -> Plan:
    """A plan for signals of ``dtype``, which owns the spectrum of a NumPy array of taps.

    It waits for the spectrum, so any stream may use the plan, and a graph keeps both alive.
    """
    preparation, plan = plans.get(_plan, device, _one_item(problem), dtype, NUMPY.dtype(taps))
    spectrum = NUMPY.run(preparation, taps, (preparation.output_pitch,))
    bind = functools.partial(_native.with_operand, plan, spectrum.view(np.uint8))
    return NUMPY.work_on(spectrum.size, lambda _: plans.making_room(bind))


@functools.lru_cache(maxsize=256)
def _one_item(problem: Problem) -> Problem:
    """Without the first axes, along which all signals share a filter. One plan takes any batch."""
    signal, taps, axes, mode, operation = problem
    _, batch = _native.describe_convolution(problem)
    axes = tuple(axis - batch for axis in axes if axis >= batch)
    return Problem(signal[batch:], taps[batch:], axes, mode, operation)


def _plan(device: Device, problem: Problem, signal_dtype: str, filter_dtype: str) -> _Plans:
    return _Plans(*_native.plan_convolution(device, problem, signal_dtype, filter_dtype))
