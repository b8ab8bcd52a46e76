"""Times a cached call on one small image, fused and as separate calls."""

import functools

import cupy
import cupyx.scipy.fft
import loops
import numpy
import torch
from timing import draw, microseconds

import ptxfft

SIDES = [8, 64, 128, 256, 512, 1024]


def multislice(psi, transmission, propagator):
    return ptxfft.ifft2(propagator * ptxfft.fft2(transmission * psi))


def main():
    rng, wait = cupy.random.default_rng(0), lambda _: cupy.cuda.Device().synchronize()
    libraries = {"CuPy": (cupy.asarray, cupyx.scipy.fft), "PyTorch": (torch.from_dlpack, torch.fft)}
    print(f"{ptxfft.get_device()}\n{'µs':16}{'fused':>10}{'unfused':>10}{'its own':>10}")
    for library, (convert, fft) in libraries.items():
        ways = [
            ptxfft.fuse(multislice),
            multislice,
            functools.partial(loops.multislice, numpy, fft),
        ]
        for side in SIDES:
            arrays = [convert(draw(f"complex64 {side},{side}", rng)) for _ in range(3)]
            times = [
                microseconds(functools.partial(way, *arrays), wait, calls=300, rounds=15)
                for way in ways
            ]
            print(f"{library:10}{side:6}", *(f"{time:9.1f}" for time in times))


if __name__ == "__main__":
    main()
