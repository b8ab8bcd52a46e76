"""Where work on the host's arrays runs. An array on a card is always worked on there."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ._interrupts import interruptibly
from ._native import Device

_of_block: ContextVar[str | None] = ContextVar("ptxfft_device", default=None)
_of_process: str | None = None
_open: dict[str, Device] = {}


def open_device(name: str) -> Device:
    """The device of this name. It stays open, so that its plans stay valid."""
    return _open.get(name) or _open.setdefault(name, interruptibly(Device, name))


def all_open() -> list[Device]:
    return list(_open.values())


@functools.cache
def card(index: int) -> Device:
    """The card with this number."""
    return open_device(f"gpu:{index}")


def current_name() -> str:
    """The name of the device that is chosen. Asking opens nothing."""
    return _of_block.get() or _of_process or Device.named_in_environment() or "auto"


def current() -> Device:
    """The device that is chosen."""
    return _open.get(name := current_name()) or open_device(name)


def get_device() -> str:
    """Opens the device that NumPy arrays go to, and says what it is, as in ``cpu (rustfft)``."""
    return str(current())


def set_device(name: str | None) -> None:
    """Sends NumPy arrays to a device, in all threads.

    The name is ``auto``, ``gpu``, ``gpu:N``, ``cpu``, ``sim`` or a list such as ``gpu:0,gpu:1``.
    ``None`` goes back to ``PTXFFT_DEVICE``, or else ``auto``.
    """
    global _of_process
    if name is not None:
        open_device(name)
    _of_process = name


@contextmanager
def device(name: str) -> Iterator[None]:
    """Sends NumPy arrays to a device within a ``with`` block, on this thread or task alone."""
    open_device(name)
    token = _of_block.set(name)
    try:
        yield
    finally:
        _of_block.reset(token)
