"""Single lines and small arrays on the CPU, which go by Stockham's algorithm in several layouts."""

import numpy as np
import pytest

import gk
from machine import run_python
from reference import COSINE, FOURIER, assert_close, check, exact_transform, input_type, noise

pytestmark = pytest.mark.parametrize("real_type", ["float32", "float64"])


@pytest.fixture(autouse=True)
def on_the_cpu():
    with gk.device("cpu"):
        yield


def test_a_lone_line_of_any_kind_is_folded(real_type):
    for kind, n in [("fft", 8), ("fft", 127), ("rfft", 16), ("rfft", 99), ("dct", 64), ("fft", 4096)]:
        assert "folded" in gk.fft.Plan(kind, n, input_type(kind, real_type)).describe()


def test_lone_cosine_and_sine_transforms(real_type):
    for n in [*range(2, 40), 63, 64, 74, 127, 254, 4096]:
        x = noise(n, real_type, seed=n)
        for type_ in (1, 2, 3, 4):
            check("dct", x, type=type_, norm="ortho" if n % 3 == 0 else None)
            check("dst", x, type=type_, norm="ortho" if n % 3 == 1 else None)


@pytest.mark.parametrize("name", FOURIER + COSINE)
def test_lone_lines_with_strides_or_padding(real_type, name):
    for n in (2, 3, 4, 5, 6, 9, 16, 17, 34, 45, 67):
        x = noise(3 * n, input_type(name, real_type), seed=n)
        check(name, x[::-3], n=n, norm="ortho")
        check(name, x[: n // 3 + 1], n=n)
        check(name, x.real[:n].copy(), n=n)


@pytest.mark.parametrize("name", [*FOURIER, "dct", "idst"])
def test_blocks_of_rows_and_columns_with_ragged_ends(real_type, name):
    for columns in [*range(2, 21), 24, 30, 33, 34, 64, 70]:
        for rows in (2, 5, 11, 16, 38, 150):
            shape = (rows, columns)
            check(name + "n", noise(shape, input_type(name, real_type), seed=columns), s=shape)


@pytest.mark.parametrize("name", ["fft", "ifft", "dct"])
def test_blocks_in_place_leave_their_surroundings_alone(real_type, name):
    for shape in [(3, 7), (5, 5), (9, 13), (16, 9), (20, 36), (7, 6, 5), (8, 139)]:
        whole = noise(np.add(shape, 2), input_type(name, real_type))
        inner, before = (slice(1, -1),) * len(shape), whole.copy()
        gk.fft.Plan(name, shape, whole.dtype)(whole[inner], out=whole[inner])
        assert_close(whole[inner], exact_transform(name + "n", before[inner]))
        whole[inner] = before[inner]
        np.testing.assert_array_equal(whole, before)


def test_threads_share_the_blocks_of_a_larger_array(real_type):
    for name, shape in [("fftn", (37, 45, 50)), ("rfftn", (301, 270)), ("dctn", (53, 50, 21))]:
        check(name, noise(shape, input_type(name, real_type)), workers=3)


def test_lines_from_memory_take_other_radices(real_type):
    check("ifft", noise((1100, 1024), input_type("ifft", real_type)))


def test_the_real_frequencies_have_no_imaginary_part_either_way(real_type):
    for n in (3, 4, 9, 12, 67, 99):
        real = [0, -1] if n % 2 == 0 else [0]
        for x in (-np.abs(noise(shape, real_type)) for shape in [n, (9, n)]):
            for spectrum in (gk.fft.rfft(x), gk.fft.rfft(x[..., ::-1])):
                assert not spectrum.imag[..., real].any() and (np.angle(spectrum[..., 0]) > 0).all()
            expected = gk.fft.irfft(spectrum, n)
            spectrum.imag[..., real] = np.nan
            np.testing.assert_array_equal(gk.fft.irfft(spectrum, n), expected)


def test_the_narrowest_vectors_pass_the_same_tests(real_type):
    chosen = f"{real_type} and not narrowest and not ragged"
    code = f"raise SystemExit(__import__('pytest').main([{__file__!r}, '-q', '-k', {chosen!r}]))"
    assert " passed" in run_python(code, GK_CPU_ISA="baseline")
