"""Low-pass filters an image or a volume with gk, and compares the result with SciPy's."""

from __future__ import annotations

import argparse
import io
import sys
import time
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import scipy.fft
from image_files import Image, load, sample
from matplotlib.figure import Figure
from numpy.typing import NDArray

import gk


def gaussian_response(shape: tuple[int, ...], cutoff: float) -> NDArray[np.float64]:
    """Over the frequencies of `rfftn`. It falls to a half at `cutoff` cycles a sample."""
    axes = [*map(gk.fft.fftfreq, shape[:-1]), gk.fft.rfftfreq(shape[-1])]
    squares = sum(frequency**2 for frequency in np.meshgrid(*axes, indexing="ij", sparse=True))
    return np.asarray(0.5 ** (squares / cutoff**2))


def low_pass(fft: ModuleType, channels: NDArray[Any], response: NDArray[Any]) -> NDArray[Any]:
    """`fft` is gk.fft or scipy.fft: the calls are the same."""
    shape = channels.shape[1:]
    spectrum = fft.rfftn(channels, s=shape, workers=-1)
    spectrum *= response
    return np.asarray(fft.irfftn(spectrum, s=shape, overwrite_x=True, workers=-1))


def timed(fft: ModuleType, channels: NDArray[Any], response: NDArray[Any]) -> tuple[NDArray[Any], float]:
    start = time.perf_counter()
    result = low_pass(fft, channels, response)
    return result, 1000 * (time.perf_counter() - start)


def picture(before: NDArray[Any], after: NDArray[Any]) -> bytes:
    """Both images with their spectra, as a PNG. Of a volume it shows the middle slices."""

    def middle(values: NDArray[Any]) -> NDArray[Any]:
        return np.atleast_2d(values[tuple(extent // 2 for extent in values.shape[:-2])])

    figure = Figure(figsize=(9, 9), layout="constrained")
    greys = [channels.mean(axis=0) for channels in (before, after)]
    spectra = [np.log1p(abs(middle(gk.fft.fftshift(gk.fft.fftn(grey))))) for grey in greys]
    for row, name, grey, spectrum in zip(
        figure.subplots(2, 2), ("Input", "Filtered"), greys, spectra, strict=True
    ):
        row[0].imshow(middle(grey), cmap="gray")
        row[0].set(title=name, xticks=[], yticks=[])
        row[1].imshow(spectrum, cmap="magma", vmin=0, vmax=spectra[0].max())
        row[1].set(title="Its spectrum (log magnitude)", xticks=[], yticks=[])
    encoded = io.BytesIO()
    figure.savefig(encoded, format="png", dpi=100)
    return encoded.getvalue()


def write_whole(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.part")
    draft.write_bytes(content)
    draft.replace(path)


def run(image: Image, cutoff: float, folder: Path) -> None:
    channels = image.channels
    response = gaussian_response(channels.shape[1:], cutoff).astype(channels.dtype)
    print(f"input:      {image.name}, {' x '.join(map(str, image.values.shape))} {image.values.dtype}")
    # Naming the device keeps even a small image on the GPU.
    with gk.device(gk.device().name) as device:
        print(f"device:     {device.name} ({device.description})")
        _, first = timed(gk.fft, channels, response)
        result, ours = timed(gk.fft, channels, response)
    _, theirs = min((timed(scipy.fft, channels, response) for _ in range(2)), key=lambda pair: pair[1])
    exact = low_pass(scipy.fft, channels.astype(np.float64), response)
    difference = np.linalg.norm(result - exact) / (np.linalg.norm(exact) or 1)
    print(f"time:       {ours:.2f} ms (first call {first:.0f} ms); SciPy {theirs:.2f} ms")
    print(f"difference: {difference:.1e} from SciPy in double precision (relative L2)")

    encoded = io.BytesIO()
    np.save(encoded, image.arranged_like_values(result))
    folder.mkdir(parents=True, exist_ok=True)
    for suffix, content in ((".npy", encoded.getvalue()), (".png", picture(channels, result))):
        path = folder / f"{Path(image.name).stem}-low-pass{suffix}"
        write_whole(path, content)
        print(f"wrote:      {path}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="examples/run", description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help=".npy, MRC, PNG or TIFF; by default, a photograph")
    parser.add_argument(
        "--cutoff", type=float, default=0.08, help="in cycles a sample (default: %(default)s)"
    )
    parser.add_argument("--output", type=Path, default="output", help="a folder (default: %(default)s)")
    arguments = parser.parse_args()
    if not arguments.cutoff > 0:
        parser.error("the cutoff must be above zero")
    try:
        run(load(arguments.file) if arguments.file else sample(), arguments.cutoff, arguments.output)
    except (OSError, ValueError, MemoryError, gk.Error) as error:
        sys.exit(f"examples/run: {error}")


if __name__ == "__main__":
    main()
