"""Tensors, and PyTorch's own checks of derivatives."""

import pytest
from checks import noise

torch = pytest.importorskip("torch")

IGNORING_WARNINGS = pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore::DeprecationWarning", "ignore::FutureWarning"
)


def tensor(shape, dtype="float64", seed=0, place="cpu"):
    values = noise(shape or 1, dtype, seed).reshape(shape)
    return torch.from_numpy(values).to(place)


def leaf(*arguments, **keywords):
    return tensor(*arguments, **keywords).requires_grad_()


def assert_near(found, expected, limit=None):
    """Tensors, or sequences of them, have equal dtypes and shapes, and a small relative error."""
    if not torch.is_tensor(expected):
        for pair in zip(found, expected, strict=True):
            assert_near(*pair, limit)
        return
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    limit = limit or 20 * torch.finfo(expected.dtype).eps
    found, expected = (x.detach().cpu().to(torch.complex128) for x in (found, expected))
    error, size = (found - expected).norm(), expected.norm()
    assert error <= limit * size, f"the relative error is {error / size:.3g}"


def check_derivatives(function, *inputs):
    """Reverse, forward and second derivatives agree with differences, in random directions."""
    torch.manual_seed(0)
    options = {"fast_mode": True, "check_batched_grad": True}
    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True, **options)
    assert torch.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True, **options)


def gradients(function, *inputs):
    """The results, and the gradients of their sum with seeded weights."""
    results = function(*inputs)
    results = [results] if torch.is_tensor(results) else list(results)
    weights = [
        tensor(y.shape, "complex128" if y.is_complex() else "float64", 7, y.device).to(y.dtype)
        for y in results
    ]
    wanted = [x for x in inputs if torch.is_tensor(x) and x.requires_grad]
    return [*results, *torch.autograd.grad(results, wanted, weights, materialize_grads=True)]
