"""Prints special_values.txt: what NumPy makes of zeros, infinities, NaN and a few plain numbers."""

import itertools

import numpy as np

inf, nan = np.inf, np.nan
PARTS = [0.0, -0.0, 1.0, -2.5, inf, -inf, nan]
REALS = [*PARTS, -1.0, 0.5, 2.0, -3.0]
COMPLEXES = [complex(re, im) for re in PARTS for im in PARTS]
FEW_COMPLEXES = [0j, 2 + 0j, -3 + 0j, 0.5 - 1j, complex(-0.0, 2), complex(inf, 0), complex(1, -inf)]
FEW_COMPLEXES += [complex(-inf, inf), complex(nan, 0), complex(inf, nan)]

UNARY = "copy negative real imag conjugate abs angle sqrt exp log log10 sin cos tan sinh cosh tanh"
BINARY = "add subtract multiply divide power equal not_equal"
GROUPS: list[tuple[str, int, list[float] | list[complex]]] = [
    (f"{UNARY} arcsin arccos arctan floor trunc rint float32 float16", 1, REALS),
    (f"{BINARY} arctan2 less less_equal minimum maximum remainder", 2, REALS),
    (UNARY, 1, COMPLEXES),
    (BINARY, 2, FEW_COMPLEXES),
]


def row(name: str, values: list[complex]) -> str:
    words = (f"{z.real:.7g},{z.imag:.7g}".removesuffix(",0") for z in map(complex, values))
    return " ".join([name, *words])


print(f"# From special_values.py and NumPy {np.__version__}. A value is `re`, or `re,im`.")
print("# A row of operands is followed by each map's results for every value, or pair of values.")
for names, arity, values in GROUPS:
    operands = np.array(list(itertools.product(values, repeat=arity))).T
    print(row("complex-operands" if np.iscomplexobj(operands) else "real-operands", list(values)))
    with np.errstate(all="ignore"):
        for name in names.split():
            print(row(name, getattr(np, name)(*operands.copy()).tolist()))
