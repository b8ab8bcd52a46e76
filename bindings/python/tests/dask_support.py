"""Signals, a comparison and a cluster for the tests of ptxfft.dask."""

from contextlib import contextmanager

import numpy as np
from distributed import Client, LocalCluster


def noise(shape, dtype, seed=0):
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "iu":
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
    values = random.standard_normal(shape)
    return (values + 1j * random.standard_normal(shape) if dtype.kind == "c" else values).astype(
        dtype
    )


def write_iq(path, samples, seed=0):
    """Writes a cu8 file, and returns its values."""
    (numbers := noise(2 * samples, "uint8", seed)).tofile(path)
    return ((numbers - 127.4) / 128).view(complex)


def assert_close(found, expected, epsilons=16):
    """`found` has the shape and dtype that it declares, and is within rounding of the peak."""
    computed = np.asarray(found.compute() if hasattr(found, "compute") else found)
    assert computed.shape == found.shape == np.shape(expected)
    assert computed.dtype == found.dtype
    limit = epsilons * np.finfo(computed.dtype).eps * np.abs(expected).max()
    np.testing.assert_allclose(computed, expected, rtol=0, atol=limit)


@contextmanager
def local_client(workers, **options):
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        # Without a dashboard, the scheduler would still ask for its port.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        **options,
    )
    with cluster, Client(cluster) as client:
        yield client


def on_each(client, *call):
    return {
        worker: client.submit(*call, workers=worker, pure=False).result()
        for worker in client.nthreads()
    }
