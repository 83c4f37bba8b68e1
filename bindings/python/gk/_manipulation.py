"""Views, and copies that rearrange or convert an array."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gk import _elementwise, _exchange, _host, _indexing, _native, _tracing
from gk._array import Array
from gk._host import Shape
from gk._indexing import Axes, View, as_shape, checked_axes, checked_axis
from gk._programs import run
from gk._tracing import Trace, Traced

_PADDINGS = ("constant", "edge", "reflect", "symmetric", "wrap")


def _cast(trace: Trace, operands: tuple[Any, ...], dtype: np.dtype[Any]) -> Traced:
    x = trace.array(operands[0], dtype if _tracing.weak_value(operands[0]) is not None else None)
    if x.dtype.kind == "c" and dtype.kind not in "cb":
        raise TypeError(f"{x.dtype} cannot be cast to {dtype}. Take gk.real() or gk.abs() of it.")
    return x._cast(dtype)


def astype(x: Any, dtype: DTypeLike, /, *, copy: bool = True) -> Any:
    """A copy in another type. With `copy=False`, an array that has that type is returned as it is."""
    element = _host.native_dtype(dtype)
    return (
        x
        if not copy and getattr(x, "dtype", None) is not None and x.dtype == element
        else run(_cast, (x,), element)
    )


def _masked(trace: Trace, operands: tuple[Any, ...]) -> Traced:
    mask, value, target = trace.array(operands[0]), operands[1], trace.array(operands[2])
    if mask.shape != target.shape[: mask.ndim]:
        raise IndexError(f"a mask of shape {mask.shape} does not match an array of shape {target.shape}")
    value = _cast(trace, (value,), target.dtype)
    if value.size != 1:
        raise ValueError("only one value can be assigned through a mask. Use gk.where() for more.")
    mask = mask._reshaped(mask.shape + (1,) * (target.ndim - mask.ndim))
    return _elementwise.where(mask, value._reshaped(()), target)  # type: ignore[no-any-return]


def assign(x: Array, key: Any, value: Any) -> None:
    if isinstance(key, Array | np.ndarray) and key.dtype == bool:
        run(_masked, (key, value, x), out=x)
    else:
        run(_cast, (value,), x.dtype, out=x[key])


def _with_view(x: Any, take: Callable[[Array], Array], on_host: Callable[[Any], Any]) -> Any:
    """Views of a NumPy array are NumPy's."""
    array = _exchange.lasting_array(x, None)
    return on_host(x) if array is None else take(array)


def reshape(x: Any, /, shape: int | Iterable[int]) -> Any:
    """A view where the strides allow one, and otherwise a copy."""
    return _with_view(x, lambda a: a.reshape(shape), lambda a: np.reshape(a, as_shape(shape)))


def permute_dims(x: Any, /, axes: Iterable[int]) -> Any:
    """A view with the axes in that order."""
    return _with_view(x, lambda a: a.transpose(axes), lambda a: np.transpose(a, as_shape(axes)))


def moveaxis(x: Any, source: Axes, destination: Axes, /) -> Any:
    """A view with those axes moved, and the rest in their order."""
    rank = np.ndim(x)
    moves = dict(zip(checked_axes(destination, rank), checked_axes(source, rank), strict=True))
    rest = (axis for axis in range(rank) if axis not in moves.values())
    return permute_dims(x, [moves[place] if place in moves else next(rest) for place in range(rank)])


def expand_dims(x: Any, /, axis: Axes = 0) -> Any:
    """A view with new axes of length 1."""
    rank = np.ndim(x) + len(as_shape(axis))
    new, extents = checked_axes(axis, rank), iter(np.shape(x))
    return reshape(x, [1 if place in new else next(extents) for place in range(rank)])


def squeeze(x: Any, /, axis: Axes) -> Any:
    """A view without those axes, which have length 1."""
    shape = np.shape(x)
    gone = checked_axes(axis, len(shape))
    if any(shape[d] != 1 for d in gone):
        raise ValueError(f"axis {axis} of shape {shape} does not have length 1")
    return reshape(x, [n for d, n in enumerate(shape) if d not in gone])


def broadcast_to(x: Any, /, shape: int | Iterable[int]) -> Any:
    """A view that repeats the array."""
    target = as_shape(shape)
    return _with_view(
        x, lambda a: a._viewed(_indexing.broadcast(a.shape, target)), lambda a: np.broadcast_to(a, target)
    )


def flip(x: Any, /, axis: Axes | None = None) -> Any:
    """A view with those axes reversed, by default all."""
    axes = checked_axes(axis, np.ndim(x))
    key = tuple(slice(None, None, -1 if d in axes else 1) for d in range(np.ndim(x)))
    return _with_view(x, lambda a: a[key], lambda a: np.asarray(a)[key])


def sliding_window_view(x: Any, /, window_shape: int | Iterable[int], axis: Axes | None = None) -> Any:
    """As `numpy.lib.stride_tricks.sliding_window_view`. Slice the result for a hop."""
    windows, shape = as_shape(window_shape), list(np.shape(x))
    axes = checked_axes(axis, len(shape))
    if len(axes) != len(windows) or any(not 0 < n <= shape[d] for n, d in zip(windows, axes, strict=True)):
        raise ValueError(f"windows of shape {windows} do not fit along axes {axes} of shape {tuple(shape)}")
    for n, d in zip(windows, axes, strict=True):
        shape[d] -= n - 1
    view = View(
        (*shape, *windows), (*range(len(shape)), *axes), (1,) * (len(shape) + len(axes)), (0,) * len(shape)
    )
    return _with_view(
        x, lambda a: a._viewed(view), lambda a: np.lib.stride_tricks.sliding_window_view(a, windows, axes)
    )


def _joined(trace: Trace, parts: Iterable[Any], axis: int | None) -> Traced:
    arrays = [trace.array(x) if axis is not None else trace.array(x).reshape(-1) for x in parts]
    if not arrays:
        raise ValueError("need at least one array to concatenate")
    values = tuple(trace.array(x)._value for x in arrays)
    return trace.add(_native.gk_program_concatenate, values, checked_axis(axis or 0, arrays[0].ndim))


def concat(arrays: Sequence[Any], /, axis: int | None = 0, *, out: Any = None) -> Any:
    """Joins arrays along an axis, or with `axis=None`, their elements."""
    return run(_joined, tuple(arrays), None if axis is None else operator.index(axis), out=out)


concatenate = concat


def _stacked(trace: Trace, operands: tuple[Any, ...], axis: int) -> Traced:
    return _joined(trace, [expand_dims(trace.array(x), axis) for x in operands], axis)


def stack(arrays: Sequence[Any], /, axis: int = 0, *, out: Any = None) -> Any:
    """Joins arrays of one shape along a new axis."""
    return run(_stacked, tuple(arrays), operator.index(axis), out=out)


def _tiled(trace: Trace, x: Any, pieces: Sequence[tuple[int, list[tuple[range, int]]]]) -> Traced:
    """For each axis in turn, joins runs of `x`, each of which may be repeated. Every block is cut from `x`
    itself, so that it is copied only once."""
    if not pieces:
        return trace.array(x)
    axis, runs = pieces[0]
    blocks = []
    for run_, repeats in runs:
        view = _indexing.rearranged(x.shape, range(x.ndim))
        changed = zip(
            view, (len(run_) * repeats, axis, run_.step if repeats == 1 else 0, run_.start), strict=True
        )
        block = x._rearranged(View(*((*field[:axis], value, *field[axis + 1 :]) for field, value in changed)))
        blocks.append(_tiled(trace, block, pieces[1:]))
    return _joined(trace, blocks, axis)


def _rolled(trace: Trace, operands: tuple[Any, ...], shifts: Shape, axis: Shape | None) -> Traced:
    given = trace.array(operands[0])
    x = given if axis is not None else given.reshape(-1)
    totals = [0] * x.ndim
    for shift, d in np.broadcast(shifts, axis or 0):
        totals[checked_axis(d, x.ndim)] += int(shift)
    cuts = [
        (d, n, -shift % n)
        for d, (shift, n) in enumerate(zip(totals, x.shape, strict=True))
        if n and shift % n
    ]
    rolled = _tiled(trace, x, [(d, [(range(cut, n), 1), (range(cut), 1)]) for d, n, cut in cuts])
    return rolled._reshaped(given.shape)._cast(given.dtype)


def roll(x: Any, /, shift: int | Iterable[int], axis: Axes | None = None, *, out: Any = None) -> Any:
    """As `numpy.roll`."""
    return run(_rolled, (x,), as_shape(shift), None if axis is None else as_shape(axis), out=out)


def _runs(n: int, before: int, after: int, mode: str) -> list[tuple[range, int]]:
    """The indices from `-before` to `n + after`, as runs inside an axis of length `n`."""
    if mode == "edge" or n == 1:
        return [(range(1), before), (range(n), 1), (range(n - 1, n), after)]
    period = {
        "wrap": [range(n)],
        "symmetric": [range(n), range(n - 1, -1, -1)],
        "reflect": [range(n - 1), range(n - 1, 0, -1)],
    }[mode]
    length = len(period[0])
    turns = range(-before // length, -(-(n + after) // length))
    return [
        (period[turn % len(period)][max(0, -before - turn * length) : n + after - turn * length], 1)
        for turn in turns
    ]


def _padded(
    trace: Trace, operands: tuple[Any, ...], widths: tuple[tuple[int, int], ...], mode: str, is_zero: bool
) -> Traced:
    x = trace.array(operands[0])
    if mode != "constant":
        if any(n == 0 and any(width) for n, width in zip(x.shape, widths, strict=True)):
            raise ValueError(f"an empty axis cannot be padded in the mode {mode!r}")
        return _tiled(
            trace, x, [(d, _runs(x.shape[d], *width, mode)) for d, width in enumerate(widths) if any(width)]
        ).copy()  # type: ignore[return-value]
    shape = tuple(n + sum(width) for n, width in zip(x.shape, widths, strict=True))
    view = View(shape, tuple(range(x.ndim)), (1,) * x.ndim, tuple(-before for before, _ in widths))
    if is_zero:
        return x._rearranged(view)
    inside = trace.constant(np.True_)._fitted(x.shape, np.dtype(bool))._rearranged(view)
    return _elementwise.where(inside, x._rearranged(view), _cast(trace, operands[1:], x.dtype))  # type: ignore[no-any-return]


def pad(
    x: Any, /, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0, out: Any = None
) -> Any:
    """As `numpy.pad`, in the modes constant (with one value), edge, reflect, symmetric and wrap."""
    if mode not in _PADDINGS:
        raise ValueError(f"mode is {mode!r}, but must be one of {', '.join(_PADDINGS)}.")
    if np.ndim(constant_values) != 0:
        raise ValueError("constant_values must be one number.")
    widths = np.broadcast_to(pad_width, (np.ndim(x), 2))
    if widths.dtype.kind not in "iu" or (widths < 0).any():
        raise ValueError(f"pad_width must hold integers that are not negative, but is {pad_width}.")
    is_zero = type(constant_values) is int and constant_values == 0
    return run(_padded, (x, constant_values), tuple(map(tuple, widths.tolist())), mode, is_zero, out=out)
