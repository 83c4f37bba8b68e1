"""Seeded random calls of gk.ndimage, beside scipy.ndimage."""

import numpy as np
import pytest
import scipy.ndimage
from scipy.spatial.transform import Rotation

import gk
from machine import effort

MODES = ["constant", "grid-constant", "nearest", "mirror", "reflect", "grid-mirror", "wrap", "grid-wrap"]
DTYPES = ["float32", "float64", "uint8", "int16", "int32", "uint16", "int64", "int8", "uint32", "uint64"]

# Before 1.18, SciPy's prefilter for "reflect" errs by about 0.07 ** n on an axis of n samples.
SHORTEST_REFLECTED = 14


def random_array(rng, shape, dtype):
    """Values of up to about 100, in any order of axes, and perhaps reversed or with gaps."""
    axes = rng.permutation(len(shape)) if rng.random() < 0.3 else np.arange(len(shape))
    steps = rng.choice([1, 1, 1, -1, 2], len(shape))
    whole = (100 * rng.random((np.array(shape) * abs(steps))[axes])).astype(dtype)
    return whole.transpose(np.argsort(axes))[tuple(slice(None, None, step) for step in steps)]


def numbers(rng, shape, scale):
    """Half of the time they are multiples of 1/4, which put points on edges and on ties."""
    values = rng.uniform(-scale, scale, shape)
    return np.round(values * 4) / 4 if rng.random() < 0.5 else values


def random_arguments(rng, name, shape):
    rank = len(shape)
    if name == "shift":
        return {"shift": numbers(rng, rank, rng.choice([2, 60]))}
    if name == "zoom":
        # Where every factor is 1, SciPy truncates to an integer output rather than rounding.
        factors = 1.5 + numbers(rng, rank, 1)
        return {"zoom": factors + (factors == 1).all(), "grid_mode": rng.random() < 0.5}
    if name == "rotate":
        angle = rng.choice([rng.uniform(-400, 400), 90 * rng.integers(-5, 6)])
        return {"angle": angle, "axes": tuple(rng.permutation(rank)[:2]), "reshape": rng.random() < 0.5}
    if name == "map_coordinates":
        points = numbers(rng, (rank, *rng.integers(1, 6, rng.integers(1, 6))), rng.choice([6, 70])) + 3
        return {"coordinates": random_layout(rng, points.astype(rng.choice(["float32", "float64", "int32"])))}
    # SciPy takes a matrix with one more column than rows to hold the offset.
    output_rank = rank if rng.random() < 0.7 else rng.choice([d for d in (1, 2, 3) if d != rank + 1])
    matrix = numbers(rng, (rank, output_rank), 1.5)
    offset = numbers(rng, rank, 8)
    form = rng.integers(5) if output_rank == rank else 0
    if form == 1:
        matrix = np.where(matrix[0] == 0, 1, matrix[0])
    elif form in (2, 3):
        matrix = np.vstack((np.column_stack((matrix, offset)), np.eye(rank + 1)[-1]))[: rank + form - 2]
    return {"matrix": matrix, "offset": offset, "output_shape": tuple(rng.integers(1, 20, output_rank))}


def random_layout(rng, values):
    result = random_array(rng, values.shape, values.dtype)
    result[...] = values
    return result


def assert_as_scipy(name, x, **arguments):
    function = getattr(scipy.ndimage, name)
    expected = function(x, **arguments)
    actual = getattr(gk.ndimage, name)(x, **arguments)
    context = f"{name} of {x.dtype} {x.shape} with {arguments}"
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), context
    order = arguments.get("order", 3)
    if order == 0 or (order == 1 and expected.dtype.kind != "f" and name != "rotate"):
        np.testing.assert_array_equal(actual, expected, context)
    elif expected.dtype.kind == "f":
        tolerance = (6e-7 if expected.dtype == np.float32 else 1e-13) * abs(expected).max(initial=100)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, err_msg=context)
    else:
        # Only a result that is a half, to rounding, may go the other way.
        exact = function(x, **{**arguments, "output": np.float64})[actual != expected]
        np.testing.assert_allclose(exact % 1, 0.5, rtol=0, atol=1e-11, err_msg=context)
        assert (abs(actual[actual != expected] - exact) < 0.6).all(), context


@pytest.mark.filterwarnings("ignore:.*grid_mode")
@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("name", ["affine_transform", "map_coordinates", "rotate", "shift", "zoom"])
def test_random_calls_agree_with_scipy(device, name, order):
    rng = np.random.default_rng([order, len(name)])
    # Each type and rank costs the stand-in a compilation, but each mode and shape does not.
    for _ in range(effort(device, cpu=40, gpu=10, standin=1)):
        rank = rng.integers(2 if name == "rotate" else 1, 4)
        dtype = rng.choice(DTYPES[:2] if rng.random() < 0.6 else DTYPES)
        output = rng.choice(DTYPES[:4]) if rng.random() < 0.2 else None
        for mode in MODES:
            prefilter = rng.random() < 0.8
            is_reflected = mode in ("reflect", "grid-mirror") and order == 3 and prefilter
            shape = rng.choice([1, 2, 3, 5, 9, 17], rank) + (SHORTEST_REFLECTED if is_reflected else 0)
            assert_as_scipy(
                name, random_array(rng, shape, dtype), **random_arguments(rng, name, shape),
                output=output, order=order, mode=mode, cval=rng.choice([0, 7.25]), prefilter=prefilter,
            )  # fmt: skip


@pytest.mark.parametrize(("order", "dtype"), [(1, "float32"), (3, "float32"), (1, "uint8"), (3, "float64")])
def test_rotated_volumes_agree_with_scipy_in_every_mode(device, order, dtype):
    rng = np.random.default_rng(order)
    # Turning an axis on to the diagonal gives a tile its widest reach.
    diagonal = Rotation.align_vectors([[1, 0, 0]], [[1, 1, 1]])[0]
    for turn in [diagonal, *Rotation.random(effort(device, cpu=1, gpu=4, standin=1), rng)]:
        for mode in MODES:
            x = random_array(rng, (20, 22, 19), dtype)
            matrix = turn.as_matrix()
            offset = 10 - matrix @ (12, 9, 13) + rng.normal(0, 3, 3)
            assert_as_scipy(
                "affine_transform", x, matrix=matrix, offset=offset, output_shape=(25, 18, 27),
                order=order, mode=mode, cval=-3,
            )  # fmt: skip


@pytest.mark.parametrize(
    ("shape", "dtype"), [((1000,), "int16"), ((70, 150), "float32"), ((15, 1, 67), "float64")]
)
def test_spline_filter_agrees_with_scipy(device, shape, dtype):
    rng = np.random.default_rng(0)
    for mode in MODES:
        output = np.float32 if dtype == "float32" else np.float64
        assert_as_scipy("spline_filter", random_array(rng, shape, dtype), output=output, mode=mode)


@pytest.mark.parametrize("length", [1, 2, 3, 6])
def test_the_spline_of_a_short_reflected_axis_passes_through_its_samples(device, length):
    x = np.random.default_rng(length).random(length)
    c = np.pad(gk.ndimage.spline_filter(x, mode="reflect"), 1, "symmetric")
    np.testing.assert_allclose((c[:-2] + 4 * c[1:-1] + c[2:]) / 6, x, rtol=0, atol=1e-15)


@pytest.mark.large
@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize("mode", ["constant", "nearest", "grid-wrap"])
def test_a_volume_of_many_tiles_and_segments_agrees_with_scipy(device, order, mode):
    x = 100 * np.random.default_rng(0).random((67, 140, 75), np.float32)
    matrix = Rotation.from_euler("zyz", (20, 50, 110), degrees=True).as_matrix()
    centre = np.array(x.shape) / 2
    assert_as_scipy(
        "affine_transform", x, matrix=matrix, offset=centre - matrix @ centre, order=order, mode=mode
    )
