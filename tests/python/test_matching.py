"""The template matching example finds turned copies of a density map in noise."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.ndimage
from loops.matching import about_centre, ball
from scipy.spatial.transform import Rotation

from machine import ROOT
from reference import noise

mrcfile = pytest.importorskip("mrcfile")


def template():
    if folder := os.environ.get("GK_TEST_DATA"):
        return mrcfile.read(Path(folder) / "EMD-3197.map")
    return scipy.ndimage.gaussian_filter(noise((20, 20, 20), "f"), 1.5)


@pytest.mark.large
def test_planted_copies_are_found_with_their_angles(device, tmp_path):
    shape = template()
    shape = (shape - shape.mean()) / shape.std() * ball(shape.shape)
    rotations = Rotation.random(24, np.random.default_rng(0)).as_matrix()
    planted = {(14, 20, 45): 5, (30, 41, 16): 17}
    volume = noise((48, 60, 64), "f", 1)
    for place, angle in planted.items():
        box = tuple(slice(i - n // 2, i - n // 2 + n) for i, n in zip(place, shape.shape, strict=True))
        volume[box] += scipy.ndimage.affine_transform(shape, *about_centre(rotations[angle], shape.shape))
    mrcfile.write(tmp_path / "volume.mrc", volume)
    mrcfile.write(tmp_path / "template.mrc", shape)

    command = [
        sys.executable,
        ROOT / "examples/match_template.py",
        "volume.mrc",
        "template.mrc",
        "--rotations=24",
        "--peaks=2",
    ]
    environment = {**os.environ, "GK_DEVICE": device.name}
    result = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    for place, angle in planted.items():
        assert f"at {place}, rotation {angle}:" in result.stdout
    assert "24 of 24" in result.stderr
    assert (tmp_path / "matches.png").read_bytes().startswith(b"\x89PNG")
