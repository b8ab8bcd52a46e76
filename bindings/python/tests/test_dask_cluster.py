"""A cluster of worker processes on this machine. They use the device that PTXFFT_DEVICE names."""

import builtins
import gc
import os
import re
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import cloudpickle
import dask
import dask.array as da
import numpy as np
import psutil
import pytest
import scipy.fft
import scipy.signal
from dask_support import assert_close, local_client, noise, on_each, write_iq

import ptxfft.dask
from ptxfft import _native
from ptxfft.dask import Capture, _cards, oaconvolve, read, spectrogram, welch

WORKERS = 2
SAMPLES = 1 << 18
PART = 1 << 13
TAPS = noise(301, "float32")
SEGMENTS = {"nperseg": 128, "noverlap": 64, "return_onesided": False}

# Workers need not be able to import this file.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


@pytest.fixture(scope="module")
def cluster():
    with local_client(WORKERS) as client:
        yield client


@pytest.fixture
def client(cluster):
    cluster.wait_for_workers(WORKERS, timeout=30)
    return cluster


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("dask") / "g001_433.92M_250k.cu8"
    values = write_iq(path, SAMPLES)
    return Capture(path), values


def jobs(capture, chunks):
    return {
        "fft": ptxfft.dask.fft(read(capture, chunks=chunks).reshape(-1, 256)),
        "convolution": oaconvolve(capture, TAPS, "same", chunks=chunks),
        "welch": welch(capture, **SEGMENTS, chunks=chunks)[1],
        "spectrogram": spectrogram(capture, **SEGMENTS, chunks=chunks)[2],
    }


@pytest.fixture(scope="module")
def alone(recording):
    """The results of this process, each of one task."""
    return dask.compute(jobs(recording[0], SAMPLES), scheduler="synchronous")[0]


def assert_equals_one_process(found, alone):
    np.testing.assert_array_equal(found["fft"], alone["fft"], strict=True)
    np.testing.assert_array_equal(found["spectrogram"], alone["spectrogram"], strict=True)
    np.testing.assert_array_max_ulp(found["welch"], alone["welch"], 1)
    assert_close(found["convolution"], alone["convolution"])


def test_the_results_equal_those_of_one_process_and_scipys(client, recording, alone):
    capture, values = recording
    (found,) = dask.compute(jobs(capture, PART))
    assert_equals_one_process(found, alone)
    assert_close(found["fft"], scipy.fft.fft(values.reshape(-1, 256)))
    assert_close(found["convolution"], scipy.signal.oaconvolve(values, TAPS, "same"))
    assert_close(found["welch"], scipy.signal.welch(values, 250e3, **SEGMENTS)[1])
    assert_close(found["spectrogram"], scipy.signal.spectrogram(values, 250e3, **SEGMENTS)[2])


def test_the_parts_of_an_array_come_from_other_workers(client):
    x = noise((2, 20000), "float64")
    filtered = oaconvolve(da.from_array(x, (1, 3000)), TAPS[None].astype(float))
    expected = scipy.signal.welch(scipy.signal.oaconvolve(x, TAPS[None].astype(float)))[1]
    assert_close(welch(filtered)[1], expected)


def test_a_changed_file_does_not_reuse_a_result_that_workers_hold(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    held = []
    for seed in range(2):
        values = write_iq("a.cu8", 5000, seed)
        os.utime("a.cu8", (1, 1))
        held.append(client.persist(welch("a.cu8", chunks=1000)[1]))
        assert_close(held[-1], scipy.signal.welch(values)[1])


def test_a_worker_refuses_a_file_that_differs(client, tmp_path):
    write_iq(tmp_path / "a.cu8", 5000)
    power = welch(tmp_path / "a.cu8")[1]
    write_iq(tmp_path / "a.cu8", 6000)
    with pytest.raises(OSError, match="has 12000 bytes, and had 10000"):
        power.compute()


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def watch_reads(victim=None):
    """Notes each file that this worker opens and each part that it takes.

    The process `victim` dies in its 16th part. The others wait for that, lest they finish first.
    """
    file, stretch = vars(_native).setdefault("unwatched", (_native.File, _native.Stretch))
    _native.opened, _native.taken = [], []

    def take(file, first, length):
        _native.taken.append((first, length))
        if victim == os.getpid() and len(_native.taken) >= 16:
            psutil.Process().kill()
        elif victim not in (None, os.getpid()):
            wait_until(lambda: not psutil.pid_exists(victim))
        return stretch(file, first, length)

    _native.File = lambda *given: _native.opened.append(1) or file(*given)
    _native.Stretch = take


def unnamed_files():
    gc.collect()
    links = [f"/proc/self/fd/{number}" for number in os.listdir("/proc/self/fd")]
    targets = [os.readlink(link) for link in links if os.path.exists(link)]
    return {target for target in targets if target.endswith("(deleted)")}


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_each_worker_decodes_a_table_once_reads_its_own_parts_and_frees_it(client, tmp_path):
    np.savetxt(tmp_path / "a.csv", x := noise(8000, "float64"))
    client.run(watch_reads)
    before = client.run(unnamed_files)
    assert_close(read(tmp_path / "a.csv", chunks=200), x)
    seen = client.run(lambda: (_native.opened, _native.taken)).values()
    assert [opened for opened, _ in seen] == [[1]] * WORKERS
    assert sorted(part for _, taken in seen for part in taken) == [
        (first, 200) for first in range(0, 8000, 200)
    ]
    wait_until(lambda: client.run(unnamed_files) == before)


def test_the_results_are_the_same_when_a_worker_is_killed_midway(client, recording, alone):
    pids = client.run(os.getpid)
    victim = min(pids)
    client.run(watch_reads, pids[victim])
    (found,) = dask.compute(jobs(recording[0], PART))
    assert_equals_one_process(found, alone)

    # It died within its 16th part, with results that no other worker had.
    assert not psutil.pid_exists(pids[victim])
    events = [event for _, event in client.get_events(victim)]
    (death,) = [event for event in events if event["action"] == "remove-worker"]
    assert death["processing-tasks"]
    assert death["lost-computed-tasks"]


def test_a_volume_in_passes_is_the_same_when_a_worker_is_killed_midway(client):
    """This kind of rechunk gives each worker a share, which the victim takes with it."""
    x, victim = noise((32, 32, 30), "float32"), min(client.run(os.getpid).values())

    def die(block):
        if os.getpid() == victim:
            psutil.Process().kill()
        return block

    with dask.config.set({"array.chunk-size": "16KiB", "array.rechunk.method": "p2p"}):
        spectrum = ptxfft.dask.rfftn(da.from_array(x, (2, 32, 30)))
    found = spectrum.map_blocks(die, meta=spectrum._meta).compute()
    assert victim not in client.run(os.getpid).values()
    np.testing.assert_array_equal(found, spectrum.compute(), strict=True)
    assert_close(found, scipy.fft.rfftn(x))


def test_a_volume_may_be_larger_than_a_workers_memory(monkeypatch):
    """Dask restarts a worker that nears its limit. The volume is a product of three lines."""
    # A card's driver alone would take most of the limit.
    monkeypatch.setenv("PTXFFT_DEVICE", "cpu")
    monkeypatch.setenv("RAYON_NUM_THREADS", "2")
    limit, shape = 256 << 20, (288, 256, 256)
    lines = [noise(n, "complex128", seed) for seed, n in enumerate(shape)]
    spectra = [scipy.fft.fft(line) for line in lines]

    def product(factors, block):
        a, b, c = (f[slice(*at)] for f, at in zip(factors, block["array-location"], strict=True))
        return a[:, None, None] * np.outer(b, c)

    def squares(found, block_info):
        error = found - (expected := product(spectra, block_info[0]))
        return np.reshape([np.sum(abs(each) ** 2) for each in (error, expected)], (1, 1, 2))

    with local_client(WORKERS, memory_limit=limit) as client:
        pids = client.run(os.getpid)
        x = da.map_blocks(
            lambda block_info: product(lines, block_info[None]),
            chunks=da.core.normalize_chunks((4, -1, -1), shape),
            meta=np.empty((0, 0, 0), complex),
        )
        sums = ptxfft.dask.fftn(x).map_blocks(squares, chunks=(1, 1, 2), meta=np.empty((0, 0, 0)))
        error, size = np.sqrt(sums.compute().reshape(-1, 2).sum(axis=0))
        assert client.run(os.getpid) == pids
    assert x.nbytes > limit
    assert error <= 3e-15 * size


def test_workers_run_on_a_card(client, card):
    if os.environ.get("PTXFFT_DEVICE") in ("cpu", "sim"):
        pytest.skip("PTXFFT_DEVICE keeps the workers off the card")
    devices = on_each(client, _cards.on_own_card, ptxfft.get_device).values()
    assert [device[:4] for device in devices] == ["gpu:"] * WORKERS
    assert len(set(devices)) == min(WORKERS, _native.count_cards())


def test_the_manuals_examples_find_a_tone(client, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    # The examples use the cluster that is running. Dask itself must still find the real class.
    without_client = SimpleNamespace(Client=lambda **_: nullcontext())

    def importing(name, *rest):
        return without_client if name == "distributed" else __import__(name, *rest)

    names = {"__name__": "__main__", "__builtins__": {**vars(builtins), "__import__": importing}}
    np.tile(np.uint8([228, 128, 128, 228, 28, 128, 128, 28]), 62500).tofile("g001_433.92M_250k.cu8")
    page = (Path(__file__).parents[3] / "docs/dask.md").read_text("utf-8")
    for code in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(code, {**names})
    assert capsys.readouterr().out.split() == ["62500.0", "433982500.0"]


def test_a_fused_function_is_mapped_over_blocks(client):
    x, window = noise((6, 16), "complex64"), noise(16, "float32")
    power = ptxfft.fuse(lambda x: abs(ptxfft.fft(x * window)) ** 2)
    assert_close(da.from_array(x, (4, 16)).map_blocks(power), abs(scipy.fft.fft(x * window)) ** 2)
