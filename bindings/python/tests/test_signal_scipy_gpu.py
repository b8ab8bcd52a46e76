"""Short-time transforms, cross spectra, resampling and chirps on CuPy's and PyTorch's arrays."""

import numpy as np
import pytest
import scipy.signal
from signal_checks import assert_as_scipy, assert_near, samples

import ptxfft

ROWS, OTHERS = samples((3, 4000), "float32"), samples((3, 4000), "float32", 1)
WAVES, LONG = samples((3, 1000), "complex64"), samples(140_000, "float32")
SPECTRA = scipy.signal.stft(ROWS)[2]
WINDOW, TAPS = np.hamming(256).astype("float32"), samples(33, "float32", 1)

# The arrays among the options go to the card too.
QUEUED = {
    "stft": ("stft", [ROWS], {}),
    "stft-even": ("stft", [ROWS.T], {"boundary": "even", "window": WINDOW, "axis": 0}),
    "stft-complex": ("stft", [WAVES], {"return_onesided": False, "scaling": "psd"}),
    "istft": ("istft", [SPECTRA], {}),
    "istft-deep": ("istft", [SPECTRA], {"window": WINDOW, "noverlap": 240, "scaling": "psd"}),
    "periodogram": ("periodogram", [LONG], {}),
    "csd": ("csd", [ROWS, OTHERS[0]], {}),
    "coherence": ("coherence", [ROWS, OTHERS], {"window": WINDOW}),
    "hilbert": ("hilbert", [ROWS], {}),
    "hilbert-long": ("hilbert", [LONG], {}),
    "resample": ("resample", [ROWS], {"num": 3000, "axis": 1, "window": "hann"}),
    "resample-times": ("resample", [WAVES[0]], {"num": 1600, "t": np.arange(1000.0)}),
    "resample_poly": ("resample_poly", [LONG], {"up": 160, "down": 147}),
    "resample_poly-taps": (
        "resample_poly",
        [WAVES.T],
        {"up": 1, "down": 3, "window": TAPS, "padtype": "reflect"},
    ),
    "convolve": ("convolve", [ROWS[0], TAPS], {"mode": "same"}),
    "convolve-fft": ("convolve", [LONG, ROWS[0]], {}),
    "czt": ("czt", [WAVES], {"m": 700}),
    "zoom_fft": ("zoom_fft", [LONG], {"fn": [0.1, 0.101], "m": 500}),
}
OTHER = {
    "stft-detrend": ("stft", [ROWS], {"detrend": lambda segments: segments * 2}),
    "csd-median": ("csd", [ROWS, OTHERS], {"average": "median"}),
    "coherence-unequal": ("coherence", [ROWS, OTHERS[:, :3800]], {}),
    "resample-function": ("resample", [ROWS[0]], {"num": 3000, "window": lambda f: 1 - abs(f)}),
    "resample_poly-median": ("resample_poly", [ROWS.T], {"up": 2, "down": 3, "padtype": "median"}),
    "convolve-complex": ("convolve", [WAVES, WAVES[:2, :5]], {"method": "direct"}),
}


def on_card(gpu, name, arrays, options):
    """A function of the first array, and a check of its results."""
    others = [*map(gpu.put, arrays[1:])]
    given = {key: gpu.put(it) if isinstance(it, np.ndarray) else it for key, it in options.items()}
    references = getattr(scipy.signal, name)(*arrays, **options)

    def check(results):
        is_one = not isinstance(references, tuple)
        pairs = [(results, references)] if is_one else zip(results, references, strict=True)
        for result, reference in pairs:
            assert_near(gpu.get(result), reference)

    return lambda x: getattr(ptxfft.signal, name)(x, *others, **given), check


@pytest.mark.parametrize("case", [*QUEUED, *OTHER])
def test_the_result_is_scipys(gpu, case):
    name, arrays, options = (QUEUED | OTHER)[case]
    work, check = on_card(gpu, name, arrays, options)
    check(work(gpu.put(arrays[0])))


@pytest.mark.parametrize("case", QUEUED)
def test_a_cached_call_only_queues_work_on_the_current_stream(gpu, case):
    name, arrays, options = QUEUED[case]
    work, check = on_card(gpu, name, arrays, options)
    with gpu.late(arrays[0], rehearse=work) as x:
        results = work(x)
        was_busy = gpu.is_busy()
    check(results)
    assert was_busy, "the call waited for the card"


def test_weights_of_the_host_meet_a_signal_on_the_card(gpu):
    result = ptxfft.signal.resample_poly(gpu.put(LONG), 3, 2, window=TAPS)
    assert_near(gpu.get(result), scipy.signal.resample_poly(LONG, 3, 2, window=TAPS))


def test_numpy_arrays_go_through_the_card(card):
    with ptxfft.device("gpu"):
        for case in ["stft", "istft", "csd", "hilbert", "resample_poly", "czt"]:
            name, arrays, options = QUEUED[case]
            assert_as_scipy(name, *arrays, **options)
