"""A GPU FFT with the interface of ``scipy.fft``, for the arrays of NumPy, CuPy and PyTorch."""

from . import scipy_backend, signal
from ._cache import cache_info, clear_cache, set_cache_cap
from ._devices import device, get_device, set_device
from ._fourier import (
    fft,
    fft2,
    fftn,
    hfft,
    hfft2,
    hfftn,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    ihfft2,
    ihfftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)
from ._fuse.function import fuse
from ._fuse.stand_ins.errors import TraceError
from ._native import GpuError, __version__
from ._shifts import fftshift, ifftshift
from ._trigonometric import dct, dctn, dst, dstn, idct, idctn, idst, idstn

__all__ = [
    "GpuError",
    "TraceError",
    "__version__",
    "cache_info",
    "clear_cache",
    "dct",
    "dctn",
    "device",
    "dst",
    "dstn",
    "fft",
    "fft2",
    "fftn",
    "fftshift",
    "fuse",
    "get_device",
    "hfft",
    "hfft2",
    "hfftn",
    "idct",
    "idctn",
    "idst",
    "idstn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftn",
    "scipy_backend",
    "set_cache_cap",
    "set_device",
    "signal",
]
