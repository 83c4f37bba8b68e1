# ruff: noqa: E501
"""gk.numpy gives NumPy's results, plain and fused, and NumPy's own functions reach it."""

import csv
import functools
import pickle
import re

import numpy as np
import pytest

import gk
import gk.numpy as xp
from agreement import assert_same, cases, check
from machine import ROOT, run_python
from reference import noise

GAPS = noise((4, 6), "d", 3)
GAPS[1, 2] = GAPS[3, :2] = np.nan
ARRAYS = {
    "x": noise((4, 6), "d"),
    "y": noise((4, 6), "d", 1),
    "f": noise((3, 4, 5), "f"),
    "z": noise((4, 6), "F"),
    "v": noise(41, "d", 2),
    "m": noise((3, 4, 4), "d", 4),
    "i": np.random.default_rng(0).integers(-5, 9, (4, 6)),
    "k": np.random.default_rng(1).integers(0, 6, 300).astype(np.int32),
    "gaps": GAPS,
    "odd": np.array([-np.inf, -2.5, -0.0, 0, 1e-300, 8, np.inf, np.nan]),
}

SHAPES = """
    np.ravel(f, "F"), f.ravel(), f.flatten(), np.reshape(f, (6, -1), order="F"), np.copy(x), np.array(x, ndmin=4)
    np.transpose(f, (1, 2, 0)), np.swapaxes(f, 0, -1), np.rollaxis(f, 2), np.rollaxis(f, 0, 3), np.moveaxis(f, 0, 2)
    np.rot90(x), np.rot90(f, 2, (2, 0)), np.rot90(x, -1), np.fliplr(x), np.flipud(x)
    np.atleast_1d(x[0, 0]), np.atleast_2d(v), np.atleast_3d(v), np.atleast_3d(x), x[None, :1].squeeze()
    np.vstack([x, y[0]]), np.hstack([x, y]), np.hstack([v, v]), np.dstack([x, y]), np.column_stack([x, y[:, 0]])
    np.append(x, y), np.append(x, y, 0), np.delete(x, [1, 3], 1), np.array([x[0], y[1]]), np.array([x[0, 0], 2.0])
    np.split(x, 3, 1), np.array_split(v, 4), np.hsplit(x, [1, 4]), np.vsplit(x, 2)
  * np.tile(x, (2, 1, 2)), np.repeat(x, 2, 1), np.repeat(x, [1, 0, 2, 3], 0), np.tril(x, 1), np.triu(f, -1)
    np.diag(v[:4], 2), np.diag(v[:4], -1), np.diag(x, 1), f.diagonal(1, 2, 0), f.trace()
    np.apply_along_axis(np.outer, 1, f, v[:2]), np.broadcast_arrays(x, y[0])
    np.zeros_like(f, shape=(2, 3)), np.ones_like(i), np.full_like(x, 3, int), np.zeros((2, 3), "f", "F"), np.eye(3, 4, 1), np.tri(3)
    np.linspace(0, 1), np.linspace(x[0], y[0], 5, axis=1), np.linspace(1, 2, 4, False), np.logspace(0, 2, 5), np.geomspace(1, 8, 4)
    np.mgrid[:3, 1:2:4j], np.mgrid[2:7], np.ogrid[-2:3, :4], np.indices((2, 3)), np.meshgrid(v[:3], v[:2], sparse=True)
    np.r_[v, 0, 1:4], np.r_[f[0, 0], 1.5], np.c_[v, v], x[np.ix_([0, 2], [5, 1, 1])]
    np.hanning(9), np.hamming(8), np.blackman(5), np.bartlett(6), np.kaiser(7, 3), np.triu_indices(3, 1)
"""
FORMULAS = """
    np.arctan2(x, y), np.arcsin(x / 9), np.absolute(z), np.conjugate(z), np.mod(i, 4), np.power(x, 2.0), np.invert(i)
    np.rint(x * 3), np.fix(x * 3), np.around(x, 2), x.round(1), np.round(i * 17, -1), round(x.max(), 3) if np is not numpy else x.max().round(3)
    np.exp2(x), np.cbrt(odd), np.fabs(i), np.deg2rad(f), np.degrees(i), np.sinc(i / 2), np.float_power(abs(f), 3)
    np.fmod(x * 5, y), np.fmod(i, -3), np.fmax(gaps, y), np.fmin(y, gaps), np.heaviside(odd, 0.5), np.modf(odd), np.divmod(i, 3)
    np.nan_to_num(odd), np.nan_to_num(gaps * (1 + 1j), nan=2), np.isposinf(odd), np.isneginf(odd), np.isreal(z), np.angle(z, deg=True)
    np.add(x, y, out=y, where=x > 0), np.multiply(i, i, dtype="f"), np.add.reduce(x), np.multiply.accumulate(x, 1), np.subtract.outer(v, x)
    np.clip(x, None, 0.2), x.clip(-1, y), np.select([x > 1, x > 0], [x, y], 5), np.where(i, 1, 0.5), np.isclose(odd, odd[::-1] + 1e-9)
    np.allclose(x, x + 1e-12), np.allclose(gaps, gaps), np.allclose(gaps, gaps, equal_nan=True), np.array_equal(x, y)  # waits
    np.outer(x, v), np.inner(x, y[0]), np.vdot(z, z[::-1]), np.dot(x, y[0]), np.dot(2, x), np.kron(x, f), np.cross(x[:, :3], y[0, :3])
    np.dot(x, y.T), x.dot(y.T), np.dot(f, f.mT), np.tensordot(f, f, ([0, 2], [0, 2])), np.cov(x), np.corrcoef(x, y), np.cov(z, rowvar=False)  # waits
    np.einsum("ij,ij->i", x, y), np.einsum("bii->b", m), np.einsum("...j->j...", f), np.einsum("i,j", v, v), np.einsum("ij,ij", i, i)
    np.einsum("bij,bjk->kbi", m, m), np.einsum("ij,kj,kl->il", x, y, x), np.einsum("...ij,jk", m, x)  # waits
    np.convolve(v, [1, 2, 3, 4]), np.convolve([1, 2, 3, 4], v, "same"), np.correlate(v, [1j, 2], "same"), np.correlate([1.0, 2, 5, 1], v, "same"), np.correlate(k, k[:5])
    np.interp(x, np.sort(v), v), np.interp(odd, [0, 1, 8], [1j, 2, 5], -1, 7), np.interp(x * 9, v, v**2, period=2.5)
    np.unwrap(v * 4), np.unwrap(x * 200, axis=0, period=360), np.unwrap(i, period=4), np.diff(x, 2, 0), np.diff(i > 0, prepend=False)
    np.gradient(np.where(np.arange(5) == 2, np.nan, np.arange(5.0) ** 2), np.arange(5) * 0.5)
    np.gradient(f), np.gradient(x, 0.5, np.sort(v[:6]), edge_order=2), np.gradient(i, 2, axis=0), np.trapezoid(x, v[:6]), np.polyval([1, 2, 3], x)
"""
STATISTICS = """
    np.sum(f, (0, 2), keepdims=True), np.prod(x, 1, initial=2), np.sum(x, where=y > 0), np.amax(x, 0, initial=0.5), np.min(x, where=y > 0, initial=9), np.ptp(i, 1)
    np.mean(f, 1), np.mean(x, where=y > 0), x.std(ddof=1), np.var(z, 0), np.std(x, 1, where=y > -1), np.any(i > 7, 0), np.all(i, where=i < 0), np.count_nonzero(i, 1)
    np.nansum(gaps, 0), np.nanprod(gaps), np.nanmean(gaps, 1), np.nanstd(gaps, ddof=1), np.nanvar(gaps, 0, keepdims=True), np.nanmean(i)
    np.nanmax(gaps, 1), np.nanmin(gaps), np.nanargmax(gaps, 0), np.nanargmin(gaps), np.nancumsum(gaps), np.nancumprod(gaps, 1)
  * np.cumsum(k), f.cumsum(1), np.cumprod(x, 0), np.cumsum(z, -1), np.cumsum(i > 0)
    np.average(x), np.average(f, 1, [1, 2, 3, 4]), np.average(x, 0, abs(y), True)
    np.median(f, (0, 2)), np.median(k), np.median(gaps, 0), np.nanmedian(gaps, 1, keepdims=True), np.median(odd[:-1][[0, 6, 6]])
    np.percentile(f, 30), np.percentile(m, [0, 12.5, 100], 1), np.quantile(i, 0.3, 1, method="lower"), np.quantile(v, [0.11, 0.6], method="nearest"), np.nanpercentile(gaps, 70, 0)
  * np.histogram(v, 7, (-1, 1)), np.histogram(k, 10, (0, 5)), np.histogram(x, [-1, 0, 0.1, 2], weights=y), np.histogram(f, 4, (-2, 2), True)
    np.histogram(k), np.histogram(f, 9), np.histogram2d(v, v[::-1], (3, 4)), np.bincount(k), np.bincount(k[:41], v, 9)  # waits
"""
SEARCHES = """
    np.sort(gaps, 0), np.argsort(k, kind="stable"), np.sort(z), np.sort(f, None), np.lexsort((k[::-1], k)), np.sort(i > 0)
    np.searchsorted(np.sort(v), x), np.sort(k).searchsorted(3, "right"), np.digitize(x, [-1, 0, 1]), np.digitize(i, [4, 2], True), np.isin(i, k), np.isin(x, [], invert=True)
    np.unravel_index(np.argmax(f), f.shape), np.unravel_index(k, (2, 3), "F"), np.ravel_multi_index((k, k), (6, 4), ("raise", "clip"))
    np.take(x, i, mode="wrap"), x.take([5, -1], 1), np.take_along_axis(x, np.argsort(y, 0), 0), np.take(v, k - 3, mode="clip")
  * np.nonzero(i), np.where(x > 0), np.flatnonzero(k), np.argwhere(f > 1), np.compress(v[:4] > 0, x, 0), x[y > 0]  # waits
    np.unique(k, True, True, True), np.unique(gaps), np.intersect1d(i, k), np.union1d(i, k), np.setdiff1d(i, k), np.repeat(v[:5], k[:5])  # waits
"""
LINEAR_ALGEBRA = """
    np.linalg.norm(z), np.linalg.norm(x, 1), np.linalg.norm(f, 3, 1), np.linalg.norm(v, numpy.inf), np.linalg.norm(f, -numpy.inf, (2, 0), True), np.linalg.norm(i, 0, 1)
    np.linalg.det(m), np.linalg.det(z[:, :4]), np.linalg.slogdet(m), np.linalg.slogdet(x[:, :4] * 0), np.linalg.det(m[:, :0, :0])  # waits
    np.linalg.pinv(z), np.linalg.matrix_rank(np.outer(v, v)), np.linalg.matrix_power(m, 5), np.linalg.matrix_power(m, 0), np.linalg.norm(x, "nuc"), np.linalg.norm(x, -2)  # waits
    np.fft.fft2(x), np.fft.irfft(z), np.fft.fftshift(np.fft.fftfreq(7, 0.1)), np.fft.rfftfreq(8), np.fft.fft([1, 2, 3])
"""


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("line", cases(SHAPES + FORMULAS + STATISTICS + SEARCHES + LINEAR_ALGEBRA))
def test_results_are_numpys(device, line):
    check(line, {"np": np, "numpy": np}, {"np": xp, "numpy": np}, ARRAYS)


THROUGH_NUMPY = "np.std(x), np.exp(x), np.fft.fft(x), np.concatenate([x, y]), np.linalg.norm(x), np.add.reduce(x), x.cumsum(), np.ones(6) * x, np.median(x)"


def test_numpys_own_functions_stay_on_the_device(device):
    check(THROUGH_NUMPY, {"np": np}, {"np": np}, ARRAYS)


def test_a_fused_function_of_numpy_arrays_may_call_numpy(device):
    def function(x):
        np.transpose(x)[0] = 1
        return np.std(x, 0), np.exp(x), x.cumsum()

    plain, fused = ARRAYS["x"].copy(), ARRAYS["x"].copy()
    assert_same(gk.fuse(function)(fused), function(plain), np.ndarray)
    assert_same(fused, plain, np.ndarray)


def test_what_gk_lacks_is_refused_and_not_copied_to_the_host():
    a, host = gk.ones(3), np.zeros(3)
    for call in (
        lambda: np.polyfit(a, a, 1),
        lambda: np.add(a, a, out=host),
        lambda: np.add.at(host, [0], a[:1]),
    ):
        with pytest.raises(TypeError, match="asnumpy"):
            call()
    with pytest.raises(TypeError, match="axis"):
        xp.unique(a, axis=0)
    assert not hasattr(xp, "polyfit")


@pytest.mark.large
def test_writers_change_their_target(device):
    def written(np, x, i):
        np.fill_diagonal(x, [7, 8])
        np.put(x, [1, -1], 3)
        np.copyto(x, 0, where=i > 6)
        np.add.at(x, (i % 4, 0), 0.5)
        np.subtract.at(i, [0, 0], 2)
        np.put_along_axis(i, x.argmax(1)[:, None], -9, 1)
        return x, i

    given = ARRAYS["x"], ARRAYS["i"]
    assert_same(written(xp, *map(gk.asarray, given)), written(np, *map(np.copy, given)))


@pytest.mark.parametrize("dtype", "dF")
def test_eigenvalues_are_numpys_and_go_with_their_vectors(device, dtype):
    a = noise((2, 5, 5), dtype) * 1e20
    values, vectors = map(gk.asnumpy, gk.linalg.eig(gk.asarray(a)))
    bound = 200 * np.finfo(dtype).eps * 1e20
    assert abs(values[..., None] - np.linalg.eigvals(a)[:, None]).min(1).max() < bound
    np.testing.assert_allclose(a @ vectors, vectors * values[:, None], 0, bound)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, 1e-6)


def test_an_array_prints_and_converts_as_numpys_does(device):
    x = ARRAYS["x"]
    a = gk.asarray(x)
    assert (str(a), str(a.max()), f"{a.max():.3f}", round(a.max())) == (
        str(x),
        str(x.max()),
        f"{x.max():.3f}",
        round(x.max()),
    )
    assert repr(gk.asarray([1, 2])) == f"gk.Array([1, 2], dtype=int64, device={device.name!r})"
    assert (a.tolist(), a.T.strides, a.T.flags.f_contiguous) == (x.tolist(), x.T.strides, True)
    np.testing.assert_array_equal(a.view(np.complex128).get(), x.view(np.complex128), strict=True)
    assert xp.get_array_module(1, a) is xp and xp.get_array_module(x) is np
    assert pickle.loads(pickle.dumps(xp.arctan2)) is xp.arctan2


def test_the_names_that_cupy_programs_use_exist_or_are_on_the_migration_page(data):
    page = (data / "missing_names.tsv").read_text().splitlines()
    advice = (ROOT / "docs/migrating.md").read_text()

    def exists(name):
        *path, last = name.split(".")
        return any(
            hasattr(functools.reduce(lambda x, part: getattr(x, part, None), path, start), last)
            for start in (gk, xp)
        )

    names = [row["name"] for row in csv.DictReader(page, delimiter="\t")]
    lacking = [
        name for name in names if not exists(name) and not re.search(rf"\b{name.split('.')[-1]}\b", advice)
    ]
    assert lacking == []


def test_scipys_functions_of_any_array_leave_their_results_on_the_device():
    code = """
        from scipy import signal, special, stats
        x = np.random.default_rng(0).random((6, 8))
        for function in (stats.zscore, stats.iqr, special.logsumexp, signal.hilbert):
            np.testing.assert_allclose(function(gk.asarray(x)).get(), function(x), 1e-12)
    """
    run_python(code, SCIPY_ARRAY_API=1)


@pytest.mark.parametrize("dtype", "efdFD")
def test_the_limits_of_a_type_are_numpys_as_pythons_floats(dtype):
    ours, theirs = gk.numpy.finfo(dtype), np.finfo(dtype)
    assert (ours.eps, ours.max, ours.tiny, ours.dtype) == (theirs.eps, theirs.max, theirs.tiny, theirs.dtype)
    assert type(ours.eps) is float
