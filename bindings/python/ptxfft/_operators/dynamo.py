"""Puts our calls whole into the graph of ``torch.compile``, which runs the code of this module.

It looks no further than `_call` and `_call_fused`. Those then meet fake tensors, and so become the
operator. Importing this module imports the compiler, which takes a second.
"""

import types
from collections import OrderedDict
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor
from torch._dynamo.comptime import comptime
from torch.utils._pytree import tree_leaves

from .._arrays import Array
from .._callers import IN_GRAPHS
from .._fuse.function import Fused
from .fused import call_fused
from .watch import Store, Watch

_LEAVES = (Tensor, int, float, complex, str, torch.SymInt, torch.SymFloat, torch.dtype)


def in_graph(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """The call of one of `IN_GRAPHS`, or `NotImplemented` if the graph must break at it."""
    tensor = _first_tensor((arguments, keywords))
    if arguments and isinstance(arguments[0], Fused) and tensor is not None:
        return _fused_in_graph(arguments[0], tensor.device, arguments[1:], keywords)
    if tensor is None or not _fits_graph((arguments, keywords)):
        return NotImplemented
    return _call(name, arguments, keywords)


def _fits_graph(x: Any) -> bool:
    """Whether a node of a graph can take it."""
    if isinstance(x, dict):
        return all([isinstance(key, str) and _fits_graph(value) for key, value in x.items()])
    if isinstance(x, (tuple, list)):
        return all([_fits_graph(each) for each in x])
    return x is None or isinstance(x, _LEAVES)


def _first_tensor(x: Any) -> Array | None:
    if isinstance(x, (tuple, list, dict)):
        for each in x.values() if isinstance(x, dict) else x:
            if (found := _first_tensor(each)) is not None:
                return found
    return x if isinstance(x, Tensor) else None


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _call(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    return IN_GRAPHS[name](*arguments, **keywords)


def _fused_in_graph(fused: Fused[Any, Any], device: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """Arguments that fit no graph stay with a watch, and the graph has None in their place."""
    given: dict[Any, Any] = {**dict(enumerate(args)), **kwargs}
    objects = {key: x for key, x in given.items() if not _fits_graph(x)}
    held = fused, *objects.values()
    for x in held:
        _hold(x)
    if not (name := _new_watch(tuple(objects), len(args), device)):
        return NotImplemented
    # The graph is tied to an object whose id is asked for.
    for x in held:
        id(x)
    # The compiler reads this again at each call, to check the text and to fetch the tensors.
    state, captured = getattr(watches, name)
    rest = [None if key in objects else x for key, x in given.items()]
    results = _call_fused(name, state, tuple(kwargs), rest, captured)
    return _unpacked(results, _form_of_results(name))


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _call_fused(name: str, _: str, keys: tuple[str, ...], rest: Any, captured: Any) -> Any:
    watch = _watches[name]
    positions = range(len(rest) - len(keys))
    given = {**dict(zip([*positions, *keys], _thawed(rest), strict=True)), **watch.objects}
    substitutes = dict(zip(map(id, watch.state()[1]), captured, strict=True))
    args, kwargs = tuple(given[n] for n in positions), {key: given[key] for key in keys}
    results, watch.form = _packed(call_fused(watch.fused, args, kwargs, substitutes))
    watch.check_lengths(_lengths((rest, captured)), _lengths(results))
    return results


def _lengths(tree: Any) -> list[Any]:
    return [it for x in tree_leaves(_thawed(tree)) if isinstance(x, Tensor) for it in x.shape]


def _packed(x: Any) -> tuple[Any, Any]:
    """A node can give only tensors in sequences. So this splits those from the form of the rest."""
    if isinstance(x, Tensor):
        return x, ("tensor", None, ())
    if not isinstance(x, (tuple, list, dict)):
        return None, ("constant", x, ())
    parts = [_packed(each) for each in (x.values() if isinstance(x, dict) else x)]
    items, forms = [it[0] for it in parts], tuple(it[1] for it in parts)
    if isinstance(x, dict):
        return items, ("dict" if type(x) is dict else "ordered", tuple(x), forms)
    return _like(x, items), ("sequence", None, forms)


def _unpacked(x: Any, form: Any) -> Any:
    kind, detail, forms = form
    if kind in ("tensor", "constant"):
        return x if kind == "tensor" else detail
    items = [_unpacked(x[n], each) for n, each in enumerate(forms)]
    if kind == "sequence":
        return _like(x, items)
    return (dict if kind == "dict" else OrderedDict)(zip(detail, items, strict=True))


def _like(sequence: Any, items: list[Any]) -> Any:
    cls = type(sequence)
    return cls(items) if cls in (tuple, list) else cls(*items)


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _form_of_results(name: str) -> Any:
    return _watches[name].form


def _thawed(x: Any) -> Any:
    """A graph has classes of its own for lists and dicts."""
    if isinstance(x, dict):
        return {key: _thawed(value) for key, value in x.items()}
    if isinstance(x, list) or type(x) is tuple:
        return (list if isinstance(x, list) else tuple)(map(_thawed, x))
    return x


_watches: dict[str, Watch] = {}
# The compiler would inline a property, but it takes an attribute of a module as it comes.
watches = types.ModuleType("ptxfft_watches")


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _state(name: str) -> Any:
    if name not in _watches:
        raise AttributeError(name)
    return _watches[name].state()


vars(watches)["__getattr__"] = _state


# On their way from the compiler to a watch, as only constants go to `_new_watch`.
_held: list[Any] = []
_stores: list[Store] = []


def _hold(x: Any) -> None:
    comptime(_note)


def _note(context: Any) -> None:
    """It holds None for what has no identity outside the graph."""
    variable = context.get_local("x")._i_will_not_complain_if_bc_breaks_VariableTracker().realize()
    compiler = context._i_will_not_complain_if_bc_breaks_InstructionTranslator()
    x, is_new = None, type(variable.mutation_type).__name__.endswith("New")
    if not is_new and not issubclass(variable.python_type(), tuple | list | dict | set):
        with suppress(NotImplementedError):
            x = variable.value if hasattr(variable, "value") else variable.as_python_constant()
    _held.append(x if variable.source else None)
    _stores[:] = _pending_stores(compiler.output.side_effects)


def _pending_stores(effects: Any) -> list[Store]:
    """The compiled code's changes so far, which reach the real objects only after the graph."""
    stores = []
    for owner, variable in effects.id_to_variable.items():
        # Those that it ignores are the ones that `functional_call` will undo.
        if effects.is_modified(variable) or variable in effects.ignore_mutation_on_these_variables:
            names = set(effects.store_attr_mutations.get(variable, ())) - {"cell_contents"}
            is_global = type(variable).__name__ in ("NewGlobalVariable", "PythonModuleVariable")
            stores.append((None if is_global else owner, names))
    return stores


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _new_watch(keys: tuple[Any, ...], count: int, device: Any) -> str:
    """Its name. That is empty if the real objects do not tell what the function will read."""
    fused, *objects = held = _held[-1 - len(keys) :]
    _held.clear()
    if any(x is None for x in held):
        return ""
    watch = Watch(fused, device, count, dict(zip(keys, objects, strict=True)))
    if watch.reads_any(_stores):
        return ""
    _watches[name := f"watch_{len(_watches)}"] = watch
    return name
