"""Takes an operation through PyTorch's layers: torch.func, autograd, and whatever records.

All operations are one operator, ``ptxfft::program``, whose first argument describes them. Where
nothing records, the operator's dispatch is skipped, as it costs more than a small transform.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch._C import _are_functorch_transforms_active, _functorch
from torch.autograd import Function, forward_ad

from .._arrays import Array, NeedsOperator
from .._arrays.torch_modes import has_tangent, recorder
from .descriptions import decoded, encoded, remembered
from .operation import Numbers, Operation

_library = torch.library.Library("ptxfft", "DEF")
# The numbers are the real and the imaginary part of each float argument of a fused function.
_library.define(
    "program(str description, Tensor[] inputs, SymInt[] lengths, float[] numbers) -> Tensor[]",
    tags=[torch.Tag.pt2_compliant_tag],
)
_operator = torch.ops.ptxfft.program.default


@dataclass(slots=True)
class _Bound:
    """An operation and its float arguments, which torch.func leaves alone as one object."""

    operation: Operation
    numbers: Sequence[Any]


def apply(
    operation: Operation, tensors: Sequence[Array], numbers: Sequence[Any] = ()
) -> Sequence[Array]:
    """Its results, with whatever PyTorch tracks of the tensors."""
    if _are_functorch_transforms_active():
        # No `Function` runs under `functionalize`, which has nothing to do for us.
        if _functorch.peek_interpreter_stack().key() == _functorch.TransformType.Functionalize:
            return _dispatched(operation, tensors, numbers)
        results: Sequence[Array] = _Transformable.apply(_Bound(operation, numbers), *tensors)
    elif recorder():
        results = _dispatched(operation, tensors, numbers)
    elif _has_derivative(tensors):
        results = _record(_Bound(operation, numbers), *map(_functorch.unwrap_if_dead, tensors))
    else:
        results = _run(operation, tensors, numbers)
    return results


def _has_derivative(tensors: Sequence[Array]) -> bool:
    if torch.is_grad_enabled() and any([x.requires_grad for x in tensors]):
        return True
    return forward_ad._current_level >= 0 and any(map(has_tangent, tensors))


def _run(operation: Operation, tensors: Sequence[Array], numbers: Sequence[Any]) -> Sequence[Array]:
    try:
        return operation.run(tensors, numbers)
    except NeedsOperator:
        pass
    return _dispatched(operation, tensors, numbers)


def _dispatched(
    operation: Operation, tensors: Sequence[Array], numbers: Sequence[Any]
) -> Sequence[Array]:
    if torch.jit.is_tracing():
        raise RuntimeError("ptxfft was given a tensor under torch.jit.trace; use torch.export")
    text, lengths = encoded(operation.description)
    parts = [part for z in map(complex, numbers) for part in (z.real, z.imag)]
    results: Sequence[Array] = _operator(text, tensors, lengths, parts)
    return results


class _Differentiable(Function):  # type: ignore[misc]
    """Each derivative is an operation too, and so has derivatives of its own."""

    @staticmethod
    def forward(ctx: Any, bound: _Bound, *tensors: Array) -> tuple[Array, ...]:
        # What is kept has no tangent.
        may_keep = forward_ad._current_level < 0
        inputs, ctx.kept, forward = _prepare(ctx, bound, tensors, may_keep)
        results = _run(forward, tensors, bound.numbers)
        count = len(results) - len(ctx.kept)
        ctx.save_for_backward(*inputs, *results[count:])
        return tuple(results[:count])

    @staticmethod
    def backward(ctx: Any, *gradients: Array | None) -> tuple[Array | None, ...]:
        results: list[Array | None] = [None] * len(ctx.needs_input_grad)
        if given := _present(gradients):
            saved, count = ctx.saved_tensors, len(results) - 1
            # A derivative of this pass must reach the inputs, and the kept values hide them.
            kept = () if torch.is_grad_enabled() else ctx.kept
            adjoint, taken = ctx.bound.operation.adjoint(ctx.wanted, given, kept)
            offered = [*saved[:count], *[gradients[n] for n in given], *saved[count:]]
            found = apply(adjoint, [offered[n] for n in taken], ctx.bound.numbers)
            for n, gradient in zip(ctx.wanted, found, strict=True):
                results[n + 1] = gradient
        return tuple(results)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Array | None) -> tuple[Array | None, ...]:
        operation, given = ctx.bound.operation, _present(tangents)
        results: list[Array | None] = [None] * len(operation.description.results)
        if given and operation.inexact:
            tangent, taken = operation.tangent(given)
            offered = [*ctx.saved_tensors, *[tangents[n] for n in given]]
            found = apply(tangent, [offered[n] for n in taken], ctx.bound.numbers)
            for n, result in zip(operation.inexact, found, strict=True):
                results[n] = result
        return tuple(results)


# `Function.apply` without its Python, which only looks for torch.func again.
_record = super(Function, _Differentiable).apply


class _Transformable(_Differentiable):
    """The form that torch.func needs. PyTorch takes 30 µs longer to call it."""

    @staticmethod
    def forward(bound: _Bound, *tensors: Array) -> tuple[Array, ...]:  # type: ignore[override]
        return tuple(_run(bound.operation, tensors, bound.numbers))

    @staticmethod
    def setup_context(ctx: Any, arguments: tuple[Any, ...], _: object) -> None:
        inputs, ctx.kept, _ = _prepare(ctx, arguments[0], arguments[1:], False)
        ctx.save_for_backward(*inputs)

    @staticmethod
    def vmap(info: Any, axes: Any, bound: _Bound, *tensors: Array) -> tuple[Any, Any]:
        results = _vectorized(bound, tensors, axes[1:], info.batch_size)
        return tuple(results), (0,) * len(results)


def _prepare(
    ctx: Any, bound: _Bound, tensors: Sequence[Array], may_keep: bool
) -> tuple[list[Array | None], Numbers, Operation]:
    """The inputs to save, the steps to keep, and the operation that also gives those."""
    ctx.bound = bound
    ctx.wanted = wanted = tuple([n for n, it in enumerate(ctx.needs_input_grad[1:]) if it])
    ctx.set_materialize_grads(False)
    if not may_keep:
        ctx.save_for_forward(*tensors)
    if not (wanted and bound.operation.inexact):
        return [], (), bound.operation
    read, kept, forward = bound.operation.saving(wanted, may_keep)
    return [x if n in read else None for n, x in enumerate(tensors)], kept, forward


def _present(tensors: Sequence[Array | None]) -> Numbers:
    return tuple([n for n, x in enumerate(tensors) if x is not None])


def _vectorized(
    bound: _Bound, tensors: Sequence[Array], axes: Sequence[int | None], count: int
) -> Sequence[Array]:
    """Along an axis of each tensor that has one. The results have it in front."""
    moved = [x if n is None else x.movedim(n, 0) for x, n in zip(tensors, axes, strict=True)]
    return apply(bound.operation.vectorized(_present(axes), count), moved, bound.numbers)


@remembered
def _described(text: str, *lengths: int) -> Operation:
    return Operation(decoded(text, lengths))


def _bound(text: str, lengths: list[int], parts: list[float]) -> _Bound:
    return _Bound(_described(text, *lengths), [*map(complex, parts[::2], parts[1::2])])


# The operator's kernels, for the layers of the dispatcher from the last to the first.


def _compute(text: str, tensors: list[Array], lengths: list[int], parts: list[float]) -> Any:
    bound = _bound(text, lengths, parts)
    # Autograd has had its turn, or is switched off.
    with torch.no_grad(), forward_ad._set_fwd_grad_enabled(False):
        return bound.operation.run(tensors, bound.numbers)


def _fake(text: str, tensors: list[Array], lengths: list[int], parts: list[float]) -> Any:
    results, device = decoded(text, lengths).results, tensors[0].device
    return [torch.empty(shape, dtype=getattr(torch, it), device=device) for shape, it in results]


def _autograd(text: str, tensors: list[Array], lengths: list[int], parts: list[float]) -> Any:
    if _has_derivative(tensors):
        return list(_Differentiable.apply(_bound(text, lengths, parts), *tensors))
    with torch._C._AutoDispatchBelowAutograd():
        return _operator(text, tensors, lengths, parts)


def _vmap(info: Any, axes: Any, text: str, tensors: list[Array], *others: Any) -> Any:
    results = _vectorized(_bound(text, *others), tensors, axes[1], info.batch_size)
    return list(results), [0] * len(results)


def _older_vmap(text: str, tensors: list[Array], lengths: list[int], parts: list[float]) -> Any:
    """``is_grads_batched`` and ``vectorize=True`` of ``torch.autograd`` use it."""

    def has_level(x: Array, level: int) -> bool:
        # A tensor without it is repeated as often as is asked, which is never.
        return len(torch._remove_batch_dim(x, level, 0, 0)) > 0

    # The thread of a backward pass does not know how deep it is.
    level = next(n for n in reversed(range(64)) if any(has_level(x, n) for x in tensors))
    axes = [0 if has_level(x, level) else None for x in tensors]
    plain = [
        x if n is None else torch._remove_batch_dim(x, level, 0, 0)
        for x, n in zip(tensors, axes, strict=True)
    ]
    count = len(plain[axes.index(0)])
    results = _vectorized(_bound(text, lengths, parts), plain, axes, count)
    return [torch._add_batch_dim(y, 0, level) for y in results]


_library.impl("program", _compute, "CPU")
_library.impl("program", _compute, "CUDA")
torch.library.register_fake(_operator, _fake, lib=_library)
_library.impl("program", _autograd, "Autograd")
torch.library.register_vmap(_operator, _vmap, lib=_library)
_library.impl("program", _older_vmap, "Batched")
