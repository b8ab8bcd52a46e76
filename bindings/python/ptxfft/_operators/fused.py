"""A fused function as an operation.

A graph cannot hold Python's code. So a description names a `Specialization`, which traces the
function again for each batch that the graph meets.
"""

import ast
import hashlib
import sys
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any
from weakref import WeakSet

import torch
from torch import SymBool, SymFloat, SymInt

from .._arrays import Array, Shape
from .._arrays.torch_modes import recorder
from .._arrays.torch_tensors import TORCH
from .._fuse.arguments import Arguments, Placeholder, mapped, role_of
from .._fuse.function import Fused
from .._fuse.traces import Trace, trace
from . import descriptions
from .descriptions import Description, Spec, example, frozen, is_symbolic, specs
from .dispatch import apply
from .operation import DEFINITIONS, Definition, Operation, Traced

Call = tuple[tuple[Any, ...], dict[str, Any]]

_PLAIN: dict[type, Callable[[Any], Any]] = {SymInt: int, SymFloat: float, SymBool: bool}
# All that are alive, and those that a graph may name and so may need at any time.
_alive: "WeakSet[Specialization]" = WeakSet()
_in_graphs: "set[Specialization]" = set()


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
        operation = found.specialization.for_graph(tensors)
    return found.arranged(apply(operation, tensors, given.numbers))


class Specialization:
    """A fused function with all its arguments but its tensors and floats."""

    def __init__(self, fused: Fused[Any, Any], call: Call, found: Trace, given: Arguments) -> None:
        self._fused, self._guards = fused, found.guards
        self._call = mapped(lambda x, _: ... if role_of(x) is TORCH else x, call)
        self._first_values, self._device = dict(fused._traces.first_values), given.arrays[0].device
        self._inputs: tuple[Spec, ...] = example(specs(given.arrays))
        self._traced = _as_traced(found, given)
        self._results = frozen(found.target.results)
        # It is the same in another process, so that PyTorch's caches of compiled code serve there.
        literal = mapped(lambda x, _: x if _is_literal(x) else type(x), self._call)
        name = fused.__module__, getattr(fused, "__qualname__", ""), repr(literal)
        identity = name, self._device, found.target.fingerprint, found.scalars(given.numbers)
        digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
        self.options = (digest, *name, str(self._device))
        description = Description("fused", self.options, self._inputs, self._results)
        self.operation = Operation(description, self._traced)
        _alive.add(self)

    def for_graph(self, tensors: Sequence[Array]) -> Operation:
        _in_graphs.add(self)
        if not is_symbolic(inputs := specs(tensors)):
            return self.operation
        results = self._symbolic_results(inputs)
        return Operation(Description("fused", self.options, inputs, results), self._traced)

    def traced(self, inputs: tuple[Spec, ...]) -> Traced | None:
        """For any shapes. There is none for new ones if what the function reads has changed."""
        if inputs == self._inputs:
            return self._traced
        call = _with_placeholders(self._call, inputs, self._device)
        if self._guards.check(*call) is None:
            return None
        return _traced(self._fused, call, dict(self._first_values))

    def _symbolic_results(self, inputs: tuple[Spec, ...]) -> tuple[Spec, ...]:
        """A length is free if another value of it only scales some lengths of the results.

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
        other = 2 * value + 1
        changed = descriptions.mapped(
            lambda it: other if is_symbolic(it) and example(it) == value else example(it), inputs
        )
        try:
            traced = self.traced(changed)
        except Exception:
            return None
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


def _with_placeholders(call: Call, inputs: Sequence[Spec], device: Any) -> Call:
    placeholders = (Placeholder(shape, getattr(torch, it), device) for shape, it in inputs)
    result: Call = mapped(lambda x, _: next(placeholders) if x is ... else x, call)
    return result


def _traced(fused: Fused[Any, Any], call: Call, first_values: dict[str, Any]) -> Traced:
    given = Arguments(is_abstract=True)
    given.add_call(*call)
    return _as_traced(trace(fused.__wrapped__, *call, given, first_values), given)


def _as_traced(found: Trace, given: Arguments) -> Traced:
    """The operator passes all floats as complex numbers, and this gives them their types again."""
    classes, play = [type(x) for x in given.numbers], found.scalars

    def scalars(numbers: Sequence[complex]) -> list[complex]:
        pairs = zip(classes, numbers, strict=True)
        return play([cls(z if "complex" in cls.__name__ else z.real) for cls, z in pairs])

    return Traced(found.target, scalars if classes else play)


def _trace_described(description: Description) -> Traced:
    _, module, name, literal, device = description.options
    if known := [it for it in _alive if it.options == description.options]:
        if traced := next(filter(None, (it.traced(description.inputs) for it in known)), None):
            return traced
        raise RuntimeError(
            f"a value that the fused function {name} reads has changed since its graph was made; "
            "make the graph again, or pass that value in as a tensor"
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
    return _traced(fused, _with_placeholders(call, description.inputs, torch.device(device)), {})


DEFINITIONS["fused"] = Definition(_trace_described)
