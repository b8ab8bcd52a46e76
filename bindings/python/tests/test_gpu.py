"""CuPy's and PyTorch's arrays on a card. Tests share their shapes, since a new plan is compiled."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.fft
from checks import assert_as_scipy, assert_close, input_for, noise, run_python

import ptxfft

SHAPE = (3, 20, 64)
# A prime that takes several launches, and scratch.
LONG = (2, 65537)
ROWS = noise(SHAPE, "complex64")


@pytest.mark.parametrize(
    ("name", "precision"),
    [
        *[(name, "float32") for name in ["fft", "ifft", "fft2", "rfft", "irfft", "hfft", "ihfft"]],
        *[(name, "float64") for name in ["ifftn", "rfft2"]],
    ],
)
def test_the_result_is_the_librarys_own(gpu, name, precision):
    values = input_for(name, SHAPE, precision)
    if name in ("irfft", "hfft"):
        # cuFFT's result is undefined unless these are real.
        values.imag[..., [0, -1]] = 0
    x = gpu.put(values)
    result = gpu.get(getattr(ptxfft, name)(x))
    assert np.array_equal(gpu.get(x), values)
    assert_close(result, getattr(scipy.fft, name)(values))
    assert_close(result, gpu.get(getattr(gpu.xp.fft, name)(x)))


@pytest.mark.parametrize(
    ("name", "dtype", "options"),
    [
        ("fft", "complex64", {"n": 30, "axis": 1, "norm": "ortho"}),
        ("fft", "float32", {}),
        ("rfft", "float16", {}),
        ("rfft2", "int32", {}),
        ("dct", "float32", {}),
        ("dct", "complex64", {}),
        ("dct", "float32", {"norm": "ortho", "orthogonalize": False}),
    ],
)
def test_the_result_is_scipys(gpu, name, dtype, options):
    values = noise(SHAPE, dtype)
    result = getattr(ptxfft, name)(gpu.put(values), **options)
    assert_close(gpu.get(result), getattr(scipy.fft, name)(values, **options))


def test_numpy_arrays_go_through_the_card(card):
    with ptxfft.device("gpu"):
        assert_as_scipy("fft", ROWS)
        assert_as_scipy("rfft", np.asfortranarray(ROWS.real))


def test_an_array_stays_on_its_card_whatever_the_device(gpu, cpu):
    with scipy.fft.set_backend(ptxfft.scipy_backend, only=True):
        result = scipy.fft.fft(gpu.put(ROWS))
    assert_close(gpu.get(result), scipy.fft.fft(ROWS))


def test_an_empty_batch(gpu):
    result = gpu.get(ptxfft.rfft(gpu.put(np.zeros((0, 2, 16), "float32"))))
    assert (result.shape, result.dtype) == ((0, 2, 9), "complex64")


VIEWS = {
    "transposed": ("fft", lambda x: x.swapaxes(0, 1)),
    "transposed lines": ("fft", lambda x: x.swapaxes(1, 2)),
    "with gaps": ("fft", lambda x: x[1:, ::2]),
    "real parts": ("rfft", lambda x: x.real),
    "conjugated": ("fft", lambda x: x.conj()),
    "conjugated twice": ("hfft", lambda x: x.conj()),
    "negated": ("rfft", lambda x: x.conj().imag),
    "from an odd element": ("rfft", lambda x: (x.real + 0).flatten()[1:129].reshape(2, 64)),
}


@pytest.mark.parametrize("view", VIEWS)
def test_views(gpu, view):
    name, of = VIEWS[view]
    result = getattr(ptxfft, name)(of(gpu.put(ROWS)))
    assert_close(gpu.get(result), getattr(scipy.fft, name)(of(ROWS)))


@pytest.mark.parametrize("dtype", ["bfloat16", "complex32", "uint8"])
@pytest.mark.filterwarnings("ignore:ComplexHalf")
def test_a_tensors_view_takes_no_memory_but_its_result(torch, dtype):
    values = ROWS if dtype == "complex32" else abs(ROWS)
    x = torch.from_numpy(values).cuda().to(getattr(torch, dtype)).conj().transpose(1, 2)
    before = torch.cuda.memory_stats()["allocation.all.allocated"]
    result = ptxfft.fft(x)
    assert torch.cuda.memory_stats()["allocation.all.allocated"] == before + 1
    assert_close(result.cpu().numpy(), scipy.fft.fft(x.to(result.dtype).numpy(force=True)))


def test_cupys_reversed_and_misaligned_views(cupy):
    assert_close(ptxfft.fft(cupy.asarray(ROWS)[:, :, ::-1]).get(), scipy.fft.fft(ROWS[:, :, ::-1]))
    reals = noise(129, "float32")
    x, values = (each[1:].view("complex64") for each in (cupy.asarray(reals), reals))
    assert x.data.ptr % 8
    assert_close(ptxfft.fft(x).get(), scipy.fft.fft(values))
    assert_close(ptxfft.hfft(x).get(), scipy.fft.hfft(values))


def test_a_misaligned_tensor(cupy, torch):
    reals = noise(129, "float32")
    x = torch.from_dlpack(cupy.asarray(reals)[1:].view("complex64"))
    assert x.data_ptr() % 8
    assert_close(ptxfft.fft(x).cpu().numpy(), scipy.fft.fft(reals[1:].view("complex64")))


def test_a_gradient_is_never_lost_silently(torch):
    x = torch.from_numpy(ROWS).cuda().requires_grad_()
    assert ptxfft.fft(x).requires_grad
    with pytest.raises(RuntimeError, match="detach"):
        ptxfft.signal.welch(x)
    with torch.no_grad():
        assert_close(ptxfft.fft(x).cpu().numpy(), scipy.fft.fft(ROWS))


@pytest.mark.parametrize(
    ("shape", "work"),
    [
        (SHAPE, lambda fft, x: fft.fft(x)),
        (SHAPE, lambda fft, x: fft.hfft(x.swapaxes(0, 1))),
        (LONG, lambda fft, x: fft.fft(x)),
    ],
    ids=["one launch", "a view", "with scratch"],
)
def test_work_is_queued_on_the_current_stream(gpu, shape, work):
    values = noise(shape, "complex64")
    with gpu.late(values, rehearse=lambda x: work(ptxfft, x)) as x:
        result = work(ptxfft, x)
        assert gpu.is_busy(), "the call waited for the stream"
    assert_close(gpu.get(result), work(scipy.fft, values))


def test_the_check_of_streams_sees_work_on_another(gpu):
    gpu.get(ptxfft.fft(gpu.put(ROWS)))
    with gpu.late(ROWS) as x, gpu.default_stream():
        result = ptxfft.fft(x)
    assert np.isnan(gpu.get(result)).all()


def test_two_streams_share_a_plan_and_no_scratch(gpu):
    values = [noise(LONG, "complex64", seed) for seed in range(2)]
    arrays, streams = [gpu.put(each) for each in values], [gpu.side_stream() for _ in values]
    gpu.synchronize()
    results = []
    for x, stream in [*zip(arrays, streams, strict=True)] * 10:
        with stream:
            # The conjugate is freed while the run is still queued.
            results.append(ptxfft.fft(x.conj()))
    gpu.synchronize()
    expected = [scipy.fft.fft(each.conj()) for each in values]
    for number, result in enumerate(results):
        assert_close(gpu.get(result), expected[number % 2])


def test_a_plan_runs_on_a_new_thread(gpu):
    x = gpu.put(ROWS)
    expected = gpu.get(ptxfft.fft(x))
    with ThreadPoolExecutor(1) as pool:
        assert np.array_equal(gpu.get(pool.submit(ptxfft.fft, x).result()), expected)


@pytest.mark.parametrize("shape", [SHAPE, LONG], ids=["one launch", "with scratch"])
def test_a_graph_replays_after_its_plan_is_dropped(gpu, shape):
    values = noise(shape, "complex64")
    x, source = gpu.put(np.zeros_like(values)), gpu.put(values)
    ptxfft.fft(x)
    gc.collect()
    gpu.synchronize()
    with gpu.side_stream():
        result, replay = gpu.capture(lambda: ptxfft.fft(x))
        ptxfft.clear_cache()
        # These would take scratch that had gone back to the library's allocator.
        bystanders = [gpu.xp.zeros_like(x) for _ in range(8)]
        x[...] = source
        replay()
        gpu.synchronize()
    assert_close(gpu.get(result), scipy.fft.fft(values))
    assert not any(gpu.get(each).any() for each in bystanders)


def test_a_second_card(cupy, torch):
    if torch.cuda.device_count() < 2:
        pytest.skip("there is one card")
    with cupy.cuda.Device(1):
        x = cupy.asarray(ROWS)
    first, second = ptxfft.fft(x), ptxfft.fft(torch.from_numpy(ROWS).to("cuda:1"))
    assert (first.device.id, second.device.index, cupy.cuda.Device().id) == (1, 1, 0)
    assert_close(first.get(), scipy.fft.fft(ROWS))
    assert_close(second.cpu().numpy(), scipy.fft.fft(ROWS))


@pytest.mark.parametrize("starter", ["ptxfft", "cupy"])
def test_a_child_forked_after_cuda_has_started_gets_an_error(cupy, starter):
    start = {"ptxfft": "ptxfft.fft(x)", "cupy": "import cupy; cupy.asarray(x)"}[starter]
    script = f"""
        import multiprocessing, numpy, ptxfft
        x = numpy.ones(64, "complex64")
        def on(device):
            try:
                with ptxfft.device(device):
                    return ptxfft.fft(x)[0].real
            except ptxfft.GpuError as error:
                return str(error)
        def in_a_child(device):
            with multiprocessing.get_context("fork").Pool(1) as pool:
                return pool.apply_async(on, [device]).get(60)
        assert (found := in_a_child("gpu")) == 64, found
        {start}
        assert "fork" in str(found := in_a_child("auto")), found
        assert in_a_child("cpu") == on("gpu") == 64
    """
    run_python(script, PTXFFT_DEVICE="auto")
