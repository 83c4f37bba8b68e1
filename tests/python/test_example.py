"""The program behind examples/run, on files as people save them."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
import scipy.ndimage

from machine import ROOT
from reference import noise

mrcfile = pytest.importorskip("mrcfile")
tifffile = pytest.importorskip("tifffile")
Image = pytest.importorskip("PIL.Image")


def run_example(folder, *arguments, device="cpu"):
    command = [sys.executable, ROOT / "examples" / "low_pass.py", *arguments]
    environment = {**os.environ, "GK_DEVICE": device}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


def filtered(folder, *arguments, device="cpu"):
    result = run_example(folder, *arguments, device=device)
    assert result.returncode == 0, result.stderr
    assert f"device:     {device}" in result.stdout
    assert float(re.search(r"difference: (\S+)", result.stdout)[1]) < 1e-6
    (array,) = (folder / "output").glob("*.npy")
    Image.open(array.with_suffix(".png")).verify()
    return np.load(array)


def test_the_default_photograph_is_filtered(tmp_path):
    assert filtered(tmp_path).shape == (600, 512, 3)


@pytest.mark.large
def test_a_density_map_is_filtered_as_by_a_gaussian_blur(device, data, tmp_path):
    result = filtered(tmp_path, data / "EMD-3001.map", "--cutoff", "0.08", device=device.name)
    sigma = np.sqrt(np.log(2) / 2) / (np.pi * 0.08)
    blurred = scipy.ndimage.gaussian_filter(
        mrcfile.read(data / "EMD-3001.map"), sigma, mode="wrap", truncate=8
    )
    assert np.linalg.norm(result - blurred) < 1e-6 * np.linalg.norm(blurred)


@pytest.mark.parametrize(
    ("name", "shape", "save"),
    [
        ("big endian é.npy", (9, 12), lambda path, x: np.save(path, np.asfortranarray(x.astype(">f4")))),
        ("grey.PNG", (9, 12), lambda path, x: Image.fromarray(x.astype(np.uint16)).save(path)),
        ("stack.tif", (5, 9, 12), lambda path, x: tifffile.imwrite(path, x, photometric="minisblack")),
        ("lzw.tiff", (9, 12, 3), lambda path, x: Image.fromarray(x).save(path, compression="tiff_lzw")),
        (
            "map.mrc.gz",
            (5, 9, 12),
            lambda path, x: mrcfile.new(path, x.astype("f4"), compression="gzip").close(),
        ),
    ],
)
def test_each_format_keeps_its_shape_and_its_mean(name, shape, save, tmp_path):
    values = noise(shape, np.uint8)
    save(tmp_path / name, values)
    result = filtered(tmp_path, name)
    assert result.shape == shape
    assert result.mean() == pytest.approx(values.mean(), rel=1e-5)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"\x93NUMPY\x01", "cannot read"), (b"text", "not a")]
)
def test_a_bad_file_is_explained_and_nothing_is_written(content, cause, tmp_path):
    (tmp_path / "bad.npy").write_bytes(content)
    result = run_example(tmp_path, "bad.npy")
    assert result.returncode == 1
    assert cause in result.stderr
    assert "Traceback" not in result.stderr
    assert not (tmp_path / "output").exists()
