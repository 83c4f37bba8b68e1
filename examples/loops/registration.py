"""Phase correlation: how far each frame of a film has moved."""

from __future__ import annotations

from typing import Any

from loops.libraries import Library


def _shifts(library: Library, frames: Any, reference: Any) -> Any:
    xp, fft = library.xp, library.fft
    count, height, width = frames.shape
    cross = fft.rfft2(frames.astype(xp.float32)) * xp.conj(fft.rfft2(reference.astype(xp.float32)))
    correlation = fft.irfft2(cross * (1 / xp.sqrt(cross.real**2 + cross.imag**2 + 1e-12)), (height, width))
    peaks = xp.argmax(correlation.reshape(count, -1), axis=1)
    rows, columns = peaks // width + height // 2, peaks % width + width // 2
    return xp.stack([rows % height - height // 2, columns % width - width // 2], axis=1)


def phase_correlation(library: Library, frames: Any, reference: Any) -> Any:
    """The (row, column) by which `reference` must be rolled to match each frame."""
    return library.fuse(_shifts)(library, frames, reference)
