"""What a fused function may do with its arrays and numbers gives what NumPy gives."""

import cmath
import copy
import inspect
import itertools
import math

import numpy as np
import pytest
import scipy.fft
import scipy.special
from checks import NAMES, assert_close, input_for, noise
from random_functions import DTYPES, eighths

import ptxfft
from ptxfft._arrays import View
from ptxfft._fuse.stand_ins.tracing import Tracing
from ptxfft._native import UFUNCS

pytestmark = pytest.mark.usefixtures("cpu")

X = eighths(np.random.default_rng(0), (2, 3, 4), "float64")


def assert_as_unfused(function, *arguments):
    found, expected = ptxfft.fuse(function)(*arguments), function(*arguments)
    pairs = zip(found, expected, strict=True) if type(expected) is tuple else [(found, expected)]
    for result, wanted in pairs:
        result, wanted = np.asarray(result), np.asarray(wanted)
        if wanted.dtype.kind in "fc" and wanted.dtype != "float16":
            assert_close(result, wanted)
        else:
            np.testing.assert_array_equal(result, wanted, strict=True)


def function_of(expression, parameters="x"):
    return eval(f"lambda {parameters}: ({expression})", {**globals(), "copy": copy})


EXPRESSIONS = """
    divmod(x, 2) + divmod(7, abs(x) + 1)
    2**x, +x, -x, 1 - x, 3 // (abs(x) + 1), [1, 2, 3, 4] * x, np.float32(2) * x, X * x
    (x > 0) & (x < 1), True | (x > 0), (x > 0) ^ (x > 1), ~(x > 0), (x > 0) ** 2
    x * np.broadcast_to(np.arange(3.0)[:, None], (5, 2, 3, 4)), x * X[:, ::-1].astype(">f4")
    x.clip(min=0), x.clip(max=1), np.clip(x, a_max=x[0], a_min=-1), np.clip(0.5, x, None)
    x.astype("i1").clip(-300), x.astype("i1").clip(None, 300), x.round(), x.astype("i2").round()
    np.angle(x + 1j, deg=True), np.real(x * 1j), np.imag(x), (x + 1j).conjugate()
    x.astype(np.float32), x.astype(complex, copy=False), np.astype(x, "f2"), x.astype(int)
    x[1], x[-1, -2, 3], x[..., None, 1:], x[np.int64(1), ::-1], x[:, 5:], x[::99], x[()]
    x[:, -9::-1], x[None, ..., None], x[0, 0, 0, ...], *x
    x.T, x.mT, x.swapaxes(0, 1), x.transpose(1, 0, 2), x.transpose(), np.matrix_transpose(x)
    x.reshape(6, 4), x.reshape(-1), np.reshape(x, (4, -1), order="C"), x.ravel(), x.flatten()
    x[:1, :, :1].squeeze(0), np.expand_dims(x, (0, -1)), np.moveaxis(x, (0, 1), (2, 0))
    np.flip(x), np.fliplr(x), np.flipud(x), np.roll(x, (1, -7, 2), (0, 2, 2)), np.roll(x, 5)
    np.pad(x, 1), np.pad(x, (0, 2), constant_values=0), np.pad(x, {-1: (1, 2)}, "constant")
    np.ones_like(x, "c8"), np.zeros_like(x, shape=3), np.full_like(x, x[0, 0]), np.copy(x)
    copy.copy(x), copy.deepcopy(x), x.copy(), x
    x * len(x) * x.size * x.ndim * x.itemsize * x.nbytes * np.size(x, 1) * np.shape(x)[2]
    x.astype(np.result_type(x.astype("i1"), "f2", 1j, np.int8)), x * np.iscomplexobj(x * 1j)
    x.sum(), x.sum(1, "f4"), np.mean(x, (0, 2), None, None, True), np.amax(x, 1), x.min(())
    x.argmax(), x.argmin(keepdims=True), x.T.argmax(), np.argmax(x, -2)
    np.add.reduce(x), np.maximum.reduce(x, None), np.logical_and.reduce(x, 1, keepdims=True)
    x[:, :0].any(1), x[:, :0].all(), x[:, :0].sum(1)
    x.var(1, ddof=1), np.std(x * (1 + 2j), (0, 1), keepdims=True), np.linalg.norm(x, axis=-1)
    np.diff(x, 2), np.diff(x > 0, axis=0), np.diff(x, 0), x - x.mean(-1, keepdims=True)
    np.concatenate([x, X, x[..., :1]], 2), np.concatenate((x, [1]), None), np.stack([x, -x], -1)
    np.concatenate([x.astype("i1"), abs(x).astype("u1"), x.astype("f2")])
    np.hstack([x, X[:, :1]]), np.hstack([x[0, 0], 1]), np.vstack([x[0], x[1, 0], X[0, 0]])
    *np.split(x, 2, -1), *np.array_split(x, 2, 1), *np.split(x, [1, 1, -1, 9], axis=2)
    *np.meshgrid(x[0, 0], X[0, :, 0], x[:, 0, 0]), *np.meshgrid(x, [1], sparse=True, indexing="ij")
    np.outer(x[0], X[1, 1]), np.vdot(x * (1 + 2j), x.T + 1j), np.ptp(x, 1), np.sinc(x)
    np.linalg.norm(x, 2, 1), np.linalg.norm(x[0], "fro"), np.radians(x), np.degrees(x)
    np.isinf(x), np.isinf(x + np.inf), np.exp2(x), np.exp2(x.astype("i2")), np.empty_like(x)[:0]
    np.asarray(x), np.asarray(x, "f4"), np.array(x, dtype=complex), np.ascontiguousarray(x.sum())
    x * isinstance(x, np.ndarray), x * np.isscalar(x), x * isinstance(x.sum(), np.floating)
    np.arctan2([0.0, -0.0, 0, 0], -1 - abs(x)), x + np.mgrid[:3, :4][0], x + np.ones((2, 1, 1, 1))
    np.fft.fftshift(x), np.fft.ifftshift(x, 1), scipy.fft.fftshift(x, axes=(0, -1))
    np.fft.irfft(x[..., :2].astype("f2")), np.fft.fft(x.astype("i1")), np.fft.fftn(x, axes=())
    scipy.fft.fft(x=x, workers=2), scipy.fft.dct(x * (1 + 2j)), x * scipy.fft.fft(X)
    ptxfft.fft(x[..., :0], 4), ptxfft.fft(x[:0]), x * ptxfft.fft(X)
"""


@pytest.mark.parametrize("expression", inspect.cleandoc(EXPRESSIONS).splitlines())
def test_each_spelling_is_numpys(expression):
    assert_as_unfused(function_of(expression), X)


ASSIGNMENTS = """
    y[0] = 1; y[..., -1] = dt; y[1, 2, 3] = x.sum(); y[:, 5:] = x[:, :0]
    y[:, 1:] = y[:, :-1]; y[::-1] = x; y[None, 0] = X[1]; y[1] = x[:1]
    y[..., ::3] = x[..., :2]; y[:, ::-2, 3:0:-2] = x[0, 0, :2]; y[:, 1, None] = [1, 2, 3, 4]
    y[..., 1:3] *= dt; y[0] += x[1]; y[0, 0, 0] -= 1; y[:] /= 2
    y[x > 0] = 0; y[x[..., 0] < 0] = dt; y[:, [0, 2], [1, 3]] = 7; y[X > 1] = -1
    y = y.astype("i2"); y[0] = x[1] * 3; y = np.zeros_like(y, shape=(3, 5)); y[1:, 1:] = x[:, 0]
    y = np.array(x); y[0] = 0; y = y + x
"""


@pytest.mark.parametrize("statements", inspect.cleandoc(ASSIGNMENTS).splitlines())
def test_each_assignment_is_numpys(statements, host_device):
    exec(f"def function(x, dt): y = x * 2; {statements}; return y", names := dict(globals()))
    assert_as_unfused(names["function"], X, 0.5)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_log1p_and_expm1_are_right_near_zero_and_at_the_ends(dtype, host_device):
    small = np.logspace(-30, 0, 61)
    x = np.array([0, 80, 1e30, np.inf, -np.inf, np.nan, *small, *-small], dtype)
    for function in (np.log1p, np.expm1):
        with np.errstate(all="ignore"):
            wanted = function(x)
        found = ptxfft.fuse(function)(x)
        np.testing.assert_allclose(found, wanted, 8 * np.finfo(dtype).eps, strict=True)


def test_a_grid_of_any_spacing_and_batch_has_one_plan():
    def propagate(wave, distance, spacing):
        wave = np.asarray(wave)
        fx, fy = np.meshgrid(*[np.fft.fftfreq(n, spacing) for n in wave.shape[:-3:-1]])
        x = np.linspace(-spacing, 3 * spacing, wave.shape[-1])
        spectrum = np.fft.fft2(wave * np.exp(-(x**2))) + np.zeros(wave.shape)
        spectrum[..., 0, 0] = 0
        phase = cmath.exp(1j * distance) / math.sqrt(distance)
        return np.fft.ifft2(spectrum * np.exp(-1j * distance * (fx**2 + fy**2))) * phase

    fused = ptxfft.fuse(propagate)
    ptxfft.clear_cache()
    for batch, distance, spacing in [(3, 0.5, 0.25), (3, 0.7, 0.5), (1, 2.0, 1.0), (2, 1.0, 0.3)]:
        wave = noise((batch, 4, 6), "complex128")
        assert_close(fused(wave, distance, spacing), propagate(wave, distance, spacing))
    assert ptxfft.cache_info().plans == 1


def test_linspace_is_numpys():
    def function(a, b):
        options = [(5,), (1,), (0,), (4, False), (1, False)]
        return *(np.linspace(a, b, *each) for each in options), np.linspace(-9, b, 4, dtype="i2")

    assert_as_unfused(function, -0.3, 2.5)
    assert_as_unfused(function, np.float32(1), 2.5)


@pytest.mark.parametrize("name", NAMES)
def test_each_transform_is_traced_in_each_library(name):
    modules = [module for module in (ptxfft, scipy.fft, np.fft) if hasattr(module, name)]
    resized = {"s": (6, 2), "axes": (2, 1)} if name[-1] in "2n" else {"n": 5, "axis": 1}

    def function(x):
        calls = itertools.product(modules, [{}, {"norm": "ortho", **resized}])
        return tuple(getattr(module, name)(x, **options) for module, options in calls)

    assert_as_unfused(function, input_for(name, (2, 3, 4)))


def test_scipy_with_our_back_end_is_traced_too():
    def function(x):
        with scipy.fft.set_backend(ptxfft.scipy_backend, only=True):
            return scipy.fft.rfft(x)

    assert_as_unfused(function, X)


def dtype_or_error(function, operands):
    try:
        return function(*operands).dtype.name
    except ptxfft.TraceError:
        return "refused"
    except (TypeError, OverflowError):
        return "an error"


@pytest.mark.parametrize("name", sorted(UFUNCS))
def test_each_ufunc_has_numpys_result_types(name):
    function = getattr(np, name)
    count = getattr(function, "nin", 3 if name in ("where", "clip") else 1)
    rows = itertools.product([*DTYPES, True, 2, 2.0, 2j], repeat=min(count, 2))
    if count == 3:
        rows = [("bool", x, y) if name == "where" else (x, y, y) for x, y in rows]
    traced = 0
    for row in (row for row in rows if any(isinstance(x, str) for x in row)):
        arrays = [np.ones(2, x) if isinstance(x, str) else x for x in row]
        with np.errstate(all="ignore"):
            expected = dtype_or_error(function, arrays)
        with Tracing() as tracing:
            operands = [tracing.array((2,), x) if isinstance(x, str) else x for x in row]
            found = dtype_or_error(function, operands)
        if found == "refused":
            # A program has every ufunc of the real floats, if NumPy does.
            is_float = all(str(x).startswith(("float", "2.0")) for x in row)
            assert not is_float or expected == "an error", row
        else:
            assert found == expected, row
            traced += 1
    assert traced


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_each_ufunc_has_numpys_special_values(dtype, host_device):
    x = np.array([0, -0.0, 1, -1, 0.5, -2.5, 3, np.inf, -np.inf, np.nan], dtype)
    ufuncs = [getattr(np, name) for name in sorted(UFUNCS)]
    ufuncs = [f for f in ufuncs if any(types[0] == "f" for types in getattr(f, "types", ()))]
    for ufunc in ufuncs:
        operands = [x[:, None], x][: ufunc.nin]
        with np.errstate(all="ignore"):
            expected = ufunc(*operands)
        found = ptxfft.fuse(ufunc)(*operands)
        limit = 8 * np.finfo(dtype).eps
        np.testing.assert_allclose(found, expected, limit, err_msg=ufunc.__name__, strict=True)


NUMBERS = """
    x * (1j * a / 2), np.exp(-1j * a * x), x * np.exp(-a), x + a * b - b**2, x * (2j / a - 1j * a)
    x * (1j * a + 1), x * (1j * b), x * (1j * a * 1j), x * (1j * a).conjugate(), x * np.exp(1j * a)
    x * np.sqrt(2) * a, x * (np.float32(3) / a), x * (np.array(2.0) - a), x * abs(b), x * (a % 0.3)
    x * b.real, x * b.imag, x * np.angle(b), x * np.clip(a, 0, 1), x * scipy.special.erf(a)
    np.where(a > 1, x, -x), x * (a > 1), np.where(a > 1, 1.0, a), np.full_like(x, a), X * a
    a, a * b, np.sum(a), np.stack([a, b]), x * isinstance(a, float), x * np.iscomplexobj(b), 3, X
"""


@pytest.mark.parametrize("expression", inspect.cleandoc(NUMBERS).splitlines())
@pytest.mark.parametrize("types", [(float, complex), (np.float32, np.complex128)])
def test_numbers_have_their_own_types_and_each_calls_values(expression, types):
    function = function_of(expression, "x, a, b")
    fused, x = ptxfft.fuse(function), X.astype("float32")
    for values in [(0.5, 1 + 2j), (1.25, -3j)]:
        numbers = [kind(value) for kind, value in zip(types, values, strict=True)]
        for found, expected in zip(fused(x, *numbers), function(x, *numbers), strict=True):
            np.testing.assert_allclose(np.asarray(found), np.asarray(expected), 1e-6, strict=True)


def test_numbers_are_combined_in_double_precision():
    fused = ptxfft.fuse(lambda x, a, b: x * (a - b))
    assert fused(np.ones(1, "float32"), 1 + 2.0**-40, 1.0) == 2.0**-40


def test_a_number_that_is_always_imaginary_gives_a_program_of_its_own():
    def program(factor):
        with Tracing() as tracing:
            x, a = tracing.array((4,), "float32"), tracing.number(0.5)
            return (
                tracing.finish([np.exp(factor(a) * x)])[0]
                .call([View((4,), (1,), "float32")])
                .program
            )

    imaginary = program(lambda a: 1j * a)
    assert program(lambda a: -(a * 2j) / 3 + 1j / a) == imaginary
    assert program(lambda a: 1j * a + a) != imaginary


def test_a_number_whose_type_changes_is_refused():
    fused = ptxfft.fuse(lambda x, a: x * a**0.5)
    assert_close(fused(X, 4.0), X * 2)
    with pytest.raises(ptxfft.TraceError, match=r"(?s)was float and is now complex.*a\*\*0\.5"):
        fused(X, -1.0)


def test_augmented_assignment_keeps_the_left_side_and_shows_under_its_other_names():
    def function(x, step):
        y = other = x.astype("float32")
        before, part = y + 0, (x * 2)[:, 1:]
        y += x[0]
        y **= 2
        part *= step
        total = kept = x.sum()
        total += x
        first = x[0, 0, 0]
        first -= 1
        step /= 2
        small = (x * 40).astype("int8")
        small += np.int32(100)
        return y, other, before, part, total, kept, first, x * step, small

    assert_as_unfused(function, X, 0.5)


@pytest.mark.parametrize(
    "statement, error",
    [
        ("y += 1j", TypeError),
        ("y = y[0]; y += x", ValueError),
        ("y.reshape(5, -1)", ValueError),
        ("y[2]", IndexError),
        ("y[0, 0, 0, 0]", IndexError),
        ("y.sum(3)", np.exceptions.AxisError),
        ("y[:0].max()", ValueError),
        ("y + y.T", ValueError),
        ("y.astype('u1') + 300", OverflowError),
        ("np.pad(y, -1)", ValueError),
        ("np.concatenate([y, y.T])", ValueError),
        ("ptxfft.rfft(y * 1j)", TypeError),
        ("len(y.sum())", TypeError),
    ],
)
def test_a_mistake_raises_what_it_does_unfused(statement, error):
    names = {"np": np, "ptxfft": ptxfft}
    exec(f"def function(x): y = x * 2; {statement}", names)
    for each in (names["function"], ptxfft.fuse(names["function"])):
        with pytest.raises(error) as caught:
            each(X)
        assert not isinstance(caught.value, ptxfft.TraceError)


def test_torch_dtypes_and_tensors_made_inside_are_traced():
    torch = pytest.importorskip("torch")

    def function(x):
        window = torch.arange(4, dtype=torch.bfloat16)
        y = x.astype(torch.bfloat16)
        assert y.dtype == torch.bfloat16 == np.result_type(y, 1.0)
        return window * y, (y + window).astype(x.dtype), torch.ones(4) - x, x.astype("bfloat16")

    x = torch.from_numpy(X).float()
    y, window = x.bfloat16(), torch.arange(4)
    expected = [window * y, (y + window).float(), 1 - x, y]
    for found, wanted in zip(ptxfft.fuse(function)(x), expected, strict=True):
        torch.testing.assert_close(found, wanted, rtol=0, atol=0)


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
class TestShifts:
    @staticmethod
    def check(name, put, get):
        x = noise((3, 4, 5), "complex64")
        for axes in [None, 0, (-1, 1), [2, 2]]:
            found = get(getattr(ptxfft, name)(put(x), axes))
            np.testing.assert_array_equal(found, getattr(scipy.fft, name)(x, axes), strict=True)

    def test_of_numpy_arrays_and_lists(self, name):
        self.check(name, np.asarray, lambda y: y)
        assert list(getattr(ptxfft, name)([1, 2, 3])) == list(getattr(np.fft, name)([1, 2, 3]))

    def test_of_tensors(self, name):
        torch = pytest.importorskip("torch")
        self.check(name, torch.from_numpy, torch.Tensor.numpy)

    def test_on_a_card(self, name, gpu):
        self.check(name, gpu.put, gpu.get)


def test_an_update_of_a_slice_may_make_the_slice_twice():
    """Python 3.12 compiles ``y[1:3] *= 2`` so."""

    def doubled(x):
        y = x + 1
        part = y[slice(1, 3)]
        part *= 2
        y[slice(1, 3)] = part
        return y

    assert ptxfft.fuse(doubled)(np.zeros(4)).tolist() == [1, 2, 2, 1]
