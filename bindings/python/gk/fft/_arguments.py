"""SciPy's conventions for `s`, `axes` and `norm`, as the C API's arguments."""

import operator
from collections.abc import Iterable
from typing import Any

from gk import _native
from gk._host import Shape

Integers = int | Iterable[int]

_NORMS = {
    None: _native.GK_NORM_BACKWARD,
    "backward": _native.GK_NORM_BACKWARD,
    "ortho": _native.GK_NORM_ORTHO,
    "forward": _native.GK_NORM_FORWARD,
}
_LARGEST_INT64 = 2**63 - 1


def integers(values: Any, name: str) -> Shape | None:
    if values is None:
        return None
    try:
        is_list = isinstance(values, Iterable) and getattr(values, "ndim", 1) > 0
        return tuple(map(operator.index, values if is_list else (values,)))
    except TypeError:
        raise ValueError(f"{name} must be a scalar or iterable of integers, not {values!r}") from None


def norm_code(norm: str | None) -> int:
    if norm not in _NORMS:
        raise ValueError(f'Invalid norm value {norm!r}; should be "backward", "ortho" or "forward".')
    return _NORMS[norm]


def axes_and_lengths(shape: Shape, s: Shape | None, axes: Shape | None) -> tuple[Shape, Shape]:
    """Axes that are not negative, each with its length, or with 0 where `s` is not given."""
    rank = len(shape)
    if axes is None:
        if s is not None and len(s) > rank:
            raise ValueError(f"shape requires more axes than are present: s is {s}, and x has {rank}")
        axes = tuple(range(0 if s is None else rank - len(s), rank))
    if any(not -rank <= axis < rank for axis in axes):
        raise ValueError(f"axes exceeds dimensionality of input: axes is {axes}, and x has {rank} dimensions")
    axes = tuple(axis % rank for axis in axes)
    if s is None:
        return axes, (0,) * len(axes)
    if len(s) != len(axes):
        raise ValueError(
            f"when given, axes and shape arguments have to be of the same length: {axes} and {s}"
        )
    lengths = tuple(shape[axis] if n == -1 else n for n, axis in zip(s, axes, strict=True))
    if any(n < 1 for n in lengths):
        raise ValueError(f"invalid number of data points ({list(lengths)}) specified")
    return axes, tuple(min(n, _LARGEST_INT64) for n in lengths)
