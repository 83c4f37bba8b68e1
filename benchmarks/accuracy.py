"""Checks a result against SciPy at a higher precision."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from benchmarks.suite import Case

_WIDER = {
    "float32": "float64",
    "complex64": "complex128",
    "float64": "longdouble",
    "complex128": "clongdouble",
}


def relative_error(case: Case, x: NDArray[Any], result: NDArray[Any]) -> float:
    """`x` and `result` may have batch axes in front of the case's."""
    transform = getattr(scipy.fft, f"{case.kind}n")
    exact = transform(x.astype(_WIDER[case.dtype]), s=case.shape, overwrite_x=True, workers=os.cpu_count())
    size = np.linalg.norm(exact.astype(np.complex128).ravel())
    exact -= result
    return float(np.linalg.norm(exact.astype(np.complex128).ravel()) / size)
