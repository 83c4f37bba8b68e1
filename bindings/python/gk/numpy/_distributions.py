"""Quantiles and histograms."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

import gk
from gk import _checks, _creation, _host, _native, _selection
from gk._indexing import checked_axes
from gk._naming import named
from gk._programs import composed
from gk._tracing import weak_value
from gk.numpy._conversion import arrays, inexact

_METHODS = {"lower": gk.floor, "higher": gk.ceil, "nearest": gk.round}
# Threads that add to one place take turns. So on the CPU few bins are kept in copies, with this many places
# in all.
_PLACES_TO_SHARE = 2**14
_VALUES_PER_PLACE = 64


def _quantiles(x: Any, q: Any, axes: tuple[int, ...], keepdims: bool, method: str, skips_nan: bool) -> Any:
    if x.dtype.kind == "c":
        raise TypeError("complex numbers have no quantiles.")
    kept = [n for d, n in enumerate(x.shape) if d not in axes]
    length = math.prod(x.shape[d] for d in axes)
    rows = gk.moveaxis(x, axes, range(len(kept), x.ndim)).reshape(math.prod(kept), length)
    shape = (*np.shape(q), *([1 if d in axes else n for d, n in enumerate(x.shape)] if keepdims else kept))
    rows = gk.sort(rows) if length else gk.full((len(rows), 1), np.nan, inexact(x).dtype)
    count = gk.count_nonzero(~gk.isnan(rows), 1) if skips_nan else rows.shape[1]
    place = gk.asarray(q, np.float64).reshape(-1, 1) * (count - 1)

    def at(places: Any) -> Any:
        return _selection.gathered(
            rows, 0, _creation.positions(len(rows)), places.astype(np.int64), mode=_native.GK_PAD_EDGE
        )

    if method in _METHODS:
        result = at(_METHODS[method](place))
    else:
        low, high = inexact(at(gk.floor(place))), inexact(at(gk.ceil(place)))
        common = low.dtype if weak_value(q) is not None else gk.result_type(low, q)
        low, high = (end.astype(np.result_type(common, np.float32)) for end in (low, high))
        part = (place - gk.floor(place)).astype(low.dtype)
        between = gk.where(part < 0.5, low + (high - low) * part, high - (high - low) * (1 - part))
        between = between if method == "linear" else low / 2 + high / 2
        result = gk.where(low == high, low, between).astype(common)
    if not skips_nan and _host.kind_of(rows.dtype) == "f":
        result = gk.where(gk.isnan(rows[:, -1]), np.nan, result)
    return result.reshape(shape)


def _is_fraction(q: Any) -> Any:
    return (q >= 0) & (q <= 1)


def _quantile(name: str, whole: int) -> Callable[..., Any]:
    def function(
        a: Any, q: Any, axis: Any = None, out: Any = None, overwrite_input: bool = False,
        method: str = "linear", keepdims: bool = False,
    ) -> Any:  # fmt: skip
        if method not in ("linear", "midpoint", *_METHODS):
            raise ValueError(f"method is {method!r}, but gk has linear, midpoint, {', '.join(_METHODS)}.")
        a, q = gk.asarray(a), (q if weak_value(q) is not None else _creation.array_like(q)) / whole
        checked = q if isinstance(q, gk.Array) else np.asarray(_is_fraction(q)) - 1
        _checks.require(_is_fraction, checked, error=lambda _: ValueError(f"q must be from 0 to {whole}."))
        options = checked_axes(axis, a.ndim), bool(keepdims), method, name.startswith("nan")
        return composed(_quantiles, (a, q), *options, out=out)

    return named(function, "gk.numpy", name, f"As `numpy.{name}`, by a whole sort.")


quantile, nanquantile = _quantile("quantile", 1), _quantile("nanquantile", 1)
percentile, nanpercentile = _quantile("percentile", 100), _quantile("nanpercentile", 100)


def median(
    a: Any, axis: Any = None, out: Any = None, overwrite_input: bool = False, keepdims: bool = False
) -> Any:
    return quantile(a, 0.5, axis, out, method="midpoint", keepdims=keepdims)


def nanmedian(
    a: Any, axis: Any = None, out: Any = None, overwrite_input: bool = False, keepdims: bool = False
) -> Any:
    return nanquantile(a, 0.5, axis, out, method="midpoint", keepdims=keepdims)


def _tallied(bins: Any, weights: Any, length: int) -> Any:
    """A value whose bin is negative is left out."""
    room = min(_PLACES_TO_SHARE, bins.size // _VALUES_PER_PLACE) if bins.device.name == "cpu" else 0
    copies = 2 ** (max(1, room // max(length, 1)).bit_length() - 1)
    places = bins
    if copies > 1:
        places = gk.where(bins < 0, -1, bins + (_creation.positions(bins.size) & (copies - 1)) * length)
    dtype = np.int64 if weak_value(weights) is not None else np.result_type(weights.dtype, np.int64)
    sums = _selection.scattered(gk.zeros(copies * length, dtype), places, weights, adds=True)
    return sums.reshape(copies, length).sum(0) if copies > 1 else sums


def _weights_for(a: Any, weights: Any) -> Any:
    if weights is None:
        return 1
    if (weights := arrays(a, weights)[1]).shape != a.shape:
        raise ValueError(f"weights of shape {weights.shape} do not fit values of shape {a.shape}.")
    return weights.reshape(-1)


def bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> Any:
    """As `numpy.bincount`. It waits for the largest value."""
    x = gk.asarray(x)
    if x.ndim != 1 or (x.size and x.dtype.kind not in "biu"):
        raise (ValueError if x.ndim != 1 else TypeError)(
            f"bincount takes a vector of integers, not {x.dtype} of shape {x.shape}."
        )
    _checks.require_known_values(x, "bincount", "Use histogram() with a range.")
    x = x.astype(np.int64, copy=False)
    if operator.index(minlength) < 0 or (x.size and x.min() < 0):
        raise ValueError("bincount takes no negative number.")
    amounts = _weights_for(x, None if weights is None else gk.asarray(weights, np.float64))
    return composed(_tallied, (x, amounts), max(minlength, int(x.max()) + 1 if x.size else 0))


def _bins_of(x: Any, edges: Any, is_even: bool, dtype: type[np.integer[Any]]) -> Any:
    count = len(edges) - 1
    x = x.astype(gk.result_type(x, edges))
    if is_even:
        # Rounding may put a value one bin out, and the edges have the last word.
        guess = gk.clip(((x - edges[0]) / (edges[-1] - edges[0]) * count).astype(dtype), 0, count - 1)
        lower, upper = (
            _selection.gathered(ends, 0, guess, mode=_native.GK_PAD_EDGE) for ends in (edges, edges[1:])
        )
        bins = guess - (x < lower).astype(dtype) + (x >= upper)
    else:
        bins = gk.searchsorted(edges, x, "right").astype(dtype) - 1
    return gk.where((x >= edges[0]) & (x <= edges[-1]), gk.minimum(bins, count - 1), -1)


def _edges_of(a: Any, bins: Any, range: Any) -> Any:
    if isinstance(bins, str):
        raise TypeError(f"gk does not choose bins by the rule {bins!r}. Give their number or their edges.")
    if isinstance(bins, gk.Array) and bins.ndim:
        rises = bins[1:] >= bins[:-1]
        _checks.require(gk.positive, rises, error=lambda _: ValueError("bins must increase monotonically."))
        return bins
    ends = np.zeros(0, np.uint8 if a.dtype == bool else a.dtype)
    if range is None and not np.ndim(bins) and a.size:
        _checks.require_known_values(a, "the bins of a histogram", "Give its range.")
        ends = gk.asnumpy(gk.stack([a.min(), a.max()])).astype(ends.dtype)
    # NumPy's own edges, to the last bit, so that a value which lies on one is counted as there.
    given = None if range is None else [end.item() if isinstance(end, gk.Array) else end for end in range]
    return gk.asarray(np.histogram_bin_edges(ends, bins, given), device=a.device)  # type: ignore[arg-type]


def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None) -> Any:
    return _edges_of(gk.asarray(a), bins, range)


def _counted(weights: Any, *values_edges_and_evenness: Any) -> Any:
    *given, evenness = values_edges_and_evenness
    values, edges = given[: len(evenness)], given[len(evenness) :]
    shape = [len(ends) - 1 for ends in edges]
    dtype = np.int32 if math.prod(shape) < 2**30 else np.int64
    places, *later = (
        _bins_of(x.reshape(-1), ends, is_even, dtype)
        for x, ends, is_even in zip(values, edges, evenness, strict=True)
    )
    for bins, count in zip(later, shape[1:], strict=True):
        places = gk.where((bins < 0) | (places < 0), -1, places * count + bins)
    return _tallied(places, weights, math.prod(shape)).reshape(shape)


def _histogram(values: list[Any], bins: Any, ranges: Any, weights: Any, density: Any) -> list[Any]:
    edges = [_edges_of(*one) for one in zip(values, bins, ranges, strict=True)]
    evenness = tuple(np.ndim(one) == 0 for one in bins)
    counts = composed(_counted, (_weights_for(values[0], weights), *values, *edges), evenness)
    if density:
        counts = counts / counts.sum()
        for axis, ends in enumerate(edges):
            counts = counts / gk.diff(ends).astype(np.float64).reshape(-1, *[1] * (len(edges) - 1 - axis))
    return [counts, *edges]


def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> tuple[Any, Any]:
    """As `numpy.histogram`. Without a range or edges it waits for the extremes, and so does not fuse."""
    counts, edges = _histogram([gk.asarray(a)], [bins], [range], weights, density)
    return counts if weights is None or density else counts.astype(
        gk.asarray(weights).dtype, copy=False
    ), edges


def histogram2d(
    x: Any, y: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> tuple[Any, Any, Any]:
    x, y = (inexact(one) for one in arrays(x, y))
    if x.shape != y.shape:
        raise ValueError(f"x has shape {x.shape}, but y has shape {y.shape}.")
    pair = bins if hasattr(bins, "__len__") and len(bins) == 2 else (bins, bins)
    counts, of_x, of_y = _histogram([x, y], pair, (None, None) if range is None else range, weights, density)
    return counts.astype(np.float64, copy=False), of_x, of_y
