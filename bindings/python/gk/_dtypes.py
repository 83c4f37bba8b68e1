"""The element types and constants of the array API standard, which are NumPy's own."""

from __future__ import annotations

from typing import Any

import numpy as np

bool = np.bool_
int8, int16, int32, int64 = np.int8, np.int16, np.int32, np.int64
uint8, uint16, uint32, uint64 = np.uint8, np.uint16, np.uint32, np.uint64
float16, float32, float64, complex64, complex128 = (
    np.float16,
    np.float32,
    np.float64,
    np.complex64,
    np.complex128,
)
e, inf, nan, pi, newaxis = np.e, np.inf, np.nan, np.pi, None


def _type_of(x: Any) -> Any:
    return x if isinstance(x, type) else getattr(x, "dtype", x)


def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    """The type that an operation on such operands gives."""
    return np.result_type(*map(_type_of, arrays_and_dtypes))


def finfo(type: Any, /) -> np.finfo[Any]:
    """The limits of a floating-point type, or of an array's."""
    return np.finfo(_type_of(type))


def iinfo(type: Any, /) -> np.iinfo[Any]:
    """The limits of an integer type, or of an array's."""
    return np.iinfo(_type_of(type))
