"""Finds turned copies of a template in a volume, and draws the scores."""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from image_files import load
from loops.libraries import GK
from loops.matching import match
from low_pass import write_whole
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

import gk


def with_progress(rotations: NDArray[Any]) -> Iterator[NDArray[Any]]:
    for done, rotation in enumerate(rotations, 1):
        yield rotation
        if done % 16 == 0 or done == len(rotations):
            gk.synchronize()
            print(
                f"\r{done} of {len(rotations)} rotations",
                end="\n" * (done == len(rotations)),
                file=sys.stderr,
            )


def peaks(scores: NDArray[Any], count: int, radius: int) -> Iterator[tuple[int, ...]]:
    """The highest scores that are at least `radius` apart along some axis."""
    left = scores.copy()
    for _ in range(count):
        place = tuple(map(int, np.unravel_index(left.argmax(), left.shape)))
        yield place
        left[tuple(slice(max(0, i - radius), i + radius + 1) for i in place)] = -np.inf


def picture(volume: NDArray[Any], scores: NDArray[Any], places: list[tuple[int, ...]]) -> bytes:
    figure = Figure(figsize=(11, 5.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.imshow(volume.mean(axis=0), cmap="gray")
    left.set_title("The volume, averaged along z")
    right.imshow(scores.max(axis=0), cmap="magma")
    right.scatter(
        [x for *_, x in places], [y for _, y, _ in places], 200, facecolors="none", edgecolors="cyan"
    )
    right.set_title("The best score along z")
    encoded = io.BytesIO()
    figure.savefig(encoded, format="png")
    return encoded.getvalue()


def run(arguments: argparse.Namespace) -> None:
    volume, template = (
        load(path).values.astype(np.float32) for path in (arguments.volume, arguments.template)
    )
    if (
        volume.ndim != 3
        or template.ndim != 3
        or not all(3 <= m <= n for m, n in zip(template.shape, volume.shape, strict=True))
    ):
        raise ValueError(f"a template of shape {template.shape} cannot be sought in shape {volume.shape}")
    rotations = Rotation.random(arguments.rotations, np.random.default_rng(0))
    turn = gk.Volume(template, order=3).affine_transform
    found = match(GK, gk.asarray(volume), turn, template.shape, with_progress(rotations.as_matrix()))
    scores, angles = map(gk.asnumpy, found)
    places = list(peaks(scores, arguments.peaks, min(template.shape) // 2))
    for place in places:
        degrees = rotations[int(angles[place])].as_rotvec(degrees=True).round(1)
        print(f"score {scores[place]:.3f} at {place}, rotation {angles[place]}: vector {degrees} degrees")
    write_whole(arguments.picture, picture(volume, scores, places))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("volume", type=Path, help="an MRC, TIFF or .npy file")
    parser.add_argument("template", type=Path, help="a smaller one, with the same voxel size")
    parser.add_argument("--rotations", type=int, default=2000, help="how many, spread at random")
    parser.add_argument("--peaks", type=int, default=10, help="how many matches to list")
    parser.add_argument("--picture", type=Path, default="matches.png")
    arguments = parser.parse_args()
    if min(arguments.rotations, arguments.peaks) < 1:
        parser.error("there must be at least one rotation and one peak")
    try:
        run(arguments)
    except (OSError, ValueError, MemoryError, gk.Error) as error:
        sys.exit(f"match_template: {error}")


if __name__ == "__main__":
    main()
