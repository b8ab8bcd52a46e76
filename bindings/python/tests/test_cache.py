"""The plan cache, and the choice of a device."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.fft
from checks import assert_as_scipy, assert_close, noise, run_python

import ptxfft


@pytest.fixture
def empty_cache(cpu):
    cap = ptxfft.cache_info().cap
    ptxfft.clear_cache()
    yield
    ptxfft.set_cache_cap(cap)


def test_one_plan_serves_every_batch(empty_cache):
    for shape in [(16,), (3, 16), (2, 5, 16)]:
        assert_as_scipy("fft", noise(shape))
    assert ptxfft.cache_info().plans == 1


def test_a_cap_evicts_all_but_the_latest_plan(empty_cache):
    ptxfft.set_cache_cap(0)
    for length in [8, 9, 8]:
        assert_as_scipy("rfft", noise(length))
        assert ptxfft.cache_info().plans == 1
    ptxfft.clear_cache()
    assert ptxfft.cache_info() == (0, 0, 0)
    with pytest.raises(ValueError, match="at least 0"):
        ptxfft.set_cache_cap(-1)


def test_a_small_plan_and_one_over_the_cap_take_turns_and_both_stay(empty_cache):
    ptxfft.set_cache_cap(2 << 20)
    with ptxfft.device("cpu"):
        for length in [1 << 18, 8, 1 << 18]:
            ptxfft.fft(noise(length, "complex128"))
        assert ptxfft.cache_info().plans == 2
        assert ptxfft.cache_info().nbytes > 2 << 20
        for length in [9, 10]:
            ptxfft.fft(noise(length))
    assert ptxfft.cache_info().nbytes < 2 << 20


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_memory_stays_under_the_cap_for_5000_lengths():
    script = """
        import mmap, numpy, ptxfft
        resident = lambda: int(open("/proc/self/statm").read().split()[1]) * mmap.PAGESIZE
        ptxfft.set_cache_cap(32 << 20)
        before = resident()
        for length in range(1, 5001):
            assert abs(ptxfft.fft(numpy.ones(length, complex))[0] - length) < 1e-9
            assert ptxfft.cache_info().nbytes <= 32 << 20
        assert resident() - before < 48 << 20, resident() - before
    """
    run_python(script, PTXFFT_DEVICE="cpu")


def test_threads_share_a_cache_that_keeps_evicting(empty_cache):
    ptxfft.set_cache_cap(300_000)

    def work(seed):
        with ptxfft.device("cpu"):
            for step in range(200):
                x = noise(8 + (seed + step) % 7, seed=seed)
                assert_close(ptxfft.fft(x), scipy.fft.fft(x))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    ptxfft.clear_cache()
    assert ptxfft.cache_info()[:2] == (0, 0)


def test_a_block_overrides_the_process_which_overrides_the_environment(monkeypatch):
    monkeypatch.setenv("PTXFFT_DEVICE", "sim")
    assert ptxfft.get_device().startswith("sim")
    try:
        ptxfft.set_device("cpu")
        with ptxfft.device("sim"), ThreadPoolExecutor(1) as other_thread:
            assert ptxfft.get_device().startswith("sim")
            assert other_thread.submit(ptxfft.get_device).result().startswith("cpu")
        assert ptxfft.get_device().startswith("cpu")
    finally:
        ptxfft.set_device(None)
    assert ptxfft.get_device().startswith("sim")


def test_a_wrong_device_is_an_error(monkeypatch):
    with pytest.raises(ValueError, match="not a device"):
        ptxfft.set_device("tpu")
    with pytest.raises(ptxfft.GpuError):
        ptxfft.set_device("gpu:4000")
    monkeypatch.setenv("PTXFFT_DEVICE", "tpu")
    with pytest.raises(ValueError, match="not a device"):
        ptxfft.fft(np.ones(4))
