"""The spectra of all the rows of an array, which a program reads where they lie.

The axes are taken in the order of memory, and results lie in that order too. Welch's method adds up
groups of segments on the chip, and a last, small run joins their sums.
"""

import math
from typing import Any, NamedTuple

from .. import _devices
from .._arrays import HOST, Array, Arrays, Shape, View
from .._native import call_of_mean, call_of_spectra
from .._programs import Runnable
from ._array_code import dtype_of, is_double, permuted, readable, spectral_dtype
from ._grid import room_for
from ._lines import in_memory_order, reordered
from ._recent import WeighedJobs, program_bytes
from ._segments import Segmenting
from ._windows import weights_beside


class Margins(NamedTuple):
    """What is added to a row: so many samples of an extension at each end, and then zeros."""

    extension: str
    width: int
    zeros: int


class Run(NamedTuple):
    """Groups of segments from the start of each row, and what is measured of them."""

    axis: int
    hop: int
    group: int
    groups: int
    # A spectrogram's mode, or the "sum" or the "mean" of each group's powers.
    measure: str
    is_double: bool
    margins: Margins | None


class _Job(NamedTuple):
    # Each with the part of the array that it starts at, unless that is all of it.
    runs: list[tuple[tuple[slice, ...] | None, Runnable]]
    # The run that joins the results of those, and its scalars.
    join: tuple[Runnable, list[complex]] | None
    # From the last run's axes to SciPy's, unless they are the same.
    order: Shape | None


_jobs: WeighedJobs[_Job] = WeighedJobs()


def with_window_beside(kind: Arrays, x: Array, cut: Segmenting) -> tuple[Segmenting, list[Array]]:
    """The settings for a program of ``x``, and its further inputs."""
    if isinstance(cut.window, bytes):
        return cut, []
    view, inputs = weights_beside(kind, x, "the window", cut.window)
    return cut._replace(window=view), inputs


def measured(
    kind: Arrays, x: Array, axis: int, cut: Segmenting, measure: str, margins: Margins | None = None
) -> tuple[Array, int]:
    """The ``"mean"`` power or a mode of a spectrogram, with SciPy's axes, and the card it is on.

    Only a spectrogram may have margins.
    """
    dtype, device = spectral_dtype(kind, x), kind.device(x)
    x, layout = readable(kind, x, dtype, device)
    cut, window = with_window_beside(kind, x, cut)
    key = layout, axis, cut, measure, margins, dtype, device
    if (job := _jobs.get(key)) is None:
        view, card = kind.view(x), layout[1]
        is_sent = card == HOST and device.card is not None
        job = _job(kind, card, is_sent, view, axis, cut, measure, margins, is_double(dtype))
        _jobs.keep(key, job, sum(program_bytes(run) for _, run in job.runs))
    runs, join, order = job
    results = [run.run([x if part is None else x[part], *window], [])[0] for part, run in runs]
    if join:
        results = join[0].run([results[0], results[-1]], join[1])
    return results[0] if order is None else permuted(kind, results[0], order), layout[1]


def _job(
    kind: Arrays,
    card: int,
    is_sent: bool,
    view: View,
    axis: int,
    cut: Segmenting,
    measure: str,
    margins: Margins | None,
    double: bool,
) -> _Job:
    """``is_sent`` says that the array is the host's, and that a card works on it."""
    added = 2 * margins.width + margins.zeros if margins else 0
    grid, axes = cut.grid(view.shape[axis] + added), in_memory_order(view, axis)
    rows = reordered(view, axes)
    at, cut = axes.index(axis), cut._replace(noverlap=max(cut.noverlap, 0))
    outer, inner = rows.shape[:at], rows.shape[at + 1 :]
    dtype = dtype_of(double, measure == "complex")

    def outputs(*lengths: int) -> list[tuple[Shape, Any]]:
        return [((*outer, *lengths, grid.bins, *inner), kind.own_dtype(dtype))]

    def spectra(group: int, groups: int, measure: str, *lengths: int) -> Runnable:
        run = Run(at, grid.hop, group, groups, measure, double, margins)
        return Runnable(call_of_spectra(cut, rows, run), kind, card, outputs(*lengths))

    places = [axes.index(a) for a in range(len(axes))]
    if measure != "mean":
        order = (*(place + (place >= at) for place in places), at)
        return _Job([(None, spectra(1, grid.frames, measure, grid.frames))], None, order)
    back = None if places == sorted(places) else tuple(places)
    if grid.groups == [(0, grid.frames, 1)]:
        return _Job([(None, spectra(grid.frames, 1, "mean"))], None, back)

    counts = rooms = [count for *_, count in grid.groups]
    if card != HOST and math.prod(outer) == 1:
        # With room to spare, the join serves other lengths too, as the spectra do.
        group = grid.groups[0][1]
        counts, rooms = [*counts, 0][:2], [room_for(max(counts[0], group)), group]
    runs = []
    for (start, group, count), room in zip(grid.groups, rooms, strict=False):
        part = (*[slice(None)] * axis, slice(start, None)) if start else None
        runs.append((part, spectra(group, count, "sum", room)))
    call = call_of_mean(math.prod(outer), rooms, grid.bins * math.prod(inner), double)
    join = Runnable(call, kind, card, outputs())
    if is_sent:
        # The sums have come back, and are not worth a second trip.
        join.device = _devices.open_device("cpu")
    return _Job(runs, (join, [*counts, grid.frames]), back)
