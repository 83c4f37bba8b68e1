"""What a program's schedule merges, and that the results stay those of NumPy."""

import random

import numpy as np
import pytest
import scipy.fft
from numpy.testing import assert_allclose, assert_array_equal

import gk
from machine import ON_STANDIN, effort
from passes import passes
from random_folds import random_fold
from reference import noise


def test_what_is_written_twice_is_worked_out_once(device):
    def once(a):
        spectrum = gk.fft.fft2(2 * a)
        return spectrum * gk.conj(spectrum)

    x = gk.asarray(noise((8, 12), "F"))
    assert passes(lambda a: gk.fft.fft2(2 * a) * gk.conj(gk.fft.fft2(2 * a)), x) == passes(once, x)


def test_maps_with_several_outputs_are_one_launch(device):
    def step(xp, u, v):
        rate = u * v * v
        return u - rate, v + rate, rate > 0, xp.flip(u, 0)

    u, v = noise((7, 9), "d"), noise((7, 9), "d", 1)
    arrays = gk.asarray(u), gk.asarray(v)
    (launch,) = passes(lambda a, b: step(gk, a, b), *arrays)
    assert "temporary" not in launch
    for result, expected in zip(gk.fuse(step)(gk, *arrays), step(np, u, v), strict=True):
        assert_allclose(gk.asnumpy(result), expected, 1e-14, strict=True)


@pytest.mark.parametrize(
    "new", [lambda u, v: (v + 0, u + 0), lambda u, v: (u + v, u - v), lambda u, v: (u + v, v.T * 2)]
)
def test_several_outputs_may_overwrite_the_inputs(device, new):
    def update(u, v):
        u[...], v[...] = new(u, v)

    u, v = noise((40, 40), "d"), noise((40, 40), "d", 1)
    arrays = gk.asarray(u), gk.asarray(v)
    gk.fuse(update)(*arrays)
    for result, expected in zip(arrays, new(u, v), strict=True):
        assert_array_equal(gk.asnumpy(result), expected)


def test_a_steps_scratch_memory_spares_a_temporary_that_is_still_needed(device):
    def shares(xp, x):
        totals = xp.cumsum(x)
        return totals / totals.sum()

    x = 1 + noise((40000,), "d") ** 2
    assert_allclose(gk.asnumpy(gk.fuse(shares)(gk.numpy, gk.asarray(x))), shares(np, x), 1e-12)


def test_a_costly_value_that_is_broadcast_is_worked_out_once(device):
    w, v = gk.empty((32, 256, 256), "F"), gk.empty((256, 256), "f")
    first, second = passes(lambda w, v: w * gk.exp(1j * v), w, v)
    assert "exp" in first and "exp" not in second


@pytest.mark.parametrize(
    ("shape", "order"), [((370, 430), (1, 0)), ((33, 63, 65), (2, 1, 0)), ((90, 64, 24), (0, 2, 1))]
)
def test_a_transposed_operand_is_read_in_tiles_with_ragged_edges(device, shape, order):
    b = noise(shape, "f")
    a = noise(b.transpose(order).shape, "f", 1)
    assert_array_equal(gk.asnumpy(gk.asarray(a) + gk.asarray(b).transpose(order)), a + b.transpose(order))


@pytest.mark.parametrize("dtype", ["?", "i2", "f", "F"])
def test_a_large_map_takes_neighbours_together_only_where_they_are_aligned(device, dtype):
    x = (4 * noise((260, 520), "f")).astype(dtype)
    a = gk.asarray(x)
    for function in (
        lambda xp, a: xp.where(a[:, :1] != 0, a, a[0]),
        lambda xp, a: xp.pad(a[:, 4:], ((1, 1), (4, 8))) * xp.pad(a, ((2, 0), (0, 8))),
        lambda xp, a: a[:, 1:-3] * a[:, 4:],
    ):
        assert_allclose(gk.asnumpy(gk.fuse(function)(gk, a)), function(np, x), 1e-6, strict=True)


@pytest.mark.parametrize(
    "function",
    [
        lambda a: gk.sum(abs(gk.fft.rfft2(a)) ** 2),
        lambda a: gk.argmax(gk.fft.irfft2(a), axis=(1, 2)),
        lambda a: gk.argmax(gk.fft.fftshift(abs(gk.fft.fft2(a)), axes=(1, 2)), axis=(1, 2)),
    ],
)
def test_a_reduction_ends_the_last_pass_of_a_transform(gpu, function):
    lines = passes(function, gk.empty((3, 32, 17), "f"))
    assert all("threads" in line for line in lines)
    assert "-> sum ->" in lines[-1] or "-> argmax ->" in lines[-1]


@pytest.mark.parametrize("part", range(4))
def test_random_reductions_of_transforms_agree_with_numpy(device, part):
    for seed in range(part, effort(device, cpu=40, gpu=160, standin=20), 4):
        function, x = random_fold(random.Random(seed))
        # Under a limit, long lines take their scratch memory a few at a time.
        with (
            gk.device(device.name, memory_limit=(4 if ON_STANDIN else 64) << 20) if seed % 3 == 0 else device
        ):
            result = gk.fuse(function)(gk, gk.fft, gk.asarray(x))
        assert_allclose(
            gk.asnumpy(result), function(np, scipy.fft, x), 1e-11, 1e-13, err_msg=f"seed {seed}", strict=True
        )


@pytest.mark.large
def test_a_measured_plan_is_right_within_a_fused_function(gpu):
    x = noise((8,), "F")
    plan = gk.fft.Plan("fft", x.shape, x.dtype, measure=True)
    result = gk.fuse(lambda a, s: gk.fft.ifft(plan(a + s) * a))(gk.asarray(x), 0.5)
    assert_allclose(gk.asnumpy(result), np.fft.ifft(np.fft.fft(x + 0.5) * x), 0, 1e-5)


def test_a_fused_transform_works_in_place(device):
    def transform(a):
        gk.fft.fft2(a, out=a)

    x = noise((6, 10), "D")
    a = gk.asarray(x)
    gk.fuse(transform)(a)
    assert_allclose(gk.asnumpy(a), np.fft.fft2(x), 0, 1e-13)
