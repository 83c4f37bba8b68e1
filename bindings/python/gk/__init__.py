"""Fast FFTs on NVIDIA GPUs and on the CPU. `gk.fft` follows `scipy.fft`."""

from gk import _native, fft
from gk._array import Array, asarray, asnumpy, empty, empty_pinned
from gk._device import Device, Event, device, devices, synchronize
from gk._errors import CompilationError, DeviceError, DeviceUnavailableError, Error, LoadError, NotFoundError
from gk._exchange import from_dlpack
from gk._module import Function, Kernel, Module, Variable, build, compile, load
from gk._streams import Stream

__version__ = _native.gk_version()

__all__ = [
    "Array",
    "CompilationError",
    "Device",
    "DeviceError",
    "DeviceUnavailableError",
    "Error",
    "Event",
    "Function",
    "Kernel",
    "LoadError",
    "Module",
    "NotFoundError",
    "Stream",
    "Variable",
    "asarray",
    "asnumpy",
    "build",
    "compile",
    "device",
    "devices",
    "empty",
    "empty_pinned",
    "fft",
    "from_dlpack",
    "load",
    "synchronize",
]
