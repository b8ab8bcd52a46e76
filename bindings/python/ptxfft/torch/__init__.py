"""All of ``torch.fft``, with ``stft``, ``istft`` and the cosine and sine transforms.

The signatures, result types and classes of exception are PyTorch's. Every function has derivatives
of any order, and works under ``torch.func``, ``torch.compile`` and ``torch.export``.

Half precision is taken at any length and on any device, and is computed in single. A complex result
of float16 is complex32, as in PyTorch on a card. That of bfloat16 is complex64.

Importing this registers the operator ``ptxfft::program``, which an exported graph needs to load.
"""

from torch.fft import fftfreq, rfftfreq

from .._operators import convolutions, fused  # noqa: F401
from ._spectra import istft, stft
from ._transforms import (
    dct,
    dctn,
    dst,
    dstn,
    fft,
    fft2,
    fftn,
    fftshift,
    hfft,
    hfft2,
    hfftn,
    idct,
    idctn,
    idst,
    idstn,
    ifft,
    ifft2,
    ifftn,
    ifftshift,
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

__all__ = [
    "dct",
    "dctn",
    "dst",
    "dstn",
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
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
    "istft",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
    "stft",
]
