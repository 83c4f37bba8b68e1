"""The time to a compiled plan in a new process: with an empty kernel cache, and then with that cache warm."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile

from benchmarks.suite import Case

# The first array pays for opening the GPU, which any CUDA program must.
_CHILD = """
import sys, time, gk
shape = tuple(map(int, sys.argv[1:]))
gk.empty(1, device="cuda")
start = time.perf_counter()
gk.fft.Plan("fft", shape, "complex64", device="cuda").specialise()
print(time.perf_counter() - start)
"""


def cold_and_warm(case: Case) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-c", _CHILD, *map(str, case.shape)]
        environment = {**os.environ, "GK_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
        cold, warm = (float(subprocess.check_output(command, env=environment)) for _ in range(2))
    return cold, warm
