"""Caches that count bytes, since a window may be as long as a signal."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from .._programs import Job, Jobs, Runnable

MOST_JOBS = 256
MOST_PROGRAM_BYTES = 128 << 20
MOST_WINDOW_BYTES = 32 << 20

Result = TypeVar("Result")


class WeighedJobs(Jobs[Job]):
    """The latest stays even if it is over the limit."""

    def __init__(self, most_bytes: int = MOST_PROGRAM_BYTES) -> None:
        super().__init__(MOST_JOBS)
        self.nbytes, self.most_bytes = 0, most_bytes

    def keep(self, key: Hashable, job: Job, nbytes: int) -> Job:
        if self.nbytes + nbytes > self.most_bytes or len(self) >= self.most:
            self.clear()
            self.nbytes = 0
        self.nbytes += nbytes
        return self.add(key, job)


def program_bytes(run: Runnable) -> int:
    return run.program.nbytes if run.program else 0


def cached_by_bytes(make: Callable[..., Result]) -> Callable[..., Result]:
    """Keeps the recent results of a function that takes or gives the bytes of a window."""
    recent: WeighedJobs[Result] = WeighedJobs(MOST_WINDOW_BYTES)

    @functools.wraps(make)
    def cached(*arguments: Any) -> Result:
        if (result := recent.get(arguments)) is None:
            result = make(*arguments)
            nbytes = sum(len(it) for it in (*arguments, result) if isinstance(it, bytes))
            recent.keep(arguments, result, nbytes)
        return result

    return cached
