"""A function of tensors of certain shapes, and the operations that are derived from it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from .._arrays import Array, Layout
from .._arrays.torch_tensors import TORCH
from .._fuse.stand_ins.tracing import Tracing
from .._native import Function
from .._programs import Jobs, Runnable
from .descriptions import Description, Spec, example, frozen, is_symbolic

# The numbers of some inputs, results or steps.
Numbers: TypeAlias = tuple[int, ...]

MOST_LAYOUTS = 16


class Traced(NamedTuple):
    function: Function
    # From the float arguments of a call to the function's scalars.
    scalars: Callable[[Any], list[complex]]


class Definition(NamedTuple):
    """How the operations of one name are computed."""

    trace: Callable[[Description], Traced]
    # A function of the tensors and the options, with a way of its own to the same results.
    run: Callable[..., Array] | None = None


class Saving(NamedTuple):
    """What a forward pass leaves for the backward one."""

    inputs: Numbers
    kept: Numbers
    # It has the kept steps as further results.
    forward: "Operation"


DEFINITIONS: dict[str, Definition] = {}


def define(name: str, body: Callable[..., Any], run: Callable[..., Array] | None = None) -> None:
    """``body`` takes stand-ins for the inputs and then the options, and gives the one result."""

    def trace(description: Description) -> Traced:
        with Tracing() as tracing:
            tracing.library = TORCH.name
            inputs = [tracing.array(shape, dtype) for shape, dtype in description.inputs]
            result = body(*inputs, *description.options)
            return Traced(*tracing.finish([result], [description.results[0][1]]))

    DEFINITIONS[name] = Definition(trace, run)


class Operation:
    def __init__(self, description: Description, traced: Traced | None = None) -> None:
        self.description = description
        self._direct = DEFINITIONS[description.name].run
        self._runnables: Jobs[Runnable] = Jobs(MOST_LAYOUTS)
        self._derived: dict[Any, Any] = {}
        if traced is not None:
            self.traced = traced

    @cached_property
    def traced(self) -> Traced:
        """With symbolic lengths it is only an example, and never runs."""
        description = Description(*example(self.description))
        traced = DEFINITIONS[description.name].trace(description)
        found = frozen((traced.function.inputs, traced.function.results))
        if found != description[2:]:
            raise RuntimeError(
                f"the graph expects the inputs and results {description[2:]}, and the function now "
                f"has {found}; compile it for each shape, with dynamic=False"
            )
        return traced

    @cached_property
    def inexact(self) -> Numbers:
        """The results that can have a derivative."""
        results = enumerate(self.description.results)
        return tuple(n for n, (_, dtype) in results if "float" in dtype or "complex" in dtype)

    def run(self, tensors: Sequence[Array], numbers: Any) -> list[Array]:
        """It raises `NeedsOperator` unless the tensors are plain."""
        if self._direct:
            return [self._direct(*tensors, *self.description.options)]
        arrays, layouts = zip(*map(TORCH.in_place, tensors), strict=True)
        if (runnable := self._runnables.get(layouts)) is None:
            runnable = self._runnables.add(layouts, self.runnable(arrays, layouts))
        return runnable.run([*arrays], self.traced.scalars(numbers))

    def runnable(self, arrays: Sequence[Array], layouts: Sequence[Layout]) -> Runnable:
        if len({layout[1] for layout in layouts}) > 1:
            devices = " and ".join(dict.fromkeys(str(x.device) for x in arrays))
            raise RuntimeError(f"the tensors are on {devices}; move them to one device")
        call = self.traced.function.call([TORCH.view(x) for x in arrays])
        outputs = [(shape, TORCH.own_dtype(dtype)) for shape, dtype in self.description.results]
        return Runnable(call, TORCH, layouts[0][1], outputs)

    def saving(self, wanted: Numbers, may_keep: bool) -> Saving:
        """For the gradients of some inputs. The inputs that it saves suffice without the rest."""
        if (found := self._derived.get(key := ("saving", wanted, may_keep))) is None:
            function, (_, _, inputs, results) = self.traced.function, self.description
            read = tuple(n for n in self.adjoint(wanted, self.inexact, ())[1] if n < len(inputs))
            found = Saving(read, (), self)
            # The shapes of steps are known only as numbers.
            may_keep = may_keep and not self._direct and not is_symbolic(self.description)
            if may_keep and (kept := tuple(function.worth_keeping(wanted, self.inexact))):
                results = frozen(function.keeping(kept).results)
                forward, _ = self._derive("keeping", (kept,), inputs, results, len(inputs))
                found = Saving(read, kept, forward)
            self._derived[key] = found
        saving: Saving = found
        return saving

    def adjoint(
        self, wanted: Numbers, given: Numbers, kept: Numbers
    ) -> tuple["Operation", Numbers]:
        """It takes some of: the inputs, the gradients of the given results, and the kept steps."""
        if (found := self._derived.get(key := ("adjoint", wanted, given, kept))) is None:
            _, _, inputs, results = self.description
            steps = self.traced.function.keeping(kept).results[len(results) :] if kept else []
            offered = (*inputs, *(results[n] for n in given), *frozen(steps))
            gradients = tuple(inputs[n] for n in wanted)
            found = self._derived[key] = self._derive("adjoint", key[1:], offered, gradients)
        derived: tuple[Operation, Numbers] = found
        return derived

    def tangent(self, given: Numbers) -> tuple["Operation", Numbers]:
        """It takes some of the inputs and the given tangents, and gives those of `inexact`."""
        if (found := self._derived.get(key := ("tangent", given))) is None:
            _, _, inputs, results = self.description
            offered = (*inputs, *(inputs[n] for n in given))
            tangents = tuple(results[n] for n in self.inexact)
            found = self._derive("tangent", (given, self.inexact), offered, tangents)
            self._derived[key] = found
        derived: tuple[Operation, Numbers] = found
        return derived

    def vectorized(self, along: Numbers, count: int) -> "Operation":
        """Some inputs and all the results have one more axis in front."""
        key = None if is_symbolic(count) else ("vectorized", along, count)
        if (found := self._derived.get(key)) is None:
            _, _, inputs, results = self.description
            inputs = tuple(
                ((count, *shape) if n in along else shape, dtype)
                for n, (shape, dtype) in enumerate(inputs)
            )
            results = tuple(((count, *shape), dtype) for shape, dtype in results)
            found, _ = self._derive("vectorized", (along, count), inputs, results, len(inputs))
            if key:
                self._derived[key] = found
        derived: Operation = found
        return derived

    def _derive(
        self,
        method: str,
        arguments: tuple[Any, ...],
        offered: tuple[Spec, ...],
        results: tuple[Spec, ...],
        least: int = 0,
    ) -> tuple["Operation", Numbers]:
        """By a method of `Function`. It takes the first ``least`` inputs, and those that it reads.

        It always takes the first input that is new, which tells it the device.
        """
        function = getattr(self.traced.function, method)(*example(arguments))
        first_new = [len(self.description.inputs)] if not least else []
        taken = tuple(sorted({*range(least), *first_new, *function.reads}))
        options = (self.description, method, arguments, taken)
        description = Description("derived", options, tuple(offered[n] for n in taken), results)
        return Operation(description, self.traced._replace(function=function.taking(taken))), taken


def _trace_derived(description: Description) -> Traced:
    parent, method, arguments, taken = description.options
    function, scalars = Operation(Description(*parent)).traced
    return Traced(getattr(function, method)(*arguments).taking(taken), scalars)


DEFINITIONS["derived"] = Definition(_trace_derived)
