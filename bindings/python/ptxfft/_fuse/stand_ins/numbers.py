"""Number arguments. Arithmetic among them is recorded, and done again on the host at each call.

So it has Python's and NumPy's own types and precision, and only its results go to a launch.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..._native import Node
from . import dtypes
from .errors import refusal, refusal_at, user_line
from .stand_in import Method, StandIn, active, needs_value

if TYPE_CHECKING:
    from .tracing import Tracing

# These are weak in NumPy 2, and their subclasses are not.
PYTHON_NUMBERS = (bool, int, float, complex)

# With one of NumPy's scalars on the left, each operator is its ufunc in a tenth of the time.
_OPERATORS: dict[object, Method] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
}
_FUNCTIONS = (np.angle, np.around, np.clip, np.imag, np.real, np.round, np.sinc)
_SUMS = (np.add, np.subtract, np.negative, np.positive, np.conjugate)
_PRODUCTS = (np.multiply, np.divide)


class _Step(NamedTuple):
    slot: int
    function: Method
    operands: Callable[[list[Any]], Sequence[Any]]
    type: type
    line: str


class Tape:
    """The arithmetic on a tracing's numbers. Each argument, constant and result has a slot."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self.arguments: list[int] = []
        self.steps: list[_Step] = []
        self.scalars: list[int] = []

    def add(self, value: Any) -> int:
        """A new slot."""
        self.values.append(value)
        return len(self.values) - 1

    def record(self, function: Method, slots: list[int]) -> int:
        """The slot of a function of other slots."""
        first = slots[0]
        operands = operator.itemgetter(*slots if slots[1:] else [slice(first, first + 1)])
        try:
            value = function(*operands(self.values))
        except (ArithmeticError, ValueError) as error:
            what = f"a handler of {type(error).__name__}, which is a branch on a number's value"
            active().errors.append((error, refusal(what)))
            raise
        self.steps.append(_Step(self.add(value), function, operands, type(value), user_line()))
        return self.steps[-1].slot

    def player(self) -> Callable[[list[Any]], list[complex]]:
        """The function from a call's numbers to its launch's scalars."""
        traced, arguments, scalars = self.values, self.arguments, self.scalars
        # Python unpacks a plain tuple faster.
        steps: list[tuple[Any, ...]] = [tuple(step) for step in self.steps]
        if not steps and not scalars:
            return lambda numbers: []

        def play(numbers: list[Any]) -> list[complex]:
            values = traced.copy()
            for position, slot in enumerate(arguments):
                values[slot] = numbers[position]
            for slot, function, operands, expected, line in steps:
                value = values[slot] = function(*operands(values))
                if type(value) is not expected:
                    raise refusal_at(
                        line,
                        f"a number whose type depends on its value: it was {expected.__name__} and "
                        f"is now {type(value).__name__}; pass a complex number, or use numpy.power",
                    )
            return [complex(values[slot]) for slot in scalars]

        return play


class TracedNumber(StandIn):
    """A float or complex argument, or a number that is computed from such."""

    def __init__(self, tracing: "Tracing", slot: int, is_imaginary: bool = False) -> None:
        self._tracing, self._slot, self._value = tracing, slot, tracing.tape.values[slot]
        # Whether its real part is zero whatever the arguments are.
        self._is_imaginary = is_imaginary
        self._node: Node | None = None

    def __repr__(self) -> str:
        return f"<traced {type(self._value).__name__}>"

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Has ``isinstance(dt, float)`` take the branch that it would unfused."""
        return type(self._value)

    def _node_in(self, tracing: "Tracing") -> Node:
        self._check_in(tracing)
        if self._node is None:
            dtype = dtypes.name_of(np.asarray(self._value).dtype)
            is_weak = type(self._value) in PYTHON_NUMBERS
            self._node = tracing.trace.scalar(dtype, is_weak, self._is_imaginary)
            tracing.tape.scalars.append(self._slot)
        return self._node

    def _operate(self, python: Method, ufunc: np.ufunc, *operands: Any) -> Any:
        if all(map(_is_number, operands)):
            return _record(python, operands, _is_imaginary(ufunc, operands))
        return super()._operate(python, ufunc, *operands)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        if method != "__call__" or keywords or ufunc.nout > 1 or not all(map(_is_number, inputs)):
            return super().__array_ufunc__(ufunc, method, *inputs, **keywords)
        is_numpy = isinstance(inputs[0], np.generic | np.ndarray)
        function = _OPERATORS.get(ufunc, ufunc) if is_numpy else ufunc
        return _record(function, inputs, _is_imaginary(ufunc, inputs))

    def __array_function__(self, function: Method, types: Any, inputs: Any, keywords: Any) -> Any:
        if function in _FUNCTIONS and not keywords and all(map(_is_number, inputs)):
            return _record(function, inputs)
        return super().__array_function__(function, types, inputs, keywords)

    def __getattr__(self, name: str) -> Any:
        if name in ("real", "imag"):
            return _record(operator.attrgetter(name), [self])
        if name in ("conj", "conjugate") and hasattr(self._value, name):
            return lambda: _record(operator.methodcaller(name), [self], self._is_imaginary)
        if name == "astype" and hasattr(self._value, name):
            return lambda dtype: _record(operator.methodcaller(name, dtype), [self])
        if name in ("dtype", "ndim", "shape", "size"):
            return getattr(self._value, name)
        return super().__getattr__(name)

    def __copy__(self, memo: object = None) -> "TracedNumber":
        return self

    __deepcopy__ = __copy__
    __array__ = needs_value(
        "a conversion of a float or complex argument to a NumPy array or scalar",
        "compute with it as it is, since a Python number takes the precision of the arrays",
    )


def example(x: Any) -> Any:
    """The value that a traced number has in this call, for its type alone. All else stays."""
    return x._value if isinstance(x, TracedNumber) else x


def _is_number(x: Any) -> bool:
    if type(x) is np.ndarray and not x.ndim:
        x = x[()]
    return issubclass(type(example(x)), (*PYTHON_NUMBERS, np.number, np.bool_))


def of_numbers(function: Method) -> Method:
    """The same function, which also takes traced numbers."""

    @functools.wraps(function)
    def recording(*operands: Any, **keywords: Any) -> Any:
        is_traced = any(isinstance(x, TracedNumber) for x in operands)
        if is_traced and not keywords and all(map(_is_number, operands)):
            return _record(function, operands)
        return function(*operands, **keywords)

    return recording


def _is_imaginary(ufunc: np.ufunc, operands: Sequence[Any]) -> bool:
    """Whether the result's real part is zero whatever the arguments are."""
    complexes = [x for x in operands if np.iscomplexobj(example(x))]
    if not all(x._is_imaginary if isinstance(x, TracedNumber) else not x.real for x in complexes):
        return False
    return len(complexes) == (len(operands) if ufunc in _SUMS else 1 if ufunc in _PRODUCTS else -1)


def _record(function: Method, operands: Sequence[Any], is_imaginary: bool = False) -> TracedNumber:
    tracing = active()
    slots = []
    for x in operands:
        if isinstance(x, TracedNumber):
            x._check_in(tracing)
            slots.append(x._slot)
        else:
            slots.append(tracing.tape.add(x[()] if isinstance(x, np.ndarray) else x))
    return TracedNumber(tracing, tracing.tape.record(function, slots), is_imaginary)
