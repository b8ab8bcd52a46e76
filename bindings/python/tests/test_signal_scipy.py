"""The functions of `ptxfft.signal` beside SciPy's, on seeded random arguments and in corners."""

import inspect
import textwrap

import numpy as np
import pytest
import scipy.signal
from checks import run_python
from random_signal_calls import PADTYPES, Draw
from signal_checks import assert_as_scipy, assert_near, outcome, samples

from ptxfft import signal

SPECTRA = ["stft", "istft", "periodogram", "csd", "coherence", "czt", "zoom_fft"]
NAMES = [*SPECTRA, "hilbert", "resample", "resample_poly", "convolve"]
# The calls on each device, and their longest line.
EFFORT = {"cpu": (150, 200), "sim": (30, 64)}
ERRORS = (ValueError, IndexError, TypeError, ZeroDivisionError)


def is_single(value):
    return getattr(value, "dtype", None) in ("float16", "float32", "complex64", "int16")


def check(name, arrays, options):
    """SciPy repeats some warnings, and computes parts of a double result in single precision."""
    ours, theirs = getattr(signal, name), getattr(scipy.signal, name)
    try:
        # SciPy's direct sums convert an array that they have yet to fill.
        with np.errstate(invalid="ignore"):
            references, expected = outcome(theirs, *arrays, **options)
    except ERRORS as error:
        with pytest.raises(type(error)):
            outcome(ours, *arrays, **options)
        return
    results, warned = outcome(ours, *arrays, **options)
    assert set(warned) == set(expected)
    is_mixed = name in ("csd", "coherence", "convolve", "resample", "resample_poly")
    single = is_mixed and any(map(is_single, [*arrays, options.get("window")]))
    for result, reference in zip(results, references, strict=True):
        assert_near(result, reference, single)


@pytest.mark.parametrize("name", NAMES)
def test_random_calls(host_device, name):
    calls, longest = EFFORT[host_device]
    for seed in range(calls):
        arrays, options = getattr(Draw(seed, longest), name)()
        try:
            check(name, arrays, options)
        except BaseException:
            print(seed, [(x.shape, x.dtype, x.strides) for x in arrays], options)
            raise


@pytest.mark.parametrize("name", NAMES)
def test_the_signature_is_scipys(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(each.name, each.kind, each.default) for each in found]

    assert parameters(signal) == parameters(scipy.signal)


@pytest.mark.parametrize("length", [2, 3, 9])
@pytest.mark.parametrize("padtype", PADTYPES)
def test_a_filter_may_reach_many_times_past_a_short_signal(cpu, padtype, length):
    assert_as_scipy("resample_poly", samples((length, 8)), 3, 2, padtype=padtype)


@pytest.mark.parametrize("taps", [1, 2, 6, 7, 30])
@pytest.mark.parametrize(("up", "down"), [(1, 5), (7, 1), (7, 3), (3, 7)])
def test_the_ends_are_extended_as_far_as_any_filter_reaches(cpu, up, down, taps):
    assert_as_scipy("resample_poly", samples(22), up, down, window=samples(taps), padtype="line")


@pytest.mark.parametrize("num", [5, 8, 12, 20, 21])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_real_samples_are_resampled_with_a_complex_window(host_device, dtype, num):
    assert_as_scipy("resample", samples(12, dtype), num, window=samples(12, "complex128"))


def test_a_ratio_of_large_numbers_takes_a_long_signal(cpu):
    assert_as_scipy("resample_poly", samples(1_300_000), 48_000, 44_101)


def test_a_nan_stays_with_its_neighbours_in_resample_poly(host_device):
    x = samples(300, "float32")
    x[150] = np.nan
    result, reference = (module.resample_poly(x, 3, 2) for module in (signal, scipy.signal))
    is_far = abs(np.arange(450) - 225) > 17
    assert np.isnan(result[225])
    assert_near(result[is_far], reference[is_far])


@pytest.mark.parametrize("options", [{}, {"nperseg": 33, "noverlap": 30, "scaling": "psd"}])
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_istft_undoes_stft(host_device, dtype, options):
    x, onesided = samples((2, 700), dtype), dtype == "float32"
    spectra = signal.stft(x, return_onesided=onesided, **options)[2]
    assert_near(signal.istft(spectra, input_onesided=onesided, **options)[1][:, :700], x)


@pytest.mark.parametrize(
    "options", [{"noverlap": 0}, {"boundary": False}, {"window": "boxcar", "noverlap": -3}]
)
def test_istft_warns_at_each_call_if_a_sample_has_no_weight(cpu, options):
    for _ in range(2):
        with pytest.warns(UserWarning, match="NOLA") as caught:
            signal.istft(samples((9, 20), "complex64"), **options)
        assert caught[0].filename == __file__


@pytest.mark.parametrize("shape", [(0,), (0, 9), (9, 0)])
@pytest.mark.parametrize(
    ("name", "count", "options"),
    [
        ("stft", 1, {}),
        ("istft", 1, {"nperseg": 4, "nfft": 16, "window": "boxcar"}),
        ("periodogram", 1, {}),
        ("csd", 2, {}),
        ("coherence", 2, {}),
        ("hilbert", 1, {"N": 4}),
        ("resample", 1, {"num": 4}),
        ("resample_poly", 1, {"up": 3, "down": 2}),
        ("czt", 1, {}),
    ],
)
def test_an_empty_array(cpu, name, count, options, shape):
    check(name, [samples(shape) for _ in range(count)], options)


@pytest.mark.parametrize(
    ("name", "count", "options"),
    [
        ("stft", 1, {"nperseg": 16}),
        ("istft", 1, {"time_axis": 0, "freq_axis": 1}),
        ("csd", 2, {"nperseg": 16}),
        ("hilbert", 1, {}),
        ("resample", 1, {"num": 25, "axis": 1}),
        ("resample_poly", 1, {"up": 3, "down": 2, "axis": 1, "padtype": "mean"}),
        ("czt", 1, {}),
    ],
)
def test_rows_that_are_all_the_same_memory(host_device, name, count, options):
    check(name, [np.broadcast_to(samples(40, seed=n), (3, 40)) for n in range(count)], options)


@pytest.mark.parametrize(
    ("name", "dtype", "options"),
    [
        ("periodogram", "float32", {}),
        ("hilbert", "float32", {}),
        ("resample", "float32", {"num": 45_000}),
        ("resample", "complex64", {"num": 1000}),
        ("czt", "complex64", {}),
        ("zoom_fft", "float32", {"fn": 0.001, "m": 100}),
    ],
)
def test_a_line_that_is_too_long_for_a_block(host_device, name, dtype, options):
    assert_as_scipy(name, samples(60_000, dtype), **options)


@pytest.mark.parametrize("method", ["auto", "fft"])
def test_a_long_convolution_is_transformed_and_its_integers_stay_exact(cpu, method):
    x, y = samples(9000, "float32"), samples(2000, "float32", 1)
    assert signal.convolve(x, y, method=method).tobytes() == signal.fftconvolve(x, y).tobytes()
    assert_as_scipy("convolve", samples(9000, "int32"), samples(2000, "int32"), method=method)


def test_what_is_not_supported_is_an_error(cpu):
    x = samples(40, "complex64")
    with pytest.raises(NotImplementedError, match="complex"):
        signal.resample_poly(x, 1, 2, padtype="median")
    with pytest.raises(ValueError, match="negative axis"):
        signal.csd(x[:, None], x, nperseg=8, axis=0)
    with pytest.raises(ValueError, match="real"):
        signal.stft(x, window=x[:8], nperseg=8, return_onesided=False)


@pytest.mark.parametrize("name", NAMES)
def test_tensors_of_the_host_give_the_same_as_arrays(cpu, name):
    torch = pytest.importorskip("torch")

    def tensor(value):
        return torch.from_numpy(value.copy()) if isinstance(value, np.ndarray) else value

    for seed in range(25):
        arrays, options = getattr(Draw(seed, 60), name)()
        try:
            references, _ = outcome(getattr(signal, name), *arrays, **options)
        except ERRORS:
            continue
        tensors = {id(x): tensor(x) for x in arrays}
        given = {key: tensor(value) for key, value in options.items()}
        results, _ = outcome(getattr(signal, name), *(tensors[id(x)] for x in arrays), **given)
        for result, reference in zip(results, references, strict=True):
            assert_near(result.numpy(), reference)
        if name != "convolve":
            with pytest.raises(RuntimeError, match="gradient"):
                x = torch.zeros(arrays[0].shape, requires_grad=True)
                getattr(signal, name)(x, *arrays[1:], **options)


def test_none_of_them_needs_scipy():
    script = """
        import sys, numpy
        sys.modules["scipy"] = None
        from ptxfft import signal
        x = numpy.arange(600.0)
        signal.istft(signal.stft(x)[2]), signal.periodogram(x), signal.hilbert(x)
        signal.csd(x, x[::-1]), signal.coherence(x, x[::-1]), signal.convolve(x, x)
        signal.resample(x, 7, window=4.0), signal.resample_poly(x, 2, 3)
        signal.czt(x), signal.zoom_fft(x, 0.1)
    """
    run_python(textwrap.dedent(script), PTXFFT_DEVICE="cpu")
