"""The power in half-overlapped windows of a signal."""

from __future__ import annotations

from typing import Any

from loops.libraries import Library


def _power(library: Library, signal: Any, window: Any) -> Any:
    spectra = library.fft.rfft(library.windows(signal, len(window))[:: len(window) // 2] * window)
    return spectra.real**2 + spectra.imag**2


def spectrogram(library: Library, signal: Any, window: Any) -> Any:
    """A row for each window, and a column for each frequency."""
    return library.fuse(_power)(library, signal, window)
