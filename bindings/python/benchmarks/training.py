"""Times forward and backward passes beside PyTorch's own, eager and compiled.

Its arguments may be the numbers of some cases, from 0. It writes a line of CSV for each case.
"""

import csv
import functools
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy
import torch

import ptxfft
import ptxfft.torch

# The function with ptxfft, the same with PyTorch alone, and their arguments.
Work = tuple[Callable[..., Any], Callable[..., Any], list[torch.Tensor]]

ROUNDS = 7
ROUND_SECONDS = 0.02


def noise(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return torch.randn(shape, dtype=dtype, device="cuda")


def gated_convolution(batch: int, channels: int, length: int) -> Work:
    """The mixer of a sequence model, in bfloat16 with transforms in float32."""

    def run(fft: Any, convert: Any, k: Any, v: Any, q: Any, taps: Any) -> Any:
        single = [convert(x, torch.float32) for x in (k, v, q, taps)]
        spectrum = fft.rfft(single[0] * single[1], 2 * length) * fft.rfft(single[3], 2 * length)
        return convert(single[2] * fft.irfft(spectrum)[..., :length], torch.bfloat16)

    shapes = [(batch, channels, length)] * 3 + [(channels, length)]
    return (
        ptxfft.fuse(functools.partial(run, ptxfft, lambda x, dtype: x.astype(dtype))),
        functools.partial(run, torch.fft, torch.Tensor.to),
        [noise(*shape, dtype=torch.bfloat16).requires_grad_() for shape in shapes],
    )


def propagation(batch: int, side: int) -> Work:
    """The error in the intensity behind phase screens, and its gradient by their phases."""

    def run(cis: Any, fft: Any, phase: Any, transfer: Any, target: Any) -> Any:
        field = fft.ifft2(transfer * fft.fft2(cis(phase)))
        return ((abs(field) ** 2 - target) ** 2).mean()

    transfer, target = noise(side, side, dtype=torch.complex64), noise(batch, side, side).abs()
    return (
        ptxfft.fuse(functools.partial(run, lambda x: numpy.exp(1j * x), ptxfft)),
        # The compiler of PyTorch 2.11 fails on `1j * x`.
        functools.partial(run, lambda x: torch.complex(x.cos(), x.sin()), torch.fft),
        [noise(batch, side, side).requires_grad_(), transfer, target],
    )


def stft(clips: int, samples: int, n_fft: int, hop: int) -> Work:
    options = {"window": torch.hann_window(n_fft, device="cuda"), "return_complex": True}
    ours, theirs = (
        functools.partial(library.stft, n_fft=n_fft, hop_length=hop, **options)
        for library in (ptxfft.torch, torch)
    )
    return ours, theirs, [noise(clips, samples).requires_grad_()]


def istft(clips: int, samples: int, n_fft: int, hop: int) -> Work:
    _, forward, [audio] = stft(clips, samples, n_fft, hop)
    window = torch.hann_window(n_fft, device="cuda")
    ours, theirs = (
        functools.partial(library.istft, n_fft=n_fft, hop_length=hop, window=window)
        for library in (ptxfft.torch, torch)
    )
    return ours, theirs, [forward(audio).detach().requires_grad_()]


AUDIO = [(4, 16_000, 400, 160), (64, 160_000, 512, 128), (16, 441_000, 2048, 512)]
CASES: list[tuple[Callable[..., Work], Sequence[int]]] = [
    *[(gated_convolution, size) for size in [(2, 128, 1024), (32, 768, 1024), (8, 768, 4096)]],
    *[(gated_convolution, size) for size in [(4, 512, 16384), (1, 64, 65536), (4, 256, 65536)]],
    *[(propagation, size) for size in [(1, 256), (2048, 128), (128, 512), (1, 2048), (8, 1080)]],
    *[(work, size) for work in (stft, istft) for size in AUDIO],
]


def microseconds(step: Callable[[], Any]) -> float:
    """The median time of a step in a run of several, from an idle card to an idle card."""
    times, steps = [], 2
    for _ in range(ROUNDS + 2):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(steps):
            step()
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) / steps)
        steps = max(round(ROUND_SECONDS / times[-1]), 2)
    return statistics.median(times[2:]) * 1e6


def measure(ours: Any, theirs: Any, arguments: list[torch.Tensor]) -> list[float]:
    """Our time, and PyTorch's when eager and when compiled. It first checks our gradients."""
    wanted = [x for x in arguments if x.requires_grad]
    weights = torch.randn_like(theirs(*arguments))

    def step(function: Any) -> tuple[torch.Tensor, ...]:
        result = function(*arguments)
        return result, *torch.autograd.grad(result, wanted, weights)

    for found, expected in zip(step(ours), step(theirs), strict=True):
        error = float((found - expected).detach().norm() / expected.detach().norm())
        if not error < max(torch.finfo(expected.dtype).eps, 1e-5):
            sys.exit(f"the relative error is {error:.2g}")
    torch.compiler.reset()
    compiled = torch.compile(lambda *x: theirs(*x), dynamic=False)
    return [microseconds(functools.partial(step, it)) for it in (ours, theirs, compiled)]


def main(numbers: Sequence[str]) -> None:
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["card", "work", "size", "ptxfft_us", "eager_us", "compiled_us", "speed_up"])
    for work, size in [CASES[int(number)] for number in numbers] or CASES:
        ours, *theirs = times = measure(*work(*size))
        row = [work.__name__, "x".join(map(str, size)), *map(round, times)]
        table.writerow([torch.cuda.get_device_name(), *row, f"{min(theirs) / ours:.2f}"])


if __name__ == "__main__":
    main(sys.argv[1:])
