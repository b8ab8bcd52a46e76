"""Times the calls that programs make, beside the fastest of CuPy, PyTorch and SciPy.

Its arguments may name some of the groups. It writes a line of CSV for each call. Start it with
CUDA_CACHE_PATH at an empty folder, or the group `cold` finds its kernels compiled.
"""

import csv
import functools
import math
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import cases
import cupy
import cupyx.scipy.fft
import cupyx.scipy.signal
import numpy
import scipy.fft
import torch

import ptxfft

Call = Callable[[], Any]

TABLES = {
    "single": """
fft c8: 1x601 1x8191 1x10000 1x12000 1x16384 1x65536 3x100003 1x262144 1x1048576 1x4194304 64x2048
fft c16: 16x4096 8x32768
rfft f4: 1x44100 2x48000 1x1048576
irfft c8: 4x8193
fft2 c8: 64x64 128x128 192x192 256x256 512x512 1024x1024 2048x2048 3x224x224 8x256x256 16x320x320
rfft2 f4: 128x128 720x1280 1024x1024
rfft2 f8: 256x256
fftn c8: 32x32x32 48x48x48 128x128x128
fftn c16: 64x64x64
rfftn f4: 96x96x96
""",
    "layout": """
fft c8 axis=0: 1024x32768 16384x2048 4194304x4
fft c8 axis=1: 256x1000x100
fft c8 transposed: 8192x4096 2048x16384
fft c8 transposed axis=0: 4096x8192
fft2 c8 transposed: 8x2048x2048
rfft f4 transposed: 3000x10000
fft c8 sliced: 8192x4100
fft c8 alternate: 8192x8192
fft f4: 16384x2048
fft2 f4: 32x1024x1024 64x600x600
hfft c8: 16384x1025
fft c8 n=2048: 16384x1000
fft c8 n=3000: 8192x4096
rfft f4 n=8192: 8192x4096
rfft f4 axis=0: 4194304x8
rfft2 f4 axes=1,2: 16x512x512x3 256x14x14x384
""",
    "half": """
rfft f2: 65536x512 32768x2048
rfft2 f2: 256x256x256
""",
    "kind": """
irfft c8: 32768x1025 16384x1501
irfft2 c8: 64x1024x513
irfftn c8: 512x512x257
rfft f4: 256x160000 131072x400
rfft f8: 16384x2048
rfft2 f4: 4096x85x85 4x4092x5760
rfftn f4: 512x512x512
rfftn f8: 384x384x384
fft2 c8: 8192x8192 128x640x368
fftn c8: 320x320x320 512x512x512
dct f4: 32768x1024
dctn f8: 4096x4096
dctn f4 axes=1,2: 524288x8x8
dstn f4: 256x256x256
""",
    "signal": """
fftconvolve f4 by=256: 4096
fftconvolve f4 by=1001 mode=same: 16777216
fftconvolve f4 by=1048576: 1048576
fftconvolve f4 by=65x65 mode=same: 2048x2048
fftconvolve c8 by=1024x1024: 1024x1024
fftconvolve f4 by=33x65x65 mode=same: 128x512x512
causal f4 by=1x256x1024: 256x256x1024
causal f4 by=1x256x8192: 32x256x8192
causal f4 by=1x256x65536: 4x256x65536
welch f4 nperseg=1024: 33554432
welch f4 nperseg=256: 64x480000
welch f4 nperseg=256 axis=0: 200000x32
""",
    "scipy": """
stft f4: 16000
stft f4 nperseg=1024: 16777216
stft f4 nperseg=512 noverlap=384: 64x160000
stft c8 return_onesided=0: 16x262144
istft f4: 4096
istft f4 nperseg=512 noverlap=384: 256x48000
periodogram f4: 4096 16777216
periodogram c8 window=hann: 4096x4096
csd f4 by=4096: 4096
csd f4 by=16777216 nperseg=1024: 16777216
coherence f4 by=4096: 4096
coherence c8 by=64x160000: 64x160000
hilbert f4: 4096 16777216 4096x4096
resample f4 num=3000: 4096
resample f4 num=8388608: 16777216
resample c8 num=3000 axis=1: 4096x4096
resample_poly f4 up=160 down=147: 4096 16777216
resample_poly f4 up=1 down=2: 16777216
resample_poly f4 up=1 down=3 axis=1: 256x144000
resample_poly c8 up=3 down=2: 4194304x2
convolve f4 by=64: 4096
convolve f4 by=129 mode=same: 16777216
convolve c8 by=65536: 4194304
convolve f4 by=31x31 mode=same method=fft: 2048x2048
czt c16: 1024 1048576 8192x1024
zoom_fft f8 fn=100,200 fs=1000 m=512: 4096 4096x4096
""",
    "host": """
fft c16: 1024 20000
fft c8: 65536 16777216 512x8192 32768x1024
rfft f8: 4096
fft2 c16: 256x256
fft2 c8: 512x512 2048x2048
rfft2 f4: 1080x1920
rfftn f8: 256x256x256
""",
}
# The clips of the group `cold`, each of a new length in this range.
CLIPS, CLIP_LENGTHS = 100, (16_000, 200_000)

# A turn has as many calls as take about so long.
TURN_SECONDS = 0.005
TURNS = 5
CALLS_IN_A_GRAPH = 20
ERROR_LIMIT = 2e-6
# cuFFT defines these only for the spectrum of a real signal, which their inverses give.
INVERSES = {"irfft": "rfft", "irfft2": "rfft2", "irfftn": "rfftn", "hfft": "ihfft"}


def noise(shape: cases.Shape, dtype: str) -> Any:
    real, imaginary = cupy.random.standard_normal((2, *shape), dtype="float32")
    return (real + 1j * imaginary if dtype.startswith("c") else real).astype(dtype)


def causal(x: Any, taps: Any) -> dict[str, Call]:
    """The long convolution of a sequence model, with a filter for each channel."""
    n, rfft = x.shape[-1], torch.fft.rfft
    return {
        "ptxfft": lambda: ptxfft.signal.fftconvolve(x, taps, axes=2)[..., :n],
        "torch": lambda: torch.fft.irfft(rfft(x, 2 * n) * rfft(taps, 2 * n))[..., :n],
    }


def contenders(group: str, case: cases.Case) -> dict[str, Call]:
    """Ours comes first, and is checked against the second."""
    name, (arrays, keywords) = case.function, case.arguments(noise)

    def call(module: Any, operands: list[Any], **options: Any) -> Call:
        return functools.partial(getattr(module, name), *operands, **options)

    if name in INVERSES:
        arrays = [getattr(cupyx.scipy.fft, INVERSES[name])(call(cupyx.scipy.fft, arrays)()).copy()]
    if name == "istft":
        arrays = [cupyx.scipy.signal.stft(*arrays, **keywords)[2]]
    tensors = [*map(torch.from_dlpack, arrays)]
    if name == "causal":
        return causal(*tensors)
    if group in ("signal", "scipy"):
        modules = {"ptxfft": ptxfft.signal, "cupy": cupyx.scipy.signal}
        return {who: call(module, arrays, **keywords) for who, module in modules.items()}
    if group == "host":
        x = cupy.asnumpy(arrays[0])
        return {
            "ptxfft": call(ptxfft, [x]),
            "scipy": call(scipy.fft, [x], workers=len(os.sched_getaffinity(0))),
            "cupy": lambda: cupy.asnumpy(getattr(cupyx.scipy.fft, name)(cupy.asarray(x))),
        }
    if group == "single":
        return {"ptxfft": call(ptxfft, tensors), "torch": call(torch.fft, tensors)}
    modules = {"ptxfft": ptxfft, "cupy": cupyx.scipy.fft}
    calls = {who: call(module, arrays, **keywords) for who, module in modules.items()}
    if hasattr(torch.fft, name):
        renamed = {"dim" if key.startswith("ax") else key: it for key, it in keywords.items()}
        calls["torch"] = call(torch.fft, tensors, **renamed)
    return calls


def check(label: str, ours: Call, peer: Call, *_: Call) -> None:
    results = (call() for call in [ours, peer])
    got, expected = (cupy.asarray(y[-1] if isinstance(y, tuple) else y).ravel() for y in results)
    error = float(cupy.linalg.norm(got - expected) / cupy.linalg.norm(expected))
    if not error < ERROR_LIMIT:
        raise SystemExit(f"{label} differs from its peer by {error}")


def seconds(call: Call, count: int = 1) -> float:
    """From an idle card to an idle card."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / count


def typical_seconds(call: Call) -> float:
    call()
    count = math.ceil(TURN_SECONDS / seconds(call))
    return statistics.median(seconds(call, count) for _ in range(TURNS))


def seconds_in_a_graph(call: Call) -> float:
    """It leaves out the host's time."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(CALLS_IN_A_GRAPH):
            call()
    return typical_seconds(graph.replay) / CALLS_IN_A_GRAPH


def timings(group: str) -> Iterator[tuple[str, dict[str, float]]]:
    for case in cases.read(TABLES[group]):
        calls = contenders(group, case)
        check(case.label, *calls.values())
        measure = seconds_in_a_graph if group == "single" else typical_seconds
        yield case.label, {who: measure(call) for who, call in calls.items()}
        cupy.fft.config.get_plan_cache().clear()


def cold_timings() -> Iterator[tuple[str, dict[str, float]]]:
    rng = numpy.random.default_rng(0)

    def mean(rfft: Callable[[Any], Any], clips: list[Any]) -> float:
        return statistics.mean(seconds(functools.partial(rfft, clip)) for clip in clips)

    for which in ["first", "next"]:
        lengths = rng.integers(*CLIP_LENGTHS, CLIPS).tolist()
        clips = [torch.from_dlpack(noise((length,), "f4")) for length in lengths]
        times = {"ptxfft": mean(ptxfft.rfft, clips), "torch": mean(torch.fft.rfft, clips)}
        yield f"rfft f4 of the {which} {CLIPS} lengths", times


def main(groups: list[str]) -> None:
    card, names = torch.cuda.get_device_name(), ["ptxfft", "cupy", "torch", "scipy"]
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["card", "group", "call", *(f"{who}_us" for who in names), "speed_up"])
    for group in groups:
        gains = []
        for label, times in cold_timings() if group == "cold" else timings(group):
            ours, *peers = times.values()
            gains.append(min(peers) / ours)
            cells = [f"{times[who] * 1e6:.1f}" if who in times else "" for who in names]
            table.writerow([card, group, label, *cells, f"{gains[-1]:.2f}"])
        mean = statistics.geometric_mean(gains)
        print(f"{group}: geometric mean {mean:.2f}, lowest {min(gains):.2f}", file=sys.stderr)


if __name__ == "__main__":
    # First, as other groups compile some of the kernels that new lengths share.
    main(sys.argv[1:] or ["cold", *TABLES])
