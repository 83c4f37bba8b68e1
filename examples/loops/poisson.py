"""Poisson's equation with no flux through the edges, by cosine transforms."""

from __future__ import annotations

import math
from typing import Any

from loops.libraries import Library


def _solution(library: Library, source: Any) -> Any:
    xp, fft = library.xp, library.fft
    eigenvalues: Any = 0
    for axis, n in enumerate(source.shape):
        along = -4 * xp.sin(xp.arange(n, dtype=source.dtype) * (math.pi / (2 * n))) ** 2
        eigenvalues = eigenvalues + along.reshape([n if d == axis else 1 for d in range(source.ndim)])
    # The mean is not determined, and is set to zero.
    return fft.idctn(fft.dctn(source) / xp.where(eigenvalues == 0, math.inf, eigenvalues))


def solve_poisson(library: Library, source: Any) -> Any:
    """The array of mean zero whose second differences add up to `source`."""
    return library.fuse(_solution)(library, source)
