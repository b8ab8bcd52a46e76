"""What the benchmarks of fused functions share."""

import statistics
import time

import numpy


def draw(argument, rng):
    """Noise, from NumPy's generator or CuPy's. Integers are a converter's counts."""
    if not isinstance(argument, str):
        return argument
    dtype, lengths = argument.split()
    shape, kind = tuple(map(int, lengths.split(","))), numpy.dtype(dtype).kind
    if kind in "iu":
        return rng.integers(0, min(2048, numpy.iinfo(dtype).max), shape).astype(dtype)
    noise = rng.standard_normal((2, *shape))
    return (noise[0] + 1j * noise[1] if kind == "c" else noise[0]).astype(dtype)


def microseconds(call, wait, calls=20, rounds=7):
    """The median time of a call in a run of several, from an idle device to an idle device."""
    times = []
    for _ in range(rounds + 1):
        start = time.perf_counter()
        for _ in range(calls):
            result = call()
        wait(result)
        times.append((time.perf_counter() - start) / calls * 1e6)
    return statistics.median(times[1:])
