"""One trace of a function, how it is made and run, and a function's cache of them."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from .._arrays import HOST, NUMPY, Arrays, Layout, NeedsOperator, View
from .._programs import Runnable
from .arguments import CONSTANT, NUMBER, Arguments, Path, mapped, role_of
from .captured.captures import Policy, Walk
from .captured.guards import Guards
from .captured.survey import Survey
from .stand_ins.errors import TraceError
from .stand_ins.tracing import Tracing

MOST_TRACES = 128
MOST_BYTES = 64 << 20


@dataclass(slots=True)
class Slot:
    """Where one of a program's results goes in what the function returns."""

    index: int


@dataclass(slots=True)
class Trace:
    """A function as it was traced, and all that a call of it needs."""

    # A `Runnable`, or for abstract arguments the `Function`.
    target: Any
    guards: Guards
    # The key of the captured inputs.
    captured: list[Any]
    scalars: Callable[[list[Any]], list[complex]]
    returned: Any
    # The lengths of the axes that a slice has reached past.
    overrun: set[int]
    # What PyTorch's operator has made of an abstract trace.
    specialization: Any = None

    def accepts(self, args: tuple[Any, ...], kwargs: dict[str, Any], given: Arguments) -> bool:
        """Whether it suits a call with its key. If so, ``given`` gets the captured inputs."""
        values = self.guards.check(args, kwargs)
        if not values:
            return values is not None
        captured = Arguments(given.is_abstract)
        captured.add(values)
        if captured.key != self.captured:
            return False
        given.extend(captured)
        return True

    def run(self, given: Arguments) -> Any:
        return self.arranged(self.target.run(given.arrays, self.scalars(given.numbers)))

    def arranged(self, results: Sequence[Any]) -> Any:
        """As the function returns them."""
        if type(self.returned) is Slot:
            return results[0]
        return mapped(lambda x, _: results[x.index] if type(x) is Slot else x, self.returned)

    def explain(self) -> str:
        if (plan := self.target.plan()) is None:
            return "Nothing runs: every result is empty."
        text: str = self.target.call.explain(plan)
        return text

    @property
    def nbytes(self) -> int:
        held = self.target.program if isinstance(self.target, Runnable) else self.target
        return self.guards.nbytes + (0 if held is None else int(held.nbytes))


class Traces:
    """The latest traces of a function. A change replaces the tables, so nothing needs a lock."""

    def __init__(self) -> None:
        self.by_key: dict[Hashable, list[Trace]] = {}
        self.first_values: dict[str, Any] = {}
        self._latest: list[tuple[Hashable, Trace]] = []

    def add(self, key: Hashable, new: Trace) -> None:
        latest = [(key, new), *self._latest[: MOST_TRACES - 1]]
        nbytes = sum(each.nbytes for _, each in latest)
        while nbytes > MOST_BYTES and len(latest) > 1:
            nbytes -= latest.pop()[1].nbytes
        by_key: dict[Hashable, list[Trace]] = {}
        for its_key, each in latest:
            by_key.setdefault(its_key, []).append(each)
        self._latest, self.by_key = latest, by_key


def trace(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    given: Arguments,
    first_values: dict[str, Any],
) -> Trace:
    """Traces a call, and adds its captured inputs to ``given``.

    A function may do with a captured value what it cannot with a stand-in, as in ``if gain > 1``.
    Then it is traced again with its floats watched, and at last with its arrays too.
    """
    attempt = _first_attempt(function, args, kwargs, Policy(given.place(), first_values))
    while True:
        try:
            return attempt.run(given)
        except Exception as error:
            is_for_operator = isinstance(error, NeedsOperator) and not given.is_abstract
            if is_for_operator or (policy := attempt.lesser_policy()) is None:
                raise
            failure = error
        try:
            attempt = Attempt(function, args, kwargs, policy)
        except TraceError:
            if not isinstance(failure, TraceError):
                raise failure from None
            advice = f"If that value comes from {attempt.lifted_names()} alone, compute it outside"
            advised = TraceError(f"{failure}\n{advice} and pass it in as an argument")
            raise advised.with_traceback(failure.__traceback__) from None


def check_reach(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], given: Arguments
) -> None:
    """Raises now what the next call would, if the function has left a stand-in where it reads."""
    _first_attempt(function, args, kwargs, Policy(given.place(), None))


def survey(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], place: Layout
) -> tuple[Guards, Survey]:
    """The guards of a trace that lifts no float, and what its code names. It runs nothing."""
    attempt = _first_attempt(function, args, kwargs, Policy(place, None))
    return attempt.guards, attempt.survey


def _first_attempt(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], policy: Policy
) -> "Attempt":
    with suppress(TraceError):
        return Attempt(function, args, kwargs, policy)
    return Attempt(function, args, kwargs, replace(policy, insists=True))


class Attempt:
    """A trace under one policy. Making it surveys the function's code, and runs none of it."""

    def __init__(
        self,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        policy: Policy,
    ) -> None:
        self._function, self._call, self._policy = function, (args, kwargs), policy
        self.survey, size = Survey(), -1
        while size != self.survey.size():
            size = self.survey.size()
            self._substitute(lambda _: object())

    @property
    def guards(self) -> Guards:
        return self._walk.guards

    def run(self, given: Arguments) -> Trace:
        inputs, leaves = Arguments(given.is_abstract), []
        views: list[View] = []

        def stand_in(value: Any) -> Any:
            inputs.add([value])
            if isinstance(kind := role_of(value), Arrays):
                x = inputs.arrays[-1]
                views.extend([] if given.is_abstract else [kind.view(x)])
                return tracing.array(*kind.describe(x)[2:4])
            return tracing.number(value)

        def slot(value: Any, _: Path) -> Any:
            if role_of(value) in (CONSTANT, NUMBER):
                return value
            leaves.append(value)
            return Slot(len(leaves) - 1)

        with Tracing() as tracing:
            function, args, kwargs = self._substitute(stand_in)
            kind, card = inputs.place() or (NUMPY, HOST)
            tracing.library = kind.name
            returned = mapped(slot, function(*args, **kwargs))
            self._walk.copies.check()
            traced, scalars = tracing.finish(leaves)
        captured = Arguments(given.is_abstract)
        captured.add(source.value for source in self._walk.lifted)
        given.extend(captured)
        target: Any = traced
        if not given.is_abstract:
            call = traced.call(views)
            outputs = [(tuple(shape), kind.own_dtype(dtype)) for shape, dtype in traced.results]
            target = Runnable(call, kind, card, outputs)
        return Trace(target, self.guards, captured.key, scalars, returned, tracing.overrun)

    def lifted_names(self) -> str:
        return " or ".join(dict.fromkeys(f"`{source.name}`" for source in self._walk.lifted))

    def lesser_policy(self) -> Policy | None:
        """The policy to try after a failure, unless lifting had no part in it."""
        walk = self._walk
        # A second run would change again what the first has changed.
        if not walk.lifted or walk.guards.check(*self._call) is None:
            return None
        has_numbers = any(role_of(source.value) is NUMBER for source in walk.lifted)
        return replace(self._policy, lifts_arrays=has_numbers, first_values=None)

    def _substitute(self, stand_in: Callable[[Any], Any]) -> tuple[Any, Any, Any]:
        """The function and its arguments, with stand-ins for the call's inputs and then its own."""
        walk = self._walk = Walk(self.survey, self._policy, stand_in)
        stand_ins: dict[Path, Any] = {}

        def note_input(value: Any, path: Path) -> None:
            if (role := role_of(value)) is NUMBER or isinstance(role, Arrays):
                stand_ins[path] = stand_in(value)

        def substitute(value: Any, path: Path) -> Any:
            if path in stand_ins or role_of(value) is CONSTANT:
                return stand_ins.get(path, value)
            return walk.argument(self._function, self._call, path)

        records: set[type] = set()
        mapped(note_input, self._call, records=records)
        for cls in records:
            walk.record(cls)
        args, kwargs = mapped(substitute, self._call)
        return walk.function(self._function), args, kwargs
