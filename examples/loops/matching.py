"""Template matching, as in cryo-electron tomography: the best normalised correlation over rotations."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from loops.libraries import Library


def ball(shape: tuple[int, ...]) -> NDArray[np.float32]:
    """The voxels that stay inside a template however it is turned."""
    squares = sum((axis - n // 2) ** 2 for axis, n in zip(np.indices(shape), shape, strict=True))
    return np.asarray(squares <= ((min(shape) - 1) // 2) ** 2, np.float32)


def about_centre(rotation: NDArray[Any], shape: tuple[int, ...]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The matrix and offset of `affine_transform` that turn an array by `rotation`."""
    centre = np.array(shape) // 2
    return rotation.T, centre - rotation.T @ centre


def _correlation(library: Library, spectrum: Any, kernel: Any, shape: tuple[int, ...]) -> Any:
    return library.fft.irfftn(library.xp.conj(library.fft.rfftn(kernel, shape)) * spectrum, shape)


def _spectrum_and_weights(library: Library, volume: Any, mask: Any) -> tuple[Any, Any]:
    """A ball is the same at every angle, so the volume's local spread is worked out once."""
    xp, fft = library.xp, library.fft
    volume = volume - xp.mean(volume)
    spectrum = fft.rfftn(volume)
    sums = _correlation(library, spectrum, mask, volume.shape)
    spread = _correlation(library, fft.rfftn(volume**2), mask, volume.shape) - sums**2 / xp.sum(mask)
    # In a flat region the spread is all rounding, and nothing matches.
    least = 1e-5 * xp.max(spread)
    return spectrum, xp.where(spread > least, 1 / xp.sqrt(xp.maximum(spread, least)), 0)


def _keep_better(
    library: Library, best: Any, angles: Any, angle: int, turned: Any, mask: Any, prepared: tuple[Any, Any]
) -> None:
    xp = library.xp
    spectrum, weights = prepared
    centred = (turned - xp.sum(turned * mask) / xp.sum(mask)) * mask
    scores = _correlation(library, spectrum, centred / xp.sqrt(xp.sum(centred**2)), best.shape) * weights
    angles[scores > best] = angle
    xp.maximum(best, scores, out=best)


def match(
    library: Library,
    volume: Any,
    turn: Callable[..., Any],
    shape: tuple[int, ...],
    rotations: Iterable[NDArray[Any]],
) -> tuple[Any, Any]:
    """For each voxel, the best score of the template centred there, and the number of that rotation.

    `turn(matrix, offset)` resamples the template, which has `shape`. The volume's edges are periodic.
    """
    xp = library.xp
    mask = xp.asarray(ball(shape))
    prepared = library.fuse(_spectrum_and_weights)(library, volume, mask)
    best, angles = xp.full(volume.shape, -1, xp.float32), xp.zeros(volume.shape, xp.int32)
    for angle, rotation in enumerate(rotations):
        library.fuse(_keep_better)(
            library, best, angles, angle, turn(*about_centre(rotation, shape)), mask, prepared
        )
    centre = [n // 2 for n in shape]
    return xp.roll(best, centre, (0, 1, 2)), xp.roll(angles, centre, (0, 1, 2))
