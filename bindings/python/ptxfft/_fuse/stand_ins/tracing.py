"""One run of a user's function on stand-ins, which gives a program."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from ..._native import Function, Trace

# Each of these enters its rules in the table.
from . import grids, indexing, maps, reductions, views  # noqa: F401
from .errors import TraceError, foreign_refusal, refusing, was_caught_by_user
from .numbers import Tape, TracedNumber
from .operands import strong_operand
from .stand_in import StandIn
from .threads import this_thread
from .traced import Traced
from .transforms import tracing_scipy


def is_traced(x: object) -> bool:
    """Whether it is a stand-in for an array or a number."""
    return isinstance(x, StandIn)


def current() -> "Tracing | None":
    """The tracing that this thread is inside."""
    return this_thread.tracing


class Tracing:
    """A context in which to run the function. Its stand-ins are of no use outside."""

    def __init__(self) -> None:
        self.trace, self.tape = Trace(), Tape()
        # A refusal that another library may have caught, and that stands all the same.
        self.swallowed: TraceError | None = None
        # Each error that the function would not meet at every unfused call, and its refusal.
        self.errors: list[tuple[Exception, TraceError]] = []
        # The name of the library that the call's arrays are of.
        self.library: str | None = None
        # The lengths of the axes that a slice has reached past.
        self.overrun: set[int] = set()
        self._exits = ExitStack()

    def __enter__(self) -> "Tracing":
        self._exits.enter_context(tracing_scipy())
        self._exits.callback(setattr, this_thread, "tracing", this_thread.tracing)
        this_thread.tracing = self
        return self

    def __exit__(self, _: object, error: BaseException | None, traceback: object) -> None:
        self._exits.close()
        self.errors.clear()
        if error is not None and (refusal := foreign_refusal(error, StandIn)):
            raise refusal from error

    def array(self, shape: Sequence[int], dtype: str) -> Traced:
        """The next input."""
        with refusing("this argument"):
            node = self.trace.input(shape, dtype)
        return Traced(self, node, read_only="an input, which is never changed")

    def number(self, value: Any) -> TracedNumber:
        """The next float or complex argument, of Python or of NumPy."""
        self.tape.arguments.append(slot := self.tape.add(value))
        return TracedNumber(self, slot)

    def finish(
        self, results: list[Any], dtypes: Sequence[str] | None = None
    ) -> tuple[Function, Callable[[list[Any]], list[complex]]]:
        """The function, and another from a call's numbers to its scalars.

        The results are stored in their own dtypes, unless others are given.
        """
        for error, refusal in self.errors:
            if was_caught_by_user(error):
                raise refusal
        with refusing("this function"):
            nodes = [strong_operand(self, result) for result in results]
            function = self.trace.finish(nodes, dtypes or [node.dtype for node in nodes])
        return function, self.tape.player()
