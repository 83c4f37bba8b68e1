"""Reads .npy, MRC, PNG and TIFF files with the usual libraries. The content decides which, not the name."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.cbook
import mrcfile
import numpy as np
import PIL.Image
import tifffile
from numpy.typing import NDArray


@dataclass
class Image:
    name: str
    values: NDArray[Any]
    colour_axis: int | None = None

    @property
    def channels(self) -> NDArray[Any]:
        """The values in floating point, with the colours, or else an axis of one, in front."""
        values = self.values.astype(np.float64 if self.values.dtype.itemsize > 4 else np.float32)
        return values[np.newaxis] if self.colour_axis is None else np.moveaxis(values, self.colour_axis, 0)

    def arranged_like_values(self, channels: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(
            channels[0] if self.colour_axis is None else np.moveaxis(channels, 0, self.colour_axis)
        )


def _picture(path: Path) -> Image:
    with PIL.Image.open(path) as picture:
        values = np.asarray(picture.convert("RGBA") if picture.mode in ("P", "PA") else picture)
    return Image(path.name, values, 2 if values.ndim == 3 else None)


def _tiff(path: Path) -> Image:
    with tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        colour_axis = max(series.axes.find("S"), series.axes.find("C"))
        try:
            return Image(path.name, series.asarray(), colour_axis if colour_axis >= 0 else None)
        except (ValueError, ImportError):
            # tifffile needs another package for LZW and JPEG, which Pillow reads by itself.
            if len(tiff.pages) > 1:
                raise
    return _picture(path)


def _read(path: Path, head: bytes) -> Image:
    if head.startswith(b"\x93NUMPY"):
        return Image(path.name, np.load(path))
    if head.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return _tiff(path)
    if head.startswith((b"\x89PNG", b"\xff\xd8")):
        return _picture(path)
    if (
        head[208:211] == b"MAP"
        or head.startswith((b"\x1f\x8b", b"BZh"))
        or path.suffix.lower() in (".mrc", ".map")
    ):
        with mrcfile.open(path, permissive=True) as volume:
            if volume.data is None:
                raise ValueError("its MRC header does not match its data")
            return Image(path.name, np.array(volume.data))
    raise ValueError("it is not a .npy, MRC, PNG or TIFF file" if head else "it is empty")


def load(path: Path) -> Image:
    with path.open("rb") as file:
        head = file.read(256)
    try:
        image = _read(path, head)
    except Exception as error:  # Each library has its own errors for a damaged file.
        raise ValueError(f"cannot read {path}: {error}") from error
    values = image.values
    if values.dtype.kind not in "biuf":
        raise ValueError(f"{path} holds {values.dtype}, but the filter takes real numbers")
    if values.ndim == 0 or values.size == 0:
        raise ValueError(f"{path} has shape {values.shape}, so there is nothing to filter")
    if not np.isfinite(values).all():
        raise ValueError(f"{path} has NaNs or infinities, which a Fourier transform spreads everywhere")
    return image


def sample() -> Image:
    """The US Navy's portrait of Grace Hopper, which Matplotlib ships."""
    return load(Path(str(matplotlib.cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))))
