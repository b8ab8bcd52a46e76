"""What we take on trust of the libraries that a fused function uses, whose code we do not read."""

import inspect
import os
import re
import sys
from types import FunctionType, MethodDescriptorType, ModuleType, WrapperDescriptorType
from typing import Any

import numpy as np

from ..._arrays import NUMPY, Arrays

_PACKAGES = {"numpy", "scipy", "uarray", "cupy", "cupyx", "torch", "ptxfft", "_pytest"}
_STANDARD_FOLDER = os.path.dirname(os.__file__)

# What draws random numbers, reads the clock or a file, or reaches names that are not in the code.
_IMPURE = re.compile(
    r"(_?random|secrets|uuid|_?datetime|os|posix|nt|_?io|pathlib|importlib|subprocess)\."
    r"(?!cpu_count$)"
    r"|(numpy|cupy)\.(random|load|loadtxt|genfromtxt|fromfile|memmap)\b"
    r"|time\.(?!sleep$)"
    r"|torch\.(rand|normal|bernoulli|multinomial|poisson|(serialization\.)?load$)"
    r"|builtins\.(eval|exec|globals|locals|input|open|__import__)$"
    r"|sys\._getframe$"
)
_IMMUTABLE = (
    *(type(None), type(...), type(NotImplemented), object, bool, int, float, complex, str, bytes),
    *(range, np.finfo, np.iinfo),
)
# The classes whose objects never change, or give a function nothing but a log or a lock.
_INERT = re.compile(
    r"(logging|dataclasses|typing|fractions|decimal|re)\."
    r"|_thread\.(lock|RLock)$"
    r"|operator\.itemgetter$|types\.(GenericAlias|UnionType)$"
    r"|torch\.(dtype|device|Size)$"
    r"|(numpy|cupy)\.([\w.]+\.)?ufunc$|numpy\.(lib\._?index_tricks|\w+Class$|IndexExpression$)"
    r"|(builtins|_?collections)\.(\w+_descriptor|_tuplegetter)$|_abc\._abc_data$"
)
# The classes whose objects hold nothing that is not an attribute or an item.
_TRANSPARENT = re.compile(
    r"(abc|argparse|collections|contextlib|enum|typing)\."
    r"|types\.SimpleNamespace$"
    r"|builtins\.(object|tuple|list|dict|set|frozenset|mappingproxy|slice|int|float|str)$"
)

_SINKS = {
    "append",
    "appendleft",
    "extend",
    "add",
    "put",
    "write",
    "set",
    "wait",
    "acquire",
    "release",
}
# Words of code that may read attributes which it does not name.
REFLECTION = {
    *("getattr", "setattr", "vars", "__dict__", "__getattribute__", "__match_args__"),
    *("attrgetter", "methodcaller", "getmembers", "asdict", "astuple", "replace", "format"),
    *("type", "__class__", "dumps"),
}
# Words of code that may take another way with a stand-in than with what it stands for.
TYPE_TESTS = {"type", "hasattr", "except", "suppress", "get_array_module"}


def module_of(x: Any) -> str:
    """The name of the module that a module, a class or a function belongs to."""
    if isinstance(x, ModuleType):
        return x.__name__
    if isinstance(x, FunctionType):
        # A wrapper has the `__module__` of what it wraps.
        return str(x.__globals__.get("__name__"))
    return getattr(x, "__module__", None) or type(x).__module__


def full_name(x: Any) -> str:
    return f"{module_of(x)}.{getattr(x, '__name__', '')}"


def is_library(x: Any) -> bool:
    package = module_of(x).partition(".")[0]
    return package in _PACKAGES or _is_standard(package)


def is_routine(x: Any) -> bool:
    """Whether it is a function of a library, or a compiled one."""
    cls = type(x)
    return callable(x) and inspect.isroutine(x) and (is_library(cls) or _is_compiled(cls))


def is_sink(method: Any) -> bool:
    """Whether it only takes a value from a function, as ``append`` of a list does."""
    owner = getattr(method, "__func__", type(method.__self__))
    return getattr(method, "__name__", "") in _SINKS and _is_standard(module_of(owner))


def is_impure(name: str) -> bool:
    return bool(_IMPURE.match(name))


def tests_for(kind: Arrays, x: Any) -> bool:
    """Whether it is what code asks with for an array of another library than NumPy."""
    names = () if kind is NUMPY else ("Tensor", "is_tensor", "ndarray")
    return any(x is vars(kind.xp).get(name, ()) for name in names)


def has_torch_dtype(x: Any) -> bool:
    """Whether it is or holds one that equals no stand-in's. NumPy lacks only bfloat16."""
    if type(x) in (tuple, frozenset):
        return any(map(has_torch_dtype, x))
    return full_name(type(x)) == "torch.dtype" and str(x) != "torch.bfloat16"


def is_constant(x: Any) -> bool:
    """Whether it will give a function the same for as long as it is the same object."""
    cls = type(x)
    if cls in (tuple, frozenset):
        return all(map(is_constant, x))
    if cls is slice:
        return is_constant((x.start, x.stop, x.step))
    if x is sys.stdout or x is sys.stderr:
        return True
    if cls in _IMMUTABLE or issubclass(cls, np.number | np.bool_ | np.dtype):
        return True
    return not isinstance(x, type) and bool(_INERT.match(full_name(cls)))


def is_transparent(cls: type) -> bool:
    """Whether its objects' attributes and items are all their state."""
    closed = (base for base in cls.__mro__ if is_library(base) or _is_compiled(base))
    return all(_TRANSPARENT.match(full_name(base)) for base in closed)


def _is_standard(package: str) -> bool:
    """A user's own ``wave.py`` has the name of a standard module, but not its folder."""
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    is_elsewhere = file.endswith(".py") and not file.startswith(_STANDARD_FOLDER)
    return package in sys.stdlib_module_names and not is_elsewhere


def _is_compiled(cls: type) -> bool:
    members = vars(cls)
    slots = (
        x for x in members.values() if type(x) in (WrapperDescriptorType, MethodDescriptorType)
    )
    has_own_new = getattr(members.get("__new__"), "__self__", None) is cls
    return has_own_new or any(slot.__objclass__ is cls for slot in slots)
