"""Calls of a fused function: its arguments, its cache, and each library's arrays."""

import copy
import functools
import gc
import inspect
import os
import pickle
import weakref
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.fft
from checks import assert_close, noise, run_python

import ptxfft
from ptxfft._fuse import traces

pytestmark = pytest.mark.usefixtures("cpu")

X, H = noise((3, 4, 16), "complex64"), noise(16, "complex64", seed=1)
Pair = namedtuple("Pair", "first second")


@ptxfft.fuse
def filtered(x, response, gain=1.0):
    """Filters the last axis."""
    return ptxfft.ifft(ptxfft.fft(x) * response) * gain


def expected(x, response, gain=1.0):
    return scipy.fft.ifft(scipy.fft.fft(x) * response) * gain


def counted(function):
    """The fused function, and a list that grows with each trace."""
    log = []
    return ptxfft.fuse(lambda *args, **kwargs: log.append(1) or function(*args, **kwargs)), log


def test_positions_keywords_and_defaults(host_device):
    assert_close(filtered(X, H), expected(X, H))
    assert_close(filtered(X, H, 2.0), expected(X, H, 2.0))
    assert_close(filtered(gain=3j, response=H, x=X), expected(X, H, 3j))
    subtract = ptxfft.fuse(lambda a, self: a - self)
    assert_close(subtract(a=X, self=2 * X), -X)
    assert_close(subtract(self=X, a=2 * X), X)
    with pytest.raises(TypeError, match="response"):
        filtered(X)


def test_it_looks_like_its_function():
    assert (filtered.__name__, filtered.__doc__) == ("filtered", "Filters the last axis.")
    assert list(inspect.signature(filtered).parameters) == ["x", "response", "gain"]
    with pytest.raises(TypeError, match="takes a function"):
        ptxfft.fuse(X)


def test_nested_arguments_and_results():
    @ptxfft.fuse
    def function(pair, more):
        total = pair.first + pair.second[0] * more["gain"]
        return {"pair": Pair(total, [more["x"].real]), "rest": (None, total.shape, "text", 0.5)}

    for gain in [2.0, 3.0]:
        result = function(Pair(X, [H]), {"gain": gain, "x": H})
        assert (type(result["pair"]), type(result["pair"].second)) == (Pair, list)
        assert_close(result["pair"].first, X + H * gain)
        assert_close(result["pair"].second[0], H.real)
        assert result["rest"] == (None, X.shape, "text", 0.5)


def test_a_number_needs_no_new_trace_and_a_batch_no_new_plan():
    fused, log = counted(filtered)
    ptxfft.clear_cache()
    for gain in [1.0, 2.0, -0.5]:
        assert_close(fused(X, H, gain), expected(X, H, gain))
    assert len(log) == 1
    assert_close(fused(X[:2], H, 2.0), expected(X[:2], H, 2.0))
    assert (len(log), ptxfft.cache_info().plans) == (2, 1)
    ptxfft.clear_cache()
    assert_close(fused(X, H, 2.0), expected(X, H, 2.0))
    assert (len(log), ptxfft.cache_info().plans) == (2, 1)


def test_other_arguments_are_told_apart_by_type_and_value():
    values = [1, True, 1.0, np.float32(1), np.int64(1), 2, "1", None, (1,), [1], (True,), {1: 1}]
    values += [{True: 1}, np.dtype("f4"), np.dtype("f8"), np.float32, slice(1), slice(True)]
    values += [np.exp, np.sin, lambda: 1, lambda: 2, ..., range(2), {1}, {2}]
    fused, log = counted(lambda x, _: x + 1)
    for _ in range(2):
        for value in values:
            fused(H, value)
        assert len(log) == len(values)
    fused(H, slice(1)), fused(H, range(2))
    assert len(log) == len(values)


def test_a_function_as_an_argument():
    fused = ptxfft.fuse(lambda x, transform: transform(x))
    for transform in [ptxfft.fft, ptxfft.ifft, functools.partial(filtered, response=H), np.conj]:
        assert_close(fused(X, transform), transform(X))


def misaligned(x):
    moved = np.empty(x.nbytes + 1, "uint8")[1:].view(x.dtype).reshape(x.shape)
    moved[...] = x
    return moved


def field(x):
    records = np.zeros(x.shape, [("pad", "f4"), ("x", x.dtype)])
    records["x"] = x
    return records["x"]


FORMS = {
    "transposed": lambda x: x.swapaxes(0, 1),
    "reversed": lambda x: x[::-1, :, ::-1],
    "with gaps": lambda x: x[1:, ::2],
    "real parts": lambda x: x.real,
    "broadcast": lambda x: np.broadcast_to(x[0, :, :1], x.shape),
    "byte-swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "misaligned": misaligned,
    "a field of records": field,
    "a subclass": np.ma.masked_array,
    "a memoryview": lambda x: memoryview(x.real.copy()),
    "empty": lambda x: x[:0],
}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_of_array(host_device, form):
    x = FORMS[form](X)
    before = np.array(x)
    result = filtered(x, H)
    assert type(result) is np.ndarray and np.array_equal(x, before)
    assert_close(result, expected(before, H))


def test_a_result_is_new_memory():
    results = ptxfft.fuse(lambda x: (x, x, x[0], x.real))(X)
    for index, result in enumerate(results):
        assert not any(np.shares_memory(result, other) for other in (X, *results[:index]))
    assert np.array_equal(results[1], X) and np.array_equal(results[2], X[0])


def test_a_result_without_axes_is_a_scalar():
    result = ptxfft.fuse(lambda x: x.real.max())(X)
    assert type(result) is np.float32 and result == X.real.max()


def test_an_array_of_no_numbers_is_refused():
    for x in [np.array(["a"]), np.array([None]), np.zeros(2, "M8[s]"), np.zeros(2, "S0")]:
        with pytest.raises(TypeError):
            filtered(x, H)


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(traces, "MOST_TRACES", 2)
    fused, log = counted(lambda x, n: x + n)
    for n in [1, 2, 1, 3, 1]:
        assert_close(fused(H, n), H + n)
    assert len(log) == 4
    monkeypatch.setattr(traces, "MOST_BYTES", 0)
    fused, log = counted(lambda x, n: x + n * np.arange(16))
    for n in [1, 1, 2, 1]:
        fused(H, n)
    assert len(log) == 3


def test_the_arrays_of_a_function_that_is_an_argument_count_in_the_cache(monkeypatch):
    monkeypatch.setattr(traces, "MOST_BYTES", 1 << 20)
    fused, references = ptxfft.fuse(lambda x, step: step(x)), []
    for _ in range(4):
        response = np.ones(1 << 17)
        references.append(weakref.ref(response))
        assert_close(fused(H, lambda x, response=response: x * response[:16]), H * np.ones(16))
    gc.collect()
    assert [reference() is None for reference in references] == [True, True, True, False]


def test_fused_functions_call_each_other():
    ptxfft.clear_cache()
    twice = ptxfft.fuse(lambda x, response: filtered(filtered(x, response), response, gain=2.0))
    assert_close(ptxfft.fuse(twice)(X, H), expected(expected(X, H), H, 2.0))
    assert ptxfft.cache_info().plans == 1


def test_explain_prints_and_leaves_the_trace_for_a_call(capsys):
    fused, log = counted(filtered)
    assert fused.explain(X, response=H) is None
    assert capsys.readouterr().out.strip()
    assert_close(fused(X, response=H), expected(X, H))
    assert len(log) == 1


def test_a_method_is_explained(capsys):
    class Filter:
        gain = 2.0
        apply = ptxfft.fuse(lambda self, x: self.gain * ptxfft.fft(x))

    Filter().apply.explain(X)
    Filter.apply.explain(Filter(), X)
    out = capsys.readouterr().out
    assert out.strip() and out == 2 * out[: len(out) // 2]


def test_threads_share_a_function():
    fused = ptxfft.fuse(lambda x, gain: filtered(x, H, gain))

    def work(n):
        with ptxfft.device("cpu"):
            x = X[: 1 + n % 3]
            assert_close(fused(x, n + 1.0), expected(x, H, n + 1.0))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(24)))


def test_pickling():
    cloudpickle = pytest.importorskip("cloudpickle")
    assert pickle.loads(pickle.dumps(filtered)) is filtered is copy.deepcopy(filtered)
    assert_close(pickle.loads(pickle.dumps(ptxfft.fuse(expected)))(X, H), expected(X, H))

    @ptxfft.fuse
    def power(x, n):
        return x * H * power(x, n - 1) if n else 1

    size = len(cloudpickle.dumps(power))
    assert_close(power(X, 2), (X * H) ** 2)
    assert len(cloudpickle.dumps(power)) == size
    assert_close(pickle.loads(cloudpickle.dumps(power))(X, 2), (X * H) ** 2)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_scripts_function_goes_to_other_processes():
    pytest.importorskip("cloudpickle")
    script = """
        import cloudpickle, multiprocessing, subprocess, sys, numpy, ptxfft
        @ptxfft.fuse
        def spectrum(x):
            return GAIN * ptxfft.fft(x)
        for GAIN in [3, 2]:
            assert spectrum(numpy.ones(8))[0] == 8 * GAIN
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(spectrum, [numpy.ones(4)]).get(60)[0] == 8
        load = "import numpy, pickle, sys; print(pickle.load(sys.stdin.buffer)(numpy.ones(3))[0])"
        subprocess.run([sys.executable, "-c", load], input=cloudpickle.dumps(spectrum), check=True)
    """
    assert complex(run_python(script, PTXFFT_DEVICE="cpu")) == 6


def test_dasks_token_is_stable():
    tokenize = pytest.importorskip("dask.base").tokenize

    def make(gain):
        return ptxfft.fuse(lambda x: filtered(x, H, gain))

    fused = make(2.0)
    token = tokenize(fused, ensure_deterministic=True)
    fused(X)
    assert token == tokenize(fused) == tokenize(make(2.0)) != tokenize(make(3.0))


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def tensor(request):
    """Puts values in a tensor."""
    torch = pytest.importorskip("torch")
    if request.param == "cuda":
        request.getfixturevalue("card")
        if not torch.cuda.is_available():
            pytest.skip("this PyTorch has no CUDA")
    return lambda values: torch.from_numpy(values.copy()).to(request.param)


VIEWS = {
    "dense": lambda x: x,
    "transposed": lambda x: x.swapaxes(0, 1),
    "with gaps": lambda x: x[1:, ::2],
    "conjugated": lambda x: x.conj(),
    "negated": lambda x: x.conj().imag,
    "imaginary parts": lambda x: x.imag,
    "empty": lambda x: x[:0],
}


def test_views_of_a_tensor(tensor):
    x, response = tensor(X), tensor(H)
    for view in VIEWS.values():
        result = filtered(view(x), response, 2.0)
        assert (type(result), result.device) == (type(x), x.device)
        assert_close(result.numpy(force=True), expected(view(X), H, 2.0))
    assert np.array_equal(x.numpy(force=True), X)


def test_a_tensor_of_bfloat16(tensor):
    x = tensor(X.real).bfloat16()
    doubled, peak = ptxfft.fuse(lambda x: (x + x, x.astype("float32").max()))(x)
    assert doubled.dtype == x.dtype and doubled.equal(x + x)
    assert peak.shape == () and peak.item() == x.max().item()


def test_each_tensor_is_checked(tensor):
    x, response = tensor(X), tensor(H)
    filtered(x, response)
    assert filtered(x, response.clone().requires_grad_()).requires_grad
    with pytest.raises(TypeError, match=r"a PyTorch array on .* and a NumPy array on the host"):
        filtered(x, H)


# A prime, which takes several launches and scratch.
LONG = (2, 65537)


def test_views_on_a_card(gpu):
    x, response = gpu.put(X), gpu.put(H)
    for view in VIEWS.values():
        assert_close(gpu.get(filtered(view(x), response, 2.0)), expected(view(X), H, 2.0))
    assert np.array_equal(gpu.get(x), X)
    with pytest.raises(TypeError, match=r"on card \d+ and a NumPy array on the host"):
        filtered(x, H)


def test_reversed_and_misaligned_arrays_on_a_card(cupy, torch):
    response = cupy.asarray(H)
    result = filtered(cupy.asarray(X)[::-1, :, ::-1], response)
    assert_close(result.get(), expected(X[::-1, :, ::-1], H))
    reals = noise(33, "float32")
    x, values = (each[1:].view("complex64") for each in (cupy.asarray(reals), reals))
    assert x.data.ptr % 8
    assert_close(filtered(x, response).get(), expected(values, H))
    result = filtered(torch.from_dlpack(x), torch.from_dlpack(response))
    assert_close(result.numpy(force=True), expected(values, H))
    with pytest.raises(TypeError, match=r"a CuPy array .* and a PyTorch array"):
        filtered(x, torch.from_dlpack(response))
    with pytest.raises(ValueError, match=r"on card \d+ and a PyTorch array on the host"):
        filtered(torch.from_dlpack(x), torch.from_numpy(H))


def test_several_results_on_a_card(gpu):
    result = ptxfft.fuse(lambda x: {"same": x, "peak": x.real.max()})(x := gpu.put(X))
    x[...] = 0
    assert np.array_equal(gpu.get(result["same"]), X)
    assert_close(gpu.get(result["peak"]), X.real.max())


@pytest.mark.parametrize("shape", [X.shape, LONG], ids=["short", "with scratch"])
def test_work_is_queued_on_the_current_stream(gpu, shape):
    values, response = noise(shape, "complex64"), noise(shape[-1], "complex64", seed=1)
    on_card = gpu.put(response)
    with gpu.late(values, rehearse=lambda x: filtered(x, on_card, 1.0)) as x:
        result = filtered(x, on_card, 2.0)
        assert gpu.is_busy(), "the call waited for the stream"
    assert_close(gpu.get(result), expected(values, response, 2.0))


@pytest.mark.parametrize("shape", [X.shape, LONG], ids=["short", "with scratch"])
def test_a_graph_replays_after_its_plan_is_dropped(gpu, shape):
    values, response = noise(shape, "complex64"), noise(shape[-1], "complex64", seed=1)
    x, source, on_card = gpu.put(np.zeros_like(values)), gpu.put(values), gpu.put(response)
    filtered(x, on_card, 1.0)
    gc.collect()
    gpu.synchronize()
    with gpu.side_stream():
        result, replay = gpu.capture(lambda: filtered(x, on_card, 2.0))
        ptxfft.clear_cache()
        # These would take scratch that had gone back to the library's allocator.
        bystanders = [gpu.xp.zeros_like(x) for _ in range(8)]
        x[...] = source
        replay()
        gpu.synchronize()
    assert_close(gpu.get(result), expected(values, response, 2.0))
    assert not any(gpu.get(each).any() for each in bystanders)
