"""A transform reads any view of any dtype where it lies."""

import tracemalloc

import numpy as np
import pytest
import scipy.fft
from checks import NAMES, TRIGONOMETRIC, assert_as_scipy, assert_close, noise

import ptxfft

REALS = ["bool", "uint8", "int8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
REALS += ["float16", "float32", "float64"]
COMPLEX = ["complex64", "complex128"]


@pytest.fixture
def never_packed(monkeypatch):
    """The simulator then reads each view as a card does its own arrays."""
    monkeypatch.setattr(ptxfft._transform, "_of_host_view", lambda reading, *_: reading)
    ptxfft._transform._jobs.clear()
    yield
    ptxfft._transform._jobs.clear()


def values(rng, shape, dtype):
    if np.dtype(dtype).kind in "fc":
        return noise(shape, dtype, rng.integers(1000))
    return rng.integers(-50, 50, shape).astype(dtype)


def random_view(rng, shape, dtype):
    """Its axes lie in any order, and each is sliced, reversed or repeated at random."""
    order = rng.permutation(len(shape)) if rng.random() < 0.5 else np.arange(len(shape))
    steps = rng.choice([1, 1, 1, 2, 3, -1, -2, 0], len(shape))
    before, after = rng.choice([0, 0, 1, 2], (2, len(shape)))
    spans = (np.array(shape) - 1) * abs(steps) + 1
    whole = values(rng, (before + spans + after)[order], dtype).transpose(np.argsort(order))
    part = whole[tuple(map(slice, before, before + spans))]
    return np.broadcast_to(part[tuple(slice(None, None, step or 1) for step in steps)], shape)


def random_call(rng):
    name = NAMES[rng.integers(len(NAMES))]
    takes_complex = not name.startswith(("rfft", "ihfft"))
    dtype = rng.choice(COMPLEX if takes_complex and rng.random() < 0.5 else REALS)
    shape = tuple(rng.choice([1, 2, 3, 4, 5, 8], rng.integers(2, 5)).tolist())
    axes = rng.permutation(len(shape))[: 2 if name[-1] in "2n" else 1].tolist()
    lengths = [max(2, shape[axis] + int(rng.choice([0, 0, -2, 3]))) for axis in axes]
    options = {"s": lengths, "axes": axes} if len(axes) > 1 else {"n": lengths[0], "axis": axes[0]}
    options["norm"] = [None, "ortho", "forward"][rng.integers(3)]
    if name in TRIGONOMETRIC:
        options["type"] = int(rng.integers(1, 5))
    return name, random_view(rng, shape, dtype), options


@pytest.mark.parametrize("seed", range(4))
def test_random_views_give_scipys_results(host_device, never_packed, seed):
    rng = np.random.default_rng([seed, host_device == "sim"])
    for _ in range(100 if host_device == "cpu" else 25):
        name, x, options = random_call(rng)
        result = getattr(ptxfft, name)(x, **options)
        assert result.flags.c_contiguous
        assert_close(result, getattr(scipy.fft, name)(x, **options))


VIEWS = {
    "transposed": lambda x: x.T,
    "reversed": lambda x: x[::-1, ::-1],
    "with gaps": lambda x: x[1::2, 1::2],
    "repeated": lambda x: np.broadcast_to(x[:, :1], x.shape),
}
CALLS = [
    ("fft", "complex64", {}),
    ("fft", "float32", {"n": 32}),
    ("hfft", "complex64", {}),
    ("ihfft", "float16", {}),
    ("rfft", "int64", {}),
    ("dct", "complex64", {"norm": "ortho", "orthogonalize": False}),
]


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(("name", "dtype", "options"), CALLS)
def test_numpy_allocates_only_the_result(cpu, view, name, dtype, options):
    x = VIEWS[view](np.ones((256, 256), dtype))
    getattr(ptxfft, name)(x, **options)
    tracemalloc.start()
    try:
        result = getattr(ptxfft, name)(x, **options)
        assert result.nbytes <= tracemalloc.get_traced_memory()[1] < result.nbytes + 8192
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("view", VIEWS)
def test_a_small_view_of_the_host_has_the_bits_of_its_copy(host_device, view):
    for name, dtype in [("fft", "complex64"), ("rfft2", "float32"), ("dct", "float64")]:
        x, transform = VIEWS[view](noise((12, 20), dtype)), getattr(ptxfft, name)
        assert transform(x).tobytes() == transform(x.copy()).tobytes()


def test_views_that_differ_only_in_their_batch_share_a_plan(cpu):
    x = noise((6, 4, 32))
    ptxfft.clear_cache()
    for batch in [x, x[:3], x[0], x[2:, None]]:
        assert_as_scipy("rfft", batch[..., 2:-2])
    assert ptxfft.cache_info().plans == 1
    for length in [20, 25, 32]:
        assert_as_scipy("rfft", x[0, 0, :length], 16)
    assert_as_scipy("rfft", x[..., :16].copy())
    assert ptxfft.cache_info().plans == 2


def test_only_what_is_read_is_converted(cpu):
    for dtype in [">f4", "object"]:
        endless = np.broadcast_to(np.ones(1, dtype), 2**50)
        assert ptxfft.fft(endless, 4).tolist() == [4, 0, 0, 0]


@pytest.mark.filterwarnings("ignore:ComplexHalf")
def test_torchs_own_dtypes_and_lazy_views(host_device, never_packed):
    torch = pytest.importorskip("torch")
    x = torch.from_numpy(noise((4, 6), "complex64"))
    halves = x.to(torch.complex32)
    views = [halves, halves.conj().T, x.conj()[:, ::2], x.conj().imag, x.real.bfloat16().T]
    for view in [*views, x.real.to(torch.float8_e4m3fn)]:
        plain = view.to(torch.complex64 if view.is_complex() else torch.float32).numpy(force=True)
        for name in ["fft2", "hfft", "idst"]:
            assert_close(getattr(ptxfft, name)(view).numpy(), getattr(scipy.fft, name)(plain))


ROWS = {
    "cut": lambda x, n: x[:, :n],
    "alternate": lambda x, n: x[:, ::2],
    "backwards": lambda x, n: x[::-1, :n],
    "transposed": lambda x, n: x[:, :n].T.copy().T,
}


@pytest.mark.parametrize("view", ROWS)
@pytest.mark.parametrize("n", [64, 100, 251, 256, 509, 601, 1009])
def test_a_row_of_a_view_has_the_same_bits_in_any_batch(host_device, view, n):
    rng = np.random.default_rng(n)
    for name, dtype in [("fft", "complex64"), ("fft", "float32"), ("dct", "int16")]:
        x = ROWS[view](values(rng, (4200 // n + 2, 2 * n), dtype), n)
        transform = getattr(ptxfft, name)
        whole = transform(x)[:2].tobytes()
        assert whole == transform(x[:2]).tobytes() == transform(x[:2].copy()).tobytes()
