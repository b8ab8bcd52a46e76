"""The tracing that each thread is inside."""

import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .tracing import Tracing


class _Thread(threading.local):
    tracing: "Tracing | None" = None


this_thread = _Thread()
