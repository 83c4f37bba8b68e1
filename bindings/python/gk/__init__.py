"""Fast FFTs on NVIDIA GPUs and on the CPU. `gk.fft` follows `scipy.fft`."""

from gk import _native, fft, linalg, sparse
from gk._array import Array, asarray, asnumpy, empty, empty_pinned
from gk._device import Device, device, devices, synchronize
from gk._errors import CompilationError, DeviceError, DeviceUnavailableError, Error
from gk._matmul import matmul

__version__ = _native.gk_version()

__all__ = [
    "Array",
    "CompilationError",
    "Device",
    "DeviceError",
    "DeviceUnavailableError",
    "Error",
    "asarray",
    "asnumpy",
    "device",
    "devices",
    "empty",
    "empty_pinned",
    "fft",
    "linalg",
    "matmul",
    "sparse",
    "synchronize",
]
