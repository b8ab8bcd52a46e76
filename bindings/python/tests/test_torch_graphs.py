"""Our operator under torch.func, torch.compile, torch.export and whatever else records it."""

import gc
import io
import weakref
from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest
from checks import run_python
from torch_checks import IGNORING_WARNINGS, assert_near, gradients, leaf, tensor, torch

import ptxfft
import ptxfft.torch as ours
from ptxfft import signal

pytestmark = IGNORING_WARNINGS


@ptxfft.fuse
def blurred(x, gain, power=2):
    return abs(ptxfft.ifft(ptxfft.fft(x) * np.exp(1j * gain * x[..., ::-1]))) ** power


def blurred_by_torch(x, gain, power=2):
    return torch.fft.ifft(torch.fft.fft(x) * torch.exp(1j * gain * x.flip(-1))).abs() ** power


def round_trip(stft, istft):
    def run(x):
        window = torch.hann_window(8, dtype=x.dtype, device=x.device)
        return istft(stft(x, 8, window=window, return_complex=True) ** 2, 8, window=window)

    return run


# Each takes rows of 12 values. The second is PyTorch's own.
CALLS = {
    "rfft": (
        lambda x: ptxfft.rfft(x, 16, norm="ortho"),
        lambda x: torch.fft.rfft(x, 16, norm="ortho"),
    ),
    "irfft2": (lambda x: ours.irfft2(x * (1 + 2j)), lambda x: torch.fft.irfft2(x * (1 + 2j))),
    "a shift": (lambda x: ours.fftshift(ours.fft(x), -1), lambda x: torch.fft.fft(x).roll(6, -1)),
    "a convolution": (
        lambda x: signal.fftconvolve(x, x[:, :5], "circular", -1),
        lambda x: torch.fft.irfft(torch.fft.rfft(x) * torch.fft.rfft(x[:, :5], 12)),
    ),
    "stft and istft": (round_trip(ours.stft, ours.istft), round_trip(torch.stft, torch.istft)),
    "a fused function": (lambda x: blurred(x, 0.3), lambda x: blurred_by_torch(x, 0.3)),
}
every_call = pytest.mark.parametrize(("call", "reference"), CALLS.values(), ids=CALLS)


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def where(request):
    request.getfixturevalue("card" if request.param == "cuda" else "cpu")
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    torch.compiler.reset()
    return request.param


def module_of(call):
    return type("Module", (torch.nn.Module,), {"forward": lambda _, x: call(x)})()


def counting():
    from torch._dynamo.testing import CompileCounterWithBackend

    return CompileCounterWithBackend("aot_eager")


class Recording(torch.utils._python_dispatch.TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        if function is torch.ops.ptxfft.program.default:
            self.calls.append(args)
        return function(*args, **kwargs or {})


@every_call
def test_the_operator_and_its_adjoint_pass_opcheck(place, call, reference):
    x = leaf((3, 12), place=place)
    with Recording() as recording:
        found = gradients(call, x)
    assert_near(found, gradients(reference, x))
    assert len(recording.calls) >= 2
    for text, tensors, *rest in recording.calls:
        tensors = [x.detach().clone().requires_grad_() for x in tensors]
        torch.library.opcheck(torch.ops.ptxfft.program.default, (text, tensors, *rest))


@every_call
def test_the_transforms_of_torch_func(where, call, reference):
    x, stack = tensor((2, 12), place=where), tensor((2, 3, 12), seed=1, place=where)
    assert_near(torch.vmap(call, 1)(stack), torch.stack([reference(x) for x in stack.unbind(1)]))
    assert_near(torch.func.functionalize(call)(x), reference(x))
    assert_near(
        torch.func.jvp(call, (x,), (x.cos(),))[1],
        torch.autograd.functional.jvp(reference, x, x.cos())[1],
    )
    assert_near(torch.func.vjp(call, x)[1](call(x)), torch.func.vjp(reference, x)[1](call(x)))
    loss, expected = (lambda x, f=f: f(x).abs().square().sum() for f in (call, reference))
    each = torch.stack([torch.func.grad(expected)(x) for x in stack.unbind(1)])
    assert_near(torch.vmap(torch.func.grad(loss), 1)(stack), each)
    assert_near(torch.func.hessian(loss)(x), torch.autograd.functional.hessian(expected, x), 1e-13)


def test_vmap_may_leave_an_argument_unmapped_and_nest(place):
    fused = ptxfft.fuse(lambda x, y: (ptxfft.fft(x * y), y.sum()))
    x, y = tensor((2, 3, 4), place=place), tensor((5, 6, 4), seed=1, place=place)
    found = torch.vmap(torch.vmap(fused, (1, None)), (None, 0))(x[:, :, None].expand(2, 3, 6, 4), y)
    assert_near(found[0], torch.fft.fft(x.permute(1, 0, 2)[:, :, None] * y[:, None, None]))
    assert_near(found[1], y.sum((1, 2))[:, None].expand(5, 3))


@every_call
def test_a_whole_graph_compiles_once_for_any_batch(where, call, reference):
    counter = counting()
    compiled = torch.compile(lambda x: call(x.sin()) * 2, backend=counter, fullgraph=True)
    for batch in (3, 5, 2, 9):
        x = leaf((batch, 12), seed=batch, place=where)
        assert_near(gradients(compiled, x), gradients(lambda x: reference(x.sin()) * 2, x))
    assert counter.frame_count == 2


def test_a_transform_compiles_once_for_any_length(where):
    def convolved(fft, x):
        return fft.irfft(fft.rfft(x, 2 * x.shape[-1]) ** 2)

    counter = counting()
    compiled = torch.compile(convolved, backend=counter, fullgraph=True, dynamic=True)
    for length in (6, 7, 10):
        x = leaf((3, length), place=where)
        assert_near(gradients(compiled, ours, x), gradients(convolved, torch.fft, x))
    assert counter.frame_count == 1


def test_inductor_compiles_around_the_operator(where):
    def loss(blur, x):
        return (blur(x.T * 2, 0.3) - 1).square().sum()

    compiled = torch.compile(loss, fullgraph=True, dynamic=True)
    for batch in (3, 4):
        x = leaf((12, batch), place=where)
        assert_near(gradients(compiled, blurred, x), gradients(loss, blurred_by_torch, x), 1e-13)


SCALE = 2.0
Pair = namedtuple("Pair", "first second")


class Layer(torch.nn.Module):
    def __init__(self, seed, where):
        super().__init__()
        self.gain, self.power = torch.nn.Parameter(tensor((12,), seed=seed, place=where)), 2

    def plain(self, fft, x):
        return abs(fft.fft(self.gain * x)) ** self.power * SCALE

    @ptxfft.fuse
    def forward(self, x):
        return self.plain(ptxfft, x)


def test_a_compiled_function_follows_what_it_captures(where, monkeypatch):
    layers = torch.nn.Sequential(Layer(1, where), Layer(2, where))
    compiled = torch.compile(lambda x: layers(x), backend="aot_eager", fullgraph=True)

    def check(batch):
        x, gains = tensor((batch, 12), place=where), list(layers.parameters())
        expected = gradients(
            lambda *_: layers[1].plain(torch.fft, layers[0].plain(torch.fft, x)), *gains
        )
        assert_near(gradients(lambda *_: compiled(x), *gains), expected, 1e-13)

    check(3)
    check(4)
    layers[0].gain = torch.nn.Parameter(layers[0].gain / 2)
    check(5)
    layers[1].power = 4
    check(5)
    monkeypatch.setitem(globals(), "SCALE", 0.5)
    check(6)


def test_a_compiled_function_takes_and_gives_containers(where):
    fused = ptxfft.fuse(lambda pair, *, by: (ptxfft.fft(pair[0] * by["gain"]), [pair[1].sum(0)]))
    call = lambda x, gain: fused([x, x + 1], by={"gain": gain})  # noqa: E731
    compiled = torch.compile(call, backend="aot_eager", fullgraph=True)
    for batch, gain in [(2, 0.5), (3, 0.5), (4, 1.5), (5, 2.5)]:
        x = tensor((batch, 4), place=where)
        assert_near(compiled(x, gain), call(x, gain))


def test_a_compiled_function_gives_dicts_and_constants(where):
    fused = ptxfft.fuse(lambda x: {"pair": Pair(2 * x, None), "name": "a", "batch": len(x)})
    compiled = torch.compile(lambda x: fused(x), backend="aot_eager", fullgraph=True, dynamic=True)
    for batch in (3, 5):
        found = compiled(x := tensor((batch, 4), place=where))
        assert_near(found["pair"].first, 2 * x)
        assert (found["pair"].second, found["name"], found["batch"]) == (None, "a", batch)


def test_a_fused_function_sees_what_the_compiled_code_has_assigned(where, monkeypatch):
    layer, x, cell = Layer(1, where), tensor((3, 12), place=where), 1.0
    table = {"gain": 1.0}
    monkeypatch.setitem(globals(), "SCALE", SCALE)
    fused = ptxfft.fuse(lambda x: x * cell * table["gain"])

    def an_attribute(gain):
        layer.power = 4
        return layer(x * gain)

    def a_global(gain):
        global SCALE
        SCALE = 3.0
        return layer(x * gain)

    def a_cell(gain):
        nonlocal cell
        cell = gain.detach() + 1
        return fused(x * gain)

    def an_item(gain):
        table["gain"] = gain.detach() + 2
        return fused(x * gain)

    def a_parameter(gain):
        return torch.func.functional_call(layer, {"gain": gain}, (x,))

    def a_new_function(gain):
        double = 2 * gain
        return ptxfft.fuse(lambda x, a: x * double * a)(x, 3.0)

    for function in (an_attribute, a_global, a_cell, an_item, a_parameter, a_new_function):
        torch.compiler.reset()
        gain = leaf((12,), seed=2, place=where)
        found = gradients(torch.compile(function, backend="aot_eager"), gain)
        assert_near(found, gradients(function, gain))


def test_other_assignments_leave_the_graph_whole(where):
    layer, x = Layer(1, where), tensor((3, 12), place=where)
    layer.register_buffer("total", torch.zeros_like(x))

    def step(x):
        layer.last, layer.total = x, layer.total + x
        return layer(x)

    assert_near(torch.compile(step, backend="aot_eager", fullgraph=True)(x), layer(x))


def test_closures_that_agree_in_one_call_are_told_apart(where):
    functions = {n: ptxfft.fuse(lambda x, n=n: x[:n].sum(0)) for n in (5, 7)}
    graphs = {
        n: torch.compile(lambda x, f=f: f(x), backend="aot_eager", fullgraph=True, dynamic=True)
        for n, f in functions.items()
    }
    for batch in (3, 9):
        for n, graph in graphs.items():
            assert_near(graph(x := tensor((batch, 4), place=where)), x[:n].sum(0))


def test_a_module_is_freed_after_training(where):
    layer = Layer(1, where)
    layer.power = 6
    layer(tensor((3, 12), place=where)).sum().backward()
    gain = weakref.ref(layer.gain)
    del layer
    gc.collect()
    assert gain() is None


def test_a_function_that_looks_at_its_batch_is_right_for_each(where):
    functions = [
        lambda x, a: x * (a / len(x)),
        lambda x, a: x if len(x) < 5 else -x,
        lambda x, a: x[1:],
    ]
    for function in functions:
        fused = ptxfft.fuse(function)
        torch.compiler.reset()
        compiled = torch.compile(
            lambda x, f=fused: f(x, 0.5), backend="aot_eager", fullgraph=True, dynamic=True
        )
        for batch in (2, 3, 7):
            x = leaf((batch, 4), place=where)
            assert_near(gradients(compiled, x), gradients(function, x, 0.5))


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
@pytest.mark.parametrize("lengths", [(20, 30, 5), (5, 6, 40)])
def test_a_slice_may_reach_past_some_lengths_and_not_others(where, backend, lengths):
    fused = ptxfft.fuse(lambda x: abs(ptxfft.fft(x))[:, :15])

    def mean(x):
        return (y := fused(x)).sum(1) / y.shape[1]

    compiled = torch.compile(mean, backend=backend, fullgraph=True)
    for length in lengths:
        assert_near(compiled(x := tensor((2, length), place=where)), mean(x))


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_a_result_that_the_graph_does_not_expect_is_an_error(where, backend):
    fused = ptxfft.fuse(lambda x: ptxfft.fft(x, min(x.shape[1], 30)))
    compiled = torch.compile(lambda x: fused(x), backend=backend, fullgraph=True, dynamic=True)
    for length in (5, 9):
        assert_near(compiled(x := tensor((2, length), place=where)), torch.fft.fft(x))
    with pytest.raises(RuntimeError, match="dynamic=False"):
        compiled(tensor((2, 40), place=where))


def test_a_fast_length_compiles_without_a_warning(where, recwarn):
    padded = lambda x: ours.rfft(x, ptxfft.next_fast_len(len(x), True))  # noqa: E731
    compiled = torch.compile(padded, backend="eager", fullgraph=True)
    assert len(compiled(tensor((11,), place=where))) == 7
    assert not [it for it in recwarn if "lru_cache" in str(it.message)]


def test_a_refusal_names_our_function_and_not_the_compilers_wrapper(cpu):
    torch.compiler.reset()
    with pytest.raises(ptxfft.TraceError, match=r"which calls ptxfft\.signal\.hilbert"):
        ptxfft.fuse(lambda x: ptxfft.signal.hilbert(x))(np.ones(8))


def test_out_is_written_in_a_compiled_function(where):
    x = tensor((3, 8), "complex128", place=where)
    for fft in (ptxfft.fft, ours.fft):
        out = torch.empty_like(x)
        torch.compile(lambda x, y, f=fft: f(x, out=y), backend="aot_eager", fullgraph=True)(x, out)
        assert_near(out, torch.fft.fft(x))


@every_call
@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_graph_takes_any_batch_and_has_gradients(where, call, reference, strict):
    shapes = [{0: torch.export.Dim("batch", min=2, max=1000)}]
    exported = torch.export.export(
        module_of(call), (tensor((3, 12), place=where),), None, dynamic_shapes=shapes, strict=strict
    )
    torch.export.save(exported, file := io.BytesIO())
    loaded = torch.export.load(file)
    assert "ptxfft.program" in loaded.graph_module.code
    x = leaf((5, 12), seed=1, place=where)
    for graph in (loaded, loaded.run_decompositions()):
        assert_near(gradients(graph.module(), x), gradients(reference, x))


@pytest.mark.parametrize("changed", ["a global float", "an attribute"])
def test_an_exported_module_keeps_its_parameters(where, monkeypatch, changed):
    class Fresh(Layer):
        # A float that another test has changed would be an argument of the shared traces.
        forward = ptxfft.fuse(Layer.forward.__wrapped__)

    layer, x = Fresh(1, where), tensor((3, 12), place=where)
    shapes = [{0: torch.export.Dim.AUTO}]
    graph = torch.export.export(torch.nn.Sequential(layer), (x,), dynamic_shapes=shapes).module()
    with torch.no_grad():
        next(graph.parameters()).mul_(2)
    assert_near(graph(x[:2]), layer.plain(torch.fft, x[:2]))
    if changed == "an attribute":
        layer.power = 3
    else:
        monkeypatch.setitem(globals(), "SCALE", 0.5)
    with pytest.raises(RuntimeError, match="has changed since its graph was made"):
        graph(x.repeat(2, 1))


def test_a_graph_serves_new_batches_after_a_captured_float_has_changed_and_returned(where):
    x, gain = leaf((3, 4), place=where), 2.0
    fused = ptxfft.fuse(lambda x: gain * x)
    for gain in (2.0, 3.0, 2.0):
        assert_near(fused(x), gain * x)
    shapes = {"x": {0: torch.export.Dim.AUTO}}
    graph = torch.export.export(module_of(fused), (x,), dynamic_shapes=shapes).module()
    assert_near(graph(x[:2]), 2 * x[:2])


def test_an_exported_graph_loads_in_another_process(cpu, tmp_path):
    call = lambda x: ours.dct(blurred(x, 0.3, power=4))  # noqa: E731
    torch.export.save(torch.export.export(module_of(call), (torch.ones(2, 5),)), tmp_path / "a.pt2")
    printed = run_python(
        f"""
        import sys, torch, ptxfft.torch
        graph, x = torch.export.load({str(tmp_path / "a.pt2")!r}).module(), torch.eye(2, 5)
        try:
            graph(x)
        except RuntimeError as error:
            print(error)
        sys.path.append({str(Path(__file__).parent)!r})
        import {__name__}
        print(graph(x).tolist())
        """,
        PTXFFT_DEVICE="cpu",
    )
    assert "blurred; import that first" in printed
    assert str(call(torch.eye(2, 5)).tolist()) in printed


@every_call
def test_other_ways_to_record(where, call, reference):
    from torch.fx.experimental.proxy_tensor import make_fx
    from torch.utils.checkpoint import checkpoint

    first, x = tensor((3, 12), seed=1, place=where), leaf((3, 12), place=where)
    expected = gradients(reference, x)
    for graph in [
        make_fx(lambda x: call(x))(first),
        make_fx(lambda x: call(x), tracing_mode="symbolic")(first),
        lambda x: checkpoint(call, x, use_reentrant=False),
    ]:
        assert_near(gradients(graph, x), expected)
    meta = call(x.to("meta"))
    assert (meta.is_meta, meta.shape, meta.dtype) == (True, expected[0].shape, expected[0].dtype)


def test_a_training_step_runs_in_a_cuda_graph(card):
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    layer, weights = Layer(1, "cuda"), torch.hann_window(8, dtype=torch.float64, device="cuda")

    def step(fft, stft, istft, x):
        spectra = stft(
            layer(x) if fft is ours else layer.plain(fft, x), 8, window=weights, return_complex=True
        )
        return fft.rfft(istft(spectra, 8, window=weights)).abs()

    class Step(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = layer

        def forward(self, x):
            return step(ours, ours.stft, ours.istft, x)

    graphed = torch.cuda.make_graphed_callables(Step(), (leaf((3, 12), place="cuda"),))
    overhead = torch.compile(Step(), mode="reduce-overhead", fullgraph=True)
    for seed in range(4):
        inputs = leaf((3, 12), seed=seed, place="cuda"), layer.gain
        expected = gradients(lambda x, _: step(torch.fft, torch.stft, torch.istft, x), *inputs)
        for run in (graphed, overhead):
            assert_near(gradients(lambda x, _, run=run: run(x), *inputs), expected, 1e-13)
