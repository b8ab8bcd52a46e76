"""Transforms, convolutions and spectra on Dask, with a card for each worker.

Each function returns at once, with Dask arrays that ``compute`` turns into NumPy's. That gathers
the whole result on the client, so reduce or store a large one instead.

``chunks`` is the number of samples that a task takes from each line. By default a task's input and
its result are each at most Dask's ``array.chunk-size``, and the task holds a few times that. A task
never takes less than one segment or, by default, than the filter. If that is too much for all the
lines of a block, the batch is cut.

A transform that lies in one chunk is one task, however large it is or ``s`` makes it. Otherwise its
chunks are joined if it fits ``array.chunk-size``. A larger transform of several axes, or one that
``s`` pads to over four times that size, runs in passes with a ``rechunk`` between them. Its result
keeps the chunks of the last pass, and agrees with that of one task to within rounding.

One line, like a filter, must fit one worker. If it is too large to be joined, that is an error
until you ``rechunk`` it yourself.
"""

try:
    import dask.array  # noqa: F401
    import distributed  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "ptxfft.dask needs Dask; run: pip install 'dask[array,distributed]'", name=error.name
    ) from error

import ptxfft

from ._capture import Capture
from ._convolution import fftconvolve, oaconvolve
from ._parts import read
from ._spectra import spectrogram, welch
from ._transforms import batched

dct = batched(ptxfft.dct)
dctn = batched(ptxfft.dctn)
dst = batched(ptxfft.dst)
dstn = batched(ptxfft.dstn)
fft = batched(ptxfft.fft)
fft2 = batched(ptxfft.fft2)
fftn = batched(ptxfft.fftn)
hfft = batched(ptxfft.hfft)
hfft2 = batched(ptxfft.hfft2, others=ptxfft.fftn)
hfftn = batched(ptxfft.hfftn, others=ptxfft.fftn)
idct = batched(ptxfft.idct)
idctn = batched(ptxfft.idctn)
idst = batched(ptxfft.idst)
idstn = batched(ptxfft.idstn)
ifft = batched(ptxfft.ifft)
ifft2 = batched(ptxfft.ifft2)
ifftn = batched(ptxfft.ifftn)
ihfft = batched(ptxfft.ihfft)
ihfft2 = batched(ptxfft.ihfft2, others=ptxfft.ifftn)
ihfftn = batched(ptxfft.ihfftn, others=ptxfft.ifftn)
irfft = batched(ptxfft.irfft)
irfft2 = batched(ptxfft.irfft2, others=ptxfft.ifftn)
irfftn = batched(ptxfft.irfftn, others=ptxfft.ifftn)
rfft = batched(ptxfft.rfft)
rfft2 = batched(ptxfft.rfft2, others=ptxfft.fftn)
rfftn = batched(ptxfft.rfftn, others=ptxfft.fftn)

__all__ = [
    "Capture",
    "dct",
    "dctn",
    "dst",
    "dstn",
    "fft",
    "fft2",
    "fftconvolve",
    "fftn",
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
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "oaconvolve",
    "read",
    "rfft",
    "rfft2",
    "rfftn",
    "spectrogram",
    "welch",
]
