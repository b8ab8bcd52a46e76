"""The callables that pass their arguments on to a function, and the parameters that take them."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from types import FunctionType, MethodType
from typing import Any

from .bytecode import WHOLE, Paths, reads_of
from .libraries import is_library


class Wrapper:
    """A callable that does, inside a trace, just what its ``__wrapped__`` does."""

    __wrapped__: Callable[..., Any]


class Method(partial[Any]):
    """A fused function that is bound to an object, as is its `explain`."""

    __func__ = property(attrgetter("func"))
    __self__ = property(lambda self: self.args[0])

    def explain(self, /, *args: Any, **kwargs: Any) -> None:
        """Prints the launches of a call with these arguments, without running them."""
        self.__func__.explain(self.__self__, *args, **kwargs)


def parameter(function: Any, slot: int | str, skipped: int = 0) -> tuple[str | None, Paths]:
    """The parameter that takes the argument at a position or keyword, and what is read from it."""
    if isinstance(function, Wrapper):
        return parameter(function.__wrapped__, slot, skipped)
    if isinstance(function, MethodType):
        return parameter(function.__func__, slot, skipped + 1)
    if type(function) in (partial, Method):
        return parameter(function.func, slot, skipped + len(function.args))
    if not isinstance(function, FunctionType) or is_library(function):
        return None, WHOLE
    code = function.__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    slots: dict[int | str, str] = {name: name for name in names[code.co_posonlyargcount :]}
    slots.update(enumerate(names[skipped : code.co_argcount]))
    name = slots.get(slot)
    return name, WHOLE if name is None else reads_of(code).variables.get(name, frozenset())
