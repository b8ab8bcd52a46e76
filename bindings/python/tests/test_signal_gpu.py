"""`ptxfft.signal` on CuPy's and PyTorch's arrays. Tests share their shapes, and so their plans."""

import gc

import numpy as np
import pytest
import scipy.signal
from signal_checks import assert_as_scipy, assert_near, channels_by_sums, circular, samples

import ptxfft
from ptxfft.signal import Filter, channelize, correlate, fftconvolve, phase_correlate, welch

ROWS, TAPS = samples((3, 5000), "float32"), samples((1, 33), "float32", 1)
TILES, TILE = samples((5, 256, 64), "complex64"), samples((256, 64), "complex64", 1)
# So long that its segments are added up in groups, with some left over.
LONG = samples(140_000, "float32")


@pytest.mark.parametrize(
    ("name", "arrays", "options"),
    [
        ("fftconvolve", (ROWS, TAPS), {}),
        ("oaconvolve", (TAPS, ROWS), {"mode": "valid", "axes": 1}),
        ("fftconvolve", (LONG, LONG[:100_000]), {"mode": "same"}),
        ("fftconvolve", (samples((3, 1), "int32"), TAPS), {}),
        ("correlate", (TILE, TILE[:9, :7]), {"mode": "same", "method": "fft"}),
        ("correlate", (ROWS, TAPS[:, :3]), {"method": "direct"}),
        ("correlate", (samples(300, "int32") << 20, samples(50, "int32", 1)), {"method": "direct"}),
        ("correlate", (samples(300, "int32") << 20, samples(50, "int32", 1)), {}),
        ("welch", (LONG,), {}),
        ("welch", (LONG[:128_128],), {}),
        ("welch", (ROWS,), {}),
        ("welch", (ROWS[:, :1000],), {}),
        ("welch", (TILE.ravel(),), {"return_onesided": False}),
        ("welch", (ROWS,), {"average": "median"}),
        ("welch", (ROWS.T,), {"detrend": "linear", "axis": 0}),
        ("spectrogram", (samples(5000, "int16"),), {"fs": 8e3}),
        ("spectrogram", (TILE.ravel(),), {"mode": "complex", "return_onesided": False}),
    ],
)
def test_the_result_is_scipys(gpu, name, arrays, options):
    results = getattr(ptxfft.signal, name)(*map(gpu.put, arrays), **options)
    references = getattr(scipy.signal, name)(*arrays, **options)
    if not isinstance(references, tuple):
        results, references = [results], [references]
    for result, reference in zip(results, references, strict=True):
        assert_near(gpu.get(result), reference)


def test_a_row_has_the_same_bits_alone_and_in_any_batch(gpu):
    rows, taps = gpu.put(ROWS), gpu.put(TAPS)
    assert gpu.get(welch(rows)[1])[1].tobytes() == gpu.get(welch(rows[1])[1]).tobytes()
    alone = fftconvolve(rows[1], taps[0])
    assert gpu.get(fftconvolve(rows, taps))[1].tobytes() == gpu.get(alone).tobytes()


def test_signals_of_new_lengths_need_no_new_plans(gpu):
    x = gpu.put(LONG)
    welch(x[:20_000])
    plans = ptxfft.cache_info().plans
    for length in [20_200, 24_704, 30_000]:
        assert_near(gpu.get(welch(x[:length])[1]), scipy.signal.welch(LONG[:length])[1])
    assert ptxfft.cache_info().plans == plans


def test_numpy_arrays_go_through_the_card(card):
    with ptxfft.device("gpu"):
        assert_as_scipy("fftconvolve", ROWS, TAPS)
        assert_as_scipy("welch", LONG)


def test_taps_of_the_host_and_of_the_card_meet_either_signal(gpu):
    expected = scipy.signal.fftconvolve(ROWS, TAPS)
    assert_near(gpu.get(fftconvolve(gpu.put(ROWS), TAPS)), expected)
    assert_near(gpu.get(Filter(TAPS[0])(gpu.put(ROWS))), expected)
    assert_near(Filter(gpu.put(TAPS[0]))(ROWS), expected)


def test_arrays_of_two_libraries_are_refused(cupy, torch):
    with pytest.raises(TypeError, match="one library"):
        correlate(cupy.asarray(ROWS), torch.from_numpy(TAPS).cuda())


def test_phase_correlation(gpu):
    peak = np.zeros_like(TILE)
    peak[200, 3] = 1
    moved = gpu.put(np.roll(TILE, (200, 3), (0, 1)))
    assert_near(gpu.get(phase_correlate(moved, gpu.put(TILE))), peak)


def test_flat_tiles_have_no_peak(gpu):
    tile = np.full((37, 41), 0.7, "float32")
    peaks = phase_correlate(gpu.put(tile), gpu.put(3 * tile))
    assert_near(gpu.get(peaks), np.full_like(tile, 1 / tile.size))


def test_a_loud_sample_leaves_the_other_sums_exact(gpu):
    x, ones = LONG.copy(), np.ones(4, "float32")
    x[0] = 1e9
    result = gpu.get(correlate(gpu.put(x), gpu.put(ones)))
    assert_near(result[4:], scipy.signal.correlate(x, ones)[4:])


def cases_on_a_side_stream(gpu):
    """The array that arrives late, what is done with it, and the result."""
    rows, window, taps = gpu.put(ROWS), np.hanning(256), samples(24)
    tiles, window_on_card = Filter(gpu.put(TILE), "circular"), gpu.put(window)
    spectra = scipy.signal.welch(ROWS, window=window)[1]
    return {
        "taps": (TAPS, lambda x: fftconvolve(rows, x), scipy.signal.fftconvolve(ROWS, TAPS)),
        "filter": (TILES, tiles, circular(TILES, TILE[None], (1, 2))),
        "welch": (LONG, lambda x: welch(x)[1], scipy.signal.welch(LONG)[1]),
        "window": (ROWS, lambda x: welch(x, window=window_on_card)[1], spectra),
        "channels": (
            ROWS[0],
            lambda x: channelize(x, 8, taps=taps)[2],
            channels_by_sums(ROWS[0], 8, 4, taps).astype("complex64"),
        ),
    }


@pytest.mark.parametrize("case", ["taps", "filter", "welch", "window", "channels"])
def test_a_cached_call_only_queues_work_on_the_current_stream(gpu, case):
    values, work, expected = cases_on_a_side_stream(gpu)[case]
    assert_near(gpu.get(work(gpu.put(values))), expected)
    with gpu.late(values) as x:
        result = work(x)
        was_busy = gpu.is_busy()
    assert_near(gpu.get(result), expected)
    assert was_busy, "the call waited for the card"


def test_a_filter_made_on_one_stream_is_ready_on_any_other(gpu):
    rows, expected = gpu.put(ROWS), scipy.signal.fftconvolve(ROWS, TAPS)
    fftconvolve(rows, gpu.put(TAPS))
    with gpu.late(TAPS[0]) as taps:
        smooth = Filter(taps)
        with gpu.side_stream():
            result = smooth(rows)
    assert_near(gpu.get(result), expected)


def test_a_graph_replays_after_its_filter_is_dropped(gpu):
    x, source = gpu.put(np.zeros_like(TILES)), gpu.put(TILES)
    filters = [Filter(gpu.put(TILE), "circular")]
    expected = circular(TILES, TILE[None], (1, 2))
    filters[0](x)
    gc.collect()
    gpu.synchronize()
    with gpu.side_stream():
        result, replay = gpu.capture(lambda: filters[0](x))
        before_any_replay = filters.pop()(source)
        ptxfft.clear_cache()
        x[...] = source
        replay()
        gpu.synchronize()
    assert_near(gpu.get(before_any_replay), expected)
    assert_near(gpu.get(result), expected)
