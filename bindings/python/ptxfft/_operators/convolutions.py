"""A convolution or a correlation as an operation.

It runs as a plain call does. Its derivatives are those of a product of whole spectra.
"""

from typing import Any

import numpy as np
import torch

from .._arguments import integers
from .._arrays import Array, Shape
from .._arrays.torch_tensors import TORCH
from .._fast_lengths import next_fast_len
from .._fourier import fftn, ifftn, irfftn, rfftn
from .._native import kept_span
from ..signal._convolve import described, of_plain
from .descriptions import Description, Spec, example, remembered, specs
from .dispatch import apply
from .operation import Operation, define


def convolution(in1: Any, in2: Any, operation: str, mode: str, axes: Any, method: str) -> Array:
    """At least one operand is a tensor."""
    device = (in1 if torch.is_tensor(in1) else in2).device
    x, y = (
        it if torch.is_tensor(it) else torch.tensor(np.array(it, order="C"), device=device)
        for it in (in1, in2)
    )
    if x.device != y.device:
        raise ValueError(f"the arrays are on {x.device} and on {y.device}; move them to one device")
    options = operation, mode, integers(axes, "axes"), method
    found = _operation(specs([x, y]), (TORCH.dtype(x), TORCH.dtype(y)), options)
    return apply(found, [x, y])[0]


@remembered
def _operation(
    inputs: tuple[Spec, Spec], working: tuple[str, str], options: tuple[Any, ...]
) -> Operation:
    (first, _), (second, _) = inputs
    axes, dtype = described(example(inputs[0]), example(inputs[1]), working, *options)
    lengths = enumerate(zip(first, second, strict=True))
    shape = tuple(_length(options[1] if a in (axes or ()) else None, n, m) for a, (n, m) in lengths)
    result = ((0,) if axes is None else shape, dtype)
    return Operation(Description("convolution", (*options, axes, working), inputs, (result,)))


def _length(mode: str | None, n: int, m: int) -> int:
    """That of the result along an axis, which is broadcast if it has no mode."""
    if mode is None:
        return n if m == 1 else m
    if mode == "valid":
        return n - m + 1 if n >= m else m - n + 1
    return n + m - 1 if mode == "full" else n


def _by_spectra(
    x: Array,
    y: Array,
    operation: str,
    mode: str,
    _given_axes: Any,
    _method: str,
    axes: Shape | None,
    working: tuple[str, str],
) -> Array:
    if axes is None:
        return np.zeros(0)
    pairs = {axis: (x.shape[axis], y.shape[axis]) for axis in axes}
    summed = [axis for axis in axes if min(pairs[axis]) > 1]
    dtype, is_circular = np.result_type(*working), mode == "circular"
    is_real = dtype.kind == "f"
    x, y = x.astype(dtype), y.astype(dtype)
    is_correlation = operation == "correlate"
    if is_correlation and not (is_circular and summed):
        y = np.flip(y).conj()
    if summed:
        forward, inverse = (rfftn, irfftn) if is_real else (fftn, ifftn)
        s = [
            pairs[a][0] if is_circular else next_fast_len(sum(pairs[a]) - 1, is_real)
            for a in summed
        ]
        response = forward(y, s, summed)
        response = response.conj() if is_correlation and is_circular else response
        whole = inverse(forward(x, s, summed) * response, s, summed)
    else:
        whole = x * y
    spans = {axis: slice(*kept_span(mode, n, m)) for axis, (n, m) in pairs.items()}
    return whole[tuple(spans.get(axis, slice(None)) for axis in range(x.ndim))]


define("convolution", _by_spectra, lambda x, y, *options: of_plain(x, y, *options[:4]))
