"""Welch's method, spectrograms and channels of NumPy arrays, against SciPy and the definitions."""

import itertools
import tracemalloc

import numpy as np
import pytest
import scipy.signal
from checks import run_python
from signal_checks import assert_as_scipy, assert_near, channels_by_sums, samples

import ptxfft
from ptxfft.signal import _segments, channelize, spectrogram, welch

BOTH = pytest.mark.parametrize("name", ["welch", "spectrogram"])
DTYPES = [
    "bool",
    "uint8",
    "int8",
    "int16",
    "int32",
    "float32",
    "float64",
    "complex64",
    "complex128",
]
LIBRARY_WINDOWS = [
    *["boxcar", "triang", "bartlett", "hann", "hamming", "blackman", "blackmanharris", "nuttall"],
    *["flattop", "cosine", "bohman", "parzen", "barthann", "lanczos", "taylor", "tukey"],
    *["exponential", ("tukey", 0), ("tukey", 1), ("kaiser", 8.6), ("gaussian", np.float32(7))],
]
SCIPY_WINDOWS = ["hamm", ("chebwin", 80), ("tukey", 2), ("exponential", 3), ("dpss", 2)]


def random_case(seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    shape, nperseg = [*pick((), (1,), (3,), (2, 3))], pick(4, 7, 16, 37, 60)
    axis = int(rng.integers(len(shape) + 1))
    shape.insert(axis, nperseg + pick(0, 1, 50, 211))
    return samples(shape, pick(*DTYPES), seed), {
        "fs": pick(1, 0.3, 48e3),
        "window": pick("hann", ("tukey", 0.25), ("kaiser", 5), rng.random(nperseg) + 0.1),
        "nperseg": nperseg,
        "noverlap": pick(None, 0, 3, nperseg - 1, -2),
        "nfft": pick(None, nperseg + 1, 64),
        "detrend": pick("constant", "constant", "linear", False),
        "return_onesided": pick(True, False),
        "scaling": pick("density", "spectrum"),
        "axis": axis - pick(0, len(shape)),
    }


@pytest.mark.parametrize("seed", range(50))
def test_a_random_welch(host_device, seed):
    x, options = random_case(seed)
    assert_as_scipy("welch", x, **options, average=["mean", "median"][seed % 2])


@pytest.mark.parametrize("seed", range(50, 100))
def test_a_random_spectrogram(host_device, seed):
    x, options = random_case(seed)
    assert_as_scipy("spectrogram", x, **options, mode=["psd", "complex", "magnitude"][seed % 3])


@BOTH
@pytest.mark.parametrize("dtype", [*DTYPES, "uint16", "float16", ">f8"])
def test_the_defaults(cpu, name, dtype):
    # SciPy would take the mean of halves as a half.
    options = {"detrend": False} if dtype == "float16" else {}
    assert_as_scipy(name, samples(1000, dtype), **options)


@pytest.mark.parametrize("mode", ["angle", "phase"])
@pytest.mark.parametrize("axis", [0, -2])
def test_angles(host_device, mode, axis):
    x = samples((200, 2), "complex128")
    options = {"nperseg": 32, "return_onesided": False, "axis": axis, "mode": mode}
    result, expected = spectrogram(x, **options)[2], scipy.signal.spectrogram(x, **options)[2]
    np.testing.assert_allclose(result, expected, atol=1e-11, strict=True)


@pytest.mark.parametrize(("frames", "groups"), [(16, [16]), (1024, [8]), (1029, [8, 1])])
def test_segments_are_added_up_in_groups(host_device, frames, groups):
    x = samples((3 + 5 * frames, 2), "float32")
    batches = _segments._grid(8, 3, 8, 1.0, True, len(x)).groups
    assert [frames for _, frames, _ in batches] == groups
    assert_as_scipy("welch", x, nperseg=8, noverlap=3, axis=0)
    assert_as_scipy("welch", x.T.copy(), nperseg=8, noverlap=3)


@BOTH
@pytest.mark.parametrize("length", [100, 700])
def test_a_row_has_the_same_bits_alone_and_in_any_batch(host_device, name, length):
    x, function = samples((2, 3, length), "float32"), getattr(ptxfft.signal, name)
    whole = function(x, nperseg=48)[-1]
    for part in [(1, 2), (1, slice(2, 3)), (1, slice(1, 3)), (slice(None), slice(2))]:
        assert function(x[part], nperseg=48)[-1].tobytes() == whole[part].tobytes()


def test_a_row_is_padded_for_bluestein_as_it_would_be_alone(host_device):
    x = samples((2, 451), "float32")
    rows, alone = (ptxfft.signal.spectrogram(part, nfft=262)[2] for part in [x, x[:1]])
    assert rows[:1].tobytes() == alone.tobytes()


@BOTH
@pytest.mark.parametrize("dtype", ["int16", "float32", "complex128"])
def test_views_have_scipys_spectra(host_device, name, dtype):
    x = samples((4, 3, 200), dtype)
    lines = [x[:, 1], x[::-1, ::2, 3:], x[0, 0, ::-1], np.broadcast_to(x[0, 0, ::2], (2, 100))]
    for view, axis in [*((line, -1) for line in lines), (x.T, 0), (x.transpose(0, 2, 1), 1)]:
        assert_as_scipy(name, view, nperseg=16, axis=axis)


def test_the_rows_are_not_copied(cpu):
    x = samples((400, 2, 300), "int16")[::-1, 0]
    tracemalloc.start()
    power = welch(x, nperseg=64, detrend="linear")[1]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < power.nbytes + x.nbytes / 4


@pytest.mark.parametrize("shape", [(), (2,)])
def test_one_plan_serves_the_spectrograms_of_signals_of_any_length(cpu, shape):
    ptxfft.clear_cache()
    for length in [300, 1000, 1777]:
        spectrogram(samples((length, *shape)), axis=0)
    assert ptxfft.cache_info().plans == 1


def test_the_error_does_not_grow_with_the_segments(cpu):
    period = samples(16, "float32")
    _, many = welch(np.tile(period, 200_000), nperseg=16, noverlap=0)
    assert_near(many, scipy.signal.welch(period, nperseg=16)[1])


@pytest.mark.parametrize("detrend", ["constant", "linear"])
def test_a_large_offset_costs_no_accuracy(host_device, detrend):
    x = samples(2000, "int16") + 30000
    expected = scipy.signal.welch(x.astype("float64"), detrend=detrend)[1]
    assert_near(welch(x, detrend=detrend)[1], expected.astype("float32"))


def test_a_steep_line_costs_no_accuracy(host_device):
    x = (samples(600, "int16") // 50 + np.arange(600) * 97 - 29000).astype("int16")
    expected = scipy.signal.spectrogram(x.astype("float64"), detrend="linear")[2]
    assert_near(spectrogram(x, detrend="linear")[2], expected.astype("float32"))


@pytest.mark.parametrize("window", LIBRARY_WINDOWS + SCIPY_WINDOWS, ids=str)
def test_each_window(cpu, window):
    for nperseg in [31, 32]:
        assert_as_scipy("welch", samples(100), window=window, nperseg=nperseg)


def test_only_rare_windows_need_scipy():
    run_python(
        """
        import sys
        sys.modules["scipy"] = None
        import numpy as np, pytest
        from ptxfft.signal import spectrogram, welch
        tone = np.cos(np.arange(1000) * np.pi / 2)
        for function in [welch, spectrogram]:
            assert function(tone)[-1].reshape(129, -1)[:, 0].argmax() == 64
        assert welch(tone, window=("kaiser", 5))[1].argmax() == 64
        with pytest.raises(ValueError, match="install SciPy"):
            welch(tone, window=("chebwin", 80))
        """,
        PTXFFT_DEVICE="cpu",
    )


@BOTH
@pytest.mark.parametrize("length", [1, 2, 100])
def test_a_short_signal_is_one_segment_with_a_warning(cpu, name, length):
    assert_as_scipy(name, samples(length))
    with pytest.warns(UserWarning, match="nperseg") as caught:
        getattr(ptxfft.signal, name)(samples(length))
    assert caught[0].filename == __file__


@BOTH
@pytest.mark.parametrize(("shape", "axis"), [((90,), -1), ((90, 3), 0), ((2, 90, 3), -2)])
def test_a_function_detrends_what_scipy_would_show_it(cpu, name, shape, axis):
    x = samples(shape)
    assert_as_scipy(name, x, nperseg=16, axis=axis, detrend=lambda s: s - s.mean() - s[0] / 2)
    getattr(ptxfft.signal, name)(x, nperseg=16, axis=axis, detrend=lambda s: s.__imul__(2))
    assert np.array_equal(x, samples(shape))


@pytest.mark.parametrize("average", ["mean", "median"])
def test_a_nan_spoils_its_own_row_alone(host_device, average):
    x = samples((3, 200))
    x[1, 100] = np.nan
    power = welch(x, nperseg=16, average=average)[1]
    assert np.isnan(power[1]).all()
    assert_near(power[::2], scipy.signal.welch(x[::2], nperseg=16, average=average)[1])


def test_empty_arrays():
    for name, shape in [("welch", (0,)), ("welch", (3, 0)), ("spectrogram", (0, 300))]:
        results = getattr(ptxfft.signal, name)(np.ones(shape))
        references = getattr(scipy.signal, name)(np.ones(shape))
        assert [(r.shape, r.dtype) for r in results] == [(r.shape, r.dtype) for r in references]


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"nperseg": 0}, ValueError),
        ({"nperseg": -4}, ValueError),
        ({"nperseg": 8, "noverlap": 8}, ValueError),
        ({"nperseg": 8, "nfft": 7}, ValueError),
        ({"window": "square"}, ValueError),
        ({"window": "Hann"}, ValueError),
        ({"window": "kaiser"}, ValueError),
        ({"window": ("hann", 2)}, ValueError),
        ({"window": np.ones(8), "nperseg": 9}, ValueError),
        ({"window": np.ones((2, 8))}, ValueError),
        ({"window": np.ones(700)}, ValueError),
        ({"scaling": "unscaled"}, ValueError),
        ({"detrend": "cubic"}, ValueError),
        ({"detrend": True}, ValueError),
        ({"detrend": lambda s: s[..., :5]}, ValueError),
        ({"axis": 1}, IndexError),
        ({"boundary": None}, TypeError),
    ],
    ids=lambda value: str(value)[:30].split(" at ")[0].split("<")[0],
)
def test_what_scipy_refuses(cpu, options, error):
    for name, module in itertools.product(["welch", "spectrogram"], [scipy.signal, ptxfft.signal]):
        with pytest.raises(error):
            getattr(module, name)(samples(600), **options)


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (welch, {"average": "mode"}),
        (welch, {"fs": 0}),
        (welch, {"nfft": 1 << 70}),
        (welch, {"window": np.zeros(8)}),
        (welch, {"window": np.ones(8, complex)}),
        (welch, {"detrend": lambda s: s * 1j}),
        (spectrogram, {"mode": "stft"}),
        (channelize, {"channels": -4}),
        (channelize, {"channels": 4096}),
        (channelize, {"channels": 64}),
        (channelize, {"channels": 6, "oversampling": 4}),
        (channelize, {"channels": 4, "taps": np.ones(6)}),
        (channelize, {"channels": 4, "taps": np.ones(8, complex)}),
        (channelize, {"channels": 4, "fs": np.nan}),
    ],
)
def test_what_else_is_refused(cpu, function, options):
    with pytest.raises(ValueError):
        function(samples(600), **options)


@pytest.mark.parametrize(
    ("channels", "oversampling", "length", "dtype"),
    [(8, 2, 8300, "complex128"), (5, 1, 15, "float64"), (16, 8, 2048, "int16")],
)
def test_channels_are_the_sums_that_define_them(host_device, channels, oversampling, length, dtype):
    x, taps, hop = samples((length, 2), dtype), samples(3 * channels), channels // oversampling
    f, t, values = channelize(x, channels, 10.0, oversampling, taps, axis=0)
    expected = np.stack([channels_by_sums(row, channels, hop, taps) for row in x.T], 1)
    assert_near(values, expected.astype(np.result_type(dtype, "complex64")))
    assert_near(f, np.fft.fftshift(np.fft.fftfreq(channels, 0.1)))
    assert_near(t, (np.arange(expected.shape[-1]) * hop + (len(taps) - 1) / 2) / 10)


def test_short_rows_share_the_channelisers_blocks(host_device):
    x, taps = samples((20, 25, 13)), samples(8)
    tracemalloc.start()
    values = channelize(x, 4, taps=taps)[2]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert_near(values, np.apply_along_axis(channels_by_sums, -1, x, 4, 2, taps))
    assert peak < 40 * x.nbytes


def test_windows_and_taps_may_be_of_any_dtype_of_pytorchs(cpu):
    torch = pytest.importorskip("torch")
    x, taps = samples(100, "float32"), np.arange(8, dtype="float32")
    narrow = torch.from_numpy(taps).bfloat16()
    assert_near(welch(x, window=narrow)[1], scipy.signal.welch(x, window=taps)[1])
    assert_near(channelize(x, 4, taps=narrow)[2], channels_by_sums(x, 4, 2, taps).astype("c8"))
    assert_near(ptxfft.signal.Filter(narrow)(x), np.convolve(x, taps))
    swapped = ptxfft.signal.fftconvolve(torch.from_numpy(x), taps.astype(">f4"))
    assert_near(swapped.numpy(), np.convolve(x, taps))


def test_the_default_filter_passes_a_tone_to_its_own_channel(cpu):
    f, _, values = channelize(np.exp(2j * np.pi * 3 / 16 * np.arange(1000)), 16, fs=16)
    assert values.shape == (16, 102)
    np.testing.assert_allclose(values, np.outer(f == 3, np.ones(102)), atol=10 ** (-90 / 20))
    assert channelize(np.ones((0, 1000)), 16)[2].shape == (0, 16, 102)
