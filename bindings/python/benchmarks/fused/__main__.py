"""Times fused functions on a GPU, beside the same functions in CuPy and under ``jax.jit``.

Run it as ``python benchmarks/fused [GROUP...]``. It writes a line of CSV for each loop.
"""

import csv
import functools
import os
import statistics
import sys
import time

import cupy
import cupyx.scipy.fft
import jax
import loops
import numpy

import ptxfft

GROUPS = {"main": loops.MAIN, "other": loops.OTHER}
# A result may be so many of its roundings from CuPy's, in the 2-norm.
MOST_ROUNDINGS = 50


def draw(argument, rng):
    """Noise on the card. Integers are a converter's counts."""
    if not isinstance(argument, str):
        return argument
    dtype, lengths = argument.split()
    shape, kind = tuple(map(int, lengths.split(","))), numpy.dtype(dtype).kind
    if kind in "iu":
        return rng.integers(0, min(2048, numpy.iinfo(dtype).max), shape).astype(dtype)
    noise = rng.standard_normal((2, *shape))
    return (noise[0] + 1j * noise[1] if kind == "c" else noise[0]).astype(dtype)


def microseconds(call, wait, calls=20, rounds=7):
    """The median time of a call in a run of several, from an idle card to an idle card."""
    times = []
    for _ in range(rounds + 1):
        start = time.perf_counter()
        for _ in range(calls):
            result = call()
        wait(result)
        times.append((time.perf_counter() - start) / calls * 1e6)
    return statistics.median(times[1:])


def wait_for_card(_):
    cupy.cuda.Device().synchronize()


def check(name, ours, theirs):
    """Stops at a wrong result."""
    for got, expected in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        wide = expected.astype("complex128").ravel()
        error = float(cupy.linalg.norm(got.ravel() - wide) / cupy.linalg.norm(wide))
        limit = min(MOST_ROUNDINGS * numpy.finfo(cupy.result_type(got, 1.0)).eps, 1e-3)
        if (got.shape, got.dtype) != (expected.shape, expected.dtype) or not error <= limit:
            raise SystemExit(f"{name} gives {got.dtype} {got.shape}, and differs by {error}")


def measure(loop, *arguments):
    rng = cupy.random.default_rng(0)
    arrays = [draw(argument, rng) for argument in arguments]
    in_jax = [jax.numpy.asarray(x.get()) if isinstance(x, cupy.ndarray) else x for x in arrays]
    ours = functools.partial(ptxfft.fuse(functools.partial(loop, numpy, numpy.fft)), *arrays)
    plain = functools.partial(loop, cupy, cupyx.scipy.fft, *arrays)
    jitted = functools.partial(jax.jit(functools.partial(loop, jax.numpy, jax.numpy.fft)), *in_jax)
    check(loop.__name__, ours(), plain())
    waits = {ours: wait_for_card, plain: wait_for_card, jitted: jax.block_until_ready}
    return [microseconds(call, wait) for call, wait in waits.items()]


def main(groups):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax.config.update("jax_enable_x64", True)
    card = jax.devices()[0].device_kind
    print(f"{card}, CuPy {cupy.__version__}, JAX {jax.__version__}", file=sys.stderr)
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["group", "loop", "input", "ptxfft_us", "cupy_us", "jax_us", "speed_up"])
    for group in groups:
        gains = []
        for loop, *arguments in GROUPS[group]:
            ours, *peers = times = measure(loop, *arguments)
            gains.append(min(peers) / ours)
            size = arguments[0].replace(",", "x")
            table.writerow([group, loop.__name__, size, *map(round, times), f"{gains[-1]:.2f}"])
        mean = statistics.geometric_mean(gains)
        print(f"{group}: geometric mean {mean:.2f}, lowest {min(gains):.2f}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:] or GROUPS)
