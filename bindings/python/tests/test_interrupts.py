"""Ctrl-C ends a long call at once. Each of these calls would go on for seconds, or for hours."""

import sys

import numpy as np
import pytest
from checks import run_python

import ptxfft

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it sends itself a signal")

SCRIPT = """
    import _thread, os, signal, threading, time
    import numpy as np, ptxfft
    signal.signal(signal.SIGINT, signal.default_int_handler)
    {before}

    def press():
        # The call is under way once it has used the processor for a while.
        while time.process_time() < start + 0.1:
            time.sleep(0.005)
        pressed.append(time.monotonic())
        os.kill(os.getpid(), signal.SIGINT)

    start, pressed, finger = time.process_time(), [], threading.Thread(target=press)
    finger.start()
    try:
        {call}
    except KeyboardInterrupt:
        assert time.monotonic() - pressed[0] < 1
    else:
        raise AssertionError("the call ended first")
    finger.join()
    left_running, start = _thread._count(), time.process_time()
    {after}
    assert np.allclose(ptxfft.fft(np.ones((64, 64)))[:, 0], 64)
"""
STOPS = """
    while _thread._count():
        assert time.process_time() < start + 1, "the work goes on"
        time.sleep(0.005)
"""


def interrupt(call, before="", after=STOPS, device="cpu"):
    run_python(SCRIPT.format(call=call, before=before, after=after), PTXFFT_DEVICE=device)


@pytest.mark.parametrize(
    "call",
    [
        "ptxfft.fft(np.ones((4000, 1), 'c8'), 65539)",
        "ptxfft.fuse(lambda x: abs(ptxfft.fft(x, 65539)).max(-1))(np.ones((4000, 1), 'c8'))",
        "ptxfft.dctn(np.ones((1, 1, 1), 'f4'), 1, (420, 420, 420))",
        "ptxfft.signal.welch(np.ones(1 << 18, 'f4'), nperseg=10007, noverlap=10006)",
        "ptxfft.signal.spectrogram(np.ones(1 << 20, 'f4'), nfft=100_003, mode='angle')",
        "ptxfft.signal.correlate(*np.ones((2, 300_000)), method='direct')",
        "ptxfft.signal.Filter(np.ones(65539, 'c8'), 'circular')(np.zeros((1500, 65539), 'c8'))",
    ],
)
def test_work_on_all_cores_stops(call):
    interrupt(call)


@pytest.mark.parametrize(
    ("call", "before"),
    [
        ("fftconvolve(x, x.T)", "x = np.ones((8000, 1), 'c16')"),
        ("correlate(x, x[:9])", "x = np.broadcast_to(np.int64(1 << 62), 1 << 26)"),
        ("correlate(x, x[:9])", "x = np.broadcast_to(np.longdouble(1), 1 << 25)"),
        ("welch(x, noverlap=240, detrend=lambda each: each)", "x = np.zeros(1 << 23)"),
    ],
    ids=["a product", "integers", "long doubles", "a function that detrends"],
)
def test_array_code_is_left_to_finish(call, before):
    interrupt(f"ptxfft.signal.{call}", before, "assert left_running")


def test_a_host_tensors_array_code_is_left_to_finish():
    pytest.importorskip("torch")
    before = "import torch; x = torch.ones(12000, 1, dtype=torch.float64)"
    interrupt("ptxfft.signal.fftconvolve(x, x.T)", before, "assert left_running")


@pytest.mark.usefixtures("cpu")
def test_a_long_call_keeps_the_callers_settings():
    x = np.full((1024, 1), 1e30, "f4")
    with np.errstate(over="raise"), pytest.raises(FloatingPointError):
        ptxfft.signal.fftconvolve(x, x.T)
    with pytest.warns(RuntimeWarning, match="a NaN") as caught:
        ptxfft.signal.correlate(np.full(1 << 20, np.nan, "f4"), x[:3, 0], method="fft")
    assert caught[0].filename == __file__


def test_the_simulator_stops():
    interrupt("ptxfft.fft(x)", "x = np.zeros((8192, 1024), 'c8'); ptxfft.fft(x[0])", device="sim")


def test_a_file_that_is_streamed_stops(tmp_path):
    with open(path := tmp_path / "a.cu8", "wb") as file:
        file.truncate(1 << 28)
    power = f"ptxfft.dask.welch({str(path)!r}, nperseg=1031, chunks=1 << 27)[1]"
    interrupt("power.compute(scheduler='synchronous')", f"import ptxfft.dask; power = {power}")


@pytest.mark.parametrize(
    ("call", "before"),
    [
        ("ptxfft.fft(np.ones(8, 'f4'), 8388617)", ""),
        ("ptxfft.fft(x)", "x = np.zeros(4194319, 'c16'); ptxfft.fft(x)"),
        ("ptxfft.fft(x)", "x = np.zeros((8192, 8192), 'c8').T; ptxfft.fft(x[0])"),
        ("ptxfft.fft(x)", "x = np.frombuffer(bytearray(16 * 4194319), 'c16'); ptxfft.fft(x)"),
    ],
    ids=["planning", "one line", "a copy", "a line in a bytearray"],
)
def test_a_step_that_cannot_be_stopped_is_left_to_finish_with_its_arrays(call, before):
    interrupt(call, before, "assert left_running; x = None")


def test_shared_memory_can_be_closed_at_once():
    before = (
        "import mmap; memory = mmap.mmap(-1, 16 * 64 * 262147); "
        "x = np.ndarray((64, 262147), 'c16', memory); ptxfft.fft(x[0])"
    )
    interrupt("ptxfft.fft(x)", before, "memory.close()" + STOPS)


def test_out_is_not_written_after_the_call_has_raised():
    before = "x = np.ones((64, 262147), 'c16'); ptxfft.fft(x[0])"
    after = "x[:] = 7" + STOPS + "    assert (x == 7).all()"
    interrupt("ptxfft.fft(x, out=x)", before, after)
