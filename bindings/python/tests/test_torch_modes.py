"""Every mode of PyTorch gives the right result or an error, whichever argument has the tensor."""

from collections import deque

import numpy as np
import pytest
from checks import assert_close, noise

import ptxfft
from ptxfft import signal

torch = pytest.importorskip("torch")
forward_ad = torch.autograd.forward_ad

pytestmark = [
    pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning"),
    pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::torch.jit.TracerWarning"),
]

LINE = noise(64, seed=1)
OPERATORS = {
    "fft": ptxfft.fft,
    "ihfft": ptxfft.ihfft,
    "a cut dct": lambda x: ptxfft.dct(x, n=8),
    "a fused function": ptxfft.fuse(lambda x: ptxfft.fft(2 * x)),
    "a signal": lambda x: signal.fftconvolve(x, LINE[:5]),
    "a filter": lambda x: signal.oaconvolve(LINE, x),
    "a correlation": lambda x: signal.correlate(x, x),
    "a Filter's signal": lambda x: signal.Filter(LINE[:5])(x),
}
OTHERS = {
    "a phase correlation": lambda x: signal.phase_correlate(x, x),
    "an analytic signal": signal.hilbert,
    "welch": lambda x: signal.welch(x, nperseg=8)[1],
    "a spectrogram": lambda x: signal.spectrogram(x, nperseg=8, detrend="linear")[2],
    "channels": lambda x: signal.channelize(x, 2, taps=[1, 2])[2],
}
CALLS = OPERATORS | OTHERS
# These give NumPy arrays. A list or a window on a card would be refused in any mode.
SETTINGS = {
    "a list": lambda x: ptxfft.fft([[x.cpu()]] * 2),
    "a deque": lambda x: ptxfft.fft(deque([x.cpu()] * 2)),
    "a Filter's taps": lambda x: signal.Filter(x)(LINE),
    "a window": lambda x: signal.welch(LINE, window=x.cpu())[1],
    "a window's parameter": lambda x: signal.welch(LINE, 1, ("kaiser", x.cpu()[0].abs()), 8)[1],
    "a rate": lambda x: signal.welch(LINE, x[0].abs(), nperseg=8)[1],
    "a bank's taps": lambda x: signal.channelize(LINE, 2, taps=x)[2],
}


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def x(request):
    request.getfixturevalue("card" if request.param == "cuda" else "cpu")
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return torch.from_numpy(noise(16)).to(request.param)


def module_of(call):
    return type("Module", (torch.nn.Module,), {"forward": lambda _, x: call(x)})()


def with_tangent(call, x):
    with forward_ad.dual_level(), torch.no_grad():
        call(forward_ad.make_dual(x, torch.ones_like(x)))


def fake(call, x):
    with torch._subclasses.FakeTensorMode() as mode:
        call(mode.from_tensor(x))


def make_fx(**options):
    from torch.fx.experimental.proxy_tensor import make_fx

    return lambda call, x: make_fx(lambda x: call(x), **options)(x)


WATCHING = {
    "a gradient": lambda call, x: call(x.requires_grad_()),
    "a tangent": with_tangent,
    "jit.trace": lambda call, x: torch.jit.trace(module_of(call), x, check_trace=False),
    "func.jvp": lambda call, x: torch.func.jvp(call, (x,), (x,)),
    "func.vjp": lambda call, x: torch.func.vjp(call, x),
    "func.jacfwd": lambda call, x: torch.func.jacfwd(call)(x),
    "func.linearize": lambda call, x: torch.func.linearize(call, x),
    "func.functionalize": lambda call, x: torch.func.functionalize(call)(x),
    "vmap": lambda call, x: torch.vmap(call)(torch.stack([x, x])),
    "make_fx": make_fx(),
    "make_fx before dispatch": make_fx(pre_dispatch=True),
    "export": lambda call, x: torch.export.export(module_of(call), (x,)),
    "fake tensors": fake,
}


@pytest.mark.parametrize("mode", WATCHING)
def test_a_mode_that_would_miss_the_work_is_refused(x, mode):
    for call in (OTHERS | SETTINGS | (OPERATORS if mode == "jit.trace" else {})).values():
        with pytest.raises(RuntimeError, match=r"ptxfft (was given a tensor|computes no)"):
            WATCHING[mode](call, x.clone())


@pytest.mark.parametrize("mode", [mode for mode in WATCHING if mode != "jit.trace"])
def test_an_operator_is_seen_by_every_mode(x, mode):
    for call in OPERATORS.values():
        call(x)
        WATCHING[mode](lambda x, call=call: call(x).real, x.clone())


def test_a_linearized_operator_follows_its_tangent(x):
    for call in OPERATORS.values():
        tangent = torch.func.linearize(call, x)[1](x.cos())
        expected = (call(x + x.cos()) - call(x - x.cos())) / 2
        assert_close(tangent.numpy(force=True), expected.numpy(force=True))


def test_a_tensor_with_no_plain_memory_is_refused(x):
    tensors = [
        x.to_sparse(),
        x[None].to_sparse_csr(),
        torch.nested.nested_tensor([x, x[:3]]),
        torch.nested.nested_tensor([x, x[:3]], layout=torch.jagged),
        torch.masked.masked_tensor(x, x > 0),
        torch.quantize_per_tensor(x.float(), 0.1, 3, torch.qint8),
    ]
    for tensor in tensors:
        for call in [ptxfft.fft, CALLS["a fused function"]]:
            call(x)
            with pytest.raises(TypeError, match="dense tensors"):
                call(tensor)


def test_a_tensor_with_no_values_goes_only_through_an_operator(x):
    zeros = torch._efficientzerotensor(16, device=x.device, dtype=x.dtype)
    for tensor in [x.to("meta"), torch._subclasses.FakeTensorMode().from_tensor(x), zeros]:
        for call in [ptxfft.fft, CALLS["a fused function"]]:
            assert call(tensor).shape == call(x).shape
        with pytest.raises(TypeError, match="dense tensors"):
            signal.hilbert(tensor)
    assert not ptxfft.fft(zeros).any()


def test_tracing_with_proxies_is_refused():
    with pytest.raises((TypeError, RuntimeError, ValueError)):
        torch.fx.symbolic_trace(lambda x: ptxfft.fftn(x))


class Tagged(torch.Tensor):
    pass


def within(context):
    def run(call, x):
        with context(x):
            return call(x)

    return run


TAKEN = {
    "inference": lambda call, x: torch.inference_mode()(lambda: call(x.clone()))(),
    "no_grad": lambda call, x: torch.no_grad()(call)(torch.nn.Parameter(x)),
    "no tangent": within(lambda x: forward_ad.dual_level()),
    "autocast": within(lambda x: torch.autocast(x.device.type)),
    "another default device": within(lambda x: torch.device("meta")),
    "a subclass": lambda call, x: call(x.as_subclass(Tagged)),
    "a lazy negation": lambda call, x: call(torch.complex(x, -x).conj().imag),
}


@pytest.mark.parametrize("mode", TAKEN)
def test_any_other_mode_gives_the_right_result(x, mode):
    for name, call in CALLS.items():
        result = TAKEN[mode](call, x)
        assert (type(result), result.device) == (torch.Tensor, x.device), name
        assert_close(result.numpy(force=True), call(x.numpy(force=True)))


LONG_CALLS = {
    "a copy": lambda x: ptxfft.fftn(x.reshape(1024, -1).T, axes=()),
    "hfft": lambda x: ptxfft.hfft(x.reshape(1024, -1).T),
    "a product": lambda x: signal.fftconvolve(x, x[:1]),
    "a correlation": lambda x: signal.correlate(x, x[:3]),
    "welch": lambda x: signal.welch(x, average="median")[1],
    "a spectrogram": lambda x: signal.spectrogram(x, detrend=lambda each: -each)[2],
    "channels": lambda x: signal.channelize(x, 2, taps=[1, 2])[2],
}
LONG_TENSORS = {
    "integers": lambda x: x.int(),
    "bfloat16": lambda x: x.bfloat16(),
    "conjugated": lambda x: torch.complex(x, x + 1).conj(),
    "negated": lambda x: torch.complex(x, x).conj().imag,
}


@pytest.mark.usefixtures("cpu")
@pytest.mark.parametrize("kind", LONG_TENSORS)
def test_a_long_tensor_of_the_host_gives_what_its_values_give(kind):
    x = LONG_TENSORS[kind](torch.from_numpy(9 * noise(1025 << 10)).float())
    values = (x.float() if kind == "bfloat16" else x).numpy(force=True)
    for name, call in LONG_CALLS.items():
        with torch.inference_mode(), torch.device("meta"):
            result = call(x)
        if name == "a copy":
            assert result.dtype == x.dtype
            result = result.float() if kind == "bfloat16" else result
        np.testing.assert_array_equal(result.numpy(), call(values), name, strict=True)


@pytest.mark.parametrize("name", CALLS)
def test_a_compiled_function_follows_its_input(x, name):
    torch.compiler.reset()
    compiled = torch.compile(lambda x: CALLS[name](x + 1) * 2, backend="aot_eager")
    for values in [x, x.flip(0), torch.cat([x, x * x])]:
        expected = CALLS[name](values.numpy(force=True) + 1) * 2
        assert_close(compiled(values).numpy(force=True), expected)


def test_a_function_of_your_own_can_give_the_derivatives(x):
    class Dct(torch.autograd.Function):
        forward = staticmethod(lambda _, x: ptxfft.dct(x, norm="ortho"))
        jvp = staticmethod(lambda _, tangent: ptxfft.dct(tangent, norm="ortho"))
        backward = staticmethod(lambda _, gradient: ptxfft.idct(gradient, norm="ortho"))

    assert torch.autograd.gradcheck(
        Dct.apply, x.requires_grad_(), check_forward_ad=True, check_undefined_grad=False
    )
    assert np.isclose(Dct.apply(x).norm().item(), x.norm().item())
