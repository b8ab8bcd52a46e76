"""What the stand-ins for arrays and for numbers share: operators, protocols and refusals."""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from ..._native import Node
from .dispatch import call
from .errors import TraceError, refusal
from .threads import this_thread

if TYPE_CHECKING:
    from .tracing import Tracing

Method = Callable[..., Any]

_KEEP_TO = "keep to operators, the transforms and those of NumPy's functions that are traced"


def active() -> "Tracing":
    """The tracing that this thread is inside."""
    if this_thread.tracing is None:
        raise _escaped()
    return this_thread.tracing


def _escaped() -> TraceError:
    return refusal(
        "a value outside the call and the thread that made it; return it from its fused function, "
        "or pass it as an argument"
    )


class _NoAttribute(TraceError, AttributeError):
    """NumPy's arrays lack the attribute too, so ``hasattr`` may say so."""


def _operator(python: Method, ufunc: np.ufunc) -> Method:
    return lambda self, *other: self._operate(python, ufunc, self, *other)


def _operators(python: Method, ufunc: np.ufunc) -> tuple[Method, Method, Method]:
    """An operator, its reflection and its augmented assignment."""
    return (
        lambda self, other: self._operate(python, ufunc, self, other),
        lambda self, other: self._operate(python, ufunc, other, self),
        lambda self, other: self._assign(self._operate(python, ufunc, self, other)),
    )


def refused(what: str) -> Callable[..., NoReturn]:
    """A method that raises the error for ``what``."""

    def method(*arguments: object, **keywords: object) -> NoReturn:
        raise refusal(what)

    return method


def needs_value(what: str, advice: str) -> Callable[..., NoReturn]:
    return refused(f"{what}, as the value is not known until the program runs; {advice}")


class StandIn:
    """What a fused function is given in place of an argument, or computes from one."""

    _tracing: "Tracing"

    def _node_in(self, tracing: "Tracing") -> Node:
        """Its present value in the trace."""
        raise NotImplementedError

    def _check_in(self, tracing: "Tracing") -> None:
        if tracing is not self._tracing:
            raise _escaped()
        if tracing.swallowed:
            raise tracing.swallowed

    def _operate(self, python: Method, ufunc: np.ufunc, *operands: Any) -> Any:
        return call(f"numpy.{ufunc.__name__}", ufunc, operands, {})

    def _assign(self, result: Any) -> Any:
        """What the left side of an augmented assignment becomes. A number never changes."""
        return result

    __add__, __radd__, __iadd__ = _operators(operator.add, np.add)
    __sub__, __rsub__, __isub__ = _operators(operator.sub, np.subtract)
    __mul__, __rmul__, __imul__ = _operators(operator.mul, np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operators(operator.truediv, np.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators(operator.floordiv, np.floor_divide)
    __mod__, __rmod__, __imod__ = _operators(operator.mod, np.remainder)
    __pow__, __rpow__, __ipow__ = _operators(operator.pow, np.power)
    __matmul__, __rmatmul__, __imatmul__ = _operators(operator.matmul, np.matmul)
    __and__, __rand__, __iand__ = _operators(operator.and_, np.bitwise_and)
    __or__, __ror__, __ior__ = _operators(operator.or_, np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _operators(operator.xor, np.bitwise_xor)
    __lshift__, __rlshift__, __ilshift__ = _operators(operator.lshift, np.left_shift)
    __rshift__, __rrshift__, __irshift__ = _operators(operator.rshift, np.right_shift)
    __lt__ = _operator(operator.lt, np.less)
    __le__ = _operator(operator.le, np.less_equal)
    __gt__ = _operator(operator.gt, np.greater)
    __ge__ = _operator(operator.ge, np.greater_equal)
    __eq__ = _operator(operator.eq, np.equal)
    __ne__ = _operator(operator.ne, np.not_equal)
    __neg__ = _operator(operator.neg, np.negative)
    __pos__ = _operator(operator.pos, np.positive)
    __abs__ = _operator(operator.abs, np.absolute)
    __invert__ = _operator(operator.invert, np.invert)

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return other // self, other % self

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        what = f"numpy.{ufunc.__name__}"
        if getattr(np, ufunc.__name__, None) is not ufunc:
            what = f"the ufunc {ufunc.__name__}"
        if "out" in keywords:
            raise refusal(
                f"{what} into an array, with `out` or an augmented assignment; "
                "write `y = y + x`, or start from numpy.zeros_like(x)"
            )
        if method == "__call__":
            return call(what, ufunc, inputs, keywords)
        return call(f"{what}.{method}", (ufunc, method), inputs, keywords)

    def __array_function__(self, function: Method, types: Any, inputs: Any, keywords: Any) -> Any:
        return call(f"{function.__module__}.{function.__name__}", function, inputs, keywords)

    @classmethod
    def __torch_function__(cls, function: Method, *arguments: Any, **keywords: Any) -> NoReturn:
        # A tensor's operator takes a TypeError as a request to call our reflected one. That is
        # right for `+`, but `+=` would leave the tensor's other names with the old values.
        name = getattr(function, "__name__", str(function))
        error = refusal(f"PyTorch's {name}; use NumPy's functions, which then run on tensors too")
        if name.startswith("__i") or (name.endswith("_") and not name.endswith("__")):
            active().swallowed = error
        raise error

    def __cupy_override_elementwise_kernel__(self, kernel: Any, *_: Any, **__: Any) -> NoReturn:
        name = kernel.name.removeprefix("cupy_")
        raise refusal(f"CuPy's {name}; use NumPy's functions, which then run on CuPy's arrays too")

    __bool__ = needs_value("a branch or bool()", "use numpy.where")
    __float__ = needs_value("float() or a function of math", "use NumPy's functions")
    __complex__ = needs_value("complex() or a function of cmath", "use NumPy's functions")
    __int__ = __trunc__ = needs_value("int()", "use astype, or pass an int")
    __round__ = needs_value("round()", "use numpy.round")
    __index__ = needs_value("a computed index or length", "pass an int")
    __hash__ = needs_value("hash()", "call no cached function with it")
    __reduce_ex__ = needs_value("pickling", "return it")
    __array__ = needs_value(
        "a conversion to a NumPy array",
        f"{_KEEP_TO}, and make an array to assign to with numpy.zeros_like",
    )
    __dlpack__ = needs_value("an export through DLPack", _KEEP_TO)

    def __format__(self, specification: str) -> str:
        if specification:
            needs_value("formatting", "return it")()
        return repr(self)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        error = refusal(f"the attribute or method `{name}`")
        raise error if hasattr(np.ndarray, name) else _NoAttribute(*error.args)

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise refusal(f"an assignment to the attribute `{name}`")
        super().__setattr__(name, value)
