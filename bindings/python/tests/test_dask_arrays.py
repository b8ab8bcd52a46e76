"""Any cutting into parts gives the result of the whole, on Dask's scheduler for one process."""

import itertools
import platform

import dask
import dask.array as da
import numpy as np
import pytest
import scipy.fft
import scipy.signal
from checks import NAMES, run_python
from dask_support import assert_close, noise, write_iq

import ptxfft.dask
from ptxfft.dask import oaconvolve, spectrogram, welch


@pytest.fixture(autouse=True)
def one_process():
    with dask.config.set(scheduler="synchronous"):
        yield


def assert_alike(found, expected):
    assert found.dtype == expected.dtype
    assert_close(found, expected)


@pytest.mark.parametrize("name", NAMES)
def test_each_transform_is_scipys(name, cpu):
    x = noise((7, 6, 10), "complex64" if name.startswith(("fft", "irfft", "hfft")) else "float64")
    if name[-1] in "2n":
        calls = [{}, {"s": (4, 9)}, {"s": (-1, 5), "axes": (2, 0), "norm": "ortho"}]
    else:
        calls = [{}, {"n": 9, "axis": 1}, {"axis": -3, "norm": "forward", "overwrite_x": True}]
    for settings in calls:
        found = getattr(ptxfft.dask, name)(da.from_array(x, (3, 4, 10)), **settings)
        assert_alike(found, getattr(scipy.fft, name)(x.copy(), **settings))


def test_a_batch_keeps_its_chunks_and_joined_ones_keep_their_size():
    assert ptxfft.dask.rfft(da.ones((10, 8), chunks=(4, 8))).chunks == ((4, 4, 2), (5,))
    assert ptxfft.dask.fft(da.ones((64, 64), chunks=16)).chunksize == (4, 64)
    assert ptxfft.dask.fft(da.ones((0, 8))).compute().shape == (0, 8)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_a_convolution_of_any_lengths_in_any_parts(mode, cpu):
    for n, m, chunks in itertools.product([1, 2, 9, 30], [1, 2, 5, 12], [1, 7, None]):
        x, taps = noise(n, "int8"), noise(m, "float32")
        found = oaconvolve(da.from_array(x, 4), taps, mode, chunks=chunks)
        assert found.dtype == ptxfft.signal.oaconvolve(x, taps, mode).dtype
        assert_close(found, scipy.signal.convolve(x.astype(float), taps, mode, "direct"))


@pytest.mark.parametrize(("axes", "m"), [(None, 9), (0, 9), ((0, 2), 9), (0, 70)])
def test_a_batch_is_convolved_along_the_axis_of_the_taps(axes, m):
    x, taps = noise((50, 3, 2), "float64"), noise((m, 1, 1), "complex128")
    lazy = da.from_array(x, ((20, 0, 1, 29), (2, 1), (2,)))
    for mode in ("full", "same", "valid"):
        expected = scipy.signal.fftconvolve(x, taps, mode, 0)
        assert_alike(ptxfft.dask.fftconvolve(lazy, taps, mode, axes), expected)


@pytest.mark.parametrize("chunks", [((0, 2, 0, 38), (50, 0, 14)), (40, 8)], ids=["empty", "large"])
@pytest.mark.parametrize(
    "work",
    [
        lambda fft, signal, x: fft.fft(x, 256),
        lambda fft, signal, x: signal.oaconvolve(x, noise((1, 200), "float64")),
        lambda fft, signal, x: signal.welch(x, nperseg=32, nfft=256)[1],
        lambda fft, signal, x: signal.spectrogram(x, nperseg=32, nfft=256)[2],
    ],
    ids=["fft", "oaconvolve", "welch", "spectrogram"],
)
def test_any_blocks_of_a_batch_give_results_that_fit_a_chunk(work, chunks, cpu):
    x, chunk_bytes = noise((40, 64), "float64"), 1 << 14
    with dask.config.set({"array.chunk-size": chunk_bytes}):
        found = work(ptxfft.dask, ptxfft.dask, da.from_array(x, chunks))
    assert found.itemsize * np.prod(found.chunksize) <= chunk_bytes
    assert_alike(found, work(scipy.fft, scipy.signal, x))


@pytest.mark.parametrize(
    ("ours", "scipys"),
    [
        (ptxfft.dask.rfft, scipy.fft.rfft),
        (lambda x: oaconvolve(x, [[1.0, 2, 3]]), lambda x: scipy.signal.oaconvolve(x, [[1, 2, 3]])),
        (lambda x: welch(x)[1], lambda x: scipy.signal.welch(x)[1]),
        (lambda x: spectrogram(x)[2], lambda x: scipy.signal.spectrogram(x)[2]),
    ],
    ids=["rfft", "oaconvolve", "welch", "spectrogram"],
)
def test_chunks_on_a_card_stay_there(ours, scipys, cupy):
    x = noise((2, 2000), "float64")
    found = ours(da.from_array(cupy.asarray(x), (1, 1000), name=False)).compute()
    assert isinstance(found, cupy.ndarray)
    assert_alike(found.get(), scipys(x))


def test_later_writes_to_the_arguments_change_nothing():
    x, taps = noise(100, "float64"), noise(8, "float64")
    found = [oaconvolve(x, taps), welch(x, window=taps)[1]]
    expected = [scipy.signal.oaconvolve(x, taps), scipy.signal.welch(x, window=taps.copy())[1]]
    taps[:] = x[:] = 1
    for pair in zip(found, expected, strict=True):
        assert_alike(*pair)


SETTINGS = [
    {},
    {"fs": 48e3, "window": ("kaiser", 5), "nperseg": 50, "noverlap": 49, "nfft": 63},
    {"window": np.arange(1, 33), "noverlap": 0, "scaling": "spectrum", "return_onesided": False},
    {"nperseg": 32, "noverlap": -5, "detrend": False},
    {"nperseg": 32, "detrend": "linear"},
    {"nperseg": 32, "detrend": lambda segments: 2 * segments},
]


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("name", ["welch", "spectrogram"])
def test_spectra_take_scipys_settings(name, settings, tmp_path):
    ours, scipys = getattr(ptxfft.dask, name), getattr(scipy.signal, name)
    x = noise((2, 1500, 3), "float64")
    np.save(tmp_path / "a.npy", x[0, :, 0])
    for found, expected in [
        (ours(da.from_array(x, (1, 400, 2)), axis=1, **settings), scipys(x, axis=1, **settings)),
        (ours(tmp_path / "a.npy", chunks=333, **settings), scipys(x[0, :, 0], **settings)),
    ]:
        for pair in zip(found, expected, strict=True):
            assert_alike(*pair)


@pytest.mark.parametrize("mode", ["complex", "magnitude", "angle", "phase"])
def test_a_spectrogram_has_each_mode(mode, tmp_path):
    np.save(tmp_path / "a.npy", x := noise(1000, "int16"))
    found = spectrogram(tmp_path / "a.npy", nperseg=32, mode=mode, chunks=300)[2]
    assert_alike(found, ptxfft.signal.spectrogram(x, nperseg=32, mode=mode)[2])


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it needs /proc and malloc_trim")
def test_memory_follows_dasks_chunk_size_and_not_the_file(tmp_path):
    """It takes the peak of the whole process, which has the extension's memory too."""
    chunk_bytes, limit, file_bytes = 2 << 20, 12 << 20, 32 << 20
    write_iq(tmp_path / "short.cu8", 1 << 12)
    (tmp_path / "long.cu8").write_bytes(noise(file_bytes, "uint8"))
    script = f"""
        import ctypes, dask, numpy as np, pathlib
        from ptxfft.dask import fft, oaconvolve, read, spectrogram, welch
        status = pathlib.Path("/proc/self/status")
        resident = lambda name: int(status.read_text().split(name + ":")[1].split()[0]) << 10
        dask.config.set({{"array.chunk-size": {chunk_bytes}, "scheduler": "synchronous"}})
        for work in [
            lambda path: spectrogram(path, nperseg=64, noverlap=48, return_onesided=False)[2],
            lambda path: welch(path, nperseg=64, noverlap=0, detrend="linear")[1],
            lambda path: oaconvolve(path, np.ones(50, np.float32)),
            lambda path: fft(read(path).reshape(-1, 256)),
        ]:
            work({str(tmp_path / "short.cu8")!r}).sum().compute()
            # This gives back what is free, and resets the peak.
            ctypes.CDLL(None).malloc_trim(0)
            pathlib.Path("/proc/self/clear_refs").write_text("5")
            before = resident("VmRSS")
            work({str(tmp_path / "long.cu8")!r}).sum().compute()
            print(resident("VmHWM") - before)
    """
    # What is freed goes back to the system, and so cannot hide the next allocation.
    output = run_python(
        script, PTXFFT_DEVICE="cpu", RAYON_NUM_THREADS="2", MALLOC_MMAP_THRESHOLD_="131072"
    )
    peaks = [int(peak) for peak in output.split()]
    assert len(peaks) == 4 and max(peaks) < limit, peaks


LINE = da.ones(1000, chunks=100)
HUGE = da.ones(1 << 28, chunks=1 << 22)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: ptxfft.dask.fft(HUGE), ValueError, "x.rechunk"),
        (lambda: ptxfft.dask.fft(LINE, axis=1), IndexError, "out of bounds"),
        (lambda: ptxfft.dask.fft(LINE, norm="none"), ValueError, "norm"),
        (lambda: ptxfft.dask.fft(LINE[LINE > 0]), ValueError, "compute_chunk_sizes"),
        (lambda: ptxfft.dask.rfft(LINE * 1j), TypeError, "real"),
        (lambda: ptxfft.dask.read(LINE), TypeError, "Capture or a path"),
        (lambda: oaconvolve(LINE, [1, 2], "circular"), ValueError, "'full', 'same' or 'valid'"),
        (lambda: oaconvolve(HUGE, HUGE), ValueError, "the filter takes 2147483648 bytes"),
        (lambda: welch(da.ones((0, 300))), ValueError, "needs a line"),
        (lambda: oaconvolve(LINE, []), ValueError, "needs a line"),
        (lambda: oaconvolve(LINE[None], [1, 2]), ValueError, "dimensionality"),
        (lambda: oaconvolve(LINE[None], np.ones((2, 2))), ValueError, "one line"),
        (lambda: oaconvolve(LINE[None], [[1, 2]], axes=0), ValueError, "one line"),
        (lambda: oaconvolve(LINE, [1, 2], chunks=0), ValueError, "at least 1"),
        (lambda: welch(LINE, average="median"), ValueError, "must be 'mean'"),
        (lambda: welch(LINE, nperseg=8, noverlap=8), ValueError, "noverlap"),
        (lambda: spectrogram(LINE, mode="power"), ValueError, "mode"),
    ],
)
def test_bad_arguments_are_refused_before_any_task_runs(call, error, words):
    with pytest.raises(error, match=words):
        call()
