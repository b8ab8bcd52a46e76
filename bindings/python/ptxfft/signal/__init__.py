"""Convolution, spectra and resampling with the interface of ``scipy.signal``."""

from ._analytic import hilbert
from ._channels import channelize
from ._chirp import czt, zoom_fft
from ._convolve import correlate, fftconvolve, oaconvolve, phase_correlate
from ._cross import coherence, csd
from ._filter import Filter
from ._methods import convolve
from ._polyphase import resample_poly
from ._resample import resample
from ._short_time import istft, stft
from ._spectra import periodogram, spectrogram, welch

__all__ = [
    "Filter",
    "channelize",
    "coherence",
    "convolve",
    "correlate",
    "csd",
    "czt",
    "fftconvolve",
    "hilbert",
    "istft",
    "oaconvolve",
    "periodogram",
    "phase_correlate",
    "resample",
    "resample_poly",
    "spectrogram",
    "stft",
    "welch",
    "zoom_fft",
]
