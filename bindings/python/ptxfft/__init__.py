"""A GPU FFT with the interface of ``scipy.fft``, for the arrays of NumPy, CuPy and PyTorch.

Importing it imports only NumPy. These are the corner cases of its transforms.

Arguments and errors
    ``orthogonalize`` also applies to complex input, for which SciPy 1.17 ignores it. An object that
    NumPy cannot convert, such as one with only ``__dlpack__``, raises `TypeError`. A lack of memory
    raises `MemoryError`, or the exception of CuPy's or PyTorch's allocator. Any other failure of a
    GPU raises `GpuError`.

The input
    It is copied first if it is misaligned, byte-swapped or not a whole number of elements apart,
    or if it holds objects or 8-bit floats. So is a view of the host on its way to a card, if it has
    under 4,096 elements, or if over three quarters of the memory that it spans is gaps. An array
    of the host need not fit the card. On a card, a view's result may differ from its copy's in the
    last bits.

``out``
    It may have any dtype to which NumPy would cast the result. It is written through a temporary
    array if it has another dtype than the result, is byte-swapped or misaligned, is lazily
    conjugated or negated, or reaches into the input's memory without being the same view. That also
    happens if the input is copied, and if arrays of the host are not in C order and the device is
    not ``cpu``. After `KeyboardInterrupt` or `MemoryError` it may have been written in part.

CUDA graphs
    A graph keeps its plan. CuPy's pool lends the memory of a captured temporary array out again,
    so in CuPy the input must be aligned, and an ``out`` that needs such an array is refused.

Plans
    A batch of another size needs no new plan as long as its items follow each other evenly in
    memory. If a small view has new strides at each call, it is faster to copy it. Making or freeing
    kernels waits for the card. Behind the package's cache, the library keeps up to 128 MiB of
    kernels for each card.

Ctrl-C
    A step that cannot be stopped, such as the CPU's transform of one long line, finishes on a
    thread in the background. The call waits for it if there is an ``out``, or if the input is in
    memory that can be closed, such as ``SharedMemory``.
"""

from . import scipy_backend, signal
from ._cache import cache_info, clear_cache, set_cache_cap
from ._devices import device, get_device, set_device
from ._fast_lengths import next_fast_len, prev_fast_len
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
from ._frequencies import fftfreq, rfftfreq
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
    "fftfreq",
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
    "next_fast_len",
    "prev_fast_len",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
    "scipy_backend",
    "set_cache_cap",
    "set_device",
    "signal",
]
