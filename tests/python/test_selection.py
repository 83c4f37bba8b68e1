"""Indexing by arrays, scans, sorts and sets, against NumPy and array-api-strict."""

import random

import array_api_strict
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import gk
from agreement import assert_same
from machine import effort
from reference import noise

TYPES = st.sampled_from(["?", "i1", "u2", "i4", "u4", "i8", "u8", "f4", "f8"])
SHAPES = arrays.array_shapes(min_side=0, max_dims=3, max_side=6)


def random_key(rng, shape):
    """Slices, integers, new axes, masks and index arrays that broadcast together."""
    count, key, axis = rng.integers(1, 4), [], 0
    while axis < len(shape):
        n, kind = shape[axis], rng.integers(8)
        mask = np.zeros(shape[axis : axis + rng.integers(1, 3)], bool)
        mask.flat[rng.permutation(mask.size)[: count if count <= mask.size else 1]] = True
        choices = [slice(None), slice(1, None, 2), int(rng.integers(-n, n)), None, mask]
        choices += [rng.integers(-n, n, count), rng.integers(n, size=(2, 1), dtype=np.uint8), [0] * count]
        key.append(choices[kind])
        axis += 0 if kind == 3 else mask.ndim if kind == 4 else 1
    if (cut := rng.integers(2 * len(key))) < len(key):
        key[cut] = ... if key[cut] is not None else None
    return tuple(key)


def on_device(key):
    return tuple(gk.asarray(item) if isinstance(item, np.ndarray) else item for item in key)


def test_random_indices_read_write_and_add_as_in_numpy(device):
    for seed in range(effort(device, cpu=500, gpu=50, standin=2)):
        rng = np.random.default_rng(seed)
        x = rng.integers(99, size=rng.integers(1, 6, rng.integers(1, 5))).astype(rng.choice([*"bidF"]))
        key = random_key(rng, x.shape)
        a, there = gk.asarray(x.T).T, on_device(key) if seed % 2 else key
        assert_same(a[there], x[key])
        # Equal places get equal values, since a GPU writes them in any order.
        a[there] = a[there] + 1
        x[key] = x[key] + 1
        amounts = rng.integers(5, size=x[key].shape).astype(x.dtype)
        np.add.at(a, there, gk.asarray(amounts))
        np.add.at(x, key, amounts)
        assert_same(a, x)


def test_a_mask_assigns_and_updates(device):
    def change(x):
        x[:, x[0] > 0] = 0
        x[x < -1] = x.max()
        return x

    x = noise((5, 7), "f")
    a = gk.fuse(change)(gk.asarray(x))
    assert_same(a, change(x))
    a[a > 0] *= 2
    x[x > 0] *= 2
    assert_same(a, x)


@pytest.mark.parametrize("bad", [5, -6, 2**62])
def test_an_index_out_of_range_is_an_error_and_nothing_is_written(device, bad):
    def write(x, places):
        x[places] = 9

    a, places = gk.zeros(5), gk.asarray([1, bad])
    for function in (write, gk.fuse(write), gk.take, gk.fuse(gk.take)):
        with pytest.raises(IndexError, match=f"index {bad} is out of bounds"):
            function(a, places)
    assert not a.any()


STANDARD = {
    "sort": lambda xp, x: [xp.sort(x, axis=0, descending=d) for d in (False, True)],
    "argsort": lambda xp, x: [xp.argsort(x, descending=d) for d in (False, True)],
    "searchsorted": lambda xp, x: [xp.searchsorted(xp.sort(xp.reshape(x, (-1,))), x, side="right")],
    "unique_all": lambda xp, x: xp.unique_all(x),
    "nonzero": lambda xp, x: [*xp.nonzero(x), xp.count_nonzero(x, axis=0)],
    "repeat": lambda xp, x: [xp.repeat(x, xp.arange(x.shape[0]), axis=0), xp.tile(x, (2, 1))],
}


@pytest.mark.large
@pytest.mark.parametrize("name", STANDARD)
def test_results_are_the_standards(device, name):
    @settings(max_examples=effort(device, cpu=60, gpu=10, standin=1))
    @given(
        TYPES.filter(lambda t: t != "?").flatmap(
            lambda t: arrays.arrays(t, SHAPES, elements={"allow_nan": False})
        )
    )
    def holds(x):
        expected = STANDARD[name](array_api_strict, array_api_strict.asarray(x))
        assert_same(STANDARD[name](gk, gk.asarray(x)), list(map(np.from_dlpack, expected)))

    holds()


@pytest.mark.large
def test_any_values_sort_as_in_numpy(device):
    @settings(max_examples=effort(device, cpu=200, gpu=20, standin=1))
    @given(arrays.arrays(TYPES | st.sampled_from("eFD"), SHAPES), st.integers(-1, 0))
    def holds(x, axis):
        assert_same(gk.argsort(gk.asarray(x), axis), np.argsort(x, axis, "stable"))
        np.testing.assert_array_equal(gk.sort(x, axis), np.sort(x, axis), strict=True)

    holds()


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((9001,), "f"),
        ((3, 700), "q"),
        *(
            pytest.param(*case, marks=pytest.mark.large)
            for case in [((1_000_003,), "d"), ((70, 5000), "i"), ((50_000, 7), "f")]
        ),
    ],
)
def test_long_rows_are_sorted_and_summed(device, shape, dtype):
    x = np.round(noise(shape, "d") * 300).astype(dtype)
    a = gk.asarray(x)
    assert_same([gk.sort(a), gk.argsort(a)], [np.sort(x), np.argsort(x, kind="stable")])
    # Sums of so few whole numbers are exact in any order.
    for axis in range(x.ndim):
        np.testing.assert_array_equal(a.cumsum(axis).get(), x.cumsum(axis), strict=True)


@pytest.mark.specialised
@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((300_001,), "f"),
        *(
            pytest.param(*case, marks=pytest.mark.large)
            for case in [((5, 400_000), "i"), ((3_000_000,), "I"), ((19_000_000,), "d"), ((19_000_000,), "q")]
        ),
    ],
)
def test_very_long_rows_are_sorted_stably_by_radix(gpu, shape, dtype):
    rng = np.random.default_rng(0)
    # Any bits at all, which for a real type gives NaNs of both signs. Each value comes many times.
    values = np.frombuffer(rng.bytes(80_000), dtype)
    x = rng.choice(np.concatenate([values, np.array([0.0, -0.0]).astype(dtype)]), shape)
    a, order = gk.asarray(x), np.argsort(x, kind="stable")
    assert "by radix" in gk.fuse(gk.sort).describe(a)
    assert gk.sort(a).get().tobytes() == np.take_along_axis(x, order, -1).tobytes()
    assert_same(gk.argsort(a), order)


@pytest.mark.specialised
@pytest.mark.parametrize("dtype", ["q", *(pytest.param(name, marks=pytest.mark.large) for name in "ifdFD")])
def test_many_additions_to_few_places_are_made_in_shared_memory(gpu, dtype):
    rng = np.random.default_rng(0)
    most = 2**45 if dtype == "q" else 9
    index, values = rng.integers(-50, 50, 30_001), rng.integers(-most, most, 30_001).astype(dtype)
    values *= 1 + 2j if values.dtype.kind == "c" else 1

    def added(np, index, values):
        sums = np.ones(50, dtype)
        np.add.at(sums, index, values)
        return sums

    fused, given = gk.fuse(added), (gk.numpy, gk.asarray(index), gk.asarray(values))
    assert "in shared memory" in fused.describe(*given)
    np.testing.assert_array_equal(fused(*given).get(), added(np, index, values), strict=True)


def random_step(rng, shape):
    axis = rng.randrange(len(shape))
    n, before = shape[axis], (slice(None),) * axis
    order = np.array(rng.sample(range(n), n))

    def scattered(np, a, b):
        a = a.copy()
        a[(*before, order[::2])] = b[(*before, slice(None, None, 2))]
        return a

    def added(np, a, b):
        a = a * 1
        np.add.at(a, (*before, order // 2), b)
        return a

    def masked(np, a, b):
        a = np.flip(a, axis).copy()
        a[b > 0.1] = 0.5
        return a

    return rng.choice(
        [
            scattered,
            added,
            masked,
            lambda np, a, b: np.sort(a, axis) - b,
            lambda np, a, b: np.cumsum(a, axis) / n + b,
            lambda np, a, b: np.take(a, order, axis) * np.cos(b),
            lambda np, a, b: np.take_along_axis(a, np.argsort(np.round(b, 5), axis, stable=True), axis),
            lambda np, a, b: np.roll(a, 2, axis) - np.median(b, axis, keepdims=True),
            lambda np, a, b: np.fft.irfft(
                np.take(np.fft.rfft(a, axis=axis), order[: n // 2 + 1], axis, mode="wrap"), n, axis
            ),
            lambda np, a, b: np.diff(a, axis=axis, prepend=0) + b.T.reshape(shape),
        ]
    )


def test_random_combinations_fuse_to_numpys_results(device):
    for seed in range(effort(device, cpu=400, gpu=40, standin=2)):
        rng = random.Random(seed)
        shape = tuple(rng.choice([1, 2, 5, 8, 37]) for _ in range(rng.randint(1, 3)))
        steps = [(random_step(rng, shape), rng.randrange(i + 2)) for i in range(rng.randint(2, 5))]

        def program(*values, steps=steps):
            for step, other in steps:
                values += (step(np, values[-1], values[other]),)
            return values[-2:]

        inputs = [noise(shape, "d", seed + i) for i in range(2)]
        for function in (gk.fuse(program), program)[: effort(device, cpu=2, gpu=2, standin=1)]:
            for found, expected in zip(function(*map(gk.asarray, inputs)), program(*inputs), strict=True):
                np.testing.assert_allclose(
                    found.get(), expected, 0, 1e-12, err_msg=f"seed {seed}", strict=True
                )
