"""Puts stand-ins in a user's object without changing it, since other threads may be reading it."""

from typing import Any

from .bytecode import Step


class Overlay:
    """An object with stand-ins at some of its attributes and items.

    Only code that does nothing but read and write those is given one.
    """

    def __init__(self, target: Any, overrides: dict[Step, Any]) -> None:
        object.__setattr__(self, "state", (target, overrides))

    def __getattribute__(self, name: str) -> Any:
        target, overrides = object.__getattribute__(self, "state")
        return overrides[".", name] if (".", name) in overrides else getattr(target, name)

    def __getitem__(self, key: Any) -> Any:
        target, overrides = object.__getattribute__(self, "state")
        return overrides["[", key] if ("[", key) in overrides else target[key]

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(object.__getattribute__(self, "state")[0], name, value)

    def __setitem__(self, key: Any, value: Any) -> None:
        object.__getattribute__(self, "state")[0][key] = value
