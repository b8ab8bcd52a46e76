"""Times fused functions on the CPU, beside NumPy with `scipy.fft` on all cores."""

import functools
import statistics

import loops
import numpy
import scipy.fft
from timing import draw, microseconds

import ptxfft

# The batches are so many times smaller than on a GPU.
SHRINKING = 8


def shrunk(arguments):
    """With a shorter first axis in the arrays that have the batch."""
    shapes = [it.split()[1].split(",") if isinstance(it, str) else [] for it in arguments]
    batch, rank = shapes[0][0], len(shapes[0])
    fewer = max(int(batch) // SHRINKING, 1)
    return [
        it.replace(f" {batch},", f" {fewer},") if len(shape) == rank else it
        for it, shape in zip(arguments, shapes, strict=True)
    ]


def main():
    rng, gains = numpy.random.default_rng(0), []
    print(f"{'µs':40}{'ptxfft':>10}{'SciPy':>10}")
    for loop, *arguments in loops.MAIN:
        arguments = shrunk(arguments)
        arrays = [draw(argument, rng) for argument in arguments]
        fused = ptxfft.fuse(functools.partial(loop, numpy, numpy.fft))
        calls = [
            functools.partial(f, *arrays)
            for f in (fused, functools.partial(loop, numpy, scipy.fft))
        ]
        with ptxfft.device("cpu"), scipy.fft.set_workers(-1):
            got, expected = (call().astype("complex128") for call in calls)
            # A norm would wake the threads of BLAS, which then spin beside ours.
            if not abs(got - expected).max() <= 1e-3 * abs(expected).max():
                raise SystemExit(f"{loop.__name__} differs from SciPy")
            ours, theirs = (microseconds(call, id, calls=1, rounds=5) for call in calls)
        gains.append(theirs / ours)
        print(f"{loop.__name__:18}{arguments[0]:22}{ours:10.0f}{theirs:10.0f}{gains[-1]:7.2f}")
    print(f"geometric mean {statistics.geometric_mean(gains):.2f}, lowest {min(gains):.2f}")


if __name__ == "__main__":
    main()
