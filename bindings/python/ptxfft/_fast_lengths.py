"""The lengths that are fast on every device.

They are those to which the planner pads in Bluestein's algorithm: products of 2, 3, 5 and 7.
Primes up to 31 have butterflies too, but those cost more than the padding that they save. A real
line must also be even, since it is then a complex one of half the length. On an H200, ``rfft`` of
3125 points takes 1.39 times as long as a copy, and of 3000 points 1.08 times.
"""

import functools
import sys
from operator import index
from typing import SupportsIndex

from ._callers import is_compiling

_ODD_PRIMES = (3, 5, 7)
# SciPy's limit.
_MOST_TARGET = (2 * sys.maxsize + 1) // 11 + 1


def next_fast_len(target: SupportsIndex, real: bool = False) -> int:
    """The least fast length that is at least ``target``, for padding.

    A fast length has no prime factor above 7. If it is for a ``real`` transform, it is even or 1.
    """
    return _either_side(target, real)[1]


def prev_fast_len(target: SupportsIndex, real: bool = False) -> int:
    """The greatest fast length that is at most ``target``, for cutting. See `next_fast_len`."""
    return _either_side(target, real)[0]


def _either_side(target: SupportsIndex, real: bool) -> tuple[int, int]:
    length = index(target)
    if not 0 <= length <= _MOST_TARGET:
        error = ValueError if -sys.maxsize - 1 <= length <= sys.maxsize else OverflowError
        raise error(f"the target length is {length}, and must be from 0 to {_MOST_TARGET}")
    # The compiler warns of a cache.
    return (_nearest if is_compiling() else _known_nearest)(length, bool(real))


def _nearest(target: int, real: bool) -> tuple[int, int]:
    """The fast lengths on either side of it."""
    if target <= 1:
        return target, target
    # Each fast length is one of these times a power of two. None above twice the target is needed.
    bases = [2 if real else 1]
    for prime in _ODD_PRIMES:
        for base in bases:
            if base * prime < 2 * target:
                bases.append(base * prime)
    below = max(base << ((target // base).bit_length() - 1) for base in bases if base <= target)
    above = min(base << ((target - 1) // base).bit_length() for base in bases)
    return below, above


_known_nearest = functools.lru_cache(maxsize=1024)(_nearest)
