"""Frequencies, fast lengths and the corner cases of shifts."""

import inspect
from bisect import bisect_left, bisect_right

import numpy as np
import pytest
import scipy.fft
from checks import noise

import ptxfft

FREQUENCIES = ["fftfreq", "rfftfreq"]
LENGTHS = ["next_fast_len", "prev_fast_len"]
SHIFTS = ["fftshift", "ifftshift"]


def assert_same_outcome(name, *arguments, **keywords):
    try:
        expected = getattr(scipy.fft, name)(*arguments, **keywords)
    except Exception as error:
        with pytest.raises(type(error)):
            getattr(ptxfft, name)(*arguments, **keywords)
    else:
        found = getattr(ptxfft, name)(*arguments, **keywords)
        assert type(found) is type(expected)
        np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("name", FREQUENCIES + LENGTHS + SHIFTS)
def test_the_signature_is_scipys(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(each.name, each.kind, each.default) for each in found]

    assert parameters(ptxfft) == parameters(scipy.fft)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", FREQUENCIES)
def test_frequencies_are_scipys(name):
    for n in [1, 2, 9, 10, np.int16(7), 0, -1, 2.0, None]:
        for d in [1.0, 0.1, -3, np.float32(0.3), 0, "a"]:
            assert_same_outcome(name, n, d)
    assert_same_outcome(name, 5, xp=np)
    assert_same_outcome(name, 5, device="cuda")
    assert np.array_equal(getattr(ptxfft, name)(5, device="cpu"), getattr(np.fft, name)(5))


@pytest.mark.parametrize("name", FREQUENCIES)
def test_frequencies_as_tensors(name):
    torch = pytest.importorskip("torch")
    function = getattr(ptxfft, name)
    assert torch.equal(function(9, 0.5, xp=torch), getattr(torch.fft, name)(9, 0.5))
    assert function(9, xp=torch, device="meta").is_meta


def test_frequencies_in_a_cards_library(gpu):
    place = {"device": "cuda"} if gpu.xp.__name__ == "torch" else {}
    assert np.allclose(gpu.get(ptxfft.fftfreq(9, xp=gpu.xp, **place)), np.fft.fftfreq(9))


@pytest.mark.parametrize("real", [False, True])
def test_fast_lengths_are_the_nearest_products_of_small_primes(real):
    products = [1]
    for prime in [2, 3, 5, 7]:
        products = [n * prime**k for n in products for k in range(62) if n * prime**k <= 1 << 61]
    fast = [0, *sorted(n for n in products if not real or n == 1 or n % 2 == 0)]
    rng = np.random.default_rng(0)
    huge = [int(2**exponent) for exponent in rng.uniform(10, 60, 50)]
    edges = [n + step for n in rng.choice(fast[1:-9000], 20).tolist() for step in (-1, 0, 1)]
    for target in [*range(1100), *huge, *edges, 1 << 60]:
        assert ptxfft.next_fast_len(target, real) == fast[bisect_left(fast, target)]
        assert ptxfft.prev_fast_len(target, real) == fast[bisect_right(fast, target) - 1]


@pytest.mark.parametrize("name", LENGTHS)
def test_odd_targets_are_as_in_scipy(name):
    for target in [0, True, np.int8(16), -1, 2.0, "a", None, [1], 1 << 61, 1 << 63, -(1 << 70)]:
        assert_same_outcome(name, target)


def test_all_work_in_a_fused_function(cpu):
    def delayed(x, delay, spacing):
        n, m = ptxfft.next_fast_len(x.shape[-1], real=True), ptxfft.prev_fast_len(x.shape[-1])
        ramp = np.exp(-2j * np.pi * delay * ptxfft.rfftfreq(n, spacing))
        y = ptxfft.irfft(ptxfft.rfft(x, n) * ramp)[:, :m]
        return ptxfft.ifftshift(ptxfft.fftshift(y * ptxfft.fftfreq(m, d=spacing), -1), ())

    fused, x = ptxfft.fuse(delayed), noise((2, 13))
    for numbers in [(0.5, 0.25), (1.5, 2.0)]:
        np.testing.assert_allclose(fused(x, *numbers), delayed(x, *numbers), atol=1e-14)


@pytest.mark.parametrize("name", SHIFTS)
def test_shifts_are_scipys(name):
    arrays = [noise((3, 4, 5)), np.arange(6).reshape(2, 3).T, np.ones((0, 3)), np.ones((2, 0), "?")]
    arrays += [[[1, 2, 3], [4, 5, 6]], np.array([["a", "b"], ["c", "d"]]), np.ones((2, 3), ">f4")]
    for x in arrays:
        for axes in [None, 0, np.int8(-1), (1, 0), [1, 1], range(2), np.array([0]), 3, (-4,), 0.0]:
            assert_same_outcome(name, x, axes)
    for x, axes in [(np.array(2.0), None), (2.0, None), (np.ones(3), ())]:
        found = getattr(ptxfft, name)(x, axes)
        assert found is not x and np.array_equal(found, x)


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
def test_the_program_of_a_shift_keeps_the_bits(host_device, dtype):
    x = noise((3, 4, 5), dtype)[:, ::-1]
    x[0, 0, :4] = [-0.0, np.inf, np.nan, np.finfo(dtype).smallest_subnormal]
    found = ptxfft._shifts._fused_roll(x, (1, 2, -2), (0, 1, -1))
    assert found.tobytes() == np.roll(x, (1, 2, -2), (0, 1, -1)).tobytes()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("place", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_torch_sees_a_shift(request, place):
    torch = pytest.importorskip("torch")
    request.getfixturevalue("card" if place == "cuda" else "cpu")
    x = torch.from_numpy(noise((3, 5))).to(place)
    compiled = torch.compile(lambda x: ptxfft.fftshift(x, (0, -1)), fullgraph=True, backend="eager")
    assert torch.equal(compiled(x), torch.fft.fftshift(x))
    assert torch.equal(torch.vmap(ptxfft.ifftshift)(x), torch.fft.ifftshift(x, 1))
    assert torch.autograd.gradcheck(ptxfft.fftshift, x.requires_grad_())


def test_odd_shifts_on_a_card(gpu):
    for x in [np.arange(6).reshape(2, 3) + (1 << 60), np.ones((0, 3), "f4"), noise((1, 1))]:
        assert np.array_equal(gpu.get(ptxfft.fftshift(gpu.put(x))), np.fft.fftshift(x))
