"""Records array operations as a gk_program."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from gk import _exchange, _host, _indexing, _native
from gk._array import Array
from gk._device import Device
from gk._host import Shape
from gk._indexing import View
from gk._numbers import KINDS, Getter, Guards, Number


def weak_value(x: Any) -> complex | None:
    """The value of a Python number, whose type gives way to that of an array; None for anything else."""
    value = x._value if isinstance(x, Number) else x
    return value if type(value) in KINDS else None


class Trace:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.program = _native.gk_program_create(device._context)
        # For each input of the program, where a call finds it, and the array that the function saw.
        self.inputs: list[tuple[Getter, Traced]] = []
        self.guards: Guards = []
        self._captured: dict[int, tuple[object, Traced]] = {}

    def add(self, function: Callable[..., int], *arguments: Any) -> Traced:
        """Calls one of the C API's functions that add a value."""
        return Traced(self, function(self.program, *arguments))

    def input(self, shape: Shape, dtype: np.dtype[Any], getter: Getter) -> Traced:
        traced = self.add(_native.gk_program_input, _host.CODES[dtype], shape)
        self.inputs.append((getter, traced))
        return traced

    def constant(self, x: Any) -> Traced:
        values = _exchange.device_array(x, self.device)
        if values is not None:
            return self.add(_native.gk_program_constant, values._buffer)
        host = _host.addressable(x)
        return self.add(_native.gk_program_constant, _host.wrap(self.device, host))

    def array(self, x: Any, dtype: np.dtype[Any] | None = None) -> Traced:
        """Anything that the function uses, as a traced array. A Python number takes `dtype`, if given."""
        if isinstance(x, Traced):
            if x._trace is not self:
                raise ValueError("this array is from another call of a fused function, and is gone.")
            return x
        if isinstance(x, Number):
            getter = x._getter
            wanted = np.array(x._value, dtype).dtype
            return self.input((), _host.native_dtype(wanted), lambda leaves: np.array(getter(leaves), wanted))
        if id(x) in self._captured:
            return self._captured[id(x)][1]
        if (on_device := _exchange.device_array(x)) is None:
            return self.constant(np.asarray(x, dtype))
        traced = self.input(on_device._shape, on_device._dtype, lambda _: x)
        self._captured[id(x)] = x, traced
        return traced

    def operands(self, given: tuple[Any, ...], widen: bool = False) -> list[Traced]:
        """With Python numbers in the type of the result. `widen` lets an integer be past that type's range."""
        strong = {i: self.array(x) for i, x in enumerate(given) if weak_value(x) is None}
        weak = [type(weak_value(x))() for i, x in enumerate(given) if i not in strong]
        common = np.result_type(*(x._dtype for x in strong.values()), *weak)
        if widen and common.kind in "iu" and common != np.uint64:
            common = np.dtype(np.int64)
        return [strong[i] if i in strong else self.array(x, common) for i, x in enumerate(given)]


class Traced(Array):
    """What a traced function has in place of an array. Writing to one gives it a new value of the program."""

    __slots__ = ("_base", "_base_value", "_derive", "_first_value", "_stored_value", "_trace", "_write_back")

    _base_value: int
    _derive: Callable[[Traced], Traced]
    _write_back: Callable[[Traced], Traced]

    def __init__(self, trace: Trace, value: int) -> None:
        program = trace.program
        axes = range(_native.gk_program_get_rank(program, value))
        self._shape = tuple(_native.gk_program_get_extent(program, value, axis) for axis in axes)
        self._dtype = _host.DTYPES[_native.gk_program_get_dtype(program, value)]
        self._device = trace.device
        self._trace = trace
        self._stored_value = self._first_value = value
        self._base: Traced | None = None

    @property
    def _buffer(self) -> NoReturn:  # type: ignore[override]
        raise TypeError(
            "the values of an array are not known while gk.fuse traces a function, so they cannot decide a "
            "branch, be read, or go to a function that does not fuse. Use gk.where(), or do this outside."
        )

    @property
    def _value(self) -> int:
        if self._base is not None and self._base._value != self._base_value:
            self._base_value = self._base._value
            self._stored_value = self._derive(self._base)._value
        return self._stored_value

    def _view_by(self, derive: Callable[[Traced], Traced], write_back: Callable[[Traced], Traced]) -> Traced:
        view = derive(self)
        view._base, view._base_value, view._derive, view._write_back = self, self._value, derive, write_back
        return view

    def _rearranged(self, view: View) -> Traced:
        """Unlike a view of memory, this may reach outside the array, and has zeros there."""
        return self._trace.add(_native.gk_program_view, self._value, *view)

    def _cast(self, dtype: np.dtype[Any]) -> Traced:
        return self._trace.add(_native.gk_program_cast, self._value, _host.CODES[dtype])

    def _viewed(self, view: View) -> Traced:
        return self._view_by(lambda base: base._rearranged(view), lambda part: self._with_part(view, part))

    def _reshaped(self, shape: Shape) -> Traced:
        return self._view_by(
            lambda base: base._trace.add(_native.gk_program_reshape, base._value, shape),
            lambda whole: whole._reshaped(self._shape),
        )

    def _fitted(self, shape: Shape, dtype: np.dtype[Any]) -> Traced:
        """Cast and broadcast for writing to an array."""
        fitted = self._cast(dtype)
        while fitted.ndim > len(shape) and fitted._shape[0] == 1:
            fitted = fitted._reshaped(fitted._shape[1:])
        return fitted._rearranged(_indexing.broadcast(fitted._shape, shape))

    def _become(self, other: Traced) -> None:
        other = other._fitted(self._shape, self._dtype)
        if self._base is None:
            self._stored_value = other._value
        elif self.size:
            self._base._become(self._write_back(other))

    def _with_part(self, view: View, part: Traced) -> Traced:
        """This array, with `part` where the view is."""
        walked = [source for source, n in zip(view.sources, view.shape, strict=True) if n > 1]
        if -1 in walked or len(set(walked)) < len(walked):
            raise ValueError("the elements of this view overlap one another, so it cannot be written.")
        ones = self._trace.constant(np.True_)._fitted(view.shape, np.dtype(bool))
        values = (_put_back(x, view, self._shape)._value for x in (ones, part))
        return self._trace.add(_native.gk_program_apply, _native.GK_OP_WHERE, (*values, self._value))

    def __repr__(self) -> str:
        return f"gk.Array(shape={self._shape}, dtype={self._dtype}, traced)"


def _put_back(part: Traced, view: View, shape: Shape) -> Traced:
    """An array of `shape` that has `part` where the view is, and zeros elsewhere."""
    walkers = {source: axis for axis, source in enumerate(view.sources) if source >= 0}
    steps = [view.steps[walkers[axis]] if axis in walkers else 1 for axis in range(len(shape))]
    part = part._rearranged(
        _indexing.rearranged(view.shape, (walkers.get(axis, -1) for axis in range(len(shape))))
    )
    for axis, step in enumerate(steps):
        if abs(step) > 1:
            # Zeros go between the elements by way of a new axis that is padded to the step's length.
            before, n, after = part._shape[:axis], part._shape[axis], part._shape[axis + 1 :]
            spaced = part._reshaped((*before, n, 1, *after))
            padded = _indexing.rearranged(spaced._shape, range(spaced.ndim))._replace(
                shape=(*before, n, abs(step), *after)
            )
            part = spaced._rearranged(padded)._reshaped((*before, n * abs(step), *after))
    signs = tuple(1 if step > 0 else -1 for step in steps)
    starts = tuple(-sign * start for sign, start in zip(signs, view.starts, strict=True))
    return part._rearranged(View(shape, tuple(range(len(shape))), signs, starts))
