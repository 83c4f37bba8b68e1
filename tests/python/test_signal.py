"""gk.signal against scipy.signal."""

import pickle
import random

import numpy as np
import pytest
import scipy.signal

import gk
from machine import effort
from reference import noise


def assert_near(result, expected):
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    assert np.linalg.norm(result - expected) <= 10 * np.finfo(result.dtype).eps * np.linalg.norm(expected)


@pytest.mark.parametrize("part", range(4))
def test_any_shapes_modes_and_axes_are_scipys(device, part):
    for seed in range(part, effort(device, cpu=600, gpu=48, standin=8), 4):
        rng = random.Random(seed)
        rank = rng.randint(1, 3)
        axes = rng.sample(range(rank), rng.randint(1, rank))
        mode = rng.choice(["full", "same", "valid"])
        first = [rng.choice([1, 2, 7, 30, 2000 // 6**rank + 11]) for _ in range(rank)]
        second = [rng.choice([1, 3, 4, 9]) if d in axes else rng.choice([1, n]) for d, n in enumerate(first)]
        if mode == "valid":
            second = list(map(min, first, second))
        if mode != "same" and rng.random() < 0.3:
            first, second = second, first
        a, b = 1 + noise(first, rng.choice("dD"), seed), 1 + noise(second, rng.choice("ddD"), seed + 1)
        assert_near(gk.signal.fftconvolve(a, b, mode, axes), scipy.signal.fftconvolve(a, b, mode, axes))


@pytest.mark.parametrize(("shape", "taps"), [((40001,), (57,)), ((300, 411), (9, 14))])
def test_a_small_kernel_takes_one_pass_of_overlapping_blocks(device, shape, taps):
    x, kernel = noise(shape, "f"), noise(taps, "f", 1)
    convolver = gk.signal.Convolver(kernel, "same")
    expected = scipy.signal.fftconvolve(x.astype("d"), kernel.astype("d"), "same").astype("f")
    kernel[...] = 0
    assert_near(convolver(x), expected)
    assert device.name == "cpu" or len(gk.fuse(convolver).describe(x).splitlines()) == 1
    on_device = gk.asarray(x)
    assert pickle.loads(pickle.dumps(convolver))(on_device, out=on_device) is on_device
    assert_near(gk.asnumpy(on_device), expected)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_correlation_is_scipys(device, mode):
    a, b = noise((12, 9), "D"), noise((4, 5), "D", 1)
    assert_near(gk.signal.correlate(a, b, mode), scipy.signal.correlate(a, b, mode))
    assert_near(gk.signal.correlate(b, a, mode), scipy.signal.correlate(b, a, mode))


def test_types_and_empty_arrays_are_scipys():
    np.testing.assert_array_equal(
        gk.signal.correlate([1, 2, 3], [4, 5]), scipy.signal.correlate([1, 2, 3], [4, 5]), strict=True
    )
    for a, b in [("f", "h"), ("f", "f"), ("i", "F"), ("?", "?")]:
        arrays = np.ones(3, a), np.ones(2, b)
        expected = np.array([1, 2, 2, 1], scipy.signal.fftconvolve(*arrays).dtype)
        assert_near(gk.signal.oaconvolve(*arrays), expected)
    assert gk.signal.fftconvolve([], [1]).shape == (0,)
    assert gk.signal.fftconvolve(3, 4) == 12


def test_the_same_mode_keeps_a_batch_of_kernels(device):
    x, kernels = noise((1, 100), "d"), noise((7, 10), "d")
    expected = np.stack([scipy.signal.fftconvolve(x[0], kernel, "same") for kernel in kernels])
    assert_near(gk.signal.fftconvolve(x, kernels, "same", axes=1), expected)


@pytest.mark.parametrize(
    ("shapes", "options", "words"),
    [
        (((3,), (3, 3)), {}, "as many dimensions"),
        (((3, 5), (4, 4)), {"mode": "valid"}, "at least as large"),
        (((3, 5), (4, 4)), {"axes": 1}, "axis 0"),
        (((3,), (3,)), {"mode": "wrap"}, "mode"),
        (((3,), (3,)), {"axes": ()}, "empty"),
    ],
)
def test_a_bad_argument_is_named(shapes, options, words):
    with pytest.raises(ValueError, match=words):
        gk.signal.fftconvolve(*map(np.ones, shapes), **options)
