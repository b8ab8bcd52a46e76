"""What an operation computes, as plain data. A compiled or exported graph holds it as text.

Any length in a description may be symbolic. Those are left out of the text, and go beside it.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from torch import SymInt

from .._arrays import Array, Shape, dtype_name
from .._arrays.torch_tensors import example_length
from .._programs import Jobs

# The shape of an array, and the name of its dtype.
Spec: TypeAlias = tuple[Shape, str]
Made = TypeVar("Made")

MOST_REMEMBERED = 256


class Description(NamedTuple):
    # That of its definition, which takes the options.
    name: str
    # Nested tuples of numbers, strings and None.
    options: tuple[Any, ...]
    inputs: tuple[Spec, ...]
    results: tuple[Spec, ...]


def specs(tensors: Iterable[Array]) -> tuple[Spec, ...]:
    return tuple((x.shape, dtype_name(x.dtype)) for x in tensors)


def encoded(description: Description) -> tuple[str, list[SymInt]]:
    """Its text, and the symbolic lengths that the text leaves out."""
    lengths: list[SymInt] = []

    def left_out(length: SymInt) -> dict[str, int]:
        lengths.append(length)
        return {}

    return json.dumps(description, default=left_out, separators=(",", ":")), lengths


def decoded(text: str, lengths: Sequence[int]) -> Description:
    remaining = iter(lengths)
    tree = json.loads(text, object_hook=lambda _: next(remaining))
    return Description(*frozen(tree))


def mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    """Nested tuples, with the function's result for each leaf."""
    if isinstance(tree, tuple | list):
        return tuple(mapped(function, each) for each in tree)
    return function(tree)


def frozen(tree: Any) -> Any:
    """With tuples for its lists."""
    return mapped(lambda leaf: leaf, tree)


def is_symbolic(tree: Any) -> bool:
    if isinstance(tree, tuple | list):
        return any(map(is_symbolic, tree))
    return isinstance(tree, SymInt)


def example(tree: Any) -> Any:
    """With a number for each symbolic length."""
    return mapped(example_length, tree)


def remembered(make: Callable[..., Made]) -> Callable[..., Made]:
    """Keeps the results for recent arguments, unless they are symbolic and so have no hash."""
    known: Jobs[Made] = Jobs(MOST_REMEMBERED)

    def get(*arguments: Any) -> Made:
        try:
            found, has_hash = known.get(arguments), True
        except TypeError:
            found, has_hash = None, False
        if found is not None:
            return found
        return known.add(arguments, make(*arguments)) if has_hash else make(*arguments)

    return get
