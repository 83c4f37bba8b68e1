"""What one launch of a user's kernel costs a Python program, beside CuPy's RawKernel."""

from __future__ import annotations

from collections.abc import Callable

import cupy
import numpy as np

import gk
from benchmarks.suite import Result
from benchmarks.wall_clock import median_time

_CALLS = 5000
_RUNS = 9
_SOURCE = """
extern "C" __global__ void count(float* x) { x[threadIdx.x] += 1; }
extern "C" __global__ void axpby(float* x, const float* y, const float* z, float a, float b, int n) {
  if (threadIdx.x < n) x[threadIdx.x] += a * y[threadIdx.x] + b * z[threadIdx.x];
}
"""


def _each(launch: Callable[[], object], wait: Callable[[], None]) -> float:
    def loop() -> None:
        for _ in range(_CALLS):
            launch()
        wait()

    return median_time(loop, _RUNS) / _CALLS


def _case(name: str, inputs: int, scalars: tuple[float, ...]) -> Result:
    ones = np.ones(32, np.float32)
    module = gk.compile(_SOURCE)
    total = gk.asarray(0 * ones)
    ours = (total, *(gk.asarray(ones) for _ in range(inputs)), *scalars)
    time = _each(lambda: getattr(module, name)(1, 32)(*ours), gk.synchronize)

    # CuPy checks nothing, so its numbers are given their types beforehand.
    typed = [np.int32(value) if isinstance(value, int) else np.float32(value) for value in scalars]
    theirs = (cupy.asarray(0 * ones), *(cupy.asarray(ones) for _ in range(inputs)), *typed)
    kernel = cupy.RawKernel(_SOURCE, name)
    peer_time = _each(lambda: kernel((1,), (32,), theirs), cupy.cuda.Device().synchronize)

    error = float(np.abs(gk.asnumpy(total) / (_CALLS * (_RUNS + 1)) - 1).max())
    return Result("launch", f"{name}, {len(ours)} arguments", "CuPy", time, peer_time, error, 0)


def measure(group: str) -> list[Result]:
    with gk.device("cuda"):
        return [_case("count", 0, ()), _case("axpby", 2, (0.25, 0.75, 32))]
