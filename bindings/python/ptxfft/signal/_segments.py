"""SciPy's arguments for the spectra of segments, checked and with their defaults filled in."""

import functools
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

from .._arguments import count
from .._arrays import Array, number
from .._callers import warn
from .._native import Segments, segment_grid
from ._array_code import is_on_card
from ._grid import Grid
from ._windows import doubles, named_window, real_line

Detrend: TypeAlias = str | Callable[[Array], Array] | Literal[False] | None

DEFAULT_LENGTH = 256
# A window of ones. Its values would take more memory than a signal of the same length.
FLAT = b""
_TRENDS = {"constant": "constant", "c": "constant", "linear": "linear", "l": "linear"}


class Segmenting(NamedTuple):
    """How a signal is cut into segments, and their spectra scaled. It can be pickled."""

    # The bytes of doubles, `FLAT`, or an array on a card, for which a program takes its view.
    window: bytes | Array
    nperseg: int
    noverlap: int
    nfft: int
    fs: float
    scaling: str
    onesided: bool
    # "constant", "linear", a function or None.
    detrend: Detrend

    @property
    def is_native(self) -> bool:
        """Whether the library's streaming objects can do it."""
        is_plain = self.detrend in (None, "constant") and isinstance(self.window, bytes)
        return is_plain and self.noverlap >= 0

    def native(self) -> Segments:
        """The library's settings."""
        if not self.is_native:
            raise ValueError(
                f"detrend is {self.detrend!r} and noverlap is {self.noverlap}; a stream takes only "
                "detrend='constant' or False, a noverlap of at least 0, and a window on the host"
            )
        return Segments(self)

    def grid(self, length: int) -> Grid:
        """The segments of a signal of this length."""
        return _grid(self.nperseg, self.noverlap, self.nfft, self.fs, self.onesided, length)


def segmenting(
    length: int,
    is_complex: bool,
    fs: float,
    window: Any,
    nperseg: int | None,
    noverlap: int | None,
    nfft: int | None,
    detrend: Detrend,
    return_onesided: bool,
    scaling: str,
    *,
    spectrogram: bool = False,
) -> Segmenting:
    """What `welch`, or `spectrogram`, makes of its arguments for a signal of this length."""
    window, nperseg = _window(window, nperseg, length)
    nfft = nperseg if nfft is None else int(nfft)
    noverlap = nperseg // (8 if spectrogram else 2) if noverlap is None else int(noverlap)
    fs, onesided = number(fs), bool(return_onesided) and not is_complex
    # This checks the lengths, before a window of any size is made.
    _grid(nperseg, noverlap, nfft, fs, onesided, length)
    if isinstance(window, str | tuple):
        window = named_window(window, nperseg)
    if scaling not in ("density", "spectrum"):
        raise ValueError(f"scaling is {scaling!r}, and must be 'density' or 'spectrum'")
    if detrend and not callable(detrend):
        if not isinstance(detrend, str) or detrend not in _TRENDS:
            raise ValueError(
                f"detrend is {detrend!r}, and must be 'constant', 'linear', a function or False"
            )
        detrend = _TRENDS[detrend]
    if spectrogram and is_complex and return_onesided:
        warn_of_two_sides()
    return Segmenting(window, nperseg, noverlap, nfft, fs, scaling, onesided, detrend or None)


def warn_of_two_sides() -> None:
    warn("Input data is complex, switching to return_onesided=False")


@functools.lru_cache(maxsize=64)
def _grid(nperseg: int, noverlap: int, nfft: int, fs: float, onesided: bool, length: int) -> Grid:
    lengths = count("nperseg", nperseg), count("noverlap", max(noverlap, 0)), count("nfft", nfft)
    gap = min(max(-noverlap, 0), length)
    try:
        return Grid(**segment_grid(lengths, gap, fs, onesided, length))
    except ValueError as error:
        raise ValueError(f"{error} ({nperseg=}, {noverlap=}, {nfft=}, {fs=})") from None


def _window(window: Any, nperseg: int | None, length: int) -> tuple[Any, int]:
    """Its values, unless it has a name, and its length."""
    if window is FLAT or isinstance(window, str | tuple):
        nperseg = DEFAULT_LENGTH if nperseg is None else int(nperseg)
        if nperseg > length:
            warn(
                f"nperseg={nperseg} is greater than signal length {length}, "
                f"using nperseg = {length}",
            )
        return window, min(nperseg, length)
    kind, values = real_line("the window", window)
    if nperseg is not None and nperseg != len(values):
        raise ValueError(f"nperseg is {nperseg}, and must be the window's length, {len(values)}")
    if is_on_card(kind, values):
        return values, len(values)
    return doubles("the window", values), len(values)
