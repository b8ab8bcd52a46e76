"""What the public functions owe to the code that calls them."""

import functools
import sys
import warnings
from collections.abc import Callable
from types import FrameType
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# The functions that a graph of `torch.compile` calls by name.
IN_GRAPHS: dict[str, Callable[..., Any]] = {}

_WRAPPERS = ("ptxfft.", "torch._dynamo.")


def uncompiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Has ``torch.compile`` break its graph at a call, and run the function as it is.

    It would otherwise compile our own array code, NumPy's too, and not always rightly.
    """
    return _hidden(function, None)


def operator(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """The same for a function that can be PyTorch's operator. A call on tensors joins the graph."""
    IN_GRAPHS[name := f"{function.__module__}.{function.__qualname__}"] = function
    return _hidden(function, name)


def is_compiling() -> bool:
    """Whether ``torch.compile`` is reading this code. PyTorch 2.0 has no way to ask."""
    compiler = getattr(sys.modules.get("torch"), "compiler", None)
    return bool(getattr(compiler, "is_dynamo_compiling", bool)())


def _hidden(function: Callable[Arguments, Result], name: str | None) -> Callable[Arguments, Result]:
    disabled: list[Callable[Arguments, Result]] = []

    @functools.wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if "torch._dynamo" not in sys.modules:
            return function(*arguments, **keywords)
        if name and is_compiling():
            from ._operators.dynamo import in_graph

            result: Result = in_graph(name, arguments, keywords)
            if result is not NotImplemented:
                return result
        if not disabled:
            from torch._dynamo import disable

            disabled.append(disable(function))
        return disabled[0](*arguments, **keywords)

    return call


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Issues a warning that points at the line that called this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith(_WRAPPERS):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
