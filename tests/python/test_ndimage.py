"""What gk.ndimage does with particular inputs, outputs and mistakes."""

import inspect

import numpy as np
import pytest
import scipy.ndimage
from numpy.testing import assert_allclose, assert_array_equal

import gk


def noise(shape, dtype=np.float32):
    return np.random.default_rng(0).random(shape).astype(dtype)


@pytest.mark.parametrize("name", gk.ndimage.__all__)
def test_signatures_are_scipys(name):
    def parameters(module):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(getattr(module, name)).parameters.values()
        ]

    assert parameters(gk.ndimage) == parameters(scipy.ndimage)


@pytest.mark.parametrize("order", [0, 1, 3])
def test_the_corners_survive_a_half_turn(device, order):
    ones = np.ones((3, 3, 3), np.float32)
    assert_array_equal(gk.ndimage.rotate(ones, 180, order=order), ones)
    assert_array_equal(gk.ndimage.affine_transform(ones, np.diag([-1, -1, 1]), (2, 2, 0), order=order), ones)


def test_constant_mode_fills_as_soon_as_a_point_is_past_the_edge(device):
    result = gk.ndimage.affine_transform(np.ones((3, 3), np.float32), np.eye(2), 0.4, order=1, cval=5)
    assert_array_equal(result, [[1, 1, 5], [1, 1, 5], [5, 5, 5]])


def test_weights_have_the_full_precision(device):
    x = noise((40, 50))
    expected = scipy.ndimage.affine_transform(x, np.eye(2), 0.3, order=1)
    assert_allclose(gk.ndimage.affine_transform(x, np.eye(2), 0.3, order=1), expected, rtol=0, atol=2e-7)


def test_coordinates_keep_their_precision_along_a_long_axis(device):
    x = noise(100_000)
    assert_allclose(
        gk.ndimage.shift(x, 0.3, order=1), scipy.ndimage.shift(x, 0.3, order=1), rtol=0, atol=2e-7
    )


@pytest.mark.parametrize("angle", [30, 45, 60, 135, -45, 225, 315])
def test_common_angles_round_ties_as_scipy_does(angle):
    x = noise((21, 16))
    assert_array_equal(gk.ndimage.rotate(x, angle, order=0), scipy.ndimage.rotate(x, angle, order=0))


def test_rotation_keeps_planes_apart(device):
    x = noise((9, 8, 3))
    x[..., 1] = np.nan
    assert_allclose(gk.ndimage.rotate(x, 20), scipy.ndimage.rotate(x, 20), rtol=0, atol=1e-6)


def test_integers_are_rounded_and_saturate(device):
    x = np.array([-300, -2.5, -0.4, 0.5, 126.5, 300, np.nan])
    assert_array_equal(gk.ndimage.shift(x, 0, np.int8, order=0), [-128, -3, 0, 1, 127, 127, 0])


@pytest.mark.parametrize("dtype", ["int64", "uint64", "uint8"])
def test_infinities_saturate(dtype):
    limits = np.iinfo(dtype)
    assert gk.ndimage.shift([-np.inf, np.inf], 0, dtype, order=0).tolist() == [limits.min, limits.max]


def test_masks_complex_numbers_and_float16_are_taken(device):
    mask = noise((9, 7)) > 0.5
    assert_array_equal(gk.ndimage.zoom(mask, 1.5, order=0), scipy.ndimage.zoom(mask, 1.5, order=0))
    z = noise((9, 14)).view(np.complex64)
    expected = scipy.ndimage.shift(z, 0.3, order=1, cval=1 + 2j)
    assert_allclose(
        gk.asnumpy(gk.ndimage.shift(gk.asarray(z), 0.3, order=1, cval=1 + 2j)), expected, atol=1e-6
    )
    half = noise((9, 7), np.float16)
    expected = scipy.ndimage.shift(half.astype(np.float32), 0.3, order=1)
    assert_allclose(gk.ndimage.shift(half, 0.3, np.float32, order=1), expected, atol=1e-6)


@pytest.mark.parametrize(
    "mode", ["constant", "grid-constant", "nearest", "mirror", "reflect", "wrap", "grid-wrap"]
)
def test_wild_coordinates_give_the_fill_value_or_the_edge(device, mode):
    points = [[np.nan, -np.inf, np.inf, -1e300, 1e300]]
    expected = [9, 1, 3, 1, 3] if mode == "nearest" else [9] * 5
    assert_array_equal(gk.ndimage.map_coordinates([1.0, 2, 3], points, order=1, mode=mode, cval=9), expected)
    far = gk.ndimage.shift(np.ones((8, 8, 8), np.float32), 1e12, order=1, mode=mode, cval=9)
    assert (far == (9 if "constant" in mode else 1)).all()


def test_a_device_array_gives_a_device_array_and_is_left_as_it_was(device):
    x = noise((9, 7))
    resident = gk.asarray(x)
    result = gk.ndimage.rotate(resident, 20)
    assert isinstance(result, gk.Array)
    assert_allclose(gk.asnumpy(result), scipy.ndimage.rotate(x, 20), rtol=0, atol=1e-6)
    assert_array_equal(gk.asnumpy(resident), x)


@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize("place", [np.array, gk.asarray])
def test_the_output_may_be_the_input(device, order, place):
    x = noise((40, 50))
    both = place(x)
    assert gk.ndimage.shift(both, 1.5, both, order) is both
    assert_allclose(gk.asnumpy(both), scipy.ndimage.shift(x, 1.5, order=order), rtol=0, atol=1e-6)


def test_input_and_output_may_have_any_strides_and_byte_order(device):
    x = noise((9, 7))
    expected = scipy.ndimage.shift(x, 0.3, order=1)
    for output in (np.zeros((14, 9), np.float32)[::-2].T, np.zeros((9, 7), ">f4")):
        assert gk.ndimage.shift(x.astype(">f4"), 0.3, output, order=1) is output
        assert_allclose(output, expected, rtol=0, atol=2e-7)


def test_an_array_may_span_more_than_two_to_the_32_bytes():
    # Pages that are never touched take no memory.
    x = np.zeros((5, 2**30), np.uint8)[:, :4]
    x[...] = 200 * noise(x.shape)
    with gk.device("cpu"):
        assert_array_equal(gk.ndimage.zoom(x, 2, order=1), scipy.ndimage.zoom(x.copy(), 2, order=1))


def test_a_zoom_of_one_copies(device):
    x = noise((9, 7))
    assert_array_equal(gk.ndimage.zoom(x, 1), x)


def test_empty_results_need_no_values(device):
    assert gk.ndimage.shift(np.zeros((0, 3)), 1).shape == (0, 3)
    assert gk.ndimage.spline_filter(np.zeros((0, 3))).shape == (0, 3)
    assert gk.ndimage.map_coordinates(np.ones((3, 3)), np.zeros((2, 0))).shape == (0,)


IMAGE = np.ones((4, 5), np.float32)


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (RuntimeError, "orders 0, 1 and 3", lambda n: n.shift(IMAGE, 1, order=2)),
        (ValueError, "orders 0, 1 and 3", lambda n: n.zoom(IMAGE, 1, order=5)),
        (RuntimeError, "order 3 only", lambda n: n.spline_filter(IMAGE, 2)),
        (RuntimeError, "'grid-wrap'", lambda n: n.shift(IMAGE, 1, mode="periodic")),
        (RuntimeError, "one to three dimensions", lambda n: n.shift(np.ones((2, 2, 2, 2)), 1)),
        (RuntimeError, "one number or 2", lambda n: n.shift(IMAGE, (1, 2, 3))),
        (RuntimeError, r"shape \(3, 2\)", lambda n: n.affine_transform(IMAGE, np.ones((3, 2)))),
        (ValueError, "last row", lambda n: n.affine_transform(IMAGE, np.ones((3, 3)))),
        (ValueError, "gk.Volume", lambda n: n.affine_transform(IMAGE, np.ones((5, 2, 2)))),
        (ValueError, "not a number", lambda n: n.shift(IMAGE, np.nan)),
        (ValueError, "not negative", lambda n: n.zoom(IMAGE, -1)),
        (ValueError, "two different axes", lambda n: n.rotate(IMAGE, 10, axes=(0, -2))),
        (ValueError, "two different axes", lambda n: n.rotate(IMAGE[0], 10)),
        (RuntimeError, "an array for each axis", lambda n: n.map_coordinates(IMAGE, np.ones((3, 4)))),
        (TypeError, "complex", lambda n: n.map_coordinates(IMAGE, np.ones((2, 4), complex))),
        (RuntimeError, r"shape \(4, 5\)", lambda n: n.shift(IMAGE, 1, np.ones((5, 4)))),
        (ValueError, "read-only", lambda n: n.shift(IMAGE, 1, np.broadcast_to(1.0, (4, 5)))),
        (TypeError, "float16", lambda n: n.shift(IMAGE, 1, np.float16)),
        (TypeError, "float32 or float64", lambda n: n.spline_filter(IMAGE, output=np.int32)),
        (ValueError, "no values", lambda n: n.affine_transform(IMAGE[:0], np.eye(2), output_shape=(2, 2))),
        (ValueError, "at most 1000000000", lambda n: n.map_coordinates(np.broadcast_to(1.0, 2**31), [[0]])),
    ],
)
def test_mistakes_are_named(error, words, call):
    with pytest.raises(error, match=words):
        call(gk.ndimage)
