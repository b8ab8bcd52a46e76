"""What a compiled graph assumes of a fused function, and the checks that it still holds."""

from typing import Any

import torch

from .._arrays import Array
from .._arrays.torch_modes import recorder
from .._arrays.torch_tensors import TORCH
from .._fuse.arguments import Arguments, Placeholder
from .._fuse.function import Fused
from .._fuse.traces import survey
from .descriptions import example, is_symbolic

# The id of a changed object, or None for globals, and the names unless it changed as a whole.
Store = tuple[int | None, set[str]]


class Watch:
    """All that a fused function reads besides the arguments that are in the graph."""

    def __init__(self, fused: Fused[Any, Any], device: Any, count: int, objects: Any) -> None:
        self.fused, self.objects = fused, objects
        kwargs = {key: x for key, x in objects.items() if isinstance(key, str)}
        self._call = tuple(objects.get(n) for n in range(count)), kwargs
        self._place = TORCH.describe(Placeholder((), torch.float32, device))[:2]
        self._guards, self._survey = survey(fused.__wrapped__, *self._call, self._place)
        self._changes = 0
        self.form: Any = None
        self._lengths: tuple[list[int], list[tuple[int, bool]]] | None = None

    def check_lengths(self, inputs: list[Any], results: list[Any]) -> None:
        """A back end that runs the graph as it is never meets the operator, which checks these."""
        if recorder():
            seen = example(inputs), [(example(it), is_symbolic(it)) for it in results]
            self._lengths = self._lengths or seen
        elif self._lengths:
            ratios = list(zip(self._lengths[0], inputs, strict=True))
            for (first, is_free), length in zip(self._lengths[1], results, strict=True):
                if all(length * a != first * b for a, b in (ratios if is_free else [(1, 1)])):
                    raise RuntimeError(
                        f"a result of {self.fused!r} has a length of {length}, which its graph "
                        "does not expect; compile it for each shape, with dynamic=False"
                    )

    def reads_any(self, stores: list[Store]) -> bool:
        """Whether it may read what one of them has changed."""
        reached = self._guards.reached(*self._call)
        modules = [x for x in reached if isinstance(x, torch.nn.Module)]
        reached += [it for x in modules for it in (x._parameters, x._modules)]
        reached += [vars(x) for x in reached if hasattr(x, "__dict__")]
        buffers = {id(x._buffers): set(x._buffers) for x in modules}
        ids = {None, *map(id, reached), *buffers}
        changed = [names or buffers.get(owner or 0) for owner, names in stores if owner in ids]
        return any(not names or self._survey.may_read(names) for names in changed)

    def state(self) -> tuple[str, tuple[Array, ...]]:
        """A text that changes if a new trace would differ, and the captured tensors."""
        while (values := self._guards.check(*self._call)) is None:
            self._guards, _ = survey(self.fused.__wrapped__, *self._call, self._place)
            self._changes += 1
        captured = Arguments(is_abstract=True)
        captured.add(values)
        return str((self._changes, [(*it[2], it[3]) for it in captured.key])), tuple(values)
