"""The frequencies of a spectrum's samples, and their order."""

import itertools
from types import ModuleType
from typing import Any

import numpy as np

from gk import _native
from gk._array import Array, empty
from gk._exchange import device_array
from gk.fft._arguments import Integers, axes_and_lengths, integers


def _placed(values: Any, xp: ModuleType | None, device: Any) -> Any:
    if xp is not None:
        return xp.asarray(values) if device is None else xp.asarray(values, device=device)
    if device not in (None, "cpu"):
        raise ValueError("a NumPy array is on the host. Pass xp=gk to put the frequencies on a device.")
    return values


def fftfreq(n: int, d: float = 1.0, *, xp: ModuleType | None = None, device: Any = None) -> Any:
    """The frequency of each sample of `fft`, for `n` values `d` apart; with `xp=gk`, as a `gk.Array`."""
    return _placed(np.fft.fftfreq(n, d), xp, device)


def rfftfreq(n: int, d: float = 1.0, *, xp: ModuleType | None = None, device: Any = None) -> Any:
    """The frequency of each sample of `rfft`, for `n` values `d` apart; with `xp=gk`, as a `gk.Array`."""
    return _placed(np.fft.rfftfreq(n, d), xp, device)


def _swap_halves(x: Array, axes: Integers | None, sign: int) -> Array:
    shifts = [0] * x.ndim
    for axis in axes_and_lengths(x.shape, None, integers(axes, "axes"))[0]:
        shifts[axis] += sign * (x.shape[axis] // 2)
    result = empty(x.shape, dtype=x.dtype, device=x.device)
    if x.size == 0 or x.ndim == 0:
        _native.gk_buffer_copy(x._buffer, result._buffer)
        return result
    # Each part is (where it starts, where it goes, its length).
    parts = [
        [part for part in ((0, shift % n, n - shift % n), (n - shift % n, 0, shift % n)) if part[2] > 0]
        for shift, n in zip(shifts, x.shape, strict=True)
    ]
    for block in itertools.product(*parts):
        source, destination, shape = zip(*block, strict=True)
        _native.gk_buffer_copy(x._block(source, shape), result._block(destination, shape))
    return result


def fftshift(x: Any, axes: Any = None) -> Any:
    """Moves the zero frequency to the centre of each of `axes`, by default all."""
    return np.fft.fftshift(x, axes) if (a := device_array(x)) is None else _swap_halves(a, axes, 1)


def ifftshift(x: Any, axes: Any = None) -> Any:
    """Undoes `fftshift`."""
    return np.fft.ifftshift(x, axes) if (a := device_array(x)) is None else _swap_halves(a, axes, -1)
