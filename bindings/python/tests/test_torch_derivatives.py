"""The derivatives of transforms, convolutions and fused functions."""

import random

import numpy as np
import pytest
import scipy
from checks import NAMES, TRIGONOMETRIC
from random_functions import RandomFunction
from torch_checks import (
    IGNORING_WARNINGS,
    assert_near,
    check_derivatives,
    gradients,
    leaf,
    tensor,
    torch,
)

import ptxfft
from ptxfft import signal
from ptxfft._native import UFUNCS
from ptxfft._operators.operation import Operation

pytestmark = IGNORING_WARNINGS
NORMS = [None, "ortho", "forward"]


def random_arguments(name, rng):
    """Each length cuts the array, fits it or pads it."""
    options = {"norm": rng.choice(NORMS)}
    if name in TRIGONOMETRIC:
        options |= {"type": rng.randint(1, 4), "orthogonalize": rng.choice([None, True, False])}
    if name[-1] not in "2n":
        return options | {"n": rng.choice([None, 2, 3, 4, 7, 8]), "axis": rng.randrange(-3, 3)}
    axes = rng.sample(range(3), 2 if name[-1] == "2" else rng.randint(1, 3))
    s = rng.choice([None, [rng.choice([2, 3, 4, 7]) for _ in axes]])
    return options | {"s": s, "axes": axes}


@pytest.mark.parametrize("name", NAMES)
def test_a_transform_has_every_derivative(place, name):
    rng, function = random.Random(name), getattr(ptxfft, name)
    takes_reals = name.startswith(("rfft", "ihfft"))
    for dtype in ["float64", "float64" if takes_reals else "complex128"] * (1 + (place == "cpu")):
        options = random_arguments(name, rng)
        x = leaf((3, 4, 5), dtype, place=place)
        check_derivatives(lambda x, options=options: function(x, **options), x)


@pytest.mark.parametrize(
    "name", ["fft", "rfft", "irfft", "hfft", "ihfft", "dct", "idct", "dst", "idst"]
)
def test_the_adjoint_of_a_short_line_is_the_transposed_matrix(cpu, name):
    kinds = [{}]
    if name in TRIGONOMETRIC:
        kinds = [{"type": t, "orthogonalize": o} for t in (1, 2, 3, 4) for o in (None, True, False)]
    x = leaf((4,), "complex128" if name in ("fft", "irfft", "hfft") else "float64")
    for options in (
        kind | {"n": n, "norm": norm} for kind in kinds for n in (1, 2, 5) for norm in NORMS
    ):
        if not (options["n"] == 1 and options.get("type") == 1 and "dct" in name):
            assert torch.autograd.gradcheck(lambda x, o=options: getattr(ptxfft, name)(x, **o), x)


@pytest.mark.parametrize("name", ["fftconvolve", "oaconvolve", "correlate", "convolve"])
@pytest.mark.parametrize("mode", ["full", "same", "valid", "circular"])
def test_a_convolution_has_every_derivative(place, name, mode):
    if (name, mode) == ("convolve", "circular"):
        mode = "same"
    shapes = [((9,), (4,)), ((3, 6), (1, 3)), ((4, 5), (3, 2)), ((5,), (1,))]
    shapes += [] if mode == "circular" else [((3,), (6,)), ((1, 2), (2, 5)), ((), ())]
    rng = random.Random(name + mode)
    for first, second in shapes if place == "cpu" else rng.sample(shapes, 2):
        dtypes = [rng.choice(["float64", "complex128"]) for _ in range(2)]
        options = {"axes": -1} if len(first) == 2 and 1 in second and name[0] != "c" else {}
        check_derivatives(
            lambda x, y, options=options: getattr(signal, name)(x, y, mode, **options),
            leaf(first, dtypes[0], 1, place),
            leaf(second, dtypes[1], 2, place),
        )


def test_taps_that_are_no_tensor_leave_the_signal_its_derivatives(place):
    x, taps = leaf((2, 9), place=place), np.array([1.0, -2.0, 4.0])
    check_derivatives(lambda x: signal.fftconvolve(x, [taps], "same"), x)
    check_derivatives(lambda x: signal.convolve(x, [taps]), x)
    check_derivatives(signal.Filter(taps, "valid", operation="correlate"), x)


REALS = [
    "arcsin",
    "arccos",
    "arctan",
    "fabs",
    "floor",
    "ceil",
    "trunc",
    "rint",
    "deg2rad",
    "rad2deg",
]
PAIRS_OF_REALS = ["minimum", "maximum", "hypot", "arctan2", "remainder", "floor_divide"]
PAIRS = ["add", "subtract", "multiply", "divide", "power"]
TRUTHS = ("less", "greater", "equal", "not_equal", "is", "logical", "bitwise", "invert")
MAPS = sorted(name for name in UFUNCS - {"clip", "where"} if not name.startswith(TRUTHS))


@pytest.mark.parametrize("name", MAPS)
def test_a_map_has_every_derivative(place, name):
    function, count = getattr(np, name), 1 + (name in PAIRS + PAIRS_OF_REALS)
    fused = ptxfft.fuse(lambda *arrays: function(*arrays) * arrays[0])
    kinds = [["float64"] * count]
    if name not in REALS + PAIRS_OF_REALS:
        kinds += [["complex128"] * count, ["complex128", "float64"], ["float64", "complex128"]][
            : 2 * count - 1
        ]
    for dtypes in kinds if place == "cpu" else kinds[-1:]:
        arrays = [tensor((2, 5)[n:], dtype, n, place) for n, dtype in enumerate(dtypes)]
        if name in ("log", "log2", "log10", "sqrt", "power"):
            arrays = [x if x.is_complex() else x.abs() for x in arrays]
        check_derivatives(fused, *[(x / 4).requires_grad_() for x in arrays])


FUNCTIONS = {
    "slices": lambda x, y: x[::-1, 1::2, 4:0:-3] * y[1:4:2] + x[0, 2, ::3],
    "a pad, a roll and a flip": lambda x, y: np.roll(np.pad(np.flip(x * y), 1), (2, -1), (0, 2)),
    "reshapes": lambda x, y: (x * y).transpose(2, 0, 1).reshape(10, 6)[:, None] ** 2,
    "joins": lambda x, y: np.concatenate([x, np.broadcast_to(y, (1, 4, 5))]) * np.stack([y] * 4),
    "sums": lambda x, y: x.sum(0) * y.mean() + (x * y).mean((0, 2), keepdims=True),
    "extremes": lambda x, y: abs(ptxfft.fft(x)).max(-1) * y.min() + x.real.min(2),
    "moments": lambda x, y: x.std(1) * np.linalg.norm(y) + np.vdot(x, x * y),
    "choices": lambda x, y: np.where(x.real > 0, x, y) * np.clip(y, -0.5, 0.5),
    "conversions": lambda x, y: x * y.astype(complex) + (9 * y).astype(np.int8) * (y > 0),
    "several results": lambda x, y: (x, x * y, y.argmax(), ptxfft.rfft(y), np.ones(3)),
    "a propagation": lambda x, y: abs(ptxfft.ifft2(ptxfft.fft2(x) * np.exp(1j * y))) ** 2,
    "a gated convolution": lambda x, y: (
        x.real * ptxfft.irfft(ptxfft.rfft(x.imag, 10) * ptxfft.rfft(y, 10))[..., :5]
    ),
    "nothing": lambda x, y: np.concatenate([x[:0], x]).sum(0) * y + x[:, :0].sum(),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_fused_function_has_every_derivative(place, name):
    x, y = leaf((3, 4, 5), "complex128", 1, place), leaf((5,), "float64", 2, place)
    check_derivatives(ptxfft.fuse(FUNCTIONS[name]), x, y)


def test_an_assignment_has_every_derivative(place):
    @ptxfft.fuse
    def masked(x, gain):
        spectrum = ptxfft.rfft(x)
        spectrum[1:3] *= gain * x[0]
        spectrum[4] = 0
        return ptxfft.irfft(spectrum)

    check_derivatives(lambda x: masked(x, 0.3), leaf((8,), place=place))


def test_where_there_is_no_derivative_the_choice_is_pytorchs(place):
    pairs = [
        (lambda x: abs(x), torch.abs),
        (lambda x: abs(x * (1 + 1j)), lambda x: (x * (1 + 1j)).abs()),
        (lambda x: np.angle(x * (x + 1j)), lambda x: (x * (x + 1j)).angle()),
        (lambda x: np.maximum(x, x[::-1]), lambda x: torch.maximum(x, x.flip(0))),
        (lambda x: x.max(), torch.amax),
        (lambda x: x ** x[::-1], lambda x: x ** x.flip(0)),
        (lambda x: np.arctan2(x, x[::-1]), lambda x: torch.atan2(x, x.flip(0))),
    ]
    x = torch.tensor([2.0, 0, 1, 0, 3, 0, 3, 0, 2], device=place, requires_grad=True)
    for ours, theirs in pairs:
        assert_near(gradients(ptxfft.fuse(ours), x), gradients(theirs, x))


def gated(xp, fft, k, v, q, taps):
    length = k.shape[-1]
    mixed = fft.irfft(fft.rfft(xp(k) * xp(v), 2 * length) * fft.rfft(taps, 2 * length))
    return xp(q) * mixed[..., :length]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_a_gradient_has_the_dtype_of_its_tensor(place, dtype):
    fused = ptxfft.fuse(
        lambda *x: gated(lambda x: x.astype("float32"), ptxfft, *x).astype(x[0].dtype)
    )
    arrays = [tensor((2, 3, 40), "float32", n, place).to(dtype).requires_grad_() for n in range(3)]
    arrays.append(leaf((3, 40), "float32", 3, place))
    expected = gradients(lambda *x: gated(torch.Tensor.float, torch.fft, *x).to(dtype), *arrays)
    assert_near(gradients(fused, *arrays), expected, max(torch.finfo(dtype).eps, 2e-6))


def steps(fft, exp):
    def run(field, phases):
        for phase in phases:
            field = fft.ifft(fft.fft(field * exp(1j * phase)) * phase)
        return abs(field) ** 2

    return run


def test_a_long_loop_keeps_its_transforms_and_a_linear_function_nothing(cpu):
    def saved(function, *inputs):
        tensors = []
        with torch.autograd.graph.saved_tensors_hooks(
            lambda x: tensors.append(x) or x, lambda x: x
        ):
            function(*inputs)
        return [x for x in tensors if not any(x is given for given in inputs)], len(tensors)

    field, phases = leaf((512, 2048), "complex64"), leaf((3, 2048), "float32", 1)
    fused = ptxfft.fuse(steps(ptxfft, np.exp))
    assert saved(fused, field, phases)[0]
    expected = gradients(steps(torch.fft, torch.exp), field, phases)
    assert_near(gradients(fused, field, phases), expected, 1e-5)
    assert (
        saved(ptxfft.fft, field)[1]
        == saved(ptxfft.fuse(lambda x: 2 * ptxfft.fft(x)), field)[1]
        == 0
    )
    assert saved(ptxfft.fuse(lambda x: abs(ptxfft.fft(x)) ** 2), field) == ([], 1)


def test_kept_values_give_the_same_derivatives(place, monkeypatch):
    """Small arrays would keep nothing."""
    saving = Operation.saving

    class Keeping:
        def __init__(self, function):
            self.function = function

        def __getattr__(self, name):
            return getattr(self.function, name)

        def worth_keeping(self, *_):
            return [
                step
                for step in range(1, 12)
                if self.function.keeping([step]).results[-1][0] == [2, 6]
            ]

    def keeping_all(operation, *arguments):
        operation.traced = operation.traced._replace(function=Keeping(operation.traced.function))
        return saving(operation, *arguments)

    monkeypatch.setattr(Operation, "saving", keeping_all)
    field, phases = leaf((2, 6), "complex128", place=place), leaf((2, 6), seed=1, place=place)
    check_derivatives(ptxfft.fuse(steps(ptxfft, np.exp)), field, phases)


def test_parameters_that_a_function_captures_get_gradients(place):
    class Layer(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.gain = torch.nn.Parameter(tensor((8,), place=place))

        @ptxfft.fuse
        def forward(self, x):
            return abs(ptxfft.fft(self.gain * x)) ** 2

    layer, x = Layer(), tensor((3, 8), seed=1, place=place)
    with torch.no_grad():
        layer(x)
    for _ in range(2):
        expected = torch.autograd.grad((torch.fft.fft(layer.gain * x).abs() ** 4).sum(), layer.gain)
        assert_near(torch.autograd.grad((layer(x) ** 2).sum(), layer.gain), expected)
        layer.gain = torch.nn.Parameter(2 * layer.gain)


def test_views_and_lazy_conjugates_get_their_gradients(place):
    fused = ptxfft.fuse(lambda x, y: ptxfft.ifft(x * y))
    views = lambda x: (x.T.conj()[::2], x.conj().imag[:, 0].expand(3, 4))  # noqa: E731
    x = leaf((4, 6), "complex128", place=place)
    expected = gradients(lambda x: torch.fft.ifft(views(x)[0] * views(x)[1]).conj().T, x)
    assert_near(gradients(lambda x: fused(*views(x)).conj().T, x), expected)


def test_a_result_may_be_changed_in_place_and_an_input_may_not(place):
    x = leaf((8,), place=place)
    assert_near(
        gradients(lambda x: ptxfft.fft(x).mul_(3), x), gradients(lambda x: 3 * torch.fft.fft(x), x)
    )
    y = x * 1
    power = ptxfft.fuse(lambda x: abs(ptxfft.fft(x)) ** 2)(y)
    y += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        power.sum().backward()


def test_a_float_argument_is_that_of_the_forward_pass(place):
    fused, x = ptxfft.fuse(lambda x, a: np.sin(2 * a * x)), leaf((5,), place=place)
    results = [fused(x, a) for a in (0.5, 1.5)]
    for a, y in zip((0.5, 1.5), results, strict=True):
        assert_near(torch.autograd.grad(y.sum(), x)[0], 2 * a * torch.cos(2 * a * x))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("call", [signal.fftconvolve, signal.correlate])
def test_a_convolution_of_halves_has_gradients(place, call, dtype):
    halves = [tensor((n,), seed=n, place=place).to(dtype).requires_grad_() for n in (9, 4)]
    y, *found = gradients(call, *halves)
    assert_near(y, call(*(x.detach() for x in halves)))
    assert call(*(x.to("meta") for x in halves)).dtype == y.dtype
    _, *expected = gradients(call, *(x.float() for x in halves))
    assert_near(found, [x.to(dtype) for x in expected], 2 * torch.finfo(dtype).eps)


def in_doubles(random_function):
    """As a function of its arrays, and those in double precision and moved off the kinks."""
    names = {"np": np, "scipy": scipy, "F": ptxfft}
    exec(random_function.source, names)
    fused, given = ptxfft.fuse(names["function"]), [x.value for x in random_function.arguments]
    arrays = [x for x in given if type(x) is np.ndarray]
    # A finite difference would vanish beside a large integer.
    arrays = [torch.tensor(np.array(x % 3 if x.dtype.kind in "iu" else x)) for x in arrays]
    inputs = tuple(
        (x + tensor(x.shape, "complex128" if x.is_complex() else "float64", n) / 20)
        for n, x in enumerate(arrays)
    )

    def function(*tensors):
        results = fused(*tensors, *given[len(tensors) :])
        return tuple(y for y in results if y.is_floating_point() or y.is_complex())

    return function, tuple(x.requires_grad_() for x in inputs)


@pytest.mark.parametrize(("device", "seeds"), [("cpu", range(60)), ("sim", range(60, 80))])
def test_random_functions_have_the_derivatives_of_their_differences(device, seeds):
    # A conversion rounds, and so hides a small difference.
    functions = [it for it in map(RandomFunction, seeds) if "astype" not in it.source]
    with ptxfft.device(device):
        for each in functions:
            function, inputs = in_doubles(each)
            torch.manual_seed(0)
            options = {"fast_mode": True, "check_forward_ad": True, "raise_exception": False}
            if function(*inputs):
                assert torch.autograd.gradcheck(function, inputs, **options), each.source
