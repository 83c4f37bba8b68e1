"""Seeded random shapes, strides, axes, lengths and norms, against SciPy."""

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import gk
from machine import effort
from reference import COSINE, FOURIER, assert_close, check, dft_lengths, exact_transform, noise


@st.composite
def strided_arrays(draw, dtypes, smallest):
    rank = draw(st.integers(1, 4))
    shape = draw(st.lists(st.integers(smallest, [300, 70, 24, 9][rank - 1]), min_size=rank, max_size=rank))
    steps = draw(st.lists(st.sampled_from([1, 1, 1, -1, 2, -3]), min_size=rank, max_size=rank))
    whole = noise(
        [n * abs(step) + 1 for n, step in zip(shape, steps, strict=True)], draw(st.sampled_from(dtypes))
    )
    start = draw(st.integers(0, 1))
    view = whole[tuple(slice(None, None, step) for step in steps)][
        tuple(slice(start, start + n) for n in shape)
    ]
    return view.transpose(draw(st.permutations(range(rank))))


@st.composite
def calls(draw, kind):
    dtypes = ["f4", "f8", "i2"] if kind in ("rfft", "ihfft") else ["f4", "f8", "c8", "c16"]
    smallest = 2 if kind in COSINE else 1
    x = draw(strided_arrays(dtypes, smallest))
    axes = draw(st.permutations(range(x.ndim)))[: draw(st.integers(1, x.ndim))]
    arguments = {"axes": axes, "norm": draw(st.sampled_from([None, "ortho", "forward"]))}
    if draw(st.booleans()):
        arguments["s"] = [draw(st.integers(smallest, 2 * x.shape[axis])) for axis in axes]
    if kind in COSINE:
        arguments.update(
            type=draw(st.integers(1, 4)), orthogonalize=draw(st.sampled_from([None, True, False]))
        )
    return x, arguments


@pytest.mark.parametrize("kind", FOURIER + COSINE)
def test_any_call_agrees_with_scipy(device, kind):
    @seed(kind)
    @settings(max_examples=effort(device, cpu=400, gpu=30, standin=14))
    @given(calls(kind))
    def agrees(call):
        check(kind + "n", call[0], **call[1])

    agrees()


@pytest.mark.parametrize("kind", ["fft", "rfft", "irfft", "idct"])
def test_a_device_array_is_transformed_there_and_left_alone(device, kind):
    @seed(kind + " on the device")
    @settings(max_examples=effort(device, cpu=100, gpu=15, standin=8))
    @given(calls(kind), st.booleans())
    def agrees(call, overwrite):
        x, arguments = call
        source = gk.asarray(x)
        result = getattr(gk.fft, kind + "n")(source, overwrite_x=overwrite, **arguments)
        assert isinstance(result, gk.Array)
        exact = exact_transform(kind + "n", x, **arguments)
        scale = max(np.linalg.norm(exact.ravel()), np.abs(x).max()) if exact.size < 16 else None
        assert_close(gk.asnumpy(result), exact, dft_lengths(kind + "n", x, exact, arguments), scale)
        if not overwrite:
            np.testing.assert_array_equal(gk.asnumpy(source), x)

    agrees()
