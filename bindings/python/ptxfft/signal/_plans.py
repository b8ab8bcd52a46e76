"""The programs of a convolution, and a filter's spectrum bound to one."""

import functools
from typing import NamedTuple

import numpy as np

from .. import _native
from .._arguments import Integers, integers, several_axes
from .._arrays import NUMPY, Array, Arrays, Layout, Shape, View
from .._cache import plans
from .._interrupts import interruptibly
from .._native import MODES, Convolver, Device, Program, ProgramPlan
from .._programs import Jobs, Planned, Runnable
from ._array_code import dtype_of, is_complex, is_double, readable

MOST_JOBS = 1024


class Problem(NamedTuple):
    """Two shapes of one rank, and what is done with them."""

    signal: Shape
    filter: Shape
    axes: Shape
    mode: str
    # "convolve", "oaconvolve", "correlate", "correlate_directly" or "phase_correlate".
    operation: str


class Item(NamedTuple):
    """All that the choice of a method depends on."""

    device: Device
    problem: Problem
    # Whether the signal is, and the filter.
    is_complex: tuple[bool, bool]
    is_double: bool


class Job(NamedTuple):
    """A convolution of arrays that lie in one way."""

    item: Item
    runnable: Runnable


_jobs: Jobs[Job] = Jobs(MOST_JOBS)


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
    return tuple(_native.convolution_shape(problem))


def convolve(kind: Arrays, x: Array, taps: Array, problem: Problem, dtype: str = "") -> Array:
    """Transforms the taps and convolves, in one run. The result's dtype is by default SciPy's."""
    device = kind.device(x)
    dtypes = kind.dtype(x), kind.dtype(taps)
    x, first = readable(kind, x, dtypes[0], device)
    taps, second = readable(kind, taps, dtypes[1], device)
    key = problem, first, second, dtypes, dtype, device
    if (job := _jobs.get(key)) is None:
        views = kind.view(x), kind.view(taps)
        dtype = dtype or np.result_type(*dtypes).name
        job = _jobs.add(key, _job(first, device, problem, *views, is_complex(taps), dtype))
    return job.runnable.run([x, taps], [])[0]


def job_of_filter(kind: Arrays, x: Array, problem: Problem, taps: str) -> tuple[Array, Job]:
    """For taps of a dtype whose spectrum is ready. Further leading axes of ``x`` are a batch."""
    device, dtype = kind.device(x), kind.dtype(x)
    x, layout = readable(kind, x, dtype, device)
    key = problem, layout, dtype, taps, device
    if (job := _jobs.get(key)) is None:
        view, extra = kind.view(x), max(x.ndim - len(problem.filter), 0)
        axes = tuple(axis + extra for axis in problem.axes)
        whole = Problem(view.shape, (1,) * extra + problem.filter, axes, *problem[3:])
        result, has_parts = np.result_type(dtype, taps).name, taps.startswith("complex")
        job = _jobs.add(key, _job(layout, device, whole, view, None, has_parts, result))
    return x, job


def with_spectrum(taps: Array, item: Item, program: Program) -> ProgramPlan:
    """The plan of a filter's job, which owns the spectrum of a NumPy array of taps.

    It waits for the spectrum, so any stream may use the plan, and a graph keeps both alive.
    """
    taps = NUMPY.dense(taps, dtype_of(item.is_double, item.is_complex[1]))
    return bound_to_spectrum(taps, _convolver(item), item.device, program)


def bound_to_spectrum(
    taps: Array, convolver: Convolver, device: Device, program: Program
) -> ProgramPlan:
    """The same for any program of a convolver, and dense taps in the precision of its plan."""
    call, length = convolver.preparation()
    pair = dtype_of(is_double(taps.dtype.name), True)
    preparation, plan = (plans.get(Planned, device, p).plan for p in (call.program, program))
    [spectrum] = NUMPY.run_program(call, preparation, [taps], [], [((length,), pair)])
    bind = functools.partial(_native.with_operand, plan, spectrum.view(np.uint8))
    return NUMPY.work_on(length, lambda _: plans.making_room(bind))


def _job(
    layout: Layout,
    device: Device,
    problem: Problem,
    signal: View,
    taps: View | None,
    are_taps_complex: bool,
    dtype: str,
) -> Job:
    """``layout`` is the signal's, and ``dtype`` the result's."""
    kind, card, *_ = layout
    outputs = [(result_shape(problem), kind.own_dtype(dtype))]
    batch = _native.convolution_batch(problem, signal, taps)
    axes = tuple(axis - batch for axis in problem.axes if axis >= batch)
    one = Problem(problem.signal[batch:], problem.filter[batch:], axes, *problem[3:])
    is_signal_complex = signal.dtype.startswith("complex")
    item = Item(device, one, (is_signal_complex, are_taps_complex), is_double(dtype))
    return Job(item, Runnable(_convolver(item).call(signal, taps, dtype), kind, card, outputs))


@functools.lru_cache(maxsize=256)
def _convolver(item: Item) -> Convolver:
    return interruptibly(Convolver, *item)
