"""Divides the axes of a large transform into passes, each of which transforms some of them.

A pass needs its axes whole in each chunk, which takes a rechunk unless they already are. A rechunk
moves all the data, so the plan with the fewest wins, and then the one with the fewest passes.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple


class Axis(NamedTuple):
    """One axis of a transform. Its lengths count values of the spectrum."""

    number: int
    before: int
    after: int
    is_whole: bool
    # Only the last axis of a real or Hermitian transform has either.
    goes_first: bool
    goes_last: bool


def plan(axes: Sequence[Axis], room: int) -> list[list[int]]:
    """The numbers of each pass's axes, in their given order.

    A pass of several axes has at most ``room`` values in an item. One axis is never divided.
    """
    plans = [_packed(axes, room)]
    for free in _free_passes(axes, room):
        plans.append([free, *_packed([axis for axis in axes if axis not in free], room)])
    best = min(plans, key=lambda passes: (_count_rechunks(passes), len(passes)))
    return [[axis.number for axis in axes if axis in group] for group in best]


def _free_passes(axes: Sequence[Axis], room: int) -> list[list[Axis]]:
    """The choices for a first pass that needs no rechunk."""
    ready = [axis for axis in axes if axis.is_whole and not axis.goes_last]
    groups = _first_fit(sorted(ready, key=lambda axis: (not axis.goes_first, -axis.after)), room)
    return [group for group in groups if all(axis in group for axis in axes if axis.goes_first)]


def _packed(axes: Sequence[Axis], room: int) -> list[list[Axis]]:
    """First-fit decreasing. The passes that pad most come late, so that less data moves."""

    def turn(group: list[Axis]) -> tuple[int, float]:
        place = sum(axis.goes_last - axis.goes_first for axis in group)
        return place, -math.prod(axis.before / axis.after for axis in group)

    # Of equal axes the last ones share a pass, as their values lie together.
    longest_first = sorted(axes, key=lambda axis: (-axis.after, -axis.number))
    return sorted(_first_fit(longest_first, room), key=turn)


def _first_fit(axes: Sequence[Axis], room: int) -> list[list[Axis]]:
    groups: list[list[Axis]] = []
    for axis in axes:
        for group in groups:
            if math.prod(each.after for each in [*group, axis]) <= room:
                group.append(axis)
                break
        else:
            groups.append([axis])
    return groups


def _count_rechunks(passes: list[list[Axis]]) -> int:
    return len(passes) - all(axis.is_whole for axis in passes[0])
