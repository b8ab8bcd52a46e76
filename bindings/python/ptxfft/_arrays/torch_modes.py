"""Refuses the tensors and the modes of PyTorch for which a tensor's memory is not the whole story.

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
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch.autograd import forward_ad

from .host import Array

_PRE_DISPATCH = DispatchKey.PreDispatch


def plain_tensor(x: Any) -> Array:
    """``x`` as a dense tensor with no derivative, or else an error."""
    check_modes()
    is_subclass = type(x) is not Tensor
    if is_subclass and type(x).__torch_dispatch__ is not Tensor.__torch_dispatch__:
        raise TypeError(
            f"a {type(x).__name__} has operations of its own, and ptxfft takes only dense tensors; "
            "pass its values as a plain one"
        )
    if not (x.is_cuda or x.is_cpu) or x.layout is not strided:
        raise TypeError(
            f"the tensor is on {x.device} with the layout {x.layout}, and ptxfft takes only "
            "dense tensors on the CPU or a CUDA card; use .to_dense(), .cpu() or .cuda()"
        )
    if x.is_nested or x.is_quantized or (not x.data_ptr() and x.numel()):
        raise TypeError(
            "the tensor is nested, is quantised or has no memory, and ptxfft takes only dense "
            "tensors; use .unbind(), .dequantize() or .clone()"
        )
    if forward_ad._current_level >= 0 and forward_ad.unpack_dual(x).tangent is not None:
        raise RuntimeError(
            "the tensor has a tangent, and ptxfft computes no derivative; pass x.detach(). "
            "A transform is linear, so the tangent can go through it apart"
        )
    if x.requires_grad:
        if is_grad_enabled():
            raise RuntimeError(
                "the tensor requires a gradient, and ptxfft computes none; "
                "pass x.detach(), or call it under torch.no_grad()"
            )
        x = x.detach()
    return x.as_subclass(Tensor) if is_subclass else x


def check_modes() -> None:
    """Only PyTorch's private functions tell of most of these."""
    if _is_tracing():
        mode = "torch.jit.trace"
    elif _are_functorch_transforms_active():
        mode = "a transform of torch.func"
    elif _len_torch_dispatch_stack() or _dispatch_tls_is_dispatch_key_included(_PRE_DISPATCH):
        mode = "a dispatch mode, such as that of torch.export, make_fx or fake tensors"
    else:
        return
    raise RuntimeError(
        f"ptxfft was given a tensor under {mode}, which cannot see its work; "
        "call it outside, or use torch.fft there"
    )
