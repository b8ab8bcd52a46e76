"""What the package does to the process around it: imports, symbols, the GIL and forks."""

import ctypes
import importlib.resources
import os
import sys
import threading

import numpy as np
import pytest
from checks import run_python

import ptxfft

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")


def test_importing_and_running_import_no_other_library():
    script = """
        import sys, ptxfft
        ptxfft.fft([1, 2])
        print(*{"scipy", "cupy", "torch", "dask", "distributed"} & set(sys.modules))
    """
    assert run_python(script, PTXFFT_DEVICE="cpu").split() == []


def test_the_package_has_its_types():
    files = importlib.resources.files("ptxfft")
    assert (files / "py.typed").is_file()
    stubs = (files / "_native" / "__init__.pyi").read_text()
    names = [name for name in dir(ptxfft._native) if not name.startswith("_")]
    assert "Call" in names and [name for name in names if f" as {name}\n" not in stubs] == []


def test_the_extension_exports_none_of_the_drivers_symbols():
    extension = ctypes.CDLL(ptxfft._native.__file__)
    assert hasattr(extension, "PyInit__native")
    assert not any(hasattr(extension, name) for name in ["cuInit", "cuLaunchKernel"])


def test_other_threads_run_during_a_transform():
    x, go, states = np.ones((64, 1024), "complex64"), threading.Event(), []
    watcher = threading.Thread(target=lambda: go.wait() and states.append("ran"))
    interval = sys.getswitchinterval()
    with ptxfft.device("sim"):
        ptxfft.fft(x[0])
        watcher.start()
        # The watcher now gets the GIL only when this thread gives it up.
        sys.setswitchinterval(1000)
        try:
            go.set()
            ptxfft.fft(x)
            ran_meanwhile = bool(states)
        finally:
            sys.setswitchinterval(interval)
    watcher.join()
    assert ran_meanwhile


@needs_fork
@pytest.mark.parametrize("device", ["cpu", "sim"])
def test_forked_workers_compute_after_their_parent_has(device):
    script = """
        import multiprocessing, numpy, ptxfft
        x = numpy.random.default_rng(0).random((128, 512))
        expected = ptxfft.fft2(x)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            results = pool.map_async(ptxfft.fft2, [x, x, x[:64]]).get(60)
        assert numpy.array_equal(results[0], expected) and numpy.array_equal(results[1], expected)
        assert numpy.allclose(results[2], numpy.fft.fft2(x[:64]))
    """
    run_python(script, PTXFFT_DEVICE=device)
