"""Seeded random arguments for the functions that `ptxfft.signal` shares with SciPy.

Each drawer returns the arrays and the options of one call. Some of the calls are wrong.
"""

import numpy as np
from signal_checks import samples

REAL = ["float32", "float64", "float32", "float64", "int16", "int32"]
ANY = [*REAL, "complex64", "complex128", "complex64"]
WINDOWS = ["hann", "hamming", "boxcar", ("tukey", 0.4), ("kaiser", 4.0), ("chebwin", 60)]
MIRRORS = ["symmetric", "reflect", "antisymmetric", "antireflect"]
# Complex values take all but these.
BY_ORDER = ["median", "minimum", "maximum"]
PADTYPES = ["constant", "wrap", "edge", "smooth", "line", "mean", *MIRRORS, *BY_ORDER]


class Draw:
    def __init__(self, seed, longest):
        self.rng, self.longest = np.random.default_rng(seed), longest

    def one(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def between(self, least, most):
        return int(self.rng.integers(least, max(least, most) + 1))

    def rarely(self, odd, usual):
        return odd if self.rng.random() < 0.04 else usual

    def some(self, **options):
        """The rest keep their defaults."""
        return {name: value for name, value in options.items() if self.rng.random() < 0.6}

    def array(self, shape, dtype):
        """In any order of memory, and perhaps backwards or with gaps."""
        order, step = self.rng.permutation(len(shape)), self.one(1, 1, 1, 2, -1)
        stored = [shape[axis] for axis in order]
        stored[-1] *= abs(step)
        x = samples(tuple(stored), dtype, self.between(0, 1000))[..., ::step]
        return x.transpose(np.argsort(order))

    def lines(self, dtypes=ANY, least=1):
        """An array, one of its axes, and the length of that."""
        shape = [self.between(1, 3) for _ in range(self.one(1, 1, 2, 2, 3))]
        axis = self.between(-len(shape), len(shape) - 1)
        shape[axis] = self.between(least, self.one(least + 5, self.longest, self.longest))
        return self.array(shape, self.one(*dtypes)), axis, shape[axis]

    def window(self, length):
        return self.one(*WINDOWS, self.rng.uniform(0.5, 1, length))

    def detrend(self):
        return self.rarely("square", self.one("constant", "linear", False, lambda x: x * 2))

    def segments(self, length, **others):
        """Each has enough samples that something is left of it after any `detrend`."""
        nperseg = self.rarely(length + 1, self.between(6, length // 2))
        return {"nperseg": nperseg} | self.some(
            fs=self.one(8e3, 0.5),
            window=self.window(nperseg),
            noverlap=self.rarely(nperseg, self.between(-2, nperseg - 1)),
            nfft=self.rarely(nperseg - 1, nperseg + self.between(0, 9)),
            detrend=self.detrend(),
            **others,
        )

    def sides_and_scaling(self, *scalings):
        scaling = self.rarely("loud", self.one(*scalings))
        return {"return_onesided": self.one(True, False), "scaling": scaling}

    def stft(self):
        x, axis, length = self.lines(least=12)
        options = self.segments(
            length,
            boundary=self.rarely("wrap", self.one("even", "odd", "constant", "zeros", None)),
            padded=self.one(True, False),
            **self.sides_and_scaling("spectrum", "psd"),
        )
        return [x], options | {"axis": axis}

    def istft(self):
        shape = [self.between(1, 3) for _ in range(self.one(2, 2, 3, 4))]
        time, freq = (int(axis) for axis in self.rng.permutation(len(shape))[:2])
        shape[time], shape[freq] = self.between(1, 24), self.between(2, self.longest // 8)
        onesided = self.one(True, True, False)
        usual = 2 * (shape[freq] - 1) if onesided else shape[freq]
        nperseg = self.rarely(usual + 2, self.one(usual, usual + onesided, self.between(1, usual)))
        overlap = self.one(nperseg - 1, self.between(-2, nperseg - 1), nperseg * 3 // 4)
        options = self.some(
            fs=8e3,
            noverlap=self.rarely(nperseg, overlap),
            nfft=self.rarely(nperseg - 1, nperseg + self.between(0, 9)),
            boundary=self.one(True, False),
            scaling=self.rarely("density", self.one("spectrum", "psd")),
        )
        return [self.array(shape, self.one(*ANY[5:], "float32"))], options | {
            # Dividing by the square of a tiny weight would magnify both sides' rounding.
            "window": self.one("boxcar", ("kaiser", 1.5), self.rng.uniform(0.5, 1, nperseg)),
            "nperseg": nperseg,
            "input_onesided": onesided,
            "time_axis": time - self.one(0, len(shape)),
            "freq_axis": freq - self.one(0, len(shape)),
        }

    def periodogram(self):
        x, axis, length = self.lines(least=8)
        options = self.some(
            fs=3.0,
            nfft=self.between(6, 2 * length),
            window=self.one(None, self.window(length)),
            detrend=self.detrend(),
            **self.sides_and_scaling("density", "spectrum"),
        )
        return [x], options | {"axis": axis}

    def pair(self, dtypes):
        x, axis, length = self.lines(dtypes, least=24)
        shape = list(x.shape)
        if self.one(False, False, True):
            shape[axis] = self.between(length - 3, length + 3)
        elif axis < 0:
            shape = [self.one(n, n, 1, self.rarely(5, n)) for n in shape]
            shape[axis] = length
            shape = shape[self.between(0, x.ndim + axis) :]
        return [x, self.array(shape, self.one(*dtypes))], axis, length

    def csd(self):
        (x, y), axis, length = self.pair(ANY)
        options = self.segments(
            length,
            average=self.one("mean", "median"),
            **self.sides_and_scaling("density", "spectrum"),
        )
        return [x, self.rarely(x, y)], options | {"axis": axis}

    def coherence(self):
        arrays, axis, length = self.pair(self.one(REAL, REAL, ANY[6:]))
        # With only a few segments, some bin has so little power that the ratio is mostly rounding.
        options = self.segments(length // 3)
        # Under a flat window, a segment less its mean has no power at 0 Hz, and the ratio is 0/0.
        if options.get("detrend", True):
            options["window"] = self.one("hann", "hamming", ("kaiser", 4.0))
        return arrays, options | {"axis": axis}

    def hilbert(self):
        x, axis, length = self.lines(self.rarely(ANY, [*REAL, "float16", "bool"]))
        options = self.some(N=self.rarely(0, self.between(1, 2 * length)))
        return [x], options | {"axis": self.rarely(3, axis)}

    def resample(self):
        x, axis, length = self.lines(least=2)
        weights = self.rng.uniform(0.5, 1, self.rarely(length + 1, length))
        options = self.some(
            t=np.arange(length) / 7 + 2,
            window=self.one(*WINDOWS, 3.0, weights, weights.astype("float32"), lambda f: 1 - f),
            domain=self.rarely(
                "space", self.one("time", "freq") if x.dtype.kind in "fc" else "time"
            ),
        )
        num = self.rarely(self.one(0, -1), self.one(length, *[self.between(1, 2 * length)] * 4))
        return [x], options | {"num": num, "axis": axis}

    def resample_poly(self):
        x, axis, _ = self.lines(least=2)
        padtypes = [it for it in PADTYPES if x.dtype.kind != "c" or it not in BY_ORDER]
        padtype = self.rarely("nearest", self.one(*padtypes))
        taps = samples(self.between(1, 40), self.one("float32", "float64", "complex64"))
        options = self.some(
            window=self.one(*WINDOWS, 3.0, taps, taps, taps.real.tolist()), padtype=padtype
        )
        if self.rarely(True, "padtype" not in options):
            options |= self.some(cval=1.5)
        up, down = (self.rarely(self.one(0, 1.5, 49), self.between(1, 7)) for _ in range(2))
        return [x], options | {"up": up, "down": down, "axis": axis}

    def convolve(self):
        rank = self.one(1, 1, 2, 3)
        most = self.one(4, 8 if rank > 1 else self.longest)
        shapes = [[self.between(1, most) for _ in range(self.rarely(2, rank))] for _ in range(2)]
        options = self.some(
            mode=self.rarely("circular", self.one("full", "same", "valid")),
            method=self.rarely("fast", self.one("auto", "direct", "fft")),
        )
        return [self.array(shape, self.one(*ANY)) for shape in shapes], options

    def czt(self):
        x, axis, length = self.lines()
        options = self.some(
            m=self.rarely(self.one(0, 4.0), self.between(1, 2 * length)),
            w=np.exp(self.one(0, 0.1 / length**2) - 1j * self.rng.random()),
            a=self.one(1, np.exp(0.5 / length + 1j * self.rng.random())),
        )
        return [x], options | {"axis": self.rarely(3, axis)}

    def zoom_fft(self):
        x, axis, length = self.lines(least=2)
        options = self.some(
            m=self.rarely(0, self.between(2, 2 * length)), fs=7.0, endpoint=self.one(True, False)
        )
        band = self.rarely([1, 2, 3], self.one(0.7, [0.2, 0.9], (-1, 1)))
        return [x], options | {"fn": band, "axis": axis}
