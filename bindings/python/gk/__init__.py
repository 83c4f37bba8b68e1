"""Fast FFTs on NVIDIA GPUs and on the CPU. `gk.fft` follows `scipy.fft`."""

from gk import _native, fft
from gk._array import Array, asarray, asnumpy, empty, empty_pinned
from gk._device import Device, Event, device, devices, synchronize
from gk._errors import CompilationError, DeviceError, DeviceUnavailableError, Error
from gk._exchange import from_dlpack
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
    "Stream",
    "asarray",
    "asnumpy",
    "device",
    "devices",
    "empty",
    "empty_pinned",
    "fft",
    "from_dlpack",
    "synchronize",
]
