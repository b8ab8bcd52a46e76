"""Times the device `cpu` beside SciPy on as many cores, and fused lone operations beside NumPy.

    python cpu.py [--most MIB] [WORD...]

It runs the cases with one of the words in their line. RAYON_NUM_THREADS sets the cores of both.
"""

import argparse
import functools
import math
import os
import statistics
import time

import cases
import numpy
import scipy.fft
import scipy.signal

import ptxfft

CORES = int(os.environ.get("RAYON_NUM_THREADS") or len(os.sched_getaffinity(0)))
# A turn has as many calls as take about so long.
TURN_SECONDS = 0.002
# No case should take more than so many times its peer's time.
TARGET = 1.2

OPERATIONS = {
    "add": lambda x: x + 1,
    "sum": lambda x: x.sum(),
    "sum_rows": lambda x: x.sum(-1),
    "sum_columns": lambda x: x.sum(0),
    "max": lambda x: x.max(),
    "cast": lambda x: x.astype("float32" if x.dtype == "float64" else "float64"),
}

CASES = """
fft c8: 16 1024 65536 1048576 16777216 1009 100003 1000003 4199 32768x1024 262144x16 64x65536
fft c8: 4096x1000 4096x1009 2048x4199 1024x2197 4x2097152 131072x1024
fft c16: 16 1024 16384 4194304 59049 8191 4096x1024 65536x17 512x8191 16x390625
ifft c8: 256 4096x1024
fft f4: 1024 1048576 4096x1024 4096x1001
fft f8: 4096 2048x2048
fft2 f4: 256x256 2048x2048
fft c8 axis=0: 64x64 1024x1024 4096x4096 8x1048576 262144x4 1009x1000
fft c16 axis=1: 64x500x100
fft c8 n=2048: 4096x1000
fft c8 transposed: 2048x2048
fft c8 sliced: 2048x2052
fft c8 reversed: 2048x2048
rfft f4 alternate: 2048x4096
rfft i2: 4096x1024
fft2 c8: 16x16 64x64 256x256 512x512 2048x2048 1080x1920 8192x8192 4096x32x32 16x320x320
fft2 c16: 128x128 1024x1024 509x509
fftn c8: 32x32x32 256x256x256
fftn c16: 100x100x100 16x16x16x16
rfft f4: 16 1024 48000 4194304 100003 8192x1024 65536x64 262144x16 16384x400 4096x1001 4096x1009
rfft f8: 1024 1048576 4096x2048 8192x243 1024x4199
rfft f4 axis=0: 2048x2048 1048576x8
irfft c8: 513 2097153 8192x513 65536x33
irfft c16 n=1001: 4096x501
hfft c8: 4096x513
ihfft f4: 4096x1024
rfft2 f4: 64x64 512x512 4096x4096 1024x85x85
rfft2 f4 axes=1,2: 8x512x512x3
rfftn f8: 64x64x64 256x256x256
irfft2 c8: 256x129 2048x1025
irfftn c16: 128x128x65
dct f4 type=1: 1025 4096x1025 4096x1000
dct f4 type=2: 16 1024 1048576 8192x1024 262144x8 65536x32 4096x1001 4096x1009
dct f4 type=3: 1024 8192x1024 65536x40
dct f4 type=4: 1024 8192x1024 4096x1001
dct f8 type=1: 2048x1025
dct f8 type=2: 4096 4096x1024
dst f4 type=1: 1023 4096x1023
dst f4 type=2: 8192x1024
dst f8 type=3: 4096x1024
dst f8 type=4: 4096x1024 4096x243
dct c8: 2048x1024
dctn f4: 64x64 512x512 128x128x128
dctn f8: 2048x2048
idctn f4 axes=1,2: 65536x8x8
dstn f8 type=1: 127x127x127
fftconvolve f4 by=8: 16 1000
fftconvolve f4 by=256: 4096 1048576
fftconvolve f8 by=1001: 100000 4194304
fftconvolve c8 by=512x512: 512x512
fftconvolve f4 by=31x31: 128x128 2048x2048
fftconvolve f4 by=64x4096 axes=1: 64x4096
oaconvolve f4 by=129: 1000 4194304
oaconvolve f8 by=15x15: 1024x1024
correlate f4 by=4: 16 1000 1048576
correlate f8 by=300: 10000 1048576
correlate f4 by=9x9: 64x64 512x512
welch f4: 256 10000 4194304 64x48000
welch c16 nperseg=4096: 1048576
spectrogram f4: 256 10000 4194304 64x48000
spectrogram f8 nperseg=1000: 1048576
add f4: 1000 100000 4096x4096
add f8: 512x512
sum f4: 1000 100000 4096x4096
sum_rows f8: 512x512 262144x8
sum_columns f4: 512x512
max f4: 100000 4096x4096
cast f4: 100000 4096x4096
cast i2: 512x512
"""


def noise(shape, dtype):
    count, rng = math.prod(shape), numpy.random.default_rng(0)
    real, imaginary = rng.standard_normal((2, min(count, 100_003))) * 100
    values = real + 1j * imaginary if dtype.startswith("c") else real
    return numpy.resize(values.astype(dtype), shape)


def calls(case):
    """Ours and the peer's."""
    name, (arrays, keywords) = case.function, case.arguments(noise)
    if name in OPERATIONS:
        functions = [ptxfft.fuse(OPERATIONS[name]), OPERATIONS[name]]
    else:
        modules = [ptxfft, scipy.fft] if hasattr(ptxfft, name) else [ptxfft.signal, scipy.signal]
        functions = [getattr(module, name) for module in modules]
    return [functools.partial(function, *arrays, **keywords) for function in functions]


def seconds(call, count):
    start = time.perf_counter()
    for _ in range(count):
        call()
    return (time.perf_counter() - start) / count


def microseconds(pair):
    """The best of some turns of each, which alternate."""
    counts = [math.ceil(TURN_SECONDS / seconds(call, 1)) for call in pair]
    turns = [list(map(seconds, pair, counts)) for _ in range(5 if min(counts) > 1 else 2)]
    return [min(times) * 1e6 for times in zip(*turns, strict=True)]


def check(line, pair):
    results = (call() for call in pair)
    got, expected = (numpy.ravel(it[-1] if isinstance(it, tuple) else it) for it in results)
    step = 1 + len(got) // 10_007
    got, expected = got[::step], expected[::step]
    if not abs(got - expected).max() <= 1e-3 * abs(expected).max():
        raise SystemExit(f"{line} differs from its peer")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--most", type=float, default=1024, help="the largest input, in MiB")
    parser.add_argument("words", nargs="*")
    arguments, ratios = parser.parse_args(), {"SciPy": [], "NumPy": []}
    print(f"{f'µs on {CORES} cores':38}{'ptxfft':>10}{'peer':>10}{'ratio':>7}")
    for case in cases.read(CASES):
        if math.prod(case.shape) * numpy.dtype(case.dtype).itemsize > arguments.most * 2**20:
            continue
        if arguments.words and not any(word in case.label for word in arguments.words):
            continue
        pair = calls(case)
        check(case.label, pair)
        ours, theirs = microseconds(pair)
        ratio = ours / theirs
        ratios["NumPy" if case.function in OPERATIONS else "SciPy"].append(ratio)
        mark = " *" if ratio > TARGET else ""
        print(f"{case.label:38}{ours:10.1f}{theirs:10.1f}{ratio:7.2f}{mark}", flush=True)
    for peer, own in ratios.items():
        if own:
            mean, over = statistics.geometric_mean(own), sum(ratio > TARGET for ratio in own)
            print(f"{peer}: mean {mean:.2f}, highest {max(own):.2f}, {over} of {len(own)} over")


if __name__ == "__main__":
    with ptxfft.device("cpu"), scipy.fft.set_workers(CORES):
        main()
