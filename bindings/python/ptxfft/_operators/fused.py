"""A fused function as an operation.

A graph cannot hold Python's code. So a description names a `Specialization`. For a graph with
symbolic lengths that is a `Resizable`, which traces the function again for each batch.
"""

import ast
import hashlib
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from operator import attrgetter
from typing import Any
from weakref import WeakValueDictionary

import torch
from torch import SymBool, SymFloat, SymInt

from .._arrays import Array, Shape
from .._arrays.torch_modes import recorder
from .._arrays.torch_tensors import TORCH
from .._fuse.arguments import OBJECT, Arguments, Placeholder, mapped, role_of
from .._fuse.function import Fused
from .._fuse.traces import Trace, trace
from . import descriptions
from .descriptions import Description, Spec, example, frozen, is_symbolic, specs
from .dispatch import apply
from .operation import DEFINITIONS, Definition, Operation, Traced

Call = tuple[tuple[Any, ...], dict[str, Any]]

# PyTorch compiles a graph of its own for a length of 0 or 1.
LEAST_SYMBOLIC = 2

_PLAIN: dict[type, Callable[[Any], Any]] = {SymInt: int, SymFloat: float, SymBool: bool}
# All that are alive, by their options.
_alive: "WeakValueDictionary[tuple[Any, ...], Specialization]" = WeakValueDictionary()
# Those that a graph may name, and so may need at any time.
_in_graphs: "dict[tuple[Any, ...], Specialization]" = {}
# Functions of one name may agree in one call and not in the next, as two closures can.
_serial_numbers: "defaultdict[tuple[str, str], count[int]]" = defaultdict(count)


def call_fused(
    fused: Fused[Any, Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    substitutes: dict[int, Array] | None = None,
) -> Any:
    """``substitutes`` has a graph's own tensor for the id of each that the function captures."""
    if is_recorded := recorder():
        args, kwargs = mapped(lambda x, _: _PLAIN.get(type(x), lambda x: x)(x), (args, kwargs))
    found, given = fused._find(args, kwargs, Arguments(is_abstract=True))
    if found.specialization is None:
        found.specialization = Specialization(fused, (args, kwargs), found, given)
    tensors, operation = given.arrays, found.specialization.operation
    if substitutes:
        tensors = [substitutes.get(id(x), x) for x in tensors]
    if is_recorded:
        _in_graphs[found.specialization.options] = found.specialization
        if is_symbolic(inputs := specs(tensors)):
            operation = _resizable(fused, (args, kwargs), found, given).for_lengths(inputs)
    return found.arranged(apply(operation, tensors, given.numbers))


def _resizable(fused: Fused[Any, Any], call: Call, found: Trace, given: Arguments) -> Any:
    """Objects that share a trace today may differ tomorrow, so each has its own."""
    key = [found.specialization.options]
    mapped(lambda x, _: key.append(id(x)) if role_of(x) is OBJECT else None, call)
    if (known := _in_graphs.get(tuple(key))) is None:
        known = _in_graphs[tuple(key)] = Resizable(fused, call, found, given)
    return known


class Specialization:
    """A fused function with all its arguments but the values of its tensors and floats.

    It lives as long as its trace, so it must keep no argument, such as a module, alive.
    """

    def __init__(self, fused: Fused[Any, Any], call: Call, found: Trace, given: Arguments) -> None:
        self._inputs: tuple[Spec, ...] = example(specs(given.arrays))
        self._traced, self._device = _as_traced(found, given), given.arrays[0].device
        self._results = frozen(found.target.results)
        # They decide which captured floats are arguments, and later traces may change them.
        self.first_values = dict(fused._traces.first_values)
        # A second run of a script has the same options, so PyTorch's caches of code serve it.
        name = fused.__module__, getattr(fused, "__qualname__", "")
        literal = repr(mapped(lambda x, _: x if _is_literal(x) else type(x), _no_tensors(call)))
        identity = found.target.fingerprint, found.scalars(given.numbers)
        digest = hashlib.sha256(repr((identity, next(_serial_numbers[name]))).encode()).hexdigest()
        self.options = (digest[:16], *name, literal, str(self._device))
        description = Description("fused", self.options, self._inputs, self._results)
        self.operation = Operation(description, self._traced)
        _alive[self.options] = self

    def traced(self, inputs: tuple[Spec, ...]) -> Traced | None:
        return self._traced if inputs == self._inputs else None


class Resizable(Specialization):
    """One that keeps the function and its other arguments, and so serves any shapes."""

    def __init__(self, fused: Fused[Any, Any], call: Call, found: Trace, given: Arguments) -> None:
        super().__init__(fused, call, found, given)
        self._fused, self._call, self._first = fused, _no_tensors(call), found
        self.first_values = found.specialization.first_values

    def for_lengths(self, inputs: tuple[Spec, ...]) -> Operation:
        results = self._symbolic_results(inputs)
        return Operation(Description("fused", self.options, inputs, results), self._traced)

    def traced(self, inputs: tuple[Spec, ...]) -> Traced | None:
        """There is none for new shapes if what the function reads has changed.

        Nor is there if it returns other constants, such as a length, since the graph has the old.
        """
        if inputs == self._inputs:
            return self._traced
        call = _with_placeholders(self._call, inputs, self._device)
        if self._first.guards.check(*call) is None:
            return None
        found, given = _trace(self._fused, call, dict(self.first_values))
        return _as_traced(found, given) if found.returned == self._first.returned else None

    def _symbolic_results(self, inputs: tuple[Spec, ...]) -> tuple[Spec, ...]:
        """A length is free if a greater and a smaller value only scale some lengths of the results.

        The graph is tied to the present value of any other.
        """
        results = [list(shape) for shape, _ in self._results]
        lengths = [it for shape, _ in inputs for it in shape if is_symbolic(it)]
        # Lengths that only the function's own checks make equal have to change together.
        for value in dict.fromkeys(example(lengths)):
            equal = [it for it in lengths if example(it) == value]
            scaled = self._scaled_by(inputs, value)
            for length in equal:
                torch._check(length == (value if scaled is None else equal[0]))
            for number, axis in scaled or ():
                results[number][axis] = results[number][axis] // value * equal[0]
        return tuple(
            (tuple(it), dtype) for it, (_, dtype) in zip(results, self._results, strict=True)
        )

    def _scaled_by(self, inputs: tuple[Spec, ...], value: int) -> list[tuple[int, int]] | None:
        """The results and axes that grow with the symbolic lengths of this value, if only so."""
        if value in self._first.overrun:
            return None
        try:
            scaled = self._scaled_at(inputs, value, 2 * value + 1)
        except Exception:
            return None
        # A call with a length that the function refuses will meet the same error.
        with suppress(Exception):
            if value > LEAST_SYMBOLIC and self._scaled_at(inputs, value, LEAST_SYMBOLIC) != scaled:
                return None
        return scaled

    def _scaled_at(
        self, inputs: tuple[Spec, ...], value: int, other: int
    ) -> list[tuple[int, int]] | None:
        """The same, as one other value shows it."""
        changed = descriptions.mapped(
            lambda it: other if is_symbolic(it) and example(it) == value else example(it), inputs
        )
        traced = self.traced(changed)
        if traced is None:
            return None
        shapes: list[Shape] = [tuple(shape) for shape, _ in traced.function.results]
        if [len(it) for it in shapes] != [len(shape) for shape, _ in self._results]:
            return None
        pairs = {
            (number, axis): pair
            for number, (shape, _) in enumerate(self._results)
            for axis, pair in enumerate(zip(shape, shapes[number], strict=True))
            if pair[0] != pair[1]
        }
        return list(pairs) if all(a * other == b * value for a, b in pairs.values()) else None


def _is_literal(x: Any) -> bool:
    return x is ... or type(x) in (int, float, complex, bool, str, bytes, type(None))


def _no_tensors(call: Call) -> Call:
    result: Call = mapped(lambda x, _: ... if role_of(x) is TORCH else x, call)
    return result


def _with_placeholders(call: Call, inputs: Sequence[Spec], device: Any) -> Call:
    placeholders = (Placeholder(shape, getattr(torch, it), device) for shape, it in inputs)
    result: Call = mapped(lambda x, _: next(placeholders) if x is ... else x, call)
    return result


def _trace(
    fused: Fused[Any, Any], call: Call, first_values: dict[str, Any]
) -> tuple[Trace, Arguments]:
    given = Arguments(is_abstract=True)
    given.add_call(*call)
    return trace(fused.__wrapped__, *call, given, first_values), given


def _as_traced(found: Trace, given: Arguments) -> Traced:
    """The operator passes all floats as complex numbers, and this gives them their types again."""
    classes, play = [type(x) for x in given.numbers], found.scalars

    def scalars(numbers: Sequence[complex]) -> list[complex]:
        pairs = zip(classes, numbers, strict=True)
        return play([cls(z if "complex" in cls.__name__ else z.real) for cls, z in pairs])

    return Traced(found.target, scalars if classes else play)


def _trace_described(description: Description) -> Traced:
    _, module, name, literal, device = description.options
    if known := _alive.get(description.options):
        if traced := known.traced(description.inputs):
            return traced
        raise RuntimeError(
            f"a value that the fused function {name} reads, or a constant that it returns, has "
            "changed since its graph was made; make the graph again, or use a tensor for that value"
        )
    try:
        fused, call = (
            attrgetter(name)(sys.modules[module]),
            ast.literal_eval(literal.replace("Ellipsis", "...")),
        )
    except (KeyError, AttributeError, ValueError, SyntaxError):
        fused = None
    if not isinstance(fused, Fused):
        raise RuntimeError(
            f"the graph is from another process, and calls the fused function {module}.{name}; "
            "import that first. It must be a global that takes tensors, numbers or strings"
        )
    call = _with_placeholders(call, description.inputs, torch.device(device))
    return _as_traced(*_trace(fused, call, {}))


DEFINITIONS["fused"] = Definition(_trace_described)
