"""What holds for all the code that a function reaches."""

from collections.abc import Iterable
from typing import Any

from . import libraries
from .bytecode import WHOLE, Paths, Reads, Step, by_first_step


class Survey:
    """A walk needs it and adds to it, so it is repeated until this stops growing."""

    def __init__(self) -> None:
        # What the code reads from each attribute, whatever that is an attribute of.
        self.steps: dict[Step, Paths] = {}
        self.written: set[Any] = set()
        self.words: set[str] = set()
        # The objects that are not to be lifted or copied, by their ids.
        self.pinned: dict[int, Any] = {}

    def add(self, reads: Reads) -> None:
        for step, rest in by_first_step(reads.attributes).items():
            self.steps[step] = self.steps.get(step, frozenset()) | rest
        self.written |= reads.written
        self.words |= reads.words

    def size(self) -> int:
        return sum(map(len, (*self.steps.values(), self.written, self.words, self.pinned)))

    @property
    def reflects(self) -> bool:
        """Whether the code may read attributes that it does not name."""
        return not self.words.isdisjoint(libraries.REFLECTION)

    @property
    def may_compare_dtypes(self) -> bool:
        """Whether the code both reads a dtype and compares something."""
        return (".", "dtype") in self.steps and not self.words.isdisjoint({"__eq__", "is"})

    def named(self, names: Iterable[str], every: bool = False) -> set[str]:
        """Those attributes of an object that is used whole which the code may read."""
        every = every or self.reflects
        return {n for n in names if (".", n) in self.steps or (every and not is_special(n))}

    def may_read(self, names: Iterable[str]) -> bool:
        """Whether it may read an attribute or a global of one of these names."""
        return self.reflects or any(n in self.words or (".", n) in self.steps for n in names)

    def paths(self, name: str) -> Paths:
        """What the code may read from such an attribute."""
        return WHOLE if self.reflects else self.steps.get((".", name), WHOLE)

    def is_kept(self, name: Any) -> bool:
        """Whether the code never assigns to this name, so that a stand-in may take its place."""
        return name not in self.written


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")
