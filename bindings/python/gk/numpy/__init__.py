"""NumPy's everyday functions, for `import gk.numpy as np`. Each array that they give is a `gk.Array`.

An argument that gk lacks is refused by name. NumPy's own functions come here when given a `gk.Array`.
"""

# Each name is listed once, in its import.
# ruff: noqa: F401, I001
# fmt: off
import sys as _sys
import types as _types
import typing as _typing

# These look only at types and shapes, or know no arrays.
from numpy import (
    bool_, byte, cdouble, complexfloating, csingle, double, dtype, errstate, euler_gamma, exceptions,
    floating, generic, get_printoptions, half, index_exp, inexact, int_, intc, integer, intp, iscomplexobj,
    isrealobj, isscalar, issubdtype, iterable, longlong, ndim, ndindex, number, printoptions, promote_types,
    s_, set_printoptions, seterr, shape, short, signedinteger, single, size, ubyte, uint, uintc, uintp,
    ulonglong, unsignedinteger, ushort,
)

import gk as _gk
from gk import (
    __array_api_version__, __array_namespace_info__, arange, asnumpy, bool, broadcast_shapes, can_cast,
    complex128, complex64, e, float16, float32, float64, from_dlpack, iinfo, inf, int16, int32, int64,
    int8, isdtype, nan, newaxis, pi, result_type, uint16, uint32, uint64, uint8,
)
from gk.numpy import fft, linalg, random
from gk.numpy._distributions import (
    bincount, histogram, histogram2d, histogram_bin_edges, median, nanmedian, nanpercentile, nanquantile,
    percentile, quantile,
)
from gk.numpy._limits import finfo
from gk.numpy._making import (
    array, asarray, ascontiguousarray, asfortranarray, bartlett, blackman, c_, copy, diag_indices, empty,
    empty_like, eye, full, full_like, geomspace, hamming, hanning, identity, indices, ix_, kaiser, linspace,
    logspace, meshgrid, mgrid, ogrid, ones, ones_like, r_, tri, tril_indices, triu_indices, zeros, zeros_like,
)
from gk.numpy._numerics import (
    angle, around, clip, convolve, correlate, cross, dot, einsum, gradient, imag, inner, interp, iscomplex,
    isneginf, isposinf, isreal, kron, matmul, nan_to_num, outer, polyval, real, sinc, tensordot, trace,
    trapezoid, unwrap, vdot, vecdot,
)
from gk.numpy._searching import (
    allclose, argpartition, argsort, argwhere, array_equal, array_equiv, compress, digitize, extract,
    flatnonzero, intersect1d, isclose, isin, lexsort, nonzero, partition, put, put_along_axis,
    ravel_multi_index, searchsorted, select, setdiff1d, sort, take, take_along_axis, union1d, unique,
    unique_all, unique_counts, unique_inverse, unique_values, unravel_index, where,
)
from gk.numpy._shapes import (
    append, apply_along_axis, array_split, astype, atleast_1d, atleast_2d, atleast_3d, broadcast_arrays,
    broadcast_to, column_stack, concatenate, copyto, delete, diag, diagonal, dstack, expand_dims,
    fill_diagonal, flip, fliplr, flipud, hsplit, hstack, matrix_transpose, moveaxis, pad, ravel, repeat,
    reshape, roll, rollaxis, rot90, sliding_window_view, split, squeeze, stack, swapaxes, tile, transpose,
    tril, triu, unstack, vsplit, vstack,
)
from gk.numpy._statistics import (
    all, any, argmax, argmin, average, corrcoef, count_nonzero, cov, cumprod, cumsum, cumulative_prod,
    cumulative_sum, diff, max, mean, min, nanargmax, nanargmin, nancumprod, nancumsum, nanmax, nanmean,
    nanmin, nanprod, nanstd, nansum, nanvar, prod, ptp, std, sum, var,
)
from gk.numpy._ufuncs import (
    absolute, add, arccos, arccosh, arcsin, arcsinh, arctan, arctan2, arctanh, bitwise_and, bitwise_or,
    bitwise_xor, cbrt, ceil, conjugate, copysign, cos, cosh, deg2rad, degrees, divide, divmod, equal, exp,
    exp2, expm1, fabs, float_power, floor, floor_divide, fmax, fmin, fmod, greater, greater_equal, heaviside,
    hypot, invert, isfinite, isinf, isnan, left_shift, less, less_equal, log, log10, log1p, log2, logaddexp,
    logical_and, logical_not, logical_or, logical_xor, maximum, minimum, modf, multiply, negative, nextafter,
    not_equal, positive, power, rad2deg, radians, reciprocal, remainder, right_shift, rint, sign, signbit,
    sin, sinh, sqrt, square, subtract, tan, tanh, trunc, ufunc,
)
# fmt: on

ndarray = _gk.Array
lib = _types.SimpleNamespace(stride_tricks=_types.SimpleNamespace(sliding_window_view=sliding_window_view))
abs, conj, mod, pow, true_divide, fix = absolute, conjugate, remainder, power, divide, trunc
acos, acosh, asin, asinh, atan, atan2, atanh = arccos, arccosh, arcsin, arcsinh, arctan, arctan2, arctanh
bitwise_not = bitwise_invert = invert
bitwise_left_shift, bitwise_right_shift = left_shift, right_shift
amax, amin, asanyarray, concat, permute_dims, round = max, min, asarray, concatenate, transpose, around


def get_array_module(*args: _typing.Any) -> _types.ModuleType:
    """As CuPy's: this module if one of `args` is a `gk.Array`, and otherwise NumPy."""
    return _sys.modules[__name__ if [x for x in args if isinstance(x, ndarray)] else "numpy"]


__all__ = [name for name in dir() if not name.startswith("_")]

for _name in __all__:
    if isinstance(_found := globals()[_name], _types.FunctionType) and _found.__doc__ is None:
        _found.__doc__ = f"As `numpy.{_found.__name__}`."
