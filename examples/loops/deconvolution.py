"""Richardson-Lucy deconvolution, with periodic edges."""

from __future__ import annotations

from typing import Any

from loops.libraries import Library


def _improved(library: Library, estimate: Any, data: Any, transfer: Any) -> Any:
    xp, fft = library.xp, library.fft
    blurred = fft.irfftn(fft.rfftn(estimate) * transfer, data.shape)
    ratio = data / xp.maximum(blurred, 1e-6)
    return estimate * fft.irfftn(fft.rfftn(ratio) * xp.conj(transfer), data.shape)


def richardson_lucy(library: Library, data: Any, psf: Any, iterations: int) -> Any:
    """`psf` has the shape of `data`, sums to 1, and has its centre at index 0."""
    transfer = library.fft.rfftn(psf)
    improved = library.fuse(_improved)
    estimate = data
    for _ in range(iterations):
        estimate = improved(library, estimate, data, transfer)
    return estimate
