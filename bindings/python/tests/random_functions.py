"""Seeded random functions of NumPy code, with their arguments and the error that they may have.

A function grows a line at a time. Each line is run by NumPy and SciPy, on the values and on copies
that carry random errors of the size of the rounding so far. How far those stray gives the limit.
"""

import math
import random
import warnings
from dataclasses import dataclass

import numpy as np
import scipy.fft
from checks import FOURIER, TRIGONOMETRIC

import ptxfft

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
INEXACT = ["float16", "float32", "float64", "complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *INEXACT]
COPIES = 3
# The lengths of axes, and the most elements in an array.
SMALL = ([1, 2, 3, 4, 5, 6, 8, 12, 16], 1000)
LARGE = ([1, 2, 3, 7, 32, 37, 64, 100, 128, 256, 320, 1024, 2000, 4096, 16384], 150_000)


def eighths(rng, shape, dtype):
    """Values that each type of floats holds exactly, with ties. Integers span their type."""
    dtype = np.dtype(dtype)
    if dtype.kind in "iu" and dtype.itemsize < 8 and rng.random() < 0.7:
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    if dtype.kind in "iub":
        least, beyond = {"i": (-9, 10), "u": (0, 10), "b": (0, 2)}[dtype.kind]
        return rng.integers(least, beyond, shape).astype(dtype)
    real, imaginary = rng.integers(-24, 25, (2, *shape)) / 8
    return np.asarray(real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)


def scattered(rng, shape, dtype):
    """An array whose axes may be permuted, strided, reversed or broadcast in memory."""
    if not shape or rng.random() < 0.4:
        return np.asarray(eighths(rng, shape, dtype))
    order, steps = rng.permutation(len(shape)), rng.choice([1, 1, 2, -1, -2, 0], len(shape))
    memory = eighths(rng, [max(shape[a] * abs(steps[a]), 1) for a in order], dtype)
    kept = tuple(slice(None, None, s) if s else slice(1) for s in steps)
    view = memory.transpose(np.argsort(order))[kept]
    return np.broadcast_to(view[tuple(map(slice, shape))], shape)


@dataclass
class Value:
    name: str
    value: object
    copies: list
    # How far it may be off. It is 0 if every bit is determined.
    limit: float = 0.0

    def __format__(self, specification):
        return self.name

    @property
    def shape(self):
        return np.shape(self.value)

    @property
    def kind(self):
        return np.asarray(self.value).dtype.kind


class Lines:
    """Each method gives an expression of ``x``, and perhaps of ``y`` and ``z``.

    One that begins with ``exact`` does not round. One with ``abrupt`` needs exact operands too.
    """

    def __init__(self, seed, lengths, most_elements):
        self.random, self.lengths, self.most_elements = random.Random(seed), lengths, most_elements
        self.pick = self.random.choice

    def shape(self, rank):
        while True:
            if math.prod(shape := self.random.choices(self.lengths, k=rank)) <= self.most_elements:
                return shape

    def axis(self, x):
        return self.random.randrange(-len(x.shape), len(x.shape)) if x.shape else 0

    def axes(self, x):
        rank = len(x.shape)
        chosen = self.random.sample(range(rank), self.random.randint(min(rank, 1), rank))
        return tuple(axis - self.pick([0, rank]) for axis in chosen)

    def length(self, x, axis):
        """One to cut or pad an axis to."""
        return self.pick([n for n in self.lengths if n <= 3 * (x.shape or [1])[axis] + 2])

    def over(self, x, several=True):
        axis = self.pick([None, self.axis(x), self.axes(x) if several else self.axis(x)])
        return f"axis={axis}, keepdims={self.pick([False, True])}"

    def number(self):
        return self.pick(["0", "1", "2", "-3", "100", "True", "0.5", "-1.25", "np.float32(1.5)"])

    def arithmetic(self, x, y, z):
        y = self.pick([y, y, y, self.number(), "1j", "(2 - 0.5j)", "np.int8(3)"])
        x, y = self.pick([(x, y), (y, x)])
        return self.pick([f"{x} + {y}", f"{x} - {y}", f"{x} * {y}", f"{x} / (abs({y}) + 1)"])

    def with_a_constant(self, x, y, z):
        n = x.shape[-1] if x.shape else 1
        constants = [f"np.hanning({n})", f"np.arange({n}, dtype='i1')", f"np.full({n}, 1j, 'c8')"]
        return f"{self.pick(constants)} {self.pick('+-*')} {x}"

    def smooth(self, x, y, z):
        return self.pick(
            [
                *(f"np.{name}({x})" for name in ["abs", "square", "negative", "conj", "exp"]),
                *(f"np.{name}({x}.real)" for name in ["sin", "cos", "tanh", "arctan", "deg2rad"]),
                *(f"np.{name}(abs({x}) + 1.0)" for name in ["sqrt", "log", "log2", "log10"]),
                *(f"(abs({x}) + 1.0) ** {exponent}" for exponent in [0.5, -1, 1.5, -2]),
                *(f"{x} ** {exponent}" for exponent in [2, 3]),
                f"abs({x}) ** 2",
                f"np.exp(1j * {y} * {x}.real)",
                f"np.hypot({x}.real, {y}.imag)",
                f"{x}.astype('{self.pick(INEXACT)}')",
            ]
        )

    def exact_choice(self, x, y, z):
        return self.pick(
            [
                f"{x}.real",
                f"{x}.imag",
                f"{x}.conj()",
                f"np.zeros_like({x})",
                f"np.full_like({x}, 3)",
                f"{x}.real.{self.pick(['max', 'min'])}({self.over(x)})",
            ]
        )

    def choice(self, x, y, z):
        return self.pick(
            [
                f"np.maximum({x}.real, {y}.real)",
                f"np.minimum({x}.real, {self.number()})",
                f"np.clip({x}.real, {self.pick([-1, 0.5, None])}, {self.pick([2, 300, 1.5])})",
                f"np.concatenate([{x}, {y}], {self.axis(x)})",
                f"np.stack([{x}, {y}], {self.axis(x)})",
                f"np.diff({x}, axis={self.axis(x)})",
            ]
        )

    def abrupt(self, x, y, z):
        other = self.pick([f"{y}.real", self.number()])
        return self.pick(
            [
                *(f"{x}.real {sign} {other}" for sign in ["<", "<=", ">", ">=", "//", "%"]),
                *(f"np.{name}({x}.real)" for name in ["floor", "ceil", "round", "sign"]),
                *(f"np.logical_{name}({x}, {y})" for name in ["and", "or", "xor"]),
                *(f"{x}.real.{name}({self.over(x, False)})" for name in ["argmax", "argmin"]),
                *(f"{x}.{name}({self.over(x)})" for name in ["any", "all"]),
                *(f"{x} {sign} {y}" for sign in ["==", "!="]),
                f"np.where({x}.real > 0, {y}, {self.pick([z, self.number()])})",
                f"np.angle({x} + 0.0625j)",
                f"{x}.astype(bool)",
                f"{x if x.kind in 'biu' else f'abs({x}.real)'}.astype('{self.pick(INTEGERS)}')",
            ]
        )

    def exact_view(self, x, y, z):
        rank, size = len(x.shape), math.prod(x.shape)
        factor = self.pick([n for n in range(1, size + 1) if size % n == 0] or [1])
        widths = [(self.pick([0, 0, 1, 3]), self.pick([0, 0, 2])) for _ in x.shape]
        return self.pick(
            [
                f"{x}.transpose({self.random.sample(range(rank), rank)})",
                f"np.moveaxis({x}, {self.axis(x)}, {self.axis(x)})",
                f"{x}.reshape({self.pick([(factor, -1), (-1, factor), (*x.shape[:-2], -1)])})",
                f"np.expand_dims({x}, {self.axis(x)})",
                f"{x}.squeeze()",
                f"np.broadcast_to({x}, {(2, *(n if n != 1 else 3 for n in x.shape))})",
                f"np.flip({x}, {self.axes(x)})",
                f"np.roll({x}, {self.random.randint(-9, 9)}, {self.pick([None, self.axes(x)])})",
                f"np.pad({x}, {widths})",
                f"{self.pick(['np.fft', 'F'])}.{self.pick(['', 'i'])}fftshift({x}, {self.axes(x)})",
            ]
        )

    def exact_index(self, x, y, z):
        def part(n):
            start, stop = (self.pick(["", "", self.random.randint(-n, n)]) for _ in range(2))
            piece = f"{start}:{stop}:{self.pick([1, 1, 2, -1, -3])}"
            return self.pick([":", piece, piece, f"None, {piece}", str(self.pick([0, n - 1, -1]))])

        parts = [part(n) for n in x.shape]
        first = self.random.randint(0, len(parts))
        parts[first : self.random.randint(first, len(parts))] = ["..."]
        return f"{x}[{', '.join(parts)}]"

    def reduction(self, x, y, z):
        return f"np.{self.pick(['sum', 'sum', 'mean', 'mean', 'var'])}({x}, {self.over(x)})"

    def transform(self, x, y, z):
        name = self.pick(FOURIER + TRIGONOMETRIC[: self.pick([0, 8])])
        # NumPy rounds the scale of a transform of halves to a half.
        has_numpy = hasattr(np.fft, name) and x.value.dtype != "float16"
        module = self.pick(["F", "scipy.fft", *["np.fft"] * has_numpy])
        options = f"norm={self.pick([None, 'ortho', 'forward'])!r}"
        if name in TRIGONOMETRIC:
            options += f", type={self.pick([1, 2, 3, 4])}"
        # SciPy ignores this argument for complex values.
        if name in TRIGONOMETRIC and x.kind != "c":
            options += f", orthogonalize={self.pick([None, False, True])}"
        if name[-1] in "2n":
            axes = self.axes(x)
            options += f", s={self.pick([None, [self.length(x, a) for a in axes]])}"
            options += f", axes={axes}"
        else:
            axis = self.axis(x)
            options += f", n={self.pick([None, self.length(x, axis)])}, axis={axis}"
        return f"{module}.{name}({x}, {options})"

    ALL = (
        *(with_a_constant, exact_choice, choice, exact_index, reduction),
        *(smooth, abrupt, exact_view) * 2,
        *(arithmetic, transform) * 3,
    )


def _largest(x):
    return float(np.abs(np.asarray(x).astype(complex)).max(initial=0))


class RandomFunction:
    """``source`` defines it. ``arguments`` and ``results`` are lists of `Value`."""

    def __init__(self, seed, sizes=SMALL, most_lines=8):
        self.rng, self.lines = np.random.default_rng(seed), Lines(seed, *sizes)
        pick = self.lines.pick
        shape = self.lines.shape(pick([1, 2, 2, 3, 3]))
        dtypes = pick([DTYPES, DTYPES, INEXACT, ["float32", "complex64"]])
        given = [scattered(self.rng, shape, pick(dtypes))]
        for _ in range(pick([0, 1, 2])):
            own = [pick([n, n, n, 1]) for n in shape[pick([0, 0, 1]) :]]
            given.append(scattered(self.rng, own, pick(dtypes)))
        given += pick([[], [], [0.375], [np.float32(-1.5)], [0.5 - 2j], [np.float64(2.25)]])
        self.arguments = [Value(f"a{n}", x, [x] * COPIES) for n, x in enumerate(given)]
        self.values, self.body = list(self.arguments), []
        wanted = self.lines.random.randint(1, most_lines)
        while len(self.body) < wanted:
            self._try_a_line()
        used = "\n".join(line.partition("=")[2] for line in self.body)
        self.results = [x for x in self.values[len(given) :] if x.name not in used]
        header = f"def function({', '.join(x.name for x in self.arguments)}):"
        returned = f"return {', '.join(x.name for x in self.results)},"
        self.source = "\n    ".join([header, *self.body, returned])

    def _try_a_line(self):
        pick, line = self.lines.pick, self.lines.pick(Lines.ALL)
        usable = [x for x in self.values if not (line is Lines.abrupt and x.limit)]
        arrays = [x for x in usable if x.name[0] == "v" or type(x.value) is np.ndarray]
        x, y, z = pick([arrays[-1], arrays[-1], pick(arrays)]), pick(usable), pick(usable)
        text = line(self.lines, x, y, z)
        operands = {each.name: each for each in (x, y, z) if each.name in text}
        try:
            shape = np.broadcast_shapes(*(each.shape for each in operands.values()))
            if math.prod(shape) > self.lines.most_elements:
                return
            with warnings.catch_warnings(), np.errstate(all="raise", under="ignore"):
                warnings.simplefilter("error")
                made = self._evaluate(text, operands, line.__name__.startswith("exact"))
        except (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError, Warning):
            return
        if made and not _needs_wide_integers(line, text, made, operands.values()):
            self.values.append(made)
            self.body.append(f"{made} = {text}")

    def _evaluate(self, text, operands, is_exact):
        """The line's value, unless it is too large or too sensitive to tell anything."""

        def run(values):
            return eval(text, {"np": np, "scipy": scipy, "F": scipy.fft}, values)

        value = run({name: x.value for name, x in operands.items()})
        copies = [run({name: x.copies[n] for name, x in operands.items()}) for n in range(COPIES)]
        made, size = Value(f"v{len(self.values)}_", value, copies), _largest(value)
        # `1j * numpy.float64(1)` is Python's own number, by an accident of inheritance.
        if type(value) is complex or np.size(value) > self.lines.most_elements or not size < 2**48:
            return None
        if made.kind in "biu" or (is_exact and not any(x.limit for x in operands.values())):
            return made
        scale = max(size, *(_largest(x.value) for x in operands.values()), 1e-3)
        # These lines have a part that is rounded to an operand's type.
        rounded = [made, *operands.values()] if "abs(" in text or "exp(" in text else [made]
        rounding = (
            2
            * scale
            * max(float(np.finfo(np.asarray(x.value).dtype).eps) for x in rounded if x.kind in "fc")
        )
        for n, copy in enumerate(copies):
            real, imaginary = self.rng.uniform(-rounding, rounding, (2, *made.shape))
            copies[n] = (copy + (real + 1j * imaginary if made.kind == "c" else real)).astype(
                value.dtype
            )
        strayed = max(_largest(np.asarray(copy).astype(complex) - value) for copy in copies)
        made.limit = rounding + 4 * strayed
        return made if made.limit <= 0.05 * scale else None

    def check(self, put=lambda x: x, get=lambda x: x):
        """Runs it fused. ``put`` and ``get`` take an array to a library, and back."""
        names = {"np": np, "scipy": scipy, "F": ptxfft}
        exec(self.source, names)
        given = [x.value for x in self.arguments]
        arguments = [put(x) if type(x) is np.ndarray else x for x in given]
        results = ptxfft.fuse(names["function"])(*arguments)
        for expected, result in zip(self.results, results, strict=True):
            found, wanted = np.asarray(get(result)), np.asarray(expected.value)
            assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape), f"{expected}\n{self}"
            error = _largest(found.astype(complex) - wanted)
            assert error <= expected.limit, f"{expected}: {error} > {expected.limit}\n{self}"

    def __str__(self):
        described = [
            f"{x.dtype} {x.shape} strides {x.strides}" if type(x) is np.ndarray else repr(x)
            for x in (each.value for each in self.arguments)
        ]
        return "\n".join([self.source, *described])


def _needs_wide_integers(line, text, made, operands):
    """Whether it works on 64-bit integers, which is refused if they may pass 2**53."""
    if line.__name__.startswith("exact") and all(x.name[0] == "v" for x in operands):
        return False
    if "uint64" in text and any(x.kind == "i" for x in operands):
        return True
    is_wide = any(x.kind in "iu" and x.value.itemsize == 8 for x in operands)
    return is_wide and (made.kind in "biu" or "abs(" in text or "**" in text)
