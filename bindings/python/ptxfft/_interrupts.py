"""Lets Ctrl-C end a long call.

Python handles a signal only on its main thread, between two bytecodes. So a long call goes to
another thread, for which the main one waits. After a signal, the library stops at its next task.
rustfft's planner and its transform of one line cannot be stopped, and nor can an operation of
NumPy or the driver. The thread is left to finish that step, and keeps its arrays until it has.
"""

import _thread
import array
import contextvars
import threading
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from ._native import Stop

Result = TypeVar("Result")

# A signal does not end a wait on Windows, or if another thread took it. So no wait is longer.
POLL_SECONDS = 0.1


def interruptibly(
    call: Callable[..., Result],
    *arguments: object,
    reads: Iterable[Any] = (),
    writes_to_callers: bool = False,
) -> Result:
    """``call(*arguments)``, which ``reads`` some of the caller's arrays.

    If it writes to one, it is never left to finish, however many signals come.
    """
    if _thread.get_ident() != threading.main_thread().ident:
        return call(*arguments)
    stop, running = Stop(), _thread.allocate_lock()
    results: list[Result] = []
    errors: list[BaseException] = []
    # NumPy 1 keeps these for each thread, and not in the context.
    settings: dict[str, Any] = {**np.geterr(), "call": np.geterrcall()}

    def work() -> None:
        try:
            stop.obey()
            with np.errstate(**settings):
                results.append(call(*arguments))
        except BaseException as error:
            errors.append(error)
        finally:
            running.release()

    def is_running() -> bool:
        return not (results or errors) and held_by_thread() is not None

    def wait() -> None:
        while is_running():
            running.acquire(timeout=POLL_SECONDS)

    running.acquire()
    context = contextvars.copy_context()
    # A thread that has no memory for its first frame ends with no result, and drops this.
    held_by_thread = weakref.ref(context)
    try:
        try:
            # `threading` would wait for the thread to start, which takes as long again.
            _thread.start_new_thread(context.run, (work,))
        except RuntimeError:
            # There is no room for a thread, or the interpreter is exiting.
            return call(*arguments)
        finally:
            del context
        wait()
    except BaseException:
        stop.set()
        while writes_to_callers and is_running():
            with suppress(BaseException):
                wait()
        if not all(map(_stays_mapped, reads)):
            wait()
        raise
    if not results:
        raise errors.pop() if errors else MemoryError("a thread had no memory to start with")
    return results.pop()


def _stays_mapped(x: Any) -> bool:
    """Whether holding an array keeps its memory. That of ``SharedMemory`` goes when it's closed."""
    if x is None or isinstance(x, np.memmap | bytes | bytearray | array.array):
        return True
    if isinstance(x, memoryview):
        return _stays_mapped(x.obj)
    if hasattr(x, "base"):
        return _stays_mapped(x.base)
    # A capsule, such as DLPack's, frees its memory when it is dropped.
    return type(x).__name__ == "PyCapsule" or hasattr(x, "untyped_storage")
