"""Reads the tables of calls that the benchmarks time.

A line has a function, a dtype and any options, and after a colon the shapes that it is timed on.
An option is a view, a keyword with its numbers, or ``by=`` and the shape of a filter.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

Shape = tuple[int, ...]

VIEWS: dict[str, Callable[[Any], Any]] = {
    "transposed": lambda x: x.swapaxes(-1, -2),
    "sliced": lambda x: x[..., 2:-2],
    "reversed": lambda x: x[..., ::-1],
    "alternate": lambda x: x[..., ::2],
}


class Case(NamedTuple):
    label: str
    function: str
    dtype: str
    shape: Shape
    options: list[str]

    def arguments(self, noise: Callable[[Shape, str], Any]) -> tuple[list[Any], dict[str, Any]]:
        """The arrays of a call, and its keywords."""
        arrays = [noise(self.shape, self.dtype)]
        keywords: dict[str, Any] = {}
        for key, _, text in (option.partition("=") for option in self.options):
            if key in VIEWS:
                arrays[0] = VIEWS[key](arrays[0])
            elif key == "by":
                arrays.append(noise(_numbers(text, "x"), self.dtype))
            elif text.isalpha():
                keywords[key] = text
            else:
                keywords[key] = _numbers(text, ",") if "," in text else int(text)
        return arrays, keywords


def read(table: str) -> Iterator[Case]:
    for head, shapes in (line.split(":") for line in table.strip().splitlines()):
        function, dtype, *options = head.split()
        for lengths in shapes.split():
            yield Case(f"{head} {lengths}", function, dtype, _numbers(lengths, "x"), options)


def _numbers(text: str, separator: str) -> Shape:
    return tuple(map(int, text.split(separator)))
