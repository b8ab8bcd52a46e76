"""All that NumPy can make an array of, and the exceptions for what is wrong."""

import numpy as np
import pytest
import scipy.fft
from checks import FOURIER, NAMES, assert_as_scipy, assert_close, input_for, noise

import ptxfft


def unaligned(x):
    moved = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    moved[...] = x
    assert not moved.flags.aligned
    return moved


def read_only(x):
    x.flags.writeable = False
    return x


def field(x):
    records = np.zeros(x.shape, [("flag", "u1"), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


FORMS = {
    "Fortran order": np.asfortranarray,
    "reversed": lambda x: x[::-1, :, ::-1],
    "with gaps": lambda x: x[:, ::2, 1:],
    "transposed": lambda x: x.transpose(1, 2, 0),
    "broadcast": lambda x: np.broadcast_to(x[:1], x.shape),
    "from its second element": lambda x: x.ravel()[1:25].reshape(4, 6),
    "byte-swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "unaligned": unaligned,
    "read-only": read_only,
    "a field of records": field,
    "a list": np.ndarray.tolist,
    "a subclass": np.ma.masked_array,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["fft2", "rfft", "irfftn", "hfft", "ihfft", "dct"])
def test_any_form_of_array(host_device, name, form):
    for precision in ["float32", "float64"]:
        assert_as_scipy(name, FORMS[form](input_for(name, (2, 4, 6), precision)))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int64", "float16", ">f2", "object"])
@pytest.mark.parametrize("name", ["fft", "rfft", "irfft", "hfft", "dst"])
def test_other_dtypes_are_promoted(cpu, name, dtype):
    x = np.arange(8).astype(dtype)
    promoted = x.astype("float32" if x.dtype.kind == "f" else "float64")
    assert_close(getattr(ptxfft, name)(x), getattr(scipy.fft, name)(promoted))


@pytest.mark.parametrize("name", NAMES)
def test_an_empty_batch_gives_an_empty_result(host_device, name):
    for shape, axes in [((0, 2, 16), (1, 2)), ((4, 0, 6), (0, 2))]:
        options = {"axes": axes} if name[-1] in "2n" else {"axis": axes[0]}
        assert_as_scipy(name, input_for(name, shape, "float32"), **options)


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft", "hfft", "ihfft", "dct"])
def test_an_empty_axis_can_be_padded(cpu, name):
    assert_as_scipy(name, np.zeros((3, 0)), n=4)


@pytest.mark.parametrize("name", ["irfft2", "irfftn", "hfft2", "hfftn"])
def test_a_half_spectrum_of_one_column_gives_one_column(host_device, name):
    assert_as_scipy(name, noise((5, 1), "complex128"))


@pytest.mark.parametrize("name", ["fftn", "idctn"])
def test_no_axes_give_a_copy(cpu, name):
    x = np.arange(6).reshape(2, 3).T
    y = getattr(ptxfft, name)(x, axes=())
    assert y.tolist() == x.tolist() and y.flags.c_contiguous and not np.shares_memory(x, y)


def test_what_is_cut_off_is_never_read(host_device):
    endless = np.broadcast_to(np.float32(1), 2**50)
    assert_close(ptxfft.fft(endless, 4), np.array([4, 0, 0, 0], "complex64"))


def test_a_tensor_of_the_host_comes_back_as_one(cpu):
    torch = pytest.importorskip("torch")
    x = noise((4, 6), "complex64")
    tensor = torch.from_numpy(x)
    views = [(tensor.T, x.T), (tensor.conj(), x.conj()), (tensor.conj().imag, -x.imag)]
    for name in ["fft", "irfft2", "hfft", "dct"]:
        for view, values in views:
            assert_close(getattr(ptxfft, name)(view).numpy(), getattr(scipy.fft, name)(values))
    assert_close(ptxfft.ihfft(tensor.real).numpy(), scipy.fft.ihfft(x.real))
    assert_close(
        ptxfft.rfft(torch.arange(8.0).bfloat16()).numpy(), scipy.fft.rfft(np.arange(8, dtype="f4"))
    )
    odd = torch.frombuffer(bytearray(b"0" + x.tobytes()), dtype=torch.complex64, offset=1)
    for view, values in [(odd.conj(), x.conj()), (odd.conj().imag, -x.imag)]:
        assert_close(ptxfft.fft(view).numpy(), scipy.fft.fft(values.ravel()))
    with pytest.raises(TypeError, match="dense tensors"):
        ptxfft.fft(tensor.to_sparse())


class OnlyDlpack:
    def __dlpack__(self, **options):
        return np.ones(8).__dlpack__(**options)

    def __dlpack_device__(self):
        return np.ones(8).__dlpack_device__()


@pytest.mark.parametrize(
    "call",
    [
        *[getattr(ptxfft, name) for name in NAMES],
        ptxfft.signal.welch,
        ptxfft.signal.Filter,
        lambda x: ptxfft.signal.fftconvolve(x, x),
        lambda x: ptxfft.signal.correlate(2.0, x),
        lambda x: ptxfft.signal.spectrogram(np.ones(64), window=x),
        lambda x: pytest.importorskip("ptxfft.dask").fftn(x),
    ],
)
def test_what_numpy_cannot_convert_is_refused(cpu, call):
    for x in [OnlyDlpack(), iter([1.0, 2.0]), None]:
        with pytest.raises(TypeError, match="from_dlpack"):
            call(x)


X = np.ones((4, 6))
WRONG = [
    *[(name, X, {"norm": "unit"}) for name in ["fft", "irfftn", "hfft", "dct"]],
    *[(name, X, {"n": n}) for name in ["fft", "rfft", "dst"] for n in [0, -1, 2.0]],
    *[(name, X, {"axis": axis}) for name in ["ifft", "irfft", "dct"] for axis in [2, -3, 1.0]],
    *[(name, x, {}) for name in ["fft", "rfft", "irfft", "dct"] for x in [[], 1.0, ["a"]]],
    *[
        (name, X, {"axes": axes})
        for name in ["fftn", "dctn"]
        for axes in [(0, 0), (0, -2), 2, [0.5]]
    ],
    *[(name, X, {"s": s}) for name in ["fftn", "rfftn"] for s in [(0, 1), (1, 2, 3), (2.0, 2), -2]],
    *[(name, X + 0j, {}) for name in ["rfft", "rfftn", "ihfft", "ihfft2"]],
    *[(name, X, {"axes": ()}) for name in ["rfftn", "irfftn", "hfftn"]],
    *[(name, X, {"plan": object()}) for name in FOURIER],
    *[(name, X, {"type": kind}) for name in ["dct", "idstn"] for kind in [0, 5, "2"]],
    *[("fft", X, {"workers": workers}) for workers in [0, -100_000, 1.5]],
    ("fft2", X, {"s": (4,)}),
    ("fft2", X[0], {}),
    ("irfft", X[:, :1], {}),
    ("dct", X[:, :1], {"type": 1}),
    ("fft", X, {"out": X}),
    ("dct", X, {"plan": None}),
]


@pytest.mark.parametrize(("name", "x", "options"), WRONG)
def test_the_exception_is_scipys(cpu, name, x, options):
    with pytest.raises(Exception) as theirs:
        getattr(scipy.fft, name)(x, **options)
    with pytest.raises(theirs.type):
        getattr(ptxfft, name)(x, **options)


def test_a_float_is_refused_after_the_equal_integer_was_taken(cpu):
    ptxfft.fft(X, 4), ptxfft.fft2(X, (4, 4))
    with pytest.raises(TypeError):
        ptxfft.fft(X, 4.0)
    with pytest.raises(ValueError, match="integers"):
        ptxfft.fft2(X, (4.0, 4))


@pytest.mark.skipif(np.finfo(np.longdouble).bits == 64, reason="long double is double here")
@pytest.mark.parametrize("dtype", [np.longdouble, np.clongdouble])
def test_long_double_is_refused(dtype):
    with pytest.raises(NotImplementedError, match="double precision"):
        ptxfft.fft(X.astype(dtype))


@pytest.mark.parametrize("n", [2**28 + 1, 2**62, 2**70])
def test_a_length_over_the_limit_is_refused(host_device, n):
    with pytest.raises(ValueError, match=r"limit|longest"):
        ptxfft.fft(X, n)
