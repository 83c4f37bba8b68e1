"""Seeded random programs give one result fused, unfused and in NumPy."""

import random

import numpy as np
import pytest
import scipy.fft

import gk
from machine import effort
from reference import noise


def real(x):
    return x.real if x.dtype.kind == "c" else x


def transformed(rng, shape):
    """There and back along some axes, with work in between that may use another array."""
    axes = rng.sample(range(len(shape)), rng.randint(1, len(shape)))
    lengths = [shape[axis] for axis in axes]
    padded = [n + rng.choice([0, 0, 0, 3, n]) for n in lengths]
    crop = tuple(slice(n) for n in shape)
    forward, inverse = rng.choice(
        [("fftn", "ifftn"), ("rfftn", "irfftn"), ("ifftn", "fftn"), ("dctn", "idctn")]
    )
    between = rng.choice(
        [lambda xp, a, b: a, lambda xp, a, b: a * b / (1 + abs(b)), lambda xp, a, b: a / (1 + abs(a)) + b]
    )

    def step(xp, fft, a, b):
        a, b = (
            getattr(fft, forward)(real(x) if forward == "rfftn" else x, s=padded, axes=axes, norm="ortho")
            for x in (a, b)
        )
        return getattr(fft, inverse)(between(xp, a, b), s=padded, axes=axes, norm="ortho")[crop]

    return step


def multiplied_in_space(rng, shape):
    """The step of a pseudo-spectral method: spectra go to real values, and their product comes back."""
    axes = rng.sample(range(len(shape)), rng.randint(1, len(shape)))
    options = {
        "s": [shape[axis] + rng.choice([0, 0, shape[axis]]) for axis in axes],
        "axes": axes,
        "norm": "ortho",
    }
    crop, weight = tuple(slice(n) for n in shape), rng.choice([lambda x: x, lambda x: x * 0.5])

    def step(xp, fft, a, b):
        spectra = [fft.rfftn(real(x), **options) for x in (a, b)]
        u, v = (fft.irfftn(weight(spectrum), **options) for spectrum in spectra)
        return fft.irfftn(fft.rfftn(u * v / (1 + u * u), **options) + spectra[1], **options)[crop]

    return step


def random_step(rng, shape):
    """A function of two arrays of that shape, which gives a third whose values stay near 1."""
    axis = rng.randrange(len(shape))
    cut = rng.randint(0, shape[axis])
    before = (slice(None),) * axis
    return rng.choice(
        [
            lambda xp, fft, a, b: a * 0.5 + b,
            lambda xp, fft, a, b: a * xp.conj(b) / (1 + abs(b)),
            lambda xp, fft, a, b: xp.maximum(real(a), xp.sin(real(b))),
            lambda xp, fft, a, b: a - xp.mean(b, axis=axis, keepdims=True),
            lambda xp, fft, a, b: a / (1 + xp.max(abs(b))),
            lambda xp, fft, a, b: xp.flip(a, axis) + xp.roll(b, cut, axis),
            lambda xp, fft, a, b: xp.concatenate(
                [a[(*before, slice(cut, None))], b[(*before, slice(cut))]], axis
            ),
            lambda xp, fft, a, b: a.T.reshape(shape) * xp.cos(xp.arange(shape[-1])),
            lambda xp, fft, a, b: xp.pad(a + 1, 1)[tuple(slice(n) for n in shape)],
            lambda xp, fft, a, b: fft.fft(a, axis=axis, norm="ortho"),
            *(transformed(rng, shape) for _ in range(5)),
            multiplied_in_space(rng, shape),
        ]
    )


def random_program(seed):
    rng = random.Random(seed)
    shape = tuple(rng.choice([1, 2, 3, 4, 6, 8, 9, 10, 16, 20, 37]) for _ in range(rng.randint(1, 3)))
    steps = [
        (random_step(rng, shape), rng.choice([-1, -1, -2]), rng.randrange(i + 2))
        for i in range(rng.randint(2, 5))
    ]
    kept = rng.sample(range(2, len(steps) + 1), rng.randint(0, 1))

    def program(xp, fft, *inputs):
        values = list(inputs)
        for step, first, second in steps:
            values.append(step(xp, fft, values[first], values[second]))
        return [values[-1], *(values[i] for i in kept)]

    return program, [noise(shape, rng.choice("dD"), seed + i) for i in range(2)]


@pytest.mark.parametrize("part", range(8))
def test_fused_unfused_and_numpy_agree(device, part):
    for seed in range(part, effort(device, cpu=800, gpu=64, standin=8), 8):
        program, inputs = random_program(seed)
        expected = program(np, scipy.fft, *inputs)
        on_device = [gk.asarray(inputs[0]), gk.asarray(inputs[1].T).T]
        for how in (gk.fuse, lambda function: function):
            results = how(lambda *arrays, program=program: program(gk, gk.fft, *arrays))(*on_device)
            for result, values in zip(results, expected, strict=True):
                np.testing.assert_allclose(
                    gk.asnumpy(result), values, 0, 1e-12, err_msg=f"seed {seed}", strict=True
                )
