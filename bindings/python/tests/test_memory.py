"""A lack of memory is a `MemoryError`, shown in a process whose address space is capped."""

import sys

import pytest
from checks import run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")

PRELUDE = """
    import mmap, resource, numpy as np, ptxfft

    def fits(call, mebibytes):
        '''Whether it succeeds with so much more address space than is in use.'''
        used = int(open("/proc/self/statm").read().split()[0]) * mmap.PAGESIZE
        limits = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (used + (mebibytes << 20), limits[1]))
        try:
            call()
        except MemoryError:
            return False
        finally:
            resource.setrlimit(resource.RLIMIT_AS, limits)
        return True
"""
# With a single heap, no thread has address space in reserve.
ONE_HEAP = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "131072"}


@pytest.mark.parametrize(("device", "room"), [("cpu", 1500), ("sim", 200)])
def test_a_long_prime_is_refused_and_the_library_goes_on(device, room):
    script = f"""
    assert not fits(lambda: ptxfft.fft(np.ones(8, "f4"), 33554467), {room})
    assert ptxfft.fft(np.ones(8))[0] == 8
    """
    run_python(PRELUDE + script, PTXFFT_DEVICE=device)


@pytest.mark.parametrize(
    ("device", "call"),
    [
        ("cpu", "ptxfft.fft(np.ones(8), 131101)"),
        ("cpu", "ptxfft.rfft2(np.ones((8, 3)), (65539, 8))"),
        ("cpu", "ptxfft.dct(np.ones((4, 8)), 4, 131074)"),
        ("cpu", "ptxfft.signal.welch(np.ones(1 << 19), nperseg=1 << 18)"),
        ("cpu", "ptxfft.signal.fftconvolve(np.ones(1 << 18), np.ones(1 << 17))"),
        ("sim", "ptxfft.fft(np.ones(8), 4096)"),
    ],
)
def test_a_call_fails_or_works_whatever_the_room(device, call):
    script = f"""
    ptxfft.fft(np.ones(8))
    least = next(room for room in range(2, 500, 2) if fits(lambda: {call}, room))
    assert least > 4
    """
    run_python(PRELUDE + script, PTXFFT_DEVICE=device, **ONE_HEAP)


def test_a_transform_in_place_needs_no_second_array():
    script = """
    x = np.zeros((32, 256, 512), "complex64")
    x[:, 0, 0] = 1
    ptxfft.fft2(x[0])
    assert not fits(lambda: ptxfft.fft2(x), 16)
    assert fits(lambda: ptxfft.fft2(x, out=x), 16) and (x == 1).all()
    """
    run_python(PRELUDE + script, PTXFFT_DEVICE="cpu", RAYON_NUM_THREADS="2", **ONE_HEAP)


def test_resample_poly_keeps_no_product_for_each_tap():
    script = """
    x, taps = np.ones((1 << 16, 2), "float32"), np.ones(601, "float32")
    ptxfft.signal.resample_poly(x, 3, 2)
    assert fits(lambda: ptxfft.signal.resample_poly(x, 3, 2, window=taps, padtype="line"), 32)
    """
    run_python(PRELUDE + script, PTXFFT_DEVICE="cpu", RAYON_NUM_THREADS="2", **ONE_HEAP)


def test_long_windows_do_not_pile_up():
    script = """
    import tracemalloc
    from ptxfft.signal._resample import _shifted, named_window
    tracemalloc.start()
    for extra in range(8):
        _shifted(named_window("hann", (1 << 21) + extra))
    assert tracemalloc.get_traced_memory()[0] < 64 << 20
    """
    run_python(PRELUDE + script, PTXFFT_DEVICE="cpu")


def test_with_no_room_for_threads_the_caller_does_the_work():
    script = """
    def call():
        assert ptxfft.fft(np.ones((64, 1024)))[:, 0].tolist() == [1024] * 64
    assert fits(call, 64) and fits(call, 64)
    """
    run_python(PRELUDE + script, PTXFFT_DEVICE="cpu", RAYON_NUM_THREADS="256", **ONE_HEAP)
