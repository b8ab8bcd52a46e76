"""Times fused functions on a GPU, beside the same functions in CuPy and under ``jax.jit``.

Its arguments may name some of the groups. It writes a line of CSV for each loop.
"""

import csv
import functools
import os
import statistics
import sys

import cupy
import cupyx.scipy.fft
import jax
import loops
import numpy
import unseen
from timing import draw, microseconds

import ptxfft

GROUPS = {"main": loops.MAIN, "other": loops.OTHER, "unseen": unseen.UNSEEN}
# A result may be so many of its roundings from CuPy's, in the 2-norm.
MOST_ROUNDINGS = 50


class Reference:
    """CuPy's transforms. SciPy ignores the imaginary parts that no real signal's spectrum has, and
    cuFFT leaves their effect undefined, so the inverse real ones drop those first."""

    def __getattr__(self, name):
        return getattr(cupyx.scipy.fft, name)

    def irfftn(self, x, axes=None, norm=None):
        for axis in (axes or range(x.ndim))[:-1]:
            x = self.ifft(x, axis=axis, norm=norm)
        x = x.copy()
        x.imag[..., 0] = x.imag[..., -1] = 0
        return cupyx.scipy.fft.irfft(x, norm=norm)

    irfft = functools.partialmethod(irfftn, axes=(-1,))
    irfft2 = functools.partialmethod(irfftn, axes=(-2, -1))


def wait_for_card(_):
    cupy.cuda.Device().synchronize()


def check(name, ours, theirs):
    """Stops at a wrong result."""
    for got, expected in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        wide = expected.astype("complex128").ravel()
        error = float(cupy.linalg.norm(got.ravel() - wide) / cupy.linalg.norm(wide))
        limit = min(MOST_ROUNDINGS * numpy.finfo(got.dtype).eps, 1e-3)
        if (got.shape, got.dtype) != (expected.shape, expected.dtype) or not error <= limit:
            raise SystemExit(f"{name} gives {got.dtype} {got.shape}, and differs by {error}")


def measure(loop, *arguments):
    rng = cupy.random.default_rng(0)
    arrays = [draw(argument, rng) for argument in arguments]
    in_jax = [jax.numpy.asarray(x.get()) if isinstance(x, cupy.ndarray) else x for x in arrays]
    ours = functools.partial(ptxfft.fuse(functools.partial(loop, numpy, numpy.fft)), *arrays)
    plain = functools.partial(loop, cupy, cupyx.scipy.fft, *arrays)
    jitted = functools.partial(jax.jit(functools.partial(loop, jax.numpy, jax.numpy.fft)), *in_jax)
    check(loop.__name__, ours(), loop(cupy, Reference(), *arrays))
    waits = {ours: wait_for_card, plain: wait_for_card, jitted: jax.block_until_ready}
    return [microseconds(call, wait) for call, wait in waits.items()]


def main(groups):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax.config.update("jax_enable_x64", True)
    card = jax.devices()[0].device_kind
    print(f"{card}, CuPy {cupy.__version__}, JAX {jax.__version__}", file=sys.stderr)
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["card", "group", "loop", "input", "ptxfft_us", "cupy_us", "jax_us", "speed_up"])
    for group in groups:
        gains = []
        for loop, *arguments in GROUPS[group]:
            ours, *peers = times = measure(loop, *arguments)
            gains.append(min(peers) / ours)
            case = [card, group, loop.__name__, arguments[0].replace(",", "x")]
            table.writerow([*case, *map(round, times), f"{gains[-1]:.2f}"])
        mean = statistics.geometric_mean(gains)
        print(f"{group}: geometric mean {mean:.2f}, lowest {min(gains):.2f}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:] or GROUPS)
