"""Decompositions of matrices with repeated, vanishing or widely spread values, which noise never has."""

import numpy as np
import pytest
import scipy.linalg

import gk
from matrices import adjoint, assert_close, noise, wide

# The stand-in driver has no cuSOLVER.
pytestmark = pytest.mark.large


def falling(i, decades):
    return 10.0 ** (-decades * i / len(i))


def scattered(i):
    return noise(np.random.default_rng(0), (len(i), len(i)), "d")


MATRICES = {
    "zeros": lambda i: 0 * scattered(i),
    "ones": lambda i: 1 + 0 * scattered(i),
    "chequerboard": lambda i: (i[:, None] + i) % 2,
    "product": lambda i: np.outer(i % 3, i % 5),
    "stripes": lambda i: (i[:, None] - i) % 3 == 0,
    "shift": lambda i: np.eye(len(i), k=1),
    "sparse": lambda i: scattered(i) > 2,
    "hilbert": lambda i: scipy.linalg.hilbert(len(i)),
    "spot": lambda i: np.exp(-((i[:, None] - len(i) / 2) ** 2 + (i - len(i) / 3) ** 2) / 8),
    "faint edge": lambda i: scattered(i) * np.where(np.outer(i, i) == 0, 1e-22, 1),
    "fainter edge": lambda i: scattered(i) * np.where(np.outer(i, i) == 0, 1e-160, 1),
    "falling rows": lambda i: scattered(i) * falling(i, 250)[:, None],
    "falling columns": lambda i: scattered(i) * falling(i, 200),
    "rising columns": lambda i: scattered(i) * falling(i, 300)[::-1],
}


@pytest.fixture(params=MATRICES)
def matrices(request):
    """Real and complex, in each precision. A GPU has other methods for a batch.

    CUDA 13.0's cuSOLVER gives up on eigh of the chequerboard of 40 x 40 floats, and so the CPU does that.
    """
    made = []
    for n, dtype in (15, "d"), (15, "D"), (40, "f"), (40, "F"), (40, "D"), (100, "f"), (100, "d"), (100, "D"):
        phases = np.exp(1j * np.arange(n)) if dtype in "FD" else 1
        made.append((MATRICES[request.param](np.arange(n)) * phases).astype(dtype))
    return [*made, *(np.stack([a, a.T]) for a in made[:5])]


def assert_near(actual, expected, dtype):
    """Repeated values make roundings add up, where those of noise cancel."""
    assert_close(actual, expected, dtype, epsilons=400)


def assert_unitary(q, dtype):
    assert_near(adjoint(q) @ q, np.broadcast_to(np.eye(q.shape[-1]), q.shape), dtype)


def test_an_svd_has_orthonormal_vectors_and_numpys_values(device, matrices):
    for a in [*matrices, *(a[..., :-3] for a in matrices)]:
        u, s, vh = map(wide, gk.linalg.svd(a))
        expected = np.linalg.svd(wide(a), compute_uv=False)
        assert_near(s, expected, a.dtype)
        assert_near(gk.linalg.svdvals(a), expected, a.dtype)
        assert_near(u[..., : s.shape[-1]] * s[..., None, :] @ vh, a, a.dtype)
        assert_unitary(u, a.dtype)
        assert_unitary(vh, a.dtype)


def test_eigh_has_orthonormal_vectors(device, matrices):
    for a in (a + adjoint(a) for a in matrices):
        values, vectors = map(wide, gk.linalg.eigh(a))
        assert_near(vectors * values[..., None, :] @ adjoint(vectors), a, a.dtype)
        assert_unitary(vectors, a.dtype)
        assert_near(gk.linalg.eigvalsh(a), np.linalg.eigvalsh(wide(a)), a.dtype)


@pytest.mark.parametrize("dtype", "fFdD")
def test_eigh_keeps_the_small_values_of_a_diagonal_matrix(device, dtype):
    values = np.array([-3, 0, 1e-25, 1e-20, 1], dtype)
    np.testing.assert_allclose(gk.linalg.eigvalsh(np.diag(values[::-1])), values.real, rtol=1e-6)


def test_eig_has_unit_vectors_that_the_matrix_only_scales(matrices):
    for a in matrices:
        values, vectors = map(wide, gk.linalg.eig(gk.asarray(a, device="cpu")))
        assert_near(np.linalg.norm(vectors, axis=-2), np.ones(a.shape[:-1]), a.dtype)
        residual = abs(a @ vectors - vectors * values[..., None, :]).max()
        assert residual <= 100 * np.finfo(a.dtype).eps * np.linalg.norm(a)


def test_the_cpu_keeps_a_diagonal_matrixs_least_singular_values():
    values = np.array([1e-200, -3, 0, 1e-30])
    with gk.device("cpu"):
        for a in np.diag(values), np.diag(values * 1j)[::-1]:
            np.testing.assert_allclose(gk.linalg.svdvals(a), [3, 1e-30, 1e-200, 0], rtol=1e-15)
