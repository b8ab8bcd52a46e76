"""Puts our calls whole into the graph of ``torch.compile``, which runs the code of this module.

It looks no further than `_call` and `_call_fused`. Those then meet fake tensors, and so become the
operator. Importing this module imports the compiler, which takes a second.
"""

import types
from typing import Any

import torch
from torch import Tensor
from torch._dynamo.comptime import comptime

from .._arrays import Array
from .._arrays.torch_tensors import TORCH
from .._callers import IN_GRAPHS
from .._fuse.arguments import Arguments, Placeholder
from .._fuse.function import Fused
from .._fuse.traces import survey
from .fused import call_fused

_LEAVES = (Tensor, int, float, complex, str, torch.SymInt, torch.SymFloat, torch.dtype)


def in_graph(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """The call of one of `IN_GRAPHS`, or `NotImplemented` if it is no work on tensors."""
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
    ids = tuple([_held(x) for x in (fused, *objects.values())])
    name = _watch_name(ids, tuple(objects), len(args), device)
    # The compiler reads this again at each call, to check the text and to fetch the tensors.
    state, captured = getattr(watches, name)
    rest = [None if key in objects else x for key, x in given.items()]
    return _call_fused(name, state, tuple(kwargs), rest, captured)


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _call_fused(name: str, _: str, keys: tuple[str, ...], rest: Any, captured: Any) -> Any:
    watch = _watches[name]
    positions = range(len(rest) - len(keys))
    given = {**dict(zip([*positions, *keys], _thawed(rest), strict=True)), **watch.objects}
    substitutes = dict(zip(map(id, watch.state()[1]), captured, strict=True))
    args, kwargs = tuple(given[n] for n in positions), {key: given[key] for key in keys}
    return call_fused(watch.fused, args, kwargs, substitutes)


def _thawed(x: Any) -> Any:
    """A graph has classes of its own for lists and dicts."""
    if isinstance(x, dict):
        return {key: _thawed(value) for key, value in x.items()}
    if isinstance(x, list) or type(x) is tuple:
        return (list if isinstance(x, list) else tuple)(map(_thawed, x))
    return x


class _Watch:
    """All that a fused function reads besides the arguments that are in the graph."""

    def __init__(self, fused: Fused[Any, Any], device: Any, count: int, objects: Any) -> None:
        self.fused, self.objects = fused, objects
        kwargs = {key: x for key, x in objects.items() if isinstance(key, str)}
        self._call = tuple(objects.get(n) for n in range(count)), kwargs
        self._place = TORCH.describe(Placeholder((), torch.float32, device))[:2]
        self._guards = survey(fused.__wrapped__, *self._call, self._place)
        self._changes = 0

    def state(self) -> tuple[str, tuple[Array, ...]]:
        """A text that changes if a new trace would differ, and the captured tensors."""
        while (values := self._guards.check(*self._call)) is None:
            self._guards = survey(self.fused.__wrapped__, *self._call, self._place)
            self._changes += 1
        captured = Arguments(is_abstract=True)
        captured.add(values)
        return str((self._changes, [(*it[2], it[3]) for it in captured.key])), tuple(values)


_watches: dict[str, _Watch] = {}
# The compiler would inline a property, but it takes an attribute of a module as it comes.
watches = types.ModuleType("ptxfft_watches")


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _state(name: str) -> Any:
    if name not in _watches:
        raise AttributeError(name)
    return _watches[name].state()


vars(watches)["__getattr__"] = _state


# The objects on their way from the compiler to a watch, by their ids.
_holding: dict[int, Any] = {}


def _held(x: Any) -> int:
    """Only constants go to `_watch_name`. The graph is tied to an object whose id is asked for."""
    comptime(_hold)
    return id(x)


def _hold(context: Any) -> None:
    variable = context.get_local("x")._i_will_not_complain_if_bc_breaks_VariableTracker()
    x = variable.value if hasattr(variable, "value") else variable.as_python_constant()
    _holding[id(x)] = x


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _watch_name(ids: tuple[int, ...], keys: tuple[Any, ...], count: int, device: Any) -> str:
    fused, *objects = [_holding[it] for it in ids]
    name = f"watch_{len(_watches)}"
    _watches[name] = _Watch(fused, device, count, dict(zip(keys, objects, strict=True)))
    _holding.clear()
    return name
