"""Finds the tensors and the modes of PyTorch for which a tensor's memory is not the whole story.

We read and write memory where PyTorch cannot see. Whatever watches its operations, to
differentiate, batch or record them, would miss ours and take the result for a constant.
"""

from typing import Any

# Names are bound here, since a call on a card has only microseconds for all these checks.
from torch import Tensor, is_grad_enabled, strided
from torch._C import (
    DispatchKey,
    _are_functorch_transforms_active,
    _dispatch_tls_is_dispatch_key_included,
    _functorch,
    _has_storage,
    _is_fwd_grad_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch.autograd import forward_ad

from .host import Array, NeedsOperator

_PRE_DISPATCH = DispatchKey.PreDispatch
# The classes of the tensors with which PyTorch traces.
_TRACING = ("FakeTensor", "FunctionalTensor")
_ONLY_OPERATORS = "only the transforms, the convolutions, fused functions and ptxfft.torch"


def plain_tensor(x: Any) -> Array:
    """``x`` as a dense tensor with no derivative, or else an error."""
    check_modes()
    is_subclass = type(x) is not Tensor
    if is_subclass and type(x).__torch_dispatch__ is not Tensor.__torch_dispatch__:
        raise (NeedsOperator if type(x).__name__ in _TRACING else TypeError)(
            f"a {type(x).__name__} has operations of its own, and ptxfft takes only dense tensors; "
            "pass its values as a plain one"
        )
    if not (x.is_cuda or x.is_cpu) or x.layout is not strided:
        raise (NeedsOperator if x.is_meta else TypeError)(
            f"the tensor is on {x.device} with the layout {x.layout}, and ptxfft takes only "
            "dense tensors on the CPU or a CUDA card; use .to_dense(), .cpu() or .cuda()"
        )
    if x.is_nested or x.is_quantized:
        raise TypeError(
            "the tensor is nested or quantised, and ptxfft takes only dense tensors; "
            "use .unbind() or .dequantize()"
        )
    if not _has_storage(x) or x._is_zerotensor():
        raise NeedsOperator("the tensor has no memory, and this function takes only dense tensors")
    if not x.data_ptr() and x.numel():
        raise TypeError("the tensor's memory was freed, and ptxfft takes only dense tensors")
    if forward_ad._current_level >= 0 and has_tangent(x):
        raise NeedsOperator(
            "the tensor has a tangent, and ptxfft computes no derivative here, as "
            f"{_ONLY_OPERATORS} have one; pass x.detach()"
        )
    if x.requires_grad:
        if is_grad_enabled():
            raise NeedsOperator(
                "the tensor requires a gradient, and ptxfft computes none here, as "
                f"{_ONLY_OPERATORS} have one; pass x.detach(), or call it under torch.no_grad()"
            )
        x = x.detach()
    return x.as_subclass(Tensor) if is_subclass else x


def has_tangent(x: Array) -> bool:
    """Whether forward mode is switched on, and follows ``x``."""
    is_followed = _is_fwd_grad_enabled() and not _functorch.is_legacy_batchedtensor(x)
    return is_followed and forward_ad.unpack_dual(x).tangent is not None


def recorder() -> str | None:
    """What is watching PyTorch's operations, if anything is. Only private functions tell."""
    if _is_tracing():
        return "torch.jit.trace"
    if _are_functorch_transforms_active():
        return "a transform of torch.func"
    if _len_torch_dispatch_stack() or _dispatch_tls_is_dispatch_key_included(_PRE_DISPATCH):
        return "a dispatch mode, such as that of torch.export, make_fx or fake tensors"
    return None


def check_modes() -> None:
    if mode := recorder():
        raise NeedsOperator(
            f"ptxfft was given a tensor under {mode}, which can see {_ONLY_OPERATORS}; "
            "make this call outside"
        )
