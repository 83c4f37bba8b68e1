"""DCTs and DSTs, against SciPy and against FFTW's values."""

import numpy as np
import pytest

import gk
from machine import effort
from reference import assert_close, check, noise

TYPES = [1, 2, 3, 4]


@pytest.mark.parametrize("type_", TYPES)
@pytest.mark.parametrize("name", ["dct", "dst"])
@pytest.mark.parametrize(("precision", "dtype"), [("single", np.float32), ("double", np.float64)])
def test_values_are_fftws(device, data, precision, dtype, name, type_):
    references = np.load(data / f"fftw_{precision}_ref.npz")
    lengths = [int(key.split("_")[2]) for key in references if key.startswith(f"{name}_{type_}_")]
    assert lengths
    for n in lengths[:: effort(device, cpu=1, gpu=1, standin=6)]:
        result = getattr(gk.fft, name)(np.arange(n, dtype=dtype), type_)
        assert_close(
            result, references[f"{name}_{type_}_{n}"], [n + (type_ == 1) * (1 if name == "dst" else -1)]
        )


@pytest.mark.parametrize("type_", TYPES)
@pytest.mark.parametrize("name", ["dct", "dst"])
@pytest.mark.parametrize(
    "n",
    [97, 48000, pytest.param(300007, marks=pytest.mark.large), pytest.param(2**20, marks=pytest.mark.large)],
)
def test_prime_and_long_lines(device, n, name, type_):
    check(name, noise((2, n), np.float32), type=type_)


@pytest.mark.parametrize("type_", TYPES)
@pytest.mark.parametrize("shape", [(64, 128), (256, 256), (12, 20, 30)], ids=str)
def test_images_and_volumes(device, shape, type_):
    check("dctn", noise(shape, np.float32), type=type_, norm="ortho")
    check("dstn", noise(shape, np.float64), type=type_)


@pytest.mark.parametrize("type_", TYPES)
@pytest.mark.parametrize("name", ["dct", "dst"])
def test_the_orthogonal_form_keeps_lengths_and_angles(device, name, type_):
    matrix = getattr(gk.fft, name)(np.eye(12), type_, norm="ortho")
    assert_close(matrix @ matrix.T, np.eye(12))


def test_a_dct_of_type_1_needs_two_points():
    with pytest.raises(ValueError, match="at least 2"):
        gk.fft.dct([1.0], type=1)
