import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.linalg import LinAlgError

import gk
from gk.sparse import csr_array
from matrices import assert_close, laid_out, layouts, noise, seeds, sizes, types, wide

needs_libraries = pytest.mark.large

index_types = st.sampled_from([np.int32, np.int64])


def scattered(rng, m, n, dtype, index_type=np.int32):
    """Entries in no order, with repeats and empty rows."""
    count = 2 * (m + n)
    rows, columns = (rng.integers(0, extent, count).astype(index_type) for extent in (m, n))
    return noise(rng, count, dtype), (rows, columns)


def to_dense(a):
    return a @ np.eye(a.shape[1], dtype=a.dtype)


@needs_libraries
@settings(max_examples=60)
@given(
    seeds, sizes, sizes, types, types, index_types, layouts, st.sampled_from([(), (1,), (5,)]), st.booleans()
)
def test_products_agree_with_scipy(device, seed, m, n, type_a, type_x, index_type, layout, width, compressed):
    rng = np.random.default_rng(seed)
    values, (rows, columns) = entries = scattered(rng, m, n, type_a, index_type)
    if compressed:
        order = np.argsort(rows, kind="stable")
        offsets = np.searchsorted(rows[order], np.arange(m + 1)).astype(index_type)
        entries = tuple(map(gk.asarray, (values[order], columns[order], offsets)))
    a = csr_array(entries, (m, n))
    reference = sp.csr_array((wide(values), (rows, columns)), (m, n))
    assert (a.shape, a.dtype, a.nnz, a.device) == ((m, n), type_a, reference.nnz, device)
    x = laid_out(noise(rng, (n, *width), type_x), layout)
    y = laid_out(noise(rng, (*width, m), type_x), layout)
    sizes = sp.csr_array((abs(values), (rows, columns)), (m, n))
    limit = 16 * max(np.finfo(type_a).eps, np.finfo(np.result_type(values, x)).eps)
    for ours, theirs, bound in [
        (a @ x, reference @ x, sizes @ abs(x)),
        (y @ a, y @ reference, abs(y) @ sizes),
    ]:
        assert (ours.shape, ours.dtype) == (theirs.shape, np.result_type(values, x))
        assert np.all(abs(ours - theirs) <= limit * bound)
    assert isinstance(a @ gk.asarray(x), gk.Array)


@needs_libraries
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"])
def test_every_scipy_format_is_read(device, form):
    dense = np.triu(np.arange(24).reshape(4, 6))
    for kind in ("array", "matrix"):
        a = csr_array(getattr(sp, f"{form}_{kind}")(dense))
        np.testing.assert_array_equal(to_dense(a), dense.astype(float), strict=True)
        np.testing.assert_array_equal(to_dense(a.T), dense.T)


@needs_libraries
def test_dense_matrices_shapes_and_lists_are_read(device):
    np.testing.assert_array_equal(to_dense(csr_array([[0, 2j], [3, 0]])), [[0, 2j], [3, 0]])
    np.testing.assert_array_equal(
        to_dense(csr_array((2, 3), dtype="f4")), np.zeros((2, 3), "f4"), strict=True
    )
    np.testing.assert_array_equal(to_dense(csr_array(([1, 2], ([1, 1], [2, 2])))), [[0, 0, 0], [0, 0, 3]])
    assert (csr_array((0, 3)) @ np.ones(3)).shape == (0,)


@pytest.mark.parametrize(
    ("entries", "error", "words"),
    [
        (([1.0], ([0], [3])), ValueError, r"column_indices\[0\] is 3, which is out of range"),
        (([1.0, 1.0], ([0, -1], [0, 0])), ValueError, r"row_indices\[1\] is -1, which is out of range"),
        (([1.0], ([2**32], [0])), ValueError, "is 4294967296, which is out of range"),
        (([1.0], [3], [0, 1, 1, 1]), ValueError, r"column_indices\[0\] is 3"),
        (([1.0], [0], [0, 5, 1, 1]), ValueError, r"offsets\[1\] is 5"),
        (([1.0, 1.0], [0, 0], [0, 2, 1, 2]), ValueError, r"offsets\[2\] is less"),
        (([1.0], [0], [1, 1, 1, 1]), ValueError, "must run from 0 to 1"),
        (([1.0], [0], [0, 1]), ValueError, r"offsets has shape \(2,\), but must have shape \(4,\)"),
        (([1.0], ([0, 1], [0, 1])), ValueError, r"row_indices has shape \(2,\)"),
        (([1.0], ([0.5], [0])), TypeError, "must be integers"),
    ],
)
def test_bad_indices_are_named(device, entries, error, words):
    with pytest.raises(error, match=words):
        csr_array(entries, (3, 3))


def test_a_damaged_scipy_matrix_and_one_too_large_are_refused():
    damaged = sp.eye_array(3, format="csc")
    damaged.indices[1] = 10**6
    with pytest.raises(ValueError, match="1000000, which is out of range"):
        csr_array(damaged)
    with pytest.raises(ValueError, match="the limit for each is 2147483646"):
        csr_array((2**31, 1))
    with pytest.raises(ValueError, match=r"\(3, 3\) and \(4,\) do not match"):
        csr_array(np.eye(3)) @ np.ones(4)
    with pytest.raises(TypeError, match="LinearOperator"):
        gk.sparse.cg(scipy.sparse.linalg.aslinearoperator(np.eye(3)), np.ones(3))


@needs_libraries
@settings(max_examples=40)
@given(seeds, sizes, types, types, st.sampled_from([(), (1,), (3,)]))
def test_direct_solutions_agree_with_scipy(device, seed, n, type_a, type_b, width):
    """The rows are shuffled, so the diagonal is mostly zero, and scaled over twenty orders of magnitude."""
    rng = np.random.default_rng(seed)
    a = sp.csr_array(scattered(rng, n, n, type_a), (n, n))
    a = (a + sp.diags_array(1 + 2 * abs(a).sum(1)))[rng.permutation(n)].astype(type_a)
    b = noise(rng, (n, *width), type_b)
    expected = scipy.sparse.linalg.spsolve(a.astype(complex), b.astype(complex))
    scales = 2.0 ** rng.integers(-33, 33, n)
    a, b = (sp.diags_array(scales) @ a).astype(type_a), (b.T * scales).T.astype(type_b)
    x = gk.sparse.spsolve(a, b)
    assert x.dtype == np.result_type(type_a, type_b)
    assert_close(x, expected)
    solve = gk.sparse.factorized(a)
    for factor in (1, 2):
        assert_close(solve(gk.asarray(factor * b)), factor * expected.reshape(b.shape))


@needs_libraries
@pytest.mark.parametrize(
    ("a", "words"),
    [(np.zeros((3, 3)), "row 0 is all zeros"), ([[1, 0], [1, 0]], "column 1 is all zeros"),
     ([[1, 2], [2, 4]], "a is singular"), ([[1, 1, 1], [1, 0, 0], [1, 0, 0]], "a is singular"),
     ([[1, -1, 0], [-1, 2, -1], [0, -1, 1]], "a is singular"), ([[1, np.nan], [0, 1]], "a holds a NaN")],
)  # fmt: skip
def test_direct_solvers_name_what_is_wrong_with_a_matrix(device, a, words):
    with pytest.raises(LinAlgError, match=words):
        gk.sparse.spsolve(sp.csr_array(a), np.ones(len(a)))


@needs_libraries
def test_direct_solvers_check_their_other_arguments(device):
    solve = gk.sparse.factorized(sp.eye_array(3))
    with pytest.raises(LinAlgError, match="b holds a NaN"):
        solve([1, np.nan, 1])
    with pytest.raises(ValueError, match="b must have 3 rows"):
        solve(np.ones(4))
    with pytest.raises(TypeError, match="b is sparse"):
        solve(sp.eye_array(3))
    with pytest.raises(ValueError, match="must be square"):
        gk.sparse.factorized(sp.eye_array(3, 4))
    assert gk.sparse.spsolve(sp.csr_array((0, 0)), np.ones(0)).shape == (0,)


@needs_libraries
def test_factors_made_under_auto_take_any_array(device):
    with gk.device("auto"):
        solve = gk.sparse.factorized(2 * sp.eye_array(3))
    x = solve(gk.asarray(np.ones(3)))
    assert x.device is device and gk.asnumpy(x).tolist() == solve(np.ones(3)).tolist() == [0.5] * 3


@needs_libraries
@pytest.mark.parametrize("name", ["gr_900_900_crg", "lap3D_7pt_n20"])
def test_every_solver_solves_the_reference_matrices(device, data, name):
    matrix = sp.csr_array(scipy.io.mmread(data / f"{name}.mtx", spmatrix=False), dtype=float)
    expected = np.random.default_rng(0).standard_normal(matrix.shape[0])
    a, b = csr_array(matrix), matrix @ expected
    assert_close(gk.sparse.spsolve(a, b), expected, epsilons=1000)
    for solver in (gk.sparse.cg, gk.sparse.bicgstab, gk.sparse.gmres):
        for m in (None, "jacobi"):
            x, info = solver(a, b, rtol=1e-10, M=m)
            assert info == 0
            assert np.linalg.norm(matrix @ x - b) <= 1.01e-10 * np.linalg.norm(b)
