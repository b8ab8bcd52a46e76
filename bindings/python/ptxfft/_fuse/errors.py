"""The error for what cannot be traced, which points at the user's line."""

import linecache
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_LIBRARIES = frozenset(("ptxfft", "numpy", "scipy", "cupy", "cupyx", "torch"))
# These parts of the standard library pass a call on.
_PLUMBING = frozenset(("contextlib", "copy", "functools"))


class TraceError(TypeError):
    """A fused function does something that cannot be a part of a program."""

    __module__ = "ptxfft"


def refusal(what: str) -> TraceError:
    """The error for ``what``, which is an operation, and perhaps advice after a semicolon."""
    return refusal_at(user_line(), what)


def refusal_at(line: str, what: str) -> TraceError:
    """The same, for what `user_line` gave earlier."""
    return TraceError(f"ptxfft.fuse cannot trace {what}\n{line}")


@contextmanager
def refusing(what: str) -> Iterator[None]:
    """Turns what the library says that a program cannot do into a refusal."""
    try:
        yield
    except NotImplementedError as error:
        raise refusal(f"{what}: {error}") from None


def user_line() -> str:
    """The innermost line on the stack that is not a library's, as a traceback shows it."""
    frame = sys._getframe()
    called = frame
    while frame.f_back and _module(frame).partition(".")[0] in _LIBRARIES | _PLUMBING:
        # Neither a wrapper nor a back end has the name that the user called.
        if _module(frame) != "ptxfft._callers" and frame.f_code.co_name != "__ua_function__":
            called = frame
        frame = frame.f_back
    code, number = frame.f_code, frame.f_lineno
    lines = [f'  File "{code.co_filename}", line {number}, in {code.co_name}']
    if source := linecache.getline(code.co_filename, number, frame.f_globals).strip():
        lines.append(f"    {source}")
    if not _module(called).startswith("ptxfft._fuse"):
        public = _module(called).partition("._")[0]
        lines.append(f"  which calls {public}.{called.f_code.co_name}")
    return "\n".join(lines)


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
