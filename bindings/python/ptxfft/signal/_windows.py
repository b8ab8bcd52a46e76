"""Windows and other taps, as the bytes of doubles, which can be the key of a plan."""

from contextlib import suppress
from numbers import Real
from typing import Any, TypeAlias

from .. import _native
from .._arrays import Array, Arrays, View, adopt, check_tensors_in
from .._interrupts import interruptibly
from ._array_code import alike, is_complex, is_on_card, numpy_dtype, readable
from ._recent import cached_by_bytes

# The library's other parameters, such as an exponential's, do not stand where SciPy's do.
_WITH_ONE_PARAMETER = ("gaussian", "kaiser", "tukey")


# The bytes of doubles, which become a part of a program, or the view of one of its inputs.
Weights: TypeAlias = bytes | View


@cached_by_bytes
def _library_window(name: str, length: int, is_symmetric: bool) -> bytes:
    # A periodic window is a symmetric one without its last value.
    values = interruptibly(_native.window_values, name, length - is_symmetric)
    return values + values[:8] if is_symmetric else values


def named_window(window: Any, length: int, is_symmetric: bool = False) -> bytes:
    """``scipy.signal.get_window``, which makes only what the library cannot.

    A symmetric window has at least three values.
    """
    if not isinstance(window, str | tuple | Real):
        raise ValueError(f"the window is {window!r}, and must be a name, a tuple or Kaiser's beta")
    match (window,) if isinstance(window, str) else window:
        case (str(name),):
            parameter = ""
        case (str(name), Real() as value) if name.removesuffix("_periodic") in _WITH_ONE_PARAMETER:
            parameter = f":{float(value)!r}"
        case Real() as beta:
            name, parameter = "kaiser", f":{float(beta)!r}"
        case _:
            name = parameter = ""
    is_symmetric &= not name.endswith("_periodic")
    name = name.removesuffix("_periodic")
    if name.isalpha() and name.islower():
        with suppress(ValueError):
            return _library_window(name + parameter, length, is_symmetric)
    try:
        from scipy.signal import get_window
    except ImportError:
        raise ValueError(
            f"ptxfft does not know the window {window!r}; install SciPy, or pass its values"
        ) from None
    # SciPy would take only the values of a tensor among the parameters.
    check_tensors_in(window)
    return doubles("the window", get_window(window, length, not is_symmetric))


def weights_beside(kind: Arrays, x: Array, what: str, values: Any) -> tuple[Weights, list[Array]]:
    """A line of weights for a program of ``x``, and the inputs that they add to it.

    Real ones of the host are a part of a card's program, since a copy at each call would wait.
    """
    own_kind, values = adopt(values)
    if is_on_card(kind, x) and not is_on_card(own_kind, values) and not is_complex(values):
        return doubles(what, values), []
    values = alike(kind, x, what, values)
    values, _ = readable(kind, values, kind.dtype(values), kind.device(x))
    return kind.view(values), [values]


def doubles(what: str, values: Any) -> bytes:
    """The bytes of a line of real numbers. It waits for one that is on a card."""
    kind, values = real_line(what, values)
    return bytes(kind.to_numpy(kind.dense(values, "float64")).tobytes())


def real_line(what: str, values: Any) -> tuple[Arrays, Array]:
    """Adopts values that must be real, and have one axis."""
    kind, values = adopt(values)
    if values.ndim != 1 or numpy_dtype(values.dtype).kind not in "biuf":
        raise ValueError(
            f"{what} has the shape {tuple(values.shape)} and the dtype {values.dtype}, "
            "and must be 1-D and real"
        )
    return kind, values
