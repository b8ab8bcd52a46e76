"""From the arguments of one of SciPy's functions to the transform that they ask for."""

from typing import Any, NamedTuple

from ._arguments import Norm, checked_norm, count, one_axis, several_axes
from ._arrays import Shape


class Family(NamedTuple):
    """What a function computes, and the arguments that only cosine and sine transforms have."""

    kind: str
    inverse: bool
    type: int = 0
    orthogonalize: bool | None = None


class Problem(NamedTuple):
    """A transform along some axes of an array, which is cut or padded to its lengths."""

    kind: str
    type: int
    inverse: bool
    norm: str
    orthogonalize: bool | None
    conjugates_spectrum: bool
    axes: Shape
    lengths: Shape


_OPPOSITE = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


def problem_of(family: Family, shape: Shape, s: Any, axes: Any, norm: Norm) -> Problem:
    """``s`` and ``axes`` are tuples, or the ``n`` and ``axis`` of a transform along one."""
    kind, inverse, scaling = family.kind, family.inverse, checked_norm(norm)
    # A Hermitian transform is the opposite real one, with its spectrum conjugated.
    is_hermitian = kind == "hermitian"
    if is_hermitian:
        kind, inverse, scaling = "real", not inverse, _OPPOSITE[scaling]

    is_along_one = isinstance(axes, int)
    lengths, axes = (one_axis if is_along_one else several_axes)(shape, s, axes)
    if kind == "real" and not axes:
        raise ValueError("at least 1 axis must be transformed")
    if kind == "real" and inverse and s is None:
        if is_along_one and lengths[-1] == 1:
            raise ValueError("Invalid number of data points (0) specified")
        lengths = (*lengths[:-1], max(2 * (lengths[-1] - 1), 1))
    lengths = tuple(count("a length", n) for n in lengths)
    return Problem(
        kind, family.type, inverse, scaling, family.orthogonalize, is_hermitian, axes, lengths
    )
