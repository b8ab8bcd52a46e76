"""The short-time Fourier transform and its inverse, as PyTorch defines them."""

from collections.abc import Callable
from contextlib import suppress
from operator import index
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from .._arguments import Norm
from .._arguments import length as as_length
from .._arrays import NeedsOperator
from .._arrays.torch_modes import recorder
from .._callers import operator, warn
from .._fourier import fft, ifft, irfft, rfft
from .._fuse.stand_ins.stand_in import active
from .._fuse.stand_ins.traced import new, node_of
from .._operators.descriptions import Description, Spec, remembered, specs
from .._operators.dispatch import apply
from .._operators.operation import Operation, define
from .._transform import Recorder
from ._types import check_tensor, is_complex, of_precision, precision_of, working

_PAD_MODES = ("reflect", "constant", "replicate", "circular")
# PyTorch's bound on the sum of the squared windows, by which `istft` divides.
_LEAST_ENVELOPE = 1e-11

# For each window, its version and the framing with which it last passed that bound.
_checked_windows = WeakIdKeyDictionary()


class _Framing(NamedTuple):
    n_fft: int
    hop: int
    norm: Norm
    onesided: bool
    # The precision of the arithmetic.
    real: str


@operator
def stft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> Tensor:
    """As ``torch.stft``, in one launch. It also takes several batch dimensions."""
    window, n_fft, hop, real = _common(input, n_fft, hop_length, win_length, window)
    has_parts = is_complex(input) or is_complex(window)
    if return_complex is None and not has_parts:
        raise RuntimeError("stft requires return_complex for real inputs; pass return_complex=True")
    if return_complex is False:
        warn("stft with return_complex=False is deprecated; use torch.view_as_real of its result")
    if not input.ndim or not (is_complex(input) or "float" in str(input.dtype)):
        raise RuntimeError(
            "stft expects a tensor of floating point or complex values, with an axis"
        )
    if onesided and has_parts:
        raise RuntimeError("cannot have onesided output if window or input is complex")
    samples, edge = input.shape[-1], n_fft // 2 if center else 0
    if center and pad_mode not in _PAD_MODES:
        raise NotImplementedError(f"pad_mode is {pad_mode!r}, and must be one of {_PAD_MODES}")
    fewest = (
        {"reflect": edge + 1, "circular": edge, "replicate": 1}.get(pad_mode, 0) if center else 0
    )
    if samples < max(fewest, n_fft - 2 * edge):
        raise RuntimeError(f"{samples} samples are too few for {n_fft=}, {center=} and {pad_mode=}")

    span = window.shape[0] if align_to_window else n_fft
    frames = (samples + 2 * edge - span) // hop + 1
    onesided = not has_parts if onesided is None else bool(onesided)
    framing = _Framing(n_fft, hop, "ortho" if normalized else None, onesided, working(real, False))
    shape = (*input.shape[:-1], frames, n_fft // 2 + 1 if onesided else n_fft)
    options = framing, edge, pad_mode, n_fft - span
    spectra = _applied("stft", input, window, options, (shape, of_precision(real, True))).mT
    return torch.view_as_real(spectra) if return_complex is False else spectra


@operator
def istft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    """As ``torch.istft``. It also takes several batch dimensions.

    It waits for the card only to check a window that is new or has changed. In a graph that is
    being compiled or captured it cannot check, and a gap between the windows gives NaN.
    """
    window, n_fft, hop, real = _common(input, n_fft, hop_length, win_length, window)
    if not is_complex(input) or input.ndim < 2 or 0 in input.shape:
        raise RuntimeError("istft expects a complex tensor of bins by frames, which is not empty")
    *batch, bins, frames = input.shape
    onesided = bool(bins != n_fft if onesided is None else onesided)
    if bins != (n_fft // 2 + 1 if onesided else n_fft):
        raise RuntimeError(f"the input has {bins} bins, which do not suit {n_fft=} and {onesided=}")
    if hop > window.shape[0]:
        raise RuntimeError(
            f"hop_length is {hop}, and must be at most win_length, {window.shape[0]}"
        )
    if onesided if return_complex else is_complex(window):
        raise RuntimeError("a complex result needs onesided=False, and a real one a real window")

    start, covered = n_fft // 2 if center else 0, n_fft + hop * (frames - 1)
    samples = covered - 2 * start if length is None else as_length(length)
    if samples < 1:
        raise RuntimeError(f"the result would have {samples} samples")
    if length is not None and start + samples > covered:
        warn("the signal is shorter than `length`, and is padded with zeros at its end")
    norm: Norm = "ortho" if normalized else None
    framing = _Framing(n_fft, hop, norm, not return_complex, working(real, False))
    _check_envelope(window, (framing, frames, start, samples))
    result = (*batch, samples), of_precision(real, bool(return_complex))
    return _applied("istft", input.mT, window, (framing, start, samples), result)


def _common(
    x: Tensor, n_fft: int, hop: int | None, win_length: int | None, window: Tensor | None
) -> tuple[Any, int, int, str]:
    """The window, ``n_fft``, the hop and the result's precision."""
    check_tensor("input", x)
    n_fft, real = index(n_fft), precision_of(x)
    hop = n_fft // 4 if hop is None else index(hop)
    win_length = n_fft if win_length is None else index(win_length)
    if hop < 1 or not 0 < win_length <= n_fft:
        raise RuntimeError(
            f"expected hop_length > 0 and 0 < win_length <= n_fft, but got hop_length={hop}, "
            f"{win_length=} and {n_fft=}"
        )
    if window is None:
        warn("a window was not provided, so a rectangular one is used, which leaks")
        if isinstance(x, Recorder):
            return np.ones(win_length, real), n_fft, hop, real
        return torch.ones(win_length, dtype=getattr(torch, real), device=x.device), n_fft, hop, real
    check_tensor("window", window)
    if window.shape != (win_length,):
        raise RuntimeError(f"the window has the shape {tuple(window.shape)}, and {win_length=}")
    if not isinstance(x, Recorder) and window.device != x.device:
        raise RuntimeError(f"the window is on {window.device}, and the input on {x.device}")
    if (own := precision_of(window)) != real:
        real = "float64" if "float64" in (own, real) else "float32"
    return window, n_fft, hop, real


def _applied(name: str, x: Any, window: Any, options: tuple[Any, ...], result: Spec) -> Any:
    if isinstance(x, Recorder):
        body: Callable[..., Any] = _stft if name == "stft" else _istft
        return body(x, window, *options)
    return apply(_operation(name, options, specs([x, window]), (result,)), [x, window])[0]


@remembered
def _operation(*description: Any) -> Operation:
    return Operation(Description(*description))


def _check_envelope(window: Any, options: tuple[Any, ...]) -> None:
    if not isinstance(window, Tensor) or recorder():
        return
    state = None if window.is_inference() else (window._version, options)
    if state and _checked_windows.get(window) == state:
        return
    if window.is_cuda and torch.cuda.is_current_stream_capturing():
        return
    with suppress(NeedsOperator):
        least = _operation("least envelope", options, specs([window]), (((), options[0].real),))
        if least.run([window.detach()], ())[0].item() < _LEAST_ENVELOPE:
            raise RuntimeError(
                "window overlap add min: the squared windows add up to 0 at some sample, so the "
                "signal cannot be recovered; use a shorter hop, another window or center=True"
            )
        _checked_windows[window] = state


# The programs, as functions of stand-ins.


def _stft(x: Any, window: Any, given: Any, edge: int, pad_mode: str, margin: int) -> Any:
    """``margin`` is the part of a frame that may lie beyond the signal's ends."""
    n_fft, hop, norm, onesided, real = framing = _Framing(*given)
    x = _extended(x.astype(working(real, is_complex(x))), edge, pad_mode)
    x = _padded(x, margin // 2, margin - margin // 2)
    frames = new(active().trace.frames(node_of(x), x.ndim - 1, n_fft, hop))
    return (rfft if onesided else fft)(frames * _centred(window, framing), norm=norm)


def _istft(spectra: Any, window: Any, given: Any, start: int, samples: int) -> Any:
    n_fft, hop, norm, onesided, real = framing = _Framing(*given)
    frames = (irfft if onesided else ifft)(spectra.astype(working(real, True)), n_fft, norm=norm)
    total = _overlap_add(frames * _centred(window, framing), hop)[..., start : start + samples]
    signal = total / _envelope(window, framing, spectra.shape[-2], start, samples)
    return _padded(signal, 0, samples - signal.shape[-1])


def _envelope(window: Any, given: Any, frames: int, start: int, samples: int) -> Any:
    framing = _Framing(*given)
    squares = np.broadcast_to(_centred(window, framing) ** 2, (frames, framing.n_fft))
    return _overlap_add(squares, framing.hop)[start : start + samples]


def _centred(window: Any, framing: _Framing) -> Any:
    margin = framing.n_fft - len(window)
    window = window.astype(working(framing.real, is_complex(window)))
    return _padded(window, margin // 2, margin - margin // 2)


def _overlap_add(frames: Any, hop: int) -> Any:
    return new(active().trace.overlap_add(node_of(frames), frames.ndim - 2, hop))


def _padded(x: Any, before: int, after: int) -> Any:
    return np.pad(x, [(0, 0)] * (x.ndim - 1) + [(before, after)])


def _extended(x: Any, edge: int, pad_mode: str) -> Any:
    if not edge or pad_mode == "constant":
        return _padded(x, edge, edge)
    if pad_mode == "reflect":
        ends = [x[..., edge:0:-1], x[..., ::-1][..., 1 : edge + 1]]
    elif pad_mode == "circular":
        ends = [x[..., -edge:], x[..., :edge]]
    else:
        ends = [np.broadcast_to(end, (*x.shape[:-1], edge)) for end in (x[..., :1], x[..., -1:])]
    return np.concatenate([ends[0], x, ends[1]], -1)


define("stft", _stft)
define("istft", _istft)
define("least envelope", lambda *arguments: abs(_envelope(*arguments)).min())
