"""What cannot be traced raises an error that names the operation and the user's line."""

import cmath
import functools
import math
import pickle
import re
import runpy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.fft
import scipy.special

import ptxfft
from ptxfft._fuse.stand_ins.tracing import Tracing

pytestmark = pytest.mark.usefixtures("cpu")

X = np.arange(12.0).reshape(3, 4)
MODULES = {module.__name__: module for module in (cmath, functools, math, pickle, ptxfft, scipy)}

# A statement about an input `x`, an array `y` and a number `dt`, and words of its error.
REFUSED = {
    "if x.sum() > 0: pass": "a branch",
    "max(dt, 1.0)": "a branch",
    "1.0 in x": "a branch",
    "float(x[0, 0])": "float()",
    "math.exp(x.sum())": "math",
    "cmath.exp(x.sum())": "cmath",
    "math.frexp(dt)": "math",
    "math.isclose(dt, 1) and 1": "a branch",
    "int(dt)": "int()",
    "round(dt)": "round()",
    "f'{dt:.2f}'": "formatting",
    "functools.cache(abs)(dt)": "hash()",
    "pickle.dumps(y)": "pickling",
    "np.asarray([x, y])": "conversion to a NumPy array",
    "np.array([dt, 1])": "float or complex argument to a NumPy array",
    "np.float32(dt)": "compute with it as it is",
    "np.arange(4)[x.argmax()]": "conversion to a NumPy array",
    "x[[0, 1]]": "fancy or boolean indexing",
    "x[x > 0]": "fancy or boolean indexing",
    "x[True]": "fancy or boolean indexing",
    "x[:, np.arange(2)]": "fancy or boolean indexing",
    "x[: x.argmax()]": "a computed index",
    "np.roll(x, x.argmax(), 0)": "conversion to a NumPy array",
    "x[0] = 1": "assignment to an input",
    "np.asarray(x)[0] += 1": "assignment to an input",
    "y[x > 0] = y[0]": "fancy or boolean indexing",
    "y[[0, 1]] = x[:2]": "fancy or boolean indexing",
    "v = y[0]; y[1] = 0; return v": "through another view",
    "y[0][1] = 0; return y": "through another view",
    "v = y[0]; v += 1; y[1] = v": "through another view",
    "v = y[0]; v += 1; y[0] = v; v += 1": "through another view",
    "v = y.T; w = np.ascontiguousarray(v); w += 1; return v": "through another view",
    "np.zeros((3, 4))[:] = x": "numpy.zeros_like",
    "np.log1p(x * 1j)": "complex",
    "np.linspace(x, y)": "numpy.linspace",
    "y.real = 1": "attribute `real`",
    "x += 1": "assignment to an input",
    "v = x.T[1:]; v *= 2": "assignment to an input",
    "v = x.astype(float, copy=False).conj(); v *= 2": "assignment to an input",
    "v = np.broadcast_to(y, (2, 3, 4)); v += 1": "a broadcast array",
    "v = y[0, 0, ...]; v += 1": "an array of no axes",
    "v = y[0]; v += 1; y + 1": "through another view",
    "v = y.real; y += 1; return v": "through another view",
    "v = np.zeros(4); v += x[0]": "numpy.add into an array",
    "np.add(x, 1, out=y)": "`out`",
    "np.add(x, 1, where=x > 0)": "where",
    "np.add(x, 1, dtype='f4')": "dtype",
    "x.sum(0, None, y[0])": "`out`",
    "np.max(x, initial=0)": "initial",
    "np.mean(x, where=x > 0)": "where",
    "np.fft.fft(x, out=y)": "`out`",
    "x.ravel('F')": "`order`",
    "x.astype('i1', casting='safe')": "casting",
    "x.astype(str)": "not numbers",
    "x.astype('longdouble')": "float128",
    "x.round(1)": "decimals",
    "np.pad(x, 1, 'edge')": "numpy.pad",
    "np.pad(x, 1, constant_values=1)": "numpy.pad",
    "np.where(x)": "numpy.where",
    "np.linalg.norm(x, 1)": "`ord`",
    "x @ x.T": "numpy.matmul",
    "np.gcd(x, x)": "numpy.gcd",
    "np.add.accumulate(x)": "numpy.add.accumulate",
    "scipy.special.erf(x)": "the ufunc erf",
    "np.sort(x)": "numpy.sort",
    "np.linalg.inv(x)": "numpy.linalg.inv",
    "x.cumsum()": "`cumsum`",
    "memoryview(x)": "needs a real array",
    "x.cuda()": "`cuda`",
    "x * np.ma.ones(4)": "MaskedArray",
    "x * np.array([2**60 + 1])": "2**53",
    "x.astype('i8') * x.astype('i8')": "2**53",
    "scipy.fft.fht(x, 1.0, 0.0)": "scipy.fft.fht",
    "ptxfft.signal.welch(x)": "ptxfft.signal.welch",
    "ptxfft.signal.fftconvolve(np.ones((2, 2)), x)": "ptxfft.signal.fftconvolve",
}


def assert_refused(path, statement, words, x=X, **modules):
    path.write_text(f"def function(x, dt):\n    y = x * 2\n    {statement}\n    return x\n")
    names = runpy.run_path(str(path), {"np": np, **MODULES, **modules})
    with pytest.raises(ptxfft.TraceError) as caught:
        ptxfft.fuse(names["function"])(x, 0.5)
    place = f'  File "{path}", line 3, in function\n    {statement}'
    assert place in str(caught.value)
    assert words in str(caught.value).replace(place, "")


@pytest.mark.parametrize("statement", REFUSED)
def test_the_error_names_the_operation_and_the_line(statement, tmp_path):
    assert_refused(tmp_path / "user.py", statement, REFUSED[statement])


@pytest.mark.parametrize(
    "statement, words",
    [
        ("torch.exp(x)", "PyTorch's exp"),
        ("torch.fft.fft(x)", "PyTorch's fft_fft"),
        ("torch.cat([x, y])", "PyTorch's cat"),
        ("torch.from_numpy(x)", "needs a real array"),
        ("torch.nn.ReLU()(x)", "torch.nn"),
        ("v = torch.zeros(3, 4); v += x", "PyTorch's add_"),
    ],
)
def test_torch_functions_are_refused(statement, words, tmp_path):
    assert_refused(tmp_path / "user.py", statement, words, torch=pytest.importorskip("torch"))


@pytest.mark.parametrize(
    "statement, words",
    [("cupy.exp(x)", "exp"), ("cupy.asarray(x)", "cupy.asarray"), ("cupy.fft.fft(x)", "cupy.fft")],
)
def test_cupy_functions_are_refused(statement, words, tmp_path, cupy):
    assert_refused(tmp_path / "user.py", statement, words, cupy.asarray(X), cupy=cupy)


@pytest.mark.parametrize("statement, words", [("float(dt)", "float()"), ("1 / dt", "ZeroDivision")])
def test_a_handler_does_not_hide_what_depends_on_a_value(statement, words):
    def function(x, dt):
        try:
            return x * compute(dt)
        except Exception:
            return x

    compute = eval(f"lambda dt: {statement}")
    with pytest.raises(ptxfft.TraceError, match=re.escape(words)):
        ptxfft.fuse(function)(X, 0.0)


def test_a_test_for_a_tensor_is_refused():
    torch = pytest.importorskip("torch")
    for function in [lambda x: x * torch.is_tensor(x), lambda x: x * isinstance(x, torch.Tensor)]:
        fused = ptxfft.fuse(function)
        assert not fused(X).any()
        with pytest.raises(ptxfft.TraceError, match=r"`torch\.\w+`.*make that test outside"):
            fused(torch.from_numpy(X))


def test_what_would_silently_mean_something_else_for_a_tensor_is_refused():
    torch = pytest.importorskip("torch")
    x, doubles = torch.from_numpy(X), (torch.float64, torch.complex128)
    for function, words in [
        (lambda x: x * (x.dtype is torch.float64), "PyTorch's dtype"),
        (lambda x: x * (x.dtype in doubles), "PyTorch's dtype"),
        (lambda x: x.transpose(0, 1), "swapaxes"),
    ]:
        with pytest.raises(ptxfft.TraceError, match=words):
            ptxfft.fuse(function)(x)
    assert ptxfft.fuse(lambda x: x.transpose(1, 0) * (x.dtype == np.float64))(x).equal(x.T)


def test_a_stand_in_is_of_no_use_outside_its_call():
    kept = []

    def keep(x, dt):
        kept.extend([x, dt])
        with ThreadPoolExecutor(1) as pool:
            assert isinstance(pool.submit(np.exp, x).exception(), ptxfft.TraceError)
        return x * dt

    ptxfft.fuse(keep)(X, 0.5)
    for escaped in kept[:2]:
        with pytest.raises(ptxfft.TraceError, match="outside the call"):
            X * escaped
        with Tracing() as other, pytest.raises(ptxfft.TraceError, match="outside the call"):
            other.number(1.0) * escaped
        with Tracing() as other, pytest.raises(ptxfft.TraceError, match="outside the call"):
            other.finish([escaped])
