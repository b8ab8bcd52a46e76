"""The table of NumPy's functions that can be traced, and the check of a call's arguments."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from .errors import refusal, refusing

Rule = TypeVar("Rule", bound=Callable[..., Any])

_RULES: dict[object, Callable[..., Any]] = {}
# Arguments that no rule acts on, each with the one value that asks for nothing. A rule lists one
# only to keep the place of those after it.
_IDLE = {"out": None, "where": True, "order": "C", "subok": False, "device": None}
# NumPy's default for an argument for which None has a meaning.
_ABSENT = inspect.signature(np.sum).parameters["keepdims"].default


def traces(*functions: object) -> Callable[[Rule], Rule]:
    """Makes a rule stand for these functions. Its parameters have the names of theirs."""

    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(functions, rule))
        return rule

    return register


def if_present(*names: str) -> list[Any]:
    """Those of these functions that this version of NumPy has."""
    return [getattr(np, name) for name in names if hasattr(np, name)]


def call(what: str, function: object, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    """Runs the rule for a function. ``what`` is its name in an error."""
    if (rule := _RULES.get(function)) is None:
        raise refusal(what)
    keywords = {key: value for key, value in keywords.items() if not _is_idle(key, value)}
    try:
        bound = inspect.signature(rule).bind(*arguments, **keywords)
    except TypeError as error:
        raise refusal(f"{what} with these arguments: {error}") from None
    for key, value in bound.arguments.items():
        if key in _IDLE and not _is_idle(key, value):
            raise refusal(f"{what} with the argument `{key}`")
    with refusing(what):
        return rule(*arguments, **keywords)


def _is_idle(key: str, value: object) -> bool:
    if value is _ABSENT:
        return True
    return key in _IDLE and type(value) is type(_IDLE[key]) and value == _IDLE[key]
