"""Random matrices in awkward layouts, and comparisons at a type's own precision."""

import numpy as np
from hypothesis import strategies as st

import gk

TYPES = ["float32", "float64", "complex64", "complex128"]
LAYOUTS = ["C", "F", "transposed", "padded", "strided", "reversed"]

seeds = st.integers(0, 2**32 - 1)
types = st.sampled_from(TYPES)
layouts = st.sampled_from(LAYOUTS)
batches = st.sampled_from([(), (), (1,), (3,), (2, 3)])
sizes = st.sampled_from([1, 2, 3, 7, 16, 32, 33, 70])


def noise(rng, shape, dtype):
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return np.asarray(values).astype(dtype)


def well_conditioned(rng, batch, n, dtype):
    """Its singular values are from 1 to 2, and it needs pivoting."""
    q = np.linalg.qr(noise(rng, (*batch, n, n), dtype)).Q
    return (q * rng.uniform(1, 2, n)).astype(dtype)


def laid_out(x, layout):
    if layout == "F":
        return np.asfortranarray(x)
    if layout == "transposed" and x.ndim > 1:
        return np.ascontiguousarray(x.swapaxes(-1, -2)).swapaxes(-1, -2)
    if layout == "padded":
        return np.concatenate([x, x], -1)[..., : x.shape[-1]]
    if layout == "strided":
        return np.repeat(x, 2, -1)[..., ::2]
    if layout == "reversed":
        return np.flip(np.flip(x).copy())
    return x


def wide(x):
    x = gk.asnumpy(x)
    return x.astype(np.promote_types(x.dtype, np.float64))


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def assert_close(actual, expected, dtype=None, *, epsilons=100):
    """The error is at most that many epsilons of the result's type, in the 2-norm of the whole."""
    actual = gk.asnumpy(actual)
    assert actual.shape == np.shape(expected)
    limit = epsilons * np.finfo(actual.dtype if dtype is None else dtype).eps
    assert np.linalg.norm((actual - expected).ravel()) <= limit * np.linalg.norm(np.ravel(expected))
