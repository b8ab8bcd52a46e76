"""NumPy's check of axes, wherever this version keeps it."""

import importlib
from collections.abc import Callable

import numpy as np

_HOME = "numpy.core.numeric" if np.__version__.startswith("1.") else "numpy.lib.array_utils"
_module = importlib.import_module(_HOME)

normalize_axis_index: Callable[[int, int], int] = _module.normalize_axis_index
normalize_axis_tuple: Callable[..., tuple[int, ...]] = _module.normalize_axis_tuple
