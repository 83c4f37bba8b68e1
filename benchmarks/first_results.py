"""The time from a call to its result, for work that a new process with an empty cache has never seen.

gk has its default of GK_SPECIALISE. Opening the GPU, which any CUDA program must, is not counted.
"""

from __future__ import annotations

import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks import suite

_RECORDINGS = "200 lengths, once each"
_EXPRESSIONS: dict[str, Callable[[Any, Any], Any]] = {
    "x * x + 2 * x": lambda xp, x: x * x + 2 * x,
    "sum(x, axis=0)": lambda xp, x: xp.sum(x, axis=0),
    "exp(x)": lambda xp, x: xp.exp(x),
    "sinh(x.real)": lambda xp, x: xp.sinh(x.real),
    "angle(x)": lambda xp, x: xp.angle(x),
    "fused ifft(fft(x) * x)": lambda xp, x: _fused(xp, lambda x: xp.fft.ifft(xp.fft.fft(x) * x))(x),
    "fused sum(abs(fft(x)))": lambda xp, x: _fused(xp, lambda x: xp.sum(abs(xp.fft.fft(x))))(x),
    "fused max(abs(fft2(x)))": lambda xp, x: _fused(xp, lambda x: xp.max(abs(xp.fft.fft2(x))))(x),
}


def _fused(xp: Any, function: Callable[[Any], Any]) -> Any:
    """CuPy's `fuse` takes no transform."""
    return xp.fuse(function) if xp.__name__ == "gk" else function


def _work(name: str) -> tuple[Callable[[Any, Any], Any], list[tuple[int, ...]]]:
    if name in _EXPRESSIONS:
        return _EXPRESSIONS[name], [(256, 256)]
    shapes: list[tuple[int, ...]]
    if name == _RECORDINGS:
        lengths = np.random.default_rng(16).choice(np.arange(20_000, 500_000), 200, replace=False)
        shapes = [(int(n),) for n in lengths]
    else:
        shapes = [case.shape for case in suite.START if case.name == name]
    return lambda xp, x: xp.fft.fftn(x), shapes


def _time_here(library: str, name: str) -> None:
    """Prints the seconds, and the largest relative error."""
    xp: Any = importlib.import_module(library)
    function, shapes = _work(name)
    rng = np.random.default_rng(0)
    given = [rng.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0] for shape in shapes]
    arrays = [xp.asarray(x) for x in given]
    wait = xp.synchronize if library == "gk" else xp.cuda.runtime.deviceSynchronize
    wait()
    start = time.perf_counter()
    results = [function(xp, x) for x in arrays]
    wait()
    seconds = time.perf_counter() - start
    errors = []
    for x, result in zip(given, results, strict=True):
        exact = function(np, x.astype(np.complex128))
        errors.append(float(np.linalg.norm(result.get() - exact) / np.linalg.norm(exact)))
    print(json.dumps([seconds, max(errors)]))


def _time_in_a_new_process(library: str, name: str) -> list[float]:
    with tempfile.TemporaryDirectory() as cache:
        caches = {"GK_CACHE_DIR": cache, "CUPY_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
        environment = {**os.environ, **caches, "GK_DEVICE": "cuda", "GK_SPECIALISE": ""}
        command = [sys.executable, "-m", "benchmarks.first_results", library, name]
        return list(json.loads(subprocess.check_output(command, env=environment)))


def run() -> bool:
    print(f"{'first':34}{'gk ms':>10}{'CuPy ms':>10}{'speed-up':>10}{'error':>10}")
    accurate = True
    for name in [*(case.name for case in suite.START), *_EXPRESSIONS, _RECORDINGS]:
        (own, error), (peer, _) = (_time_in_a_new_process(library, name) for library in ("gk", "cupy"))
        print(f"  {name:32}{own * 1e3:10.1f}{peer * 1e3:10.1f}{peer / own:10.2f}{error:10.1e}", flush=True)
        accurate &= error < 2e-6
    return accurate


if __name__ == "__main__":
    _time_here(*sys.argv[1:])
