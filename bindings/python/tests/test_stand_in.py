"""What a call asks of the driver, shown with stand-ins for it and for CuPy. Kernels do nothing."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from checks import run_python

TESTS = Path(__file__).parent
PRELUDE = """
import ctypes, multiprocessing, numpy, ptxfft, cupy
def ask(question):
    function = getattr(ctypes.CDLL("libcuda.so.1"), question)
    function.restype = ctypes.c_char_p
    return function().decode().split()
calls = lambda: ask("fakeTakeCalls")
parameters = lambda: set(map(int, ask("fakeParameters")))
"""


@pytest.fixture(scope="module")
def on_a_fake_card(tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("rustc"):
        pytest.skip("the stand-in for the driver needs Linux and rustc")
    folder = tmp_path_factory.mktemp("driver")
    source = TESTS.parents[2] / "host/tests/fake/libcuda.rs"
    flags = ["--edition=2024", "--crate-type=cdylib", "-o", folder / "libcuda.so.1"]
    subprocess.run(["rustc", source, *flags], check=True)
    return lambda script, **machine: run_python(
        PRELUDE + textwrap.dedent(script),
        LD_LIBRARY_PATH=str(folder),
        PYTHONPATH=os.pathsep.join([str(TESTS / "stand_in"), *sys.path]),
        PTXFFT_DEVICE="auto",
        OPENS="1",
        CARDS="2",
        **machine,
    )


def test_importing_does_not_load_the_driver(on_a_fake_card):
    on_a_fake_card("""
        is_loaded = lambda: "libcuda" in open("/proc/self/maps").read()
        assert not is_loaded()
        assert ptxfft.get_device().startswith("gpu:0") and is_loaded()
    """)


def test_a_cached_plan_is_one_launch_on_the_arrays_own_memory_card_and_stream(on_a_fake_card):
    on_a_fake_card("""
        for card in [0, 1]:
            with cupy.cuda.Device(card):
                x = cupy.ndarray((37, 64), "float32")
            ptxfft.rfft(x), calls()
            y = ptxfft.rfft(x)
            assert (y.shape, y.dtype, y.device.id) == ((37, 33), "complex64", card)
            assert [call for call in calls() if "Ctx" not in call or "Sync" in call] == [
                "cuStreamGetCaptureInfo_v2", "cuLaunchKernel"]
            assert {x.data.ptr, y.data.ptr, 37} <= parameters()
            assert ctypes.CDLL("libcuda.so.1").fakeStream() == cupy.cuda.streams[card].ptr
        assert ptxfft.cache_info().plans == 2
    """)


def test_a_view_of_any_dtype_is_one_launch_on_its_own_memory(on_a_fake_card):
    on_a_fake_card("""
        for name, dtype, options in [
            ("rfft", "float16", {}), ("fft", "int64", {"n": 8}), ("hfft", "complex64", {}),
            ("ihfft", "bool", {}), ("dct", "complex64", {"orthogonalize": True}),
        ]:
            x = cupy.ndarray((37, 16), dtype)
            for view in [x[::2], x[::-1, ::-1]]:
                calls()
                y = getattr(ptxfft, name)(view, **options)
                assert calls().count("cuLaunchKernel") == 1
                assert {y.data.ptr} < {p for p in parameters() if p == y.data.ptr or
                    x.data.ptr <= p < x.data.ptr + x.size * x.itemsize}
    """)


def test_out_is_written_where_it_lies_unless_it_overlaps_the_input_in_part(on_a_fake_card):
    on_a_fake_card("""
        x, y = cupy.ndarray((37, 64), "complex64"), cupy.ndarray((37, 128), "complex64")
        for out, lowest in [(x, x), (y[:, 1::2], y[:, 1:]), (y[::-1, 63::-1], y)]:
            calls()
            assert ptxfft.fft(x, out=out) is out and calls().count("cuLaunchKernel") == 1
            assert {x.data.ptr, lowest.data.ptr} <= parameters()
        ptxfft.fft(x[1:], out=x[:-1])
        assert x.data.ptr not in parameters()

        with cupy.cuda.Device(1):
            elsewhere = cupy.ndarray((37, 64), "complex64")
        cupy.cuda.streams[0].is_capturing = lambda: True
        ptxfft.fft(x, out=x), calls()
        for out, message in [
            (x[::-1], "temporary"), (elsewhere, "on card 1"), (x._values, "array of CuPy"),
        ]:
            try:
                ptxfft.fft(x, out=out)
            except (RuntimeError, ValueError, TypeError) as error:
                assert message in str(error) and "cuLaunchKernel" not in calls(), error
            else:
                raise AssertionError(message)
    """)


def test_a_shift_along_all_axes_is_one_launch(on_a_fake_card):
    on_a_fake_card("""
        x = cupy.ndarray((5, 6, 7), "complex64")
        y = ptxfft.fftshift(x)
        assert calls().count("cuLaunchKernel") == 1 and {x.data.ptr, y.data.ptr} <= parameters()
    """)


def test_a_cached_function_of_signal_is_a_few_launches_and_no_wait(on_a_fake_card):
    on_a_fake_card("""
        from ptxfft import signal
        x, y = (cupy.ndarray((3, 1024), "float32") for _ in range(2))
        spectra = cupy.ndarray((3, 129, 9), "complex64")
        for most, call in [
            (1, lambda: signal.hilbert(x)),
            (1, lambda: signal.resample_poly(x, 160, 147, axis=1, padtype="reflect")),
            (1, lambda: signal.czt(x)),
            (1, lambda: signal.zoom_fft(x, 0.5)),
            (1, lambda: signal.convolve(x[0], y[0, :9])),
            (2, lambda: signal.resample(x, 768, axis=1, window="hann")),
            (2, lambda: signal.stft(x)),
            (3, lambda: signal.istft(spectra)),
            (3, lambda: signal.periodogram(x)),
            (4, lambda: signal.csd(x, y)),
            (6, lambda: signal.coherence(x, y)),
        ]:
            call(), calls(), call()
            asked = calls()
            assert 1 <= sum("Launch" in it for it in asked) <= most, (most, asked)
            assert not any("Sync" in it or "Memcpy" in it for it in asked), asked
    """)


def test_a_view_of_the_host_goes_packed_if_it_would_not_fit_the_card(on_a_fake_card):
    script = """
        ptxfft.set_device("gpu")
        x = numpy.ones((64, 16384), "complex64")
        assert ptxfft.fft(x.T).shape == (16384, 64) and calls().count("cuLaunchKernel") > 1
    """
    on_a_fake_card(script, MEBIBYTES="4")


def test_auto_leaves_small_items_of_the_host_to_the_cpu_and_compiles_nothing(on_a_fake_card):
    on_a_fake_card("""
        x = numpy.ones((300, 64))
        ptxfft.get_device(), calls()
        assert ptxfft.fft(x)[-1, 0] == 64 and ptxfft.fuse(lambda x: x.sum(-1))(x)[0] == 64
        assert round(ptxfft.signal.fftconvolve(x[0], x[0]).max()) == 64
        assert calls() == []
        ptxfft.fft(numpy.ones(1 << 16, "complex64"))
        assert "cuLaunchKernel" in calls()
    """)


def test_a_convolution_only_launches_and_a_filter_has_one_spectrum_for_all_streams(on_a_fake_card):
    on_a_fake_card("""
        work = lambda: [c for c in calls() if "Current" not in c and "CaptureInfo" not in c]
        x, taps = cupy.ndarray((37, 64), "complex64"), cupy.ndarray((1, 64), "complex64")
        ptxfft.signal.fftconvolve(x, taps, "circular"), calls()
        y = ptxfft.signal.fftconvolve(x, taps, "circular")
        assert work() == ["cuLaunchKernel"] * 2 and {x.data.ptr, y.data.ptr, 37} <= parameters()

        match = ptxfft.signal.Filter(numpy.ones(64, "complex64"), "circular")
        match(x)
        assert work()[-2:] == ["cuStreamSynchronize", "cuLaunchKernel"]
        for stream in [0x6000, 0x7000]:
            cupy.cuda.streams[0].ptr = stream
            match(x)
            assert work() == ["cuLaunchKernel"]
            assert ctypes.CDLL("libcuda.so.1").fakeStream() == stream
    """)


def test_scratch_is_cupys_unless_a_graph_is_captured(on_a_fake_card):
    on_a_fake_card("""
        x = cupy.ndarray((3, 65537), "complex64")
        ptxfft.fft(x), calls(), cupy.cuda.allocations.clear()
        ptxfft.fft(x)
        [scratch] = cupy.cuda.allocations
        assert scratch.size > x.size * 8 and scratch.ptr in parameters()
        assert "cuMemAllocFromPoolAsync" not in calls()
        cupy.cuda.streams[0].is_capturing = lambda: True
        ptxfft.fft(x)
        assert "cuMemAllocFromPoolAsync" in calls() and len(cupy.cuda.allocations) == 1
    """)


def test_a_full_card_takes_the_memory_of_cached_plans(on_a_fake_card):
    script = """
        for length in [65537, 65539, 65543, 65551, 65557, 65563]:
            ptxfft.fft(cupy.ndarray(length, "complex64"))
        assert ptxfft.cache_info().plans < 6
    """
    on_a_fake_card(script, MEBIBYTES="4")


def test_clearing_the_cache_frees_the_kernels(on_a_fake_card):
    on_a_fake_card("""
        ptxfft.fft(cupy.ndarray(64, "complex64")), calls()
        ptxfft.clear_cache()
        assert "cuModuleUnload" in calls()
    """)


def test_a_forked_child_gets_an_error_and_can_use_the_cpu(on_a_fake_card):
    on_a_fake_card("""
        def child():
            for x in arrays:
                try:
                    ptxfft.fft(x)
                except ptxfft.GpuError as error:
                    assert "fork" in str(error), error
                else:
                    raise AssertionError("the child used the card")
            ptxfft.clear_cache()
            ptxfft.set_device("cpu")
            assert ptxfft.fft(numpy.ones(8))[0] == 8
        arrays = [numpy.ones(8), cupy.ndarray(8, "complex64"), cupy.ndarray(9, "complex64")]
        ptxfft.fft(arrays[0]), ptxfft.fft(arrays[1])
        process = multiprocessing.get_context("fork").Process(target=child)
        process.start(), process.join(60)
        assert process.exitcode == 0
    """)


def test_a_fused_function_reads_views_in_place_on_their_card_and_stream(on_a_fake_card):
    on_a_fake_card("""
        fused = ptxfft.fuse(lambda x, gain: ptxfft.fft(x) * response * gain)
        for card in [0, 1]:
            with cupy.cuda.Device(card):
                x = cupy.ndarray((74, 64), "complex64")[1::2]
                response = cupy.ndarray(64, "complex64")
            fused(x, 1.0), calls()
            y = fused(x, 2.0)
            assert (y.shape, y.dtype, y.device.id) == ((37, 64), "complex64", card)
            assert {c for c in calls() if "Current" not in c and "CaptureInfo" not in c} == {
                "cuLaunchKernel"}
            assert y.data.ptr in parameters()
            assert ctypes.CDLL("libcuda.so.1").fakeStream() == cupy.cuda.streams[card].ptr
        try:
            ptxfft.fuse(numpy.add)(x, cupy.ndarray(64, "complex64"))
        except ValueError as error:
            assert "card 1 and a CuPy array on card 0" in str(error), error
        else:
            raise AssertionError("arrays of two cards were taken")
    """)


def test_an_array_of_the_host_that_is_larger_than_the_card_goes_through_in_slabs(on_a_fake_card):
    """The kernels do nothing, so what runs in place on the card comes back as it went."""
    script = """
        x = numpy.arange(300_000, dtype="float32").reshape(30, 50, 200)
        z = x.astype("complex64")
        assert (ptxfft.fftn(z) == z).all() and (ptxfft.dctn(x, norm="ortho") == x).all()
        assert (ptxfft.ifftn(z, out=z) == x).all()
        for name, array, options in [
            ("rfftn", x, {}), ("irfftn", z, {}), ("hfftn", z, {}), ("fftn", x.T, {}),
            ("dstn", z, {"norm": "ortho", "orthogonalize": False}),
            ("fft", z.ravel(), {"n": 2**19}), ("rfft", x.astype("int32").ravel(), {}),
        ]:
            calls()
            getattr(ptxfft, name)(array, **options)
            assert calls().count("cuLaunchKernel") > 16, name
    """
    on_a_fake_card(script, MEBIBYTES="1")
