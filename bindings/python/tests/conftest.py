"""Fixtures for the devices. `pytest -m gpu` selects the tests that need a card."""

import pytest
from libraries import Cupy, Torch

import ptxfft


def pytest_itemcollected(item):
    if "card" in item.fixturenames:
        item.add_marker("gpu")


@pytest.fixture(params=["cpu", "sim"])
def host_device(request):
    with ptxfft.device(request.param):
        yield request.param


@pytest.fixture
def cpu():
    with ptxfft.device("cpu"):
        yield


@pytest.fixture(scope="session")
def card():
    """Skips where there is no GPU. One that is there and does not work fails the test."""
    with ptxfft.device("auto"):
        if not (found := ptxfft.get_device()).startswith("gpu"):
            pytest.skip(f"there is no GPU, only {found}")


@pytest.fixture(scope="session")
def cupy(card):
    return pytest.importorskip("cupy")


@pytest.fixture(scope="session")
def torch(card):
    return pytest.importorskip("torch")


@pytest.fixture(scope="session", params=["cupy", "torch"])
def gpu(request, card):
    """CuPy and then PyTorch, behind one interface."""
    return {"cupy": Cupy, "torch": Torch}[request.param](pytest.importorskip(request.param))


@pytest.fixture(params=["cpu", "sim", pytest.param("cuda", marks=pytest.mark.gpu)])
def place(request):
    """PyTorch's device for tensors that the CPU, the simulator or a card works on."""
    if request.param != "cuda":
        with ptxfft.device(request.param):
            yield "cpu"
    elif request.getfixturevalue("torch").cuda.is_available():
        yield "cuda"
    else:
        pytest.skip("this PyTorch has no CUDA")
