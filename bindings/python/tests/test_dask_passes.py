"""Transforms of several axes that are larger than a chunk, on Dask's scheduler for one process."""

import re

import checks
import dask
import dask.array as da
import numpy as np
import pytest
import scipy.fft
from dask.callbacks import Callback
from dask_support import assert_close, noise

import ptxfft.dask
from ptxfft.dask._rechunking import block_bytes

SEVERAL = [name for name in checks.NAMES if name[-1] in "2n"]
LONGEST = 13


@pytest.fixture(autouse=True)
def one_process(cpu):
    # Dask then makes each rechunk in one stage, and `steps` can count them.
    with dask.config.set({"scheduler": "synchronous", "array.rechunk.threshold": 1 << 30}):
        yield


def with_chunk_size(size, name, x, **settings):
    with dask.config.set({"array.chunk-size": size}):
        return getattr(ptxfft.dask, name)(x, **settings)


def steps(y):
    """The transforms and rechunks that make an array, in order."""
    layers = y.dask._toposort_layers()
    found = (re.match(r"(i?[rh]?fft|i?d[cs]t)[2n]|rechunk(?=-merge)", name) for name in layers)
    return " ".join(match[0] for match in found if match)


def random_call(name, random):
    """An array, its chunks and the settings."""
    shape = random.integers(2, LONGEST + 1, random.integers(2, 5)).tolist()
    rank, is_real = len(shape), name.startswith(("rfft", "ihfft"))
    dtypes = ["int16", "float16", "float32", "float64", "complex64", "complex128"]
    x = noise(shape, random.choice(dtypes[:4] if is_real else dtypes), random.integers(1 << 30))
    # Some chunks are uneven or empty.
    cuts = [np.sort(random.integers(0, n + 1, random.integers(3))) for n in shape]
    chunks = [np.diff([0, *at, n]).tolist() for at, n in zip(cuts, shape, strict=True)]

    settings = {"norm": random.choice([None, "backward", "ortho", "forward"])}
    count = 2 if name[-1] == "2" else random.integers(2, rank + 1)
    if random.random() < 0.7:
        axes = random.permutation(rank)[:count]
        settings["axes"] = (axes - rank * random.integers(2, size=count)).tolist()
    if name in checks.TRIGONOMETRIC:
        settings["type"] = random.integers(1, 5)
        # SciPy ignores it for complex values.
        if x.dtype.kind != "c":
            settings["orthogonalize"] = random.choice([None, False, True])
    if random.random() < 0.6:
        lengths = [-1, *range(2 if settings.get("type") == 1 else 1, LONGEST + 1)]
        settings["s"] = random.choice(lengths, count).tolist()
    return x, tuple(map(tuple, chunks)), settings


@pytest.mark.parametrize("name", SEVERAL)
def test_random_calls_are_scipys_and_keep_their_chunks_bounded(name):
    random, most_passes = np.random.default_rng(SEVERAL.index(name)), 0
    for _ in range(10):
        x, chunks, settings = random_call(name, random)
        lazy = da.from_array(x, chunks)
        size = LONGEST * x.itemsize * int(random.choice([1, 1, 2, 8]))
        found = with_chunk_size(size, name, lazy, **settings)
        made = []
        with Callback(posttask=lambda key, result, *_, made=made: made.append(result.nbytes)):
            held = found.persist(optimize_graph=False)
        computed = held.compute()
        checks.assert_close(computed, getattr(scipy.fft, name)(x, **settings))
        assert (found.dtype, found.shape) == (computed.dtype, computed.shape)

        passes = len(steps(found).replace("rechunk", "").split())
        most_passes = max(most_passes, passes)
        if passes > 1:
            limit = max(size, block_bytes(lazy), LONGEST * 2 * found.real.itemsize)
            assert max(made) <= 4 * limit
            assert block_bytes(found) <= limit
    assert most_passes > 1


SLABS, PENCILS, CUBES, SLICES = (4, -1, -1), (8, 8, -1), 16, (-1, -1, 4)


@pytest.mark.parametrize(
    ("name", "chunks", "size", "settings", "expected"),
    [
        ("fftn", SLABS, "64KiB", {}, "fftn rechunk fftn"),
        ("fftn", PENCILS, "64KiB", {}, "fftn rechunk fftn"),
        ("fftn", CUBES, "64KiB", {}, "rechunk fftn rechunk fftn"),
        ("dctn", (2, 8, -1), "4KiB", {}, "dctn rechunk dctn rechunk dctn"),
        ("rfftn", SLABS, "64KiB", {}, "rfftn rechunk fftn"),
        ("ihfftn", SLICES, "64KiB", {}, "rechunk ihfftn rechunk ifftn"),
        ("irfftn", SLICES, "64KiB", {}, "ifftn rechunk irfftn"),
        ("hfftn", SLABS, "64KiB", {}, "fftn rechunk hfftn"),
        ("irfftn", PENCILS, "64KiB", {}, "rechunk ifftn rechunk irfftn"),
        ("fft2", SLABS, "8KiB", {}, "fft2"),
        ("fft2", CUBES, "8KiB", {}, "rechunk fft2"),
        ("fftn", SLABS, "64KiB", {"s": (4, 32, 32)}, "fftn"),
        ("fftn", PENCILS, "64KiB", {"s": (12, 12, 12)}, "rechunk fftn"),
    ],
)
def test_the_passes_and_rechunks_are_the_fewest(name, chunks, size, settings, expected):
    x = da.ones((32, 32, 32), chunks=chunks)
    assert steps(with_chunk_size(size, name, x, **settings)) == expected


def test_the_inverse_starts_from_the_chunks_of_the_spectrum():
    spectrum = with_chunk_size("64KiB", "rfftn", da.ones((32, 32, 32), chunks=SLABS))
    found = with_chunk_size("64KiB", "irfftn", spectrum)
    assert steps(found) == "rfftn rechunk fftn ifftn rechunk irfftn"


def test_a_small_array_that_is_padded_to_a_large_one_goes_in_passes():
    found = ptxfft.dask.fftn(da.ones((64, 64, 64), chunks=32), s=(1024, 1024, 1024))
    assert block_bytes(found) <= 128 << 20
    assert found.npartitions <= 2 * found.nbytes / (128 << 20)


@pytest.mark.parametrize(("chunks", "size"), [(-1, 256), (5, 12 * 10 * 14 * 4)])
def test_a_transform_that_is_whole_or_fits_a_chunk_has_the_bits_of_one_task(chunks, size):
    x, settings = noise((12, 10, 14), "float32"), {"s": (13, 11, 15), "norm": "ortho"}
    found = with_chunk_size(size, "fftn", da.from_array(x, chunks), **settings)
    assert found.npartitions == 1
    np.testing.assert_array_equal(found.compute(), ptxfft.fftn(x, **settings), strict=True)


def test_a_volume_is_read_from_a_file_in_slabs(tmp_path):
    np.save(tmp_path / "a.npy", x := noise((12, 10, 14), "float64"))
    found = with_chunk_size(4096, "rfftn", tmp_path / "a.npy")
    assert steps(found) == "rfftn rechunk fftn"
    assert_close(found, scipy.fft.rfftn(x))


@pytest.mark.parametrize(
    ("name", "shape", "settings"),
    [
        ("fft2", (0, 20, 20), {}),
        ("fftn", (0, 20, 20), {"s": (3, 20, 20)}),
        ("irfftn", (20, 20, 1), {}),
    ],
)
def test_an_axis_may_have_one_value_or_none(name, shape, settings):
    x = noise(shape, "complex128")
    found = with_chunk_size(512, name, da.from_array(x, 5), **settings)
    checks.assert_close(found.compute(), getattr(ptxfft, name)(x, **settings))


def test_chunks_on_a_card_stay_there_between_passes(cupy):
    x = noise((12, 10, 14), "float64")
    lazy = da.from_array(cupy.asarray(x), (3, 10, 14), name=False)
    with ptxfft.device("auto"):
        found = with_chunk_size(4096, "rfftn", lazy).compute()
    assert isinstance(found, cupy.ndarray)
    assert_close(found.get(), scipy.fft.rfftn(x))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("fftn", {"axes": (0, 3)}),
        ("fftn", {"axes": (0, -3)}),
        ("fftn", {"axes": (0.5, 1)}),
        ("fftn", {"s": (4, 4, 4, 4)}),
        ("fft2", {"s": (4, 4, 4)}),
        ("ifftn", {"s": (4, 0)}),
        ("hfftn", {"norm": "none"}),
        ("irfftn", {"axes": ()}),
        ("rfftn", {}),
        ("dstn", {"type": 5}),
        ("dctn", {"type": 1, "s": (1, 8, 8)}),
        ("fftn", {"workers": 0}),
    ],
)
def test_errors_are_those_of_the_plain_functions_and_come_at_once(name, settings):
    x = noise((8, 8, 8), "complex64")
    with pytest.raises((RuntimeError, TypeError, ValueError)) as plain:
        getattr(ptxfft, name)(x, **settings)
    with pytest.raises(plain.type, match=re.escape(str(plain.value))):
        with_chunk_size(256, name, da.from_array(x, 2), **settings)


def test_a_line_that_is_too_large_to_join_is_refused_until_it_is_whole():
    x = da.from_array(values := noise((6, 100), "float64"), (2, 10))
    words = r"line along axis 1 takes 800 bytes .* only 512 .* x\.rechunk\(\{1: -1\}\)"
    with pytest.raises(ValueError, match=words):
        with_chunk_size(512, "fftn", x)
    assert_close(with_chunk_size(512, "fftn", x.rechunk({1: -1})), scipy.fft.fftn(values))
