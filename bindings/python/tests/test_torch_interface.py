"""`ptxfft.torch` gives what PyTorch gives, for seeded random arguments."""

import inspect
import random

import numpy as np
import pytest
import scipy.fft
from checks import FOURIER, TRIGONOMETRIC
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
import ptxfft.torch as ours

pytestmark = IGNORING_WARNINGS
DTYPES = ["float32", "float64", "complex64", "complex128"]


def outcome(function, *arguments, **keywords):
    try:
        return function(*arguments, **keywords)
    except (RuntimeError, IndexError, TypeError) as error:
        return next(cls for cls in (RuntimeError, IndexError, TypeError) if isinstance(error, cls))


def assert_as_torch(name, theirs, *arguments, **keywords):
    """It says whether the call is valid."""
    found, expected = (outcome(f, *arguments, **keywords) for f in (getattr(ours, name), theirs))
    if not torch.is_tensor(expected) or not torch.is_tensor(found):
        assert found is expected, (name, arguments, keywords)
        return False
    assert found.device == expected.device
    assert_near(found, expected, 200 * torch.finfo(expected.dtype).eps if name == "istft" else None)
    return True


def on_host(function):
    """On a card, cuFFT's inverse real transform is undefined for noise, which is not Hermitian."""
    return lambda x, **keywords: function(x.cpu(), **keywords).to(x.device)


def test_it_has_all_of_torch_fft():
    assert set(torch.fft.__all__) - {"Tensor"} <= set(ours.__all__)
    assert list(inspect.signature(ours.stft).parameters) == list(
        inspect.signature(torch.stft).parameters
    )


@pytest.mark.parametrize("name", FOURIER)
def test_a_transform_is_pytorchs(place, name):
    rng, valid = random.Random(name), 0
    for seed in range(30 if place == "cpu" else 6):
        x = tensor(
            [rng.choice([1, 2, 5, 6]) for _ in range(rng.randint(1, 3))],
            rng.choice(DTYPES),
            seed,
            place,
        )
        x = (9 * x.real).to(rng.choice([torch.int64, torch.bool])) if rng.random() < 0.15 else x
        length = lambda: rng.choice([1, 2, 3, 8, 8, -1, 0][: rng.choice([5, 6, 7])])  # noqa: E731
        dim = lambda x=x: rng.randrange(-x.ndim, x.ndim + (rng.random() < 0.2))  # noqa: E731
        count, options = (
            rng.randint(1, 2),
            {"norm": [None, "ortho", "forward", "backward"] * 3 + ["x"]},
        )
        if name[-1] in "2n":
            options |= {
                "s": [None, [length() for _ in range(count)]],
                "dim": [[dim() for _ in range(count)]],
            }
        else:
            options |= {"n": [None, length()], "dim": [dim()]}
        keywords = {key: rng.choice(it) for key, it in options.items() if rng.random() < 0.7}
        if name.startswith(("rfft", "ihfft")) and x.is_complex():
            # With a second fault, either error would be right.
            x, keywords = x[None], {}
        valid += assert_as_torch(name, on_host(getattr(torch.fft, name)), x, **keywords)
    assert valid or place != "cpu"


@pytest.mark.parametrize("name", TRIGONOMETRIC)
def test_a_cosine_or_sine_transform_is_scipys(place, name):
    x, dim = leaf((3, 6), place=place), ("axes" if name[-1] == "n" else "axis")
    expected = getattr(scipy.fft, name)(x.numpy(force=True), 3, norm="ortho", **{dim: 0})
    assert_near(getattr(ours, name)(x, 3, norm="ortho", dim=0), torch.from_numpy(expected))
    check_derivatives(getattr(ours, name), x)


@pytest.mark.parametrize(
    ("dtype", "spectral"), [("float16", "complex32"), ("bfloat16", "complex64")]
)
def test_half_precision_takes_any_length(place, dtype, spectral):
    dtype, spectral = getattr(torch, dtype), getattr(torch, spectral)
    x = tensor((3, 101), "float32", place=place).to(dtype).requires_grad_()
    found, expected = gradients(ours.rfft, x), gradients(lambda x: torch.fft.rfft(x.float()), x)
    assert_near(found, [expected[0].to(spectral), expected[1]], torch.finfo(dtype).eps)
    back = ours.irfft(found[0], 101)
    assert_near(back, x.to(spectral.to_real()), torch.finfo(dtype).eps)
    assert ours.dct(x).dtype == dtype
    assert ours.stft(x, 12, window=x[0, :12], return_complex=True).dtype == spectral


def test_autocast_gives_pytorchs_types(place):
    x, weights = leaf((4, 8), "float32", place=place), leaf((8, 8), "float32", 1, place)
    with torch.autocast(place, torch.float16 if place == "cuda" else torch.bfloat16):
        found, expected = (
            gradients(lambda x, f=f: f.irfft(f.rfft(x @ weights)), x) for f in (ours, torch.fft)
        )
    assert_near(found, expected, 1e-2)


def test_out_is_resized_and_converted_as_pytorchs_is(place):
    x = tensor((3, 8), "complex64", place=place)
    for out in [x.new_empty(0), x.new_empty(5), x.new_empty(8, 3).T, x.to(torch.complex128)]:
        assert ours.fft(x, out=out) is out
        assert_near(out.to(x.dtype), torch.fft.fft(x))
    for wrong in [x.real.clone(), x.clone().requires_grad_()]:
        with pytest.raises(RuntimeError):
            ours.fft(x, out=wrong)
    expected = torch.fft.ifft2(x)
    assert_near(ours.ifft2(x, out=x), expected)


def test_the_helpers_are_pytorchs(place):
    x = leaf((3, 4), place=place)
    for name in ("fftshift", "ifftshift"):
        for dim in (None, 0, (-1,)):
            assert_as_torch(name, getattr(torch.fft, name), x.detach(), dim=dim)
        check_derivatives(getattr(ours, name), x)
    assert_near(ours.rfftfreq(9, 0.5, device=place), torch.fft.rfftfreq(9, 0.5))
    assert outcome(ours.fft, np.ones(4)) is TypeError


def framing(rng, place, precision):
    n_fft = rng.choice([4, 7, 8, 16, 25])
    win_length = rng.choice([n_fft, n_fft, rng.randint(1, n_fft + 1)])
    dtype = precision if rng.random() < 0.85 else np.result_type(precision, "complex64")
    window = tensor((win_length,), dtype, 1, place) / 8 + 1
    options = {
        "hop_length": [1, 2, 3, n_fft // 2, n_fft + 1],
        "center": [True, False],
        "normalized": [True, False],
        "onesided": [None, None, True, False],
    }
    keywords = {key: rng.choice(it) for key, it in options.items() if rng.random() < 0.7}
    return keywords | {
        "n_fft": n_fft,
        "win_length": win_length,
        "window": rng.choice([window] * 4 + [None]),
    }


def test_stft_is_pytorchs(place):
    rng, valid, count = random.Random(1), 0, 200 if place == "cpu" else 30
    for seed in range(count):
        x = tensor(
            [2, rng.choice([3, 20, 41])][rng.randint(0, 1) :], rng.choice(DTYPES), seed, place
        )
        keywords = framing(
            rng, place, rng.choice(DTYPES[:2]) if seed % 8 == 0 else str(x.real.dtype)[6:]
        )
        keywords["pad_mode"] = rng.choice(["reflect", "constant", "replicate", "circular"])
        keywords["return_complex"] = rng.choice([True] * 6 + [False, None])
        if (
            not keywords.get("center", True)
            and (keywords["n_fft"] - keywords["win_length"]) % 2 == 0
        ):
            keywords["align_to_window"] = rng.choice([None, True, False])
        valid += assert_as_torch("stft", torch.stft, x, **keywords)
    assert valid > count / 3


def test_istft_is_pytorchs(place):
    rng, valid, count = random.Random(2), 0, 200 if place == "cpu" else 30
    for seed in range(count):
        precision = rng.choice(DTYPES[:2])
        keywords = framing(rng, place, precision)
        bins = rng.choice([keywords["n_fft"], *[keywords["n_fft"] // 2 + 1] * 2])
        shape = [2, bins, rng.choice([2, 5, 12])][rng.randint(0, 1) :]
        x = tensor(shape, np.result_type(precision, "complex64"), seed, place)
        # A card's own transform need not ignore the parts that a real signal cannot have.
        x.imag[..., [0, keywords["n_fft"] // 2], :] = 0
        keywords |= {
            "length": rng.choice([None, None, 5, 30]),
            "return_complex": rng.random() < 0.2,
        }
        valid += assert_as_torch("istft", torch.istft, x, **keywords)
    assert valid > count / 4


@pytest.mark.parametrize(("hop", "pad_mode"), [(3, "reflect"), (1, "circular"), (10, "replicate")])
def test_stft_and_istft_have_every_derivative(place, hop, pad_mode):
    x, window = (
        leaf((2, 31), place=place),
        (tensor((10,), seed=1, place=place) / 8 + 1).requires_grad_(),
    )
    stft = lambda x, w: ours.stft(x, 10, hop, None, w, True, pad_mode, return_complex=True)  # noqa: E731
    check_derivatives(stft, x, window)
    spectra = stft(x, window).detach().requires_grad_()
    check_derivatives(lambda z, w: ours.istft(z, 10, hop, None, w, length=31), spectra, window)


def test_a_window_that_has_changed_is_checked_again(place):
    window = torch.hann_window(8, device=place)
    spectra = ours.stft(
        tensor((40,), "float32", place=place), 8, window=window, return_complex=True
    )
    ours.istft(spectra, 8, window=window)
    with pytest.raises(RuntimeError, match="overlap add"):
        ours.istft(spectra, 8, window=window, center=False)
    ours.istft(spectra, 8, window=window)
    with pytest.raises(RuntimeError, match="overlap add"):
        ours.istft(spectra, 8, window=window.zero_())


def test_its_functions_can_be_fused(place):
    def denoised(fft, stft, istft, x, window):
        spectra = stft(x, 16, window=window, return_complex=True)
        return fft.rfft(istft(spectra * abs(spectra), 16, window=window), dim=0)

    inputs = leaf((3, 50), place=place), torch.hann_window(16, dtype=torch.float64, device=place)
    fused = ptxfft.fuse(lambda *arrays: denoised(ours, ours.stft, ours.istft, *arrays))
    expected = gradients(
        lambda *arrays: denoised(torch.fft, torch.stft, torch.istft, *arrays), *inputs
    )
    assert_near(gradients(fused, *inputs), expected)
