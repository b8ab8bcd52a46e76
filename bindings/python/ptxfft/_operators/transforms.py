"""A transform as an operation."""

from typing import Any

from .._arguments import Norm
from .._arrays import Array, Shape, dtype_name
from .._arrays.torch_tensors import TORCH
from .._native import describe_fft
from .._problem import Family, Problem, problem_of
from .._transform import transform_of_plain
from .descriptions import Description, example, remembered
from .dispatch import apply
from .operation import Operation, define


def transform(family: Family, x: Array, s: Any, axes: Any, norm: Norm) -> Array:
    """With SciPy's types."""
    return apply(_operation(family, x.shape, x.dtype, s, axes, norm, TORCH.dtype(x), None), [x])[0]


def converted_transform(
    family: Family, x: Array, s: Any, axes: Any, norm: Norm, dtype: str, result: str
) -> Array:
    """It is computed in ``dtype``, and stored as ``result``."""
    return apply(_operation(family, x.shape, x.dtype, s, axes, norm, dtype, result), [x])[0]


@remembered
def _operation(
    family: Family,
    shape: Shape,
    given: Any,
    s: Any,
    axes: Any,
    norm: Norm,
    dtype: str,
    result: str | None,
) -> Operation:
    problem, options = problem_of(family, shape, s, axes, norm), (family, s, axes, norm)
    *_, usual = describe_fft(Problem(*example(problem)), example(shape), dtype)
    inputs, shape = ((shape, dtype_name(given)),), result_shape(problem, shape)
    if result is None:
        result = usual if problem.axes else dtype_name(given)
        return Operation(Description("transform", options, inputs, ((shape, result),)))
    return Operation(Description("converted", (dtype, *options), inputs, ((shape, result),)))


def result_shape(problem: Problem, shape: Shape) -> Shape:
    """The library finds the same, but only of numbers."""
    lengths = dict(zip(problem.axes, problem.lengths, strict=True))
    if problem.kind == "real" and not problem.inverse:
        lengths[problem.axes[-1]] = problem.lengths[-1] // 2 + 1
    return tuple(lengths.get(axis, length) for axis, length in enumerate(shape))


def _transform(x: Array, family: tuple[Any, ...], s: Any, axes: Any, norm: Norm) -> Array:
    return transform_of_plain(Family(*family), x, s, axes, norm)


define("transform", _transform, _transform)
define("converted", lambda x, dtype, *options: _transform(x.astype(dtype), *options))
