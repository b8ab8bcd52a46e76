"""A file as the client found it, and the means by which a worker reads that same file."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._interrupts import interruptibly

# A file's digest is of so many evenly spread pieces, of so many bytes. Up to 1 MiB, that is all.
PIECES = 16
PIECE_BYTES = 1 << 16


class Stamp(NamedTuple):
    """What a file shares with a faithful copy, and changes when it is written to."""

    size: int
    modified: int

    @classmethod
    def of(cls, file: Path) -> "Stamp":
        status = file.stat()
        return cls(status.st_size, status.st_mtime_ns)


class Capture:
    """A file of any format that the ``ptxfft`` command reads, at the same path on every worker.

    The flags are the command's, as in ``rate="2.4M"``, ``channel=1`` or ``swap_iq=True``. It holds
    no samples and no open file, and stands for the file as it is now.

    If the client cannot see the file, use ``client.submit(Capture, path).result()``. Text and
    compressed .mat files are decoded whole to ``TMPDIR``, once on the client and once on each
    worker that reads them.
    """

    path: Path
    shape: tuple[int, ...]
    """``(samples,)`` if it is one signal, and otherwise as the file has it."""
    dtype: np.dtype[Any]
    """That of its values, which are scaled."""
    rate: float | None
    center: float | None
    start_time: float
    """That of the first sample that is taken: in seconds if there is a rate, or else in samples."""
    notes: tuple[str, ...]
    """What the command would say on standard error: what was read, assumed and mended."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        precision: Literal["f32", "f64"] | None = None,
        **flags: Any,
    ) -> None:
        if precision not in (None, "f32", "f64"):
            raise ValueError(f"precision is {precision!r}, and must be 'f32' or 'f64'")
        # A link is not followed, since its own name may give the format and the rate.
        self.path = Path(path).absolute()
        self._flags = [
            (name, str(each))
            for name, value in sorted(flags.items())
            for each in (value if isinstance(value, list | tuple) else [value])
            if each is not None
        ]
        file = self._open()
        self.shape, self.notes = tuple(file.shape), tuple(file.notes)
        self.rate, self.center, self.start_time = file.rate, file.center, file.start_time
        self.dtype = _dtype(precision, file.is_single, file.is_complex)
        self._spectral_dtype = _dtype(precision, file.fits_single, file.is_complex)
        self._why_not_one_signal = file.why_not_one_signal
        self._time_runs_down = file.time_runs_down
        self._stamps = {name: Stamp.of(name) for name in file.files}
        self._digests = {name: _digest(name) for name in file.files}
        # These tell one file from another of the same stamp, but only on this host.
        self._births = [(status.st_ino, status.st_ctime_ns) for status in map(os.stat, file.files)]

    def __repr__(self) -> str:
        return f"<Capture {str(self.path)!r}: {self.dtype} {self.shape}, rate {self.rate}>"

    def __dask_tokenize__(self) -> object:
        return repr(vars(self))

    def _open(self) -> _native.File:
        if self.path.exists() and not (self.path.is_file() or self.path.is_dir()):
            raise ValueError(
                f"{self.path} is a pipe or a device, and each worker must read its own part; "
                "save it to a file"
            )
        return interruptibly(_native.File, self.path, self._flags)


class Reader:
    """Holds a capture open, from the first read on.

    It is a result in the graph, of which each worker gets a copy. So a table of text is decoded
    once on a worker, and Dask closes the file and frees its temporary copy after the last part.
    """

    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        self._file: _native.File | None = None
        self._opening = threading.Lock()

    def __reduce__(self) -> tuple[type["Reader"], tuple[Capture]]:
        return Reader, (self.capture,)

    @contextmanager
    def unchanged(self) -> Iterator[_native.File]:
        """The file. It is an error if that differs from the client's, before or after the block."""
        self._check_stamps()
        with self._opening:
            self._file = self._file or self._open()
        yield self._file
        self._check_stamps()

    def _open(self) -> _native.File:
        capture = self.capture
        file = capture._open()
        digests = {name: _digest(name) for name in file.files}
        found = (digests, tuple(file.shape), file.rate)
        if found != (capture._digests, capture.shape, capture.rate):
            raise self._refusal(capture.path, "has other contents than it had")
        return file

    def _check_stamps(self) -> None:
        for name, stamp in self.capture._stamps.items():
            if not name.exists():
                raise FileNotFoundError(
                    f"{name} is not there; every worker needs it at that path until the work ends"
                )
            found = Stamp.of(name)
            if found.size != stamp.size:
                raise self._refusal(name, f"has {found.size} bytes, and had {stamp.size}")
            if found.modified != stamp.modified:
                raise self._refusal(name, "has another time of modification than it had")

    @staticmethod
    def _refusal(name: Path, difference: str) -> OSError:
        return OSError(
            f"{name} {difference} when the Capture was made; make a new one if the file has "
            "changed, and keep the times of copies on workers, as `rsync -a` does"
        )


class Stretch(NamedTuple):
    """So many samples of a capture from ``first`` on, which are yet to be read."""

    reader: Reader
    first: int
    length: int

    def read(self, dtype: np.dtype[Any] | None = None) -> NDArray[Any]:
        """Its values, in the capture's dtype unless another is given."""
        capture = self.reader.capture
        shape = (self.length, *capture.shape[1:])
        values = np.empty(shape, capture.dtype if dtype is None else dtype)
        self.use(lambda stretch: stretch.read(values.ravel().view(values.real.dtype)))
        return values

    def use(self, work: Callable[[_native.Stretch], None]) -> None:
        """Does work on the extension's own stretch."""
        with self.reader.unchanged() as file:
            interruptibly(lambda: work(_native.Stretch(file, self.first, self.length)))


def _dtype(precision: str | None, is_single: bool, is_complex: bool) -> np.dtype[Any]:
    real = np.dtype(np.float32 if (precision == "f32" if precision else is_single) else np.float64)
    return np.promote_types(real, np.complex64) if is_complex else real


def _digest(name: Path) -> str:
    digest = hashlib.sha256()
    last = max(Stamp.of(name).size - PIECE_BYTES, 0)
    with name.open("rb") as file:
        for start in sorted({last * piece // (PIECES - 1) for piece in range(PIECES)}):
            file.seek(start)
            digest.update(file.read(PIECE_BYTES))
    return digest.hexdigest()
