"""Between the dtypes of NumPy and PyTorch, and the names that a trace has for them."""

import sys
from typing import Any

import numpy as np

from ..._arrays import dtype_name
from .errors import refusal

# The one dtype of a trace that NumPy lacks.
BFLOAT16 = "bfloat16"


def name_of(dtype: Any) -> str:
    """The name of whatever NumPy takes for a dtype, or of one of PyTorch's."""
    if type(dtype).__module__ == "torch":
        return dtype_name(dtype)
    if isinstance(dtype, str) and dtype == BFLOAT16:
        return BFLOAT16
    dtype = np.dtype(dtype)
    if dtype.kind not in "biufc" and dtype.name != BFLOAT16:
        raise refusal(f"values of the dtype {dtype}, which are not numbers")
    return str(dtype.name)


def named(name: str) -> Any:
    """NumPy's dtype. A bfloat16 is PyTorch's if that is loaded, and otherwise its name."""
    if name == BFLOAT16:
        return getattr(sys.modules.get("torch"), name, name)
    return np.dtype(name)


def nearest(name: str) -> np.dtype[Any]:
    """NumPy's dtype of the same kind and size."""
    return np.dtype("float16" if name == BFLOAT16 else name)
