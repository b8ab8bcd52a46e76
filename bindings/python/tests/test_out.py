"""``out`` gets the right result wherever it lies, and nothing around it changes."""

import tracemalloc

import numpy as np
import pytest
import scipy.fft
from checks import FOURIER, NAMES, assert_close, input_for, noise
from test_views import random_call

import ptxfft


@pytest.fixture
def as_on_a_card(monkeypatch):
    """The simulator then writes each view as a card does its own arrays."""
    monkeypatch.setattr(ptxfft._out, "_is_in_c_order", lambda view: True)
    ptxfft._transform._writers.clear()
    yield
    ptxfft._transform._writers.clear()


def random_places(rng, shape, start):
    """The offset and strides of a view whose axes lie in any order, with gaps or reversed."""
    order = rng.permutation(len(shape)) if rng.random() < 0.5 else range(len(shape))
    strides, covered = [0] * len(shape), 1
    for axis in reversed(order):
        strides[axis] = covered * int(rng.choice([1, 1, 1, 2, -1]))
        covered = abs(strides[axis]) * shape[axis] + int(rng.choice([0, 0, 1]))
        start -= min(strides[axis], 0) * (shape[axis] - 1)
    return start, strides


def view_in(memory, shape, dtype, places):
    size = np.dtype(dtype).itemsize
    return np.ndarray(shape, dtype, memory, places[0] * size, [size * each for each in places[1]])


def assert_writes_only(memory, out, call, expected):
    """``out`` is a view of ``memory``."""
    before, old = memory.copy(), out.copy()
    assert call() is out
    assert_close(out, expected)
    out[...] = old
    assert np.array_equal(memory, before)


@pytest.mark.parametrize("seed", range(3))
def test_random_layouts_and_overlaps(host_device, as_on_a_card, seed):
    rng = np.random.default_rng([seed, host_device == "sim", 1])
    for _ in range(150 if host_device == "cpu" else 30):
        name, values, options = random_call(rng)
        if rng.random() < 0.3:
            name = rng.choice(["fft", "ifft2", "fftn", "dct", "idstn"])
            values, options = noise(values.shape, rng.choice(["c8", "c16"])), {"norm": "ortho"}
            options |= {} if "fft" in name else {"norm": "forward"}
        expected = getattr(scipy.fft, name)(values, **options)
        memory = np.zeros(1 << 22, np.uint8)
        places = random_places(rng, values.shape, int(rng.integers(3)))
        x = view_in(memory, values.shape, values.dtype, places)
        x[...] = values
        if x.shape != expected.shape or rng.random() < 0.5:
            start = rng.choice([0, 1, x.size, (1 << 21) // expected.itemsize])
            places = random_places(rng, expected.shape, int(start))
        out = view_in(memory, expected.shape, expected.dtype, places)
        call = lambda: getattr(ptxfft, name)(x, out=out, **options)  # noqa: B023, E731
        assert_writes_only(memory, out, call, expected)


@pytest.mark.parametrize("name", NAMES)
def test_every_function_takes_it(host_device, name):
    x = input_for(name, (3, 4, 6))
    expected = getattr(scipy.fft, name)(x)
    for out in [np.empty_like(expected), np.empty_like(expected, order="F")]:
        assert getattr(ptxfft, name)(x, out=out) is out
        assert_close(out, expected)


@pytest.mark.parametrize("shape", [(3, 67), (2, 1009), (1, 1 << 15), (40, 36)])
def test_in_place_has_the_same_bits(host_device, shape):
    for name in ["fft", "ifft2", "dct"]:
        x = input_for(name, shape, "float32")
        expected = getattr(ptxfft, name)(x)
        assert getattr(ptxfft, name)(x, out=x).tobytes() == expected.tobytes()


@pytest.mark.parametrize("view", [np.asarray, np.transpose, np.flip, lambda x: x[1::2, ::2]])
def test_a_view_is_written_where_it_lies(cpu, view):
    x, y = view(np.ones((256, 256), "c8")), view(np.ones((256, 256), "c8"))
    for out in [x, y]:
        ptxfft.fft(x, out=out)
        tracemalloc.start()
        try:
            ptxfft.fft(x, out=out)
            assert tracemalloc.get_traced_memory()[1] < 8192
        finally:
            tracemalloc.stop()


@pytest.mark.parametrize("name", FOURIER)
def test_numpys_spelling(cpu, name):
    x, function = input_for(name, (4, 6)), getattr(ptxfft, name)
    expected, axes = function(x), (0, 1) if name[-1] in "2n" else -1
    assert_close(function(a=x), expected)
    out = np.zeros_like(expected)
    assert function(x, None, axes, None, out) is out
    assert_close(out, expected)
    for hint in [None, True, 1, np.True_]:
        assert_close(function(x, None, axes, None, hint), expected)
    for call in [
        lambda: function(),
        lambda: function(x, a=x),
        lambda: function(x, None, axes, None, out, out=out),
        lambda: function(x, None, axes, None, out.tolist()),
    ]:
        with pytest.raises(TypeError):
            call()


@pytest.mark.parametrize("dtype", ["c8", "c16", ">c16", "clongdouble", "f2", "f4", "f8", "i8", "?"])
def test_it_casts_as_numpy_does(cpu, dtype):
    for name in ["fft", "irfft"]:
        expected = getattr(ptxfft, name)(x := noise(6, "c16"))
        out = np.zeros(expected.shape, dtype)
        if np.can_cast(expected.dtype, dtype, "same_kind"):
            assert np.array_equal(getattr(ptxfft, name)(x, out=out), expected.astype(dtype))
        else:
            with pytest.raises(TypeError, match="cannot cast"):
                getattr(ptxfft, name)(x, out=out)


def test_odd_arrays(host_device, tmp_path):
    x = noise((3, 4), "c8")
    for out in [
        np.zeros(97, "u1")[1:].view("c8").reshape(3, 4),
        np.zeros((3, 4), "c8,f4")["f0"],
        np.memmap(tmp_path / "out", "c8", "w+", shape=(3, 4)),
    ]:
        assert ptxfft.fft(x, out=out) is out
        assert_close(np.asarray(out), scipy.fft.fft(x))
    assert ptxfft.fft([1, 1], out=np.ones(2, "c16")).tolist() == [2, 0]
    assert ptxfft.fft(x[0, :0], 2, out=np.ones(4, "c8")[::-2]).tolist() == [0, 0]
    assert ptxfft.fft(x[:0], out=x[:0]).shape == (0, 4)
    assert np.array_equal(ptxfft.fftn(x.real, axes=(), out=np.ones((3, 4), "f4")), x.real)


def test_a_wrong_out_is_refused_and_stays_as_it_was(cpu):
    x, out = noise((3, 4), "c8"), np.zeros((3, 4), "c8")
    ptxfft.fft(x, out=out.copy())
    frozen, strided = out.view(), np.lib.stride_tricks.as_strided
    frozen.flags.writeable = False
    for wrong, error, message in [
        (frozen, ValueError, "read-only"),
        (out[:, :3], ValueError, "shape"),
        (out[None], ValueError, "shape"),
        (strided(out, strides=(0, 8)), ValueError, "share memory"),
        (strided(out, strides=(16, 8)), ValueError, "share memory"),
        (strided(out, strides=(32, 4)), ValueError, "share memory"),
        (out.tolist(), TypeError, "array of NumPy"),
        ((out,), TypeError, "array of NumPy"),
    ]:
        with pytest.raises(error, match=message):
            ptxfft.fft(x, out=wrong)
    assert not out.any()


def test_a_run_in_place_that_lacks_memory_is_not_tried_again(cpu):
    class Failing:
        runs = 0

        def is_long(self, plan):
            return False

        def run(self, *_):
            self.runs += 1
            raise MemoryError

    x = np.ones(4)
    for out, runs in [(x, 1), (x.copy(), 2)]:
        with pytest.raises(MemoryError):
            ptxfft._arrays.NUMPY.run_program(call := Failing(), object(), [x], [], [], [out])
        assert call.runs == runs


@pytest.mark.parametrize(
    "function",
    [
        lambda x: ptxfft.fft(x, out=x.copy()),
        lambda x: ptxfft.fft2(x, None, (0, 1), None, np.empty(x.shape, "c8")),
        lambda x: ptxfft.dct(np.ones(x.shape), out=x.copy()),
        lambda x: np.fft.fft(x, None, -1, None, x.copy()),
        lambda x: np.fft.fftn(x, out=x.copy()),
    ],
)
def test_a_fused_function_refuses_it(cpu, function):
    with pytest.raises(ptxfft.TraceError, match=r"`out`|positional"):
        ptxfft.fuse(function)(noise((2, 4), "c8"))


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def tensor(request):
    torch = pytest.importorskip("torch")
    request.getfixturevalue("card" if request.param == "cuda" else "cpu")
    return torch.from_numpy(noise((4, 8), "c8")).to(request.param)


def test_tensors_of_any_layout_and_lazy_views(tensor):
    import torch

    for name in ["fft", "hfft"]:
        expected = getattr(scipy.fft, name)(tensor.numpy(force=True))
        new = torch.zeros_like(torch.from_numpy(expected), device=tensor.device)
        parts = torch.zeros_like(new, dtype=torch.complex64).conj()
        for out in [new, new.T.contiguous().T, parts if name == "fft" else parts.imag]:
            assert getattr(ptxfft, name)(tensor, out=out) is out
            assert_close(out.numpy(force=True), expected)
    for x in [tensor.clone(), tensor.clone().conj()]:
        expected = scipy.fft.fft(x.numpy(force=True))
        assert_close(ptxfft.fft(x, out=x).numpy(force=True), expected)
    for wrong, error in [
        (tensor[0].expand(4, 8), ValueError),
        (tensor.real, TypeError),
        (tensor.numpy(force=True), TypeError),
        (tensor.to("meta"), ValueError),
        *[(tensor.cpu(), ValueError)] * tensor.is_cuda,
    ]:
        with pytest.raises(error):
            ptxfft.fft(tensor, out=wrong)


def test_autograd_sees_the_write_or_refuses_it(tensor):
    import torch

    leaf, saved = tensor.clone().requires_grad_(), tensor.clone()
    loss = (leaf * saved).abs().sum()
    ptxfft.fft(tensor[1:], out=saved[1:])
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        loss.backward()
    with torch.inference_mode():
        inferred = ptxfft.fft(tensor, out=tensor.clone())
    for x, out in [(leaf, saved), (tensor, leaf), (tensor, inferred)]:
        with pytest.raises(RuntimeError, match=r"requires a gradient|inference"):
            ptxfft.fft(x, out=out)
    with torch.no_grad():
        assert ptxfft.fft(leaf, out=leaf) is leaf and leaf._version > 0
    assert torch.equal(leaf, inferred)


@pytest.mark.parametrize("shape", [(3, 20, 64), (2, 65537)])
def test_on_a_card(gpu, shape):
    values = noise(shape, "c8")
    expected, x = scipy.fft.fft(values), gpu.put(values)
    wide = gpu.put(np.zeros((*shape, 2), "c8"))
    for out in [wide[..., 1], gpu.put(values.T.copy()).swapaxes(0, -1), x]:
        assert ptxfft.fft(x, out=out) is out
        assert_close(gpu.get(out), expected)
    assert not gpu.get(wide[..., 0]).any()
    x = gpu.put(values)
    assert_close(gpu.get(ptxfft.fft(x[1:], out=x[:-1])), expected[1:])
    doubles = ptxfft.fft(gpu.put(values), out=gpu.put(values.astype("c16")))
    assert_close(gpu.get(doubles).astype("c8"), expected)


def test_a_reversed_view_on_a_card(cupy):
    values = noise((3, 20, 64), "f4")
    out = cupy.zeros((3, 20, 33), "c8")[::-1, :, ::-1]
    assert_close(ptxfft.rfft(cupy.asarray(values), out=out).get(), scipy.fft.rfft(values))


def test_a_graph_replays_in_place(gpu):
    values = noise((3, 20, 64), "c8")
    x, source = gpu.put(values), gpu.put(values)
    ptxfft.fft(x, out=x)
    gpu.synchronize()
    with gpu.side_stream():
        _, replay = gpu.capture(lambda: ptxfft.fft(x, out=x))
        x[...] = source
        replay()
        gpu.synchronize()
    assert_close(gpu.get(x), scipy.fft.fft(values))
