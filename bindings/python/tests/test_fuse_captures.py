"""What a fused function takes from outside has its present value, or the call is refused."""

import cProfile
import dataclasses
import gc
import math
import os
import sys
import textwrap
import weakref
from types import ModuleType, SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest
import scipy.fft
from checks import assert_close, noise

import ptxfft

pytestmark = pytest.mark.usefixtures("cpu")

X = noise((2, 8), "complex128")
# It is too large to be compared at each call.
LARGE = (1 << 14,)
PRELUDE = """
import argparse, contextlib, dataclasses, enum, functools, itertools, logging, operator, random
import sys, threading, time, numpy as np, ptxfft
from types import ModuleType, SimpleNamespace
"""


def module_of(source, name="users_module", **names):
    module = ModuleType(name)
    vars(module).update(names)
    exec(PRELUDE + textwrap.dedent(source), vars(module))
    return module


# In each, `f` reads `value`. `put` rebinds it, unless that is a plain global.
PLACES = {
    "a global": "f = lambda x: x * use(value)",
    "a cell": """
        def make(cell):
            def put(new):
                nonlocal cell
                cell = new
            return (lambda x: x * use(cell)), put
        f, put = make(value)
    """,
    "a helper's global": """
        def helper(x): return x * use(value)
        def f(x): return helper(x)
    """,
    "a nested function's global": "f = lambda x: [x * use(value) for _ in range(1)][0]",
    "a recursive helper": """
        def helper(x, n): return helper(x, n - 1) if n else x * use(value)
        def f(x): return helper(x, 2)
    """,
    "a fused helper": """
        helper = ptxfft.fuse(lambda x: x * use(value))
        def f(x): return helper(x)
    """,
    "a decorated helper": """
        @contextlib.contextmanager
        def scope(): yield use(value)
        def f(x):
            with scope() as factor:
                return x * factor
    """,
    "a dispatched helper": """
        helper = functools.singledispatch(lambda n: 1)
        helper.register(int, lambda n: use(value))
        def f(x): return x * helper(1)
    """,
    "a table of helpers": """
        table = {name: lambda x: x * use(value) for name in "ab"}
        def f(x): return table["ab"[x.ndim - 1]](x)
    """,
    "a default": """
        def f(x, gain=value): return x * use(gain)
        def put(new): f.__defaults__ = (new,)
    """,
    "a keyword's default": """
        def f(x, *, gain=value): return x * use(gain)
        def put(new): f.__kwdefaults__["gain"] = new
    """,
    "a partial": """
        f = functools.partial(lambda n, x, gain: n * x * use(gain), 2, gain=value)
        def put(new): f.keywords["gain"] = new
    """,
    "an attribute": """
        config = SimpleNamespace(grid=argparse.Namespace(gain=value))
        def f(x): return x * use(config.grid.gain)
        def put(new): config.grid.gain = new
    """,
    "a new object": """
        config = SimpleNamespace(gain=value)
        def f(x): return x * use(config.gain)
        def put(new): globals()["config"] = SimpleNamespace(gain=new)
    """,
    "an object that is passed on": """
        @dataclasses.dataclass
        class Config: gain: object
        config = Config(value)
        def helper(x, settings): return x * use(settings.gain)
        def f(x): return helper(x, config)
        def put(new): config.gain = new
    """,
    "a computed attribute": """
        class Config: pass
        config, name = Config(), "gain"
        def f(x): return x * use(getattr(config, name))
        def put(new): config.gain = new
        put(value)
    """,
    "a slot": """
        class Config: __slots__ = ("gain",)
        config = Config()
        def f(x): return x * use([config][0].gain)
        def put(new): config.gain = new
        put(value)
    """,
    "a module's attribute": """
        settings = ModuleType("settings")
        def f(x): return x * use(settings.gain)
        def put(new): settings.gain = new
        put(value)
    """,
    "an import in the function": """
        def f(x):
            from users_module import value
            return x * use(value)
    """,
    "a class's attribute": """
        class Config: gain = value
        def f(x): return x * use(Config.gain)
        def put(new): Config.gain = new
    """,
    "a new object's class": """
        class Base:
            def __init__(self): self.gain = value
        class Config(Base):
            def __call__(self, x): return x * use(self.gain)
        def f(x): return Config()(x)
    """,
    "a function's attribute": """
        def f(x): return x * use(f.gain)
        def put(new): f.gain = new
        put(value)
    """,
    "an item": """
        items = {"gains": [value]}
        def f(x): return x * use(items["gains"][0])
        def put(new): items["gains"][0] = new
    """,
    "a computed item": """
        items = {2: [value]}
        def f(x): return x * use(items.get(x.ndim)[x.ndim - 2])
        def put(new): items[2][0] = new
    """,
    "a bound method": """
        class Filter:
            def scale(self, x): return x * use(self.gain)
            def apply(self, x): return self.scale(x)
        f = Filter().apply
        def put(new): f.__self__.gain = new
        put(value)
    """,
    "a property": """
        class Filter:
            gain = property(lambda self: use(value))
            def __call__(self, x): return x * self.gain
        f = Filter()
    """,
    "a base's method": """
        class Base:
            def __call__(self, x): return x * use(self.gain)
        class Filter(Base):
            def __call__(self, x): return super().__call__(x)
        f = Filter()
        def put(new): f.gain = new
        put(value)
    """,
    "an enum's method": """
        class Mode(enum.Enum):
            ONE = 1
            def gain(self): return self.value * use(value)
        def f(x): return x * Mode(1).gain()
    """,
}
USES = {
    "a float": (lambda seed: seed + 0.5, lambda v: 2 * v),
    "a float in a branch": (lambda seed: seed + 0.5, lambda v: math.exp(v) if v > 1 else 3),
    "an int": (lambda seed: seed + 2, lambda v: v),
    "an array": (lambda seed: noise(8, "complex128", seed), lambda v: v.conj()),
    "an array's element": (lambda seed: noise(8, seed=seed), lambda v: float(v[0])),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("place", PLACES)
def test_a_change_is_followed(place, use, monkeypatch):
    make, use = USES[use]
    module = module_of(PLACES[place], value=make(0), use=use)
    monkeypatch.setitem(sys.modules, module.__name__, module)
    put = getattr(module, "put", lambda new: setattr(module, "value", new))
    fused = ptxfft.fuse(module.f)
    for seed in range(3):
        put(value := make(seed))
        assert_close(fused(X), module.f(X))
    if isinstance(value, np.ndarray):
        value[0] += 1
        assert_close(fused(X), module.f(X))


# The places that a stand-in cannot be put in.
OUT_OF_REACH = {
    *("a recursive helper", "a decorated helper", "a dispatched helper", "a new object's class"),
    *("an import in the function", "a function's attribute", "an enum's method"),
}


@pytest.mark.parametrize("place", PLACES)
def test_a_large_array_is_followed_or_refused(place, monkeypatch):
    module = module_of(PLACES[place], value=(value := noise(LARGE)), use=lambda v: v[:8])
    monkeypatch.setitem(sys.modules, module.__name__, module)
    fused = ptxfft.fuse(module.f)
    try:
        fused(X)
    except ptxfft.TraceError as error:
        assert "pass it in" in str(error)
        assert place in OUT_OF_REACH
    else:
        assert place not in OUT_OF_REACH
        value += 1
        assert_close(fused(X), module.f(X))


@pytest.mark.parametrize("place", PLACES)
def test_what_has_not_changed_is_traced_once(place, monkeypatch):
    traces = []
    module = module_of(PLACES[place], value=noise(8), use=lambda v: traces.append(1) or v)
    monkeypatch.setitem(sys.modules, module.__name__, module)
    fused = ptxfft.fuse(module.f)
    fused(X), traces.clear(), fused(X)
    # A property is read at each call.
    assert len(traces) == (place == "a property")


def test_a_captured_array_is_an_input():
    traces, response = [], noise(LARGE)
    fused = ptxfft.fuse(lambda x: traces.append(1) or x * response)
    for seed in range(3):
        response = noise(LARGE, seed=seed)
        assert_close(fused(2.0), 2 * response)
    assert len(traces) == 1
    response = noise(8, "float32")[::-1]
    assert_close(fused(2.0), 2 * response)


def test_a_float_that_changes_becomes_a_launch_argument():
    traces, config = [], SimpleNamespace(dt=0.0)
    fused = ptxfft.fuse(lambda x: traces.append(1) or x * np.exp(1j * config.dt))
    for config.dt in [0.1, 0.2, 0.3, 0.1, 0.5]:
        assert_close(fused(X), X * np.exp(1j * config.dt))
    assert len(traces) == 2


def test_equal_values_of_another_type_or_sign_differ():
    fused, x = ptxfft.fuse(lambda x: x * gain), np.ones(2, "int8")
    for gain in [0.0, -0.0, 1, True, 1.0, np.float32(1), 1 + 0j]:
        result, expected = fused(x), x * gain
        assert result.real.tobytes() == expected.real.tobytes()


def test_a_test_of_a_type_sees_the_real_value():
    fused = ptxfft.fuse(lambda x: x * (gain if type(gain) in (float, np.ndarray) else 0))
    for gain in [2.0, 3.0, noise(8)]:
        assert_close(fused(X), X * gain)


def test_a_value_that_is_reached_twice_is_one_object():
    window = noise(8)
    windows = [window]
    assert_close(ptxfft.fuse(lambda x: x * any(w is window for w in windows))(X), X)


def test_two_names_of_one_object_may_part():
    fused = ptxfft.fuse(lambda x, a, b: x * a.window + b.window)
    first, second = (SimpleNamespace(window=noise(8, seed=seed)) for seed in (1, 2))
    for a, b in [(first, first), (second, first), (first, second), (second, second)]:
        assert_close(fused(X, a, b), X * a.window + b.window)


def test_arrays_in_a_list_or_an_object_that_is_passed_on_are_inputs():
    def scatter(x, optics):
        traces.append(1)
        for screen in screens:
            x = x * screen[:8] * optics.response[:8]
        return x * (optics is usual)

    traces, usual = [], Optics(1.0, noise(LARGE))
    screens = [noise(LARGE, seed=seed) for seed in (1, 2)]
    fused = ptxfft.fuse(lambda x, optics: scatter(x, optics))
    for seed in range(3):
        screens[0] += 1
        screens[1], usual = noise(LARGE, seed=seed), Optics(1.0, noise(LARGE, seed=seed))
        assert not fused(X, Optics(1.0, usual.response)).any()
        assert_close(fused(X, usual), X * screens[0][:8] * screens[1][:8] * usual.response[:8] ** 2)
    assert len(traces) == 2
    screens.append(screens[0])
    assert_close(fused(X, usual), scatter(X, usual))


def test_a_change_to_a_list_of_large_arrays_is_refused():
    screens = [noise(LARGE), noise(LARGE, seed=1)]
    with pytest.raises(ptxfft.TraceError, match=r"`screens`.*is changed by the function"):
        ptxfft.fuse(lambda x: x * screens.pop()[:8])(X)
    assert len(screens) == 2


def test_a_large_array_is_taken_beside_a_check_of_the_arguments():
    def function(x, axes=-1):
        if not isinstance(x, np.ndarray):
            raise TypeError(f"{type(x)} is no array")
        return scipy.fft.fft(x, axis=axes, workers=os.cpu_count()) * response[:8]

    response, fused = noise(LARGE), ptxfft.fuse(function)
    for _ in range(2):
        assert_close(fused(X), function(X))
        response += 1


def test_a_new_helper_or_new_code_is_followed():
    module = module_of("f = lambda x: helper(abs(x))", helper=lambda x: x + 1)
    fused = ptxfft.fuse(module.f)
    changes = [
        lambda: None,
        lambda: setattr(module, "helper", lambda x: x + 2),
        lambda: setattr(module.helper, "__code__", (lambda x: x + 3).__code__),
        lambda: setattr(module, "abs", np.real),
        lambda: setattr(module, "helper", np.exp),
    ]
    for change in changes:
        change()
        assert_close(fused(X), module.f(X))


def test_a_module_with_a_standard_name_is_the_users(monkeypatch):
    module = module_of("f = lambda x: x * gain", "wave", gain=2, __file__="optics/wave.py")
    monkeypatch.setitem(sys.modules, "wave", module)
    fused = ptxfft.fuse(module.f)
    for module.gain in [2, 3]:
        assert_close(fused(X), X * module.gain)


@dataclasses.dataclass
class Optics:
    gain: float
    response: np.ndarray
    random: np.random.Generator = dataclasses.field(default_factory=np.random.default_rng)
    traces: int = 0

    @ptxfft.fuse
    def apply(self, x):
        self.traces += 1
        return self.gain * self.filtered(x)

    @ptxfft.fuse
    def filtered(self, x):
        return ptxfft.fft(x) * self.response[:8]

    def shake(self):
        self.response = self.random.normal(size=LARGE)


def test_objects_share_a_methods_traces_and_are_not_kept():
    objects = [Optics(gain, noise(LARGE)) for gain in (1.0, 2.0, 3.0)]
    for optics in objects * 2:
        optics.shake()
        assert_close(optics.apply(X), optics.gain * scipy.fft.fft(X) * optics.response[:8])
    assert [optics.traces for optics in objects] == [1, 1, 0]
    references = [weakref.ref(each) for optics in objects for each in (optics, optics.response)]
    del objects, optics
    gc.collect()
    assert not any(reference() is not None for reference in references)


def test_an_object_as_an_argument():
    fused = ptxfft.fuse(lambda x, *, optics, more: x * optics.response * more[0].gain)
    optics = Optics(2.0, noise(8))
    for _ in range(3):
        assert_close(fused(X, optics=optics, more=[optics]), X * optics.response * optics.gain)
        optics.gain += 1
        optics.response += 1


def test_a_named_tuples_method_is_followed():
    class Taper(NamedTuple):
        window: np.ndarray

        def apply(self, x):
            return x * self.window * gain

    fused, taper = ptxfft.fuse(lambda taper, x: taper.apply(x)), Taper(noise(8))
    for gain in [2, 3]:
        assert_close(fused(taper, X), X * taper.window * gain)


LOGS = {
    "a list": "log = []\ndef f(x): log.append(x); return x * w\ncount = lambda: len(log)",
    "a global": "n = 0\ndef f(x): global n; n += 1; return x * w\ncount = lambda: n",
    "an item": "n = [0]\ndef f(x): n[0] += 1; return x * w\ncount = lambda: n[0]",
    "an attribute": "def f(x): f.n += 1; return x * w\nf.n = 0\ncount = lambda: f.n",
    "a cell": """
        def make(n):
            def f(x):
                nonlocal n
                n += 1
                with lock:
                    logger.debug("traced with %s", x.shape)
                    print(x.dtype, file=sys.stderr)
                return x * w
            return f, lambda: n
        (f, count), lock, logger = make(0), threading.Lock(), logging.getLogger(__name__)
    """,
}


@pytest.mark.parametrize("log", LOGS)
def test_a_log_does_not_cause_a_trace(log):
    module = module_of(LOGS[log], w=noise(8))
    fused = ptxfft.fuse(module.f)
    for _ in range(3):
        assert_close(fused(X), X * module.w)
    assert module.count() == 1


def test_a_function_that_changes_what_it_reads_runs_each_time():
    sign, clock, steps, w = 1, SimpleNamespace(t=0.0), [], noise(8)

    @ptxfft.fuse
    def step(x):
        nonlocal sign
        sign = -sign
        clock.t += 0.5
        steps.append(1)
        return x * w * sign * clock.t * len(steps)

    for n in range(1, 5):
        assert_close(step(X), X * w * (-1) ** n * 0.5 * n * n)
    assert type(clock.t) is float

    @ptxfft.fuse
    def flip(x):
        nonlocal sign
        sign = -sign
        return x * sign

    assert [flip(np.ones(())) for _ in range(4)] == [-1, 1, -1, 1]


def test_a_store_to_a_captured_array_is_made_each_time():
    w = np.zeros(8)

    def advance():
        w[0] += 1

    fused = ptxfft.fuse(lambda x: advance() or x * w)
    assert [fused(np.ones(8))[0] for _ in range(3)] == [1, 2, 3]


def test_a_value_that_is_made_at_first_use():
    class Taper:
        window = None

        @ptxfft.fuse
        def apply(self, x):
            if self.window is None:
                self.window = np.hanning(8)
            return x * self.window

    taper = Taper()
    for _ in range(3):
        assert_close(taper.apply(X), X * taper.window)
        taper.window *= 2


def test_state_that_is_traced_is_refused():
    total = 0

    @ptxfft.fuse
    def accumulate(x):
        nonlocal total
        total = total + x
        return total

    with pytest.raises(ptxfft.TraceError, match=r"`total`.*return the new value"):
        accumulate(X)


STATEFUL = {
    "np.random.normal": "f = lambda x: x + np.random.normal()",
    "xp.random": "g = lambda xp: xp.random.normal()\nf = lambda x: x + g(np)",
    "random": "f = lambda x: x + random.random()",
    "rng": "rng = np.random.default_rng(0)\nf = lambda x: x + rng.normal()",
    "default_rng": "f = lambda x: x + np.random.default_rng().normal()",
    "ticks": "ticks = itertools.count()\nf = lambda x: x + next(ticks)",
    "gains": "gains = (n for n in range(9))\nf = lambda x: x + next(gains)",
    "time.time": "f = lambda x: x + time.time()",
    "np.load": "f = lambda x: x + np.load('gains.npy')",
    "globals": "f = lambda x: x + globals()['gain']",
    "get": "get = operator.attrgetter('real')\nf = lambda x: get(x)",
}


@pytest.mark.parametrize("name", STATEFUL)
def test_what_cannot_be_watched_is_refused(name):
    with pytest.raises(ptxfft.TraceError, match="pass in what it gives") as error:
        ptxfft.fuse(module_of(STATEFUL[name]).f)(X)
    assert name.removeprefix("xp").partition(".normal")[0] in str(error.value)


def test_a_large_array_whose_values_are_needed_is_refused_with_the_line():
    weights = noise(LARGE)
    with pytest.raises(ptxfft.TraceError, match=r"(?s)float\(weights.sum.*`weights`.*pass it in"):
        ptxfft.fuse(lambda x: x * float(weights.sum()))(X)
    assert_close(
        ptxfft.fuse(lambda x: x * float(weights[1]) / weights.size)(X), X * weights[1] / 2**14
    )


def test_the_libraries_own_objects_are_taken():
    def function(x):
        with np.errstate(all="ignore"):
            grid = np.r_[0:8][np.newaxis] + np.mgrid[0:8] + np.fft.fftfreq(8) + np.finfo("f4").eps
        return scipy.fft.fft(x[np.s_[:, :]] * grid * np.pi * math.tau).astype(np.complex128)

    assert_close(ptxfft.fuse(function)(X), function(X))


def test_a_debugger_and_a_profiler_see_the_function():
    window, lines, before = noise(8), [], sys.gettrace()

    def function(x):
        return x * window

    def debugger(frame, event, _):
        if frame.f_code is function.__code__:
            lines.append(event)
            return debugger

    sys.settrace(debugger)
    try:
        with cProfile.Profile() as profile:
            ptxfft.fuse(function)(X)
        assert sys.gettrace() is debugger
    finally:
        sys.settrace(before)
    assert "line" in lines
    assert function.__code__ in [entry.code for entry in profile.getstats()]


def test_a_captured_tensor():
    torch = pytest.importorskip("torch")

    class Layer(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.from_numpy(noise(8)))

        @ptxfft.fuse
        def forward(self, x):
            return x * self.weight * window

    layer, window, x = Layer(), noise(8, seed=1), torch.from_numpy(X)
    with torch.no_grad():
        for _ in range(2):
            assert_close(layer(x).numpy(), X * layer.weight.numpy() * window)
            layer.weight += 1
            window += 1
    layer(x).real.sum().backward()
    assert_close(layer.weight.grad.numpy(), (X.real * window).reshape(-1, 8).sum(0))
    window = noise(LARGE)
    with (
        torch.no_grad(),
        pytest.raises(ptxfft.TraceError, match=r"NumPy array.*PyTorch.*pass it in"),
    ):
        layer(x)


def test_captured_arrays_on_a_card(gpu):
    x, values, window = gpu.put(X), noise(8), noise(8, seed=1)
    config = SimpleNamespace(response=gpu.put(values))
    fused = ptxfft.fuse(lambda x: x * config.response.conj() * window)
    assert_close(gpu.get(fused(x)), X * values * window)
    config.response += 1
    assert_close(gpu.get(fused(x)), X * (values + 1) * window)
    config.response = gpu.put(2 * values)
    window += 1
    assert_close(gpu.get(fused(x)), X * (2 * values) * window)
    responses = [config.response]
    assert_close(gpu.get(ptxfft.fuse(lambda x: x * sum(responses))(x)), X * (2 * values))
    with pytest.raises(ptxfft.TraceError, match="pass it in"):
        ptxfft.fuse(lambda x: x * float(config.response.sum()))(x)
    with pytest.raises(ptxfft.TraceError, match=r"on card \d+, in a call with a NumPy array"):
        fused(X)
