"""Fourier, cosine and sine transforms, with the signatures and results of `scipy.fft`.

A NumPy array in gives a NumPy array out, and a `gk.Array` in gives a `gk.Array` out. Every transform also
takes `out=`, which may be the input. `scipy.fft.set_backend(gk.fft)` sends SciPy's own calls here.
"""

from gk.fft._cosine import dct, dctn, dst, dstn, idct, idctn, idst, idstn
from gk.fft._filter import filter
from gk.fft._fourier import (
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
from gk.fft._frequencies import fftfreq, fftshift, ifftshift, rfftfreq
from gk.fft._lengths import next_fast_len, prev_fast_len
from gk.fft._plan import Plan
from gk.fft._scipy_backend import __ua_domain__ as __ua_domain__
from gk.fft._scipy_backend import __ua_function__ as __ua_function__
from gk.fft._workers import get_workers, set_workers

__all__ = [
    "Plan", "dct", "dctn", "dst", "dstn", "fft", "fft2", "fftfreq", "fftn", "fftshift", "filter",
    "get_workers", "hfft", "hfft2", "hfftn", "idct", "idctn", "idst", "idstn", "ifft", "ifft2", "ifftn",
    "ifftshift", "ihfft", "ihfft2", "ihfftn", "irfft", "irfft2", "irfftn", "next_fast_len", "prev_fast_len",
    "rfft", "rfft2", "rfftfreq", "rfftn", "set_workers",
]  # fmt: skip
