"""Reductions over sliding windows, which a GPU works out from tiles in shared memory, against NumPy."""

import math

import numpy as np
import pytest
import scipy.signal

import gk
from agreement import assert_same
from reference import noise

INPUTS = [
    lambda np, x: x,
    lambda np, x: np.pad(x, 2, "reflect"),
    lambda np, x: np.pad(x * x - 1, 3),
    lambda np, x: np.roll(x, 5, -1)[::-1],
    lambda np, x: np.pad(x.T, 1, "edge") + np.arange(len(x) + 2, dtype=x.dtype),
]
FOLDS = [
    lambda np, windows, centre, weights, axes: np.sum(windows * weights, axes, windows.dtype),
    lambda np, windows, centre, weights, axes: np.sum(
        np.where(weights.real > 0, windows, 0), axes, windows.dtype
    ),
    lambda np, windows, centre, weights, axes: np.max((windows - centre).real, axes),
    lambda np, windows, centre, weights, axes: np.argmin(windows.real + weights.real, axes[-1]),
    lambda np, windows, centre, weights, axes: np.min(windows.real, axes),
]


def random_stencil(seed):
    """A function of a library, an array and weights, and those two. They are small whole numbers, so sums
    are exact."""
    rng = np.random.default_rng(seed)
    rank = int(rng.integers(1, 4))
    axes = sorted(map(int, rng.permutation(rank)[: rng.integers(1, rank + 1)]))
    window = [int(rng.integers(2, [40, 8, 5][len(axes) - 1])) for _ in axes]
    steps = [int(rng.integers(1, min(4, window[axes.index(d)]))) if d in axes else 1 for d in range(rank)]
    side = math.ceil(4096 ** (1 / rank))
    shape = [(side + int(rng.integers(side))) * step + max(window) for step in steps]
    shape = [max(shape)] * rank if seed % len(INPUTS) == 4 else shape
    dtype = rng.choice(list("ffdFiq"))
    before, fold = INPUTS[seed % len(INPUTS)], FOLDS[rng.integers(len(FOLDS))]

    def function(np, x, weights):
        windows = np.lib.stride_tricks.sliding_window_view(before(np, x), window, axes)
        windows = windows[tuple(slice(None, None, step) for step in steps)]
        centre = windows[(..., *[slice(1, 2)] * len(axes))]
        return fold(np, windows, centre, weights, tuple(range(rank, windows.ndim)))

    values = (np.round(noise(extents, "D" if dtype == "F" else "d", seed) * 3) for extents in (shape, window))
    return function, [x.astype(dtype) for x in values]


@pytest.mark.specialised
@pytest.mark.parametrize(
    "seed", [*range(5), *(pytest.param(n, marks=pytest.mark.large) for n in range(5, 60))]
)
def test_random_stencils_agree_with_numpy(gpu, seed):
    function, arrays = random_stencil(seed)
    fused, given = gk.fuse(function), [gk.numpy, *map(gk.asarray, arrays)]
    assert "a stencil" in fused.describe(*given)
    np.testing.assert_array_equal(fused(*given).get(), function(np, *arrays), strict=True)


@pytest.mark.parametrize(("up", "down"), [(2, 3), pytest.param(3, 1, marks=pytest.mark.large)])
def test_an_infinity_in_a_long_signal_reaches_only_the_taps_that_cover_it(device, up, down):
    x = noise((9000,), "f")
    x[4000] = np.inf
    taps = np.hanning(12 * up + 2)[1:-1]
    result = gk.signal.resample_poly(gk.asarray(x), up, down, window=taps).get()
    centres = np.arange(len(result)) * down + (len(taps) - 1) // 2 - 4000 * up
    is_covered = (centres >= 0) & (centres < len(taps))
    np.testing.assert_array_equal(np.isinf(result), is_covered)
    x[4000] = 0
    expected = scipy.signal.resample_poly(x, up, down, window=taps.astype("f"))
    assert_same(result[~is_covered], expected[~is_covered], np.ndarray)
