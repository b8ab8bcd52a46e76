"""Times a cached call from CuPy and PyTorch, and a convolution of 256×64 tiles from CuPy."""

import functools
import statistics
import time

import cupy
import cupyx.scipy.fft
import numpy
import torch

import ptxfft
import ptxfft.signal
from ptxfft import _arrays, _native, _problem, _programs

TARGET_MICROSECONDS = 20
TILE = (256, 64)


def microseconds(call, calls=500, rounds=15):
    """The median time of a call in a run of many, from an idle card to an idle card."""
    times = []
    for _ in range(rounds + 1):
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            call()
        cupy.cuda.Device().synchronize()
        times.append((time.perf_counter() - start) / calls * 1e6)
    return statistics.median(times[1:])


def small_calls(xp, x):
    """The kernels are shorter than a launch, so these times are the host's."""
    print(f"\nA cached call on {tuple(x.shape)} from {xp.__name__}, in µs")
    print(f"  {'':8}{'ptxfft':>8}{xp.__name__:>8}")
    cases = {"fft": x, "ifft": x, "fft2": x, "rfft": x.real + 0, "irfft": xp.fft.rfft(x.real)}
    for name, data in cases.items():
        ours, theirs = (
            microseconds(functools.partial(getattr(module, name), data))
            for module in (ptxfft, xp.fft)
        )
        verdict = "" if ours < TARGET_MICROSECONDS else f"  MISSES {TARGET_MICROSECONDS} µs"
        print(f"  {name:8}{ours:8.1f}{theirs:8.1f}{verdict}")


def breakdown(x, allocate, stream, address):
    """Where the time of ``fft(x)`` goes."""
    kind, _ = _arrays.adopt(x)
    view = kind.view(x)
    family = _problem.Family("complex", False)
    problem = _problem.problem_of(family, view.shape, None, -1, None)
    call = _native.call_of_fft(problem, view, False)
    runnable = _programs.Runnable(call, kind, 0, [(view.shape, x.dtype)])
    plan, y = runnable.plan(), allocate()
    arguments = (plan, [address(x)], [], [address(y)], None, stream())
    parts = {
        "the array's layout": lambda: kind.locate(x),
        "finding the plan": runnable.plan,
        "running it": lambda: kind.run_program(call, plan, [x], [], runnable.outputs),
        "  the output": allocate,
        "  the stream": stream,
        "  the extension and the launch": lambda: call.enqueue(*arguments),
    }
    for part, work in parts.items():
        print(f"  {part:32}{microseconds(work):6.1f}")


def convolution(batch):
    """Circular, in complex64, with the filter's spectrum prepared on both sides."""
    rng = numpy.random.default_rng(0)
    x, taps = (
        cupy.asarray(rng.standard_normal((*shape, 2), "float32").view("complex64")[..., 0])
        for shape in [(batch, *TILE), TILE]
    )
    ours = ptxfft.signal.Filter(taps, mode="circular")
    spectrum = cupy.fft.fft2(taps, norm="forward")
    plan, y = cupyx.scipy.fft.get_fft_plan(x, axes=(1, 2)), cupy.empty_like(x)

    def by_plan():
        plan.fft(x, y, cupy.cuda.cufft.CUFFT_FORWARD)
        cupy.multiply(y, spectrum, out=y)
        plan.fft(y, y, cupy.cuda.cufft.CUFFT_INVERSE)
        return y

    ways = {
        "ptxfft.signal.Filter": lambda: ours(x),
        "a cuFFT plan, in place": by_plan,
        "cupy.fft": lambda: cupy.fft.ifft2(cupy.fft.fft2(x) * spectrum, norm="forward"),
    }
    print(f"\nA circular convolution of {batch} × {TILE} from CuPy, in µs")
    expected = by_plan().copy()
    for way, call in ways.items():
        error = float(cupy.linalg.norm(call() - expected) / cupy.linalg.norm(expected))
        if not error < 2e-6:
            raise SystemExit(f"{way} differs from cuFFT by {error}")
        print(f"  {way:32}{microseconds(call, calls=max(10, 500 // batch)):9.1f}")


def main():
    print(f"{ptxfft.get_device()}, CuPy {cupy.__version__}, PyTorch {torch.__version__}")
    array = cupy.ones((8, 64), "complex64")
    small_calls(cupy, array)
    breakdown(
        array,
        allocate=lambda: cupy.ndarray(array.shape, array.dtype),
        stream=lambda: cupy.cuda.get_current_stream(0).ptr,
        address=lambda y: y.data.ptr,
    )
    tensor = torch.ones((8, 64), dtype=torch.complex64, device="cuda")
    small_calls(torch, tensor)
    breakdown(
        tensor,
        allocate=lambda: torch.empty((8, 64), dtype=torch.complex64, device=tensor.device),
        stream=lambda: torch._C._cuda_getCurrentRawStream(0),
        address=torch.Tensor.data_ptr,
    )
    for batch in [1, 2048]:
        convolution(batch)


if __name__ == "__main__":
    main()
