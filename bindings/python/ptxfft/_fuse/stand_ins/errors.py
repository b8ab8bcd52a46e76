"""The error for what cannot be traced, which points at the user's line."""

import linecache
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

from .threads import this_thread

_FOREIGN = {"cupy", "cupyx", "torch"}
# No line of these is the user's. The parts of the standard library among them pass a call on.
_LIBRARIES = {"ptxfft", "numpy", "scipy", "contextlib", "copy", "functools", *_FOREIGN}
_WRAPPERS = ("ptxfft._callers", "torch._dynamo.eval_frame")


class TraceError(TypeError):
    """A fused function does something that cannot be a part of a program."""

    __module__ = "ptxfft"


def refusal(what: str) -> TraceError:
    """The error for ``what``, which is an operation, and perhaps advice after a semicolon."""
    return refusal_at(user_line(), what)


def refusal_at(line: str, what: str) -> TraceError:
    """The same, for what `user_line` gave earlier."""
    error = TraceError(f"ptxfft.fuse cannot trace {what}\n{line}")
    if this_thread.tracing is not None:
        this_thread.tracing.errors.append((error, error))
    return error


def read_refusal(name: str, what: str, advice: str = "pass it in as an argument") -> TraceError:
    """The error for a value that a function takes from outside."""
    return TraceError(f"a fused function reads `{name}`, which {what}; {advice}")


def was_caught_by_user(error: BaseException) -> bool:
    """Whether the last frame that an error reached is the user's."""
    return error.__traceback__ is not None and _is_users(error.__traceback__.tb_frame)


@contextmanager
def refusing(what: str) -> Iterator[None]:
    """Turns what the library says that a program cannot do into a refusal."""
    try:
        yield
    except NotImplementedError as error:
        raise refusal(f"{what}: {error}") from None


def user_line() -> str:
    """The innermost line on the stack that is not a library's, as a traceback shows it."""
    return _describe(*_boundary(traceback.walk_stack(sys._getframe())))


def foreign_refusal(error: BaseException, stand_in: type[object]) -> TraceError | None:
    """The refusal for an error, if it is another library's complaint about a stand-in's type."""
    if isinstance(error, TraceError) or not isinstance(error, TypeError | RuntimeError):
        return None
    frames = reversed(list(traceback.walk_tb(error.__traceback__)))
    frame, number, called = _boundary(frames)
    is_foreign = called is not None and _package(called) in _FOREIGN
    given = called.f_locals.values() if called and is_foreign else ()
    # Compiled code has no frame, but it names the class.
    is_named = any(cls.__name__ in str(error) for cls in stand_in.__subclasses__())
    if not is_named and not any(isinstance(value, stand_in) for value in given):
        return None
    what = f"a function that needs a real array or number ({error}); use NumPy's functions"
    return refusal_at(_describe(frame, number, called), what)


def _boundary(frames: Iterable[tuple[FrameType, int]]) -> tuple[FrameType, int, FrameType | None]:
    """The user's innermost frame, its line, and the library's frame that it called."""
    called = None
    for frame, number in frames:  # noqa: B007
        if _is_users(frame):
            break
        # Neither a wrapper nor a back end has the name that the user called.
        if _module(frame) not in _WRAPPERS and frame.f_code.co_name != "__ua_function__":
            called = frame
    return frame, number, called


def _describe(frame: FrameType, number: int, called: FrameType | None) -> str:
    code = frame.f_code
    lines = [f'  File "{code.co_filename}", line {number}, in {code.co_name}']
    if source := linecache.getline(code.co_filename, number, frame.f_globals).strip():
        lines.append(f"    {source}")
    if called and not _module(called).startswith("ptxfft._fuse"):
        public = _module(called).partition("._")[0]
        lines.append(f"  which calls {public}.{called.f_code.co_name}")
    return "\n".join(lines)


def _is_users(frame: FrameType) -> bool:
    return _package(frame) not in _LIBRARIES


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _package(frame: FrameType) -> str:
    return _module(frame).partition(".")[0]
