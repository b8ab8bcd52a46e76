"""Convolution and correlation of NumPy arrays, against SciPy and the definitions."""

import collections
import inspect
import itertools
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.signal
from signal_checks import assert_as_scipy, assert_near, circular, samples

import ptxfft
from ptxfft._arrays import NUMPY
from ptxfft.signal import Filter, correlate, fftconvolve, oaconvolve, phase_correlate
from ptxfft.signal._exact import sums_directly
from ptxfft.signal._plans import Problem

MODES = ["full", "same", "valid"]
DTYPES = ["bool", "uint8", "int16", "int64", "float32", "float64", "complex64", "complex128"]
SINGLES = {"float32", "complex64"}


@pytest.mark.parametrize("name", ["fftconvolve", "oaconvolve", "correlate", "welch", "spectrogram"])
def test_the_signature_is_scipys(name):
    def described(module):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        # Before 1.17, SciPy named the same windows without the suffix.
        return [(p.name, p.kind, repr(p.default).replace("_periodic", "")) for p in parameters]

    assert described(ptxfft.signal) == described(scipy.signal)


def random_shapes(rng, mode, axes, rank):
    lengths = rng.choice([1, 2, 3, 5, 8, 13, 37] + [100, 257] * (rank == 1), (2, rank))
    if mode == "valid":
        lengths = np.sort(lengths, 0)[:: rng.choice([1, -1])]
    for axis in set(range(rank)) - {axis % rank for axis in axes}:
        # SciPy's `same` loses an axis along which the first array is broadcast.
        choices = [(3, 3), (3, 1)] + [(1, 3)] * (mode != "same")
        lengths[:, axis] = choices[rng.integers(len(choices))]
    return lengths


@pytest.mark.parametrize("seed", range(60))
def test_a_random_convolution(host_device, seed):
    rng = np.random.default_rng(seed)
    rank, mode = int(rng.integers(1, 4)), str(rng.choice(MODES))
    axes = [int(a - rank * rng.integers(2)) for a in rng.permutation(rank)[: rng.integers(1, 4)]]
    shapes, dtypes = random_shapes(rng, mode, axes, rank), rng.choice(DTYPES, 2)
    x, y = map(samples, shapes, dtypes, [seed, seed + 1])
    name = rng.choice(["fftconvolve", "oaconvolve"])
    assert_as_scipy(name, x, y, mode, axes, single=bool(SINGLES & {*dtypes}))


@pytest.mark.parametrize("seed", range(60))
def test_a_random_correlation(host_device, seed):
    rng = np.random.default_rng(seed)
    rank, mode = int(rng.integers(1, 3)), str(rng.choice(MODES))
    shapes, dtypes = random_shapes(rng, mode, range(rank), rank), rng.choice(DTYPES[1:], 2)
    x, y = map(samples, shapes, dtypes, [seed, seed + 1])
    dtype = np.result_type(x, y)
    expected = scipy.signal.correlate(x.astype(dtype), y.astype(dtype), mode, "direct")
    for method in ["auto", "fft", "direct"]:
        assert_near(correlate(x, y, mode, method), expected)


@pytest.mark.parametrize("name", ["fftconvolve", "oaconvolve", "correlate"])
def test_the_dtype_is_scipys(cpu, name):
    for dtypes in itertools.product([*DTYPES, "float16", ">f4"], repeat=2):
        x, y = np.array([1, 0, 1, 1], dtypes[0]), np.array([1, 1], dtypes[1])
        result, expected = (getattr(module, name)(x, y) for module in (ptxfft.signal, scipy.signal))
        assert result.dtype == expected.dtype, dtypes
        np.testing.assert_allclose(result, expected, atol=1e-6)


@pytest.mark.parametrize("name", ["fftconvolve", "oaconvolve"])
@pytest.mark.parametrize("mode", MODES)
def test_long_signals_in_either_order(host_device, name, mode):
    long, short = samples((2, 9000), "float32"), samples((1, 33), "float32", 1)
    assert_as_scipy(name, long, short, mode, 1)
    assert_as_scipy(name, short[0], long[0], mode)


@pytest.mark.parametrize("name", ["fftconvolve", "oaconvolve", "correlate"])
def test_scalars_lists_and_views(cpu, name):
    x = samples((12, 10), "complex128")
    for pair in [(2, 3), (2.0, 1j), ([3], [1, 2]), ([1, 2, 3], [0.5, 2]), (x.T, x[::-3, ::2])]:
        assert_as_scipy(name, *pair)


@pytest.mark.parametrize("dtype", ["int16", "float16", "complex64"])
def test_views_of_rows_with_one_filter_or_their_own(host_device, dtype):
    x, taps = samples((4, 3, 40), dtype), samples((4, 3, 10), "float32", 1)
    views = [x[:, :, 3:], x[::-1, :, ::-2], np.asfortranarray(x), np.broadcast_to(x[0], x.shape)]
    for view, filters in zip(views, [taps[..., ::2], taps[:1], taps, taps[:1, :1]], strict=True):
        assert_as_scipy("fftconvolve", view, filters, axes=2, single=True)
        assert_near(Filter(taps[0, 0])(view), fftconvolve(view.copy(), taps[:1, :1], axes=2))


def test_a_signal_is_not_copied(cpu):
    x, taps = samples((300, 2, 400), "int16")[:, 0], samples((300, 9))
    tracemalloc.start()
    y = fftconvolve(x, taps, axes=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < y.nbytes + x.nbytes / 4


def test_a_row_has_the_same_bits_alone_and_in_any_batch(host_device):
    x, taps = samples((5, 300), "float32"), samples((5, 20), "float32", 1)
    alone = fftconvolve(x[3], taps[3]).tobytes()
    assert fftconvolve(x, taps, axes=1)[3].tobytes() == alone
    assert fftconvolve(x, taps[3:4], axes=1)[3].tobytes() == alone
    assert Filter(taps[3])(x)[3].tobytes() == alone


def test_filters_of_their_own_are_transformed_as_a_shared_one_is(host_device):
    x, taps = samples((3, 2617), "float32"), samples((3, 285), "float32", 1)
    alone = fftconvolve(x[:1], taps[:1], "circular", 1)
    assert fftconvolve(x, taps, "circular", 1)[:1].tobytes() == alone.tobytes()


@pytest.mark.parametrize("name", ["fftconvolve", "oaconvolve"])
def test_an_empty_array_gives_an_empty_result(name):
    for pair in [([], []), ([5, 6], []), (np.ones((0, 3), "float32"), np.ones((2, 3)))]:
        assert_as_scipy(name, *pair)


@pytest.mark.parametrize(
    ("names", "shapes", "options"),
    [
        ("fftconvolve oaconvolve correlate", [(3,), (2, 2)], {}),
        ("fftconvolve oaconvolve correlate", [(), (2,)], {}),
        ("fftconvolve oaconvolve correlate", [(3,), (2,)], {"mode": "middle"}),
        ("fftconvolve oaconvolve correlate", [(2, 3), (3, 2)], {"mode": "valid"}),
        ("correlate", [(1, 5), (3, 2)], {"mode": "valid"}),
        ("correlate", [(3,), (2,)], {"method": "guess"}),
        ("correlate", [(0,), (2,)], {}),
        ("fftconvolve oaconvolve", [(5, 6), (3, 4)], {"axes": 1}),
        ("fftconvolve oaconvolve", [(5, 6), (3, 1)], {"axes": 1}),
        *[
            ("fftconvolve oaconvolve", [(3,), (2,)], {"axes": axes})
            for axes in [[], 1, -2, [0, -1], 0.5, [[0]]]
        ],
    ],
)
def test_what_scipy_refuses(cpu, names, shapes, options):
    for name, module in itertools.product(names.split(), [scipy.signal, ptxfft.signal]):
        with pytest.raises(ValueError):
            getattr(module, name)(*map(np.ones, shapes), **options)


def test_same_keeps_an_axis_along_which_the_signal_is_broadcast(host_device):
    x, bank = samples((1, 100)), samples((7, 10), seed=1)
    expected = np.array([np.convolve(x[0], taps, "same") for taps in bank])
    assert_near(fftconvolve(x, bank, "same", 1), expected)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "int64", "uint64"])
def test_integers_are_exact_over_their_whole_range(host_device, dtype):
    limits, rng = np.iinfo(dtype), np.random.default_rng(0)
    x, y = (rng.integers(limits.min, limits.max, n, dtype, endpoint=True) for n in (500, 300))
    x[:200], y[:200] = limits.max, limits.min or limits.max
    assert_near(correlate(x, y), np.correlate(x, y, "full"))


@pytest.mark.parametrize("method", ["auto", "fft", "direct"])
def test_truth_values_correlate_as_in_numpy(cpu, method):
    x, y = np.arange(40) % 11 == 0, np.array([True, False, True])
    assert_near(correlate(x, y, method=method), np.correlate(x, y, "full"))


def test_a_nan_stays_local_unless_a_transform_is_asked_for(cpu):
    x, y = [1, 2, np.nan, 4, 5, 6], [1.0, 1.0]
    np.testing.assert_array_equal(correlate(x, y), [1, 3, np.nan, np.nan, 9, 11, 6])
    with pytest.warns(RuntimeWarning, match="NaN"):
        assert np.isnan(correlate(x, y, method="fft")).all()


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("shapes", [[(3000,), (4,)], [(300,), (2000,)], [(60, 50), (2, 2)]])
def test_a_loud_sample_leaves_the_others_as_accurate_as_in_scipy(host_device, shapes, dtype):
    x, y = samples(shapes[0], dtype), np.ones(shapes[1], dtype)
    x.flat[x.size // 2] = 1e9
    assert scipy.signal.choose_conv_method(x, y) == "direct"
    exact = scipy.signal.correlate(x.astype("clongdouble"), y, method="direct")
    sizes = scipy.signal.correlate(abs(x), abs(y), method="direct")
    assert (abs(correlate(x, y) - exact) <= 4 * np.finfo(dtype).eps * sizes).all()


def test_auto_sums_directly_wherever_scipy_does():
    rng, counts = np.random.default_rng(0), collections.Counter()
    for _ in range(3000):
        rank, mode = int(rng.choice([1, 1, 2, 3])), str(rng.choice(MODES))
        first = np.exp(rng.uniform(0, 17 / rank, rank))
        second = rng.choice([np.exp(rng.uniform(0, 8 / rank**2, rank)), first * 0.999 + 0.1])
        lengths = np.ceil([np.maximum(first, second), np.minimum(first, second)]).astype(int)
        shapes = [tuple(shape) for shape in rng.permutation(lengths).tolist()]
        x, y = (np.broadcast_to(1.0, shape) for shape in shapes)
        method = scipy.signal.choose_conv_method(x, y, mode)
        counts[method] += 1
        if method == "direct":
            problem = Problem(*shapes, tuple(range(rank)), mode, "correlate")
            assert sums_directly(NUMPY, x, y, problem), problem
    assert min(counts["direct"], counts["fft"]) > 300


def test_a_nan_is_summed_directly_a_little_beyond_scipys_choice(cpu):
    x, y = np.ones((100, 100)), np.ones((5, 5))
    assert scipy.signal.choose_conv_method(x, y) == "fft"
    x[50, 50] = np.nan
    assert np.isnan(correlate(x, y)).sum() == 25
    with pytest.warns(RuntimeWarning, match="NaN"):
        correlate(x, np.ones((50, 50)))


def test_great_integers_beside_floats_are_summed_directly(cpu):
    x, y = np.ones((200, 200), "int64"), np.ones((3, 3))
    x[0, 0] = 1 << 62
    np.testing.assert_array_equal(correlate(x, y, "valid")[1:], 9)


@pytest.mark.parametrize("mode", MODES)
def test_long_doubles_are_summed_as_such(mode):
    x, y = samples(9).astype("longdouble") / 3, samples(30, "complex128", 1)
    result, expected = correlate(x, y, mode), scipy.signal.correlate(x, y, mode, "direct")
    assert result.dtype == expected.dtype
    np.testing.assert_allclose(result, expected, rtol=0, atol=100 * np.finfo(x.dtype).eps)


def test_in_blocks_a_nan_spoils_few_outputs(host_device):
    x = samples(300_000, "float32")
    x[150_000] = np.nan
    spoilt = np.flatnonzero(np.isnan(oaconvolve(x, samples(31, "float32", 1))))
    assert spoilt[0] <= 150_000 < 150_030 <= spoilt[-1] < spoilt[0] + 20_000


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_flat_tiles_have_no_peak(host_device, dtype):
    tile = np.full((37, 41), 0.7, dtype)
    assert_near(phase_correlate(tile, 3 * tile), np.full_like(tile, 1 / tile.size))


def test_a_nan_never_reaches_another_signal(host_device):
    x, taps = samples((3, 50)), samples((1, 7))
    x[1, 9] = np.nan
    assert_near(fftconvolve(x, taps)[::2], scipy.signal.fftconvolve(x[::2], taps))


@pytest.mark.parametrize("shapes", [[(37,), (5,)], [(8, 12), (8, 12)], [(6, 9), (1, 4)]])
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_the_circular_mode(host_device, shapes, dtype):
    x, y = map(samples, shapes, [dtype] * 2, [0, 1])
    assert_near(fftconvolve(x, y, "circular"), circular(x, y))
    assert_near(oaconvolve(x, y, "circular"), circular(x, y))
    for method in ["fft", "direct"]:
        assert_near(correlate(x, y, "circular", method), circular(x, y, correlate=True))


def test_a_circular_filter_is_no_longer_than_the_signal():
    for signal in [[1.0], [1.0, 2.0]]:
        with pytest.raises(ValueError, match="no longer than the signal"):
            fftconvolve(signal, [1, 2, 3], "circular")


def test_phase_correlation_finds_each_shift(host_device):
    pattern, shifts = samples((12, 20)), [(3, 17), (0, 5)]
    moved = np.array([np.roll(pattern, shift, (0, 1)) for shift in shifts])
    peaks = np.zeros_like(moved)
    peaks[0, 3, 17] = peaks[1, 0, 5] = 1
    assert_near(phase_correlate(moved[0], pattern), peaks[0])
    assert_near(phase_correlate(moved, pattern[None], axes=(1, 2)), peaks)
    assert_near(Filter(pattern, operation="phase_correlate")(moved), peaks)


@pytest.mark.parametrize("mode", MODES)
def test_a_filter_takes_any_shape_batch_and_dtype(host_device, mode):
    taps = samples((3, 4), "float32")
    blur, match = Filter(taps, mode), Filter(taps, mode, operation="correlate")
    for shape, dtype in [((9, 8), "float32"), ((2, 3, 9, 8), "float32"), ((5, 20), "complex64")]:
        x = samples(shape, dtype, 1)
        padded = taps[(None,) * (x.ndim - 2)]
        assert_near(blur(x), scipy.signal.fftconvolve(x, padded, mode))
        assert_near(match(x), scipy.signal.correlate(x, padded, mode, "fft"))
    assert blur(np.ones((0, 9, 8))).shape == (0, *blur(np.ones((9, 8))).shape)


def test_a_circular_convolution_with_one_tap_does_not_overflow(host_device):
    x = np.array([200, 100, 1], "uint8")
    assert_near(fftconvolve(x, x[:1], "circular"), np.array([40000.0, 20000, 200]))


@pytest.mark.parametrize("method", ["auto", "direct"])
@pytest.mark.parametrize("dtype", ["uint16", "uint32", "uint64"])
def test_unsigned_tensors_are_correlated(cpu, method, dtype):
    torch = pytest.importorskip("torch")
    x, y = ~samples(9, dtype), samples(4, dtype, 1)
    result = correlate(torch.from_numpy(x), torch.from_numpy(y), method=method)
    assert_near(result.numpy(), np.correlate(x, y, "full"))


def test_a_filter_may_be_a_bank(host_device):
    x, bank = samples((4, 1, 30)), samples((3, 5), seed=1)
    assert_near(Filter(bank, axes=-1)(x), scipy.signal.fftconvolve(x, bank[None], axes=2))


def test_a_filter_keeps_its_own_taps_and_can_be_pickled(cpu):
    taps = np.array([1.0, -1.0])
    steps = Filter(taps, "valid")
    taps[:] = 0
    for copy in [steps, pickle.loads(pickle.dumps(steps))]:
        assert_near(copy([1.0, 3.0, 6.0]), np.array([2.0, 3.0]))


def test_a_filter_keeps_a_bounded_number_of_spectra_among_threads(cpu):
    taps, signals = samples(5), [samples(length) for length in range(10, 50)] * 2
    smooth = Filter(taps)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(ptxfft.device("cpu")(smooth), signals))
    for x, result in zip(signals, results, strict=True):
        assert_near(result, np.convolve(x, taps))
    assert smooth._prepared.cache_info().currsize == 16


def test_one_plan_serves_every_batch(cpu):
    ptxfft.clear_cache()
    for batch in [1, 2, 7]:
        fftconvolve(np.ones((batch, 40)), np.ones((1, 5)))
    assert ptxfft.cache_info().plans == 1


@pytest.mark.parametrize(
    "make",
    [
        lambda: Filter([]),
        lambda: Filter(1.0),
        lambda: Filter([1.0], "middle"),
        lambda: Filter([1.0], axes=1),
        lambda: Filter([1.0], operation="add"),
        lambda: Filter([1.0], "same", operation="phase_correlate"),
        lambda: Filter([[1.0]])([1.0]),
        lambda: Filter([1.0])([]),
        lambda: phase_correlate(1.0, 1.0),
    ],
)
def test_what_a_filter_refuses(cpu, make):
    with pytest.raises(ValueError):
        make()
