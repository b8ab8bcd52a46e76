"""Each function against SciPy's, on the CPU and in the simulator."""

import inspect
import itertools

import numpy as np
import pytest
import scipy.fft
from checks import NAMES, TRIGONOMETRIC, assert_as_scipy, assert_close, input_for, noise

import ptxfft

NORMS = [None, "backward", "ortho", "forward"]
pytestmark = pytest.mark.usefixtures("host_device")


@pytest.mark.parametrize("name", NAMES)
def test_the_signature_is_scipys_with_numpys_names_added(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(each.name, each.kind, each.default) for each in found]

    expected = [*parameters(scipy.fft), ("out", inspect.Parameter.KEYWORD_ONLY, None)]
    if name not in TRIGONOMETRIC:
        expected[0] = ("x", inspect.Parameter.POSITIONAL_OR_KEYWORD, None)
        expected.append(("a", inspect.Parameter.KEYWORD_ONLY, None))
    assert parameters(ptxfft) == expected


@pytest.mark.parametrize("name", NAMES)
def test_every_norm_in_both_precisions(name):
    for precision, norm in itertools.product(["float32", "float64"], NORMS):
        assert_as_scipy(name, input_for(name, (3, 5, 12), precision), norm=norm)


@pytest.mark.parametrize("name", NAMES)
def test_axes_are_chosen_padded_and_cut(name):
    x = input_for(name, (4, 7, 6))
    if name[-1] in "2n":
        choices = [(None, (2, 0)), ((5, 9), (1, 0)), ([-1, 3], [0, -1]), (4, 1), ((1, 1), None)]
        for s, axes in choices:
            assert_as_scipy(name, x, s=s, axes=axes)
    else:
        for n, axis in itertools.product([None, 1, 3, 37], [0, -2, 2]):
            assert_as_scipy(name, x, n=n, axis=axis)


@pytest.mark.parametrize("name", TRIGONOMETRIC)
def test_every_type_orthogonalized_or_not(name):
    x = noise((3, 6))
    for kind, norm, orthogonalize in itertools.product([1, 2, 3, 4], NORMS, [None, False, True]):
        assert_as_scipy(name, x, kind, norm=norm, orthogonalize=orthogonalize)


@pytest.mark.parametrize("name", TRIGONOMETRIC)
def test_a_complex_array_has_each_part_transformed(name):
    x, options = noise((3, 6), "complex64"), {"norm": "ortho", "orthogonalize": False}
    assert_as_scipy(name, x)
    real, imag = (getattr(scipy.fft, name)(part, **options) for part in (x.real, x.imag))
    assert_close(getattr(ptxfft, name)(x, **options), real + 1j * imag)


@pytest.mark.parametrize("name", ["fft", "ifftn", "irfft", "hfft2"])
def test_real_values_stand_for_complex_ones(name):
    assert_as_scipy(name, noise((3, 8), "float32"))


@pytest.mark.parametrize("name", ["fftn", "ifftn", "dctn", "idstn"])
def test_no_axes_leave_the_array_as_it_is(name):
    for x, axes in [(np.arange(6), ()), (np.float32(2), None)]:
        result = getattr(ptxfft, name)(x, axes=axes)
        assert result.dtype == x.dtype and np.array_equal(result, x)


def test_the_imaginary_parts_of_dc_and_nyquist_are_ignored():
    assert_close(ptxfft.irfft([1 + 100j, 0, 0, 0], 6), np.full(6, 1 / 6))
    assert_as_scipy("irfft", [0, 1j, 2j, 3j, 4j], 8)
    assert_close(ptxfft.irfft([3 + 1j], 1), np.array([3.0]))


def test_a_row_of_nan_reaches_no_other():
    x = noise((2, 256))
    x[1] = np.nan
    assert_close(ptxfft.rfft(x)[0], scipy.fft.rfft(x[0]))


@pytest.mark.parametrize("name", NAMES)
def test_hints_change_neither_the_result_nor_the_input(name):
    x = input_for(name, (4, 6))
    before = x.copy()
    result = getattr(ptxfft, name)(x, overwrite_x=True, workers=-1)
    assert np.array_equal(x, before) and np.array_equal(result, getattr(ptxfft, name)(x))


@pytest.mark.parametrize("name", ["fft", "rfft"])
def test_large_values_overflow_no_sooner_than_their_results(cpu, name):
    for x in [[2e38, 0, 0, 0], [np.inf], [np.inf, 1]]:
        x = np.array(x, "float32")
        np.testing.assert_array_equal(getattr(ptxfft, name)(x), getattr(scipy.fft, name)(x))
