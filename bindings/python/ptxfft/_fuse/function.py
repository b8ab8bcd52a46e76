"""`fuse`, and the function that it returns."""

import functools
import sys
from collections.abc import Callable
from contextlib import nullcontext
from operator import attrgetter
from typing import Any, Generic, ParamSpec, TypeVar, overload

from .._arrays import NeedsOperator
from .._callers import is_compiling, operator
from .arguments import Arguments
from .captured.callables import Method, Wrapper
from .stand_ins.tracing import current
from .traces import Trace, Traces, check_reach, trace

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


def fuse(function: Callable[Parameters, Returned]) -> "Fused[Parameters, Returned]":
    """Runs a function of NumPy's operations and our transforms as one program.

    ::

        @ptxfft.fuse
        def propagate(wave, screen, transfer):
            return ptxfft.ifft2(transfer * ptxfft.fft2(screen * wave))

    It takes the arrays of NumPy, CuPy or PyTorch, also in tuples, lists and dicts, and returns new
    ones of the same kind. The function itself runs only to be traced, once for each set of shapes,
    dtypes, strides and other arguments. A new float or complex argument needs no new trace. It is
    read as NumPy's code whatever the arrays are, so ``x.std()`` of a tensor is NumPy's too.

    On tensors it has derivatives, which are fused too.

    Each call uses the present value of what the function takes from its closure, its globals or an
    object. If it cannot, or an operation cannot be traced, it raises `TraceError`.
    """
    if not callable(function):
        raise TypeError(f"fuse takes a function, and was given a {type(function).__name__}")
    return Fused(function)


class Fused(Wrapper, Generic[Parameters, Returned]):
    """A function under `fuse`."""

    def __init__(self, function: Callable[Parameters, Returned]) -> None:
        functools.update_wrapper(self, function, updated=())
        self._traces = Traces()

        def unwrap() -> Callable[Parameters, Returned]:
            return function

        # Pickle finds this by its name, where the function's own name leads to us.
        unwrap.__module__ = self.__module__
        unwrap.__qualname__ = f"{getattr(self, '__qualname__', '')}._unwrap"
        self._unwrap = unwrap

    @operator
    def __call__(self, /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Returned:
        if current() is not None:
            result: Returned = self.__wrapped__(*args, **kwargs)
            return result
        try:
            found, given = self._find(args, kwargs, Arguments())
            result = found.run(given)
            return result
        except NeedsOperator:
            pass
        from .._operators.fused import call_fused

        result = call_fused(self, args, kwargs)
        return result

    def explain(self, /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> None:
        """Prints the launches of a call with these arguments, without running them."""
        with getattr(sys.modules.get("torch"), "no_grad", nullcontext)():
            print(self._find(args, kwargs, Arguments())[0].explain())

    def _find(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], given: Arguments
    ) -> tuple[Trace, Arguments]:
        given.add_call(args, kwargs)
        key = (given.is_abstract, *given.key)
        for found in self._traces.by_key.get(key, ()):
            if found.accepts(args, kwargs, given):
                return found, given
        found = trace(self.__wrapped__, args, kwargs, given, self._traces.first_values)
        # A function that changes what it reads has to run at each call.
        if found.guards.check(args, kwargs) is not None:
            self._traces.add(key, found)
        else:
            check_reach(self.__wrapped__, args, kwargs, given)
        return found, given

    @overload
    def __get__(self, instance: None, owner: type) -> "Fused[Parameters, Returned]": ...
    @overload
    def __get__(self, instance: object, owner: type | None = None) -> Any: ...
    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if instance is None:
            return self
        # The compiler follows a partial, but none of its subclasses.
        bind: Callable[..., Any] = functools.partial if is_compiling() else Method
        return bind(self, instance)

    def __repr__(self) -> str:
        return f"ptxfft.fuse({self.__wrapped__!r})"

    def __reduce__(self) -> str | tuple[Any, ...]:
        name: str = getattr(self, "__qualname__", "")
        try:
            has_name = attrgetter(name)(sys.modules[self.__module__]) is self
        except (AttributeError, KeyError):
            has_name = False
        # Another process may lack our `__main__`, whose functions cloudpickle sends whole.
        if has_name and self.__module__ != "__main__":
            return name
        return _blank, (), (has_name, self._unwrap if has_name else self.__wrapped__)

    def __setstate__(self, state: tuple[bool, Callable[..., Any]]) -> None:
        is_wrapped, function = state
        Fused.__init__(self, function() if is_wrapped else function)


def _blank() -> Fused[Any, Any]:
    """The function comes later, since it may refer to this."""
    return Fused.__new__(Fused)
