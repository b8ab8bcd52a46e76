"""Random functions give the dtypes, shapes and values of NumPy 2 and ``scipy.fft``."""

import pytest
from random_functions import LARGE, RandomFunction

import ptxfft


@pytest.mark.parametrize("device, seeds", [("cpu", range(150)), ("sim", range(150, 200))])
def test_random_functions_on_the_host(device, seeds):
    with ptxfft.device(device):
        for seed in seeds:
            RandomFunction(seed).check()


def test_random_functions_of_tensors(cpu):
    torch = pytest.importorskip("torch")
    for seed in range(450, 480):
        RandomFunction(seed).check(lambda x: torch.from_numpy(x.copy()), torch.Tensor.numpy)


@pytest.mark.parametrize("first", range(200, 400, 50))
def test_random_functions_of_numpy_arrays_on_a_card(card, first):
    with ptxfft.device("auto"):
        for seed in range(first, first + 50):
            RandomFunction(seed).check()


@pytest.mark.parametrize("first", range(400, 450, 25))
def test_random_functions_of_arrays_on_a_card(gpu, first):
    for seed in range(first, first + 25):
        RandomFunction(seed).check(gpu.put, gpu.get)
        RandomFunction(seed, LARGE, most_lines=5).check(gpu.put, gpu.get)
