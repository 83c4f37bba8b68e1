"""A reusable transform."""

from __future__ import annotations

import math
import operator
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from gk import _device, _host, _native, _pickling, _programs, _tracing
from gk._array import Array, active_trace
from gk._device import Device
from gk._exchange import device_array
from gk._host import HostArray, Shape
from gk._indexing import as_shape
from gk.fft._arguments import Integers, axes_and_lengths, integers, norm_code
from gk.fft._workers import default_workers, thread_count

_KINDS = {
    kind: getattr(_native, f"GK_{kind.upper()}")
    for kind in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft", "dct", "idct", "dst", "idst")
}
_ORTHOGONALIZE = {
    None: _native.GK_ORTHOGONALIZE_IF_ORTHO,
    True: _native.GK_ORTHOGONALIZE_YES,
    False: _native.GK_ORTHOGONALIZE_NO,
}


def host_input(x: Any) -> HostArray:
    """Whatever SciPy takes, as an array that gk can read."""
    array = x if type(x) is np.ndarray else np.asarray(_host.unmasked(x))
    if _host.is_addressable(array):
        return array
    return _host.addressable(array if _host.kind_of(array.dtype) in "biufc" else array.astype(np.float64))


class Plan:
    """The transform of arrays of one `shape` and `dtype`: `Plan("rfft", x.shape, x.dtype)(x)` is `rfftn(x)`.

    `kind` is "fft", "rfft", "hfft", "dct", "dst" or an inverse such as "irfft". `s`, `axes`, `norm`, `type`,
    `orthogonalize`, `overwrite_x` and `workers` are those of that kind's N-D function. `device`, by default
    the current one, is where host arrays go. `measure=True` times some twenty candidate plans on the GPU at
    the first call, which takes seconds, and keeps the fastest in the kernel cache. Several threads may call
    one plan.
    """

    def __init__(
        self,
        kind: str,
        shape: Integers,
        dtype: DTypeLike,
        *,
        s: Integers | None = None,
        axes: Integers | None = None,
        norm: str | None = None,
        type: int = 2,
        orthogonalize: bool | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        measure: bool = False,
        device: str | Device | None = None,
    ) -> None:
        if kind not in _KINDS:
            raise ValueError(f"kind is {kind!r}, but must be one of {', '.join(_KINDS)}.")
        if operator.index(type) not in (1, 2, 3, 4):
            raise ValueError(f"invalid {kind[-3:].upper()} type {type}: it must be 1 to 4.")
        self._device = _device.device(device)
        self._shape = as_shape(shape)
        self._dtype = _host.native_dtype(dtype)
        self._overwrites = bool(overwrite_x)
        axes, lengths = axes_and_lengths(self._shape, integers(s, "s"), integers(axes, "axes"))
        weighting = _ORTHOGONALIZE[None if orthogonalize is None else bool(orthogonalize)]
        threads = thread_count(default_workers.get() if workers is None else workers)
        self._problem = (_KINDS[kind], _host.CODES[self._dtype], self._shape, axes, lengths)
        self._options = (norm_code(norm), type, weighting, self._overwrites, threads, bool(measure))
        self._arguments = {
            "kind": kind, "shape": self._shape, "dtype": self._dtype.name, "axes": axes, "norm": norm,
            "s": None if s is None else lengths, "type": int(type), "orthogonalize": orthogonalize,
            "overwrite_x": self._overwrites, "workers": threads or None, "measure": bool(measure),
        }  # fmt: skip
        self._handles: dict[Device, _native.FftPlan] = {}
        handle = self._handle(self._device)
        self._output_dtype = _host.DTYPES[_native.gk_fft_plan_get_output_dtype(handle)]
        self._output_shape = tuple(
            _native.gk_fft_plan_get_output_extent(handle, axis) for axis in range(len(self._shape))
        )
        self._output_size = math.prod(self._output_shape)

    @property
    def output_shape(self) -> Shape:
        """The shape of a result."""
        return self._output_shape

    @property
    def output_dtype(self) -> np.dtype[Any]:
        """The type of a result."""
        return self._output_dtype

    def describe(self) -> str:
        """The passes for an array on the plan's device, a line each. This compiles them."""
        return _native.gk_fft_plan_describe(self._handle(self._device._resolved()))

    def specialise(self) -> None:
        """Waits for specialised kernels on the plan's device, as a benchmark should."""
        _native.gk_fft_plan_specialise(self._handle(self._device._resolved()))

    @overload
    def __call__(self, x: Array, out: None = None) -> Array: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, x: ArrayLike | Array, out: Array) -> Array: ...
    @overload
    def __call__(self, x: ArrayLike | Array, out: HostArray | None = None) -> HostArray: ...
    def __call__(self, x: ArrayLike | Array, out: Array | HostArray | None = None) -> Array | HostArray:
        """The transform of `x`, which must have the plan's shape and type, in a new array or in `out`.

        A `gk.Array` is transformed on its own device, and a host array on the plan's.
        """
        if isinstance(x, Array):
            return self._run(x, out)
        if (foreign := device_array(x, self._device)) is not None:
            return self._run(foreign, out)
        array = host_input(x)
        return self._run(array.copy() if self._overwrites and not array.flags.writeable else array, out)

    def _handle(self, device: Device) -> _native.FftPlan:
        handle = self._handles.get(device)
        if handle is None:
            handle = _native.gk_fft_plan_create(device._context, *self._problem, self._options)
            self._handles[device] = handle
        return handle

    def _computes_as(self, other: Plan) -> bool:
        def definition(plan: Plan) -> tuple[object, ...]:
            return plan._problem[:4], plan._output_shape, plan._options[:3]

        return definition(self) == definition(other)

    def _traced(self, trace: _tracing.Trace, operands: tuple[Any, ...]) -> _tracing.Traced:
        kind, _, _, axes, lengths = self._problem
        x = trace.array(operands[0])
        if (x.shape, x.dtype) != (self._shape, self._dtype):
            raise ValueError(f"{self!r} does not take an array of {x.dtype} and shape {x.shape}.")
        return trace.add(_native.gk_program_transform, kind, x._value, axes, lengths, self._options)

    def _run(self, x: Array | HostArray, out: Array | HostArray | None) -> Array | HostArray:
        if active_trace.get() is not None and (isinstance(x, Array) or isinstance(out, Array)):
            return _programs.run(self._traced, (x,), out=out)  # type: ignore[no-any-return]
        if out is not None:
            target = device_array(out, x._device if isinstance(x, Array) else None)
            if (destination := _host.destination(out) if target is None else target) is not out:
                self._run(x, destination)
                return out
            if _host.is_half(out.dtype) and out.shape == self._output_shape:
                return _programs.run(self._traced, (x,), out=out)  # type: ignore[no-any-return]
        if isinstance(x, Array):
            device, source = x._device, x._buffer
        else:
            device = out._device if isinstance(out, Array) else self._device
            if device._requested == "auto":
                # This warns if the GPU is unusable, and leaves one context to keep to the memory limit.
                device = device._for_host_work(max(x.size, self._output_size))
            source = _host.wrap(device, x)
        handle = self._handle(device)
        if out is None:
            if isinstance(x, Array):
                buffer = _native.gk_fft_plan_create_output(handle, _native.GK_MEMORY_DEVICE)
                _native.gk_fft_plan_execute(handle, source, buffer)
                return Array(buffer, self._output_shape, self._output_dtype, device)
            out = _host.empty_result(device, self._output_shape, self._output_dtype, self._output_size)
        elif isinstance(out, Array):
            if out._device is not device:
                raise ValueError(f"x is on {device.name}, but out is on {out._device.name}.")
            out._note_write()
            _native.gk_fft_plan_execute(handle, source, out._buffer)
            return out
        elif not _host.is_addressable(out):
            out[...] = self._run(x, np.empty(out.shape, _host.native_dtype(out.dtype)))
            return out
        _native.gk_fft_plan_execute(handle, source, _host.wrap(device, out))
        return out

    def __reduce__(self) -> tuple[Any, ...]:
        return _pickling.stored("Plan", 1, **self._arguments)

    def __deepcopy__(self, memo: object = None) -> Plan:
        # A plan never changes.
        return self

    __copy__ = __deepcopy__

    def __repr__(self) -> str:
        kind = self._arguments["kind"]
        return f"gk.fft.Plan({kind!r}, {self._shape}, {self._dtype.name!r}, axes={self._problem[3]})"
