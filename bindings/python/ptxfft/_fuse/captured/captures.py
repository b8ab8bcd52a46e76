"""Finds all that a function may read beside its arguments, so that none of it goes stale.

The walk starts at the function, follows the paths that its code reads, and goes on into the
functions that it finds. It runs none of them, so a branch that is not taken counts too. Each value
at the end of a path has one of three fates.

- It is *lifted*: it becomes an input that each call fetches, and a copy of the function is traced
  with a stand-in in its place. That is for arrays, and for floats that have been seen to change.
- It is *watched*: a guard has the function traced again when it changes.
- It is refused.
"""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter, itemgetter
from types import FunctionType, ModuleType
from typing import Any

from ..._arrays import Arrays, Layout
from ..arguments import NUMBER, Path, place_name, role_of
from ..stand_ins.errors import read_refusal
from ..stand_ins.substitutes import substitute
from ..stand_ins.tracing import is_traced
from . import libraries, objects, routines
from .bytecode import STORE, WHOLE, Paths, Step, by_first_step
from .callables import Method, Wrapper, parameter
from .copies import Copies, is_copyable
from .guards import ARGS, KWARGS, MISSING, Guards, Source, has_contents, same
from .overlay import Overlay
from .survey import Survey

# Each call compares a watched array with a copy, which takes about 4 µs at this size.
MOST_WATCHED_BYTES = 64 << 10

_METADATA = {(".", name) for name in ("shape", "ndim", "size", "dtype", "itemsize")}
_ACCESSORS = {
    property: ("fget", "fset"),
    functools.cached_property: ("func",),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    partial: ("func", "args", "keywords"),
    functools.partialmethod: ("func", "args", "keywords"),
    functools.singledispatchmethod: ("dispatcher",),
    slice: ("start", "stop", "step"),
}


@dataclass
class Policy:
    """What a walk may lift."""

    # The kind and card of the call's arrays, or None if it has none.
    place: Layout | None
    # The first value of each captured float, or None if no float is to be lifted.
    first_values: dict[str, Any] | None
    lifts_arrays: bool = True
    # Whether it also lifts where the code tests types, and from copies of objects that are used
    # whole. That is for a function that would otherwise be refused.
    insists: bool = False


class Walk:
    """One pass over what a call reaches. Each `visit` returns the value to trace with."""

    def __init__(self, survey: Survey, policy: Policy, stand_in: Callable[[Any], Any]) -> None:
        self.survey, self.guards, self.copies = survey, Guards(), Copies()
        self.lifted: list[Source] = []
        self._policy, self._stand_in, self._place = policy, stand_in, policy.place
        self._may_lift = policy.insists or not survey.words & libraries.TYPE_TESTS
        # Where each object was first found, which keeps its id in use, and what takes its place.
        self._visited: dict[tuple[int, Paths, bool], tuple[Source, Any]] = {}
        # The code could tell an object from what replaces it, if it also got it whole.
        self._replaced: set[int] = set()
        self._kept: set[int] = set()

    def function(self, function: Any) -> Any:
        source = self.guards.constant(function, getattr(function, "__name__", "the function"))
        if not isinstance(function, type) and not libraries.is_library(type(function)):
            source = self.step(source, (".", "__call__"))
        return self.visit(source, WHOLE, self._may_lift)

    def argument(self, function: Any, call: tuple[Any, Any], path: Path) -> Any:
        """The object at ``path`` in a call's positional and keyword arguments."""
        side, key, *rest = path
        name, paths = parameter(function, key)
        given = Source(call[side], (ARGS, KWARGS)[side], ("args", "kwargs")[side])
        source = self.guards.read(given, itemgetter(key), name or f"{given.name}[{key!r}]")
        for key in rest:
            source, paths = self.step(source, ("[", key)), WHOLE
        before = len(self.lifted)
        result = self.visit(source, paths, self._may_lift)
        if isinstance(source.value, FunctionType | Wrapper) or type(source.value) is partial:
            # The guards keep a function, and so its arrays, after the caller has dropped it.
            kept = (getattr(each.value, "nbytes", 0) for each in self.lifted[before:])
            self.guards.nbytes += sum(kept)
        return result

    def record(self, cls: type) -> None:
        """The class of an argument that is a named tuple."""
        objects.visit_class(self, self.guards.constant(cls, cls.__name__), ())

    def visit(self, source: Source, paths: Paths, lift: bool = False) -> Any:
        value = source.value
        if not paths:
            return value
        if is_traced(value):
            what = "holds a stand-in from an earlier trace"
            raise read_refusal(source.name, what, "return the new value")
        if libraries.is_constant(value):
            return self._constant(source, lift)
        lift = lift and id(value) not in self.survey.pinned
        is_copied = lift and self._policy.insists and () in paths and is_copyable(value)
        key = (id(value), WHOLE if is_copied else paths, lift)
        if key in self._visited and not isinstance(role_of(value), Arrays):
            # The guards of the first place serve this one only while both have the same object.
            self.guards.expect_same(source, self._visited[key][0])
        else:
            # What reaches itself gets itself, and so is pinned if it is also replaced.
            self._visited[key] = source, value
            result = self._copy(source) if is_copied else self._object(source, paths, lift)
            self._visited[key] = source, result
        result = self._visited[key][1]
        if result is not value:
            self._replaced.add(id(value))
        elif () in paths:
            self._kept.add(id(value))
        if id(value) in self._replaced and id(value) in self._kept:
            self.survey.pinned[id(value)] = value
        return result

    def step(self, source: Source, step: Step) -> Source:
        how, key = step
        if how == ".":
            return self.guards.read(source, attrgetter(key), f"{source.name}.{key}")
        return self.guards.read(source, itemgetter(key), f"{source.name}[{key!r}]")

    def _constant(self, source: Source, lift: bool) -> Any:
        value, first = source.value, self._policy.first_values
        has_tensors = self._place is not None and self._place[0].name == "PyTorch"
        if has_tensors and self.survey.may_compare_dtypes and libraries.has_torch_dtype(value):
            what = "is PyTorch's dtype, and equals none of the NumPy dtypes that arrays have here"
            raise read_refusal(source.name, what, "use NumPy's")
        may_lift = lift and role_of(value) is NUMBER
        if may_lift and first is not None and not same(value, first.setdefault(source.name, value)):
            first[source.name] = MISSING
            return self._lift(source)
        self.guards.expect(source)
        return value

    def _lift(self, source: Source) -> Any:
        self.guards.fetch(source)
        self.lifted.append(source)
        return self._stand_in(source.value)

    def _copy(self, source: Source) -> Any:
        result = objects.visit_instance(self, source, lift=True)
        (self.guards.expect if result is source.value else self.guards.expect_alike)(source)
        return result

    def _object(self, source: Source, paths: Paths, lift: bool) -> Any:
        value, steps = source.value, by_first_step(paths)
        is_whole = () in paths
        kind = role_of(value)
        if steps.pop(STORE, None) and isinstance(kind, Arrays):
            self.survey.pinned[id(value)] = value
        # Each call can read `w[0]` and `w.shape` anew, without the rest of the array.
        is_computed_with = is_whole or any(how == "." for how, _ in steps.keys() - _METADATA)
        if isinstance(kind, Arrays) and is_computed_with:
            return self._array(source, kind, lift)
        overrides = {}
        for step, rest in steps.items():
            part = self.step(source, step)
            result = self.visit(part, rest, lift and not is_whole and self.survey.is_kept(step[1]))
            if result is not part.value:
                overrides[step] = result
        if is_whole:
            return self._whole(source, lift and not steps)
        return Overlay(value, overrides) if overrides else value

    def _array(self, source: Source, kind: Arrays, lift: bool) -> Any:
        value = source.value
        if lift and self._policy.lifts_arrays:
            place = kind.describe(value)[:2]
            self._place = self._place or place
            if place == self._place and _is_numeric(value):
                return self._lift(source)
        if has_contents(value) and value.nbytes <= MOST_WATCHED_BYTES:
            self.guards.expect_contents(source)
            return value
        if lift and self._place and (place := kind.describe(value)[:2]) != self._place:
            what = f"is {place_name(place)}, in a call with {place_name(self._place)}"
            raise read_refusal(source.name, what, "move it there and pass it in as an argument")
        what = (
            "is or holds an array that could change unseen, as only NumPy's arrays of up to "
            f"{MOST_WATCHED_BYTES >> 10} KiB can be watched"
        )
        raise read_refusal(source.name, what)

    def _whole(self, source: Source, lift: bool) -> Any:
        value = source.value
        is_routine = inspect.isroutine(value) or type(value) is Method
        owner = getattr(value, "__self__", None) if is_routine else None
        if owner is not None and not isinstance(owner, ModuleType):
            return routines.visit_method(self, source, lift)
        self.guards.expect(source)
        if self._place and libraries.tests_for(self._place[0], value):
            what = "would not recognise a stand-in for an array"
            raise read_refusal(source.name, what, "make that test outside")
        if isinstance(value, Wrapper):
            inner = self.guards.constant(value.__wrapped__, source.name)
            result = self.visit(inner, WHOLE, lift)
            return value if result is inner.value else result
        if isinstance(value, FunctionType) and not libraries.is_library(value):
            return routines.visit_function(self, source, lift)
        if type(value) is partial:
            return routines.visit_partial(self, source, lift)
        if isinstance(value, ModuleType):
            objects.visit_module(self, source)
        elif isinstance(value, type):
            objects.visit_class(self, source, objects.CONSTRUCTORS)
        elif type(value) in _ACCESSORS:
            objects.visit_parts(self, source, _ACCESSORS[type(value)])
        elif libraries.is_routine(value):
            routines.visit_library_function(self, source)
            return substitute(value) if lift else value
        else:
            objects.visit_instance(self, source, lift=False)
        return value


def _is_numeric(x: Any) -> bool:
    return getattr(getattr(x, "dtype", None), "kind", "f") in "biufc"
