"""Linear algebra on arrays that are on the GPU already, beside CuPy. A time is a call and the wait for it."""

from __future__ import annotations

import functools
import math
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import cupy
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg
import numpy as np
import scipy.sparse

import gk
from benchmarks.suite import Result, Shape

_RTOL = 1e-8

_PRODUCTS = [
    ("float32", (4096, 4096), (4096, 4096)),
    ("float64", (4096, 4096), (4096, 4096)),
    ("complex64", (4096, 4096), (4096, 4096)),
    ("complex128", (3000, 3000), (3000, 3000)),
    ("float32", (100000, 500), (500, 700)),
    ("float32", (1000, 256, 256), (1000, 256, 256)),
    ("float32", (1000, 256, 256), (256, 256)),
    ("float64", (20000, 20000), (20000,)),
]

_DENSE = [
    ("solve", "float64", (1024, 1024)),
    ("solve", "float64", (4096, 4096)),
    ("solve", "float32", (8192, 8192)),
    ("solve", "complex128", (3000, 3000)),
    ("solve", "float32", (50000, 32, 32)),
    ("solve", "float64", (200, 256, 256)),
    ("inv", "float64", (4096, 4096)),
    ("cholesky", "float64", (8192, 8192)),
    ("qr", "float64", (4096, 2048)),
    ("eigh", "float64", (2048, 2048)),
    ("svd", "float32", (1024, 512)),
    ("lstsq", "float32", (8192, 256)),
]


def _noise(shape: Shape, dtype: str) -> Any:
    if dtype.startswith("float"):
        return cupy.random.standard_normal(shape, dtype)
    return cupy.random.standard_normal((*shape[:-1], 2 * shape[-1]), np.dtype(dtype).char.lower()).view(dtype)


def _to_gk(x: Any) -> gk.Array:
    copy = gk.empty(x.shape, dtype=x.dtype, device="cuda")
    cupy.asarray(copy).data.copy_from_device(x.data, x.nbytes)
    cupy.cuda.runtime.deviceSynchronize()
    return copy


def _times(ours: Callable[[], object], theirs: Callable[[], object], runs: int) -> tuple[float, float]:
    """The medians. The two take turns, since a GPU's clock falls as it warms."""

    def once(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        cupy.cuda.runtime.deviceSynchronize()
        return time.perf_counter() - start

    pairs = [(once(ours), once(theirs)) for _ in range(runs + 1)][1:]
    return statistics.median(pair[0] for pair in pairs), statistics.median(pair[1] for pair in pairs)


def _distance(actual: Any, expected: Any) -> float:
    return float(np.linalg.norm((actual - expected).ravel()) / np.linalg.norm(expected.ravel()))


def _name(*parts: str | Shape) -> str:
    return "/".join(part if isinstance(part, str) else "x".join(map(str, part)) for part in parts)


def _wide(x: Any) -> Any:
    return x.get().astype(np.promote_types(x.dtype, np.float64))


def products() -> Iterator[Result]:
    for dtype, shape_a, shape_b in _PRODUCTS:
        a, b = _noise(shape_a, dtype), _noise(shape_b, dtype)
        ours = functools.partial(gk.matmul, _to_gk(a), _to_gk(b))
        expected = _wide(a[:2]) @ _wide(b[:2] if b.ndim > 2 else b)
        error = _distance(cupy.asarray(ours())[:2].get(), expected)
        times = _times(ours, functools.partial(cupy.matmul, a, b), 15)
        limit = math.sqrt(shape_a[-1]) * float(np.finfo(dtype).eps)
        yield Result("matmul", _name(dtype, shape_a, shape_b), "CuPy", *times, error, limit)


def _probe_error(function: str, a: Any, b: Any, result: Any) -> float:
    """How far the result is from what defines it, as seen by one vector, on the host in double precision."""
    first = (0,) * (a.ndim - 2)
    a, b = _wide(a[first]), _wide(b[first])
    parts = [_wide(cupy.asarray(x)[first]) for x in (result if isinstance(result, tuple) else [result])[:3]
             if isinstance(x, gk.Array)]  # fmt: skip
    x, v = parts[0], b[: a.shape[1]]
    if function in ("solve", "inv", "lstsq"):
        x = x @ b if function == "inv" else x
        residual = a @ x - b
        scale = np.linalg.norm(a) * np.linalg.norm(x)
        if function == "lstsq":
            residual, scale = a.T @ residual, np.linalg.norm(a) * np.linalg.norm(b)
        return float(np.linalg.norm(residual) / scale)
    rebuilt: dict[str, Callable[[], Any]] = {
        "cholesky": lambda: x @ (x.T @ v),
        "qr": lambda: x @ (parts[1] @ v),
        "eigh": lambda: (parts[1] * x) @ (parts[1].T @ v),
        "svd": lambda: (x * parts[1]) @ (parts[2] @ v),
    }
    return _distance(rebuilt[function](), a @ v)


def dense() -> Iterator[Result]:
    for function, dtype, shape in _DENSE:
        a, b = _noise(shape, dtype), _noise((*shape[:-1], 1), dtype)
        if function in ("cholesky", "eigh"):
            a = a @ a.T
        inputs = (a, b) if function in ("solve", "lstsq") else (a,)
        options = {"full_matrices": False} if function == "svd" else {}
        ours = functools.partial(getattr(gk.linalg, function), *map(_to_gk, inputs), **options)
        theirs = functools.partial(getattr(cupy.linalg, function), *inputs, **options)
        error = _probe_error(function, a, b, ours())
        limit = 4 * math.sqrt(shape[-2]) * float(np.finfo(dtype).eps)
        yield Result("dense", _name(function, dtype, shape), "CuPy", *_times(ours, theirs, 5), error, limit)


def laplacian(side: int) -> Any:
    line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return scipy.sparse.csr_matrix(scipy.sparse.kronsum(line, line))


def solve() -> Iterator[Result]:
    """The error is the true relative residual, which may drift a little past the estimate that stops CG."""
    for side in (100, 500):
        a = laplacian(side)
        b = np.random.default_rng(0).standard_normal(side * side)
        ours = functools.partial(
            gk.sparse.cg, gk.sparse.csr_array(a, device="cuda"), gk.asarray(b, device="cuda"), rtol=_RTOL
        )
        theirs = functools.partial(
            cupyx.scipy.sparse.linalg.cg, cupyx.scipy.sparse.csr_matrix(a), cupy.asarray(b), rtol=_RTOL
        )
        error = _distance(a @ gk.asnumpy(ours()[0]), b)
        yield Result(
            "solve",
            f"cg/float64/{side * side}",
            "CuPy",
            *_times(ours, theirs, 3),
            error,
            1.01 * _RTOL,
        )


GROUPS = {"matmul": products, "dense": dense, "solve": solve}


def measure(group: str) -> list[Result]:
    return list(GROUPS[group]())
