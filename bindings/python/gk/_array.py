"""Arrays that stay on a device."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from gk import _device, _exchange, _export, _host, _native
from gk._device import Device
from gk._host import HostArray, Shape


class Array:
    """An array in a device's memory, from `gk.asarray`, `gk.empty` or a transform of another one."""

    __slots__ = ("__weakref__", "_buffer", "_device", "_dtype", "_shape")

    def __init__(self, buffer: _native.Buffer, shape: Shape, dtype: np.dtype[Any], device: Device) -> None:
        self._buffer = buffer
        self._shape = shape
        self._dtype = dtype
        self._device = device

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def device(self) -> Device:
        return self._device

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        return self.size * self._dtype.itemsize

    __cuda_array_interface__ = property(_export.cuda_array_interface)
    __dlpack__ = _export.dlpack
    __dlpack_device__ = _export.dlpack_device

    def _strides(self) -> Shape:
        return tuple(_native.gk_buffer_get_stride(self._buffer, axis) for axis in range(self.ndim))

    def _block(self, start: Shape, shape: Shape) -> _native.Buffer:
        strides = self._strides()
        offset = sum(map(operator.mul, start, strides)) * self._dtype.itemsize
        return _native.gk_buffer_view(self._buffer, offset, _host.CODES[self._dtype], shape, strides)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("len() of an array with no dimensions")
        return self._shape[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NoReturn:
        raise TypeError("a gk.Array is not copied to the host implicitly. Call gk.asnumpy() on it.")

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (asnumpy(self), self._device)

    def __repr__(self) -> str:
        return f"gk.Array(shape={self._shape}, dtype={self._dtype}, device={self._device.name!r})"


def _restore(values: HostArray, device: Device) -> Array:
    return asarray(values, device=device)


def as_shape(shape: int | Iterable[int]) -> Shape:
    return tuple(map(operator.index, shape)) if isinstance(shape, Iterable) else (operator.index(shape),)


def empty(
    shape: int | Iterable[int], *, dtype: DTypeLike | None = None, device: str | Device | None = None
) -> Array:
    """An array on the device whose values are undefined, float64 by default."""
    target = _device.device(device)._resolved()
    extents = as_shape(shape)
    element = _host.native_dtype(np.float64 if dtype is None else dtype)
    buffer = _native.gk_buffer_create(
        target._context, _native.GK_MEMORY_DEVICE, _host.CODES[element], extents
    )
    return Array(buffer, extents, element, target)


def empty_pinned(shape: int | Iterable[int], dtype: DTypeLike = np.float64) -> HostArray:
    """A NumPy array in page-locked memory, which a GPU copies at the link's full rate.

    Where the current device is the CPU, it is ordinary memory.
    """
    target = _device.current()._resolved()
    return _host.allocate(target, as_shape(shape), _host.native_dtype(dtype), _native.GK_MEMORY_PINNED)


def asarray(
    x: ArrayLike | Array, /, *, dtype: DTypeLike | None = None, device: str | Device | None = None
) -> Array:
    """Copies `x` to a device, by default the current one. A device array that is as asked is not copied."""
    if (shared := _exchange.lasting_array(x, device)) is not None:
        x = shared
    if isinstance(x, Array):
        target = x._device if device is None else _device.device(device)._resolved()
        if target is x._device and (dtype is None or np.dtype(dtype) == x._dtype):
            return x
        return asarray(asnumpy(x), dtype=dtype, device=target)
    values = _host.addressable(np.asarray(x, dtype=dtype))
    result = empty(values.shape, dtype=values.dtype, device=device)
    _native.gk_buffer_copy(_host.wrap(result._device, values), result._buffer)
    return result


def asnumpy(a: ArrayLike | Array, /) -> HostArray:
    """Copies an Array to the host, waiting for the work that makes it. Anything else goes to `np.asarray`."""
    if (on_device := _exchange.device_array(a)) is None:
        return np.asarray(a)
    a = on_device
    result = _host.empty_result(a._device, a._shape, a._dtype, a.size)
    _native.gk_buffer_copy(a._buffer, _host.wrap(a._device, result))
    return result
