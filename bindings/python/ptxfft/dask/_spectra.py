"""Welch's method and spectrograms. A part is a run of whole segments.

The library streams a capture's part from its file, with 8- and 16-bit numbers as they are. An
array's part, or one with settings that a stream lacks, goes to `ptxfft.signal`.
"""

from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .. import _devices, signal
from .._arrays import Array
from ..signal._grid import Grid, ramp_at
from ..signal._segments import Detrend, Segmenting, segmenting
from ._capture import Capture, Stretch
from ._parts import (
    Input,
    Part,
    Signal,
    adopt_lines,
    cut,
    map_parts,
    samples_in_part,
    with_time_last,
)
from ._rechunking import with_items_that_fit

# A streamed mean takes no memory for its length, so a part is as long as is cheap to do again.
STREAMED_POINTS = 1 << 27
# For each point of a segment, array code holds about so many bytes: three complex doubles.
ARRAY_CODE_BYTES = 48


class Settings(NamedTuple):
    segments: Segmenting
    grid: Grid
    # That of the powers.
    real: np.dtype[Any]
    axis: int = -1
    mode: str = "psd"

    @property
    def streams(self) -> bool:
        return self.segments.is_native and self.mode == "psd"

    @property
    def segment_bytes(self) -> int:
        """What a task holds for each segment."""
        each = ARRAY_CODE_BYTES if callable(self.segments.detrend) else 2 * self.real.itemsize
        return self.segments.nfft * each

    def arguments(self) -> dict[str, Any]:
        """Those of `ptxfft.signal`, with nothing left for a part's length to decide."""
        arguments = self.segments._asdict()
        arguments["return_onesided"] = arguments.pop("onesided")
        if isinstance(self.segments.window, bytes):
            arguments["window"] = np.frombuffer(self.segments.window)
        return arguments


def welch(
    x: Input,
    fs: float | None = None,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
    *,
    chunks: int | None = None,
) -> tuple[NDArray[np.float64], da.Array]:
    """``ptxfft.signal.welch``, of a capture or a Dask array. A task takes ``chunks`` samples.

    ``fs`` is by default the capture's rate, or else 1. Each part's mean is rounded before they are
    added in double precision, so the last bits depend on ``chunks``.

    A capture streams to the card through at most 256 MiB of pinned memory for each task. With a
    negative ``noverlap``, or a ``detrend`` that is ``linear`` or a function, each part is read as
    floats first.
    """
    if average != "mean":
        raise ValueError(
            f"average is {average!r}, and on Dask it must be 'mean'; "
            "for any other, reduce a spectrogram along its last axis"
        )
    lines = with_time_last(adopt_lines(x), axis)
    given = (window, nperseg, noverlap, nfft, detrend, return_onesided, scaling)
    segments = segmenting(lines.shape[-1], lines.dtype.kind == "c", _rate(lines, fs), *given)
    grid = segments.grid(lines.shape[-1])
    settings = Settings(segments, grid, _result_dtype(lines, "psd"))
    lines = with_items_that_fit(lines, settings.segment_bytes)
    if chunks is None and isinstance(lines, Capture) and settings.streams:
        chunks = max(STREAMED_POINTS // segments.nfft, 1) * grid.hop
    parts = [
        Part(part.first, part.end, 1, part.outputs / grid.frames)
        for part in _parts(lines, settings, chunks)
    ]
    shares = map_parts(_welch, lines, parts, settings, np.dtype(float), (grid.bins,))
    return grid.frequencies(), da.moveaxis(shares.sum(-1).astype(settings.real), -1, axis)


def spectrogram(
    x: Input,
    fs: float | None = None,
    window: Any = ("tukey_periodic", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    mode: str = "psd",
    *,
    chunks: int | None = None,
) -> tuple[NDArray[np.float64], da.Array, da.Array]:
    """``ptxfft.signal.spectrogram``, of a capture or a Dask array. A task takes ``chunks`` samples.

    ``fs`` is by default the capture's rate, or else 1. The times are a Dask array too.
    """
    lines = with_time_last(adopt_lines(x), axis)
    given = (_rate(lines, fs), window, nperseg, noverlap, nfft, detrend, return_onesided, scaling)
    segments = segmenting(lines.shape[-1], lines.dtype.kind == "c", *given, spectrogram=True)
    dtype = _result_dtype(lines, mode)
    grid = segments.grid(lines.shape[-1])
    settings = Settings(segments, grid, np.finfo(dtype).dtype, axis, mode)
    lines = with_items_that_fit(lines, settings.segment_bytes)
    parts = _parts(lines, settings, chunks)
    spectra = map_parts(_spectrogram, lines, parts, settings, dtype, (grid.bins,))
    rows = da.arange(spectra.shape[-1], dtype=float, chunks=spectra.chunks[-1:])
    times = rows.map_blocks(ramp_at, ramp=grid.seconds, meta=np.empty(0))
    return grid.frequencies(), times, da.moveaxis(spectra, -2, axis % len(lines.shape))


def _rate(lines: Signal, fs: float | None) -> float:
    own = lines.rate if isinstance(lines, Capture) else None
    return (own or 1.0) if fs is None else fs


def _result_dtype(lines: Signal, mode: str) -> np.dtype[Any]:
    """Raises what is wrong with the samples' type or the mode, if anything is."""
    probe = np.ones(2, lines._spectral_dtype if isinstance(lines, Capture) else lines.dtype)
    with _devices.device("cpu"):
        spectra = signal.spectrogram(probe, window=[1, 1], return_onesided=False, mode=mode)[2]
    dtype: np.dtype[Any] = spectra.dtype
    return dtype


def _parts(lines: Signal, settings: Settings, chunks: int | None) -> list[Part]:
    """Each gives an output for each of its segments."""
    grid, hop = settings.grid, settings.grid.hop
    bytes_each = max(settings.segment_bytes / hop, 2 * settings.real.itemsize)
    step = max(samples_in_part(lines, chunks, bytes_each) // hop, 1)
    # The chip then adds up the same groups of segments as it does for the whole signal.
    step = step - step % grid.group or step
    return [
        Part(first * hop, (end - 1) * hop + grid.span, end - first)
        for first, end in cut(0, grid.frames, step)
    ]


def _welch(samples: Stretch | Array, part: Part, settings: Settings) -> Array:
    """The part's share of the whole mean, in double precision."""
    if isinstance(samples, Stretch) and settings.streams:
        power = np.empty(settings.grid.bins, settings.real)
        device, segments = _devices.current(), settings.segments.native()
        samples.use(lambda stretch: stretch.welch(device, segments, power))
    else:
        power = signal.welch(_values(samples), **settings.arguments())[1]
    return power.astype(float)[..., None] * part.detail


def _spectrogram(samples: Stretch | Array, part: Part, settings: Settings) -> Array:
    if isinstance(samples, Stretch) and settings.streams:
        rows = np.empty((part.outputs, settings.grid.bins), settings.real)
        device, segments = _devices.current(), settings.segments.native()
        samples.use(lambda stretch: stretch.spectrogram(device, segments, rows.ravel()))
        return rows.T
    # A function that detrends expects the samples along the caller's axis.
    x = np.moveaxis(_values(samples), -1, settings.axis)
    spectra = signal.spectrogram(x, **settings.arguments(), axis=settings.axis, mode=settings.mode)
    return np.moveaxis(spectra[2], settings.axis % x.ndim, -2)


def _values(samples: Stretch | Array) -> Array:
    if isinstance(samples, Stretch):
        return samples.read(samples.reader.capture._spectral_dtype)
    return samples
