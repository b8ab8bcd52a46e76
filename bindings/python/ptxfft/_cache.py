"""Recent plans, up to a cap in bytes."""

import operator
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, Protocol, TypeVar

from . import _devices
from ._interrupts import Result, interruptibly

DEFAULT_CAP = 256 << 20
# Stands for the key, the objects and the driver's module, which a plan's own count leaves out.
ENTRY_BYTES = 64 << 10
# A plan is small if it takes at most this part of the cap.
SMALL_PART = 16


class Weighed(Protocol):
    """A plan, or anything else that knows what memory it keeps."""

    @property
    def nbytes(self) -> int: ...


Entry = TypeVar("Entry", bound=Weighed)


class CacheInfo(NamedTuple):
    """The number of plans in the cache, their bytes, and the cap on those."""

    plans: int
    nbytes: int
    cap: int


class Cache:
    """Evicts what was used least recently. The latest plan stays even if it is over the cap."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, Any] = OrderedDict()
        self._cap = DEFAULT_CAP
        self.reset_lock()

    def reset_lock(self) -> None:
        """A forked child lacks the thread that may have held the lock, and been counting."""
        self._lock = threading.RLock()
        self._bytes = sum(map(_weight, self._entries.values()))

    def get(self, make: Callable[..., Entry], *arguments: Hashable) -> Entry:
        """``make(*arguments)``, from the cache if it is there. A hit takes no lock."""
        key = (make, arguments)
        try:
            self._entries.move_to_end(key)
            found: Entry = self._entries[key]
            return found
        except KeyError:
            pass
        made: Entry = interruptibly(self.making_room, make, *arguments)
        with self._lock:
            previous = next(reversed(self._entries.values()), made)
            if self._entries.setdefault(key, made) is made:
                self._bytes += _weight(made)
        # One call may need a huge plan and a small one, which would evict each other every time.
        is_small = min(_weight(previous), _weight(made)) <= self._cap // SMALL_PART
        self._evict(self._cap, spare=2 if is_small else 1)
        return made

    def making_room(self, call: Callable[..., Result], *arguments: object) -> Result:
        """``call(*arguments)``. If that lacks memory, the plans give theirs up for one more try."""
        try:
            return call(*arguments)
        except MemoryError:
            self.clear()
        return call(*arguments)

    def info(self) -> CacheInfo:
        return CacheInfo(len(self._entries), self._bytes, self._cap)

    def set_cap(self, cap: int) -> None:
        self._cap = cap
        self._evict(cap)

    def clear(self) -> None:
        self._evict(0)

    def _evict(self, cap: int, spare: int = 0) -> None:
        # Dropping a plan waits for its card, so this list outlives the lock.
        evicted = []
        with self._lock:
            while self._bytes > cap and len(self._entries) > spare:
                evicted.append(self._entries.popitem(last=False)[1])
                self._bytes -= _weight(evicted[-1])


def _weight(entry: Weighed) -> int:
    return entry.nbytes + ENTRY_BYTES


plans = Cache()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=plans.reset_lock)


def cache_info() -> CacheInfo:
    """What the plan cache holds."""
    return plans.info()


def set_cache_cap(nbytes: int) -> None:
    """Caps the plan cache, which starts with 256 MiB, and evicts what is over the cap.

    The least recently used plans go first. A new plan stays even if it is larger than the cap, and
    so does the one before it if either is small. All go if there is no memory for the new one.
    """
    if operator.index(nbytes) < 0:
        raise ValueError(f"the cap is {nbytes} bytes, and must be at least 0")
    plans.set_cap(nbytes)


def clear_cache() -> None:
    """Drops every cached plan and its kernels. It waits for the cards that they are on."""
    plans.clear()
    for device in _devices.all_open():
        device.clear_cache()
