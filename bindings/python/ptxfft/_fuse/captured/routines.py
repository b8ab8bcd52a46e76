"""The walk into functions and methods. One that reads a lifted value is traced as a copy."""

import builtins
import inspect
import sys
from functools import partial
from operator import attrgetter, itemgetter
from types import CellType, FunctionType, MethodType
from typing import TYPE_CHECKING, Any

from . import libraries
from .bytecode import WHOLE, reads_of
from .callables import parameter
from .copies import is_copyable
from .guards import MISSING, Source
from .objects import check_pure, visit_parts

if TYPE_CHECKING:
    from .captures import Walk


def visit_function(walk: "Walk", source: Source, lift: bool) -> Any:
    function = source.value
    code, survey = function.__code__, walk.survey
    reads = reads_of(code)
    survey.add(reads)
    walk.guards.expect(walk.step(source, (".", "__code__")))

    # A copy of the globals would miss a store to them.
    may_copy = not reads.writes_globals and survey.written.isdisjoint(reads.globals)
    names = {}
    for name, paths in reads.globals.items():
        # The others are a tool's, such as those in the assertions that pytest rewrites.
        if name.isidentifier():
            part = walk.guards.look_up(function.__globals__, name, name)
            if part.value is MISSING:
                walk.guards.expect(part)
                part = walk.guards.constant(getattr(builtins, name, MISSING), name)
            if (result := walk.visit(part, paths, lift and may_copy)) is not part.value:
                names[name] = result

    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    is_changed = bool(names)
    for name, cell in cells.items():
        if paths := reads.variables.get(name, frozenset()):
            part = _cell(walk, cell, name)
            result = walk.visit(part, paths, lift and survey.is_kept(name))
            if result is not part.value:
                cells[name], is_changed = CellType(result), True

    defaults = _bound(walk, source, "__defaults__", function, lift, code.co_argcount)
    keywords = _bound(walk, source, "__kwdefaults__", function, lift)
    for name in reads.imports:
        _import(walk, name)
    visit_parts(walk, source, survey.named(vars(function)))
    is_changed |= defaults is not function.__defaults__
    if not is_changed and keywords is function.__kwdefaults__:
        return function
    namespace = function.__globals__ | names if names else function.__globals__
    copy = FunctionType(code, namespace, function.__name__, defaults, tuple(cells.values()))
    copy.__kwdefaults__, copy.__dict__ = keywords, function.__dict__
    return copy


def _bound(
    walk: "Walk", owner: Source, attribute: str, function: Any, lift: bool, end: int = 0
) -> Any:
    """A tuple or a dict of arguments for ``function``. A tuple's last goes before ``end``."""
    values = getattr(owner.value, attribute)
    if not values and attribute != "keywords":
        return values
    source = walk.step(owner, (".", attribute))
    is_tuple = isinstance(values, tuple)
    walk.guards.expect(walk.guards.read(source, len if is_tuple else tuple))
    results = {}
    for key in range(len(values)) if is_tuple else values:
        name, paths = parameter(function, key + end - len(values) if is_tuple and end else key)
        results[key] = walk.visit(walk.guards.read(source, itemgetter(key), name), paths, lift)
    if all(result is values[key] for key, result in results.items()):
        return values
    return tuple(results.values()) if is_tuple else results


def visit_partial(walk: "Walk", source: Source, lift: bool) -> Any:
    value = source.value
    function = walk.visit(walk.guards.constant(value.func, source.name), WHOLE, lift)
    args = _bound(walk, source, "args", value.func, lift)
    keywords = _bound(walk, source, "keywords", value.func, lift)
    if function is value.func and args is value.args and keywords is value.keywords:
        return value
    return partial(function, *args, **keywords)


def visit_method(walk: "Walk", source: Source, lift: bool) -> Any:
    """A bound method is a new object at each read, so only its parts are watched."""
    method = source.value
    function = getattr(method, "__func__", None)
    if function is None or libraries.is_sink(method):
        walk.guards.expect(walk.step(source, (".", "__qualname__")))
    if libraries.is_sink(method):
        return method
    name, paths = parameter(function, 0)
    name = name or source.name.rpartition(".")[0] or source.name
    owner = walk.guards.read(source, attrgetter("__self__"), name)
    target = walk.visit(owner, paths, lift and (function is not None or is_copyable(owner.value)))
    if function is None:
        return method if target is owner.value else getattr(target, method.__name__)
    result = walk.visit(walk.guards.read(source, attrgetter("__func__")), WHOLE, lift)
    is_same = result is function and target is owner.value
    return method if is_same else MethodType(result, target)


def visit_library_function(walk: "Walk", source: Source) -> None:
    """It counts only for what it has been given by the user."""
    function = source.value
    check_pure(source, libraries.full_name(function))
    # NumPy's functions name the module that exports them.
    module, name = (getattr(function, each, "") for each in ("__module__", "__name__"))
    check_pure(source, f"{module}.{name}")
    if hasattr(function, "__wrapped__"):
        if not libraries.is_library(inspect.unwrap(function)):
            visit_parts(walk, source, ["__wrapped__", "registry"])
    elif "<locals>" in getattr(function, "__qualname__", ""):
        for cell in getattr(function, "__closure__", None) or ():
            walk.visit(_cell(walk, cell, source.name), WHOLE)


def _import(walk: "Walk", name: str) -> None:
    while name:
        walk.visit(walk.guards.look_up(sys.modules, name, name), WHOLE)
        name = name.rpartition(".")[0]


def _cell(walk: "Walk", cell: CellType, name: str) -> Source:
    return walk.guards.read(walk.guards.constant(cell, name), attrgetter("cell_contents"))
